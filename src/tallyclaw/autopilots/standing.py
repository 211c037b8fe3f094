"""How an autopilot stands, and what came of each time that it was due. Both are stored as JSON."""

from typing import Any, Literal, Self

from tallyclaw.autopilots.definition import Definition, Part
from tallyclaw.autopilots.news import DeliveryReceipt, News

Reason = Literal["schedule", "file_change", "stale", "by_hand"]
Status = Literal[
    "queued", "running", "waiting_approval", "completed", "failed", "cancelled", "expired", "missed", "skipped"
]
"""`waiting_approval` is never stored: it is the state of the firing's run."""

FIRST_BACK_OFF = 120
LONGEST_BACK_OFF = 6 * 3600


class Record(Part):
    def but(self, **changes: Any) -> Self:
        return self.model_copy(update=changes)


class State(Record):
    created_at: float
    is_prepared: bool = False
    """It has its own copy of what it replays."""
    is_paused: bool = False
    pause_reason: str = ""
    """Empty if its owner paused it."""
    failures: int = 0
    """In a row."""
    failed_at: float = 0
    cursor: float = 0
    """Slots up to this time have been dealt with, or came before the autopilot did."""
    set_back_from: float = 0
    """The furthest that the cursor had got when the clock was set back."""
    spent: tuple[tuple[float, float], ...] = ()
    """The stretches of time whose slots were fired or skipped. A clock that is set back goes through them again."""
    files: str | None = None
    """A digest of the watched files, as they last started a firing."""
    stale_at: float | None = None
    """The time from which its files counted as stale, if that has started a firing."""

    def has_spent(self, slot: float) -> bool:
        return any(first <= slot <= last for first, last in self.spent)

    def backs_off_until(self, now: float) -> float | None:
        until = self.failed_at + min(FIRST_BACK_OFF << min(max(self.failures - 1, 0), 16), LONGEST_BACK_OFF)
        return until if self.failures and self.failed_at <= now < until else None


class Autopilot(Record):
    id: str
    definition: Definition
    state: State

    @property
    def name(self) -> str:
        return self.definition.name


class Firing(Record):
    id: str
    autopilot_id: str
    scheduled_for: float
    reason: Reason
    status: Status = "queued"
    slots: int = 1
    """Of those that were missed or skipped in a row, one entry stands for all."""
    last_slot: float | None = None
    run_id: str | None = None
    chat_id: str | None = None
    started_at: float | None = None
    ended_at: float | None = None
    cause: str = ""
    """Why it did not complete."""
    cost: float = 0
    proposed: tuple[str, ...] = ()
    """The approvals that its owner has been told of."""
    news: News | None = None
    receipts: tuple[DeliveryReceipt, ...] = ()
    is_unread: bool = False

    @property
    def is_open(self) -> bool:
        return self.status in ("queued", "running", "waiting_approval")

    @property
    def was_left_out(self) -> bool:
        return self.status in ("missed", "skipped")
