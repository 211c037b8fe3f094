"""The rows of autopilots and of their firings. `autopilots.register` gives them meaning."""

import sqlite3
import time
from typing import NamedTuple

from tallyclaw.errors import NotFound
from tallyclaw.store.database import Database, start_of_today

KEPT_FIRINGS = 100
"""The latest, and as many again of the latest that had something to tell."""
_IS_OPEN = "status IN ('queued', 'running')"
_OPEN_RUNS = f"SELECT run FROM firings WHERE {_IS_OPEN}"
_FIRINGS = "SELECT firings.* FROM firings JOIN autopilots ON autopilots.id = autopilot"


class Copies(NamedTuple):
    """What an autopilot keeps for its work. Either may be large, so they are read only when they are needed."""

    original: str | None
    seen: str | None


class AutopilotRows:
    def __init__(self, database: Database, principal: str) -> None:
        self._database = database
        self._principal = principal

    def all(self, only: str | None = None) -> list[sqlite3.Row]:
        """`only` is an id or a name."""
        sql = """
            SELECT id, definition, state FROM autopilots WHERE principal = ?1
            AND (?2 IS NULL OR id = ?2 OR casefold(name) = casefold(?2)) ORDER BY casefold(name)
        """
        return self._database.rows(sql, self._principal, only)

    def get(self, autopilot_id: str) -> Copies:
        sql = "SELECT original, seen FROM autopilots WHERE id = ? AND principal = ?"
        if row := self._database.row(sql, autopilot_id, self._principal):
            return Copies(*row)
        raise NotFound("That autopilot has been deleted.")

    def save(self, autopilot_id: str, name: str, definition: str, state: str) -> None:
        self._database.rows(
            "INSERT INTO autopilots (id, principal, name, definition, state) VALUES (?, ?, ?, ?, ?) "
            "ON CONFLICT (id) DO UPDATE SET name = excluded.name, definition = excluded.definition, "
            "state = excluded.state WHERE principal = excluded.principal",
            *(autopilot_id, self._principal, name, definition, state),
        )

    def keep(self, autopilot_id: str, original: str | None, seen: str | None) -> None:
        sql = "UPDATE autopilots SET original = ?, seen = ? WHERE id = ? AND principal = ?"
        self._database.rows(sql, original, seen, autopilot_id, self._principal)

    def delete(self, autopilot_id: str) -> None:
        self._database.rows("DELETE FROM autopilots WHERE id = ? AND principal = ?", autopilot_id, self._principal)

    def save_firing(
        self, firing_id: str, autopilot_id: str, slot: str, at: float, status: str, run_id: str | None, record: str
    ) -> None:
        """A second firing for a slot breaks a constraint."""
        self._database.rows(
            "INSERT INTO firings (id, autopilot, slot, scheduled_for, status, run, record) "
            "SELECT ?, id, ?, ?, ?, (SELECT id FROM runs WHERE id = ?), ? FROM autopilots "
            "WHERE id = ? AND principal = ? "
            "ON CONFLICT (id) DO UPDATE SET status = excluded.status, run = excluded.run, record = excluded.record",
            *(firing_id, slot, at, status, run_id, record, autopilot_id, self._principal),
        )

    def firing(self, firing_id: str) -> sqlite3.Row | None:
        return next(iter(self._firings("firings.id = ?", firing_id)), None)

    def firing_of_run(self, run_id: str) -> sqlite3.Row | None:
        return next(iter(self._firings("run = ?", run_id)), None)

    def firings(self, autopilot_id: str, limit: int = -1, offset: int = 0, *, told: bool = False) -> list[sqlite3.Row]:
        """The one that was made last comes first, whatever the clock said."""
        condition = "autopilot = ?" + " AND json_extract(record, '$.news.is_told')" * told
        return self._firings(condition, autopilot_id, order=f"DESC LIMIT {limit:d} OFFSET {offset:d}")

    def open_firings(self, autopilot_id: str | None = None) -> list[sqlite3.Row]:
        return self._firings(f"{_IS_OPEN} AND autopilot = coalesce(?, autopilot)", autopilot_id)

    def has_slot(self, autopilot_id: str, slot: str) -> bool:
        return bool(self._database.row("SELECT 1 FROM firings WHERE autopilot = ? AND slot = ?", autopilot_id, slot))

    def prune(self, autopilot_id: str) -> None:
        """What cost something today stays, since the day's cap is counted from the logs of the runs."""
        was_paid_today = "json_extract(record, '$.cost') > 0 AND json_extract(record, '$.ended_at') >= ?4"
        latest = "SELECT id FROM firings WHERE autopilot = ?1 AND {} ORDER BY rowid DESC LIMIT ?2"
        told = "json_extract(record, '$.news.is_told')"
        self._database.rows(
            f"DELETE FROM firings WHERE autopilot = (SELECT id FROM autopilots WHERE id = ?1 AND principal = ?3) "
            f"AND NOT {_IS_OPEN} AND id NOT IN ({latest.format('true')}) AND id NOT IN ({latest.format(told)}) "
            f"AND NOT ({was_paid_today})",
            *(autopilot_id, KEPT_FIRINGS, self._principal, start_of_today()),
        )

    def count_unread(self, autopilot_id: str) -> int:
        sql = "SELECT count(*) FROM firings WHERE is_unread AND autopilot = ?"
        return int(self._database.rows(sql, autopilot_id)[0][0])

    def unread(self, autopilot_id: str | None = None) -> list[sqlite3.Row]:
        return self._firings("is_unread AND autopilot = coalesce(?, autopilot)", autopilot_id)

    def set_unread(self, firing_id: str, is_unread: bool) -> None:
        mine = "SELECT id FROM autopilots WHERE principal = ?"
        sql = f"UPDATE firings SET is_unread = ? WHERE id = ? AND autopilot IN ({mine})"
        self._database.rows(sql, is_unread, firing_id, self._principal)

    def chats_left_behind(self) -> list[str]:
        """A firing's chat has the firing's id. These are of firings that are gone."""
        sql = """
            SELECT id FROM chats WHERE parent > '' AND parent = id AND +principal = ?
            AND id NOT IN (SELECT id FROM firings)
        """
        return [chat_id for (chat_id,) in self._database.rows(sql, self._principal)]

    def _firings(self, condition: str, value: str | None, order: str = "") -> list[sqlite3.Row]:
        sql = f"{_FIRINGS} WHERE {condition} AND principal = ? ORDER BY firings.rowid {order}"
        return self._database.rows(sql, value, self._principal)


def count_at_work(database: Database) -> int:
    """Everyone's firings whose runs need a process."""
    sql = f"SELECT count(*) FROM runs WHERE status IN ('queued', 'running', 'stopping') AND id IN ({_OPEN_RUNS})"
    return int(database.rows(sql)[0][0])


def count_what_waits(database: Database) -> tuple[int, int]:
    """Everyone's unread news, and proposals."""
    sql = f"""
        SELECT (SELECT count(*) FROM firings WHERE is_unread),
        (SELECT count(*) FROM approvals WHERE status = 'pending' AND expires_at > ? AND run IN ({_OPEN_RUNS}))
    """
    [(unread, waiting)] = database.rows(sql, time.time())
    return unread, waiting


def pause_all(database: Database) -> None:
    """For a backup that is restored. The home that it came from may have run these slots, and may still be running."""
    reason = "It was restored from a backup."
    database.rows(
        "UPDATE autopilots SET state = json_set(state, '$.is_paused', json('true'), '$.pause_reason', ?) "
        "WHERE NOT json_extract(state, '$.is_paused')",
        reason,
    )
    database.rows(f"UPDATE approvals SET status = 'expired' WHERE status = 'pending' AND run IN ({_OPEN_RUNS})")
    is_open = "status IN ('queued', 'running', 'waiting_approval')"
    database.rows(f"UPDATE runs SET status = 'stopping' WHERE {is_open} AND id IN ({_OPEN_RUNS})")
    database.rows(
        f"UPDATE firings SET status = 'cancelled', record = json_set(record, '$.cause', ?) WHERE {_IS_OPEN}", reason
    )
