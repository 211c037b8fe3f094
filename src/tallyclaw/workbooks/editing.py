"""Makes a list of edits to a copy of a workbook: all of them, or none."""

import re
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from openpyxl.utils import get_column_letter

from tallyclaw.errors import UsageError
from tallyclaw.evidence.results import Result
from tallyclaw.workbooks import columns, edits, looks, sheets
from tallyclaw.workbooks.calculation import array_members
from tallyclaw.workbooks.draft import Draft
from tallyclaw.workbooks.formulas import Box
from tallyclaw.workbooks.guard import admitted
from tallyclaw.workbooks.regions import Region, region_of
from tallyclaw.workbooks.summaries import add_summary
from tallyclaw.workbooks.writing import check_size, fill_sheet


def edit_workbook(
    original: Path, wanted: Sequence[edits.Edit], result: Callable[[str], Result], copy: Path
) -> tuple[list[str], list[str]]:
    """Gives what was done and what the user should be told, in sentences that hold no cell value."""
    draft = Draft.of(original)
    done = [_apply(draft, edit, result) for edit in wanted]
    draft.save(copy)
    return done, [*dict.fromkeys(draft.cautions)]


def _apply(draft: Draft, edit: edits.Edit, result: Callable[[str], Result]) -> str:
    book = draft.book
    match edit:
        case edits.SetCell():
            return _set_cell(draft, edit)
        case edits.AddColumn():
            region = _region(draft, edit.sheet, edit.after, edit.before, *columns.headers_in(edit.formula))
            at = columns.add_column(draft, region, edit)
            formula = f", with formulas like {region.sheet.cell(region.rows[0], at).value}" * bool(edit.formula)
            return f"Added `{edit.name}` as {_place(region, at)}{formula or ', empty' * (not edit.values)}."
        case edits.RenameColumn():
            region = _region(draft, edit.sheet, edit.column)
            columns.rename_column(draft, region, at := region.column(edit.column), edit.name)
            return f"Renamed {_place(region, at)} to `{edit.name}`."
        case edits.DeleteColumn():
            region = _region(draft, edit.sheet, edit.column)
            columns.delete_column(draft, region, at := region.column(edit.column))
            return f"Deleted `{edit.column}`, which was {_place(region, at)}."
        case edits.AddSummary():
            region = _region(draft, edit.sheet, edit.by, *(each.column for each in edit.measures))
            name = add_summary(draft, region, edit)
            return f"Added the sheet `{name}`, whose formulas sum up `{region.sheet.title}` by `{edit.by}`."
        case edits.AddSheet():
            sheet = sheets.add_sheet(book, edit.name)
            if edit.result:
                check_size([rows := result(edit.result)])
                fill_sheet(draft, sheet, edits.NewSheet(result=edit.result), rows)
            return f"Added the sheet `{edit.name}`."
        case edits.RenameSheet():
            old = (sheet := sheets.sheets_meant(book, edit.sheet)[0]).title
            sheets.rename_sheet(book, sheet, edit.name)
            return f"Renamed the sheet `{old}` to `{edit.name}`."
        case edits.DeleteSheet():
            sheets.delete_sheet(book, sheet := sheets.sheets_meant(book, edit.sheet)[0])
            return f"Deleted the sheet `{sheet.title}`."


def _region(draft: Draft, sheet: str, *names: str) -> Region:
    return region_of(sheets.sheets_meant(draft.book, sheet), [*filter(None, names)])


def _place(region: Region, at: int) -> str:
    return f"column {get_column_letter(at)} of `{region.sheet.title}`"


def _set_cell(draft: Draft, edit: edits.SetCell) -> str:
    prefix, _, address = edit.cell.strip().rpartition("!")
    if not re.fullmatch(r"\$?[A-Za-z]{1,3}\$?[0-9]{1,7}", address) or not (box := Box.of(address)).fits:
        raise UsageError(f'"{edit.cell}" is not the address of one cell, such as B2.')
    if edit.formula and edit.value is not None:
        raise UsageError("A cell takes a value or a formula, not both.")
    sheet = sheets.sheets_meant(draft.book, prefix.strip("'") or edit.sheet)[0]
    cell: Any = sheet.cell(box.top, box.left)
    place = f"`{sheet.title}!{box}`"
    if cell in array_members(draft.book):
        raise UsageError(f"{box} is part of an array formula, which can only be changed as a whole.")
    if cell.data_type == "f" and not edit.formula:
        draft.cautions.append(f"{place} held a formula, which is now gone.")
    if table := next((each for each in sheet.tables.values() if _is_in_header(box, each)), None):
        left, top, right, _ = Box.of(table.ref)
        name = "" if edit.value is None else str(edit.value)
        columns.rename_column(draft, Region(sheet, top, left, right, [], [], table), box.left, name)
    elif edit.formula:
        draft.put_formula(cell, admitted(edit.formula, draft.book))
    else:
        draft.put(cell, columns.typed(edit.value))
    if edit.number_format:
        looks.set_format(cell, edit.number_format)
    return f"{'Cleared' if cell.value is None else 'Set'} {place}."


def _is_in_header(cell: Box, table: Any) -> bool:
    box = Box.of(table.ref)
    return table.headerRowCount != 0 and cell.top == box.top and box.left <= cell.left <= box.right
