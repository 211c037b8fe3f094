"""The cell values that a question names, as they are spelled in the data."""

import calendar
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from datetime import date
from difflib import SequenceMatcher

from tallyclaw.evidence.figures.vocabulary import FILLER
from tallyclaw.evidence.figures.words import Span, Token, fold, stem
from tallyclaw.guided import english
from tallyclaw.guided.conditions import Condition, Test
from tallyclaw.guided.fields import Field, Kind, columns_of, date_part, telling_words, typed_columns, words_of_table
from tallyclaw.guided.lists import holds_lists, item_like
from tallyclaw.guided.mentions import Mention
from tallyclaw.guided.numbers import comparison_ending
from tallyclaw.guided.question import Question
from tallyclaw.query.catalog import Catalog
from tallyclaw.query.finding import find_value, values_within
from tallyclaw.query.tables import Table
from tallyclaw.quoting import quote_text

_MOST_SEARCHED = 60
_FEW_VALUES = 20
_MISSPELT = 0.92
_STANDS_FOR = {
    (word, meant)
    for words, meanings in english.STANDS_FOR_VALUE.items()
    for word in words.split()
    for meant in meanings.split()
}
_OF_A_PEOPLE = re.compile(r"(?<=...)(?:egian|ian|ese|n?ish|an)$")
_MONTHS = [name.lower() for name in calendar.month_name[1:]]
_MONTH_RANGE = re.compile(r"\b(?:between|from) ({0}) (?:and|to|through) ({0})\b".format("|".join(_MONTHS)))
_CALENDAR = dict.fromkeys(_MONTHS, "month name") | {name.lower(): "weekday" for name in calendar.day_name}


def values_in(
    question: Question, tables: Sequence[Table], catalog: Catalog, mentions: Sequence[Mention]
) -> list[Condition]:
    """In the question's order. Where values overlap, the longest wins, and a whole value beats part of one."""
    whole = [found for table in tables for found in _whole_values(question, table, catalog)]
    kept = _longest([(span, test) for span, test in whole if _is_meant(question, span, test, mentions)], [])
    named = [word for mention in mentions if mention.is_whole for word in mention.words]
    kept = [_in_categories(each, mentions, catalog) for each in kept]
    loose = [found for table in tables for found in _loose_values(question, table, catalog, [*kept, *named])]
    kept += _longest([*_letters(question, mentions, catalog)], kept)
    kept += _longest([found for found in loose if not _is_part_of_name(found[0], mentions)], kept)
    fields = [field for table in tables for field in typed_columns(table, catalog) if field.kind is Kind.TIME]
    kept += _longest([found for found in _dates(question, fields) if not _is_part_of_name(found[0], mentions)], kept)
    return sorted(kept, key=lambda condition: condition.start)


def search_for(question: Question, span: Span, tables: Sequence[Table], catalog: Catalog) -> Condition | None:
    """For a phrase that is no value, but is inside some, or is one misspelt."""
    phrase = span.of(question.text)
    inside = re.compile(rf"(?<!\w){re.escape(fold(phrase))}(?:s|es)?(?!\w)")
    fields = {(table.name, field.label): field for table in tables for field in columns_of(table)}
    matches = find_value(catalog.engine, tables, phrase)
    tests: dict[Field, Test] = {}
    for match in matches:
        field = fields[match.table, match.column]
        if holds_lists(field, catalog) and (item := item_like(phrase, match.value)):
            tests[field] = Test(field, "=", quote_text(item))
        elif match.likeness == 1:
            tests.setdefault(field, Test(field, "=", quote_text(match.value)))
        elif inside.search(fold(match.value)) and not re.search(r"[%_\\]", phrase):
            tests.setdefault(field, Test(field, "ILIKE", quote_text(f"%{phrase}%")))
        elif match.likeness != 0.99 and len(phrase) > 4 and (question.is_capitalised(span) or question.is_quoted(span)):
            tests.setdefault(field, Test(field, "=", quote_text(match.value)))
    exact_first = sorted(tests.values(), key=lambda test: test.operator != "=")
    return Condition(span.start, span.end, tuple(exact_first[:6])) if tests else None


def _whole_values(question: Question, table: Table, catalog: Catalog) -> Iterator[tuple[Span, Test]]:
    fields = {field.label: field for field in columns_of(table)}
    for column, values in values_within(catalog.engine, table, question.text).items():
        spellings: dict[str, list[str]] = {}
        for value in values:
            spellings.setdefault(fold(value.strip()), []).append(quote_text(value))
        for folded, literals in spellings.items():
            operator, operand = ("=", literals[0]) if len(literals) == 1 else ("IN", f"({', '.join(literals)})")
            for found in re.finditer(rf"(?<![a-z\d]){re.escape(folded)}(?:s|es)?(?![a-z\d])", question.folded):
                yield _compared(question, Span(*found.span()), Test(fields[column], operator, operand))


def _in_categories(value: Condition, mentions: Sequence[Mention], catalog: Catalog) -> Condition:
    """A column of remarks may happen to hold the word too, but a column of few values is what is meant."""
    named = {field for each in mentions for field in each.fields}
    few = [test.field for test in value.tests if test.field.glance(catalog).distinct <= _FEW_VALUES]
    tests = (
        test
        for test in value.tests
        if not few
        or test.field in named
        or test.field.glance(catalog).distinct <= 20 * _FEW_VALUES
        or test.field.table is not few[0].table
    )
    return replace(value, tests=tuple(tests))


def _letters(question: Question, mentions: Sequence[Mention], catalog: Catalog) -> Iterator[tuple[Span, Test]]:
    """A value of one letter counts only beside its column, as in "grade A"."""
    for mention in mentions:
        if found := re.compile(r"\W? (?:(?:is|of|=) )?([A-Z])\b(?!')").match(question.text, mention.end):
            for field in mention.of_kind(Kind.TEXT):
                if any(value == found[1] for value, _ in field.glance(catalog).common):
                    yield Span(*found.span(1)), Test(field, "=", quote_text(found[1]))


def _compared(question: Question, span: Span, test: Test) -> tuple[Span, Test]:
    """ "After 2013" compares numbers, even where a column holds them as text."""
    digits, comparison = span.of(question.folded), comparison_ending(question.folded[: span.start])
    if not (digits.isdecimal() and comparison and comparison[1] != "="):
        return span, test
    return span, Test(replace(test.field, template="TRY_CAST({0} AS DOUBLE)"), comparison[1], digits)


def _is_meant(question: Question, span: Span, test: Test, mentions: Sequence[Mention]) -> bool:
    """Not if it is a column's name, or a common word that some cell happens to hold."""
    words = question.between(span.start, span.end)
    telling = {word for word in words if word.word not in FILLER}
    holding = [each for each in mentions if each.is_whole and each.holds(span) and telling <= each.words]
    if holding and not (question.is_quoted(span) and all(test.field in each.fields for each in holding)):
        return False
    beside_its_column = any(test.field in each.fields and question.distance(each, span) <= 1 for each in mentions)
    is_a_phrase = sum(word.word not in FILLER for word in words) > 1
    if question.is_quoted(span) or question.is_capitalised(span) or is_a_phrase:
        return True
    if all(word.word in FILLER for word in words):
        return beside_its_column and span.of(question.folded) in ("yes", "other", "none", "new")
    if all(word.word.isdigit() for word in words):
        return beside_its_column or span.end - span.start > 4 or "year" in test.field.words
    is_cue = any(cue.overlaps(span) for cue in question.cues)
    follows_preposition = question.before(span, 1).strip() in ("in", "from", "for")
    is_a_kind_of_row = all(word.word in english.PEOPLE - {*words_of_table(test.field.table)} for word in words)
    return (
        any(map(question.is_telling, words))
        or is_a_kind_of_row
        or (not is_cue and (beside_its_column or follows_preposition))
    )


def _is_part_of_name(span: Span, mentions: Sequence[Mention]) -> bool:
    return any(mention.holds(span) for mention in mentions)


def _loose_values(
    question: Question, table: Table, catalog: Catalog, taken: Sequence[Span]
) -> Iterator[tuple[Span, Test]]:
    """In a column of few values, one word of a value is enough, if no other value has it."""
    free = [word for word in question.words if question.is_telling(word) and not any(s.holds(word) for s in taken)]
    texts = [field for field in columns_of(table) if field.column.is_text][:_MOST_SEARCHED] if free else []
    for field in texts:
        profile = field.glance(catalog)
        if profile.distinct > len(profile.common) or (field.is_mostly_distinct(catalog) and profile.distinct > 4):
            continue
        for word in free:
            values = [
                value for value, _ in profile.common if _is_word_of(word, value) or _stands_for(question, word, value)
            ]
            if len(values) == 1:
                yield word, Test(field, "=", quote_text(values[0]))


def _is_word_of(word: Token, value: str) -> bool:
    parts = telling_words(value)
    is_short_form = word.word in _CALENDAR and parts == (word.word[:3],)
    is_initials = len(parts) > 1 and word.word == "".join(part[0] for part in parts)
    fits = any(stem(word.word) == stem(part) or (word.word, part) in _STANDS_FOR for part in parts)
    root = _OF_A_PEOPLE.sub("", word.word)
    is_its_adjective = (
        len(parts) == 1 and root != word.word and parts[0].startswith(root) and len(parts[0]) <= len(root) + 4
    )
    return is_short_form or is_initials or is_its_adjective or (fits and len(parts) <= 3)


def _stands_for(question: Question, word: Token, value: str) -> bool:
    """It is the value misspelt, or the name that the value is a code for, as `eng` is for English."""
    folded = fold(value)
    if len(folded) == 3 and folded.isalpha() and question.is_capitalised(word):
        return len(word.word) > 4 and word.word.startswith(folded) and (value.isupper() or value.islower())
    return len(folded) > 6 and SequenceMatcher(None, word.word, folded).ratio() > _MISSPELT


def _dates(question: Question, times: Sequence[Field]) -> Iterator[tuple[Span, Test]]:
    for found in re.finditer(r"\b\d{4}-\d\d-\d\d\b", question.folded):
        if _is_date(found[0]):
            span = Span(*found.span())
            _, operator = comparison_ending(question.folded[: span.start]) or (0, "=")
            yield from ((span, Test(date_part(field, "day"), operator, f"'{found[0]}'")) for field in times)
    for found in _MONTH_RANGE.finditer(question.folded):
        first, last = (_MONTHS.index(name) for name in found.groups())
        months = ", ".join(quote_text(_MONTHS[at % 12].title()) for at in range(first, last + 1 + 12 * (last < first)))
        yield from ((Span(*found.span()), Test(date_part(field, "month name"), "IN", f"({months})")) for field in times)
    for found in re.finditer(r"\bq([1-4])\b", question.folded):
        yield from (
            (Span(*found.span()), Test(date_part(field, "quarter name"), "=", f"'Q{found[1]}'")) for field in times
        )
    for word in question.words:
        if word.word in _CALENDAR and (word.word != "may" or question.is_capitalised(word)):
            literal = quote_text(word.word.title())
            yield from ((word, Test(date_part(field, _CALENDAR[word.word]), "=", literal)) for field in times)
        elif word.word == "weekend":
            yield from ((word, Test(date_part(field, "weekday"), "IN", "('Saturday', 'Sunday')")) for field in times)


def _is_date(text: str) -> bool:
    try:
        date.fromisoformat(text)
    except ValueError:
        return False
    return True


def _longest(found: Sequence[tuple[Span, Test]], taken: Sequence[Span]) -> list[Condition]:
    by_span: dict[tuple[int, int], list[Test]] = {}
    for span, test in found:
        by_span.setdefault((span.start, span.end), []).append(test)
    kept: list[Condition] = []
    for (start, end), tests in sorted(by_span.items(), key=lambda item: item[0][0] - item[0][1]):
        condition = Condition(start, end, tuple(dict.fromkeys(tests))[:8])
        is_repeat = any(other.tests == condition.tests for other in kept)
        if not is_repeat and not any(other.overlaps(condition) for other in [*taken, *kept]):
            kept.append(condition)
    return kept
