"""The timeline's rows, and what they are made from. They are every principal's, and only the owner sees them."""

import sqlite3
from collections.abc import Collection, Mapping, Sequence
from typing import NamedTuple

from tallyclaw.store.database import Database, to_json

MOST_ROWS = 10_000
"""Of each origin, so that a talkative gateway cannot push our own out."""
ABOUT_A_CHAT = """
    chats.id AS chat, coalesce(chats.parent, chats.id) AS session,
    coalesce(json_extract(chats.modes, '$.agent'), json_extract(chats.modes, '$.team'), '') AS agent
"""
_FILTERS = ("origin", "kind", "severity", "agent", "session")
_LAST_ID = "coalesce((SELECT seq FROM sqlite_sequence WHERE name = '{}'), 0)"


class Row(NamedTuple):
    at: float
    origin: str
    kind: str
    severity: str
    title: str
    agent: str
    session: str
    chat: str | None
    """The row is deleted with it, as it is with its autopilot."""
    autopilot: str | None
    words: str
    """What a search looks through."""
    detail: str


class Marks(NamedTuple):
    """An event of the runs' logs, and a row of `changes`."""

    event: int
    change: int


class TimelineRows:
    def __init__(self, database: Database) -> None:
        self._database = database
        self.transaction = database.transaction

    @property
    def last_id(self) -> int:
        """Which is also how many rows there have ever been."""
        return int(self._database.rows(f"SELECT {_LAST_ID.format('timeline')}")[0][0])

    def add(self, rows: Sequence[Row]) -> None:
        """A row whose chat or autopilot has gone meanwhile is left out."""
        add = f"""
            INSERT INTO timeline ({", ".join(Row._fields)}) SELECT {", ".join("?" * len(Row._fields))}
            WHERE (?8 IS NULL OR ?8 IN (SELECT id FROM chats)) AND (?9 IS NULL OR ?9 IN (SELECT id FROM autopilots))
        """
        prune = """
            DELETE FROM timeline WHERE origin = ?1
            AND id <= (SELECT id FROM timeline WHERE origin = ?1 ORDER BY id DESC LIMIT 1 OFFSET ?2)
        """
        with self.transaction():
            for row in rows:
                self._database.rows(add, *row)
            for origin in {row.origin for row in rows}:
                self._database.rows(prune, origin, MOST_ROWS)

    def find(
        self, equal: Mapping[str, Collection[str]], words: Sequence[str], *, after: int, before: int, limit: int
    ) -> list[sqlite3.Row]:
        """The newest first."""
        columns = [name for name in _FILTERS if equal.get(name)]
        # The plus keeps SQLite from sorting all that match, where it can stop at the limit.
        conditions = [f"+{name} IN (SELECT value FROM json_each(?))" for name in columns]
        conditions += ["instr(words, ?)"] * len(words)
        return self._database.rows(
            "SELECT id, at, origin, kind, severity, title, agent, session, detail FROM timeline "
            f"WHERE {' AND '.join(['id > ? AND id < ?', *conditions])} ORDER BY id DESC LIMIT ?",
            *(after, before, *(to_json([*equal[name]]) for name in columns), *words, limit),
        )

    def heard(self, after: int, since: float) -> list[Row]:
        """What any process has stored of a gateway's."""
        sql = f"""
            SELECT {", ".join(Row._fields)} FROM timeline
            WHERE id > ? AND at >= ? AND +origin != 'tallyclaw' AND kind != 'admin'
        """
        return [Row(*row) for row in self._database.rows(sql, after, since)]

    @property
    def taken_in(self) -> Marks:
        return Marks(*self._database.rows("SELECT event, change FROM timeline_marks")[0])

    @property
    def newest(self) -> Marks:
        return Marks(*self._database.rows(f"SELECT {_LAST_ID.format('events')}, {_LAST_ID.format('changes')}")[0])

    def take_in(self, before: Marks, until: Marks, rows: Sequence[Row]) -> None:
        """Compare and set: nothing is added if another process has taken these in."""
        sql = "UPDATE timeline_marks SET event = ?, change = ? WHERE event = ? AND change = ? RETURNING 1"
        with self.transaction():
            if self._database.rows(sql, *until, *before):
                self.add(rows)

    def marks_at(self, event: int) -> Marks:
        """With the last change that was made before the event after this one."""
        sql = "SELECT max(change, coalesce((SELECT max(id) FROM changes WHERE event <= ?), 0)) FROM timeline_marks"
        return Marks(event, self._database.rows(sql, event)[0][0])

    def last_to_skip(self, after: int, kinds: Collection[str]) -> int:
        """The rows of the events up to this one would be pruned at once."""
        row = self._database.row(
            "SELECT id FROM events WHERE id > ? AND +kind IN (SELECT value FROM json_each(?)) "
            "ORDER BY id DESC LIMIT 1 OFFSET ?",
            *(after, to_json([*kinds]), MOST_ROWS),
        )
        return int(row[0]) if row else after

    def events(self, after: int, until: int, kinds: Collection[str]) -> list[sqlite3.Row]:
        """A child's count as of their own kinds."""
        return self._database.rows(
            f"""
            SELECT events.id, run, kind, payload, at, {ABOUT_A_CHAT}, chats.principal,
                json_extract(configuration, '$.assistant') AS assistant,
                iif(kind IN ('of_child', 'child_started', 'child_ended'), (
                    SELECT json_extract(started.payload, '$.name') FROM events AS started WHERE started.run = runs.id
                    AND started.once = json_extract(events.payload, '$.child') || ' started'
                ), NULL) AS child
            FROM events CROSS JOIN runs ON runs.id = run CROSS JOIN chats ON chats.id = runs.chat
            WHERE events.id > ? AND events.id <= ?
            AND iif(kind = 'of_child', json_extract(payload, '$.name'), kind) IN (SELECT value FROM json_each(?))
            """,
            *(after, until, to_json([*kinds])),
        )

    def changes(self, after: int, until: int) -> list[sqlite3.Row]:
        """What no log holds: decisions, blockers in ledgers, and firings. Triggers note them, whoever makes them."""
        return self._database.rows(
            f"""
            SELECT changes.id, event, changes.at, source, changes.status, {ABOUT_A_CHAT}, runs.id AS run,
                coalesce(chats.principal, autopilots.principal) AS principal,
                approvals.kind AS wants, tool, feedback, autopilots.id AS autopilot, autopilots.name,
                coalesce(ledger.record, firings.record) AS record,
                iif(source = 'plan', (
                    SELECT record FROM ledger AS earlier
                    WHERE earlier.chat = ledger.chat AND earlier.kind = 'plan' AND earlier.rowid < ledger.rowid
                    AND json_extract(earlier.record, '$.plan_id') = json_extract(ledger.record, '$.plan_id')
                    ORDER BY earlier.rowid DESC LIMIT 1
                ), NULL) AS earlier_record
            FROM changes
            LEFT JOIN approvals ON source = 'approval' AND approvals.id = subject
            LEFT JOIN ledger ON ledger.id = subject AND ledger.kind = source
            LEFT JOIN firings ON source = 'firing' AND firings.id = subject
            LEFT JOIN autopilots ON autopilots.id = firings.autopilot
            LEFT JOIN runs ON runs.id = coalesce(approvals.run, firings.run)
            LEFT JOIN chats ON chats.id = coalesce(runs.chat, ledger.chat)
            WHERE changes.id > ? AND changes.id <= ? AND coalesce(approvals.id, ledger.id, firings.id) IS NOT NULL
            """,
            *(after, until),
        )
