"""Workbooks: each sheet that holds anything is a table, with its header in the first row that is not blank."""

from collections.abc import Iterator
from datetime import date, datetime, time
from pathlib import Path
from typing import TYPE_CHECKING, Any

import duckdb

from tallyclaw.sources.reading import Found, Unreadable, distinct_names

if TYPE_CHECKING:
    import pyarrow


def read_workbook(path: Path, connection: duckdb.DuckDBPyConnection) -> Iterator[Found]:
    import pyarrow
    from python_calamine import CalamineError, CalamineWorkbook, PasswordError

    try:
        with CalamineWorkbook.from_path(path) as workbook:
            sheets = {name: workbook.get_sheet_by_name(name).to_python() for name in workbook.sheet_names}
    except PasswordError as error:
        raise Unreadable("the workbook is locked with a password. Save a copy without one") from error
    except CalamineError as error:
        raise Unreadable(f"it is damaged, or not a workbook ({error})") from error
    for name, grid in sheets.items():
        if rows := [row for row in grid if any(cell != "" for cell in row)]:
            columns = [column for column in zip(*rows, strict=True) if any(cell != "" for cell in column)]
            names = distinct_names([_as_text(column[0]) for column in columns])
            yield Found(connection.from_arrow(pyarrow.table([_typed(column[1:]) for column in columns], names)), name)


def _typed(cells: tuple[Any, ...]) -> "pyarrow.Array":
    """The one type that all of a column's cells have; text where they differ."""
    import pyarrow

    values = [None if cell == "" else _whole(cell) for cell in cells]
    kinds = {type(value) for value in values if value is not None}
    if kinds == {date, datetime}:
        return pyarrow.array([datetime.combine(day, time.min) if type(day) is date else day for day in values])
    if len(kinds) == 1 or kinds == {int, float}:
        return pyarrow.array(values)
    return pyarrow.array([None if value is None else _as_text(value) for value in values], pyarrow.string())


def _whole(cell: Any) -> Any:
    """A workbook stores every number as a float."""
    return int(cell) if isinstance(cell, float) and cell.is_integer() and abs(cell) < 2**53 else cell


def _as_text(cell: Any) -> str:
    return str(_whole(cell))
