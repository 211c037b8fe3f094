"""Finding, adding, renaming and deleting sheets."""

import re
from itertools import count
from typing import Any

from openpyxl.workbook import Workbook
from openpyxl.worksheet.worksheet import Worksheet

from tallyclaw.errors import UsageError
from tallyclaw.query.tables import suggest
from tallyclaw.workbooks.areas import sheet_called
from tallyclaw.workbooks.formulas import Token, sheet_prefix, tokens
from tallyclaw.workbooks.references import Holder, holders, pivots_on

_LONGEST = 31
_FORBIDDEN = re.compile(r"[\\/?*:\[\]\x00-\x1f]|^'|'$")


def sheets_meant(book: Workbook, name: str) -> list[Worksheet]:
    """The one so named. With no name, those that show, beginning with the one that the file opens at."""
    if not name:
        shown = [sheet for sheet in book.worksheets if sheet.sheet_state == "visible"] or book.worksheets
        return sorted(shown, key=lambda sheet: sheet is not book.active)
    if (sheet := sheet_called(book, name)) is None:
        raise UsageError(f'There is no sheet "{name}". {suggest(name, book.sheetnames, noun="sheets")}')
    return [sheet]


def free_name(book: Workbook, wanted: str) -> str:
    stem = " ".join(_FORBIDDEN.sub(" ", wanted).split()) or "Sheet"
    ends = (f" {number}" * (number > 1) for number in count(1))
    names = (stem[: _LONGEST - len(end)].strip("' ") + end for end in ends)
    return next(name for name in names if name.lower() not in ("history", *map(str.lower, book.sheetnames)))


def add_sheet(book: Workbook, name: str) -> Worksheet:
    _check_name(book, name)
    sheet: Worksheet = book.create_sheet(name)
    return sheet


def rename_sheet(book: Workbook, sheet: Worksheet, name: str) -> None:
    old = sheet.title
    _check_name(book, name, but=old)
    _check_nothing_is_tied(book, sheet, "renamed")

    def renamed(_: Holder, token: Token) -> Token:
        ends = token.sheet.split(":")
        new = [name if each.lower() == old.lower() else each for each in ends]
        return token if new == ends else token._replace(prefix=sheet_prefix(":".join(new)))

    for holder in holders(book):
        holder.rewrite(renamed)
    sheet.title = free_name(book, "_")  # openpyxl would take a change of case for a clash.
    sheet.title = name


def delete_sheet(book: Any, sheet: Worksheet) -> None:
    others = [each for each in book.worksheets if each is not sheet and each.sheet_state == "visible"]
    if not others:
        raise UsageError(f'The sheet "{sheet.title}" cannot be deleted: no other would be left to show.')
    _check_nothing_is_tied(book, sheet, "deleted")
    outside = [holder for holder in holders(book) if holder.sheet is not sheet and _reads(holder, sheet)]
    names = {holder.owner.name.lower() for holder in outside if holder.sheet is None}
    for holder in holders(book):
        uses_a_name = any(each.text.lower() in names for text in holder.formulas for each in tokens(text))
        if holder.sheet not in (None, sheet) and (uses_a_name or _reads(holder, sheet)):
            raise UsageError(f'The sheet "{sheet.title}" cannot be deleted: {holder.name} depends on it.')
    for name in [name for name in book.defined_names if name.lower() in names]:
        del book.defined_names[name]
    active = others[0] if book.active is sheet else book.active
    book.remove(sheet)
    book.active, book.views[0].firstSheet = active, 0


def _reads(holder: Holder, sheet: Worksheet) -> bool:
    return any(
        ":" in token.sheet
        or token.sheet.lower() == sheet.title.lower()
        or (token.kind in ("table", "name") and _is_its_table(token, sheet))
        for formula in holder.formulas
        for token in tokens(formula)
    )


def _is_its_table(token: Token, sheet: Worksheet) -> bool:
    return token.text.partition("[")[0].lower() in map(str.lower, sheet.tables)


def _check_name(book: Workbook, name: str, but: str = "") -> None:
    if len(name) > _LONGEST or _FORBIDDEN.search(name) or name.strip().lower() in ("", "history"):
        raise UsageError(
            f'"{name}" cannot name a sheet: Excel allows {_LONGEST} characters, and none of \\ / ? * : [ ].'
        )
    if name.lower() in (each.lower() for each in book.sheetnames if each != but):
        raise UsageError(f'The workbook already has a sheet "{name}".')


def _check_nothing_is_tied(book: Workbook, sheet: Worksheet, done: str) -> None:
    ties = ["a pivot table depends on it"] * pivots_on(sheet) + [
        f"{holder.name} may name it inside INDIRECT"
        for holder in holders(book)
        if "INDIRECT(" in (text := " ".join(holder.formulas).upper()) and "!" in text
    ]
    if ties:
        raise UsageError(f'The sheet "{sheet.title}" cannot be {done}: {ties[0]}.')
