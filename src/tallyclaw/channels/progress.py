"""The one message that shows how far a run has got."""

import time

from tallyclaw.channels.office import Office
from tallyclaw.channels.protocol import Place
from tallyclaw.channels.steps import Step, steps_in
from tallyclaw.channels.text import Block, code, prose
from tallyclaw.store.events import Entry
from tallyclaw.store.mail import Errand
from tallyclaw.store.runs import OPEN, RunStatus

VERBOSITIES = {"answer": "The answer only", "steps": "Steps", "everything": "Everything"}
PATIENCE_SECONDS = 1.0
"""An answer that comes sooner needs no word of its steps."""
MOST_SHOWN = 12
_HEADINGS = {
    RunStatus.QUEUED: "Waiting for my turn…",
    RunStatus.RUNNING: "Working…",
    RunStatus.WAITING_APPROVAL: "Waiting for a reply.",
    RunStatus.COMPLETED: "Done.",
    RunStatus.FAILED: "It did not work.",
}


class Progress:
    def __init__(self, office: Office, errand: Errand, place: Place) -> None:
        self._office = office
        self._errand = errand
        self._place = place
        self._verbosity = office.mail.memos.get("verbosity", place.room, default="steps")
        self._key = f"progress {errand.run_id}"
        self._steps: list[Step] = []
        self._shown: list[Block] = []

    def show(self, status: RunStatus, news: list[Entry]) -> None:
        self._steps = steps_in(news, self._steps)
        blocks, key = self._blocks(_HEADINGS.get(status, "Stopped.")), self._key
        if self._verbosity == "answer" or blocks == self._shown:
            return
        if status in OPEN:
            is_due = time.time() - self._errand.at >= PATIENCE_SECONDS
        elif self._verbosity == "everything":
            # Where the first message cannot be edited, the steps get one of their own.
            is_due, key = True, key if self._office.adapter.limits.edits else f"{key} in the end"
        else:
            is_due = self._office.mail.outbox.has(key)
        if is_due:
            self._shown = blocks
            self._office.post.show(self._place, key, blocks)

    def _blocks(self, heading: str) -> list[Block]:
        steps = self._steps[-MOST_SHOWN:]
        lines = [f"• {step.words}" + f": {step.outcome}" * bool(step.outcome) for step in steps]
        if self._verbosity != "everything":
            return [prose("\n".join([heading, *lines]))]
        detailed = ((prose(line), code(step.detail)) for line, step in zip(lines, steps, strict=True))
        return [prose(heading), *(block for pair in detailed for block in pair)]
