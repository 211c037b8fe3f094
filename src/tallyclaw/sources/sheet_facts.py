"""What calamine does not tell of an xlsx or ods sheet: hidden rows, errors, formulas never computed, padding."""

import html
import re
import zipfile
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from tallyclaw.sources.archives import open_zip
from tallyclaw.wording import counted, listed, numbered

_HIDDEN_ROW = re.compile(rb'<row (?=[^>]*hidden="(?:1|true)")[^>]*?\br="(\d+)"')
_HIDDEN_COLUMNS = re.compile(rb'<col (?=[^>]*hidden="(?:1|true)")')
_ERROR = re.compile(rb'<c (?=[^>]*\bt="e")[^>]*?\br="(\w+)"[^>]*>(?:<f[^<]*(?:</f>)?)?<v>([^<]*)')
_WHOLE_NUMBER = re.compile(rb'<c r="([A-Z]+)(\d+)" s="(\d+)"(?: t="n")?><v>(\d+)</v>')
_FORMULA = re.compile(rb'<c r="([A-Z]+)(\d+)"([^>]*)><f[^<]*(?:</f>)?(?:<v>([^<]*))?')


@dataclass(frozen=True)
class SheetFacts:
    notes: list[str] = field(default_factory=list)
    uncomputed: list[tuple[int, int]] = field(default_factory=list)
    """The row and the column of each such formula, from zero."""
    padded: dict[tuple[int, int], str] = field(default_factory=dict)
    """Postal codes and the like, which are stored as numbers and shown with their leading zeros."""


def facts_of_sheets(path: Path) -> dict[str, SheetFacts]:
    if not zipfile.is_zipfile(path):
        return {}
    with open_zip(path) as archive:
        names = set(archive.namelist())
        if "content.xml" in names:
            return _of_ods(archive.read("content.xml"))
        if not {"xl/workbook.xml", "xl/_rels/workbook.xml.rels"} <= names:
            return {}
        workbook = archive.read("xl/workbook.xml")
        links = _elements("Relationship", archive.read("xl/_rels/workbook.xml.rels"))
        parts = {link.get("Id"): "xl/" + link.get("Target", "").removeprefix("/xl/") for link in links}
        recomputes = b'fullCalcOnLoad="1"' in workbook
        masks = _masks(archive.read("xl/styles.xml")) if "xl/styles.xml" in names else {}
        return {
            sheet.get("name", ""): _of_xlsx(archive.read(part), masks, recomputes=recomputes)
            for sheet in _elements("sheet", workbook)
            if (part := parts.get(sheet.get("id"), "")) in names
        }


def _elements(tag: str, xml: bytes) -> list[dict[str, str]]:
    found = re.findall(rf"<(?:\w+:)?{tag} [^>]*>", xml.decode(errors="replace"))
    return [{name: html.unescape(value) for name, value in re.findall(r'(\w+)="([^"]*)"', each)} for each in found]


def _masks(styles: bytes) -> dict[bytes, str]:
    """By the number of a style, its format if that is like 00000 or 000-00-0000."""
    formats = {
        each.get("numFmtId"): re.sub(r'[\\"]', "", each.get("formatCode", "")) for each in _elements("numFmt", styles)
    }
    used = _elements("xf", styles.partition(b"cellXfs")[2].partition(b"cellXfs")[0])
    masks = ((at, formats.get(each.get("numFmtId"), "")) for at, each in enumerate(used))
    return {b"%d" % at: mask for at, mask in masks if re.fullmatch(r"0{3}[0-]*|00-0[0-]*", mask)}


def _padded(xml: bytes, masks: dict[bytes, str]) -> Iterator[tuple[tuple[int, int], str]]:
    for column, row, style, value in _WHOLE_NUMBER.findall(xml) if masks else ():
        if (mask := masks.get(style)) and len(value) <= mask.count("0"):
            digits = iter(value.decode().zfill(mask.count("0")))
            yield (
                (int(row) - 1, _column_index(column.decode())),
                "".join(next(digits) if each == "0" else each for each in mask),
            )


def _of_xlsx(xml: bytes, masks: dict[bytes, str], *, recomputes: bool) -> SheetFacts:
    notes = []
    if b"hidden=" in xml and (hidden := [*map(int, _HIDDEN_ROW.findall(xml))]):
        notes.append(f"Included {numbered('row', hidden)}, which the sheet hides.")
    if _HIDDEN_COLUMNS.search(xml):
        notes.append("Included the columns that the sheet hides.")
    if b't="e"' in xml and (errors := _ERROR.findall(xml)):
        cells = (f"{cell.decode()} ({error.decode(errors='replace')})" for cell, error in errors)
        notes.append(f"Read {counted(len(errors), 'error cell')} as blank: {listed(cells)}.")
    formulas = [each for each in _FORMULA.findall(xml) if b't="str"' not in each[2]] if b"<f" in xml else []
    # Some libraries write 0 for every formula, and ask the spreadsheet to compute them when it opens the file.
    is_stand_in = recomputes and all(value in (b"", b"0") for *_, value in formulas)
    missing = [(column.decode(), int(row)) for column, row, _, value in formulas if is_stand_in or not value]
    if missing:
        notes.append(
            f"Read {counted(len(missing), 'formula')} with no cached value as blank: "
            f"{listed(f'{column}{row}' for column, row in missing)}. Saving it in a spreadsheet computes them."
        )
    return SheetFacts(notes, [(row - 1, _column_index(column)) for column, row in missing], dict(_padded(xml, masks)))


def _column_index(letters: str) -> int:
    return sum((ord(letter) - 64) * 26**place for place, letter in enumerate(reversed(letters))) - 1


def _of_ods(xml: bytes) -> dict[str, SheetFacts]:
    facts = {}
    for sheet in re.split(rb"(?=<table:table )", xml)[1:]:
        hides = re.search(rb'<table:table-row [^>]*visibility="(collapse|filter)"', sheet)
        errors = sheet.count(b'value-type="error"')
        missing = len(re.findall(rb"<table:table-cell (?![^>]*value-type)[^>]*formula=[^>]*/>", sheet))
        notes = [
            "Included the rows that the sheet hides." * bool(hides),
            f"Read {counted(errors, 'error cell')} as blank." * bool(errors),
            f"Read {counted(missing, 'formula')} with no cached value as blank." * bool(missing),
        ]
        facts[_elements("table", sheet[: sheet.find(b">") + 1])[0].get("name", "")] = SheetFacts([*filter(None, notes)])
    return facts
