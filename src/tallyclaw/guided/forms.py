"""The queries that could answer a question."""

from collections.abc import Callable
from itertools import pairwise

from tallyclaw.evidence.figures.words import Span
from tallyclaw.guided import english
from tallyclaw.guided.clauses import Clauses
from tallyclaw.guided.fields import Kind
from tallyclaw.guided.listings import listing
from tallyclaw.guided.mentions import Mention
from tallyclaw.guided.patterns import NOTHING, Pattern, in_turn, separated
from tallyclaw.guided.rankings import ranking
from tallyclaw.guided.reading import Reading
from tallyclaw.guided.summaries import grouped, groups_that_pass, summary
from tallyclaw.guided.verdicts import comparison, verdict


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
        (reading.thresholds, groups_that_pass),
        (clauses.statistics or clauses.superlatives or _is_breakdown(clauses), summary),
    ]
    return next((form for applies, form in forms if applies), listing)(clauses)


def _is_ranking(clauses: Clauses) -> bool:
    """Not "the minimum and maximum fare", nor "the highest fare by borough"."""
    reading, superlatives = clauses.reading, clauses.superlatives
    if reading.numbers.closest_to or reading.numbers.limit or reading.numbers.skip or reading.numbers.wants_all:
        return bool(superlatives or reading.numbers.closest_to)
    cues = sorted([*superlatives, *clauses.statistics], key=lambda cue: cue.start)
    gaps = [reading.cue_text[one.end : other.start] for one, other in pairwise(cues)]
    is_one_of_several = any(
        gap.rstrip().removesuffix(" the").endswith((" and", ",")) for gap in gaps if "of" not in gap.split()
    )
    if reading.table_after(superlatives[0], 0) if superlatives else False:
        is_one_of_several = is_one_of_several and superlatives[0].of(reading.cue_text) not in ("most", "fewest")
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


def _share(clauses: Clauses) -> Pattern:
    reading = clauses.reading
    cue = reading.cues(english.SHARE)[0]
    amount = reading.after(cue, 1, Kind.AMOUNT, among=[each for each in reading.free if each not in clauses.groups()])
    of = in_turn(clauses.any_field(amount.of_kind(Kind.AMOUNT)), ", ") if amount else ""
    if amount and (part := reading.before(cue, 1, Kind.AMOUNT)) and part in reading.free and part is not amount:
        sums = [clauses.any_field(each.of_kind(Kind.AMOUNT), "SUM({})") for each in (part, amount)]
        return grouped(clauses, clauses.grouping(), in_turn("100 * ", separated(sums, " / ")))
    if not reading.conditions:
        groups = clauses.grouping()
        shares = in_turn("SHARE_OF_ALL(", clauses.any_field(amount.of_kind(Kind.AMOUNT)) if amount else "*", ")")
        is_plain_share = cue.of(reading.cue_text) != "rate" and len(reading.free) == len(groups) + bool(amount)
        return grouped(clauses, groups, shares) if groups and is_plain_share else NOTHING
    beside = [each for each in reading.conditions if each.end + 1 == cue.start]
    counted = (beside or reading.conditions)[-1]
    others = [each for each in reading.conditions if each is not counted]
    return grouped(
        clauses, clauses.grouping(), in_turn("SHARE(", of, clauses.all_of([counted]), ")"), conditions=others
    )


def _correlation(clauses: Clauses) -> Pattern:
    amounts = [
        clauses.any_field(each.of_kind(Kind.AMOUNT)) for each in clauses.reading.free if each.of_kind(Kind.AMOUNT)
    ]
    pair = in_turn("CORR(", separated(amounts, ", "), ")") if len(amounts) == 2 else NOTHING
    return grouped(clauses, clauses.grouping(), pair)


def _percentile(clauses: Clauses) -> Pattern:
    amounts = [
        field for each in clauses.reading.free if each not in clauses.groups() for field in each.of_kind(Kind.AMOUNT)
    ]
    measure = clauses.any_field(amounts, f"QUANTILE_CONT({{}}, {clauses.reading.numbers.percentile})")
    return grouped(clauses, clauses.grouping(), measure)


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
    return grouped(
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
    template = (
        "MIN({0}), MAX({0}), MAX({0}) - MIN({0})" if cue.of(reading.cue_text) == "range" else "MAX({0}) - MIN({0})"
    )
    return grouped(clauses, clauses.grouping(), clauses.any_field(mention.of_kind(Kind.AMOUNT), template))
