"""An answer's sentences and table cells, each with the text that it hangs from."""

import re
from dataclasses import dataclass

from tallyclaw.evidence.figures.words import Span

_BULLET = re.compile(r"(\s*)(?:[-*+•]|\d{1,3}[.)])\s")
_RULE = re.compile(r"[\s|:-]*-[\s|:-]*")
_SENTENCE_END = re.compile(r"[.!?]+[\s)\"']*\s|[。!?]")
_ABBREVIATION = re.compile(r"(?:\b(?:vs|approx|ca|mio|mrd|tsd|st|no|avg|inc|co|dr|bzw|env|e\.g|i\.e|u\.s)|^\W*\d+)$")


@dataclass(frozen=True)
class Sentence(Span):
    context: tuple[Span, ...]
    """What it may continue, nearest first: earlier sentences, a parent bullet, a list's introduction, a heading."""
    passage: int
    header: Span | None = None
    """For a table's cell."""
    row: tuple[Span, ...] = ()


def sentences_of(text: str, folded: str) -> list[Sentence]:
    sentences: list[Sentence] = []
    outline = _Outline()
    header: list[Span] = []
    for found in re.finditer(r"[^\n]*\n?", text):
        line, raw = Span(*found.span()), found[0].rstrip()
        if not raw.strip() or ("|" not in raw and _RULE.fullmatch(raw)):
            outline.blank()
            header = []
        elif "|" in raw and (header or _RULE.fullmatch(text[line.end :].partition("\n")[0])):
            cells = _cells(text, line)
            header = header or cells
            context = outline.context(indent=0)
            sentences += [
                Sentence(cell.start, cell.end, context, outline.passage, above, tuple(cells))
                for cell, above in zip(cells, header + header[-1:] * len(cells), strict=False)
            ]
        else:
            header = []
            parts = _split(folded, line)
            context = outline.add(raw, parts)
            sentences += [
                Sentence(part.start, part.end, (*reversed(parts[:at]), *context), outline.passage)
                for at, part in enumerate(parts)
            ]
    return sentences


class _Outline:
    """A passage is a paragraph, with the lists and tables that stand beside it."""

    def __init__(self) -> None:
        self.passage = 0
        self._heading: list[Span] = []
        self._prose: list[Span] = []
        self._bullets: list[tuple[int, list[Span]]] = []
        self._after_blank = False

    def blank(self) -> None:
        self._after_blank = True

    def context(self, indent: int) -> tuple[Span, ...]:
        parents = [part for depth, parts in self._bullets if depth < indent for part in parts]
        return tuple(reversed([*self._heading, *self._prose, *parents]))

    def add(self, raw: str, parts: list[Span]) -> tuple[Span, ...]:
        after_blank, self._after_blank = self._after_blank, False
        bullet = _BULLET.match(raw)
        if bullet or (self._bullets and raw[0].isspace()):
            indent = len(raw) - len(raw.lstrip())
            context = self.context(indent)
            self._bullets = [*(each for each in self._bullets if each[0] < indent), (indent, parts)]
            return context
        if after_blank or self._bullets:
            self.passage += 1
            self._prose = []
        self._bullets = []
        if re.fullmatch(r"#+ .*|\*\*[^*]+\*\*:?", raw.strip()):
            self._heading, self._prose = parts, []
            return ()
        context = self.context(0)
        self._prose = [*self._prose, *parts]
        return context


def _cells(text: str, line: Span) -> list[Span]:
    cells = [
        Span(line.start + found.start(), line.start + found.end()) for found in re.finditer(r"[^|\n]+", line.of(text))
    ]
    return [cell for at, cell in enumerate(cells) if cell.of(text).strip() or 0 < at < len(cells) - 1]


def _split(folded: str, line: Span) -> list[Span]:
    parts, start = [], line.start
    for found in _SENTENCE_END.finditer(folded, line.start, line.end):
        if not (found[0].startswith(".") and _ABBREVIATION.search(folded[start : found.start()])):
            parts.append(Span(start, found.end()))
            start = found.end()
    return [*parts, Span(start, line.end)] if folded[start : line.end].strip() else parts
