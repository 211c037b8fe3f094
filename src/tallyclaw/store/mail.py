"""One chat app's messages on their way in and out, and the runs whose replies it is owed."""

import json
import time
from dataclasses import dataclass
from typing import Any

from tallyclaw.store.database import Database, to_json
from tallyclaw.store.runs import OPEN

KEPT_SECONDS = 14 * 24 * 3600
"""A message's id is remembered for longer than any platform delivers it again."""
AS_A_FILE = " as a file"
"""Ends the key of a picture that was refused, and is tried again as a plain file."""
_IS_DUE = "revision > sent_revision AND failure = ''"


class InboxRows:
    def __init__(self, database: Database, channel: str) -> None:
        self._database = database
        self._channel = channel

    def add(self, message_id: str, room: str, message: str) -> None:
        self._database.rows(
            "INSERT INTO inbox (channel, id, room, message, at) VALUES (?, ?, ?, ?, ?) ON CONFLICT DO NOTHING",
            *(self._channel, message_id, room, message, time.time()),
        )

    def rooms(self) -> list[str]:
        sql = "SELECT DISTINCT room FROM inbox WHERE channel = ? AND message IS NOT NULL"
        return [room for (room,) in self._database.rows(sql, self._channel)]

    def waiting(self, room: str, limit: int) -> list[str]:
        sql = "SELECT message FROM inbox WHERE channel = ? AND room = ? AND message IS NOT NULL ORDER BY rowid LIMIT ?"
        return [message for (message,) in self._database.rows(sql, self._channel, room, limit)]

    def count_try(self, message_id: str) -> int:
        sql = "UPDATE inbox SET tries = tries + 1 WHERE channel = ? AND id = ? RETURNING tries"
        return int(self._database.rows(sql, self._channel, message_id)[0][0])

    def finish(self, message_id: str) -> None:
        """Only its id is kept."""
        self._database.rows("UPDATE inbox SET message = NULL WHERE channel = ? AND id = ?", self._channel, message_id)

    def last_at(self) -> float | None:
        at: float | None = self._database.rows("SELECT max(at) FROM inbox WHERE channel = ?", self._channel)[0][0]
        return at

    def prune(self) -> None:
        self._database.rows("DELETE FROM inbox WHERE message IS NULL AND at < ?", time.time() - KEPT_SECONDS)


@dataclass(frozen=True)
class OutboxRow:
    key: str
    content: str
    revision: int
    message_id: str
    """Once it has one, a new revision is an edit."""
    tries: int
    at: float


class OutboxRows:
    def __init__(self, database: Database, channel: str) -> None:
        self._database = database
        self._channel = channel

    def add(self, key: str, room: str, content: str, *, revises: bool = False) -> None:
        """A key is sent once, unless its content is revised."""
        self._database.rows(
            "INSERT INTO outbox (channel, key, room, content, at) VALUES (?, ?, ?, ?, ?) ON CONFLICT DO UPDATE "
            "SET content = excluded.content, revision = revision + 1 WHERE ? AND content != excluded.content",
            *(self._channel, key, room, content, time.time(), revises),
        )

    def has(self, key: str) -> bool:
        return bool(self._database.row("SELECT 1 FROM outbox WHERE channel = ? AND key = ?", self._channel, key))

    def rooms(self) -> list[str]:
        sql = f"SELECT DISTINCT room FROM outbox WHERE channel = ? AND {_IS_DUE}"
        return [room for (room,) in self._database.rows(sql, self._channel)]

    def next_for(self, room: str) -> OutboxRow | None:
        """An edit gives way to new messages."""
        row = self._database.row(
            "SELECT key, content, revision, message_id, tries, at FROM outbox "
            f"WHERE channel = ? AND room = ? AND {_IS_DUE} ORDER BY sent_revision > 0, rowid LIMIT 1",
            *(self._channel, room),
        )
        return OutboxRow(*row) if row else None

    def sent(self, row: OutboxRow, message_id: str) -> None:
        """What was said is then in the chat alone."""
        assignments = "sent_revision = ?1, message_id = ?2, tries = 0, content = iif(revision = ?1, '', content)"
        self._update(row, assignments, row.revision, message_id)

    def count_try(self, row: OutboxRow) -> None:
        self._update(row, "tries = tries + 1")

    def give_up(self, row: OutboxRow, cause: str) -> None:
        self._update(row, "failure = ?, content = ''", cause)

    def drop(self, room: str) -> None:
        self._database.rows("DELETE FROM outbox WHERE channel = ? AND room = ?", self._channel, room)

    def count_waiting(self) -> int:
        sql = f"SELECT count(*) FROM outbox WHERE channel = ? AND {_IS_DUE}"
        return int(self._database.rows(sql, self._channel)[0][0])

    def failures(self, since: float) -> list[str]:
        sql = "SELECT failure FROM outbox WHERE channel = ? AND failure != '' AND at >= ? ORDER BY rowid"
        return [failure for (failure,) in self._database.rows(sql, self._channel, since)]

    def failures_once_through(self, prefix: str) -> list[str] | None:
        """Of the messages whose keys begin so. None while any of them is still to be sent."""
        sql = (
            f"SELECT key, failure, {_IS_DUE} FROM outbox WHERE channel = ?1 AND key BETWEEN ?2 AND ?2 || char(0x10FFFF)"
        )
        rows = self._database.rows(sql, self._channel, prefix)
        if any(is_due for *_, is_due in rows):
            return None
        keys = {key for key, *_ in rows}
        return [failure for key, failure, _ in rows if failure and key + AS_A_FILE not in keys]

    def prune(self) -> None:
        self._database.rows(f"DELETE FROM outbox WHERE NOT ({_IS_DUE}) AND at < ?", time.time() - KEPT_SECONDS)

    def _update(self, row: OutboxRow, assignments: str, *values: Any) -> None:
        sql = f"UPDATE outbox SET {assignments} WHERE channel = ? AND key = ?"
        self._database.rows(sql, *values, self._channel, row.key)


@dataclass(frozen=True)
class Errand:
    """A run that was asked for in a chat app."""

    run_id: str
    asker: str
    asker_name: str
    place: str
    at: float


class Errands:
    def __init__(self, database: Database, channel: str) -> None:
        self._database = database
        self._channel = channel

    def add(self, errand: Errand) -> None:
        self._database.rows(
            "INSERT INTO errands (channel, run, asker, asker_name, place, at) VALUES (?, ?, ?, ?, ?, ?)",
            *(self._channel, errand.run_id, errand.asker, errand.asker_name, errand.place, errand.at),
        )

    def unanswered(self) -> list[Errand]:
        return self._where("NOT is_answered ORDER BY at")

    def latest(self, limit: int) -> list[Errand]:
        return self._where("true ORDER BY at DESC LIMIT ?", limit)

    def count_since(self, asker: str, moment: float) -> int:
        return len(self._where("asker = ? AND at >= ?", asker, moment))

    def finish(self, run_id: str) -> bool:
        """False if its reply has been posted, or is no longer owed."""
        sql = "UPDATE errands SET is_answered = 1 WHERE run = ? AND NOT is_answered RETURNING run"
        return bool(self._database.rows(sql, run_id))

    def _where(self, condition: str, *values: str | float) -> list[Errand]:
        sql = f"SELECT run, asker, asker_name, place, at FROM errands WHERE channel = ? AND {condition}"
        return [Errand(*row) for row in self._database.rows(sql, self._channel, *values)]


class Memos:
    """Small facts, as JSON: where a platform had got to, which chat a room is in, what "2" would choose."""

    def __init__(self, database: Database, channel: str) -> None:
        self._database = database
        self._channel = channel

    def get(self, *key: str, default: Any = None) -> Any:
        row = self._database.row("SELECT value FROM memos WHERE channel = ? AND key = ?", self._channel, to_json(key))
        return json.loads(row[0]) if row else default

    def keys_of(self, kind: str, value: Any) -> list[str]:
        """The second parts of the keys that begin with `kind` and have this value."""
        sql = "SELECT key FROM memos WHERE channel = ? AND value = ? AND json_extract(key, '$[0]') = ?"
        return [json.loads(key)[1] for (key,) in self._database.rows(sql, self._channel, to_json(value), kind)]

    def set(self, *key: str, to: Any) -> None:
        self._database.rows("INSERT OR REPLACE INTO memos VALUES (?, ?, ?)", self._channel, to_json(key), to_json(to))


class Mail:
    def __init__(self, database: Database, channel: str) -> None:
        self.channel = channel
        self.transaction = database.transaction
        self.inbox = InboxRows(database, channel)
        self.outbox = OutboxRows(database, channel)
        self.errands = Errands(database, channel)
        self.memos = Memos(database, channel)


def forget_what_was_under_way(database: Database) -> None:
    """For a backup that is restored. A room whose chat was busy gets a new one."""
    database.rows("UPDATE inbox SET message = NULL")
    database.rows("UPDATE errands SET is_answered = 1")
    database.rows("DELETE FROM outbox")
    database.rows("DELETE FROM letters WHERE state IN ('waiting', 'posted')")
    database.rows("DELETE FROM invitations")
    database.rows("DELETE FROM memos WHERE json_extract(key, '$[0]') IN ('cursor', 'choices')")
    busy = "SELECT chat FROM runs WHERE status IN (SELECT value FROM json_each(?))"
    database.rows(f"DELETE FROM memos WHERE json_extract(value, '$[0]') IN ({busy})", to_json(OPEN))
