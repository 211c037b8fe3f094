"""Queries that list rows, and compute nothing."""

from tallyclaw.guided import english
from tallyclaw.guided.clauses import Clauses
from tallyclaw.guided.fields import Field, Kind, place_in
from tallyclaw.guided.patterns import NOTHING, Pattern, in_turn, separated
from tallyclaw.guided.reading import Reading

_MOST_LISTED = 6
_OF_EVERYTHING = ("information", "info", "detail", "everything", "row", "record")


def listing(clauses: Clauses) -> Pattern:
    reading = clauses.reading
    sorting = reading.cue(english.SORTED)
    key = reading.after(sorting, 3) or reading.before(sorting, 3) if sorting else None
    shown = clauses.asked_for([each for each in reading.free if each is not key])
    if key and sorting and (key.start < sorting.start or not (shown or reading.named_tables)):
        shown.append(key)
    columns = [list(fields) for fields in dict.fromkeys(each.fields for each in shown)][:_MOST_LISTED]
    if columns:
        distinct = "DISTINCT " * _is_distinct(reading, columns, is_sorted=bool(key))
        items = in_turn(distinct, separated(map(clauses.any_field, columns), ", "))
    else:
        items = _whole_rows(clauses, is_sorted=bool(sorting))
    if not sorting:
        return clauses.select(items, _first_or_last(clauses))
    keys = clauses.any_field(key.fields if key else columns[0] if columns else ())
    limit = f" LIMIT {reading.numbers.limit}" if reading.numbers.limit else ""
    return clauses.select(items, " ORDER BY ", keys, " DESC" if reading.cue(english.DESCENDING) else " ASC", limit)


def _is_distinct(reading: Reading, columns: list[list[Field]], *, is_sorted: bool) -> bool:
    if reading.cue(english.DISTINCT) and not reading.cue(english.REPEATS):
        return True
    tests = [test for each in reading.conditions for test in each.tests]
    if any(test.others and test.operator.endswith("IN") and test.field == columns[0][0] for test in tests):
        return True
    takes_rows = is_sorted or reading.numbers.limit or reading.cue(english.FIRST) or reading.cue(english.LAST)
    asks_which = not reading.conditions and reading.question.folded.startswith("which ")
    repeats = all(
        (asks_which or field.kind is not Kind.AMOUNT) and not field.is_mostly_distinct(reading.catalog)
        for field in columns[0]
    )
    return len(columns) == 1 and repeats and not takes_rows


def _whole_rows(clauses: Clauses, *, is_sorted: bool) -> Pattern:
    """Where no column is named. A noun that matched nothing may be the one that was wanted."""
    reading = clauses.reading
    has_subject = reading.named_tables or reading.conditions or reading.numbers.limit or is_sorted
    is_clear = all(map(english.is_a_verb, reading.passed_over)) or (reading.conditions and reading.named_tables)
    if not (has_subject and is_clear):
        return NOTHING
    wants_everything = any(word.word in _OF_EVERYTHING for word in reading.question.words)
    return clauses.any_field(clauses.naming()) if clauses.naming() and not wants_everything else "*"


def _first_or_last(clauses: Clauses) -> Pattern:
    """In time, unless the question speaks of rows or the table has no time."""
    reading = clauses.reading
    times = [] if english.IN_FILE_ORDER.search(reading.cue_text) else clauses.times()
    limit = f" LIMIT {reading.numbers.limit or 1}"
    if reading.cue(english.LAST):
        return in_turn(" ORDER BY ", clauses.any_field(times or [place_in(reading.tables[0])]), " DESC", limit)
    if reading.cue(english.FIRST):
        return in_turn(" ORDER BY ", clauses.any_field(times), " ASC", limit) if times else limit
    return limit if reading.numbers.limit else ""
