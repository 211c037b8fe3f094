"""Numbers as people write them: `1.234,50 €`, `(300.00)`, `12%`, `5 kg`."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

from tallyclaw.quoting import quote_text
from tallyclaw.sources.options import DecimalMark

LONGEST_COUNT = 15
"""A spreadsheet keeps no more digits than this, so a longer run of them is an id."""
MOST_SURROUNDINGS = 24

CURRENCY = (
    r"[A-Z]{0,3}[$€£¥₹₩₽₺₪฿₫₴₦￥]|USD|EUR|GBP|CHF|JPY|CNY|RMB|INR|CAD|AUD|NZD|HKD|SGD|SEK|NOK|DKK|PLN|CZK|HUF|BRL|MXN|ZAR"
    r"|Fr\.|kr\.?|zł|Kč|Rs\.?|元|円|원"
)
UNIT = (
    r"[mk]?g|lbs?|oz|[ckm]?m|m[²³]|km²|km/h|mph|mi|ft|m?[lL]|hrs?|h|min|ms|sec|days?|pcs|°[CF]?|k?Wh|MWh|[kM]W|[KMGT]B"
)
_GAPS = " \xa0\u202f\u2009"
_MINUS = "-−–"
_NUMBER = re.compile(
    rf"(?P<before>\(?[{_GAPS}]?[{_MINUS}+]?[{_GAPS}]?(?P<leading>{CURRENCY})?[{_GAPS}]*[{_MINUS}(]?)"
    rf"(?P<digits>(?:[0-9][0-9.,'’{_GAPS}]*|\.[0-9]*)?[0-9]\.?)(?P<exponent>e[-+]?[0-9]{{1,3}}|E[-+][0-9]{{1,3}})?"
    rf"(?P<after>[{_MINUS})]?[{_GAPS}]?(?:(?P<trailing>{CURRENCY})|(?P<unit>{UNIT})|(?P<percent>%))?[{_MINUS})]?)"
)
_MARKS: dict[DecimalMark, tuple[str, str]] = {"point": (".", ","), "comma": (",", ".")}
_WHOLE = "0|[1-9][0-9]*"
_AS_SHAPE = str.maketrans("23456789", "11111111")


@dataclass(frozen=True)
class Digits:
    """A number's digits, read with one decimal mark."""

    whole: int
    places: int
    grouping: str


@dataclass(frozen=True)
class Number:
    before: str
    after: str
    currency: str
    unit: str
    is_percent: bool
    has_exponent: bool
    readings: dict[DecimalMark, Digits]

    @property
    def is_ambiguous(self) -> bool:
        return len(set(self.readings.values())) > 1


def spelled_number(text: str) -> Number | None:
    return _number_of_shape(text.translate(_AS_SHAPE)) if len(text) < 80 else None


@lru_cache(maxsize=4096)
def _number_of_shape(shape: str) -> Number | None:
    if not (match := _NUMBER.fullmatch(shape)):
        return None
    around = match["before"] + match["after"]
    signs = sum(char in f"{_MINUS}+(" for char in around)
    if signs > 1 or around.count("(") != around.count(")") or (match["leading"] and match["trailing"]):
        return None
    readings = {mark: digits for mark in _MARKS if (digits := _digits(match["digits"], *_MARKS[mark]))}
    if not readings:
        return None
    currency, unit = match["leading"] or match["trailing"] or "", match["unit"] or ""
    return Number(
        match["before"], match["after"], currency, unit, bool(match["percent"]), bool(match["exponent"]), readings
    )


def _digits(text: str, mark: str, other: str) -> Digits | None:
    whole, _, fraction = text.partition(mark)
    grouping = "".join(set(whole) - set("01"))
    if len(grouping) > 1 or grouping not in f"{other}'’{_GAPS}" or fraction.strip("01"):
        return None
    # "1." is a list's numbering or a German ordinal more often than a number.
    if text.endswith(".") or (whole and not re.fullmatch(_whole_pattern(grouping), whole)):
        return None
    return Digits(len(whole) - whole.count(grouping or "_"), len(fraction), grouping)


def _whole_pattern(grouping: str) -> str:
    if not grouping:
        return _WHOLE
    mark = f"[{grouping}]"
    in_lakhs = r"|[1-9][0-9]?(?:,[0-9]{2})+,[0-9]{3}" * ("," in grouping)
    return rf"{_WHOLE}|[1-9][0-9]{{0,2}}(?:{mark}[0-9]{{3}})+{in_lakhs}"


def is_code(text: str) -> bool:
    """Digits that would lose something as a number: a leading zero, a dialling plus, or the last of very many."""
    return re.fullmatch(rf"0[0-9]+|\+[0-9]{{8,}}|[0-9]{{{LONGEST_COUNT + 1},}}", text) is not None


def is_negative(before: str, after: str) -> bool:
    return any(char in f"{_MINUS}(" for char in before + after)


def number_type(numbers: Sequence[Number], mark: DecimalMark, *, is_money: bool) -> str:
    """Money, and whatever could be money, is DECIMAL, which sums exactly."""
    places = max(number.readings[mark].places for number in numbers)
    whole = max(number.readings[mark].whole for number in numbers)
    if any(number.is_percent or number.has_exponent for number in numbers) or whole + places > 18:
        return "DOUBLE"
    if not places:
        return "BIGINT"
    is_money = is_money or any(number.currency for number in numbers)
    return f"DECIMAL(18,{places})" if places <= (4 if is_money else 2) else "DOUBLE"


def number_sql(cell: str, numbers: Sequence[Number], mark: DecimalMark, kind: str) -> str:
    """Converts a cell that is spelled as these numbers are, and gives NULL for any other."""
    grouping = "".join(sorted({number.readings[mark].grouping for number in numbers}))
    digits = _digits_pattern(mark, grouping, kind)
    # A bare minus is left for the cast to read, so that plain numbers take one match.
    surroundings = Counter(
        ("" if each.before == "-" and not each.after else each.before, each.after) for each in numbers
    )
    is_plain = mark == "point" and not grouping and ("", "") in surroundings
    branches = [f"WHEN {_is_plain(cell, kind)} THEN TRY_CAST({cell} AS {kind})"] * is_plain
    for (before, after), _ in surroundings.most_common(MOST_SURROUNDINGS):
        pattern = f"{_literal(before)}{digits}{_literal(after)}" if before or after else f"-?{digits}"
        bare = f"{cell}[{len(before) + 1}:{-len(after) - 1}]" if before or after else cell
        for char in grouping:
            bare = f"replace({bare}, {quote_text(char)}, '')"
        if mark == "comma":
            bare = f"replace({bare}, ',', '.')"
        # As an exponent, because 7 / 100 is not the float nearest to 0.07.
        value = f"TRY_CAST({bare}{' || ' + quote_text('e-2') if '%' in after else ''} AS {kind})"
        branches.append(
            f"WHEN regexp_full_match({cell}, {quote_text(pattern)}) THEN {'-' * is_negative(before, after)}{value}"
        )
    return f"CASE {' '.join(branches)} END"


def _is_plain(cell: str, kind: str) -> str:
    """Lets most cells skip the pattern, which takes several times as long. A cast alone would round, and take 007."""
    if kind == "DOUBLE":
        return f"{cell} BETWEEN '1' AND ':' OR prefix({cell}, '0.') OR {cell} BETWEEN '-0' AND '-:'"
    is_short = f" AND strlen({cell}) <= {LONGEST_COUNT}" * (kind == "BIGINT")
    return f"prefix(TRY_CAST({cell} AS {kind})::VARCHAR, {cell}){is_short}"


def _digits_pattern(mark: DecimalMark, grouping: str, kind: str) -> str:
    whole, point = _whole_pattern(grouping), f"[{_MARKS[mark][0]}]"
    if kind == "DOUBLE":
        return rf"(?:(?:{whole})(?:{point}[0-9]+)?|{point}[0-9]+)(?:e[-+]?[0-9]{{1,3}}|E[-+][0-9]{{1,3}})?"
    if kind == "BIGINT":
        return f"(?:{whole.replace('[0-9]*', f'[0-9]{{0,{LONGEST_COUNT - 1}}}')})"
    fraction = f"{point}[0-9]{{1,{kind[-2]}}}"
    return f"(?:(?:{whole})(?:{fraction})?|{fraction})"


def _literal(text: str) -> str:
    return re.sub(r"[$().+]", r"[\g<0>]", text)
