"""A region's lines as rows and columns."""

from bisect import bisect
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby, pairwise

from tallyclaw.sources.documents.page import Box, Line, Word, around, joined
from tallyclaw.sources.documents.regions import Region


@dataclass(frozen=True)
class Cell:
    word: Word
    last_column: int


Cells = dict[int, Cell]
"""A row, by the column that each cell starts in."""


@dataclass
class PageTable:
    box: Box
    edges: list[float]
    """Between its columns."""
    rows: list[Cells]
    is_ruled: bool

    @property
    def is_convincing(self) -> bool:
        """Lists, addresses and a chart's labels also fall into columns."""
        width, wide = len(self.edges) + 1, [row for row in self.rows if len(row) > 1]
        if width < 2 or len(wide) < 2 or sum(map(len, wide)) < 0.45 * width * len(wide):
            return False
        if self.is_ruled:
            return True
        columns = [[row[at].word for row in wide if at in row] for at in range(width)]
        figures = [words for words in columns[1:] if sum(word.is_value for word in words) >= max(0.6 * len(wide), 2)]
        if len(wide) < 3:
            return len(figures) > 1
        if len(figures) == 1 and figures[0] is columns[-1] and _is_contents(columns):
            return False
        is_terse = sum(word.is_prose for words in columns for word in words) < len(wide) / 3
        is_full = sum(map(len, wide)) > 0.85 * width * len(self.rows)
        return len(wide) > 0.4 * len(self.rows) and (bool(figures) or (width > 2 and is_terse and is_full))


def _is_contents(columns: list[list[Word]]) -> bool:
    pages = [int(word.text) for word in columns[-1] if word.text.isdecimal()]
    is_worded = any(sum(word.text.count(" ") for word in words) > 2 * len(words) for words in columns)
    return is_worded and len(pages) > max(0.7 * len(columns[-1]), 3) and pages == sorted(pages)


def table_of(region: Region, edges: Sequence[float] | None = None) -> PageTable:
    edges = _edges(region) if edges is None else edges
    rows: list[Cells] = []
    bands = _bands(region)
    for band in bands:
        lines = [_placed(line, edges, region) for line in band]
        rows += [_merged(lines)] if _is_one_row(lines, region, len(bands)) else _unwrapped(lines, band)
    return PageTable(region.box, list(edges), rows, bool(region.down))


def _edges(region: Region) -> list[float]:
    box = region.box
    xs = sorted(
        rule.x
        for rule in region.down
        if box.left < rule.x < box.right and rule.bottom > box.top and rule.top < box.bottom
    )
    ruled = [x for at, x in enumerate(xs) if not at or x - xs[at - 1] > 4]
    edges = []
    for left, right in pairwise([box.left - 1, *ruled, box.right + 1]):
        rows = [
            [each for each in line.phrases if left < each.left + 1 and each.right - 1 < right] for line in region.lines
        ]
        figures = sum(sum(each.is_value for each in row[1:]) > 0 for row in rows)
        if not ruled or figures >= max(3, 0.5 * sum(map(bool, rows))):
            edges += _gaps([row for row in rows if len(row) > 1])
    edges = sorted([*ruled, *edges])
    # A rule may part nothing from something, where a cell has a margin drawn around it.
    used = {bisect(edges, phrase.left + 1) for line in region.lines for phrase in line.phrases}
    used |= {
        bisect(edges, phrase.x)
        for line in region.lines
        for phrase in line.phrases
        if bisect(edges, phrase.left + 1) == bisect(edges, phrase.right - 1)
    }
    return [edges[at - 1] for at in sorted(used)[1:]]


def _gaps(rows: Sequence[Sequence[Word]]) -> list[float]:
    """The strips that no phrase covers, leaving aside those that stand over two others."""
    fullest = sorted(rows, key=len, reverse=True)[:40]
    narrow = [
        phrase
        for row in rows
        for phrase in row
        if sum(sum(phrase.overlap(each) > 0 for each in other) > 1 for other in fullest) <= len(fullest) // 8
    ]
    columns: list[list[Word]] = []
    for phrase in sorted(narrow, key=lambda each: each.left):
        if not columns or phrase.left > max(each.right for each in columns[-1]):
            columns.append([])
        columns[-1].append(phrase)
    # A heading that stands between columns, or beside its own, makes none.
    most = max(map(len, columns), default=0)
    spans = [around(words) for words in columns if len(words) > 1 or most < 4]
    return [(a.right + b.left) / 2 if b.left - a.right < 20 else b.left - 10 for a, b in pairwise(spans)]


def _bands(region: Region) -> list[list[Line]]:
    """The lines between one rule and the next."""
    box = region.box
    ys = sorted(rule.y for rule in region.across if rule.overlap(box) > 10)
    return [list(lines) for _, lines in groupby(region.lines, lambda line: bisect(ys, line.y))]


def _placed(line: Line, edges: Sequence[float], region: Region) -> Cells:
    cells: Cells = {}
    for phrase in line.phrases:
        first, last = (bisect(edges, x) for x in _reach(phrase, line, region))
        if first < last and not region.down and phrase.is_value:
            first = last = bisect(edges, phrase.x)
        cells[first] = Cell(joined([cells[first].word, phrase]) if first in cells else phrase, last)
    return cells


def _reach(phrase: Word, line: Line, region: Region) -> tuple[float, float]:
    """A heading reaches from rule to rule, or as far as its underline does."""
    box = region.box
    left, right = phrase.left + min(3, phrase.width / 2), phrase.right - min(3, phrase.width / 2)
    if phrase.is_value and line.top > box.top + 3 * line.height:
        return left, right
    walls = [rule.x for rule in region.down if rule.top <= phrase.y <= rule.bottom]
    over = [
        rule for rule in region.across if rule.left < phrase.x < rule.right and 0 < rule.y - phrase.y < 3 * line.height
    ]
    if region.down:
        reach = Box(
            max((x for x in walls if x < left), default=box.left - 3),
            0,
            min((x for x in walls if x > right), default=box.right + 3),
            0,
        )
    elif over and over[0].width < 0.9 * box.width:
        reach = over[0]
    else:
        return left, right
    is_alone = sum(reach.left < each.x < reach.right for each in line.phrases) == 1
    is_centred = abs(reach.x - phrase.x) < 0.1 * reach.width
    return (
        (reach.left + 3, reach.right - 3)
        if is_alone and (is_centred or phrase.left - reach.left < 12)
        else (left, right)
    )


def _is_one_row(lines: Sequence[Cells], region: Region, bands: int) -> bool:
    """Between two rules, several lines are one row of wrapped text unless they each have figures."""
    valued = [line for line in lines if any(cell.word.is_value for at, cell in line.items() if at)]
    stacked = [
        at
        for at in {at for line in valued for at in line}
        if sum(at in line and line[at].word.is_value for line in valued) > 1
    ]
    columns = {at for line in lines for at in line}
    if len(stacked) >= max(1, (len(columns) - 1) / 2):
        return False
    spans = [{(at, cell.last_column) for at, cell in line.items()} for line in lines]
    if any(
        a <= c and d <= b and (a, b) != (c, d) and a < b
        for upper, lower in pairwise(spans)
        for a, b in upper
        for c, d in lower
        if c > a
    ):
        return False
    return bands > 3 or (bands > 1 and not valued and len(lines) < len(region.lines) / 2)


def _merged(lines: Sequence[Cells]) -> Cells:
    columns = sorted({at for line in lines for at in line})
    parts = {at: [line[at] for line in lines if at in line] for at in columns}
    return {
        at: Cell(joined([cell.word for cell in cells]), max(cell.last_column for cell in cells))
        for at, cells in parts.items()
    }


def _unwrapped(lines: Sequence[Cells], boxes: Sequence[Line]) -> list[Cells]:
    """With no rules to go by, a line belongs to the row above if it reads as going on from it."""
    rows: list[list[Cells]] = []
    for at, line in enumerate(lines):
        gap = (boxes[at].top - boxes[at - 1].bottom) / max(boxes[at].height, 1)
        if rows and gap < 0.6 and _goes_on(_merged(rows[-1]), line, overlaps=gap < -0.25):
            rows[-1].append(line)
        else:
            rows.append([line])
    return [_merged(row) for row in rows]


def _goes_on(row: Cells, line: Cells, *, overlaps: bool) -> bool:
    shared = [at for at in line if at in row]
    if any(row[at].word.is_value and line[at].word.is_value for at in shared):
        return False
    if overlaps:
        return True
    if any(row[at].last_column != line[at].last_column for at in shared):
        return False
    has_figures = [any(cell.word.is_value for at, cell in each.items() if at) for each in (row, line)]
    if 0 not in line:
        return not all(has_figures) and bool(shared or has_figures[1]) and (not has_figures[1] or len(row) == 1)
    if 0 not in row or all(has_figures):
        return not any(has_figures) and len(line) > 1
    label, before = line[0].word.text, row[0].word.text
    reads_on = label[0].islower() or label[0] == "(" or before.endswith((",", "-", "/", "&", " and", " of", " or"))
    return (
        reads_on
        and not before.endswith(":")
        and (len(row) == 1 or not has_figures[1])
        and not (len(line) >= len(row) > 1 and before[0].islower())
    )
