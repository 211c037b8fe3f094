"""Mentions of what is worked out from a column: a part of a date, a length, revenue or a duration."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

from tallyclaw.evidence.figures.words import Span
from tallyclaw.guided.fields import (
    Field,
    Kind,
    clocks,
    date_part,
    durations,
    length_of,
    revenues,
)
from tallyclaw.guided.mentions import Mention
from tallyclaw.guided.question import Question
from tallyclaw.query.catalog import Catalog

_OF_A_LENGTH = re.compile(r"\b(?:longest|shortest|lengths?|characters|letters|words)\b")
_SPENDS_MOST = re.compile(r"spen(?:t|ds?) (?:the )?(?:most|least)\W*$")
_DATE_WORDS = {
    "year": "year yearly annual annually",
    "quarter": "quarter quarterly",
    "month": "month monthly",
    "week": "week weekly",
    "weekday": "weekday",
    "day": "day daily date",
    "hour": "hour hourly",
}


def with_derived(
    question: Question, mentions: Sequence[Mention], fields: Sequence[Field], taken: Sequence[Span], catalog: Catalog
) -> list[Mention]:
    used = [*taken, *(word for mention in mentions if mention.is_whole for word in mention.words)]
    found = list(mentions)
    for derived in _derived(question, fields, used, catalog):
        # "The year" may be an `award_year` as well as that of a date.
        rivals = [field for each in found if derived.holds(each) for field in each.of_kind(Kind.CODE)]
        found = [
            *(each for each in found if not derived.holds(each)),
            replace(derived, fields=(*rivals, *derived.fields)),
        ]
    return _with_lengths(question, sorted(found, key=lambda mention: mention.start))


def _with_lengths(question: Question, mentions: list[Mention]) -> list[Mention]:
    """ "The longest title" and "the number of words in a review" measure a text."""
    for cue in (Span(*found.span()) for found in _OF_A_LENGTH.finditer(question.folded)):
        texts = [each for each in mentions if _texts_of(each) and question.distance(cue, each) <= 2]
        nearest = min(texts, key=lambda each: (question.distance(cue, each), each.start < cue.start), default=None)
        is_a_column = any(each.overlaps(cue) and each.of_kind(Kind.AMOUNT) for each in mentions)
        is_extreme = cue.of(question.folded).endswith("est")
        if nearest and not is_a_column and not (is_extreme and nearest.start < cue.start):
            in_words = "words" in question.folded
            fields = tuple(length_of(field, in_words=in_words) for field in _texts_of(nearest))
            words = frozenset(word for word in question.words if _OF_A_LENGTH.fullmatch(word.of(question.folded)))
            length = Mention(nearest.start, nearest.end, fields, words=nearest.words | words)
            if not is_extreme:
                length = replace(length, start=min(cue.start, nearest.start), end=max(cue.end, nearest.end))
            return [length if each is nearest else each for each in mentions]
    return mentions


def _texts_of(mention: Mention) -> list[Field]:
    return [field for field in mention.fields if field.is_column and field.column.is_text]


def _derived(question: Question, fields: Sequence[Field], used: Sequence[Span], catalog: Catalog) -> Iterator[Mention]:
    """Parts of dates, revenue and duration, where no column has that name."""
    times = [field for field in fields if field.kind is Kind.TIME]
    on_weekdays = any(phrase in question.folded for phrase in ("day of the week", "day of week", "days of the week"))
    for word in question.words:
        if any(span.holds(word) for span in used) or (on_weekdays and word.word == "week"):
            continue
        part = next((part for part, words in _DATE_WORDS.items() if word.word in words.split()), None)
        part = "weekday" if on_weekdays and part == "day" else part
        part = (
            "month number"
            if part == "month" and re.search(r"months? of the year|as (a )?numbers?", question.folded)
            else part
        )
        found = [date_part(field, part) for field in (clocks(fields, catalog) if part == "hour" else times) if part]
        if word.word in ("revenue", "turnover", "money", "taking") or _SPENDS_MOST.match(question.folded, word.start):
            found = list(revenues(fields))
        elif word.word == "duration":
            found = list(durations(times))
        if found:
            yield Mention(word.start, word.end, tuple(found[:6]), words=frozenset([word]))
