"""What our own runs did, in the timeline's words."""

import sqlite3
from collections.abc import Iterator
from typing import Any, NamedTuple

from tallyclaw.agent.events import (
    Announced,
    Answered,
    ApprovalRequested,
    Asked,
    CallFinished,
    CallStarted,
    RunEnded,
    TakenUp,
)
from tallyclaw.autopilots.standing import Firing
from tallyclaw.cockpit.picture import OUR_AGENT, Happening, Kind, Severity
from tallyclaw.data.events import FileSaved
from tallyclaw.findings.ledger import Finding, Readiness, Validation
from tallyclaw.plans.plan import Plan
from tallyclaw.review.remarks import Review
from tallyclaw.skills.events import SkillUsed
from tallyclaw.store.events import Entry, Event, Notice
from tallyclaw.store.home import OWNER
from tallyclaw.store.runs import RunStatus
from tallyclaw.teams.events import ChildEnded, ChildStarted, OfChild
from tallyclaw.workspace.events import Blocked

TOLD: tuple[type[Event], ...] = (
    *(Asked, TakenUp, CallStarted, CallFinished, ApprovalRequested, Answered, RunEnded),
    *(Blocked, ChildStarted, ChildEnded, FileSaved, SkillUsed, Announced, Notice),
)
_GISTS = ("sql", "command", "code", "url", "path", "table", "question", "title", "obstacle")
_OF_A_GUEST: tuple[Kind, ...] = ("run", "message", "schedule", "blocker")
_WANTS = {"question": "Asked you", "plan": "Proposed a plan", "risk": "Asked you to accept a risk"}
_FIRINGS: dict[str, tuple[Severity, str]] = {
    "running": ("info", "started"),
    "completed": ("info", "completed"),
    "failed": ("critical", "failed"),
    "cancelled": ("info", "was stopped"),
    "expired": ("warning", "got no answer to its proposal"),
    "missed": ("warning", "missed its time"),
    "skipped": ("warning", "skipped its time"),
}


class _Told(NamedTuple):
    kind: Kind
    what: str
    """In our own words. Those of a person, a model or a tool follow it."""
    words: str = ""
    detail: dict[str, Any] | None = None
    severity: Severity = "info"


def of_event(row: sqlite3.Row) -> Iterator[Happening]:
    event = Entry(*row[:5]).as_one_of(OfChild, *TOLD)
    if isinstance(event, OfChild):
        event = event.as_one_of(CallStarted, CallFinished)
    if told := _of_the_loop(event) or _of_a_feature(event):
        yield _happening(told, row, row["child"] or row["assistant"])


def of_change(row: sqlite3.Row) -> Iterator[Happening]:
    if row["source"] == "approval":
        yield _happening(_decision(row), row)
    elif row["source"] == "firing":
        yield from (_happening(told, row) for told in _firing(row))
    else:
        yield from (_happening(_Told("blocker", *each, severity="warning"), row) for each in _blockers(row))


def _happening(told: _Told, row: sqlite3.Row, agent: str | None = None) -> Happening:
    facts = {"at": row["at"], "origin": "tallyclaw", "kind": told.kind, "severity": told.severity}
    is_ours = row["principal"] == OWNER.id
    what = told.what + " (for a guest)" * (not is_ours)
    # The owner cannot open a guest's chat, and sees only what the Chat apps page shows of it, and its blockers.
    is_shown = is_ours or told.kind in _OF_A_GUEST or (told.kind, told.severity) == ("tool", "info")
    return Happening(
        **facts,
        title=f"{what}: {told.words}" if told.words and is_shown else what,
        agent=agent or row["agent"] or OUR_AGENT,
        session=(row["session"] or "") * is_ours,
        detail=({"run": row["run"]} if row["run"] else {}) | (told.detail or {} if is_ours else {}),
    )


def _of_the_loop(event: Event | None) -> _Told | None:
    match event:
        case Asked(question=question):
            return _Told("run", "Asked", question, {"question": question})
        case TakenUp(after_crash=True):
            return _Told("run", "Went on after its process had ended", severity="warning")
        case CallStarted(call=call):
            return _Told("tool", f"Called {call.name}", _gist(call.arguments), {"arguments": call.arguments})
        case CallFinished(reply=reply) if reply.failed:
            return _Told("tool", f"{reply.name} failed", reply.text.full, {"reply": reply.text.full}, "warning")
        case CallFinished(reply=reply):
            return _Told("tool", f"{reply.name} replied", detail={"reply": reply.text.full})
        case ApprovalRequested(wants=wants, tool=tool, arguments=arguments):
            detail = {"approval": event.approval_id, "arguments": arguments}
            return _Told("approval", _WANTS.get(wants, f"Asked to run {tool}"), _gist(arguments), detail, "warning")
        case Answered(text=text):
            return _Told("message", "Answered", text, {"answer": text})
        case RunEnded(status=RunStatus.FAILED, cause=cause):
            return _Told("run", "The run failed", cause, {"cause": cause}, "critical")
        case RunEnded(status=status):
            return _Told("run", "The run completed" if status is RunStatus.COMPLETED else "The run was stopped")
    return None


def _of_a_feature(event: Event | None) -> _Told | None:
    match event:
        case Blocked(obstacle=obstacle):
            return _Told("blocker", "Blocked", obstacle, dict(event), "warning")
        case ChildStarted(task=task):
            return _Told("task", "Took on a task", task, {"task": task})
        case ChildEnded(failure=failure) if failure:
            return _Told("task", "The task failed", failure.full, {"cause": failure.full}, "warning")
        case ChildEnded(answer=answer):
            return _Told("task", "The task is done", answer.full, {"answer": answer.full})
        case FileSaved(path=path):
            return _Told("other", "Saved a file", path)
        case SkillUsed(name=name, failed=failed):
            return (
                _Told("other", "A skill failed", name, None, "warning")
                if failed
                else _Told("other", "Used a skill", name)
            )
        case Announced(text=text):
            return _Told("other", "Kept something of the turn", detail={"text": text})
        case Notice(warning=True, text=text) if not text.startswith("Blocked: "):
            return _Told("other", "Warned", text, severity="warning")
    return None


def _gist(arguments: dict[str, Any] | str) -> str:
    """Only one that we know, since a value that has lost its name can no longer be told for a secret."""
    known = (arguments.get(name) for name in _GISTS) if isinstance(arguments, dict) else ()
    return next((each for each in known if isinstance(each, str)), "")


def _decision(row: sqlite3.Row) -> _Told:
    subject = {"question": "the question", "plan": "the plan", "risk": "the risk"}.get(row["wants"], row["tool"])
    verbs = {"approved": "Replied to" if row["wants"] == "question" else "Approved", "denied": "Denied"}
    return _Told(
        "approval", f"{verbs.get(row['status'], 'Stopped waiting for an answer to')} {subject}", row["feedback"]
    )


def _firing(row: sqlite3.Row) -> Iterator[_Told]:
    if row["status"] not in _FIRINGS:
        return
    firing, (severity, verb) = Firing.model_validate_json(row["record"]), _FIRINGS[row["status"]]
    # The record is as it stands now, which may be later than this change.
    news, cause = (None, "") if row["status"] == "running" else (firing.news, firing.cause)
    words = " · ".join(filter(None, (row["name"], cause or (news.headline if news else ""))))
    detail = {"autopilot": row["autopilot"]} | ({"lines": news.lines} if news else {})
    yield _Told("schedule", f"An autopilot {verb}", words, detail, severity)
    for trouble in news.troubles if news and not cause else ():
        yield _Told(
            "blocker", "An autopilot's data has a problem", f"{row['name']} · {trouble.text}", detail, "warning"
        )


def _blockers(row: sqlite3.Row) -> Iterator[tuple[str, str]]:
    match row["source"], row["record"]:
        case Plan.kind, record:
            before = Plan.model_validate_json(row["earlier_record"]).steps if row["earlier_record"] else ()
            for step in Plan.model_validate_json(record).in_state("blocked"):
                if step not in before:
                    yield "A step is blocked", " ".join([step.text, *step.obstacles])
        case Finding.kind, record if (finding := Finding.model_validate_json(record)).severity == "blocker":
            yield "Found a blocker", finding.claim.text
        case Validation.kind, record:
            checks = Validation.model_validate_json(record).checks
            yield from (("A finding failed a check", each.detail) for each in checks if each.verdict == "blocker")
        case Readiness.kind, record if (readiness := Readiness.model_validate_json(record)).verdict == "blocked":
            causes = (each.detail for each in readiness.checks if each.verdict in ("blocker", "not_run"))
            yield f"A table is not ready for {readiness.purpose}", " ".join([f"{readiness.table}.", *causes])
        case Review.kind, record:
            remarks = Review.model_validate_json(record).remarks
            yield from (("A review found a blocker", each.text) for each in remarks if each.severity == "blocker")
