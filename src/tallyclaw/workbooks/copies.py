"""A user's workbook in memory, to be saved as a copy, and what the copy would lack."""

import re
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from io import BytesIO
from pathlib import Path
from typing import Any
from zipfile import ZipFile

import openpyxl
from openpyxl.cell.cell import ILLEGAL_CHARACTERS_RE, Cell, MergedCell
from openpyxl.cell.rich_text import CellRichText, TextBlock
from openpyxl.workbook import Workbook

from tallyclaw.errors import SourceError, UsageError
from tallyclaw.evidence.workbook import MAX_CHARACTERS, excel_cell
from tallyclaw.sources.archives import open_zip
from tallyclaw.sources.reading import Unreadable
from tallyclaw.workbooks.areas import every_cell

MAX_UNPACKED_BYTES = 64 * 1024**2
"""About 1.5 million cells. openpyxl holds them all in memory."""

_OLD_OR_LOCKED = bytes.fromhex("d0cf11e0")
_SHEET, _DRAWING = r"worksheets/[^/]+\.xml", r"drawings/[^/]+\.xml"
_ADJUSTED = r'<a:srcRect \w|<a:xfrm [^>]*(rot|flip\w)="[-1-9t]|<a:hlinkClick'
# The name of a part, what it must hold, and what that means for the copy.
_LOSSES = (
    (_DRAWING, r"<(\w+:)?(sp|cxnSp|grpSp)[ >]", "Shapes and text boxes are lost."),
    (r"charts/chart\d*\.xml", "", "Charts are drawn again, and may lose some of their formatting."),
    (r"charts/chartEx", "", "Waterfall, treemap, histogram, funnel and map charts are lost."),
    (r"diagrams/", "", "SmartArt is lost."),
    (r"media/.*\.(emf|wmf)$", "", "Pictures in the EMF and WMF formats are lost."),
    (r"media/.*\.svg$", "", "SVG pictures become bitmaps."),
    (_DRAWING, _ADJUSTED, "Pictures lose their cropping, turning and links."),
    (r"richData/|cellimages", "", "Pictures inside cells, and linked data types, are lost."),
    (_SHEET, r"<(\w+:)?(legacyDrawingHF|picture) ", "Pictures in headers, footers and backgrounds are lost."),
    (r"pivotTables/", "", "Pivot tables are kept, but lose their newer options."),
    (r"slicers/|timelines/", "", "Slicers and timelines are lost."),
    (_SHEET, r"sparklineGroup ", "Sparklines are lost."),
    (_SHEET, r"<x14:cfRule (?![^>]*\"dataBar\")", "Conditional formats that use newer icons or other sheets are lost."),
    (_SHEET, r"<x14:dataBar ", "Data bars lose their borders, solid fills and axes."),
    (_SHEET, r"<x14:dataValidation ", "Drop-down lists and other rules that refer to another sheet are lost."),
    (_SHEET, r"<(\w+:)?protectedRange ", "The ranges that may be edited on a protected sheet are lost."),
    (r"threadedComments/", "", "Threaded comments become plain notes."),
    (r"comments[^/]*\.xml|comments/", "", "Notes keep their text, but lose their size and formatting."),
    (r"ctrlProps/|activeX/|featurePropertyBag/", "", "Buttons, check boxes and other controls are lost."),
    (r"embeddings/", "", "Embedded files are lost."),
    (r"connections\.xml|queryTables/|model/", "", "Queries, data connections and the data model are lost."),
    (r"metadata\.xml", "XLDAPR", "Formulas that spill keep their present size, and no longer grow."),
    (r"_xmlsignatures/", "", "The digital signature is lost."),
)  # fmt: skip


def losses(path: Path) -> list[str]:
    """What a copy saved through openpyxl would lack, as sentences that hold no cell value."""
    found = set()
    with _archive(path) as archive:
        for name in archive.namelist():
            if rules := [rule for rule in _LOSSES if re.match(rule[0], name.removeprefix("xl/"))]:
                content = archive.read(name) if any(sign for _, sign, _ in rules) else b""
                found |= {loss for _, sign, loss in rules if re.search(sign.encode(), content)}
    return [loss for *_, loss in _LOSSES if loss in found]


def opened(path: Path) -> Workbook:
    """An .xlsm file keeps its macros, so its copy needs that suffix. Text of mixed formats is a `CellRichText`."""
    with _archive(path), warnings.catch_warnings(action="ignore"):  # `losses` says what openpyxl would warn of.
        try:
            is_macro = path.suffix.lower() == ".xlsm"
            book = openpyxl.load_workbook(BytesIO(path.read_bytes()), keep_vba=is_macro, rich_text=True)
        except (KeyError, IndexError, TypeError, ValueError, SyntaxError, OSError) as error:
            raise _unopened(path, "a part of it is damaged or unusual. Save it again from a spreadsheet") from error
    if not book.worksheets:
        raise _unopened(path, "it has no sheet that can be edited. Save it as an ordinary .xlsx workbook")
    book.template = False
    for cell in every_cell(book):
        if isinstance(cell.value, CellRichText):
            _join_blank_runs(cell.value)
    return book


def put(cell: Cell | MergedCell, value: Any) -> None:
    """A number, date or truth value keeps its type. Text stays text, whatever it begins with."""
    if isinstance(cell, MergedCell):
        raise UsageError(f"{cell.coordinate} is inside merged cells. Only the first of those holds a value.")
    value = excel_cell(value)
    if not isinstance(value, str):
        cell.value = value
        return
    if len(value) > MAX_CHARACTERS:
        raise UsageError(f"The text for {cell.coordinate} is longer than the {MAX_CHARACTERS:,} characters of a cell.")
    cell.value = ILLEGAL_CHARACTERS_RE.sub("", value)
    cell.data_type = "s"
    if value.startswith("="):
        cell.quotePrefix = True  # Else it would become a formula as soon as someone edits the cell.


def _join_blank_runs(text: Any) -> None:
    """openpyxl writes a run of nothing but spaces in a way that Excel takes for damage."""
    for at in reversed(range(len(text))):
        if len(text) > 1 and not str(text[at]).strip():
            blank, near = str(text.pop(at)), max(at - 1, 0)
            joined = f"{text[near]}{blank}" if at else f"{blank}{text[near]}"
            text[near] = TextBlock(text[near].font, joined) if isinstance(text[near], TextBlock) else joined


@contextmanager
def _archive(path: Path) -> Iterator[ZipFile]:
    with path.open("rb") as file:
        if file.read(4) == _OLD_OR_LOCKED:
            raise _unopened(path, "it has a password, or the old .xls format. Save it as .xlsx, without a password")
    try:
        with open_zip(path) as archive:
            if sum(each.file_size for each in archive.infolist()) > MAX_UNPACKED_BYTES:
                raise Unreadable(f"it unpacks to more than {MAX_UNPACKED_BYTES // 1024**2} MB, which is too large")
            if "xl/workbook.xml" not in archive.namelist():
                raise Unreadable("it is not an .xlsx workbook. Save it as one")
            yield archive
    except Unreadable as error:
        raise _unopened(path, str(error)) from error


def _unopened(path: Path, cause: str) -> SourceError:
    message = f"Cannot edit {path.name}: {cause}."
    return SourceError(message, without_values=message)
