"""A file's first rows as they are written, to hold against the table that was made of them."""

from itertools import islice
from pathlib import Path

from tallyclaw.sources import formats
from tallyclaw.sources.decoding import text_file
from tallyclaw.sources.delimited.reader import read_delimited
from tallyclaw.sources.documents.readers import read_html, read_markdown, read_pdf
from tallyclaw.sources.finding import table_name
from tallyclaw.sources.json_files import read_json
from tallyclaw.sources.options import ReadOptions
from tallyclaw.sources.workbooks import as_text, read_workbook

RAW_ROWS = 200
RAW_COLUMNS = 60
LONGEST_LINE = 2000

RawRows = list[tuple[int, list[str]]]


def raw_rows(path: Path, options: ReadOptions, label: str) -> RawRows:
    """Each with its number. A line of text is one cell. A format with types of its own has none."""
    reader = formats.reader_for(path)
    if reader is read_workbook:
        return _of_sheet(path, label)
    if reader is read_pdf:
        return _numbered(_lines_of_pdf(path))
    if reader not in (read_delimited, read_json, read_html, read_markdown):
        return []
    with text_file(path, options.encoding).open() as file:
        return _numbered(file.read(RAW_ROWS * LONGEST_LINE).split("\n"))


def _numbered(lines: list[str]) -> RawRows:
    return [(number, [line[:LONGEST_LINE]]) for number, line in enumerate(lines[:RAW_ROWS], 1)]


def _of_sheet(path: Path, label: str) -> RawRows:
    from python_calamine import CalamineWorkbook

    with path.open("rb") as file, CalamineWorkbook.from_filelike(file) as workbook:
        # A sheet's second table has a number after the sheet's name.
        named = [name for name in workbook.sheet_names if label.startswith(table_name(name))]
        sheet = workbook.get_sheet_by_name(max(named, key=len, default=workbook.sheet_names[0]))
        rows = sheet.to_python(skip_empty_area=False, nrows=RAW_ROWS) if sheet.start else []
    return [(number, [*map(as_text, row[:RAW_COLUMNS])]) for number, row in enumerate(rows[:RAW_ROWS], 1)]


def _lines_of_pdf(path: Path) -> list[str]:
    import pdfplumber

    with pdfplumber.open(path) as document:
        pages = [page.extract_text(layout=True) for page in islice(document.pages, 4)]
    return [line.rstrip() for page in pages for line in page.split("\n") if line.strip()]
