"""A result as an Excel workbook. What Excel would change is written as text; what it would drop is refused."""

import json
import math
from collections.abc import Iterable
from datetime import date, datetime, time
from decimal import Decimal
from pathlib import Path
from typing import Any

from rich.cells import cell_len

from tallyclaw.errors import UsageError
from tallyclaw.evidence.cells import json_cell
from tallyclaw.evidence.results import Result
from tallyclaw.query.arrow import Row

MAX_ROWS = 1_048_575
"""Below the header."""
MAX_COLUMNS = 16_384
MAX_CHARACTERS = 32_767

_DIGITS = 15
_FIRST_DAY = date(1900, 3, 1)
"""Excel has no days before 1900, and counts a 29 February in that year."""
_ROWS_MEASURED = 1_000
_NARROWEST, _WIDEST = 8, 60
_OTHER_FORMATS = "Save it as .csv or .parquet."


def write_workbook(result: Result, rows: Iterable[Row], path: Path) -> None:
    import xlsxwriter
    from xlsxwriter.exceptions import FileCreateError

    for count, most, what in ((result.row_count, MAX_ROWS, "rows"), (len(result.columns), MAX_COLUMNS, "columns")):
        if count > most:
            raise UsageError(f"{result.name} has more {what} than the {most:,} that Excel holds. {_OTHER_FORMATS}")
    book = xlsxwriter.Workbook(path, {"constant_memory": True, "tmpdir": path.parent, "use_zip64": True})
    fill_sheet(book, book.add_worksheet("Result"), result, rows)
    try:
        book.close()
    except FileCreateError as error:
        raise error.args[0] from None  # The OSError inside it says what is wrong with the disk.


def write_as_text(sheet: Any, row: int, column: int, text: str, style: Any = None) -> None:
    if text.startswith("<r>") and text.endswith("</r>"):
        # XlsxWriter would take this for its own markup, and write it unescaped.
        sheet.write_rich_string(row, column, text[0], text[1], text[2:], *filter(None, [style]))
    else:
        sheet.write_string(row, column, text, style)


def fill_sheet(book: Any, sheet: Any, result: Result, rows: Iterable[Row]) -> None:
    header = book.add_format({"bold": True, "bottom": 1})
    formats = {
        date: book.add_format({"num_format": "yyyy-mm-dd"}),
        datetime: book.add_format({"num_format": "yyyy-mm-dd hh:mm:ss"}),
        time: book.add_format({"num_format": "hh:mm:ss"}),
        int: book.add_format({"num_format": "0"}),  # Else twelve digits show as 1.23E+11.
    }

    def write_text(row: int, column: int, text: str, style: Any = None) -> None:
        if len(text.encode("utf-16-le")) // 2 > MAX_CHARACTERS:
            raise UsageError(
                f"Column {column + 1} of {result.name} has text longer than the {MAX_CHARACTERS:,} characters "
                f"that an Excel cell holds. {_OTHER_FORMATS}"
            )
        write_as_text(sheet, row, column, text, style)

    for at, column in enumerate(result.columns):
        write_text(0, at, column.name, header)
    widths = [cell_len(column.name) + 2 for column in result.columns]
    for number, row in enumerate(rows, 1):
        for at, cell in enumerate(map(excel_cell, row)):
            if isinstance(cell, str):
                write_text(number, at, cell)
            elif cell is not None:
                sheet.write(number, at, cell, formats.get(type(cell)))
            if number <= _ROWS_MEASURED:
                widths[at] = max(widths[at], cell_width(cell))
    for at, width in enumerate(widths):
        sheet.set_column(at, at, min(max(width, _NARROWEST), _WIDEST) + 2)
    sheet.freeze_panes(1, 0)
    sheet.autofilter(0, 0, result.row_count, len(result.columns) - 1)


def excel_cell(value: Any) -> Any:
    match value:
        case None | bool() | str():
            return value
        case int() | Decimal():
            return _exact_number(Decimal(value))
        case float():
            return value if math.isfinite(value) else str(value)
        case datetime():
            fits = value.tzinfo is None and value.date() >= _FIRST_DAY
            return value if fits else value.isoformat(" ")
        case date():
            return value if value >= _FIRST_DAY else value.isoformat()
        case time() if value.tzinfo is None:
            return value
        case list() | dict():
            return json.dumps(json_cell(value), ensure_ascii=False)
        case _:
            return str(json_cell(value))


def _exact_number(number: Decimal) -> int | float | str:
    text = f"{number:f}"
    whole, _, fraction = text.lstrip("-").partition(".")
    if len((whole + fraction.rstrip("0")).lstrip("0")) > _DIGITS:
        return text
    return float(number) if fraction else int(number)


def cell_width(cell: Any) -> int:
    if isinstance(cell, float):
        return len(f"{cell:.10g}")
    return 0 if cell is None else cell_len(str(cell)[:_WIDEST])
