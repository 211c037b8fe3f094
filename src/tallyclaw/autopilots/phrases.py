"""Reading "Send me this every Monday at 9" with no model. Words that are not understood are never passed over."""

import re
from dataclasses import dataclass, replace
from typing import Any

from tallyclaw.autopilots.clauses import (
    COUNT,
    DAY,
    EXAMPLES,
    PART,
    PARTS_OF_A_DAY,
    PERIODS,
    POINTS_BACK,
    THIS,
    Clause,
    peeled,
)
from tallyclaw.errors import UsageError
from tallyclaw.wording import capitalised

LONGEST_REQUEST = 500


_REQUEST = re.compile(
    r"(?:(?:please|(?:can|could|would|will) you|from now on|also|and|now|ok|okay|great|good|thanks)[ ,.!]+)*"
    r"(?:(?P<sends>send|post|e-?mail|message|text|ping|alert|notify|warn|schedule|let (?:me|us) know)|"
    r"show|give|tell|update|run|rerun|re-run|repeat|refresh|do)\b(?: (?:me|us)\b)?"
    r"(?: (?P<what>.+?))??(?: (?:to me|to us|here|again))*",
    re.IGNORECASE,
)
_SAYS_MORE_OF_IT = re.compile(
    rf"(?:{THIS}) ((?:as|in|to|on|at|every|each|except|but|if|when|unless|until|from|and|with|by|\w+ly|tomorrow)\b.*)",
    re.IGNORECASE,
)
_HOW_OFTEN = re.compile(
    rf"(?<!for )(?<!of )(?<!in )\bevery (?:other|\d+|{COUNT}|{DAY}|{'|'.join(PERIODS)}|year|fortnight|second)\b.*",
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
        clock = self.clock or ((PARTS_OF_A_DAY.get(self.part, 9), 0),)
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
    rest, clauses = peeled(text)
    if not (request := _REQUEST.fullmatch(rest)):
        return None
    what, kinds = request["what"] or "", {each.kind for each in clauses}
    says_every = any(re.search(r"(?i)\bevery\b", each.found[0]) for each in clauses)
    if POINTS_BACK.fullmatch(what):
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
    if any(re.fullmatch(rf"(?i)(?:on )?{DAY}(?<!s)(?: {PART})?", each.found[0]) for each in clauses):
        raise UsageError(f"An autopilot repeats, and is not for one day. {EXAMPLES}")
    return _with(Wish(prompt=capitalised(what)), clauses)


def amended(wish: Wish, feedback: str) -> Wish | None:
    """For "No, make it Tuesday at 8". None unless that is all that it says."""
    if len(feedback) > LONGEST_REQUEST:
        return None
    rest, clauses = peeled(_AROUND_A_CHANGE.sub("", _tidied(feedback)))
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


def _tidied(message: str) -> str:
    return re.sub(
        r"(?i)(?:[ ,.]+(?:please|thanks|thank you))?[ .!?]*$", "", " ".join(message.replace("’", "'").split())
    )


def _unread(what: str, text: str, clauses: list[Clause]) -> str:
    if (often := _HOW_OFTEN.search(text)) and re.search(r"(?i)(?<!for )(?<!of )(?<!in )\bevery\b", what):
        return often[0]
    return more[1] if clauses and (more := _SAYS_MORE_OF_IT.fullmatch(what)) else ""


def _with(wish: Wish, clauses: list[Clause]) -> Wish:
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
