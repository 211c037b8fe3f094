"""The cells that a reference, a defined name or a table's column stands for."""

import re
from collections.abc import Iterator
from typing import Any, NamedTuple, cast

from openpyxl.cell.cell import Cell
from openpyxl.workbook import Workbook
from openpyxl.worksheet.formula import ArrayFormula
from openpyxl.worksheet.worksheet import Worksheet

from tallyclaw.workbooks.formulas import Box, Token, tokens

UNREAD = "?"
"""Stands for a formula that has no text, such as that of a what-if table."""


class Area(NamedTuple):
    sheet: Worksheet
    box: Box


def cells_of(sheet: Worksheet) -> dict[tuple[int, int], Any]:
    """By row and column. The public ways to read a sheet create every empty cell that they pass."""
    return sheet._cells


def sheet_of(cell: Cell) -> Worksheet:
    return cast(Worksheet, cell.parent)


def every_cell(book: Workbook) -> Iterator[Cell]:
    return (cell for sheet in book.worksheets for cell in cells_of(sheet).values())


def formula_of(cell: Any) -> str:
    if cell is None or cell.data_type != "f":
        return ""
    text = cell.value.text if isinstance(cell.value, ArrayFormula) else cell.value
    return text if text and isinstance(text, str) else UNREAD


def sheet_called(book: Workbook, name: str) -> Worksheet | None:
    return next((each for each in book.worksheets if each.title.lower() == name.lower()), None)


def area_of(token: Token, sheet: Worksheet, row: int) -> Area | None:
    """As a formula in this row of this sheet means it. None if that is not one plain range of this workbook."""
    book: Any = sheet.parent
    if (home := sheet_called(book, token.sheet) if token.prefix else sheet) is None:
        return None
    if token.kind == "area":
        return Area(home, Box.of(token.text))
    if token.kind == "name":
        names = {name.lower(): each for scope in (book, home) for name, each in scope.defined_names.items()}
        if defined := names.get(token.text.lower()):
            first, *more = tokens(defined.attr_text or "?")
            is_fixed = first.kind == "area" and not re.search(r"(?<![$A-Z])[A-Z]|(?<![$\d])\d", first.text)
            return area_of(first, home, row) if is_fixed and not more else None
    name = token.text.partition("[")[0].lower()
    for owner in book.worksheets:
        for table in owner.tables.values():
            # Inside a table, its name may be left out.
            is_around = owner is sheet and Box.of(table.ref).top <= row <= Box.of(table.ref).bottom
            is_meant = table.displayName.lower() == name if name else is_around
            if is_meant and (box := _part_of(table, table_parts(token), row)):
                return Area(owner, box)
    return None


def table_parts(token: Token) -> list[str]:
    """What stands in the innermost brackets, still escaped."""
    return re.findall(r"\[((?:'.|[^\[\]'])+)\]", bracketed(token))


def bracketed(token: Token) -> str:
    """Some programs write Table[[#This Row],Price] for Table[[#This Row],[Price]]."""
    return re.sub(r"(?<=\],)([^\[\]]+)(?=\]$)", r"[\1]", token.text)


def unescaped(part: str) -> str:
    return re.sub("'(.)", r"\1", part)


def _part_of(table: Any, parts: list[str], row: int) -> Box | None:
    whole, names = Box.of(table.ref), [column.name.lower() for column in table.tableColumns]
    wanted = [unescaped(part).lower() for part in parts if not part.startswith("#")]
    first, last = whole.top + (table.headerRowCount != 0), whole.bottom - (table.totalsRowCount or 0)
    rows = {
        "": (first, last),
        "#data": (first, last),
        "#all": (whole.top, whole.bottom),
        "#this row": (row, row),
        "#totals": (whole.bottom, whole.bottom),
    }.get("".join(part.lower() for part in parts if part.startswith("#")))
    if rows is None or not {*wanted} <= {*names}:
        return None
    columns = [whole.left + names.index(each) for each in wanted] or [whole.left, whole.right]
    return Box(min(columns), rows[0], max(columns), rows[1])
