"""The conditions that a question sets by numbers, flags, blanks and absences."""

import re
from dataclasses import replace
from decimal import Decimal
from itertools import combinations

from tallyclaw.evidence.figures.words import Span
from tallyclaw.guided import english
from tallyclaw.guided.conditions import Bound, Condition, Test
from tallyclaw.guided.fields import Field, Kind, columns_of, date_part, yes_and_no
from tallyclaw.guided.joins import links_among
from tallyclaw.guided.mentions import Mention
from tallyclaw.guided.question import blanked, ends_with
from tallyclaw.guided.reading import CannotAnswer, Reading, Threshold
from tallyclaw.quoting import quote_name

_NUMBERS = (Kind.AMOUNT, Kind.CODE)
_YEAR = re.compile(r"(1[89]|20)\d\d( AND \d{4})?")
_OF_A_THRESHOLD = english.STATISTICS | {"MAX": english.HIGHEST, "MIN": english.LOWEST}
_SETS_A_FLAG = re.compile(
    r"\b(who|that|with|without|by|are|is|were|have|has|had|do|did|not|non|many|of|more|rate)\W+(\w+\W+){0,2}$"
)


def add_filters(reading: Reading) -> None:
    reading.conditions = [with_context(reading, condition) for condition in reading.conditions]
    for bound in reading.numbers.bounds:
        _add_bound(reading, bound)
    _add_above_average(reading)
    _add_signs(reading)
    _add_blanks(reading)
    _add_flags(reading)
    _add_absence(reading)


def with_context(reading: Reading, condition: Condition) -> Condition:
    """Narrowed to the column that is named beside it, and negated if the words before it say so."""
    question = reading.question
    beside = [each for each in reading.mentions if _columns(each.fields) & _columns(condition.fields)]
    if nearest := min(beside, key=lambda mention: question.distance(mention, condition), default=None):
        tests = tuple(test for test in condition.tests if _columns([test.field]) & _columns(nearest.fields))
        is_near = question.distance(nearest, condition) <= 3
        if is_near and not _is_asked_for(reading, nearest):
            reading.tied.append(nearest)
        condition = replace(condition, tests=tests) if is_near or nearest.is_whole else condition
    return condition.negated() if _take_negation(reading, condition, 3) else condition


def _columns(fields: list[Field] | tuple[Field, ...]) -> set[tuple[str, str]]:
    return {(field.table.name, field.column.name) for field in fields}


def _is_asked_for(reading: Reading, mention: Mention) -> bool:
    return reading.question.before(mention, 1).strip() in ("by", "per", "each") and mention.start > max(
        (condition.start for condition in reading.conditions), default=0
    )


def _take_negation(reading: Reading, span: Span, within: int) -> bool:
    """A negation counts once, for the nearest thing after it."""
    for negation in reversed(reading.cues(english.NEGATION)):
        gap = reading.cue_text[negation.end : span.start]
        others = [*reading.conditions, *(place for place, _ in reading.named_tables[1:])]
        is_blocked = "," in gap or any(negation.end <= each.start < span.start for each in others)
        if negation.end <= span.start and not is_blocked and reading.question.distance(negation, span) <= within:
            reading.cue_text = blanked(reading.cue_text, [negation], "§")
            return True
    return False


def _add(reading: Reading, span: Span, tests: list[Test], about: Mention | None) -> None:
    condition = Condition(span.start, span.end, tuple(tests))
    reading.conditions.append(condition.negated() if _take_negation(reading, condition, 2) else condition)
    reading.tied += [about] if about else []


def _add_bound(reading: Reading, bound: Bound) -> None:
    following, preceding = reading.after(bound, 0, *_NUMBERS), reading.before(bound, 3, *_NUMBERS)
    is_beside = preceding is not None and reading.question.distance(preceding, bound) <= 1
    if _is_a_year(reading, bound, preceding if is_beside else None) and (years := _years(reading)):
        about = reading.before(bound, 1, Kind.TIME, Kind.CODE)
        is_its_name = about is not None and bool(_columns(about.fields) & _columns(years))
        _add(reading, bound, _tests(years, bound), about if is_its_name else None)
        return
    # In "age above 30 years", "years" is a unit, though some column has that word.
    if following and (following.overlaps(bound) or following.is_whole or not is_beside):
        mention: Mention | None = following
    elif _counts_things(reading, bound):
        reading.thresholds.append(Threshold(bound, "COUNT", reading.after(bound, 2)))
        return
    else:
        farther = reading.after(bound, 4, *_NUMBERS) or reading.before(bound, 20 * bound.is_stated, *_NUMBERS)
        mention = preceding or _age_of_people(reading, bound) or farther
    if mention is None:
        raise CannotAnswer("I cannot tell which column a number in it is about.")
    if function := _take_statistic(reading, mention):
        reading.thresholds.append(Threshold(bound, function, mention))
        reading.tied.append(mention)
    else:
        fields = mention.of_kind(*_NUMBERS)
        _add(reading, bound, _tests(fields, _in_the_columns_scale(reading, bound, fields[0])), mention)


def _in_the_columns_scale(reading: Reading, bound: Bound, field: Field) -> Bound:
    """20% is 0.2 in a column of fractions."""
    is_percent = bound.of(reading.question.folded).endswith(("%", "percent"))
    if not (is_percent and field.is_column and (field.glance(reading.catalog).maximum or 0) <= 1):
        return bound
    return replace(bound, operand=re.sub(r"[\d.]+", lambda number: f"{Decimal(number[0]) / 100:f}", bound.operand))


def _tests(fields: list[Field], bound: Bound) -> list[Test]:
    return [Test(field, bound.operator, bound.operand) for field in fields]


def _is_a_year(reading: Reading, bound: Bound, beside: Mention | None) -> bool:
    """As in "sales in 2023" and "sales before 2023", but not "sales above 2023"."""
    question = reading.question
    words = f"{question.before(bound, 1)}{bound.of(question.folded)}"
    is_compared = beside is not None and (
        bound.is_stated or beside.of_kind(Kind.CODE) or words.startswith(("is ", "of "))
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
            is_its_own = function != "COUNT" and reading.after(cue, 2, *_NUMBERS) is mention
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
    is_before_name = reading.table_after(bound, 0) or reading.after(bound, 0, Kind.TEXT)
    return bound.is_stated and bool(is_before_noun or is_before_name or bound.of(folded).endswith(("once", "twice")))


def _years(reading: Reading) -> list[Field]:
    fields = [field for table in reading.tables for field in columns_of(table)]
    years = [field for field in fields if "year" in field.words and field.kind is Kind.CODE]
    years += [date_part(field, "year") for field in fields if field.kind is Kind.TIME]
    named = _columns([field for mention in reading.mentions for field in mention.fields])
    return [year for year in years if _columns([year]) & named] or years


def _add_above_average(reading: Reading) -> None:
    cue = reading.cue(english.ABOVE_AVERAGE) or _span(english.ABOVE_AVERAGE.search(reading.question.folded))
    if cue and (mention := reading.after(cue, 0, Kind.AMOUNT) or reading.before(cue, 3, Kind.AMOUNT)):
        operator = "<" if english.LESSER.match(cue.of(reading.question.folded)) else ">"
        reading.cue_text = blanked(reading.cue_text, [cue], "§")
        reading.tied += [each for each in reading.mentions if each.fields == mention.fields and each is not mention]
        _add(reading, cue, [Test(field, operator, "AVERAGE") for field in mention.of_kind(Kind.AMOUNT)], mention)


def _add_signs(reading: Reading) -> None:
    for operator, pattern in english.SIGNS.items():
        for cue in reading.cues(pattern):
            if mention := reading.after(cue, 0, Kind.AMOUNT) or reading.before(cue, 2, Kind.AMOUNT):
                _add(reading, cue, [Test(field, operator, "0") for field in mention.of_kind(Kind.AMOUNT)], mention)


def _span(found: re.Match[str] | None) -> Span | None:
    return Span(*found.span()) if found else None


def _add_blanks(reading: Reading) -> None:
    for pattern, operator in ((english.FILLED, "IS NOT"), (english.BLANK, "IS")):
        for cue in reading.cues(pattern):
            if mention := reading.after(cue, 1) or reading.before(cue, 2):
                reading.cue_text = blanked(reading.cue_text, [cue], "§")
                is_subject = mention is reading.mentions[0] and reading.cue(english.DISTINCT)
                _add(
                    reading,
                    cue,
                    [Test(field, operator, "NULL") for field in mention.fields],
                    None if is_subject else mention,
                )
    for cue in reading.cues(re.compile(r"\b(no|without(?: an?| any)?)\b")):
        mention = reading.after(cue, 0, among=reading.free)
        if (
            mention
            and not reading.table_after(cue, 0)
            and not any(yes_and_no(f, reading.catalog) for f in mention.fields)
        ):
            reading.cue_text = blanked(reading.cue_text, [cue], "§")
            _add(reading, cue, [_is_lacking(reading, field) for field in mention.fields], mention)


def _is_lacking(reading: Reading, field: Field) -> Test:
    """ "No tip" is a tip of zero, where the column has no blanks."""
    if field.kind is Kind.AMOUNT and not field.glance(reading.catalog).blanks:
        return Test(field, "=", "0")
    return Test(field, "IS", "NULL")


def _add_flags(reading: Reading) -> None:
    """ "Employees who work overtime" sets a condition. "By overtime" and "the overtime values" do not."""
    for first, second in combinations(reading.free, 2):
        is_compared = not english.YES_OR_NO.search(reading.question.folded) and first.fields == second.fields
        if is_compared and _take_negation(reading, second, 0):
            reading.tied.append(second)
            return
    for mention in reading.free:
        before = reading.question.folded[: mention.start]
        is_group = ends_with(english.GROUPED, before) and not re.search(r"ed by $", before)
        is_rate = any(reading.question.distance(cue, mention) <= 3 for cue in reading.cues(english.SHARE))
        if not (is_rate or (_SETS_A_FLAG.search(before) and not is_group and not reading.cue(english.DISTINCT))):
            continue
        flags = [(field, literals) for field in mention.fields if (literals := yes_and_no(field, reading.catalog))]
        if (
            flags
            and not is_group
            and not _columns(mention.fields) & _columns([f for c in reading.conditions for f in c.fields])
        ):
            is_negated = _take_negation(reading, mention, 2)
            tests = tuple(Test(field, "=", literals[is_negated]) for field, literals in flags)
            reading.conditions.append(Condition(mention.start, mention.end, tests))
            reading.tied.append(mention)


def _add_absence(reading: Reading) -> None:
    """ "Products without orders": rows that no row of another table refers to."""
    for cue in reading.cues(english.NEGATION):
        absent, subject = reading.table_after(cue, 3), reading.tables[0]
        if absent is None or absent is subject:
            continue
        links = [way for link in links_among(reading.catalog, reading.tables) for way in (link, link.reversed())]
        links = [link for link in links if link.table is subject]
        if not (link := next((each for each in links if each.other is absent), links[0] if len(links) == 1 else None)):
            continue
        if any(field.table is not subject for condition in reading.conditions for field in condition.fields):
            raise CannotAnswer("It sets a condition on rows that must be absent, which takes a larger model.")
        key = next(field for field in columns_of(subject) if field.label.lower() == link.column.lower())
        column = quote_name(link.other_column)
        others = f"(SELECT {column} FROM {quote_name(link.other.name)} WHERE {column} IS NOT NULL)"
        reading.conditions.append(Condition(cue.start, cue.end, (Test(key, "NOT IN", others),)))
        reading.cue_text = blanked(reading.cue_text, [cue], "§")
        reading.tables = [table for table in reading.tables if table is not absent]
        reading.named_tables = [(span, table) for span, table in reading.named_tables if table is not absent]
