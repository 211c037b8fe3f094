"""The options that say how files are read, which every command with sources takes."""

import functools
import inspect
from collections.abc import Callable
from typing import Annotated, Any, Literal

import typer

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


def with_reading_options(command: Callable[..., None]) -> Callable[..., None]:
    """Gives a command these options, which reach it as one argument, `reading`. Typer has no groups of options."""
    added = inspect.signature(_as_given).parameters
    own = [each for each in inspect.signature(command).parameters.values() if each.name != "reading"]

    @functools.wraps(command)
    def with_options(**given: Any) -> None:
        reading = _as_given(**{name: given.pop(name) for name in added})
        command(**given, reading=reading)

    parameters = [*own, *added.values()]
    vars(with_options)["__signature__"] = inspect.Signature(parameters)
    with_options.__annotations__ = {each.name: each.annotation for each in parameters}
    return with_options
