"""Queries for a question that is answered yes or no. Each compares two things, which the answer then states."""

import re
from dataclasses import replace
from itertools import combinations

from tallyclaw.evidence.figures.words import Span
from tallyclaw.guided import english
from tallyclaw.guided.clauses import ROWS, Clauses
from tallyclaw.guided.conditions import Condition, Test, merged
from tallyclaw.guided.fields import Kind
from tallyclaw.guided.patterns import NOTHING, Pattern, in_turn, one_of, texts
from tallyclaw.guided.rankings import ranking
from tallyclaw.guided.reading import Threshold

_COMPARES = re.compile(r"\b(more|less|fewer|[a-z]+er)\b.*\bthan\b")
_EXISTS = re.compile(
    r"^\W*(?:is|are|was|were) there\b|\b(?:any|anyone|exist\w*|appears?|contains?|includes?|present|have|has|had)\b"
)


def verdict(clauses: Clauses) -> Pattern:
    reading = clauses.reading
    if reading.thresholds:
        return _passes(clauses, reading.thresholds[0])
    if clauses.superlatives:
        return _is_the_top(clauses)
    if found := _COMPARES.search(reading.cue_text):
        counts_down = found[1] in ("better", "worse", "higher", "lower") and any(
            english.RANKS & {*field.words} for each in reading.free for field in each.of_kind(Kind.AMOUNT)
        )
        return comparison(clauses, " < " if bool(english.LESSER.fullmatch(found[1])) != counts_down else " > ")
    if reading.cue(english.REPEATS):
        return one_of(
            _compared(clauses.select(f"COUNT(DISTINCT {name})"), " < (", clauses.select(f"COUNT({name})"), ")")
            for mention in reading.free[:1]
            for name in map(clauses.names.of, mention.fields)
        )
    if reading.cue(english.SAME) or reading.cue(english.EVERY):
        return _holds_for_all(clauses)
    if clauses.statistics or not (reading.conditions or (reading.free and _EXISTS.search(reading.cue_text))):
        return NOTHING
    if not reading.conditions:
        return _compared(clauses.select(clauses.any_field(reading.free[0].fields, "COUNT({})")), " > 0")
    is_denied = reading.cue(english.NEGATION) is not None
    return _compared(
        clauses.select(ROWS, conditions=merged(reading.conditions, reading.question.folded)),
        " = 0" if is_denied else " > 0",
    )


def _passes(clauses: Clauses, threshold: Threshold) -> Pattern:
    """ "Are there over 100 rows?", or for groups, "Does every team have 12 players?"."""
    reading, bound = clauses.reading, threshold.bound
    reading.conditions = merged(reading.conditions, reading.question.folded)
    measure = clauses.threshold(threshold)
    groups = [each for each in reading.free if each.end <= bound.start and each.of_kind(Kind.TEXT, Kind.CODE)]
    quantifier = groups and re.search(
        r"\b(?:(every|each|all)|any|some|an?)(?: the)? $", reading.question.folded[: groups[0].start]
    )
    if not quantifier:
        return _compared(clauses.select(measure), f" {bound.operator} {bound.operand}")
    test = Test(groups[0].fields[0], bound.operator)
    operator = (test.negated() if quantifier[1] else test).operator
    passing = clauses.select(clauses.any_field(groups[0].fields), " HAVING ", measure, f" {operator} {bound.operand}")
    return _compared(in_turn("SELECT COUNT(*) FROM (", passing, ")"), " = 0" if quantifier[1] else " > 0")


def comparison(clauses: Clauses, operator: str) -> Pattern:
    """One measure under two conditions, or two measures."""
    reading = clauses.reading
    amounts = [each for each in reading.free if each.of_kind(Kind.AMOUNT)]
    if not (sides := _sides(clauses)):
        measures = [clauses.measure(cue)[0] for cue in clauses.statistics]
        if len(measures) == 1 and len(amounts) == 2:
            measures = [clauses.any_field(each.fields, f"{clauses.statistics[0].function}({{}})") for each in amounts]
        if len(measures) != 2:
            return NOTHING
        return _compared(clauses.select(measures[0]), operator, "(", clauses.select(measures[1]), ")")
    vague = ("how much", "how many") if amounts else ("how much",)
    statistics = [cue for cue in clauses.statistics if cue.of(reading.cue_text) not in vague]
    if statistics:
        measure = clauses.measure(statistics[0])[0]
    elif amounts:
        measure = one_of(clauses.any_field(amounts[0].of_kind(Kind.AMOUNT), f"{name}({{}})") for name in ("AVG", "SUM"))
    elif reading.cue(english.DISTINCT) and reading.free:
        measure = clauses.any_field(reading.free[0].fields, "COUNT(DISTINCT {})")
    elif reading.cue(english.LIKELY) and len(sides[0][0]) > 1:
        measure = in_turn("SHARE(", clauses.all_of(sides[0][0][-1:]), ")")
        sides = [(left[:-1], right[:-1]) for left, right in sides]
    else:
        measure = ROWS
    return one_of(
        _compared(clauses.select(text, conditions=left), operator, "(", clauses.select(text, conditions=right), ")")
        for text in texts(measure)
        for left, right in sides
    )


def _sides(clauses: Clauses) -> list[tuple[list[Condition], list[Condition]]]:
    """The conditions of each side. Those that are not compared hold for both."""
    reading = clauses.reading
    conditions = reading.conditions
    for first, second in combinations(conditions, 2):
        if pairs := [(one, other) for one in first.tests for other in second.tests if one.field == other.field]:
            shared = [each for each in conditions if each not in (first, second)]
            return [
                ([replace(first, tests=(one,)), *shared], [replace(second, tests=(other,)), *shared])
                for one, other in pairs
            ]
    if len(conditions) == 2:
        return [([conditions[0]], [conditions[1]])]
    if len(conditions) == 1 and re.search(
        r"\bthan\b.*\b(not|non|without|others?|rest|else\w*|\w+n't)\b", reading.question.folded
    ):
        return [
            ([replace(conditions[0], tests=(test,))], [replace(conditions[0], tests=(test.negated(),))])
            for test in conditions[0].tests
        ]
    return []


def _is_the_top(clauses: Clauses) -> Pattern:
    """ "Is Queens the busiest borough?" """
    reading = clauses.reading
    claims = [each for each in reading.conditions if each.tests[0].operator == "=" and each.tests[0].operand]
    claims = claims or [each for each in reading.conditions if each.tests[0].operand and each.tests[0].field.is_number]
    if not claims or (reading.numbers.limit or 1) > 1:
        return NOTHING
    opens_with_it = reading.question.distance(Span(0, 0), claims[0]) <= 2
    claim = claims[0] if opens_with_it else claims[-1]
    reading.conditions.remove(claim)
    return one_of(_compared(ranking(clauses, [test.field]), f" {test.operator} {test.operand}") for test in claim.tests)


def _holds_for_all(clauses: Clauses) -> Pattern:
    reading = clauses.reading
    fields = [field for mention in reading.free[:1] for field in mention.fields]
    if reading.cue(english.SAME):
        return _compared(clauses.select(clauses.any_field(fields, "COUNT(DISTINCT {})")), " = 1")
    if reading.cue(english.DISTINCT):
        return _compared(
            clauses.select(clauses.any_field(fields, "COUNT(DISTINCT {})")), " = (", clauses.select(ROWS), ")"
        )
    if not reading.conditions:
        return _compared(clauses.select(clauses.any_field(fields, "COUNT({})")), " = (", clauses.select(ROWS), ")")
    conditions = merged(reading.conditions, reading.question.folded)
    return _compared(
        clauses.select(ROWS, conditions=conditions), " = (", clauses.select(ROWS, conditions=conditions[:-1]), ")"
    )


def _compared(left: Pattern, *rest: Pattern) -> Pattern:
    return in_turn("SELECT (", left, ")", *rest)
