"""A Word file as tables and paragraphs."""

from collections.abc import Iterator
from pathlib import Path
from xml.etree import ElementTree

from tallyclaw.sources.archives import open_zip
from tallyclaw.sources.documents.markup import SpannedTable
from tallyclaw.sources.reading import Unreadable


def parse_docx(path: Path) -> tuple[list[SpannedTable], list[tuple[int, str]]]:
    """Pages are counted by the breaks that Word saved, so they are right only for a file that Word laid out."""
    with open_zip(path) as archive:
        try:
            document = ElementTree.fromstring(archive.read("word/document.xml"))
        except ElementTree.ParseError as error:
            raise Unreadable(f"it is damaged ({error})") from error
    is_laid_out = document.find(".//{*}lastRenderedPageBreak") is not None
    paragraphs, page = [], 1
    for paragraph in document.iterfind(".//{*}p"):
        page += len(paragraph.findall(".//{*}lastRenderedPageBreak"))
        paragraphs.append((page, _text(paragraph)))
        page += 0 if is_laid_out else sum("page" in each.attrib.values() for each in paragraph.iterfind(".//{*}br"))
    return [_table(element) for element in document.iterfind(".//{*}tbl")], paragraphs


def _table(element: ElementTree.Element) -> SpannedTable:
    table = SpannedTable(holds_a_table=element.find(".//{*}tbl") is not None)
    rows = [dict(_cells(row)) for row in element.iterfind("{*}tr")]
    for at, row in enumerate(rows):
        table.rows.append([])
        for column, cell in row.items():
            if at and _goes_on(cell):
                continue
            under = (_goes_on(lower.get(column)) for lower in (rows[below] for below in range(at + 1, len(rows))))
            height = next((count for count, goes_on in enumerate(under, 1) if not goes_on), len(rows) - at)
            table.rows[-1] += [""] * (column - len(table.rows[-1]))
            table.add_cell(
                " ".join(map(_text, cell.iterfind(".//{*}p"))), _number(cell, "{*}tcPr/{*}gridSpan") or 1, height
            )
    return table


def _cells(row: ElementTree.Element) -> Iterator[tuple[int, ElementTree.Element]]:
    column = _number(row, "{*}trPr/{*}gridBefore")
    for child in row:
        # A content control may wrap a cell.
        for cell in [child] if child.tag.endswith("}tc") else child.findall("{*}sdtContent/{*}tc"):
            yield column, cell
            column += _number(cell, "{*}tcPr/{*}gridSpan") or 1


def _goes_on(cell: ElementTree.Element | None) -> bool:
    """Whether it is merged with the cell above."""
    merge = None if cell is None else cell.find("{*}tcPr/{*}vMerge")
    return merge is not None and "restart" not in merge.attrib.values()


def _number(element: ElementTree.Element, path: str) -> int:
    found = element.find(path)
    value = "" if found is None else next(iter(found.attrib.values()), "")
    return int(value) if value.isdecimal() and len(value) < 4 else 0


def _text(paragraph: ElementTree.Element) -> str:
    pieces = ((each.tag.rpartition("}")[2], each.text) for each in paragraph.iterfind(".//{*}r/*"))
    return "".join(
        text or "" if tag == "t" else " " * (tag in ("tab", "br")) + "-" * (tag == "noBreakHyphen")
        for tag, text in pieces
    )
