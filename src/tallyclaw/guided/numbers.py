"""What the numbers in a question are for."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from decimal import Decimal

from tallyclaw.evidence.figures.words import Span
from tallyclaw.guided import english
from tallyclaw.guided.conditions import Bound
from tallyclaw.guided.question import blanked, ends_with

_NUMBER = re.compile(
    r"(?<![\w.,])(?P<digits>(?:(?<!\S)-)?\d{1,3}(?:,\d{3})+(?:\.\d+)?|(?:(?<!\S)-)?\d{1,18}(?:\.\d+)?)"
    r"(?P<ordinal>st|nd|rd|th)?(?:\s?(?P<scale>k|thousand|million|billion)\b|\s?(?P<noon>pm)\b|"
    r"\s?am\b|\s?%| percent\b)?"
    rf"|\b(?P<word>{'|'.join([*english.NUMBERS, *english.ORDINALS])})\b"
)
_LIST = re.compile(r"(?:\d+, )+\d+,? (?:and|or) \d+\b")
_SCALES = {None: 1, "k": 10**3, "thousand": 10**3, "million": 10**6, "billion": 10**9}


@dataclass
class Numbers:
    limit: int | None = None
    limit_at: Span | None = None
    wants_all: bool = False
    skip: int = 0
    """One for "the second highest"."""
    percentile: str | None = None
    """As a fraction."""
    closest_to: str | None = None
    bounds: list[Bound] = field(default_factory=list)


def numbers_in(folded: str, taken: Sequence[Span]) -> Numbers:
    text = re.sub(r"\([^\d()]*\)", lambda aside: " " * len(aside[0]), blanked(folded, taken, "§"))
    numbers, found = Numbers(), list(_NUMBER.finditer(text))
    while found:
        match = found.pop(0)
        before, after, value = text[: match.start()], text[match.end() :], _value(match)
        if found and _is_range(before, text[match.end() : found[0].start()]):
            end = found.pop(0)
            low, high = sorted((value, _value(end)))
            numbers.bounds.append(Bound(match.start(), end.end(), "BETWEEN", f"{low:f} AND {high:f}"))
        elif listed := _LIST.match(text, match.start()):
            items = [match, *(each for each in found if each.end() <= listed.end())]
            del found[: len(items) - 1]
            operand = f"({', '.join(f'{_value(each):f}' for each in items)})"
            numbers.bounds.append(Bound(*listed.span(), "IN", operand, is_stated=False))
        elif before.endswith(" all ") and re.match(r" [a-z§]", after):
            continue
        elif (match["ordinal"] or match["word"] in english.ORDINALS) and not english.OR_MORE.match(after):
            _add_ordinal(numbers, match, after)
        elif ends_with(english.CLOSEST, before):
            numbers.closest_to = f"{value:f}"
        elif bound := _compared(match, before, after):
            numbers.bounds.append(bound)
        elif _is_limit(value, before, after):
            numbers.limit, numbers.limit_at = int(value), Span(*match.span())
        elif match["word"] != "one" or _is_a_count_of_one(before, after):
            numbers.bounds.append(Bound(*match.span(), "=", f"{value:f}", is_stated=False))
    return numbers


def _is_a_count_of_one(before: str, after: str) -> bool:
    """Not the "one" of "which one"."""
    is_had = before.endswith(("with ", "had ", "have ", "has ", "had the "))
    return bool(re.match(r"-[a-z]", after) or (is_had and re.match(r" (?!of|that|with|which|who)[a-z]", after)))


def _add_ordinal(numbers: Numbers, match: re.Match[str], after: str) -> None:
    value = _value(match)
    if english.EXTREME.match(after.lstrip(" -")):
        numbers.skip = max(int(value) - 1, 0)
    elif after.startswith(" percentile") and 0 <= value <= 100:
        numbers.percentile = f"{value / 100:f}"
    elif match["ordinal"] or after.startswith((" class", " grade", " floor")):
        numbers.bounds.append(Bound(*match.span(), "=", f"{value:f}", is_stated=False))


def _value(match: re.Match[str]) -> Decimal:
    if word := match["word"]:
        return Decimal((english.NUMBERS | english.ORDINALS)[word])
    value = Decimal(match["digits"].replace(",", "")) * _SCALES[match["scale"]]
    return value % 12 + 12 if match["noon"] else value


def _is_range(before: str, gap: str) -> bool:
    return gap.strip() in ("to", "-", "through") or (gap.strip() == "and" and before.rstrip(" $€£").endswith("between"))


def _compared(match: re.Match[str], before: str, after: str) -> Bound | None:
    operand = f"{_value(match):f}"
    for operator, pattern in ((">=", english.OR_MORE), ("<=", english.OR_LESS)):
        if found := pattern.match(after):
            return Bound(match.start(), match.end() + found.end(), operator, operand)
    if comparison := comparison_ending(before):
        return Bound(comparison[0], match.end(), comparison[1], operand)
    return None


def comparison_ending(text: str) -> tuple[int, str] | None:
    """Where the comparison that the text ends with starts, and its operator."""
    if found := re.search(r"([<>]=?|=)[ $€£]*$", text):
        return found.start(), found[1]
    if found := re.search(r"\b(\w+) than or equal to $", text):
        return found.start(), "<=" if english.LESSER.match(found[1]) else ">="
    if found := english.BEFORE_A_NOUN.search(text):
        text = text[: found.end(1)]
    for operator, pattern in english.COMPARISONS.items():
        if found := ends_with(pattern, text):
            # The words between "more" and "than" may name the column, so they stay outside the bound.
            is_spread_out = "than" in found[0] and len(found[0].split()) > 2 and operator in "<>"
            return text.rindex("than") if is_spread_out else found.start(), operator
    return None


def _is_limit(value: Decimal, before: str, after: str) -> bool:
    if value != int(value) or not 1 <= value <= 1000 or re.match(r" (?:[b-df-hj-np-tv-z]{1,3}|ghz|mhz)\b", after):
        return False
    is_beside_extreme = ends_with(english.EXTREME, before) or english.EXTREME.match(after.lstrip())
    opens = not before.strip() and english.EXTREME.search(after)
    is_before_a_noun = (opens or ends_with(english.BEFORE_A_LIMIT, before)) and re.match(r" +['\"]?[a-z(§]", after)
    return bool(is_beside_extreme or is_before_a_noun)
