"""Finds the numbers in a text and reads them as they are written."""

import re
from dataclasses import dataclass
from decimal import Decimal
from typing import Literal

from tallyclaw.evidence.figures import vocabulary as words
from tallyclaw.evidence.figures.figure import Format
from tallyclaw.evidence.figures.words import Span

Hedge = Literal["about", "above", "below"]
LOOSEST_ROUNDING = Decimal("0.1")

_MONTH = "|".join(name for names in words.MONTHS for name in names.split())
_DAY = r"(?<![\d.,$])(?:[12]\d|3[01]|0?[1-9])(?![\d%]|[.,]\d)"
_YEAR = r"(?:19|20)\d\d(?![\d%]|[.,]\d)"
_NO_FIGURES = re.compile(
    "|".join((
        r"https?://\S+|\S+\.(?:csv|tsv|xlsx|parquet|jsonl?|png|svg|html|sqlite)\b",
        r"\b\d{4}[-/]\d\d?[-/]\d\d?(?:t[\d:.]+z?)?|\b(?:19|20)\d\d-(?:0[1-9]|1[0-2]|q\d|w\d+)\b",
        r"\b\d\d?/\d\d?/\d{2,4}\b|\b\d\d?\.\d\d?\.\d{4}\b|\b\d+(?:\.\d{1,2}){2,}\b",
        r"(?<![\d.,])\d\d?:\d\d(?::\d\d)?(?!\d|[.,]\d\d?\b)|(?<![\d.,])\d\d?(?:\s?[-–]\s?\d\d?)?\s?(?:[ap]\.?m|uhr|o'clock)\b",
        rf"\b(?:{_MONTH})\.? {_DAY}(?:st|nd|rd|th)?(?:\s?[-–]\s?{_DAY})?(?:,? {_YEAR})?",
        rf"{_DAY}(?:st|nd|rd|th|er|\.)? (?:of )?(?:{_MONTH})\b(?: {_YEAR})?|\b(?:{_MONTH})\.?,? (?:of )?{_YEAR}",
        r"(?<![\d.,])(?:\d{4}\s?年(?:\s?\d\d?\s?月)?|\d\d?\s?月)(?:\s?\d\d?\s?[日号])?|第\s?\d+|(?<![\d.,])\d\d?点",
        r"(?<![\d.,])\d+(?:st|nd|rd|th|er|eme)\b|(?:#|\bno\. ?|\bplatz )\d\d?\b|\b(?:19|20)\d0s\b",
        r"(?m:^[ \t>#]*\(?\d{1,3}(?:[.)](?=\s)|,(?=[\u3400-\u9fff])))",
    ))
)  # fmt: skip
_CODE = re.compile(
    r"```(?:sql|python|py)\b.*?(?:```|$)|```\s*(?:select|with)\b.*?(?:```|$)|`[^`\n]*[a-z]{2}[^`\n]*`", re.I | re.S
)
_TAIL = r"(?:e[+-]\d{1,3}\b)?"
_DIGITS = r"\d{{1,3}}(?:[{spaces}']\d{{3}}(?!\d))+(?:[.,]\d+)?|\d+(?:[.,]\d+)*|(?<![\w.)])\.\d+"
_SYMBOL = r"(?:[$€£¥₹]|\b(?:usd|eur|gbp|chf|cny|rmb))"
_LEAD = re.compile(rf"(?:(?<![\w%)])([-+–]))?(?:({_SYMBOL})\s?(-)?)?$")


@dataclass(frozen=True)
class Numeral(Span):
    """The span is its digits; `whole` also takes in its sign, currency, scale and percent sign."""

    whole: Span
    value: Decimal
    format: Format
    unit: Literal["percent", "points", "times", "currency"] | None
    hedge: Hedge | None
    is_signed: bool
    is_bare: bool
    """Digits and nothing else, as a year or an id is written."""

    @property
    def is_percent(self) -> bool:
        return self.unit in ("percent", "points")

    @property
    def could_count(self) -> bool:
        return self.unit is None and self.value == self.value.to_integral_value() and self.value >= 0

    @property
    def could_be_year(self) -> bool:
        return self.is_bare and 1900 <= self.value <= 2100

    def stands_for(self, exact: Decimal) -> bool:
        """Whether `exact`, rounded as this is written, gives this."""
        step = Decimal(1).scaleb(-self.format.places - self.format.shift)
        off = exact - self.value
        slack = abs(exact).scaleb(-14)
        if abs(off) <= slack:
            return True
        if (self.hedge == "above" and off < 0) or (self.hedge == "below" and off > 0):
            return False
        if abs(off) <= step / 2 + slack:
            return bool(self.value) or self.format.places > 0
        if self.hedge is None or abs(off) > abs(exact) * LOOSEST_ROUNDING:
            return False
        # Only a hedge makes "5,300" a rounding; alone, it claims to be exact.
        if self.format.places == 0:
            step = max(step, Decimal(1).scaleb(int(self.value.normalize().as_tuple().exponent)))
        return abs(off) <= step / 2 if self.hedge == "about" else abs(off) < step


def uses_decimal_comma(folded: str, question: str) -> bool:
    """Settles "1.234" and "1,234": by the text's other numbers, or else by its language."""
    plain = _NO_FIGURES.sub(" ", folded)
    commas, points = (len(re.findall(rf"\d{mark}(?:\d\d?|\d{{4,}})(?![\d]|[.,]\d)", plain)) for mark in (",", r"\."))
    for text in ("", folded, question):
        commas += len(words.DECIMAL_COMMA_LANGUAGE.findall(text))
        points += len(words.DECIMAL_POINT_LANGUAGE.findall(text))
        if commas != points:
            break
    return commas > points


def find_numerals(text: str, folded: str, *, decimal_comma: bool) -> list[Numeral]:
    skipped = [Span(*found.span()) for found in (*_CODE.finditer(text), *_NO_FIGURES.finditer(folded))]
    blanked = list(folded)
    for span in skipped:
        blanked[span.start : span.end] = "\0" * (span.end - span.start)
    # A full-width comma folds to a comma, but is never part of a number.
    searched = "".join("\0" if original in "，、" else char for original, char in zip(text, blanked, strict=True))
    pattern = re.compile("(?:" + _DIGITS.format(spaces="\xa0 " if decimal_comma else "\xa0") + ")" + _TAIL)
    numerals: list[Numeral] = []
    for found in pattern.finditer(searched):
        if numerals and found.start() < numerals[-1].whole.end:
            continue
        for digits in _apart(found, decimal_comma):
            if not _is_in_a_name(text, folded, digits) and (numeral := _read(text, folded, digits, decimal_comma)):
                numerals.append(numeral)
    return numerals


def _apart(found: re.Match[str], decimal_comma: bool) -> list[Span]:
    """ "1,2,3" is three numbers."""
    if _marks(found[0], decimal_comma) is not None:
        return [Span(*found.span())]
    return [
        Span(found.start() + part.start(), found.start() + part.end())
        for part in re.finditer(r"\d+(?:\.\d+)?", found[0])
    ]


def _marks(digits: str, decimal_comma: bool) -> tuple[str, str] | None:
    """The decimal mark and the group mark."""
    digits = digits.partition("e")[0]
    for point, group in ((",", "."), (".", ",")) if decimal_comma else ((".", ","), (",", ".")):
        spacer = next((char for char in digits if char in " \xa0'"), group)
        grouped = rf"[1-9]\d{{0,2}}(?:{re.escape(spacer)}\d{{3}})+|[1-9]\d?(?:,\d\d)+,\d{{3}}" + "(?!)" * (group != ",")
        if re.fullmatch(rf"(?:{grouped}|\d*)(?:{re.escape(point)}\d+)?", digits):
            return point, spacer if spacer in digits else ""
    return None


def _is_in_a_name(text: str, folded: str, digits: Span) -> bool:
    before = folded[max(0, digits.start - 12) : digits.start]
    if re.search(rf"{_SYMBOL}$", before):
        return False
    return bool(
        re.search(r"[a-z]$", before)
        or re.search(r"(?:[^\W_]_|\b[A-Z]{1,6}-)$", text[max(0, digits.start - 8) : digits.start])
        or re.match(r"[a-z]+\d", folded[digits.end : digits.end + 8])
    )


def _read(text: str, folded: str, digits: Span, decimal_comma: bool) -> Numeral | None:
    written = digits.of(folded)
    point, group = _marks(written, decimal_comma) or (".", "")
    number = Decimal((written.replace(group, "") if group else written).replace(point, "."))
    lead = _LEAD.search(folded, max(0, digits.start - 7), digits.start)
    assert lead  # It matches the empty string.
    is_bullet = lead[1] == "-" and not folded[: lead.start()].rpartition("\n")[2].strip() and "\n" in folded
    sign = lead[3] or (None if is_bullet and lead[2] else lead[1])
    power, end = _scale(text, folded, digits.end, has_currency=bool(lead[2]))
    places = -int(number.as_tuple().exponent)
    if (
        power >= 4
        and (rest := re.match(r"(?<![a-z ])(\d{1,4})(千)?(?![\d.])", folded[end:]))
        and not folded[end - 1].isascii()
    ):
        number, places, power = number.scaleb(power) + int(rest[1]) * (1000 if rest[2] else 1), -3 if rest[2] else 0, 0
        end += rest.end()
        digits = Span(digits.start, end)
    unit, end = _unit(folded, end)
    start = lead.start()
    if folded.endswith("百分之", 0, start):
        unit, start = "percent", start - 3
    return Numeral(
        start=digits.start - (sign == "-" and folded[digits.start - 1] == "-"),
        end=digits.end,
        whole=Span(start, end),
        value=number.scaleb(power) * (-1 if sign in ("-", "–") else 1),
        format=Format(places, -power, point, group),
        unit=unit or ("currency" if lead[2] else None),
        hedge=_hedge(folded, start, end),
        is_signed=sign is not None,
        is_bare=written.isdigit() and (start, end) == (digits.start, digits.end),
    )


def _scale(text: str, folded: str, at: int, *, has_currency: bool) -> tuple[int, int]:
    gap = len(folded[at : at + 3]) - len(folded[at : at + 3].lstrip(" \xa0"))
    if (named := words.SCALE.match(folded, at + gap)) and (named[0] != "mm" or has_currency):
        return words.SCALE_WORDS[named[0]], named.end() + (
            named[0] in ("mio", "mrd", "tsd") and folded.startswith(". ", named.end())
        )
    # A lone "m" is metres, unless it is money.
    letter = re.match(r"[MB](?![^\W\d])" if not has_currency else r"[MBmb](?![^\W\d])", text[at + gap : at + gap + 2])
    return ({"m": 6, "b": 9}[letter[0].lower()], at + gap + 1) if letter else (0, at)


def _unit(folded: str, at: int) -> tuple[Literal["percent", "points", "times", "currency"] | None, int]:
    after = at + len(re.match(r"[ \xa0]{0,3}-?(?:(?:de |d')(?=euro|dollar))?", folded[at : at + 16])[0])  # type: ignore[index]
    if found := words.POINTS.match(folded, after):
        return "points", found.end()
    if folded.startswith("%", after):
        return "percent", after + 1
    if found := words.PERCENT.match(folded, after):
        return "percent", found.end()
    if re.match(r"[$€£¥](?!\d)", folded[after : after + 2]):
        return "currency", after + 1
    if found := words.CURRENCY.match(folded, after):
        return "currency", found.end()
    if found := words.TIMES.match(folded, after):
        return "times", found.end()
    return None, at


def _hedge(folded: str, start: int, end: int) -> Hedge | None:
    before = folded[max(0, start - 20) : start].rstrip()
    if before.endswith(("~", "≈")) or re.match(r"\s?(?:左右|or so\b)", folded[end : end + 7]):
        return "about"
    if folded.startswith(("+", "多"), end):
        return "above"
    kinds: dict[Hedge, re.Pattern[str]] = {"above": words.ABOVE, "below": words.BELOW, "about": words.ABOUT}
    return next((kind for kind, pattern in kinds.items() if ends_with(pattern, before.rstrip("."))), None)


def ends_with(pattern: re.Pattern[str], text: str) -> bool:
    text = text.rstrip()
    return any(found.end() == len(text) for found in pattern.finditer(text, max(0, len(text) - 30)))
