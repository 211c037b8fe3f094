"""Queries for statistics, of all rows or of groups."""

import re

from tallyclaw.evidence.figures.words import Span
from tallyclaw.guided import english
from tallyclaw.guided.clauses import ROWS, Clauses
from tallyclaw.guided.conditions import Condition
from tallyclaw.guided.fields import Field, Kind
from tallyclaw.guided.mentions import Mention
from tallyclaw.guided.patterns import NOTHING, Pattern, in_turn, one_of, separated


def summary(clauses: Clauses) -> Pattern:
    reading = clauses.reading
    cues = sorted([*clauses.statistics, *clauses.superlatives], key=lambda cue: cue.start)
    measured = [clauses.measure(cue) for cue in cues]
    measures, used = [measure for measure, _ in measured], [mention for _, mention in measured]
    rest = [each for each in reading.free if each not in used and each not in clauses.groups()]
    amounts = [each for each in rest if each.of_kind(Kind.AMOUNT)]
    if not cues:
        measures = [
            one_of(clauses.any_field(each.of_kind(Kind.AMOUNT), f"{name}({{}})") for name in ("SUM", "AVG"))
            for each in amounts
        ]
        if not clauses.grouping() and amounts and len(rest) == 1 and not reading.conditions:
            return clauses.select(clauses.any_field(amounts[0].fields))
    elif cues[-1].function != "COUNT" and used[-1]:
        joined = [
            each
            for each in amounts
            if reading.question.folded[used[-1].end : each.start].strip(" ,").endswith(("and", "and the"))
        ]
        measures += [clauses.any_field(each.of_kind(Kind.AMOUNT), f"{cues[-1].function}({{}})") for each in joined]
    groups = _groups(clauses, cues[0] if cues else None, rest)
    if reading.thresholds and not groups:
        return NOTHING
    return grouped(clauses, groups, separated(dict.fromkeys(measures or [ROWS]), ", "), having=_having(clauses))


def _groups(clauses: Clauses, first: Span | None, rest: list[Mention]) -> list[list[Field]]:
    """`first` is the first statistic that is asked for, and `rest` the mentions that none is of."""
    reading, groups = clauses.reading, clauses.grouping()
    labels = [each for each in rest if not each.of_kind(Kind.AMOUNT)]
    is_by_table = len(reading.tables) > 1 and groups and not clauses.groups()
    if first and (clauses.is_added(first) or is_by_table):
        listed = [each.fields for each in clauses.asked_for(rest) if each.end <= first.start or each in labels]
        more = [each.fields for each in clauses.groups() if not any({*each.fields} & {*other} for other in listed)]
        groups = [[*fields] for fields in dict.fromkeys([*listed, *more])] or groups
    leading = [each for each in labels if not first or each.end <= first.start or reading.cue(english.BREAKDOWN)]
    return groups or _unannounced_groups(clauses, [each.fields for each in leading])


def _unannounced_groups(clauses: Clauses, leading: list[tuple[Field, ...]]) -> list[list[Field]]:
    """ "List the regions and their total sales", or "compare cash and card"."""
    reading = clauses.reading
    lists = [each for each in reading.conditions if each.tests[0].operator == "IN" and each.tests[0].operand]
    is_compared = reading.cue(english.BREAKDOWN) or english.WHICH_OF_TWO.search(reading.cue_text)
    is_one_sum = all(cue.function in ("SUM", "COUNT") for cue in clauses.statistics) and not is_compared
    is_one_sum &= not reading.cue_text.startswith("list")
    return [list(fields) for fields in leading[:2]] or [each.fields for each in lists[:1] if not is_one_sum]


def grouped(
    clauses: Clauses,
    groups: list[list[Field]],
    measures: Pattern,
    conditions: list[Condition] | None = None,
    having: Pattern = "",
) -> Pattern:
    """Code adds the GROUP BY that the columns imply."""
    return clauses.select(separated([*map(clauses.any_field, groups), measures], ", "), having, conditions=conditions)


def groups_that_pass(clauses: Clauses) -> Pattern:
    reading = clauses.reading
    if any(cue.function != "COUNT" for cue in clauses.statistics):
        return summary(clauses)
    first = min(each.bound.start for each in reading.thresholds)
    later = [each for each in reading.free if re.search(r"[.?] ", reading.question.folded[first : each.start])]
    wanted = clauses.asked_for([*(each for each in reading.free if each.end <= first), *later])
    subjects = [[*fields] for fields in dict.fromkeys(each.fields for each in wanted)] or [clauses.naming()]
    passing = clauses.select(separated(map(clauses.any_field, subjects[:3]), ", "), _having(clauses))
    nouns = [*reading.mentions, *dict(reading.named_tables)]
    opens_with_a_count = any(all(each.end > cue.start for each in nouns) for cue in clauses.statistics)
    return in_turn("SELECT COUNT(*) FROM (", passing, ")") if opens_with_a_count and not clauses.grouping() else passing


def _having(clauses: Clauses) -> Pattern:
    thresholds = clauses.reading.thresholds
    tests = [in_turn(clauses.threshold(each), f" {each.bound.operator} {each.bound.operand}") for each in thresholds]
    return in_turn(" HAVING ", separated(tests, " AND ")) if tests else ""
