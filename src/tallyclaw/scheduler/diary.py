"""A firing's log in lines: what started it, what its run did, and where its news went."""

import json
from collections.abc import Iterator
from typing import Literal, NamedTuple

from tallyclaw.agent.events import Answered, ApprovalRequested, CallFinished, CallStarted, Resumed, TakenUp
from tallyclaw.app import App
from tallyclaw.autopilots.standing import Firing
from tallyclaw.data.events import ResultMade
from tallyclaw.models.events import ModelChosen
from tallyclaw.scheduler.letters import Letters
from tallyclaw.store.events import Event, Notice
from tallyclaw.teams.events import ChildStarted, OfChild
from tallyclaw.wording import counted

Level = Literal["info", "warning", "error"]
LONGEST_LINE = 2000
_STARTED = {
    "schedule": "It was due.",
    "file_change": "Its files changed.",
    "stale": "Its files have not changed for too long.",
    "by_hand": "It was started by hand.",
}
_KINDS: tuple[type[Event], ...] = (
    *(TakenUp, ModelChosen, CallStarted, CallFinished, ResultMade, ApprovalRequested),
    *(Resumed, Notice, ChildStarted, OfChild, Answered),
)


class Line(NamedTuple):
    at: float
    level: Level
    text: str


def diary_of(app: App, firing: Firing) -> list[Line]:
    lines = [Line(firing.scheduled_for, "info", _STARTED[firing.reason])]
    for entry in app.records.events.entries(firing.run_id) if firing.run_id else ():
        if told := _told(app, entry.as_one_of(*_KINDS)):
            lines.append(Line(entry.at, *told))
    if not firing.is_open:
        lines += [Line(firing.ended_at or firing.scheduled_for, *each) for each in _ending(app, firing)]
    return [line._replace(text=line.text[:LONGEST_LINE]) for line in lines]


def _told(app: App, event: Event | None) -> tuple[Level, str] | None:
    match event:
        case TakenUp(after_crash=True):
            return "warning", "The server had ended, and took the run up again."
        case ModelChosen():
            return "info", f"Using {event.model}."
        case CallStarted(call=call):
            return "info", f"{call.name} {json.dumps(call.arguments, ensure_ascii=False)}"
        case CallFinished(reply=reply) if reply.failed:
            return "warning", f"{reply.name} failed: {reply.text.full}"
        case ResultMade():
            return "info", f"{event.name}: {counted(event.row_count, 'row')}"
        case ApprovalRequested():
            status = app.records.approvals.get(event.approval_id).status
            return "warning", f"Proposed, and {status}: {event.tool} {json.dumps(event.arguments, ensure_ascii=False)}"
        case Resumed():
            return "info", "The proposal was decided."
        case Notice():
            return "warning" if event.warning else "info", event.text
        case ChildStarted():
            return "info", f"{event.name} begins."
        case OfChild():
            return _told(app, event.as_one_of(CallStarted, CallFinished))
        case Answered():
            return "info", f"Answered: {event.text}"
    return None


def _ending(app: App, firing: Firing) -> Iterator[tuple[Level, str]]:
    level: Level = "info" if firing.status == "completed" else "error" if firing.status == "failed" else "warning"
    yield level, f"{firing.status.capitalize()}. {firing.cause}".strip()
    if firing.news and not firing.news.is_told:
        yield "info", f"Its condition held the news back: {firing.news.headline}"
    for receipt in firing.receipts:
        where = receipt.where or "the console"
        if receipt.failure:
            yield "error", f"Not delivered to {where}: {receipt.failure}"
        elif receipt.kind != "channel":
            yield "info", f"Delivered to {where}."
    for letter in Letters(app.store).about(firing.id):
        if letter.state == "sent":
            yield "info", f"Delivered to {letter.channel}."
        else:
            state = "Not delivered" if letter.state == "failed" else "On its way"
            yield "warning" if letter.problem else "info", f"{state} to {letter.channel}. {letter.problem}".strip()
