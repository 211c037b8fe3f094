"""A text, taken apart once for all the results that it is checked against."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from tallyclaw.evidence.figures import vocabulary
from tallyclaw.evidence.figures.layout import Sentence, sentences_of
from tallyclaw.evidence.figures.numerals import find_numerals, uses_decimal_comma
from tallyclaw.evidence.figures.words import Span, Token, fold, tokens

_BREAK = re.compile(rf"({vocabulary.COMPARISON.pattern})|{vocabulary.JOINER.pattern}|[,;—]|\s/\s|→")


@dataclass(frozen=True)
class Clause(Span):
    compares: bool
    """It follows "than", "versus" or the like, so what it names is not the sentence's subject."""


class Prose:
    def __init__(self, text: str, question: str) -> None:
        self.text = text
        self.folded = fold(text)
        self.question = fold(question)
        self.numerals = find_numerals(text, self.folded, decimal_comma=uses_decimal_comma(self.folded, self.question))
        self.sentences = sentences_of(text, self.folded)

    @cached_property
    def tokens(self) -> list[Token]:
        return tokens(self.folded)

    def between(self, first: Span, second: Span) -> str:
        return self.folded[first.end : second.start]

    def sentence_of(self, span: Span) -> Sentence:
        fallback = Sentence(span.start, span.end, (), 0)
        return next((each for each in self.sentences if each.start <= span.start < each.end), fallback)

    def clauses(self, sentence: Span, unbroken: Sequence[Span]) -> list[Clause]:
        clauses, start, compares = [], sentence.start, False
        inside = [span for span in (*unbroken, *(each.whole for each in self.numerals)) if span.overlaps(sentence)]
        hedged = {each.whole.start for each in self.numerals if each.hedge in ("above", "below")}
        for found in _BREAK.finditer(self.folded, sentence.start, sentence.end):
            if any(span.overlaps(Span(*found.span())) for span in inside) or hedged & {found.end(), found.end() + 1}:
                continue
            is_empty = not self.folded[start : found.start()].strip()
            clauses += [Clause(start, found.start(), compares)] * (not is_empty)
            # "The South trails with 90 orders" compares it with no one.
            has_object = not re.match(r" (?:with|at|on)\b", self.folded[found.end() : found.end() + 6])
            start, compares = found.end(), (bool(found[1]) and has_object) or (is_empty and compares)
        return [*clauses, Clause(start, sentence.end, compares)]
