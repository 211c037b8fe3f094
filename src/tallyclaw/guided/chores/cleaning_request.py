"""A request to clean a table, clause by clause. Code reads all of it, so the model is not asked."""

import re
from dataclasses import dataclass, field
from typing import Any

from tallyclaw.guided.chores.cleaning_columns import Columns
from tallyclaw.guided.chores.cleaning_phrases import steps_in

LONGEST = 600
_VERBS = (
    r"clean(?:se)?|tidy|scrub|remove|drop|delete|get rid|eliminate|discard|strip|trim|fix|correct|repair|standardi[sz]e"
    r"|normali[sz]e|unify|harmoni[sz]e|de-?dup\w*|flag|mark|fill|forward|impute|replace|set|split|separate|break|join"
    r"|combine|merge|concatenate|rename|make|put|convert|change|turn|read|treat|(?:upper|lower|title)[- ]?case"
    r"|capitali[sz]e|reshape|(?:un)?pivot|melt|take|apply|accept|do|replay|use|run"
)
_ASKS = (
    r"how|what|which|who|where is|why|when is|is there|are there|show|tell|list|count|plot|chart|draw"
    r"|compute|calculate|find"
)
_HOLDS_BACK = r"but|don['’]?t|do not|never|except|without (?:\w+ing)|keep|leave|only"
_STARTS = rf"(?:{_VERBS}|{_ASKS}|{_HOLDS_BACK}|save|export|send|give|write|create|sort|add|translate)\b"
_BREAK = re.compile(
    rf"\s*(?:[;\n。；，]|[.!?](?:\s|$))\s*"
    rf"|(?:,? (?:and then|and also|and|then)|[,:]) (?=(?:please |also |can you |could you )?{_STARTS})"
    r"|,? (?=but |without \w+ing)",
    re.IGNORECASE,
)
_COURTESY = re.compile(
    r"^(?:(?:please|pls|hi|hello|hey|ok|okay|yes|now|also|and|then|just|first|finally|next|can you|could you|would you"
    r"|help me|i (?:want|need|would like)(?: you)? to|i['’]d like(?: you)? to|[-*•]|\d[.)])[,!]? )+"
    r"|(?:,? (?:please|for me|thanks|thank you|too|as well))+$",
    re.IGNORECASE,
)
_SMALL_TALK = re.compile(
    r"(?:hi|hello|hey|thanks|thank you|please|yes|ok|\d|i (?:have|got|attached|sent) .*"
    r"|(?:tell|show) me what (?:you )?(?:changed|did)|(?:give|send|show) me (?:an?|the) (?:log|changes)\b.*"
    r"|(?:here|attached|this|it|the (?:file|data))(?: \w+)?(?: is|['’]s| are| looks) .*)",
    re.IGNORECASE,
)
_MAY_BE_OURS = re.compile(rf"\b(?:{_VERBS}|cleaning|same|first)\b|清理|清洗|整理|去重|重复", re.IGNORECASE)
_IS_OURS = re.compile(
    r"^(?:clean(?:se)?|tidy|de-?dup\w*|unpivot|reshape|impute) (?:up|it|this|the|my|by)\b"
    rf"|^(?:{_VERBS})\b.*\b(?:duplicates|spellings?|typos|outliers)\b"
    r"|^(?:fill|replace)\b.*\b(?:blanks?|missing|empty)\b"
    r"|^(?:remove|drop|delete) (?:\w+ ){0,2}(?:rows|columns?)\b",
    re.IGNORECASE,
)
_PROPOSE = re.compile(
    r"what (?:needs|would you|should (?:i|we|be)|can be) (?:to be )?clean(?:ed|ing)?(?: up)?(?: (?:in |here|first).*)?"
    r"|(?:suggest|propose|preview) (?:how to clean|(?:some |the |a )?cleaning)\b.*"
    r"|how (?:would|should) (?:you|i) clean\b.*",
    re.IGNORECASE,
)
_TAKE = re.compile(
    r"(?:(?:take|apply|accept|do) )?(?:the )?(?:suggestions? |numbers? )?"
    r"(?:(?P<numbers>#?\d{1,3}(?:(?:,? and |, ?| )#?\d{1,3})*)"
    r"|them all|all(?: of them|(?: the| your)? suggestions)?|(?:your )?suggestions)",
    re.IGNORECASE,
)
_REPLAY = re.compile(
    r"(?:clean .+? (?:(?:in )?the same way|like (?:last time|before|the last one|last month)|as before)"
    r"|(?:apply|replay|use|run|clean .+? (?:with|using)) (?:the |this |that |my )?(?:same |last |cleaning )*"
    r"(?:recipe|cleaning|(?P<file>\S+\.json))(?: steps)?)(?: (?:to|on|for) .+)?",
    re.IGNORECASE,
)
_SAVE = re.compile(
    r"(?:save|export|send|give)(?: me)?"
    r"(?: (?:it|this|that|(?:the|an?) (?:clean(?:ed)? |new )?(?:file|result|copy|table|data|version)))?"
    r"(?: back)?(?: to me)?(?: (?:as|to|in))?(?: an?)?"
    r"(?: (?:\S+\.)?(?P<type>csv|excel|xlsx|workbook|parquet)(?: file)?)?",
    re.IGNORECASE,
)
_ORDER = {"duplicates": 1, "long": 2, "wide": 2}
"""Duplicates go after the spellings that hide them."""


@dataclass
class Request:
    arguments: dict[str, Any] = field(default_factory=dict)
    """Of the tool that applies it."""
    only_proposes: bool = False
    takes_all: bool = False
    not_understood: list[str] = field(default_factory=list)

    @property
    def only_takes(self) -> bool:
        return "take" in self.arguments and "steps" not in self.arguments

    @property
    def is_empty(self) -> bool:
        return not (self.arguments.keys() - {"file_type"} or self.only_proposes or self.takes_all)


def may_be_ours(question: str) -> bool:
    return len(question) <= LONGEST and bool(_MAY_BE_OURS.search(question) or _TAKE.fullmatch(question.strip(" .")))


def request_in(question: str, columns: Columns) -> Request | None:
    """None if it is a question about the data, or asks for something else."""
    request, is_ours = Request(), False
    clauses = [_COURTESY.sub("", " ".join(part.split())) for part in _BREAK.split(question)]
    for clause in filter(None, clauses):
        if _read(clause, columns, request) or _SMALL_TALK.fullmatch(clause):
            continue
        is_ours = is_ours or _IS_OURS.search(clause) is not None
        if request.is_empty and not is_ours and re.match(rf"(?:{_ASKS})\b", clause, re.IGNORECASE):
            return None
        request.not_understood.append(clause)
    # Doing the rest might be the very thing that the user ruled out.
    if any(re.match(rf"(?:{_HOLDS_BACK})\b", each, re.IGNORECASE) for each in request.not_understood):
        return Request(not_understood=request.not_understood) if is_ours or not request.is_empty else None
    request.arguments.get("steps", []).sort(key=lambda step: _ORDER.get(step["step"], 0))
    return request if is_ours or not request.is_empty else None


def _read(clause: str, columns: Columns, request: Request) -> bool:
    if _PROPOSE.fullmatch(clause):
        request.only_proposes = True
    elif found := _TAKE.fullmatch(clause):
        request.takes_all = not found["numbers"]
        request.arguments["take"] = [*map(int, re.findall(r"\d+", found["numbers"] or ""))]
    elif found := _REPLAY.fullmatch(clause):
        request.arguments["recipe"] = found["file"] or "last"
    elif found := _SAVE.fullmatch(clause):
        if kind := (found["type"] or "").lower():
            request.arguments["file_type"] = kind if kind in ("csv", "parquet") else "xlsx"
    elif found := re.fullmatch(r"keep(?:ing)? the (first|last)(?: one| row)?", clause, re.IGNORECASE):
        last = request.arguments.get("steps", [{}])[-1]
        if last.get("step") != "duplicates":
            return False
        last["keep"] = found[1].lower()
    elif steps := _steps(clause, columns):
        request.arguments.setdefault("steps", []).extend(steps)
    else:
        return False
    return True


def _steps(clause: str, columns: Columns) -> list[dict[str, Any]] | None:
    """In "remove the duplicates and the empty rows", one verb serves twice."""
    if steps := steps_in(clause, columns):
        return steps
    verb = clause.partition(" ")[0]
    for joint in re.finditer(r",? and |, ", clause):
        if first := steps_in(clause[: joint.start()], columns):
            rest = _steps(f"{verb} {clause[joint.end() :]}", columns)
            return rest and first + rest
    return None
