"""A question as words with places."""

import re
from collections.abc import Iterable
from functools import cached_property

from tallyclaw.evidence.figures.vocabulary import FILLER
from tallyclaw.evidence.figures.words import Span, Token, fold, tokens
from tallyclaw.guided import english
from tallyclaw.guided.rewording import QUOTED, reworded

_CUES = [
    value for value in vars(english).values() if isinstance(value, re.Pattern) and value.pattern.startswith("(?:(?<!")
] + [*english.STATISTICS.values(), *english.COMPARISONS.values()]


class Question:
    def __init__(self, text: str) -> None:
        text = " ".join(text.split())
        text = text[1:-1] if re.fullmatch(r'"[^"]+"', text) else text
        self.text = reworded(text)
        self.folded = fold(self.text)
        self.words = tokens(self.folded)
        self.quoted = [Span(*found.span(found.lastindex or 0)) for found in QUOTED.finditer(self.text)]

    @cached_property
    def cues(self) -> list[Span]:
        """Where it says what to compute, as opposed to what about."""
        found = (match for pattern in _CUES for match in pattern.finditer(self.folded))
        return [Span(*match.span()) for match in found if len(match[0].split()) <= 2]

    def is_telling(self, word: Token) -> bool:
        """It may name something in the data."""
        is_idle = {word.word, word.of(self.folded)} & (FILLER | english.IDLE_WORDS | english.ROW_NOUNS)
        is_number = word.word.isdigit() or word.word in english.NUMBERS or word.word in english.ORDINALS
        return word.word.isalpha() and not (is_idle or is_number or any(cue.holds(word) for cue in self.cues))

    def is_capitalised(self, span: Span) -> bool:
        starts_sentence = not self.text[: span.start].strip(" \"'") or self.text[: span.start].rstrip()[-1] in ".?!:"
        return self.text[span.start].isupper() and not starts_sentence and not self.text.istitle()

    def is_quoted(self, span: Span) -> bool:
        return any(quoted.holds(span) for quoted in self.quoted)

    def between(self, start: int, end: int) -> list[Token]:
        return [word for word in self.words if start <= word.start and word.end <= end]

    def distance(self, first: Span, second: Span) -> int:
        """How many words that matter stand between the two."""
        start, end = sorted((min(first.end, second.end), max(first.start, second.start)))
        return 0 if first.overlaps(second) else sum(word.word not in FILLER for word in self.between(start, end))

    def before(self, span: Span, count: int) -> str:
        words = self.between(0, span.start)[-count:]
        return self.folded[words[0].start : span.start] if words else ""


def blanked(text: str, spans: Iterable[Span], filler: str = " ") -> str:
    for span in spans:
        text = text[: span.start] + filler * (span.end - span.start) + text[span.end :]
    return text


def ends_with(pattern: re.Pattern[str], text: str) -> re.Match[str] | None:
    return re.search(rf"(?:{pattern.pattern})[\s$€£(\"'-]*$", text)
