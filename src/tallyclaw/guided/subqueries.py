"""Conditions that look at other rows: absent ones, both of two kinds, or those that set a bar."""

import re
from collections.abc import Sequence
from dataclasses import replace
from itertools import combinations, pairwise, product

from tallyclaw.evidence.figures.words import Span
from tallyclaw.guided import english
from tallyclaw.guided.conditions import Condition, Others, Test
from tallyclaw.guided.fields import ORDERED, Field, Kind, columns_of, field_named
from tallyclaw.guided.joins import links_among, path_to
from tallyclaw.guided.question import blanked
from tallyclaw.guided.reading import Reading
from tallyclaw.query.tables import Table

_THAN = re.compile(r"\b(more|less|fewer|[a-z]+er)\b[^,.?]*?\bthan\b|\b(above|below|over|under)(?= the (?:\w+ )?[am])")
_WITH_THE_EXTREME = re.compile(
    rf"\b(?:with|ha(?:s|ve|ving)) the (?!most|least|fewest)(?P<cue>{english.EXTREME.pattern})"
)
_IMPLIES_ROWS = re.compile(rf"\bnever\b|\bnot(?= (?:yet )?been)|{english.COMMON.pattern}|\bmost times\b")

_AFFIRMED = {"<>": "=", "NOT IN": "IN", "NOT ILIKE": "ILIKE"}
_BARS = {"AVG": english.STATISTICS["AVG"], "MEDIAN": english.STATISTICS["MEDIAN"]}
_BARS |= {"MAX": english.HIGHEST, "MIN": english.LOWEST}


def add_subqueries(reading: Reading) -> None:
    _add_implied_table(reading)
    _add_bar(reading)
    _add_extreme(reading)
    _add_absence(reading)
    if not english.YES_OR_NO.search(reading.question.folded):
        _add_both(reading)
        _add_either(reading)
        _deny_of_any(reading)
        _count_each_once(reading)


def _add_implied_table(reading: Reading) -> None:
    """ "Tools that were never lent" and "the most popular tool" are about the one table that refers to tools."""
    subject = reading.tables[0]
    cue = reading.cue(_IMPLIES_ROWS)
    is_of_rows = all(field.is_mostly_distinct(reading.catalog) for each in reading.free[:1] for field in each.fields)
    if not cue or len(reading.catalog.tables) == 1 or any(table is not subject for _, table in reading.named_tables):
        return
    referring = {
        link.table.name: link.table for link in links_among(reading.catalog, [subject]) if link.other is subject
    }
    if len(referring) == 1 and (is_of_rows or english.NEGATION.match(cue.of(reading.cue_text))):
        [table] = referring.values()
        reading.named_tables = [*reading.named_tables, (Span(cue.end, cue.end + 1), table)]
        reading.tables += [table] * (table not in reading.tables)


def _add_extreme(reading: Reading) -> None:
    """In "the average length of the routes at the crag with the longest approach", the longest is a condition."""
    found = _WITH_THE_EXTREME.search(reading.cue_text)
    if not found or reading.numbers.limit or reading.numbers.skip or reading.conditions:
        return
    cue = Span(*found.span("cue"))
    opens = [each for pattern in english.STATISTICS.values() for each in reading.cues(pattern)]
    mention = reading.after(cue, 0, *ORDERED, among=reading.free)
    if mention and opens and all(each.end < cue.start for each in opens) and not reading.cue(english.ASKS_WHICH):
        function = "MAX" if english.HIGHEST.fullmatch(found["cue"]) else "MIN"
        tests = tuple(Test(each, "=", others=Others(each, function=function)) for each in mention.of_kind(*ORDERED))
        reading.conditions.append(Condition(cue.start, mention.end, tests))
        reading.tied.append(mention)
        reading.cue_text = blanked(reading.cue_text, [cue], "§")


def _add_bar(reading: Reading) -> None:
    """ "Taller than any birch", or "above the average price of red wines"."""
    found = _THAN.search(reading.cue_text)
    if not found or reading.cue(english.BY_HOW_MUCH) or _is_a_plain_comparison(reading):
        return
    cue, rest = Span(*found.span()), Span(found.end(), len(reading.cue_text))
    earlier = [each for each in reading.free if each.of_kind(*ORDERED) and each.end <= cue.end]
    conditions = [each for each in reading.conditions if rest.holds(each)]
    is_below = bool(english.LESSER.fullmatch(found[1] or found[2]))
    stated = [(span, name) for name, each in _BARS.items() for span in reading.cues(each) if rest.holds(span)]
    later = [each for each in reading.free if rest.holds(each) and each.of_kind(*ORDERED)]
    is_of_some = re.search(r"\b(?:some|at least one)\b", rest.of(reading.question.folded)) is not None
    if earlier and later and not stated and not {*earlier[-1].fields} & {*later[0].fields}:
        pairs = product(earlier[-1].of_kind(*ORDERED), later[0].of_kind(*ORDERED))
        by_row = tuple(Test(one, "<" if is_below else ">", against=other) for one, other in pairs)
        reading.conditions.append(Condition(cue.start, later[0].end, by_row))
        reading.tied += [earlier[-1], later[0]]
        reading.cue_text = blanked(reading.cue_text, [Span(cue.start, later[0].end)], "§")
        return
    if not earlier or not (stated or conditions):
        return
    function = min(stated, key=lambda each: each[0].start)[1] if stated else "MIN" if is_below != is_of_some else "MAX"
    tests = (
        Test(field, "<" if is_below else ">", others=Others(field, tuple(conditions), function=function))
        for field in earlier[-1].of_kind(*ORDERED)
    )
    _replace(reading, conditions, Condition(cue.start, rest.end, tuple(tests)))
    reading.tied += [earlier[-1], *(each for each in reading.free if rest.holds(each))]
    reading.cue_text = blanked(reading.cue_text, [Span(cue.start, rest.end)], "§")
    reading.named_tables = [(span, table) for span, table in reading.named_tables if not rest.holds(span)]


def _is_a_plain_comparison(reading: Reading) -> bool:
    """A yes or no compares two figures, unless it is about some rows or all."""
    folded = reading.question.folded
    return bool(english.YES_OR_NO.search(folded)) and not re.match(
        r"\W*\w+ (?:there )?(?:any|all|every|some)(?:one|body)?\b", folded
    )


def _add_absence(reading: Reading) -> None:
    """ "Products without orders in May": rows that no such row of another table refers to."""
    for cue in reading.cues(english.NEGATION):
        absent, subject = reading.table_after(cue, 3), reading.tables[0]
        if absent is None or absent is subject:
            continue
        later = [each for each in reading.conditions if each.start > cue.start and not _is_of(each, subject)]
        if tested := _among(reading, cue, later, absent):
            _replace(reading, later, tested.negated())
            reading.cue_text = blanked(reading.cue_text, [cue], "§")


def _add_both(reading: Reading) -> None:
    """ "Customers who bought both tea and coffee", which no one row can show."""
    for first, second in combinations(sorted(reading.conditions, key=lambda each: each.start), 2):
        gap = reading.question.folded[first.end : second.start].split()
        if not {*first.fields} & {*second.fields} or not {"and", "but"} & {*gap} or "or" in gap:
            continue
        is_told = " both " in reading.cue_text or "but" in gap or _exclude_each_other(first, second)
        is_of_many = _has_many(reading, first.fields[0].table)
        is_told |= first.tests[0].operator == second.tests[0].operator == "=" and any(
            each.words[-1:] == ("id",) for each in _shown_labels(reading, first)
        )
        if is_of_many or (is_told and _shown_labels(reading, first) and not _computes(reading)):
            shared = [each for each in reading.conditions if each not in (first, second) and is_of_many]
            shared = [each for each in shared if _is_of(each, first.fields[0].table)]
            sides = [_present_or_absent(reading, each, shared) for each in (first, second)]
            if all(sides):
                _replace(reading, [first, second, *shared], *filter(None, sides))
                reading.cue_text = reading.cue_text.replace(" both ", " §§§§ ")
                return


def _add_either(reading: Reading) -> None:
    """ "Members who live in York or have a loan" include those with no loan, whom a join would lose."""
    for first, second in pairwise(sorted(reading.conditions, key=lambda each: each.start)):
        is_either = "or" in reading.question.folded[first.end : second.start].split()
        if is_either and first.fields[0].table is not second.fields[0].table:
            for each in (first, second):
                if _has_many(reading, each.fields[0].table) and (present := _present_or_absent(reading, each, [])):
                    _replace(reading, [each], present)


def _deny_of_any(reading: Reading) -> None:
    """ "Cooks who do not use salt" use none, which is more than that they use something else."""
    for condition in reading.conditions:
        is_denied = condition.tests[0].operator in _AFFIRMED and not condition.tests[0].others
        if is_denied and _has_many(reading, condition.fields[0].table):
            is_shown = any(field.table is condition.fields[0].table for each in reading.free for field in each.fields)
            if not is_shown and (absent := _present_or_absent(reading, condition, [])):
                _replace(reading, [condition], absent)


def _count_each_once(reading: Reading) -> None:
    """A join would put a customer into "the average age of customers with orders" once for each order."""
    subject = reading.tables[0]
    is_of_subject = all(any(field.table is subject for field in each.fields) for each in reading.free)
    averages = any(reading.cue(english.STATISTICS[name]) for name in ("AVG", "MEDIAN"))
    if not (averages and is_of_subject and reading.free) or reading.cue(english.GROUPED) or reading.thresholds:
        return
    others = [each for each in reading.conditions if not _is_of(each, subject)]
    tables = [*(table for _, table in reading.named_tables), *(each.fields[0].table for each in others)]
    many = next((table for table in tables if _has_many(reading, table)), None)
    if many and not reading.cue(english.STATISTICS["COUNT"]) and (tested := _among(reading, Span(0, 0), others, many)):
        _replace(reading, others, tested)


def _present_or_absent(reading: Reading, condition: Condition, shared: Sequence[Condition]) -> Condition | None:
    affirmed = tuple(replace(test, operator=_AFFIRMED.get(test.operator, test.operator)) for test in condition.tests)
    tested = _among(reading, condition, [replace(condition, tests=affirmed), *shared], condition.fields[0].table)
    return tested.negated() if tested and affirmed != condition.tests else tested


def _among(reading: Reading, span: Span, conditions: Sequence[Condition], table: Table) -> Condition | None:
    """The rows that go with some row of that table which meets the conditions."""
    subject = reading.tables[0]
    path = path_to(table, [subject], links_among(reading.catalog, reading.tables))
    labels = _shown_labels(reading, *conditions)
    is_about_rows = any(each is subject for _, each in reading.named_tables)
    if (
        not conditions
        and (alike := _alike_in(table, labels))
        and labels[0].kind is Kind.TEXT
        and not labels[0].is_mostly_distinct(reading.catalog)
    ):
        key, inner = labels[0], alike
    elif path and (is_about_rows or not labels):
        key, inner = field_named(subject, path[0].column), field_named(path[0].other, path[0].other_column)
    elif labels and path is not None:
        key = inner = labels[0]
    else:
        return None
    if table is not subject:
        reading.named_tables = [(at, each) for at, each in reading.named_tables if each is subject]
    return Condition(span.start, span.end, (Test(key, "IN", others=Others(inner, tuple(conditions), table.name)),))


def _alike_in(table: Table, labels: Sequence[Field]) -> Field | None:
    """The `city` of branches, for "the cities that have no branch"."""
    return next(
        (each for each in columns_of(table) for label in labels[:1] if each.words == label.words and each != label),
        None,
    )


def _shown_labels(reading: Reading, *conditions: Condition) -> list[Field]:
    tested = {field for each in conditions for field in each.fields}
    fields = (field for each in reading.free[:1] for field in each.of_kind(Kind.TEXT, Kind.CODE))
    return [field for field in fields if field not in tested and field.table is reading.tables[0]]


def _has_many(reading: Reading, table: Table) -> bool:
    """Whether one row of what the question is about can go with several of this table."""
    if table is reading.tables[0]:
        return False
    links = links_among(reading.catalog, reading.tables)
    return any(link not in links for link in path_to(table, reading.tables[:1], links) or ())


def _exclude_each_other(first: Condition, second: Condition) -> bool:
    """As "before 1950" and "after 1990" do."""
    low, high = sorted((first.tests[0], second.tests[0]), key=lambda test: test.operator)
    are_numbers = all(re.fullmatch(r"-?[\d.]+", test.operand) for test in (low, high))
    return are_numbers and low.operator[0] + high.operator[0] == "<>" and float(low.operand) < float(high.operand)


def _computes(reading: Reading) -> bool:
    return any(reading.cue(pattern) for name, pattern in english.STATISTICS.items() if name != "COUNT")


def _is_of(condition: Condition, table: Table) -> bool:
    return any(field.table is table for field in condition.fields)


def _replace(reading: Reading, old: Sequence[Condition], *new: Condition) -> None:
    reading.conditions = [*(each for each in reading.conditions if each not in old), *new]
