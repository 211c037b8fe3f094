"""The queries that could answer a question."""

from collections.abc import Callable
from itertools import pairwise

from tallyclaw.evidence.figures.words import Span
from tallyclaw.guided import english
from tallyclaw.guided.clauses import ROWS, Clauses
from tallyclaw.guided.conditions import Condition
from tallyclaw.guided.fields import Field, Kind
from tallyclaw.guided.mentions import Mention
from tallyclaw.guided.patterns import NOTHING, Pattern, in_turn, one_of, separated
from tallyclaw.guided.rankings import ranking
from tallyclaw.guided.reading import Reading
from tallyclaw.guided.verdicts import comparison, verdict

_MOST_LISTED = 6


def queries_for(clauses: Clauses) -> Pattern:
    reading = clauses.reading
    forms: list[tuple[object, Callable[[Clauses], Pattern]]] = [
        (reading.cue(english.CORRELATION), _correlation),
        (english.YES_OR_NO.search(reading.question.folded), verdict),
        (reading.numbers.percentile, _percentile),
        (reading.cue(english.DIFFERENCE) or reading.cue(english.BY_HOW_MUCH), _difference),
        (_denominator(clauses), _ratio),
        (_is_ranking(clauses), ranking),
        (reading.cue(english.SHARE), _share),
        (reading.thresholds, _groups_that_pass),
        (clauses.statistics or clauses.superlatives or _is_breakdown(clauses), _summary),
    ]
    return next((form for applies, form in forms if applies), _listing)(clauses)


def _is_ranking(clauses: Clauses) -> bool:
    """Not "the minimum and maximum fare", nor "the highest fare by borough"."""
    reading, superlatives = clauses.reading, clauses.superlatives
    if reading.numbers.closest_to or reading.numbers.limit or reading.numbers.skip:
        return bool(superlatives or reading.numbers.closest_to)
    cues = sorted([*superlatives, *clauses.statistics], key=lambda cue: cue.start)
    gaps = [reading.cue_text[one.end : other.start] for one, other in pairwise(cues)]
    is_one_of_several = any(
        gap.rstrip().removesuffix(" the").endswith((" and", ",")) for gap in gaps if "of" not in gap.split()
    )
    asks_which = reading.cue(english.ASKS_WHICH) is not None and not reading.question.folded.startswith("what")
    return bool(superlatives) and (asks_which or not (is_one_of_several or clauses.grouping()))


def _is_breakdown(clauses: Clauses) -> bool:
    reading = clauses.reading
    if (
        reading.cue(english.BREAKDOWN)
        or reading.cue(english.OVER_TIME)
        or english.WHICH_OF_TWO.search(reading.cue_text)
    ):
        return True
    groups = clauses.groups()
    only_amounts = all(each in groups or each.of_kind(Kind.AMOUNT) for each in reading.free)
    is_of_rows = any(field.is_mostly_distinct(reading.catalog) for each in groups for field in each.fields)
    return bool(groups or _is_a_bare_amount(reading)) and only_amounts and not is_of_rows


def _is_a_bare_amount(reading: Reading) -> bool:
    """ "What were sales in Texas?" asks for one figure. "What are the ages of…" and "the price of a lamp" do not."""
    if (
        len(reading.free) != 1
        or not reading.conditions
        or reading.question.folded.startswith(("list", "which", "what are"))
    ):
        return False
    is_lookup = any(field.is_mostly_distinct(reading.catalog) for each in reading.conditions for field in each.fields)
    return not is_lookup and not {"sale", "revenue", "profit", "cost", "amount"}.isdisjoint(
        reading.free[0].fields[0].words
    )


def _summary(clauses: Clauses) -> Pattern:
    reading = clauses.reading
    cues = sorted([*clauses.statistics, *clauses.superlatives], key=lambda cue: cue.start)
    measured = [clauses.measure(cue) for cue in cues]
    measures, used = [measure for measure, _ in measured], [mention for _, mention in measured]
    groups = clauses.grouping()
    rest = [each for each in reading.free if each not in used and each not in clauses.groups()]
    amounts = [each for each in rest if each.of_kind(Kind.AMOUNT)]
    if not cues:
        measures = [
            one_of(clauses.any_field(each.of_kind(Kind.AMOUNT), f"{name}({{}})") for name in ("SUM", "AVG"))
            for each in amounts
        ]
        if not groups and amounts and len(rest) == 1 and not reading.conditions:
            return clauses.select(clauses.any_field(amounts[0].fields))
    elif cues[-1].function != "COUNT" and used[-1]:
        joined = [
            each
            for each in amounts
            if reading.question.folded[used[-1].end : each.start].strip(" ,").endswith(("and", "and the"))
        ]
        measures += [clauses.any_field(each.of_kind(Kind.AMOUNT), f"{cues[-1].function}({{}})") for each in joined]
    if not groups:
        groups = _unannounced_groups(
            clauses,
            [
                each.fields
                for each in rest
                if each not in amounts and (not cues or each.end <= cues[0].start or reading.cue(english.BREAKDOWN))
            ],
        )
    return _grouped(clauses, groups, separated(dict.fromkeys(measures or [ROWS]), ", "))


def _unannounced_groups(clauses: Clauses, leading: list[tuple[Field, ...]]) -> list[list[Field]]:
    """ "List the regions and their total sales", or "compare cash and card"."""
    reading = clauses.reading
    lists = [each for each in reading.conditions if each.tests[0].operator == "IN" and each.tests[0].field.is_column]
    is_compared = reading.cue(english.BREAKDOWN) or english.WHICH_OF_TWO.search(reading.cue_text)
    is_one_sum = all(cue.function in ("SUM", "COUNT") for cue in clauses.statistics) and not is_compared
    return [list(fields) for fields in leading[:2]] or [each.fields for each in lists[:1] if not is_one_sum]


def _grouped(
    clauses: Clauses, groups: list[list[Field]], measures: Pattern, conditions: list[Condition] | None = None
) -> Pattern:
    """Code adds the GROUP BY that the columns imply."""
    return clauses.select(separated([*map(clauses.any_field, groups), measures], ", "), conditions=conditions)


def _share(clauses: Clauses) -> Pattern:
    reading = clauses.reading
    cue = reading.cues(english.SHARE)[0]
    amount = reading.after(cue, 1, Kind.AMOUNT, among=[each for each in reading.free if each not in clauses.groups()])
    of = in_turn(clauses.any_field(amount.of_kind(Kind.AMOUNT)), ", ") if amount else ""
    if amount and (part := reading.before(cue, 1, Kind.AMOUNT)) and part in reading.free and part is not amount:
        sums = [clauses.any_field(each.of_kind(Kind.AMOUNT), "SUM({})") for each in (part, amount)]
        return _grouped(clauses, clauses.grouping(), in_turn("100 * ", separated(sums, " / ")))
    if not reading.conditions:
        groups = clauses.grouping()
        shares = in_turn("SHARE_OF_ALL(", clauses.any_field(amount.of_kind(Kind.AMOUNT)) if amount else "*", ")")
        is_plain_share = cue.of(reading.cue_text) != "rate" and len(reading.free) == len(groups) + bool(amount)
        return _grouped(clauses, groups, shares) if groups and is_plain_share else NOTHING
    beside = [each for each in reading.conditions if each.end + 1 == cue.start]
    counted = (beside or reading.conditions)[-1]
    others = [each for each in reading.conditions if each is not counted]
    return _grouped(
        clauses, clauses.grouping(), in_turn("SHARE(", of, clauses.all_of([counted]), ")"), conditions=others
    )


def _correlation(clauses: Clauses) -> Pattern:
    amounts = [
        clauses.any_field(each.of_kind(Kind.AMOUNT)) for each in clauses.reading.free if each.of_kind(Kind.AMOUNT)
    ]
    pair = in_turn("CORR(", separated(amounts, ", "), ")") if len(amounts) == 2 else NOTHING
    return _grouped(clauses, clauses.grouping(), pair)


def _percentile(clauses: Clauses) -> Pattern:
    amounts = [
        field for each in clauses.reading.free if each not in clauses.groups() for field in each.of_kind(Kind.AMOUNT)
    ]
    measure = clauses.any_field(amounts, f"QUANTILE_CONT({{}}, {clauses.reading.numbers.percentile})")
    return _grouped(clauses, clauses.grouping(), measure)


def _denominator(clauses: Clauses) -> Mention | None:
    """The miles in "tip per mile", and the orders in "average sales per order"."""
    is_averaged = any(cue.function == "AVG" for cue in clauses.statistics)
    for mention in clauses.groups():
        is_keyed = is_averaged and any(field.words[-1:] == ("id",) for field in mention.fields)
        if clauses.reading.question.folded[: mention.start].endswith("per ") and (
            is_keyed or mention.of_kind(Kind.AMOUNT)
        ):
            return mention
    return None


def _ratio(clauses: Clauses) -> Pattern:
    below = _denominator(clauses)
    assert below is not None
    above = clauses.reading.before(Span(below.start - 1, below.start - 1), 1, Kind.AMOUNT)
    if above is None or clauses.superlatives:
        return NOTHING
    keys = [field for field in below.fields if field.words[-1:] == ("id",)]
    parts = [
        clauses.any_field(above.of_kind(Kind.AMOUNT), "SUM({})"),
        clauses.any_field(keys, "COUNT(DISTINCT {})")
        if keys
        else clauses.any_field(below.of_kind(Kind.AMOUNT), "SUM({})"),
    ]
    return _grouped(
        clauses, [list(each.fields) for each in clauses.groups() if each is not below], separated(parts, " / ")
    )


def _difference(clauses: Clauses) -> Pattern:
    reading = clauses.reading
    cue = [*reading.cues(english.DIFFERENCE), *reading.cues(english.BY_HOW_MUCH)][0]
    if not clauses.superlatives and (pair := comparison(clauses, " - ")) != NOTHING:
        return pair
    is_range = len(clauses.superlatives) == 2 or cue.of(reading.cue_text) in ("range", "spread")
    mention = clauses.measured(clauses.superlatives[0] if clauses.superlatives else cue, Kind.AMOUNT)
    if not (is_range and mention) or clauses.statistics:
        return NOTHING
    template = "MIN({0}), MAX({0})" if cue.of(reading.cue_text) == "range" else "MAX({0}) - MIN({0})"
    return _grouped(clauses, clauses.grouping(), clauses.any_field(mention.of_kind(Kind.AMOUNT), template))


def _groups_that_pass(clauses: Clauses) -> Pattern:
    reading = clauses.reading
    tests = [
        in_turn(clauses.threshold(each), f" {each.bound.operator} {each.bound.operand}") for each in reading.thresholds
    ]
    first = min(each.bound.start for each in reading.thresholds)
    subjects = [list(each.fields) for each in reading.free if each.end <= first] or [clauses.naming()]
    passing = clauses.select(
        separated(map(clauses.any_field, subjects[:3]), ", "), " HAVING ", separated(tests, " AND ")
    )
    if any(cue.function == "COUNT" and cue.start == 0 for cue in clauses.statistics):
        return in_turn("SELECT COUNT(*) FROM (", passing, ")")
    return passing


def _listing(clauses: Clauses) -> Pattern:
    reading = clauses.reading
    sorting = reading.cue(english.SORTED)
    key = reading.after(sorting, 3) or reading.before(sorting, 3) if sorting else None
    shown = [each for each in reading.free if each is not key] or ([key] if key and not reading.named_tables else [])
    columns = [list(fields) for fields in dict.fromkeys(each.fields for each in shown)][:_MOST_LISTED]
    wants_everything = any(
        word.word in ("information", "info", "detail", "everything", "row", "record") for word in reading.question.words
    )
    has_subject = bool(reading.named_tables or reading.conditions or reading.numbers.limit or sorting)
    if columns:
        is_distinct = reading.cue(english.DISTINCT) is not None and not reading.cue(english.REPEATS)
        is_a_set = (
            len(columns) == 1
            and not key
            and not (reading.numbers.limit or reading.cue(english.FIRST))
            and all(
                field.kind is not Kind.AMOUNT and not field.is_mostly_distinct(reading.catalog) for field in columns[0]
            )
        )
        items = in_turn("DISTINCT " * (is_distinct or is_a_set), separated(map(clauses.any_field, columns), ", "))
    elif has_subject and not reading.passed_over:
        items = clauses.any_field(clauses.naming()) if clauses.naming() and not wants_everything else "*"
    else:
        return NOTHING
    order: Pattern = ""
    if sorting:
        direction = " DESC" if reading.cue(english.DESCENDING) else " ASC"
        order = in_turn(
            " ORDER BY ", clauses.any_field(key.fields if key else columns[0] if columns else ()), direction
        )
    limit = reading.numbers.limit or (1 if reading.cue(english.FIRST) and not sorting else None)
    if reading.cue(english.LAST) and not sorting:
        order, limit = in_turn(" ORDER BY ", clauses.any_field(clauses.times()), " DESC"), limit or 1
    elif reading.cue(english.FIRST) and not sorting and clauses.times() and " row" not in reading.cue_text:
        order = in_turn(" ORDER BY ", clauses.any_field(clauses.times()), " ASC")
    return clauses.select(items, order, f" LIMIT {limit}" if limit else "")
