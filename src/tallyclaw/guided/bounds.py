"""The conditions that a question sets by numbers."""

import re
from dataclasses import replace
from decimal import Decimal

from tallyclaw.evidence.figures.words import Span
from tallyclaw.guided import english
from tallyclaw.guided.conditions import Bound, Others, Test
from tallyclaw.guided.fields import Field, Kind, clocks, columns_of, date_part, typed_columns
from tallyclaw.guided.filters import add_condition, columns_in
from tallyclaw.guided.likeness import likeness
from tallyclaw.guided.lists import count_of_items, holds_lists
from tallyclaw.guided.mentions import Mention, is_of_rows
from tallyclaw.guided.question import blanked
from tallyclaw.guided.reading import CannotAnswer, Reading, Threshold

_NUMBERS = (Kind.AMOUNT, Kind.CODE)
_YEAR = re.compile(r"\(?(1[89]|20)\d\d( AND \d{4}|(, \d{4})+\))?")
_ON_THE_CLOCK = re.compile(r"\d ?[ap]m$")
_MONEY = re.compile(r"[$€£]|\b(?:dollars|euros|usd|eur|gbp)\b")
_OF_A_THRESHOLD = english.STATISTICS | {"MAX": english.HIGHEST, "MIN": english.LOWEST}
_LEADS_TO_A_BOUND = re.compile(r"\W*(?:(?:of|is|was|are|were|that is|that are) )?")
_ENDS_A_PHRASE = re.compile(r"[,.?]|\b(?:and|or|but|in|for|on|at|by|with|who|that|have|has|are|is)\b")


def add_bound(reading: Reading, bound: Bound) -> None:
    folded = reading.question.folded
    following, preceding = _beside(reading, bound)
    is_beside = preceding is not None and reading.question.distance(preceding, bound) <= 1
    is_its_own = preceding is not None and _LEADS_TO_A_BOUND.fullmatch(folded, preceding.end, bound.start) is not None
    has_a_unit = bound.is_stated and following and following.start == bound.end + 1 and following.of_kind(Kind.AMOUNT)
    listed = reading.after(bound, 1, Kind.TEXT)
    if english.YES_OR_NO.search(folded) and re.search(r"(?:%|percent) of $", folded[: bound.end + len(" of ")]):
        reading.thresholds.append(Threshold(bound, "SHARE", None))
    elif listed and bound.is_stated and holds_lists(listed.fields[0], reading.catalog):
        add_condition(reading, bound, _tests([count_of_items(listed.fields[0])], bound), listed)
    elif _ON_THE_CLOCK.search(bound.of(folded)) and not is_beside and (hours := _hours(reading)):
        add_condition(reading, bound, _tests(hours, replace(bound, operator=_from_then_on(bound))), None)
    elif not is_its_own and (ids := _ids(reading, bound)):
        add_condition(reading, bound, _tests(ids, bound), None)
    elif not has_a_unit and _is_a_year(reading, bound, preceding if is_beside else None) and (years := _years(reading)):
        about = reading.before(bound, 1, Kind.TIME, Kind.CODE)
        is_its_name = about is not None and bool(columns_in(about.fields) & columns_in(years))
        add_condition(reading, bound, _tests(years, bound), about if is_its_name else None)
    # In "age above 30 years", "years" is a unit, though some column has that word.
    elif following and (following.overlaps(bound) or following.is_whole or not is_beside):
        _add_on(reading, bound, following)
    elif not is_its_own and _counts_things(reading, bound) and not _is_beyond_any_count(reading, bound):
        reading.thresholds.append(Threshold(bound, "COUNT", reading.after(bound, 2)))
    else:
        farther = reading.after(bound, 4, *_NUMBERS) or reading.before(bound, 20 * bound.is_stated, *_NUMBERS)
        implied = _age_of_people(reading, bound) or farther or _price(reading, bound) or _only_fitting(reading, bound)
        _add_on(reading, bound, preceding or implied)


def _beside(reading: Reading, bound: Bound) -> tuple[Mention | None, Mention | None]:
    """The numbers' columns that are named after it and before it."""
    preceding = reading.before(bound, 3, *_NUMBERS)
    is_beside = preceding is not None and reading.question.distance(preceding, bound) <= 1
    following = reading.after(bound, 0, *_NUMBERS)
    is_sure = following is not None and not is_beside
    if not (following or is_beside or reading.table_after(bound, 0)):
        following = reading.after(bound, 1, Kind.AMOUNT)
    is_cut_off = (
        following and not is_sure and _ENDS_A_PHRASE.search(reading.question.folded, bound.end, following.start)
    )
    return None if is_cut_off else following, preceding


def _add_on(reading: Reading, bound: Bound, mention: Mention | None) -> None:
    if mention is None:
        raise CannotAnswer("I cannot tell which column a number in it is about.")
    if function := _take_statistic(reading, mention):
        reading.thresholds.append(Threshold(bound, function, mention))
        reading.tied.append(mention)
    else:
        fields = mention.of_kind(*_NUMBERS)
        tests = _tests(fields, _in_the_columns_scale(reading, bound, fields[0]))
        is_a_group = reading.question.before(mention, 1).strip() == "each" and bound.operator == "BETWEEN"
        add_condition(reading, bound, tests, None if is_a_group else mention)


def _in_the_columns_scale(reading: Reading, bound: Bound, field: Field) -> Bound:
    """20% is 0.2 in a column of fractions."""
    is_percent = bound.of(reading.question.folded).endswith(("%", "percent"))
    if not (is_percent and field.is_column and (field.glance(reading.catalog).maximum or 0) <= 1):
        return bound
    return replace(bound, operand=re.sub(r"[\d.]+", lambda number: f"{Decimal(number[0]) / 100:f}", bound.operand))


def _is_beyond_any_count(reading: Reading, bound: Bound) -> bool:
    is_about_the_table = re.search(r"\b(?:there|dataset|table|file|total)\b", reading.question.folded)
    return (
        not is_about_the_table
        and (fitting := _only_fitting(reading, bound)) is not None
        and float(bound.operand) > 10 * fitting.fields[0].table.row_count
    )


def _only_fitting(reading: Reading, bound: Bound) -> Mention | None:
    """The one amount of the table that is ever about so large, for "over 30,000" with no column beside it."""
    if not (bound.is_stated and re.fullmatch(r"\d{3,}(?:\.\d+)?", bound.operand)):
        return None
    amounts = [each for each in columns_of(reading.tables[0]) if each.kind is Kind.AMOUNT]
    fitting = [each for each in amounts if 2 * (each.glance(reading.catalog).maximum or 0) >= float(bound.operand)]
    return Mention(bound.start, bound.end, (fitting[0],)) if len(fitting) == 1 else None


def _price(reading: Reading, bound: Bound) -> Mention | None:
    """For "under £20" with no column beside it."""
    is_money = _MONEY.search(reading.question.folded, max(bound.start - 1, 0), bound.end + len(" dollars"))
    prices = [
        each for each in columns_of(reading.tables[0]) if each.kind is Kind.AMOUNT and english.PRICES & {*each.words}
    ]
    return Mention(bound.start, bound.end, tuple(prices)) if is_money and prices else None


def _ids(reading: Reading, bound: Bound) -> list[Field]:
    """For "patient 1234"."""
    noun = [word for word in reading.question.between(0, bound.start) if word.word != "number"][-1:]
    if bound.is_stated or not (noun and bound.operand.isdecimal()):
        return []
    if not is_of_rows(noun[0], reading.tables[0]) or noun[0].of(reading.question.folded).endswith("s"):
        return []
    ids = [
        each
        for each in columns_of(reading.tables[0])
        if each.kind is Kind.CODE and each.words[-1:] == ("id",)
        if ((profile := each.glance(reading.catalog)).minimum or 0) <= int(bound.operand) <= (profile.maximum or 0)
    ]
    named = [each for each in ids if any(likeness(noun[0].word, word) for word in each.words)]
    return named or [each for each in ids if each.is_mostly_distinct(reading.catalog)]


def _hours(reading: Reading) -> list[Field]:
    fields = typed_columns(reading.tables[0], reading.catalog)
    named = [each for each in fields if each.words[-1:] == ("hour",) and each.kind is Kind.CODE]
    return named or [date_part(each, "hour") for each in clocks(fields, reading.catalog)]


def _from_then_on(bound: Bound) -> str:
    """Half past five is after 5 pm."""
    return ">=" if bound.operator == ">" else bound.operator


def _tests(fields: list[Field], bound: Bound) -> list[Test]:
    return [Test(field, bound.operator, bound.operand) for field in fields]


def _is_a_year(reading: Reading, bound: Bound, beside: Mention | None) -> bool:
    """As in "sales in 2023" and "sales before 2023", but not "sales above 2023"."""
    question = reading.question
    words = f"{question.before(bound, 1)}{bound.of(question.folded)}"
    could_be_so_large = beside is not None and any(
        not each.is_column or (each.glance(reading.catalog).maximum or 0) > 200 for each in beside.of_kind(*_NUMBERS)
    )
    is_compared = (
        beside is not None
        and could_be_so_large
        and (bound.is_stated or beside.of_kind(Kind.CODE) or words.startswith(("is ", "of ")))
    )
    return _YEAR.fullmatch(bound.operand) is not None and (not is_compared or english.OF_TIME.search(words) is not None)


def _age_of_people(reading: Reading, bound: Bound) -> Mention | None:
    """ "Children under 10"."""
    ages = [field for table in reading.tables for field in columns_of(table) if field.words == ("age",)]
    is_of_age = bound.of(reading.question.folded).startswith(("under", "over"))
    return Mention(bound.start, bound.end, tuple(ages)) if ages and is_of_age else None


def _take_statistic(reading: Reading, mention: Mention) -> str | None:
    """The statistic that a bound is on: there is one if the question compares it, and does not ask for it."""
    compares = english.YES_OR_NO.search(reading.question.folded) is not None
    for function, pattern in _OF_A_THRESHOLD.items():
        for cue in reading.cues(pattern):
            has_subject = any(
                each.end <= cue.start for each in [*reading.mentions, *(s for s, _ in reading.named_tables)]
            )
            is_afterthought = (
                reading.question.before(cue, 1).strip() in ("in", "on") and reading.before(cue, 1, *_NUMBERS) is mention
            )
            is_its_own = function != "COUNT" and (is_afterthought or reading.after(cue, 2, *_NUMBERS) is mention)
            if is_its_own and (compares or (has_subject and function in english.STATISTICS)):
                reading.cue_text = blanked(reading.cue_text, [cue], "§")
                return function
    return None


def _counts_things(reading: Reading, bound: Bound) -> bool:
    """As in "more than 100 trips", "at least twice" and "are there exactly 12 lifters?"."""
    folded = reading.question.folded
    words = reading.question.between(bound.end, len(folded))[:1]
    is_before_noun = any(word.word in english.ROW_NOUNS or english.DISTINCT.match(word.word) for word in words)
    if english.YES_OR_NO.search(folded):
        is_a_count = reading.cue(english.STATISTICS["COUNT"]) and not (words or reading.before(bound, 0, *_NUMBERS))
        if is_before_noun or is_a_count or (words and folded.startswith(("are there", "were there"))):
            return True
    is_a_tally = bound.of(folded).endswith(("once", "twice")) or folded[: bound.start].endswith("there are ")
    is_cut_off = _ENDS_A_PHRASE.match(folded[bound.end :].lstrip())
    is_before_name = not is_cut_off and (reading.table_after(bound, 1) or reading.after(bound, 0, Kind.TEXT))
    return bound.is_stated and bool(is_before_noun or is_before_name or is_a_tally)


def _years(reading: Reading) -> list[Field]:
    fields = [field for table in reading.tables for field in typed_columns(table, reading.catalog)]
    years = [field for field in fields if "year" in field.words and field.kind is Kind.CODE]
    years += [date_part(field, "year") for field in fields if field.kind is Kind.TIME]
    named = columns_in([field for mention in reading.mentions for field in mention.fields])
    return [year for year in years if columns_in([year]) & named] or years


def add_above_average(reading: Reading) -> None:
    cue = reading.cue(english.ABOVE_AVERAGE) or _span(english.ABOVE_AVERAGE.search(reading.question.folded))
    if not cue or any(each.overlaps(cue) for each in reading.conditions):
        return
    compares_statistics = english.YES_OR_NO.search(reading.question.folded) and any(
        each.end <= cue.start for name in ("AVG", "MEDIAN") for each in reading.cues(english.STATISTICS[name])
    )
    if not compares_statistics and (
        mention := reading.after(cue, 0, Kind.AMOUNT) or reading.before(cue, 3, Kind.AMOUNT)
    ):
        operator = "<" if english.LESSER.match(cue.of(reading.question.folded)) else ">"
        reading.cue_text = blanked(reading.cue_text, [cue], "§")
        reading.tied += [each for each in reading.mentions if each.fields == mention.fields and each is not mention]
        add_condition(
            reading,
            cue,
            [Test(field, operator, others=Others(field, function="AVG")) for field in mention.of_kind(Kind.AMOUNT)],
            mention,
        )


def add_signs(reading: Reading) -> None:
    for operator, pattern in english.SIGNS.items():
        for cue in reading.cues(pattern):
            if reading.after(cue, 0, Kind.AMOUNT) or reading.before(cue, 2, Kind.AMOUNT):
                add_bound(reading, Bound(cue.start, cue.end, operator, "0"))


def _span(found: re.Match[str] | None) -> Span | None:
    return Span(*found.span()) if found else None
