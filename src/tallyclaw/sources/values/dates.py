"""Dates and times as people write them: `2025-03-04`, `4.3.25`, `Tue, March 4th 2025 1:05 PM`, `2025年3月4日`."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date

from tallyclaw.quoting import quote_text
from tallyclaw.sources.options import DateOrder

_MONTH_NAMES = (
    "january jan januar jänner janvier janv enero ene gennaio gen janeiro januari",
    "february feb februar février févr fév febrero febbraio fevereiro fev februari",
    "march mar märz mär mrz mars marzo março maart mrt",
    "april apr avril avr abril abr aprile",
    "may mai mayo maggio mag maio mei",
    "june jun juni juin junio giugno giu junho",
    "july jul juli juillet juil julio luglio lug julho",
    "august aug août agosto ago augustus",
    "september sep sept septembre septiembre settembre set setembro",
    "october oct oktober okt octobre octubre ottobre ott outubro out",
    "november nov novembre noviembre novembro",
    "december dec dezember dez décembre déc diciembre dic dicembre dezembro",
)
MONTHS = {name: number for number, names in enumerate(_MONTH_NAMES, 1) for name in names.split()}
_FILLER = re.compile(r"st|nd|rd|th|er|of|de|(mon|tues?|wed(nes)?|thu(rs?)?|fri|sat(ur)?|sun)(day)?")
_COUNTERS = "年月日년월일"
_CLOCK = r"[0-9]{1,2}:[0-9]{2}(?P<seconds>:[0-9]{2}(?P<fraction>[.,][0-9]{1,9})?)?(?P<half> ?[AaPp][Mm])?"
_TIME = re.compile(_CLOCK)
_MOMENT = re.compile(rf"(?P<day>.+?)(?:(?P<join>T|,? +(?:at )?){_CLOCK}(?P<zone> ?(?:Z|UTC|GMT|[-+][0-9:]{{2,5}}))?)?")
_PIECE = re.compile(r"[0-9]+|[^\W\d_]+|.", re.DOTALL)


@dataclass(frozen=True)
class Moment:
    readings: dict[DateOrder | None, tuple[str, date]]
    """Its strptime format and its day, for each order that gives a real day. None where order is no question."""
    words: dict[str, str]
    """What to replace in the cell first: month names by `<number>`, weekdays and the like by nothing."""
    has_time: bool
    has_zone: bool
    has_short_year: bool
    is_dotted: bool

    def reading(self, order: DateOrder) -> tuple[str, date] | None:
        return self.readings.get(None) or self.readings.get(order)


def spelled_moment(text: str) -> Moment | None:
    if not 6 <= len(text) <= 60 or not (match := _MOMENT.fullmatch(text)):
        return None
    template, numbers, words, month = "", [], {}, 0
    for piece in _PIECE.findall(match["day"]):
        if piece.isascii() and piece.isdigit():
            template += "{}"
            numbers.append(piece)
        elif piece.lower() in MONTHS and not month:
            month = MONTHS[piece.lower()]
            template += "<%m>"
            words[piece] = f"<{month}>"
        elif _FILLER.fullmatch(piece.lower()):
            words[piece] = ""
        elif piece in f" ./-,{_COUNTERS}":
            template += piece
        else:
            return None
    clock = match["join"] + _clock_format(match) + _zone_format(match["zone"] or "") if match["join"] else ""
    readings = {
        order: (template.format(*codes).lstrip() + clock, day)
        for order, roles in _roles(template, numbers, has_month=bool(month)).items()
        if (day := _day(dict(zip(roles, numbers, strict=True)), month))
        if (codes := [f"%{'Y' if len(number) == 4 else role}" for role, number in zip(roles, numbers, strict=True)])
    }
    if not readings:
        return None
    has_short_year = all(len(number) < 4 for number in numbers)
    return Moment(readings, words, bool(clock), bool(match["zone"]), has_short_year, "{}." in template)


def _roles(template: str, numbers: list[str], *, has_month: bool) -> dict[DateOrder | None, str]:
    if len(numbers) != 3 - has_month:
        return {}
    if has_month:
        return {None: "yd" if len(numbers[0]) == 4 else "dy"}
    if not re.search(rf"{{}}([-/.]) ?{{}}\1 ?{{}}|[{_COUNTERS}]", template):
        return {}
    if len(numbers[0]) == 4:
        return {None: "ymd"}
    # Such as the version 1.2.10.
    if "{}." in template and len("".join(numbers)) < 6:
        return {}
    return {"dmy": "dmy", "mdy": "mdy", "ymd": "ymd"}


def _day(parts: dict[str, str], month: int) -> date | None:
    year = parts["y"]
    if len(year) not in (2, 4) or len(parts["d"]) > 2 or len(parts.get("m", "")) > 2:
        return None
    try:
        century = 0 if len(year) == 4 else 1900 if year >= "69" else 2000
        return date(century + int(year), month or int(parts["m"]), int(parts["d"]))
    except ValueError:
        return None


def _clock_format(match: re.Match[str]) -> str:
    fraction = match["fraction"] or ""
    seconds = ":%S" * bool(match["seconds"]) + (fraction and fraction[0] + ("%f" if len(fraction) <= 7 else "%n"))
    return f"%I:%M{seconds}{match['half'][:-2]}%p" if match["half"] else f"%H:%M{seconds}"


def _zone_format(zone: str) -> str:
    return re.sub(r"[-+].*", "%z", zone)


def moment_type(moments: Sequence[Moment]) -> str:
    if any(moment.has_zone for moment in moments):
        return "TIMESTAMP WITH TIME ZONE"
    return "TIMESTAMP" if any(moment.has_time for moment in moments) else "DATE"


def moment_sql(cell: str, moments: Sequence[Moment], order: DateOrder) -> str:
    """Converts a cell that is spelled as these moments are, and gives NULL for any other."""
    words = {word: replacement for moment in moments for word, replacement in moment.words.items()}
    for word in sorted(words, key=len, reverse=True):
        cell = f"replace({cell}, {quote_text(word)}, {quote_text(words[word])})"
    # %Y would take 25 for the year 25, so formats with %y go first, and such a year is no fit.
    formats = {reading[0] for moment in moments if (reading := moment.reading(order))}
    kind, ordered = moment_type(moments), sorted(formats, key=lambda each: ("%y" not in each, each))
    parsed = parsed_sql(cell, ordered, kind)
    if formats <= {"%Y-%m-%d", "%Y-%m-%d %H:%M:%S"} and not words:
        return f"CASE WHEN {cell} LIKE '____-%' THEN {parsed} END"
    return f"nullif(greatest({parsed}, '0100-01-01'), '0100-01-01')"


def parsed_sql(cell: str, formats: Sequence[str], kind: str) -> str:
    """One call for each format: given a list, DuckDB carries one row's zone over to the next row."""
    return f"coalesce({', '.join(f'try_strptime({cell}, {quote_text(each)})::{kind}' for each in formats)})"


def time_format(text: str) -> str | None:
    """For a time of day with no date."""
    match = _TIME.fullmatch(text)
    return _clock_format(match) if match and int(text.partition(":")[0]) < 24 else None
