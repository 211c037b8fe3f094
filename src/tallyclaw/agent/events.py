"""What the loop and the gate write to a run's log."""

from typing import Any

from tallyclaw.models.messages import Reply, Text, ToolCall, ToolReply
from tallyclaw.store.approvals import ApprovalKind
from tallyclaw.store.events import Event
from tallyclaw.store.runs import RunStatus


class Asked(Event):
    kind = "asked"
    question: str


class Replied(Event):
    kind = "replied"
    reply: Reply


class SentBack(Event):
    """Code, not the user, asks the model for another reply."""

    kind = "sent_back"
    reason: str
    text: Text


class CallStarted(Event):
    kind = "call_started"
    call: ToolCall

    @property
    def once(self) -> str:
        return f"started {self.call.id}"


class CallFinished(Event):
    kind = "call_finished"
    reply: ToolReply
    brief: Text | None = None
    """What stands in for the reply once it is old."""

    @property
    def once(self) -> str:
        return f"finished {self.reply.call_id}"


class ApprovalRequested(Event):
    kind = "approval_requested"
    approval_id: str
    wants: ApprovalKind
    tool: str
    arguments: dict[str, Any]

    @property
    def once(self) -> str:
        return self.approval_id


class Compacted(Event):
    """Of the chat's messages, the first `summarised` give way to the summary, and the first `shortened` to briefs."""

    kind = "compacted"
    shortened: int = 0
    summarised: int = 0
    summary: Text | None = None


class Answered(Event):
    kind = "answered"
    text: str


class RunEnded(Event):
    kind = "run_ended"
    status: RunStatus
    cause: str = ""

    @property
    def once(self) -> str:
        return "ended"
