"""The clauses that say when an autopilot fires and tells: "every Monday", "at 9", "if it falls below 100"."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any
from zoneinfo import available_timezones

from tallyclaw.errors import UsageError

EXAMPLES = (
    'Say, for example, "every Monday at 9", "every weekday at 8:30 Tokyo time", "on the 1st of each month", '
    '"every 2 hours" or "when the file changes".'
)

_WEEK = ("MON", "TUE", "WED", "THU", "FRI", "SAT", "SUN")
_NUMBERS = ("one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten", "eleven", "twelve")
_ORDINALS = ("first", "second", "third", "fourth", "fifth")
PARTS_OF_A_DAY = {"morning": 9, "afternoon": 15, "evening": 18, "night": 21}
PERIODS = {
    "day": "* * *",
    "weekday": "* * MON-FRI",
    "weekend": "* * SAT,SUN",
    "week": "* * MON",
    "month": "1 * *",
    "quarter": "1 1,4,7,10 *",
}
_ZONES = {
    **dict.fromkeys(("my", "our", "local"), ""),
    **dict.fromkeys(("eastern", "et", "est", "edt"), "America/New_York"),
    **dict.fromkeys(("pacific", "pt", "pst", "pdt"), "America/Los_Angeles"),
    **dict.fromkeys(("cet", "cest"), "Europe/Berlin"),
}
_SCALES = {"k": 1e3, "thousand": 1e3, "m": 1e6, "million": 1e6, "bn": 1e9, "billion": 1e9}

DAY = r"(?:mon|tues?|wed(?:nes)?|thu(?:rs?)?|fri|sat(?:ur)?|sun)(?:days?)?"
_AND, _TO = r"(?:,? and |, ?| ?& ?)", r"(?: to | through | ?[-–] ?)"
COUNT = rf"(?:\d{{1,2}}|{'|'.join(_NUMBERS)})"
_NTH = rf"(?P<nth>\d{{1,2}}(?:st|nd|rd|th)|last|{'|'.join(_ORDINALS)})(?: (?P<weekday>{DAY})| day)?"
PART = rf"(?P<part>{'|'.join(PARTS_OF_A_DAY)})s?"
_CLOCK = rf"(?:noon|midday|midnight|{COUNT}(?:[:.]\d\d)?(?: ?[ap]\.?m\.?| o'clock)?)"
_ZONE = r"(?P<zone>[a-z]+(?:/[\w+-]+){1,2}|utc|gmt|[ep][sd]?t|ces?t|[a-z]+(?: [a-z]+)?(?= time))(?: time)?"
_IF = r"(?:(?:but |and )?only |but )?(?:if|when|whenever|once|as soon as|(?:every|each) time)"
_CHANGES = r"(?:changes?|moves?|(?:has|have) (?:changed|moved|been updated)|(?:is|are|gets?) updated)"
_AMOUNT = (
    r"(?P<sign>[-−])?[$€£¥]?(?P<amount>(?:\d{1,3}(?:,\d{3})+|\d+)(?:\.\d+)?) ?(?P<scale>" + "|".join(_SCALES) + ")?%?"
)
_THINGS = r"(?:answer|report|chart|table|figures?|numbers?|one)"
THIS = rf"(?:this|that|it|these|those|the (?:same|last))(?: {_THINGS})?|the report"
POINTS_BACK = re.compile(rf"(?:{THIS}|an update)?", re.IGNORECASE)


@dataclass(frozen=True)
class Clause:
    kind: str
    found: re.Match[str]
    read: Callable[[re.Match[str]], dict[str, Any]]


def peeled(text: str) -> tuple[str, list[Clause]]:
    """Clauses come off both ends, one of a kind, so that a day named in the middle stays part of the question."""
    clauses: list[Clause] = []
    while found := [each for each in _at_an_end(text) if each.kind not in {taken.kind for taken in clauses}]:
        clauses.append(longest := max(found, key=lambda each: len(each.found[0])))
        text = (text[: longest.found.start()] + text[longest.found.end() :]).strip(" ,")
    return text, clauses


def _at_an_end(text: str) -> Iterator[Clause]:
    for kind, pattern, read in _CLAUSES:
        for anchored in (rf"(?<![^ ,])(?:{pattern})$", rf"^(?:{pattern})(?![^ ,])"):
            if found := re.search(anchored, text, re.IGNORECASE | re.ASCII):
                yield Clause(kind, found, read)


def _number(word: str) -> int:
    return _NUMBERS.index(word.lower()) + 1 if word.isalpha() else int(word)


def _part(found: re.Match[str]) -> str | None:
    return found["part"].lower() if found["part"] else None


def _weekdays(found: re.Match[str]) -> dict[str, Any]:
    days: set[int] = set()
    for stretch in re.split(_AND, found["days"].lower()):
        ends = [_WEEK.index(each[:3].upper()) for each in re.findall(DAY, stretch)]
        days |= {(ends[0] + step) % 7 for step in range((ends[-1] - ends[0]) % 7 + 1)}
    return {"days": f"* * {','.join(_WEEK[each] for each in sorted(days))}", "part": _part(found)}


def _period(found: re.Match[str]) -> dict[str, Any]:
    words = re.sub(r"work(?:ing)? ?|business ", "week", found[0].lower()).replace("daily", "day")
    period = max((each for each in PERIODS if each in words), key=len, default="day")
    return {"days": PERIODS[period], "part": _part(found)}


def _day_of_the_month(found: re.Match[str]) -> dict[str, Any]:
    word = found["nth"].lower()
    nth = "L" if word == "last" else str(_ORDINALS.index(word) + 1 if word.isalpha() else int(word[:-2]))
    if not found["weekday"]:
        return {"days": f"{nth} * *"}
    # With its name, the last Friday cannot be written.
    day = _WEEK.index(found["weekday"][:3].upper())
    return {"days": f"* * {(day + 1) % 7}L" if nth == "L" else f"* * {_WEEK[day]}#{nth}"}


def _interval(found: re.Match[str]) -> dict[str, Any]:
    is_half, is_of_minutes = "half" in found[0].lower(), "min" in found[0].lower()
    count = 30 if is_half else _number(found["count"] or "1")
    if not count or (60 if is_half or is_of_minutes else 24) % count:
        raise UsageError(f'"{found[0]}" does not divide {"an hour" if is_of_minutes else "a day"} evenly. {EXAMPLES}')
    step = f"*/{count}" if count > 1 else "*"
    return {"interval": f"{step} *" if is_half or is_of_minutes else f"0 {step}"}


def _clock(found: re.Match[str]) -> dict[str, Any]:
    times = [*map(_time, re.findall(_CLOCK, found["times"].lower()))]
    return {"clock": (*times,), "part": _part(found), "zone": found["zone"] and _zone(found["zone"])}


def _time(words: str) -> tuple[int, int]:
    if not (found := re.match(rf"({COUNT})(?:[:.](\d\d))? ?([ap])?", words)):
        return (0 if words == "midnight" else 12), 0
    hour, minute = _number(found[1]), int(found[2] or 0)
    if minute > 59 or hour > (12 if found[3] else 23):
        raise UsageError(f'"{words}" is no time of day.')
    return (hour % 12 + 12 * (found[3] == "p") if found[3] else hour), minute


def _zone(words: str) -> str:
    """One that is not known is left for the timetable to refuse."""
    wanted = words.lower().replace(" ", "_")
    zones = (each for each in sorted(available_timezones(), key=len) if f"/{each.lower()}".endswith(f"/{wanted}"))
    return _ZONES[wanted] if wanted in _ZONES else next(zones, words)


def _threshold(found: re.Match[str]) -> dict[str, Any]:
    value = float(found["amount"].replace(",", "")) * _SCALES.get((found["scale"] or "").lower(), 1)
    figure = "" if POINTS_BACK.fullmatch(found["figure"]) else re.sub(r"(?i)^(?:the|any) ", "", found["figure"])
    is_below = found["way"].lower().endswith(("below", "under", "less than", "lower than"))
    return {"tell": "below" if is_below else "above", "value": -value if found["sign"] else value, "figure": figure}


_CLAUSES: tuple[tuple[str, str, Callable[[re.Match[str]], dict[str, Any]]], ...] = (
    (
        "days",
        rf"(?:(?:(?:every|each|once a) week|weekly),? on |every |each |on |from )?"
        rf"(?P<days>{DAY}(?:(?:{_AND}|{_TO}){DAY})*)(?: {PART})?",
        _weekdays,
    ),
    (
        "days",
        rf"(?:(?:every|each|once a) (?:{'|'.join(PERIODS)}|work(?:ing)? ?day|business day|"
        rf"(?={'|'.join(PARTS_OF_A_DAY)}))|"
        rf"(?:on )?week(?:day|end)s|daily|weekly|monthly|quarterly) ?(?:in the )?(?:{PART})?",
        _period,
    ),
    ("days", rf"(?:(?:every|each|once a) month|monthly),? on the {_NTH}", _day_of_the_month),
    ("days", rf"(?:(?:on )?the|every) {_NTH} of (?:every|each|the) month", _day_of_the_month),
    ("interval", rf"hourly|every (?:half(?: an)? hour|(?:(?P<count>{COUNT}) )?(?:min(?:ute)?s?|hours?))", _interval),
    (
        "clock",
        rf"(?:at |(?=\d\d?(?::\d\d| ?[ap]m)))(?P<times>{_CLOCK}(?:{_AND}(?:at )?{_CLOCK})*)"
        rf"(?: (?:in the|at) {PART})?(?:,? (?:in )?\(?{_ZONE}\)?)?",
        _clock,
    ),
    (
        "watch",
        rf"{_IF} (?:(?:the|my|our|its|a) (?:files?|data|spreadsheet|sheet|folder|export)|\S+\.\w{{2,7}}) {_CHANGES}",
        lambda _: {"watches": True},
    ),
    (
        "condition",
        rf"{_IF} (?:{THIS}|they|anything|something|the (?:answer|figures?|numbers?)) {_CHANGES}",
        lambda _: {"tell": "on_change"},
    ),
    (
        "condition",
        rf"{_IF} (?P<figure>.{{1,80}}?) "
        r"(?P<way>(?:is|goes|go|gets?|rises?|climbs?|falls?|drops?|dips?) "
        rf"(?:above|over|below|under|(?:more|higher|less|lower) than)|exceeds?|passes) {_AMOUNT}",
        _threshold,
    ),
)
