"""Where on a page its tables are: inside a mesh of rules, or where lines of text fall into columns."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from statistics import median

from tallyclaw.sources.documents.page import Box, Line, Page, Word, around, lines_of

CAPTION = re.compile(r"(table|tabelle|tableau|tabla|exhibit|figure|chart|graph|表)\s*[A-Z]{0,2}[-.]?\d", re.IGNORECASE)
_FOOTNOTE = re.compile(r"(sources?|notes?|quelle)\s*[:.]", re.IGNORECASE)
_TOUCH = 3


@dataclass(frozen=True)
class Region:
    lines: list[Line]
    across: list[Box]
    down: list[Box]

    @cached_property
    def box(self) -> Box:
        return around(self.lines)


def find_regions(page: Page) -> list[Region]:
    regions, words = [], page.words
    for across, down in _meshes(page):
        frame = around([*across, *down])
        inside = [word for word in words if frame.holds(word)]
        lines = lines_of(inside, down)
        inner = [rule for rule in down if frame.left + 8 < rule.x < frame.right - 8]
        if inner and len(lines) > 1 and (_is_chart(frame, page, lines) or _are_parted(lines, inner)):
            words = [word for word in words if not frame.holds(word)]
            regions += [Region(_without_captions(lines), across, down)] * (not _is_chart(frame, page, lines))
    for part in _text_columns(words, page):
        for lines in _runs(lines_of(part, page.down), page):
            box = around(lines)
            near = [rule for rule in page.across if rule.overlap(box) > 0 and box.top - 8 < rule.y < box.bottom + 8]
            regions += [Region(lines, near, [])] * (not _is_chart(box, page, lines))
    return sorted((each for each in regions if each.lines), key=lambda region: (region.box.top, region.box.left))


def _meshes(page: Page) -> Iterator[tuple[list[Box], list[Box]]]:
    """Rules that touch each other, the smallest mesh first, since a frame may hold a table."""
    meshes: list[tuple[set[Box], list[Box]]] = []
    for rule in page.down:
        crossed = {
            other
            for other in page.across
            if other.left - _TOUCH <= rule.x <= other.right + _TOUCH
            and rule.top - _TOUCH <= other.y <= rule.bottom + _TOUCH
        }
        touching = [mesh for mesh in meshes if mesh[0] & crossed]
        meshes = [mesh for mesh in meshes if not mesh[0] & crossed]
        meshes.append(
            (crossed.union(*(mesh[0] for mesh in touching)), [rule, *(each for mesh in touching for each in mesh[1])])
        )
    for across, down in sorted(meshes, key=lambda mesh: around([*mesh[0], *mesh[1]]).height):
        if across:
            yield sorted(across, key=lambda rule: (rule.y, rule.left)), down


def _are_parted(lines: Sequence[Line], inner: Sequence[Box]) -> bool:
    def is_parted(line: Line) -> bool:
        return any(line.left < rule.x < line.right and rule.top <= line.y <= rule.bottom for rule in inner)

    return sum(map(is_parted, lines)) >= 2


def _is_chart(box: Box, page: Page, lines: Sequence[Line]) -> bool:
    curves = [each for each in page.drawings if box.holds(each)]
    cells = sum(len(line.phrases) for line in lines)
    return len(curves) > cells / 2 or any(
        each.width > box.width / 4 and each.height > box.height / 6 for each in curves
    )


def _without_captions(lines: list[Line]) -> list[Line]:
    """Some tables have their title and their notes inside the frame."""
    wide = [at for at, line in enumerate(lines) if len(line.phrases) > 1]
    if not wide:
        return []
    start = 0
    if CAPTION.match(lines[0].text):
        start = next(
            (at for at in range(1, wide[0]) if lines[at].top - lines[at - 1].bottom > lines[at].height / 2), wide[0]
        )
    end = next((at for at in range(wide[-1] + 1, len(lines)) if _FOOTNOTE.match(lines[at].text)), len(lines))
    return lines[start:end]


def _text_columns(words: Sequence[Word], page: Page) -> list[list[Word]]:
    """On a page set in two columns, a table may have prose beside it."""
    lines = lines_of(words)
    middle = page.size.width / 2
    prose = [
        each for line in lines for each in line.phrases if each.is_prose and 0.25 < each.width / page.size.width < 0.5
    ]
    right = [each.left for each in prose if each.left > 0.9 * middle]
    if len(right) < 6 or sum(each.right < 1.1 * middle for each in prose) < 6:
        return [list(words)]
    gutter = median(right) - 4
    parts: list[list[Word]] = [[], [], []]
    for at, line in enumerate(lines):
        near = [each for other in lines[max(at - 4, 0) : at + 5] for each in other.phrases]
        is_beside_prose = sum(each in prose for each in near) > 1 and not any(
            each.left < gutter - 2 < each.right for each in line.phrases
        )
        for phrase in line.phrases:
            parts[(1 + (phrase.x > gutter)) * is_beside_prose].append(phrase)
    return parts


def _is_row(line: Line) -> bool:
    first, *others = line.phrases
    if not others or CAPTION.match(first.text) or _FOOTNOTE.match(first.text):
        return False
    is_list_item = len(others) == 1 and others[0].is_prose and len(first.text) < 5
    # A justified line has gaps too, but all are narrow.
    gaps = [(b.left - a.right) / max(line.height, 1) for a, b in zip(line.phrases, others, strict=False)]
    return not is_list_item and (max(gaps) > 1.3 or sum(each.is_value for each in others) > len(others) / 2)


def _runs(lines: Sequence[Line], page: Page) -> Iterator[list[Line]]:
    at, floor = 0, 0
    while at < len(lines):
        if not _is_row(lines[at]):
            at += 1
            continue
        end = _end_of_run(lines, at)
        rows = [line for line in lines[at:end] if _is_row(line)]
        start = at
        while start > floor and _heads(lines[start - 1], lines[start], rows, page):
            start -= 1
        yield list(lines[start:end])
        at = floor = end


def _end_of_run(lines: Sequence[Line], start: int) -> int:
    rows, end = [lines[start]], start + 1
    for at in range(start + 1, len(lines)):
        line, gap = lines[at], lines[at].top - lines[at - 1].bottom
        if gap > 2.6 * min(line.height, 14) or CAPTION.match(line.text) or _FOOTNOTE.match(line.text):
            break
        if _is_row(line):
            rows.append(line)
            end = at + 1
        elif _is_across(line, rows[-4:]) or at - end > 6:
            break
        elif (
            at == end and gap < 0.45 * line.height and (line.text[0].islower() or line.left > rows[-1].phrases[0].right)
        ):
            end += 1
    return end


def _is_across(line: Line, rows: Sequence[Line]) -> bool:
    """Prose that runs over the columns, from the left edge."""
    box = around(rows)
    crossed = max(sum(phrase.overlap(each) > 0 for each in row.phrases) for row in rows for phrase in line.phrases)
    return crossed > 1 and line.left < box.left + 0.1 * box.width and line.width > 0.6 * box.width


def _heads(line: Line, under: Line, rows: Sequence[Line], page: Page) -> bool:
    """Whether a lone phrase above the first row is a heading over some columns."""
    box = around(rows)
    labels_end = median(row.phrases[0].right for row in rows)
    rules = [rule for rule in page.across if line.y < rule.y < under.y and rule.overlap(box) > 0.92 * box.width]
    is_under_a_rule = any(
        line.top - line.height < rule.y < line.y and rule.overlap(box) > 0.9 * box.width for rule in page.across
    )
    is_near = under.top - line.bottom < 1.1 * line.height and line.right < box.right + 20
    return is_near and line.left > labels_end and (is_under_a_rule or not rules) and not CAPTION.match(line.text)
