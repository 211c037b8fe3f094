"""Where a sheet's table lies: its header, its rows and its totals."""

import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby
from typing import Any

from openpyxl.utils import column_index_from_string, get_column_letter
from openpyxl.worksheet.worksheet import Worksheet

from tallyclaw.errors import TallyclawError
from tallyclaw.query.tables import suggest
from tallyclaw.wording import listed, quoted
from tallyclaw.workbooks.areas import cells_of, formula_of
from tallyclaw.workbooks.formulas import Box, sheet_prefix

HEADER_WITHIN = 50
_TOTAL = re.compile(r"\W*((grand|sub)\W?)?(totals?|totaal|totale|summe|gesamt|[合总總小]\s*[计計])\W*", re.IGNORECASE)
_AGGREGATE = re.compile(r"=(?:SUM\(|AVERAGE\(|SUBTOTAL\(\d+, ?)\$?([A-Z]+)\$?\d+:\$?\1\$?(\d+)\)", re.IGNORECASE)


def key_of(name: object) -> str:
    return re.sub(r"[\s_]+", " ", str(name)).strip().casefold()


def value_at(sheet: Worksheet, row: int, column: int) -> Any:
    value = getattr(cells_of(sheet).get((row, column)), "value", None)
    return None if value == "" else value


@dataclass(frozen=True)
class Region:
    sheet: Worksheet
    header: int
    left: int
    right: int
    rows: list[int]
    """Those with data, so neither blank ones nor totals."""
    totals: list[int]
    table: Any = None
    """Excel's own, if it is one."""

    @cached_property
    def names(self) -> dict[int, str]:
        found = {at: value_at(self.sheet, self.header_of(at), at) for at in range(self.left, self.right + 1)}
        return {at: str(name) for at, name in found.items() if name is not None}

    def header_of(self, column: int) -> int:
        """The row of its name, which is higher where a header of several rows is merged downwards."""
        above = (each for each in self.sheet.merged_cells.ranges if each.min_col == each.max_col == column)
        return next((each.min_row for each in above if each.max_row == self.header), self.header)

    def columns_called(self, name: str) -> list[int]:
        """By its header, or by the header without a unit in brackets, or by its letter."""
        exact = [at for at, each in self.names.items() if key_of(each) == key_of(name)]
        bare = [at for at, each in self.names.items() if key_of(re.split(r"[(\[(]", each)[0]) == key_of(name)]
        lettered = [column_index_from_string(name)] if re.fullmatch("[A-Z]{1,2}", name) else []
        return exact or bare or [at for at in lettered if self.left <= at <= self.right]

    def column(self, name: str) -> int:
        found, fault = self.columns_called(name), f'The sheet "{self.sheet.title}" has no column "{name}".'
        if len(found) == 1:
            return found[0]
        advice = suggest(name, self.names.values(), noun="columns")
        if found:
            fault = f'Several columns are called "{name}".'
            advice = f"Name one by its letter: {' or '.join(map(get_column_letter, found))}."
        raise TallyclawError(f"{fault} {advice}", without_values=fault)

    def span(self, column: int) -> str:
        """The column's data, as another sheet refers to it."""
        letter = get_column_letter(column)
        return f"{sheet_prefix(self.sheet.title)}!${letter}${self.rows[0]}:${letter}${self.rows[-1]}"


def region_of(sheets: Collection[Worksheet], wanted: Collection[str] = ()) -> Region:
    """The first table with the most of the wanted columns."""
    regions = [region for sheet in sheets for region in _regions(sheet) if region.rows]
    if not regions:
        fault = f"There is no table with a header and rows on {listed(quoted(each.title) for each in sheets)}."
        raise TallyclawError(fault, without_values=fault)
    return max(regions, key=lambda region: sum(bool(region.columns_called(name)) for name in wanted))


def _regions(sheet: Worksheet) -> Iterator[Region]:
    for table in sheet.tables.values():
        if table.headerRowCount != 0:
            left, top, right, bottom = Box.of(table.ref)
            end = bottom + 1 - (table.totalsRowCount or 0)
            rows = [row for row in range(top + 1, end) if not _is_total(sheet, row, range(left, right + 1))]
            yield Region(sheet, top, left, right, rows, sorted({*range(top + 1, bottom + 1)} - {*rows}), table)
    filled: dict[int, list[int]] = {}
    for (row, column), cell in sorted(cells_of(sheet).items()):
        if cell.value not in (None, ""):
            filled.setdefault(row, []).append(column)
    taken = [Box.of(table.ref) for table in sheet.tables.values()]
    found = []
    for row in [*filled][:HEADER_WITHIN]:
        for _, run in groupby(
            enumerate(sorted({*filled[row], *filled.get(row + 1, ())})), lambda each: each[1] - each[0]
        ):
            columns = [column for _, column in run]
            around = (box for box in taken if box.top <= row <= box.bottom)
            is_free = not any(box.left <= columns[0] and columns[-1] <= box.right for box in around)
            if is_free and _is_header(sheet, row, columns):
                found.append(region := _below(sheet, row, range(columns[0], columns[-1] + 1), filled))
                taken += [Box(region.left, row, region.right, last) for last in region.rows[-1:]]
    yield from sorted(found, key=lambda region: -len(region.rows) * len(region.names))


def _is_header(sheet: Worksheet, row: int, columns: list[int]) -> bool:
    """It may leave a column unnamed. A title, or a band over the header, leaves most so, or is merged across them."""
    named = [at for at in columns if value_at(sheet, row, at) is not None]
    under = [at for at in columns if value_at(sheet, row + 1, at) is not None]
    if not named or not _is_text(sheet, row, named[0]) or len(named) * 2 < len(columns):
        return False
    spans = any(each.min_row == row and each.min_col < each.max_col for each in sheet.merged_cells.ranges)
    is_a_band = (spans or len(named) * 2 == len(columns)) and all(_is_text(sheet, row + 1, at) for at in under)
    return not is_a_band if len(named) < len(columns) else len(named) > 1 or bool(under)


def _below(sheet: Worksheet, header: int, columns: range, filled: dict[int, list[int]]) -> Region:
    """After a gap or a total it goes on only with a row like the first, so not with a footnote or another table."""

    def typed(row: int) -> set[int]:
        return {at for at in filled[row] if at in columns and not _is_text(sheet, row, at)}

    rows: list[int] = []
    totals: list[int] = []
    for row in (row for row in filled if row > header and any(at in columns for at in filled[row])):
        is_full = sum(at in columns for at in filled[row]) * 2 > len(columns)
        if _is_total(sheet, row, columns):
            totals.append(row)
        elif not rows or row == rows[-1] + 1 or (is_full and (typed(row) or not typed(rows[0]))):
            rows.append(row)
        elif is_full:
            break
    return Region(sheet, header, columns[0], columns[-1], rows, totals)


def _is_text(sheet: Worksheet, row: int, column: int) -> bool:
    cell = cells_of(sheet).get((row, column))
    return cell is not None and cell.data_type == "s"


def _is_total(sheet: Worksheet, row: int, columns: range) -> bool:
    """By its label, or by a formula that sums the column above it."""
    cells = [cell for at in columns if (cell := cells_of(sheet).get((row, at))) and cell.value is not None]
    sums = ((cell, _AGGREGATE.fullmatch(formula_of(cell))) for cell in cells if cell.data_type == "f")
    return any(_TOTAL.fullmatch(str(cell.value)) for cell in cells[:1]) or any(
        found and found[1].upper() == cell.column_letter and int(found[2]) < row for cell, found in sums
    )
