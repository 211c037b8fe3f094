"""How what we add to a workbook looks."""

import re
from collections.abc import Iterable
from copy import copy
from datetime import date, datetime, time
from typing import Any

from openpyxl.styles import Alignment, Border, Font, PatternFill, Side
from openpyxl.utils import get_column_letter

from tallyclaw.charts.wording import words_of
from tallyclaw.errors import UsageError
from tallyclaw.evidence.cells import adds_up, is_quantity
from tallyclaw.evidence.workbook import cell_width

LEFT = Alignment("left")
_ACCENT = "1F5A9E"
_NARROWEST, _WIDEST = 10, 60
_A_SHARE = re.compile(r"(?<![a-z])(?:share|rate|ratio|margin|fraction|proportion|pct|percent)(?![a-z])|%|率|占比", re.I)
_NO_SUM = re.compile(
    r"(?<![a-z])(?:average|median|min|max|lowest|highest|distinct|unique|running|cum\w*|growth)(?![a-z])", re.I
)
_A_FORMAT = re.compile(
    r'(?:"[^"\x00-\x1f]*"|\[[^\]\x00-\x1f]+\]|[\\_*][ -~]|General|AM/PM|[-+#0-9?.,%Ee/:;@ ()$€£¥ymdhsYMDHS])+'
)


def as_header(cell: Any, *, is_numeric: bool) -> None:
    cell.font, cell.fill = _bold(cell, "FFFFFF"), PatternFill("solid", fgColor=_ACCENT)
    # Indented, to clear the filter's button.
    cell.alignment = Alignment("right", "center", indent=2) if is_numeric else Alignment("left", "center")


def as_total(cell: Any) -> None:
    cell.font, cell.border = _bold(cell), Border(top=Side("thin"))


def style_like(cell: Any, model: Any) -> None:
    cell._style = copy(model._style)


def set_format(cell: Any, code: str) -> None:
    """Excel takes a file with a malformed one for damaged."""
    if len(code) > 255 or not _A_FORMAT.fullmatch(code):
        raise UsageError(f'"{code[:60]}" is not a number format, such as #,##0.00 or 0.0% or yyyy-mm-dd.')
    cell.number_format = code


def format_for(name: str, values: Iterable[Any]) -> str:
    known = [each for each in values if each is not None]
    if moments := [each for each in known if isinstance(each, date)]:
        has_times = any(isinstance(each, datetime) and each.time() != time.min for each in moments)
        return "yyyy-mm-dd hh:mm:ss" if has_times else "yyyy-mm-dd"
    if any(isinstance(each, time) for each in known):
        return "hh:mm:ss"
    numbers = [abs(each) for each in known if type(each) in (int, float)]
    if not numbers:
        return "General"
    if all(each == int(each) for each in numbers):
        return "#,##0" if is_quantity(name) else "0"
    if _A_SHARE.search(name) and max(numbers) <= 1:
        return "0.0%"
    is_fine = max(numbers) < 1 or re.search(r"(?<![a-z])(lat|lon|lng)(g?itude)?(?![a-z])", name, re.IGNORECASE)
    return "General" if max(numbers) < 0.01 else "0.0000" if is_fine else "#,##0.00"


def is_summed(name: str) -> bool:
    """Whether a total of the column would mean something."""
    words = "_".join(words_of(name))
    return adds_up(name) and is_quantity(name) and not _A_SHARE.search(words) and not _NO_SUM.search(words)


def fit(sheet: Any, column: int, name: str, values: Iterable[Any], at_least: float = _NARROWEST) -> None:
    """A number that is too wide for its column shows as ####."""
    widths = (len(f"{each:,.2f}") + 2 if type(each) in (int, float) else cell_width(each) for each in values)
    widest = max(cell_width(name) + 4, max(widths, default=0)) + 2
    dimension = sheet.column_dimensions[get_column_letter(column)]
    dimension.width, dimension.hidden = max(min(widest, _WIDEST), at_least), False


def for_printing(sheet: Any) -> None:
    sheet.freeze_panes, sheet.print_title_rows = "A2", "1:1"
    sheet.row_dimensions[1].height = 21
    sheet.sheet_properties.pageSetUpPr.fitToPage, sheet.page_setup.fitToHeight = True, 0
    sheet.page_setup.orientation = "landscape" if sheet.max_column > 6 or sheet._charts else "portrait"


def _bold(cell: Any, colour: str | None = None) -> Font:
    return Font(cell.font.name, cell.font.sz, bold=True, color=colour)
