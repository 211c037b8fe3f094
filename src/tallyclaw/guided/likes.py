"""Conditions on part of a text: what it starts with, ends with or holds."""

import re
from collections.abc import Iterator

from tallyclaw.evidence.figures.words import Span
from tallyclaw.guided.conditions import Condition, Test
from tallyclaw.guided.fields import Kind, naming_field
from tallyclaw.guided.filters import with_context
from tallyclaw.guided.question import Question
from tallyclaw.guided.reading import CannotAnswer, Reading
from tallyclaw.quoting import quote_text

_PIECE = r"(?:the |an? )?(?:letter|word|substring|string|character|phrase|prefix|suffix|term)s? "
_TEXT = r"""(?:'(?P<single>.+?)'|"(?P<double>.+?)"|(?P<bare>(?!the |an? )[^\s,?"']*[^\s,.?"']))"""
_PATTERN = re.compile(
    rf"\b(?:(?P<start>(?:start|begin)(?:s|ing|ning)? with )(?:{_PIECE})?|"
    rf"(?P<end>end(?:s|ing)? (?:with|in) )(?:{_PIECE})?|"
    rf"(?:contain|includ|mention|ha[vs]|with)\w* {_PIECE}){_TEXT}"
)


def pieces_in(question: Question) -> Iterator[tuple[Span, str]]:
    """Each with its pattern for ILIKE."""
    for found in _PATTERN.finditer(question.folded):
        piece = question.text[slice(*found.span(found.lastgroup or 0))]
        if not re.search(r"[%_\\]", piece):
            yield Span(*found.span()), "%" * (not found["start"]) + piece + "%" * (not found["end"])


def add_likes(reading: Reading) -> None:
    for span, pattern in pieces_in(reading.question):
        is_placed = re.match(r" (?:\w+ )?in ", reading.question.folded[span.end :])
        mention = (is_placed and reading.after(span, 1, Kind.TEXT)) or reading.before(span, 4, Kind.TEXT)
        naming = naming_field(reading.tables[0], reading.catalog)
        fields = mention.of_kind(Kind.TEXT) if mention else [naming] if naming and naming.kind is Kind.TEXT else []
        if not fields:
            raise CannotAnswer("I cannot tell which column is to be searched.")
        tests = tuple(Test(field, "ILIKE", quote_text(pattern)) for field in fields)
        reading.conditions.append(with_context(reading, Condition(span.start, span.end, tests)))
