"""The tables of some pages, where one that runs over a page's end is one table."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property

from tallyclaw.sources.documents.cells import Cells, PageTable, table_of
from tallyclaw.sources.documents.page import Page
from tallyclaw.sources.documents.regions import CAPTION, Region, find_regions
from tallyclaw.sources.grids.grid import Grid, Merge, rows_from
from tallyclaw.sources.values.kinds import is_year
from tallyclaw.wording import counted, listed, numbered, quoted

MARGIN_LINES = 3
"""As many as a page's running header or footer may have."""


@dataclass
class PagedTable:
    pages: list[int]
    last_part: PageTable
    rows: list[Cells]
    caption: str
    is_scanned: bool
    ends_its_page: bool = False

    @property
    def grid(self) -> Grid:
        width = len(self.last_part.edges) + 1
        texts = ([row[at].word.text if at in row else "" for at in range(width)] for row in self.rows)
        merges = [
            Merge(number, at, number, cell.last_column)
            for number, row in enumerate(self.rows[:8], 1)
            for at, cell in row.items()
        ]
        return Grid(rows_from(enumerate(texts, 1)), merges=merges, is_one_table=True)

    @property
    def notes(self) -> list[str]:
        notes = [f"From {numbered('page', self.pages)}{f', under {quoted(self.caption, 120)}' * bool(self.caption)}."]
        doubtful = [
            f"{quoted(cell.word.text)} (row {number}, column {at + 1})"
            for number, row in enumerate(self.rows, 1)
            for at, cell in row.items()
            if cell.word.is_doubtful or (self.is_scanned and self._stands_out(cell.word.text, at))
        ]
        if self.is_scanned:
            notes.append("Read by OCR, so check the figures that matter against the page.")
        return notes + [f"OCR is in doubt of {counted(len(doubtful), 'cell')}: {listed(doubtful, 12)}."] * bool(
            doubtful
        )

    def _stands_out(self, text: str, column: int) -> bool:
        """OCR is sure of itself even where it takes a comma for a point, or loses one."""
        endings = self._endings[column]
        return (
            bool(ending := _ending(text))
            and endings[ending] <= endings.total() / 5
            and max(endings.values(), default=0) >= 0.75 * endings.total()
        )

    @cached_property
    def _endings(self) -> dict[int, Counter[str]]:
        columns = range(len(self.last_part.edges) + 1)
        return {
            at: Counter(filter(None, (_ending(row[at].word.text) for row in self.rows[1:] if at in row)))
            for at in columns
        }


def _ending(text: str) -> str:
    """How a figure ends, such as ",999" or ".99". Nothing for words, and for figures too short to tell."""
    found = re.search(r"([.,]\d+|\d{4})\D{0,2}$", text)
    return re.sub(r"\d", "9", found[1]) if found and not is_year(text) else ""


def tables_on(pages: Iterable[Page]) -> list[PagedTable]:
    tables: list[PagedTable] = []
    for page in pages:
        for region, above, below in _with_surroundings(page):
            part = table_of(region)
            caption = next((text for text in above[:-5:-1] if CAPTION.match(text)), "")
            previous = (
                tables[-1] if tables and tables[-1].ends_its_page and tables[-1].pages[-1] == page.number - 1 else None
            )
            is_first = len(above) <= MARGIN_LINES and (not caption or "cont" in caption.lower())
            if previous and is_first and (more := _as_continuation(previous, region, part)):
                previous.pages.append(page.number)
                previous.rows += more
            elif part.is_convincing:
                tables.append(PagedTable([page.number], part, part.rows, caption, page.is_scanned))
            else:
                continue
            tables[-1].ends_its_page = below <= MARGIN_LINES
    return tables


def _with_surroundings(page: Page) -> Iterator[tuple[Region, list[str], int]]:
    """Each region, the lines above it, and how many are below."""
    lines = page.lines
    for region in find_regions(page):
        box = region.box
        yield region, [line.text for line in lines if line.y < box.top], sum(line.y > box.bottom for line in lines)


def _as_continuation(table: PagedTable, region: Region, part: PageTable) -> list[Cells]:
    earlier = table.last_part
    if earlier.is_ruled != part.is_ruled or earlier.box.overlap(part.box) < 0.6 * earlier.box.width:
        return []
    if len(part.edges) != len(earlier.edges):
        if len(part.edges) > len(earlier.edges):
            return []
        # A few rows may leave a column blank.
        part = table_of(region, earlier.edges)
        is_spanning = any(cell.last_column > at for row in part.rows for at, cell in row.items())
        if is_spanning or len(part.rows[0]) <= len(earlier.edges) / 2:
            return []
    repeated = 0
    while repeated < min(len(part.rows), len(table.rows)) and _texts(part.rows[repeated]) == _texts(
        table.rows[repeated]
    ):
        repeated += 1
    rows = part.rows[repeated:]
    figures = {at for row in table.rows[-3:] for at, cell in row.items() if cell.word.is_value}
    first = next((row for row in rows if len(row) > 1), {})
    has_own_header = bool(figures) and not any(cell.word.is_value for at, cell in first.items() if at in figures)
    return [] if has_own_header else rows


def _texts(row: Cells) -> list[str]:
    return [cell.word.text for cell in row.values()]
