"""A page as words and rules, whether a PDF gave them or OCR did. Distances are in points, from the top left."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property

from tallyclaw.sources.values.kinds import Kind, kind_of
from tallyclaw.sources.values.numbers import CURRENCY

_LEADS_ON = re.compile(rf"{CURRENCY}|[•·▪■●◦○►\ue000-\uf8ff<>≤≥]|\(?[a-z][.)]|\(cid:\d+\)")


@dataclass(frozen=True)
class Box:
    left: float
    top: float
    right: float
    bottom: float

    @property
    def width(self) -> float:
        return self.right - self.left

    @property
    def height(self) -> float:
        return self.bottom - self.top

    @property
    def x(self) -> float:
        return (self.left + self.right) / 2

    @property
    def y(self) -> float:
        return (self.top + self.bottom) / 2

    def holds(self, other: "Box") -> bool:
        """Its middle, that is."""
        return self.left <= other.x <= self.right and self.top <= other.y <= self.bottom

    def overlap(self, other: "Box") -> float:
        """From left to right."""
        return min(self.right, other.right) - max(self.left, other.left)


def around(boxes: Iterable[Box]) -> Box:
    lefts, tops, rights, bottoms = zip(*((box.left, box.top, box.right, box.bottom) for box in boxes), strict=True)
    return Box(min(lefts), min(tops), max(rights), max(bottoms))


@dataclass(frozen=True)
class Word(Box):
    """Or several that stand close together."""

    text: str
    is_doubtful: bool = False

    @cached_property
    def is_value(self) -> bool:
        return (
            kind_of(self.text) is not Kind.TEXT or re.fullmatch(r"[^A-Za-z]*\d[^A-Za-z]*[a-z]?", self.text) is not None
        )

    @property
    def is_prose(self) -> bool:
        return self.text.count(" ") >= 5


@dataclass(frozen=True)
class Line(Box):
    phrases: tuple[Word, ...]

    @property
    def text(self) -> str:
        return " ".join(phrase.text for phrase in self.phrases)


@dataclass
class Page:
    number: int
    size: Box
    words: list[Word]
    across: list[Box] = field(default_factory=list)
    """Horizontal rules."""
    down: list[Box] = field(default_factory=list)
    drawings: list[Box] = field(default_factory=list)
    """Curves and slanted lines, as in a chart."""
    is_scanned: bool = False

    @cached_property
    def lines(self) -> list[Line]:
        return lines_of(self.words)


def joined(words: Sequence[Word]) -> Word:
    text = words[0].text
    for word in words[1:]:
        text += word.text if re.search(r"[^\W\d]-$", text) and word.top > words[0].y else f" {word.text}"
    box = around(words)
    return Word(box.left, box.top, box.right, box.bottom, text, any(word.is_doubtful for word in words))


def lines_of(words: Iterable[Word], down: Sequence[Box] = ()) -> list[Line]:
    """From the top down. A line's phrases are parted by a wide gap or by a rule."""
    rows: list[list[Word]] = []
    for word in sorted(words, key=lambda each: each.y):
        tallest = max(rows[-1], key=lambda each: each.height) if rows else None
        if tallest and abs(word.y - tallest.y) < 0.45 * max(word.height, tallest.height):
            rows[-1].append(word)
        else:
            rows.append([word])
    return [line_of(_phrases(sorted(row, key=lambda each: each.left), down)) for row in rows]


def line_of(phrases: Sequence[Word]) -> Line:
    box = around(phrases)
    return Line(box.left, box.top, box.right, box.bottom, tuple(phrases))


def _phrases(words: Sequence[Word], down: Sequence[Box]) -> list[Word]:
    rules = [rule.x for rule in down if rule.top <= words[0].y <= rule.bottom]
    groups = [[words[0]]]
    for word in words[1:]:
        last = groups[-1][-1]
        if any(last.x < x < word.x and last.right - 2 <= x <= word.left + 2 for x in rules) or not _runs_on(
            groups[-1], word
        ):
            groups.append([])
        groups[-1].append(word)
    return [joined(group) for group in groups]


def _runs_on(group: Sequence[Word], word: Word) -> bool:
    last = group[-1]
    gap = (word.left - last.right) / max(last.height, word.height, 1)
    if len(group) == 1 and _LEADS_ON.fullmatch(last.text):
        return gap < (8 if word.is_value else 2.5)
    if last.text[-1].isdigit() and word.text[0].isdigit() and all(each.is_value for each in [*group, word]):
        # 10 000 is one number, but columns of numbers can stand nearly as close.
        return (
            gap < 0.62 and re.fullmatch(r"\d{1,3} \d{3}(\D.*)?", f"{last.text.lstrip('-−(')} {word.text}") is not None
        )
    return gap < 0.75
