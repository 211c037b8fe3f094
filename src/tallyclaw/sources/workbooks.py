"""Workbooks, through calamine: each sheet is a grid."""

from collections.abc import Iterator
from datetime import datetime, time, timedelta
from typing import TYPE_CHECKING, Any

from tallyclaw.sources.grids.grid import Grid, Merge, rows_from
from tallyclaw.sources.grids.tables import StoredNumber, read_grid
from tallyclaw.sources.reading import Found, Job, Unreadable
from tallyclaw.sources.sheet_facts import SheetFacts, facts_of_sheets
from tallyclaw.threads import checkpoint

if TYPE_CHECKING:
    from python_calamine import CalamineSheet


def read_workbook(job: Job) -> Iterator[Found]:
    from python_calamine import CalamineError, CalamineWorkbook, PasswordError, SheetTypeEnum, SheetVisibleEnum

    try:
        with job.path.open("rb") as file, CalamineWorkbook.from_filelike(file) as workbook:
            facts = facts_of_sheets(job.path)
            for about in workbook.sheets_metadata:
                checkpoint()
                if about.typ == SheetTypeEnum.WorkSheet:
                    own = facts.get(about.name, SheetFacts())
                    notes = ["The sheet is hidden."] * (about.visible != SheetVisibleEnum.Visible) + own.notes
                    if (grid := _grid(workbook.get_sheet_by_name(about.name), own)).rows:
                        yield from read_grid(job, grid, about.name, notes)
                    elif own.notes:
                        job.notes.append(f'The sheet "{about.name}" has no value. {" ".join(own.notes)}')
    except CalamineError as error:
        if isinstance(error, PasswordError) or "EncryptedPackage".encode("utf-16-le") in job.path.read_bytes():
            raise Unreadable("the workbook is locked with a password. Save a copy without one") from error
        if "Cell limit" in str(error):
            raise Unreadable(
                "a sheet spans more than 100 million cells. Look for a stray one far from the rest"
            ) from error
        raise Unreadable(f"it is damaged, or not a workbook ({error})") from error


def _grid(sheet: "CalamineSheet", facts: SheetFacts) -> Grid:
    if sheet.start is None:
        return Grid([])
    top, left = sheet.start
    cells = [[as_text(value) for value in row] for row in sheet.to_python()]
    for (row, column), text in (facts.padded | dict.fromkeys(facts.uncomputed, "")).items():
        if 0 <= row - top < len(cells) and 0 <= column - left < len(cells[0]):
            cells[row - top][column - left] = text
    merges = [
        Merge(first[0] + 1, first[1] - left, last[0] + 1, last[1] - left)
        for first, last in sheet.merged_cell_ranges or ()
        if first[1] >= left
    ]
    return Grid(rows_from(enumerate(cells, top + 1)), merges=merges)


def as_text(value: Any) -> str:
    if type(value) is str:
        return value
    if type(value) is float:
        # Fifteen digits are all that a sheet shows; the rest is noise from its sums.
        return StoredNumber(int(value) if value.is_integer() and abs(value) < 1e18 else f"{value:.15g}")
    match value:
        case bool():
            return str(value).lower()
        case datetime():
            return value.date().isoformat() if value.time() == time.min else str(value)
        case timedelta():
            minutes, seconds = divmod(round(abs(value.total_seconds())), 60)
            return f"{'-' * (value.days < 0)}{minutes // 60}:{minutes % 60:02}:{seconds:02}"
    return str(value)
