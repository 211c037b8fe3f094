"""Making room for a column, or closing the gap that one leaves. openpyxl would move the cells, and nothing else."""

import re
from contextlib import suppress
from copy import copy
from dataclasses import dataclass
from typing import Any

from openpyxl.formatting.formatting import ConditionalFormattingList
from openpyxl.utils import column_index_from_string, get_column_letter
from openpyxl.worksheet.cell_range import MultiCellRange
from openpyxl.worksheet.formula import ArrayFormula, DataTableFormula
from openpyxl.worksheet.worksheet import Worksheet

from tallyclaw.errors import UsageError
from tallyclaw.evidence.workbook import MAX_COLUMNS
from tallyclaw.workbooks.areas import area_of, cells_of
from tallyclaw.workbooks.draft import Draft
from tallyclaw.workbooks.formulas import Box, Token, function_name, tokens
from tallyclaw.workbooks.references import Holder, holders, pivots_on, points_at

_COUNTS_COLUMNS = {"VLOOKUP", "INDEX", "DSUM", "DGET", "CHOOSECOLS"}


@dataclass(frozen=True)
class Shift:
    at: int
    by: int
    """1 for a new column at this place, and -1 for one that goes."""

    def area(self, text: str) -> str:
        """Where a range then lies, with its dollars. Empty if nothing is left of it."""
        box = Box.of(text)
        if box.right - box.left + 1 == MAX_COLUMNS:
            return text
        left = box.left + self.by * (box.left >= self.at + (self.by < 0))
        right = min(box.right + self.by * (box.right >= self.at), MAX_COLUMNS)
        ends = iter((left, right))
        return re.sub("[A-Za-z]+", lambda _: get_column_letter(next(ends)), text) if left <= right else ""

    def areas(self, ranges: object) -> str:
        return " ".join(filter(None, map(self.area, str(ranges).split())))

    def moved(self, token: Token, home: Worksheet | None, sheet: Worksheet) -> Token:
        """A token of a formula on `home`, once the columns of `sheet` have moved."""
        is_moved = token.kind == "area" and points_at(token, home, sheet)
        return token._replace(text=self.area(token.text)) if is_moved else token

    def cuts(self, box: Box) -> bool:
        return box.left + (self.by > 0) <= self.at <= box.right


def shift_columns(draft: Draft, sheet: Any, shift: Shift) -> None:
    """A table's list of columns is left to the caller, who knows the new one's name."""
    if pivots_on(sheet):
        raise _refusal(shift, "a pivot table depends on where this sheet's columns are")
    _move_rules(sheet, shift)
    going = {cell for (_, column), cell in cells_of(sheet).items() if shift.by < 0 and column == shift.at}
    staying = [holder for holder in holders(draft.book) if holder.cell not in going]
    # All are judged before any is rewritten, since a formula may read through a name.
    draft.changed.update([holder.cell for holder in staying if _is_cut(holder, sheet, shift) and holder.cell])
    for holder in staying:
        holder.rewrite(lambda holder, token: shift.moved(token, holder.sheet, sheet))
    _move_merged_cells(draft, sheet, shift)
    _move_widths(sheet, shift)
    _move_views(sheet, shift)
    for table in sheet.tables.values():
        if not (ref := shift.area(table.ref)):
            raise _refusal(shift, f'it is all of the table "{table.displayName}"')
        table.ref, table.sortState = ref, None
        _move_filter(table.autoFilter, shift)
    _move_filter(sheet.auto_filter, shift)


def _refusal(shift: Shift, cause: str) -> UsageError:
    if shift.by > 0:
        return UsageError(f"A column cannot go in at {get_column_letter(shift.at)}: {cause}. Add it at the end.")
    return UsageError(f"Column {get_column_letter(shift.at)} cannot be deleted: {cause}.")


def _is_cut(holder: Holder, sheet: Any, shift: Shift) -> bool:
    """Whether it reads a range that grows or shrinks. One that would then mean something else is refused."""
    found, is_cut = [token for formula in holder.formulas for token in tokens(formula)], False
    functions = {function_name(each) for each in found if each.kind == "function"}
    if functions & {"INDIRECT", "OFFSET"} and (holder.sheet is sheet or sheet.title in str(holder.formulas)):
        raise _refusal(shift, f"{holder.name} finds its cells with INDIRECT or OFFSET, which would not follow")
    row = holder.cell.row if holder.cell else 1
    for token in found:
        if ":" in token.sheet:
            raise _refusal(shift, f"{holder.name} reads the same cells of several sheets")
        is_here = token.kind in ("name", "table") or (token.kind == "area" and points_at(token, holder.sheet, sheet))
        if (
            is_here
            and (area := area_of(token, holder.sheet or sheet, row))
            and area.sheet is sheet
            and shift.cuts(area.box)
        ):
            if area.box.left == area.box.right:
                raise _refusal(shift, f"{holder.name} depends on it")
            if counts := functions & _COUNTS_COLUMNS:
                raise _refusal(shift, f"{holder.name} counts columns with {min(counts)}, and would read another one")
            is_cut = True
    return is_cut


def _move_merged_cells(draft: Draft, sheet: Any, shift: Shift) -> None:
    """And the others too, while none is merged."""
    merged, cells = [str(each) for each in sheet.merged_cells.ranges], cells_of(sheet)
    for box in map(Box.of, merged):
        sheet.unmerge_cells(str(box))
        if shift.by < 0 and box.left == shift.at < box.right:
            # Its first cell holds its content, and so outlives the column.
            kept = cells[box.top, box.left + 1] = cells.pop((box.top, box.left))
            kept.column += 1
    _move_cells(draft, sheet, shift)
    for area in filter(None, map(shift.area, merged)):
        if ":" in (area := str(Box.of(area))):
            sheet.merge_cells(area)


def _move_cells(draft: Draft, sheet: Any, shift: Shift) -> None:
    cells = [*cells_of(sheet).values()]
    cells_of(sheet).clear()
    for cell in cells:
        if isinstance(cell.value, DataTableFormula):
            raise _refusal(shift, "the sheet has a what-if data table")
        if isinstance(cell.value, ArrayFormula):
            if shift.cuts(box := Box.of(cell.value.ref)) and box.left < box.right:
                raise _refusal(shift, f"the array formula in {cell.value.ref} spans it")
            cell.value.ref = shift.area(cell.value.ref)
        if shift.by < 0 and cell.column == shift.at:
            draft.changed.discard(cell)
            continue
        cell.column += shift.by * (cell.column >= shift.at)
        cells_of(sheet)[cell.row, cell.column] = cell
        if cell.hyperlink:
            cell.hyperlink.ref = cell.coordinate


def _move_rules(sheet: Any, shift: Shift) -> None:
    formats, sheet.conditional_formatting = sheet.conditional_formatting, ConditionalFormattingList()
    for each in formats:
        for rule in each.rules if (areas := shift.areas(each.sqref)) else ():
            sheet.conditional_formatting.add(areas, rule)
    for rule in (rules := sheet.data_validations.dataValidation):
        rule.sqref = MultiCellRange(shift.areas(rule.sqref))
    sheet.data_validations.dataValidation = [rule for rule in rules if rule.sqref]


def spread_widths(sheet: Any) -> None:
    """openpyxl keeps one entry for a run of like columns, under its first letter."""
    for run in [*sheet.column_dimensions.values()]:
        first, last = column_index_from_string(run.index), run.max or 0
        for at in range(first, last + 1):
            each = sheet.column_dimensions[get_column_letter(at)] = copy(run)
            each.index, each.min, each.max = get_column_letter(at), at, at


def _move_widths(sheet: Any, shift: Shift) -> None:
    spread_widths(sheet)
    columns = [*sheet.column_dimensions.values()]
    sheet.column_dimensions.clear()
    for each in columns:
        if letter := shift.area(each.index):
            each.index, each.min = letter, column_index_from_string(letter)
            each.max = each.min
            sheet.column_dimensions[letter] = each


def _move_views(sheet: Any, shift: Shift) -> None:
    printed = [each.text for each in tokens(sheet.print_area or "") if each.kind == "area"]
    sheet.print_area = [*filter(None, map(shift.area, printed))] or None
    if sheet.print_title_cols and (titles := shift.area(sheet.print_title_cols)):
        sheet.print_title_cols = titles
    pane = sheet.sheet_view.pane
    if pane and pane.state != "split" and shift.at <= (pane.xSplit or 0):
        pane.xSplit += shift.by
        pane.topLeftCell = f"{get_column_letter(int(pane.xSplit) + 1)}{int(pane.ySplit or 0) + 1}"
    for page_break in sheet.col_breaks.brk:
        page_break.id += shift.by * (page_break.id >= shift.at)
    for drawing in (*sheet._charts, *sheet._images):
        for corner in ("_from", "to"):
            with suppress(AttributeError):  # Not every anchor has both, or either.
                marker = getattr(drawing.anchor, corner)
                marker.col += shift.by * (marker.col + (shift.by > 0) >= shift.at)


def _move_filter(found: Any, shift: Shift) -> None:
    if not (found and found.ref):
        return
    if shift.cuts(box := Box.of(found.ref)):
        place = shift.at - box.left
        if shift.by < 0 and any(each.colId == place for each in found.filterColumn):
            raise _refusal(shift, "the rows are filtered by it")
        for each in found.filterColumn:
            each.colId += shift.by * (each.colId >= place)
    found.ref, found.sortState = shift.area(found.ref) or None, None
