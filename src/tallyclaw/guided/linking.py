"""Makes a reading: chooses the tables, then ties the question's words to their columns and values."""

import re
from collections.abc import Sequence
from dataclasses import replace

from tallyclaw.evidence.figures.words import Span
from tallyclaw.guided import english
from tallyclaw.guided.bounds import add_above_average, add_bound, add_signs
from tallyclaw.guided.conditions import Condition, merged
from tallyclaw.guided.derived import with_derived
from tallyclaw.guided.fields import Kind, columns_of, telling_words, typed_columns
from tallyclaw.guided.filters import with_context
from tallyclaw.guided.flags import add_blanks, add_flags, add_presence
from tallyclaw.guided.leftovers import refuse_unused_cues, settle_leftovers
from tallyclaw.guided.likes import add_likes, pieces_in
from tallyclaw.guided.mentions import Mention, Named, mentions_in
from tallyclaw.guided.numbers import numbers_in
from tallyclaw.guided.owners import fewest_tables, standing_alone, with_owners
from tallyclaw.guided.question import Question, blanked
from tallyclaw.guided.quotients import join_quotients
from tallyclaw.guided.reading import CannotAnswer, Reading
from tallyclaw.guided.senses import as_meant, without_table_names, words_of_its_name
from tallyclaw.guided.sorting import add_sorting
from tallyclaw.guided.subqueries import add_subqueries
from tallyclaw.guided.table_names import table_mentions
from tallyclaw.guided.values import search_for, values_in
from tallyclaw.query.catalog import Catalog
from tallyclaw.query.tables import Table

MOST_WORDS = 120
_MOST_SEARCHED = 12


def read(text: str, catalog: Catalog, *, beside: Sequence[Table] = ()) -> Reading:
    """`beside` are the tables to assume if the text points to none."""
    has_a_mode = any("mode" in telling_words(each.name) for table in catalog.tables for each in table.columns)
    question = Question(text if has_a_mode else re.sub(r"\bmode (?:of|for|in)(?: the)?\b", "most common", text))
    if not catalog.tables:
        raise CannotAnswer("No table is in scope. Name a file to ask about.")
    if len(question.words) > MOST_WORDS:
        raise CannotAnswer("It is too long for this model. Ask one thing at a time.")
    named = table_mentions(question, catalog.tables)
    tables = _likeliest(question, catalog.tables, named)
    pieces = [span for span, _ in pieces_in(question)]
    mentions = _mentions(question, tables, catalog, pieces, named)
    values = values_in(question, tables, catalog, mentions)
    values = [value for value in values if not any(span.holds(value) for span, _ in named)]
    values = [value for value in values if not any(span.overlaps(value) for span in pieces)]
    tables = fewest_tables(named, [each for each in mentions if not any(v.holds(each) for v in values)], values)
    if not (tables := tables or list(beside or catalog.tables[: len(catalog.tables) == 1])):
        raise CannotAnswer("I cannot tell which table it is about.")
    conditions = [
        replace(value, tests=tuple(test for test in value.tests if test.field.table in tables)) for value in values
    ]
    mentions = _mentions(question, tables, catalog, [*conditions, *pieces], named)
    mentions = as_meant(question, mentions)
    conditions = [_in_the_named_column(question, each, mentions, catalog) for each in conditions]
    names = [word for each in mentions for word in words_of_its_name(question, each)]
    numbers = numbers_in(
        question.folded,
        [*conditions, *pieces, *(word for each in mentions for word in each.words if _is_numeral(question, word))],
    )
    cue_text = blanked(question.folded, [*conditions, *pieces, *names, *numbers.bounds], "§")
    reading = Reading(
        question, catalog, tables, standing_alone(named, mentions), mentions, conditions, numbers, cue_text
    )
    _add_conditions(reading)
    return reading


def _add_conditions(reading: Reading) -> None:
    """Each step sees only the words that those before it have left."""
    reading.conditions = [with_context(reading, condition) for condition in reading.conditions]
    for bound in reading.numbers.bounds:
        add_bound(reading, bound)
    for step in (add_signs, add_blanks, add_flags, add_presence, add_likes, add_sorting, join_quotients):
        step(reading)
    for step in (settle_leftovers, add_subqueries, add_above_average, refuse_unused_cues):
        step(reading)
    folded = reading.question.folded
    reading.conditions.sort(key=lambda condition: condition.start)
    if not (english.YES_OR_NO.search(folded) or reading.cue(english.DIFFERENCE) or reading.cue(english.BY_HOW_MUCH)):
        reading.conditions = merged(reading.conditions, folded)


def _mentions(
    question: Question, tables: Sequence[Table], catalog: Catalog, taken: Sequence[Span], named: Named
) -> list[Mention]:
    fields = [field for table in tables for field in typed_columns(table, catalog)]
    found = with_derived(question, mentions_in(question, fields, taken, named), fields, taken, catalog)
    return with_owners(question, without_table_names(found, named), named)


def _is_numeral(question: Question, word: Span) -> bool:
    text = word.of(question.folded)
    return text[0].isdigit() or text in english.ORDINALS


def _likeliest(question: Question, tables: Sequence[Table], named: Sequence[tuple[Span, Table]]) -> list[Table]:
    if len(tables) <= _MOST_SEARCHED:
        return list(tables)
    by_name = {table.name for _, table in named}
    ranked = sorted(
        tables, key=lambda table: (table.name not in by_name, -len(mentions_in(question, columns_of(table))))
    )
    return ranked[:_MOST_SEARCHED]


def _in_the_named_column(
    question: Question, value: Condition, mentions: Sequence[Mention], catalog: Catalog
) -> Condition:
    """In "the Acme brand", Acme is looked for among the brands, even if it is some other column's value."""
    beside = [each for each in mentions if each.of_kind(Kind.TEXT) and 0 <= each.start - value.end <= 2]
    if (
        beside
        and not {*beside[0].fields} & {*value.fields}
        and (question.is_quoted(value) or question.is_capitalised(value))
    ):
        found = search_for(question, value, [beside[0].fields[0].table], catalog)
        if tests := tuple(test for test in (found.tests if found else ()) if test.field in beside[0].fields):
            return replace(value, tests=tests)
    return value
