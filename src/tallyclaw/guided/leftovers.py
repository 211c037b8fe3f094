"""The words that matched nothing. One that narrows the question is searched for, and stops it if it is not found."""

import re
from dataclasses import replace
from itertools import groupby, product

from tallyclaw.evidence.figures.words import Span, Token
from tallyclaw.guided import english
from tallyclaw.guided.conditions import Condition, Test
from tallyclaw.guided.fields import Kind, columns_of, naming_field, telling_words
from tallyclaw.guided.filters import with_context
from tallyclaw.guided.lists import holds_lists
from tallyclaw.guided.reading import CannotAnswer, Reading, quoted
from tallyclaw.guided.values import search_for
from tallyclaw.quoting import quote_text

_NARROWING = ("in", "on", "during", "from", "by", "per", "each", "with")
_ASKS_IF_THERE_IS = re.compile(
    r"(?:is|are|was|were) there\b|(?:do|does|is|are)\b.*\b(?:contain|include|exist|appear|present|listed)"
)


def settle_leftovers(reading: Reading) -> None:
    question = reading.question
    for time in english.RELATIVE_TIME.finditer(question.folded):
        if not any(each.holds(Span(*time.span())) for each in [*reading.mentions, *reading.conditions]):
            raise CannotAnswer(f"I cannot tell when {quoted(time[0])} is. Name the year or the month.")
    for cue in reading.cues(english.ALTERS_THE_MEASURE):
        is_a_verb = cue.of(question.folded).startswith(("los", "gr")) and not any(
            each.of_kind(Kind.AMOUNT) for each in reading.free
        )
        if not is_a_verb and not any(each.overlaps(cue) for each in reading.mentions):
            raise CannotAnswer(f"Working out {quoted(cue.of(question.text))} takes a larger model.")
    for span in _phrases(reading):
        is_name = question.is_quoted(span) or (
            question.is_capitalised(span) and not re.fullmatch(r"[A-Z]+s", span.of(question.text))
        )
        narrows = is_name or _narrows(reading, span)
        if narrows and (found := search_for(question, span, reading.tables, reading.catalog)):
            found = with_context(reading, found)
            exact = tuple(test for test in found.tests if test.operator in ("=", "<>"))
            reading.conditions.append(replace(found, tests=exact or found.tests))
        elif found := _as_no_value(reading, span, is_name=is_name, narrows=narrows):
            reading.conditions.append(with_context(reading, found))
        elif narrows or _is_the_subject(reading, span):
            raise CannotAnswer(f"No column or value matches {quoted(span.of(question.text))}.")
        else:
            reading.passed_over.append(span.of(question.text))


def _as_no_value(reading: Reading, span: Span, *, is_name: bool, narrows: bool) -> Condition | None:
    """What else a phrase can be that no cell holds."""
    if is_name:
        return _as_an_absent_value(reading, span)
    return None if narrows else _as_an_item(reading, span) or _as_a_place(reading, span)


def _as_an_item(reading: Reading, span: Span) -> Condition | None:
    """Of a column of lists, whose items are not among the values that every question is searched for."""
    lists = [field for table in reading.tables for field in columns_of(table) if holds_lists(field, reading.catalog)]
    found = search_for(reading.question, span, reading.tables, reading.catalog) if lists else None
    tests = tuple(test for test in found.tests if test.field in lists and test.operator == "=") if found else ()
    return replace(found, tests=tests) if found and tests else None


def _as_an_absent_value(reading: Reading, span: Span) -> Condition | None:
    """To "Is there a genre called 'Horror'?" the answer is no, if that is none of the column's values."""
    question = reading.question
    if not _ASKS_IF_THERE_IS.match(question.folded):
        return None
    is_introduced = question.is_quoted(span) or question.before(span, 1).strip() in ("named", "called", "value")
    beside = reading.before(span, 2 * is_introduced, Kind.TEXT) or reading.after(span, 0, Kind.TEXT)
    is_a_name = question.before(span, 1).strip() in ("named", "called", "titled", "is", "does")
    naming = naming_field(reading.tables[0], reading.catalog) if is_a_name else None
    fields = beside.of_kind(Kind.TEXT) if beside else [naming] if naming and naming.kind is Kind.TEXT else []
    tests = tuple(Test(each, "=", quote_text(span.of(question.text))) for each in fields if each.is_column)
    return Condition(span.start, span.end, tests) if tests and " than " not in question.folded else None


def _as_a_place(reading: Reading, span: Span) -> Condition | None:
    """The winner is whoever has first place."""
    places = [each for each in columns_of(reading.tables[0]) if each.is_number and english.RANKS & {*each.words}]
    is_the_winner = span.of(reading.question.folded) == "winner" and len(places) == 1
    return Condition(span.start, span.end, (Test(places[0], "=", "1"),)) if is_the_winner else None


def refuse_unused_cues(reading: Reading) -> None:
    question = reading.question
    if english.YES_OR_NO.search(question.folded):
        return
    if negation := reading.cue(english.NEGATION):
        raise CannotAnswer(f'I cannot tell what "{negation.of(question.text)}" leaves out.')
    bounds = [each.bound for each in reading.thresholds]
    for one, other in product(reading.conditions, bounds):
        if "or" in question.folded[min(one.end, other.end) : max(one.start, other.start)].split():
            raise CannotAnswer("It takes either a condition on rows or one on a count, which takes a larger model.")
    needs_sets = len(reading.tables) > 1 and len(reading.conditions) > 1 and " both " in reading.cue_text
    if needs_sets or (" than " in reading.cue_text and not reading.cue(english.BY_HOW_MUCH)):
        raise CannotAnswer("It compares rows with other rows, which takes a larger model.")


def _phrases(reading: Reading) -> list[Span]:
    question = reading.question
    known = [
        *(word for mention in reading.mentions for word in mention.words),
        *reading.conditions,
        *reading.numbers.bounds,
        *(Span(*found.span()) for found in re.finditer("§+", reading.cue_text)),
        *(Span(*found.span()) for found in english.SORTED.finditer(question.folded)),
        *(span for span, _ in reading.named_tables),
        *(Span(*found.span()) for found in english.SAVE.finditer(question.folded)),
    ]
    in_table_names = {word for table in reading.tables for word in telling_words(table.name)}
    known += [word for word in question.words if word.word in in_table_names]
    known += [
        word
        for word in question.words
        if any(bound.end <= word.start <= bound.end + 1 for bound in reading.numbers.bounds)
    ]
    known += [Span(*found.span()) for found in re.finditer(r"\w+(?= than\b)", question.folded)]
    in_quotes = [span for span in question.quoted if not any(each.overlaps(span) for each in known)]

    def kind(word: Token) -> str:
        is_aside = question.folded.count("(", 0, word.start) > question.folded.count(")", 0, word.start)
        if is_aside or not question.is_telling(word) or any(each.overlaps(word) for each in [*known, *in_quotes]):
            return ""
        return "name" if question.is_capitalised(word) else "word"

    runs = [list(words) for is_left, words in groupby(question.words, kind) if is_left]
    return [*in_quotes, *(Span(run[0].start, run[-1].end) for run in runs)]


def _is_the_subject(reading: Reading, span: Span) -> bool:
    """As in "Which driver…?" of a table that names no one, or a bare "How many drivers are there?"."""
    before = reading.question.folded[: span.start]
    if english.STATISTICS["COUNT"].search(before) and not english.is_a_verb(span.of(reading.question.folded)):
        is_counted = before.endswith(("how many ", "number of "))
        return not (
            reading.conditions
            or reading.mentions
            or (reading.named_tables and not is_counted)
            or (is_counted and reading.cue(english.DISTINCT))
        )
    naming = naming_field(reading.tables[0], reading.catalog)
    is_named = naming is not None and naming.kind is Kind.TEXT and not english.FREE_TEXT & {*naming.words}
    return before.endswith("which ") and not (is_named or any(each.start == span.end + 1 for each in reading.mentions))


def _narrows(reading: Reading, span: Span) -> bool:
    """As "rainy" does in "on rainy days", "vegan" in "any vegan product" and "driver" in "by driver"."""
    question = reading.question
    before = question.before(span, 1).strip()
    following = question.between(span.end, len(question.text))[:1]
    is_noun = any(word.word in english.ROW_NOUNS for word in following) or any(
        place.start == span.end + 1 for place, _ in reading.named_tables
    )
    is_adjacent = bool(following) and following[0].start == span.end + 1 and following[0].word not in ("the", "of")
    last = question.between(span.start, span.end)[-1:]
    is_verb = english.is_a_verb(span.of(question.folded)) or before in ("we", "i", "you", "that", "who", "to")
    is_verb |= any(word.word in english.UNITS for word in last)
    return not is_verb and (before in _NARROWING or (is_noun and is_adjacent))
