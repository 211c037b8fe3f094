"""The options that say how files are read, which every command with sources takes."""

from typing import Annotated, Literal

import typer

from tallyclaw.cli.options import with_options
from tallyclaw.sources.options import ReadOptions


def _as_given(
    dates: Annotated[Literal["dmy", "mdy", "ymd"] | None, typer.Option(help="The order in 03/04/2025.")] = None,
    decimal: Annotated[Literal["point", "comma"] | None, typer.Option(help="The decimal mark.")] = None,
    encoding: Annotated[str | None, typer.Option(metavar="NAME", help="Such as utf-8, cp1252 or gbk.")] = None,
    separator: Annotated[str | None, typer.Option(metavar="CHAR", help='Between fields; "tab" for a tab.')] = None,
    quote: Annotated[str | None, typer.Option(metavar="CHAR", help='Around fields; "" for none.')] = None,
    skip: Annotated[int | None, typer.Option(min=0, metavar="N", help="Lines above the header.")] = None,
    header_rows: Annotated[int | None, typer.Option(min=0, metavar="N", help="Rows that the header has.")] = None,
    skip_end: Annotated[int | None, typer.Option(min=0, metavar="N", help="Rows below the data.")] = None,
    types: Annotated[
        list[str] | None, typer.Option("--type", metavar="COLUMN=TYPE", help="Read a column as text, number or date.")
    ] = None,
    keep_totals: Annotated[bool, typer.Option("--keep-totals", help="Leave total and heading rows in place.")] = False,
    no_stack: Annotated[bool, typer.Option("--no-stack", help="Keep files and sheets that are alike apart.")] = False,
) -> ReadOptions:
    return ReadOptions(
        encoding=encoding,
        separator="\t" if separator in ("tab", r"\t") else separator,
        quote=quote,
        skip=skip,
        header_rows=header_rows,
        skip_end=skip_end,
        decimal=decimal,
        dates=dates,
        types=tuple((name, kind) for name, _, kind in (each.rpartition("=") for each in types or ())),
        keep_totals=keep_totals,
        stack=not no_stack,
    )


with_reading_options = with_options("reading", _as_given)
