"""Rows as a table in the terminal."""

from collections.abc import Sequence
from typing import Any

from rich import box
from rich.cells import cell_len
from rich.table import Table

from tallyclaw.cli import screen
from tallyclaw.evidence.cells import show_column
from tallyclaw.evidence.results import Result
from tallyclaw.query.tables import Column
from tallyclaw.wording import cut

_WIDEST_CELL = 48
_WIDEST_IN_A_PIPE = 200


def show_result(result: Result, *, rows: int) -> None:
    show_rows(result.columns, result.rows(rows), result.row_count)


def show_warnings(result: Result) -> None:
    for definition in result.definitions:
        screen.note(f"Uses {definition}")
    for warning in result.warnings:
        screen.warn(warning)


def show_rows(
    columns: Sequence[Column], rows: Sequence[Sequence[Any]], row_count: int, *, wraps_last: bool = False
) -> None:
    """As many whole columns as fit, since a figure that is cut short is a wrong one."""
    console = screen.out()
    longest = _WIDEST_CELL if console.is_terminal and not wraps_last else _WIDEST_IN_A_PIPE
    cells = [
        [_cell(column.name, longest), *_spelled(column, [row[at] for row in rows], longest)]
        for at, column in enumerate(columns)
    ]
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    room = console.width + 3
    for column, texts in zip(columns, cells, strict=True):
        room -= max(map(cell_len, texts)) + 3
        wraps = wraps_last and column is columns[-1]
        if room < 0 and table.columns and not wraps:
            break
        table.add_column(screen.plain(texts[0]), justify="right" if column.is_numeric else "left", no_wrap=not wraps)
    for row in list(zip(*cells[: len(table.columns)], strict=True))[1:]:
        table.add_row(*map(screen.plain, row))
    console.print(table)
    cuts = [
        *[f"{len(rows):,} of {row_count:,} rows"] * (len(rows) < row_count),
        *[f"{len(table.columns)} of {len(columns)} columns"] * (len(table.columns) < len(columns)),
    ]
    if cuts or not rows:
        console.print(screen.plain(f"The first {' and '.join(cuts)}." if rows else "No rows.", "dim"))


def _spelled(column: Column, values: list[Any], longest: int) -> list[str]:
    return [_cell(text, longest) for text in show_column(values, column.name, is_numeric=column.is_numeric)]


def _cell(text: str, longest: int) -> str:
    return cut(" ".join(text[: longest * 2].split()), longest)
