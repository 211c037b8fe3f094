"""What autopilots have to tell in chat apps, until a channel has taken it up, and then what became of it."""

import time
from dataclasses import dataclass
from typing import Literal

from tallyclaw.store.database import Database

LetterState = Literal["waiting", "posted", "sent", "failed"]
"""One that is `posted` is in its channel's outbox."""
KEPT_LETTERS = 100
"""The latest of one autopilot to one place, which may be down for good."""
_IS_OPEN = "state IN ('waiting', 'posted')"


@dataclass(frozen=True)
class LetterRow:
    id: int
    channel: str
    autopilot: str
    subject: str
    """The id of the firing or the approval that it is about, or the key of a notice."""
    room: str
    """Empty for the owner's private chats."""
    thread: str
    content: str
    state: LetterState
    problem: str
    """Why it waits, or why it failed."""
    at: float


class LetterRows:
    def __init__(self, database: Database) -> None:
        self._database = database

    def add(self, channel: str, autopilot: str, subject: str, room: str, thread: str, content: str) -> None:
        """A place is told of a subject once."""
        self._database.rows(
            "INSERT INTO letters (channel, autopilot, subject, room, thread, content, at) "
            "VALUES (?, ?, ?, ?, ?, ?, ?) ON CONFLICT DO NOTHING",
            *(channel, autopilot, subject, room, thread, content, time.time()),
        )
        alike = "SELECT id FROM letters WHERE channel = ? AND autopilot = ? AND room = ? AND thread = ?"
        sql = f"DELETE FROM letters WHERE id IN ({alike} ORDER BY id DESC LIMIT -1 OFFSET ?)"
        self._database.rows(sql, channel, autopilot, room, thread, KEPT_LETTERS)

    def channels_in_use(self) -> list[str]:
        """Those in which anyone has a private chat with the bot."""
        sql = "SELECT DISTINCT channel FROM memos WHERE json_extract(key, '$[0]') = 'room'"
        return [channel for (channel,) in self._database.rows(sql)]

    def open(self, channel: str) -> list[LetterRow]:
        return self._where(f"channel = ? AND {_IS_OPEN} ORDER BY id", channel)

    def about(self, subject: str) -> list[LetterRow]:
        return self._where("subject = ? ORDER BY id", subject)

    def of_autopilot(self, autopilot: str, limit: int) -> list[LetterRow]:
        """The newest first."""
        return self._where("autopilot = ? ORDER BY id DESC LIMIT ?", autopilot, limit)

    def mark(self, row: LetterRow, state: LetterState, problem: str = "") -> bool:
        """False if it has moved on, or gone, since it was read. Only one that waits keeps its words."""
        return bool(
            self._database.rows(
                "UPDATE letters SET state = ?1, problem = ?2, content = iif(?1 = 'waiting', content, '') "
                "WHERE id = ?3 AND state = ?4 RETURNING id",
                *(state, problem, row.id, row.state),
            )
        )

    def remove(self, row: LetterRow) -> None:
        self._database.rows("DELETE FROM letters WHERE id = ?", row.id)

    def _where(self, condition: str, *values: str | int) -> list[LetterRow]:
        return [LetterRow(*row) for row in self._database.rows(f"SELECT * FROM letters WHERE {condition}", *values)]
