"""Reading "Send me this every Monday at 9" with no model. Words that are not understood are never passed over."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import Any
from zoneinfo import available_timezones

from tallyclaw.errors import UsageError
from tallyclaw.wording import capitalised

LONGEST_REQUEST = 500
EXAMPLES = (
    'Say, for example, "every Monday at 9", "every weekday at 8:30 Tokyo time", "on the 1st of each month", '
    '"every 2 hours" or "when the file changes".'
)

_WEEK = ("MON", "TUE", "WED", "THU", "FRI", "SAT", "SUN")
_NUMBERS = ("one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten", "eleven", "twelve")
_ORDINALS = ("first", "second", "third", "fourth", "fifth")
_PARTS_OF_A_DAY = {"morning": 9, "afternoon": 15, "evening": 18, "night": 21}
_PERIODS = {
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

_DAY = r"(?:mon|tues?|wed(?:nes)?|thu(?:rs?)?|fri|sat(?:ur)?|sun)(?:days?)?"
_AND, _TO = r"(?:,? and |, ?| ?& ?)", r"(?: to | through | ?[-–] ?)"
_COUNT = rf"(?:\d{{1,2}}|{'|'.join(_NUMBERS)})"
_NTH = rf"(?P<nth>\d{{1,2}}(?:st|nd|rd|th)|last|{'|'.join(_ORDINALS)})(?: (?P<weekday>{_DAY})| day)?"
_PART = rf"(?P<part>{'|'.join(_PARTS_OF_A_DAY)})s?"
_CLOCK = rf"(?:noon|midday|midnight|{_COUNT}(?:[:.]\d\d)?(?: ?[ap]\.?m\.?| o'clock)?)"
_ZONE = r"(?P<zone>[a-z]+(?:/[\w+-]+){1,2}|utc|gmt|[ep][sd]?t|ces?t|[a-z]+(?: [a-z]+)?(?= time))(?: time)?"
_IF = r"(?:(?:but |and )?only |but )?(?:if|when|whenever|once|as soon as|(?:every|each) time)"
_CHANGES = r"(?:changes?|moves?|(?:has|have) (?:changed|moved|been updated)|(?:is|are|gets?) updated)"
_AMOUNT = (
    r"(?P<sign>[-−])?[$€£¥]?(?P<amount>(?:\d{1,3}(?:,\d{3})+|\d+)(?:\.\d+)?) ?(?P<scale>" + "|".join(_SCALES) + ")?%?"
)
_THINGS = r"(?:answer|report|chart|table|figures?|numbers?|one)"
_THIS = rf"(?:this|that|it|these|those|the (?:same|last))(?: {_THINGS})?|the report"

_REQUEST = re.compile(
    r"(?:(?:please|(?:can|could|would|will) you|from now on|also|and|now|ok|okay|great|good|thanks)[ ,.!]+)*"
    r"(?:(?P<sends>send|post|e-?mail|message|text|ping|alert|notify|warn|schedule|let (?:me|us) know)|"
    r"show|give|tell|update|run|rerun|re-run|repeat|refresh|do)\b(?: (?:me|us)\b)?"
    r"(?: (?P<what>.+?))??(?: (?:to me|to us|here|again))*",
    re.IGNORECASE,
)
_POINTS_BACK = re.compile(rf"(?:{_THIS}|an update)?", re.IGNORECASE)
_SAYS_MORE_OF_IT = re.compile(
    rf"(?:{_THIS}) ((?:as|in|to|on|at|every|each|except|but|if|when|unless|until|from|and|with|by|\w+ly|tomorrow)\b.*)",
    re.IGNORECASE,
)
_HOW_OFTEN = re.compile(
    rf"(?<!for )(?<!of )(?<!in )\bevery (?:other|\d+|{_COUNT}|{_DAY}|{'|'.join(_PERIODS)}|year|fortnight|second)\b.*",
    re.IGNORECASE,
)
_IS_CUT_OFF = re.compile(r"\b(?:for|of|in|on|at|per|by|and|to|from)$", re.IGNORECASE)
_AROUND_A_CHANGE = re.compile(
    r"^(?:(?:no|please|actually|rather|better|but|make (?:it|that)|change (?:it|that) to|send it)\b[ ,.]*)+|"
    r"[ ,]*\binstead$",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class Wish:
    prompt: str = ""
    """Empty for the last answer."""
    days: str = ""
    """The last three fields of a cron expression."""
    clock: tuple[tuple[int, int], ...] = ()
    part: str = ""
    """Of the day."""
    interval: str = ""
    """The first two fields."""
    zone: str = ""
    watches: bool = False
    tell: str = "always"
    value: float | None = None
    figure: str = ""

    @property
    def cron(self) -> str:
        if not (self.days or self.interval):
            return ""
        if self.interval:
            return f"{self.interval} {self.days or '* * *'}"
        clock = self.clock or ((_PARTS_OF_A_DAY.get(self.part, 9), 0),)
        if len(minutes := {minute for _, minute in clock}) > 1:
            raise UsageError("An autopilot's times must all be at the same minute past the hour.")
        hours = {_in_part(hour, self.part) for hour, _ in clock}
        return f"{minutes.pop()} {','.join(map(str, sorted(hours)))} {self.days}"

    @property
    def arguments(self) -> dict[str, Any]:
        """Of the tool that makes it."""
        given = {"cron": self.cron, "zone": self.zone, "prompt": self.prompt, "figure": self.figure}
        condition = {"tell": self.tell} | ({} if self.value is None else {"value": self.value})
        return {name: each for name, each in given.items() if each} | condition


def wish_in(message: str) -> Wish | None:
    """None for any other message. "Show me the fares for every month" is a question about the data."""
    if len(message) > LONGEST_REQUEST:
        return None
    text = _tidied(message)
    rest, clauses = _peeled(text)
    if not (request := _REQUEST.fullmatch(rest)):
        return None
    what, kinds = request["what"] or "", {each.kind for each in clauses}
    says_every = any(re.search(r"(?i)\bevery\b", each.found[0]) for each in clauses)
    if _POINTS_BACK.fullmatch(what):
        # "Tell me if it is above 100" asks about now.
        is_an_alert = bool(clauses) and bool(re.search(r"(?i)\btell (?:me|us) (?:when|as soon|once)", text))
        is_timed = says_every or {"days", "clock"} <= kinds or "watch" in kinds
        is_meant, what = bool(clauses) and (bool(request["sends"]) or is_timed or is_an_alert), ""
    elif request["sends"] and (unread := _unread(what, text, clauses)):
        raise UsageError(f'I cannot make an autopilot with "{unread}". {EXAMPLES}')
    else:
        is_timed = "clock" in kinds and (says_every or "days" in kinds)
        is_meant = (says_every or is_timed or "watch" in kinds) if request["sends"] else says_every and is_timed
    if not is_meant or _IS_CUT_OFF.search(what):
        return None
    if any(re.fullmatch(rf"(?i)(?:on )?{_DAY}(?<!s)(?: {_PART})?", each.found[0]) for each in clauses):
        raise UsageError(f"An autopilot repeats, and is not for one day. {EXAMPLES}")
    return _with(Wish(prompt=capitalised(what)), clauses)


def amended(wish: Wish, feedback: str) -> Wish | None:
    """For "No, make it Tuesday at 8". None unless that is all that it says."""
    if len(feedback) > LONGEST_REQUEST:
        return None
    rest, clauses = _peeled(_AROUND_A_CHANGE.sub("", _tidied(feedback)))
    if rest or not clauses:
        return None
    kinds = {each.kind for each in clauses}
    if "watch" in kinds:
        wish = replace(wish, days="", clock=(), part="", interval="")
    if kinds & {"days", "interval"}:
        wish = replace(wish, watches=False, interval="")
    if kinds & {"clock", "interval"}:
        wish = replace(wish, clock=(), part="", interval="", days=wish.days or "* * *" * (not wish.watches))
    return _with(wish, clauses)


@dataclass(frozen=True)
class _Clause:
    kind: str
    found: re.Match[str]
    read: Callable[[re.Match[str]], dict[str, Any]]


def _tidied(message: str) -> str:
    return re.sub(
        r"(?i)(?:[ ,.]+(?:please|thanks|thank you))?[ .!?]*$", "", " ".join(message.replace("’", "'").split())
    )


def _peeled(text: str) -> tuple[str, list[_Clause]]:
    """Clauses come off both ends, one of a kind, so that a day named in the middle stays part of the question."""
    clauses: list[_Clause] = []
    while found := [each for each in _at_an_end(text) if each.kind not in {taken.kind for taken in clauses}]:
        clauses.append(longest := max(found, key=lambda each: len(each.found[0])))
        text = (text[: longest.found.start()] + text[longest.found.end() :]).strip(" ,")
    return text, clauses


def _at_an_end(text: str) -> Iterator[_Clause]:
    for kind, pattern, read in _CLAUSES:
        for anchored in (rf"(?<![^ ,])(?:{pattern})$", rf"^(?:{pattern})(?![^ ,])"):
            if found := re.search(anchored, text, re.IGNORECASE | re.ASCII):
                yield _Clause(kind, found, read)


def _unread(what: str, text: str, clauses: list[_Clause]) -> str:
    if (often := _HOW_OFTEN.search(text)) and re.search(r"(?i)(?<!for )(?<!of )(?<!in )\bevery\b", what):
        return often[0]
    return more[1] if clauses and (more := _SAYS_MORE_OF_IT.fullmatch(what)) else ""


def _with(wish: Wish, clauses: list[_Clause]) -> Wish:
    for clause in clauses:
        wish = replace(wish, **{name: each for name, each in clause.read(clause.found).items() if each is not None})
    if wish.watches and (wish.days or wish.interval):
        # "Every Monday, if the file has changed"
        wish = replace(wish, watches=False, tell=wish.tell.replace("always", "on_change"))
    if wish.clock and (wish.interval or not wish.days):
        raise UsageError(f"Say on which days it is to come at that time. {EXAMPLES}")
    return wish


def _in_part(hour: int, part: str) -> int:
    """7 in the evening is 19, but 2 at night is 2."""
    if part == "night":
        return (hour + 12) % 24 if 6 <= hour <= 12 else hour
    return hour + 12 if part in ("afternoon", "evening") and 0 < hour < 12 else hour


def _number(word: str) -> int:
    return _NUMBERS.index(word.lower()) + 1 if word.isalpha() else int(word)


def _part(found: re.Match[str]) -> str | None:
    return found["part"].lower() if found["part"] else None


def _weekdays(found: re.Match[str]) -> dict[str, Any]:
    days: set[int] = set()
    for stretch in re.split(_AND, found["days"].lower()):
        ends = [_WEEK.index(each[:3].upper()) for each in re.findall(_DAY, stretch)]
        days |= {(ends[0] + step) % 7 for step in range((ends[-1] - ends[0]) % 7 + 1)}
    return {"days": f"* * {','.join(_WEEK[each] for each in sorted(days))}", "part": _part(found)}


def _period(found: re.Match[str]) -> dict[str, Any]:
    words = re.sub(r"work(?:ing)? ?|business ", "week", found[0].lower()).replace("daily", "day")
    period = max((each for each in _PERIODS if each in words), key=len, default="day")
    return {"days": _PERIODS[period], "part": _part(found)}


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
    if not (found := re.match(rf"({_COUNT})(?:[:.](\d\d))? ?([ap])?", words)):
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
    figure = "" if _POINTS_BACK.fullmatch(found["figure"]) else re.sub(r"(?i)^(?:the|any) ", "", found["figure"])
    is_below = found["way"].lower().endswith(("below", "under", "less than", "lower than"))
    return {"tell": "below" if is_below else "above", "value": -value if found["sign"] else value, "figure": figure}


_CLAUSES: tuple[tuple[str, str, Callable[[re.Match[str]], dict[str, Any]]], ...] = (
    (
        "days",
        rf"(?:(?:(?:every|each|once a) week|weekly),? on |every |each |on |from )?"
        rf"(?P<days>{_DAY}(?:(?:{_AND}|{_TO}){_DAY})*)(?: {_PART})?",
        _weekdays,
    ),
    (
        "days",
        rf"(?:(?:every|each|once a) (?:{'|'.join(_PERIODS)}|work(?:ing)? ?day|business day|"
        rf"(?={'|'.join(_PARTS_OF_A_DAY)}))|"
        rf"(?:on )?week(?:day|end)s|daily|weekly|monthly|quarterly) ?(?:in the )?(?:{_PART})?",
        _period,
    ),
    ("days", rf"(?:(?:every|each|once a) month|monthly),? on the {_NTH}", _day_of_the_month),
    ("days", rf"(?:(?:on )?the|every) {_NTH} of (?:every|each|the) month", _day_of_the_month),
    ("interval", rf"hourly|every (?:half(?: an)? hour|(?:(?P<count>{_COUNT}) )?(?:min(?:ute)?s?|hours?))", _interval),
    (
        "clock",
        rf"(?:at |(?=\d\d?(?::\d\d| ?[ap]m)))(?P<times>{_CLOCK}(?:{_AND}(?:at )?{_CLOCK})*)"
        rf"(?: (?:in the|at) {_PART})?(?:,? (?:in )?\(?{_ZONE}\)?)?",
        _clock,
    ),
    (
        "watch",
        rf"{_IF} (?:(?:the|my|our|its|a) (?:files?|data|spreadsheet|sheet|folder|export)|\S+\.\w{{2,7}}) {_CHANGES}",
        lambda _: {"watches": True},
    ),
    (
        "condition",
        rf"{_IF} (?:{_THIS}|they|anything|something|the (?:answer|figures?|numbers?)) {_CHANGES}",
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
