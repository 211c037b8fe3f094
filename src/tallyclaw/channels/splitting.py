"""A long message as several. It is cut before it has any markup, so each part is valid whatever the platform."""

import re
import unicodedata
from bisect import bisect_left
from collections.abc import Callable, Iterable

from tallyclaw.channels.text import Block, Part, Span

_BREAKS = (re.compile(r"\n"), re.compile(r"(?<=[.!?]) |(?<=[。！？])"), re.compile(r" "))
_JOINER = "\u200d"


def split(blocks: Iterable[Block], size: Callable[[Part], int], limit: int) -> list[Part]:
    """Nothing is lost but white space at a cut. A block that fits one message is never cut."""
    parts: list[Part] = []
    current: Part = ()
    for block in blocks:
        while block.text.strip():
            if len(block.text) <= limit and size((*current, block)) <= limit:
                current = (*current, block)
                break
            fits_alone = len(block.text) <= limit and size((block,)) <= limit
            room = 0 if fits_alone else _room(current, block, size, limit)
            if room > limit // 4 or not current:
                end, start = _cut(block.text, max(room, 1))
                head, block = _slice(block, 0, end), _slice(block, start, len(block.text))
                current = (*current, head) if head.text.strip() else current
            parts += [current] * bool(current)
            current = ()
    return parts + [current] * bool(current)


def _room(before: Part, block: Block, size: Callable[[Part], int], limit: int) -> int:
    """How many of its characters fit."""
    lengths = range(1, min(len(block.text), limit) + 1)
    return bisect_left(lengths, True, key=lambda length: size((*before, _slice(block, 0, length))) > limit)


def _cut(text: str, room: int) -> tuple[int, int]:
    """Where one part ends and the next begins: at a line, a sentence, a word, or at least between two letters."""
    for pattern in _BREAKS:
        if found := [each for each in pattern.finditer(text, room // 2 + 1, room + 1) if each.start() <= room]:
            return found[-1].span()
    at = next((at for at in range(room, room // 2, -1) if not _continues(text, at)), room)
    return at, at


def _continues(text: str, at: int) -> bool:
    """An accent, the rest of an emoji, or the mark after a figure."""
    pair = text[at - 1 : at + 1]
    return _JOINER in pair or "\xa0" in pair or unicodedata.category(pair[-1]) in ("Mn", "Mc", "Me", "Sk")


def _slice(block: Block, start: int, end: int) -> Block:
    spans, at = [], 0
    for span in block.spans:
        if text := span.text[max(start - at, 0) : end - at]:
            spans.append(Span(text=text, styles=span.styles))
        if (at := at + len(span.text)) >= end:
            break
    return Block(spans=tuple(spans), is_code=block.is_code)
