"""Runs. One belongs to the process that holds its file lock, and a chat has one active run."""

import json
import sqlite3
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from enum import StrEnum
from pathlib import Path
from typing import Any

from tallyclaw.errors import Conflict, NotFound
from tallyclaw.store.chats import Scope
from tallyclaw.store.database import Database, to_json
from tallyclaw.store.locks import trying_to_lock


class RunStatus(StrEnum):
    QUEUED = "queued"
    RUNNING = "running"
    WAITING_APPROVAL = "waiting_approval"
    STOPPING = "stopping"
    COMPLETED = "completed"
    FAILED = "failed"
    CANCELLED = "cancelled"


ACTIVE = (RunStatus.RUNNING, RunStatus.WAITING_APPROVAL, RunStatus.STOPPING)
OPEN = (RunStatus.QUEUED, *ACTIVE)

_HAS_BEGUN = "json_extract(configuration, '$.privacy') IS NOT NULL"
_NEXT_IN_LINE = """
    SELECT id FROM runs AS run WHERE status = 'queued' AND NOT (SELECT is_held FROM chats WHERE id = run.chat)
    AND NOT EXISTS (
        SELECT 1 FROM runs WHERE chat = run.chat
        AND (status IN ('running', 'waiting_approval', 'stopping') OR (status = 'queued' AND place < run.place))
    )
"""


class ChatBusy(Conflict):
    def __init__(self) -> None:
        super().__init__("This chat is still answering another question. Wait for it, or stop it.")


@dataclass(frozen=True)
class Run:
    id: str
    chat_id: str
    status: RunStatus
    scope: Scope
    configuration: dict[str, Any]
    """Until it begins, only what was wished of it."""
    question: str = ""
    is_served: bool = False
    """A server carries it on if its process ends."""
    rating: int = 0
    created_at: float = field(default_factory=time.time)

    @property
    def assistant(self) -> str | None:
        """The MCP client whose one call it is. Such a run has no model of ours, and nothing is learned from it."""
        return self.configuration.get("assistant")

    @property
    def is_a_firing(self) -> bool:
        """Of an autopilot, so nobody is there."""
        return "autopilot" in self.configuration

    @property
    def was_dropped(self) -> bool:
        """It left its line without having begun."""
        return self.status is RunStatus.CANCELLED and "privacy" not in self.configuration


class Runs:
    def __init__(self, database: Database, principal: str, locks: Path) -> None:
        self._database = database
        self._principal = principal
        self._locks = locks

    def create(self, run: Run) -> None:
        try:
            self._database.rows(
                "INSERT INTO runs (id, principal, chat, status, scope, configuration, created_at, question, is_served, "
                "place) SELECT ?, principal, id, ?, ?, ?, ?, ?, ?, "
                "(SELECT coalesce(max(place), 0) + 1 FROM runs WHERE chat = chats.id) "
                "FROM chats WHERE id = ? AND principal = ?",
                *(run.id, run.status, to_json(run.scope), to_json(run.configuration), run.created_at),
                *(run.question, run.is_served, run.chat_id, self._principal),
            )
        except sqlite3.IntegrityError as error:
            raise ChatBusy from error

    def find(self, run_id: str) -> Run | None:
        return next(iter(self._where("id = ?", run_id)), None)

    def get(self, run_id: str) -> Run:
        if run := self.find(run_id):
            return run
        raise NotFound(f'There is no run "{run_id}".')

    def latest(self) -> Run | None:
        newest = f"rowid = (SELECT max(rowid) FROM runs WHERE principal = ? AND {_HAS_BEGUN})"
        return next(iter(self._where(newest, self._principal)), None)

    def of_chat(self, chat_id: str) -> list[Run]:
        """In the order in which they began, then those that are queued."""
        return self._where("chat = ?", chat_id)

    def completed(self, project_id: str | None, *, without: str) -> list[str]:
        """The ids of a project's, or of those in none, whose logs lack this once-only key. The oldest first."""
        sql = """
            SELECT runs.id FROM runs JOIN chats ON chats.id = runs.chat
            WHERE runs.principal = ? AND status = 'completed' AND parent IS NULL AND project IS ?
            AND NOT EXISTS (SELECT 1 FROM events WHERE run = runs.id AND once = ?) ORDER BY runs.created_at
        """
        return [run_id for (run_id,) in self._database.rows(sql, self._principal, project_id, without)]

    def answered_by_query(self, words: str, limit: int) -> list[Run]:
        """The latest of the listed chats' that have these casefolded words in their question."""
        sql = """
            SELECT runs.* FROM runs JOIN chats ON chats.id = runs.chat
            WHERE runs.principal = ? AND status = 'completed' AND parent IS NULL AND instr(casefold(question), ?)
            AND EXISTS (SELECT 1 FROM events WHERE run = runs.id AND once = 'answered')
            AND EXISTS (SELECT 1 FROM events WHERE run = runs.id AND +kind = 'result_made')
            ORDER BY runs.created_at DESC LIMIT ?
        """
        return [*map(_run, self._database.rows(sql, self._principal, words, limit))]

    def before(self, run: Run) -> Run | None:
        earlier = f"""id = (
            SELECT id FROM runs WHERE chat = ? AND id != ? AND {_HAS_BEGUN} ORDER BY place DESC LIMIT 1
        )"""
        return next(iter(self._where(earlier, run.chat_id, run.id)), None)

    def open(self, chat_id: str | None = None) -> list[Run]:
        condition = "status IN (SELECT value FROM json_each(?)) AND chat = coalesce(?, chat)"
        return self._where(condition, to_json(OPEN), chat_id)

    def active_in(self, chat_id: str) -> Run | None:
        active = self._where("chat = ? AND status IN (SELECT value FROM json_each(?))", chat_id, to_json(ACTIVE))
        return next(iter(active), None)

    def in_need_of_a_process(self) -> list[str]:
        """Some of them may have one, which only their locks can tell."""
        sql = f"""
            SELECT id FROM runs WHERE status IN ('running', 'stopping') AND principal = ?1
            UNION ALL {_NEXT_IN_LINE} AND principal = ?1
        """
        return [run_id for (run_id,) in self._database.rows(sql, self._principal)]

    def begin(self, run_id: str, configuration: dict[str, Any]) -> bool:
        """False unless it is this queued run's turn. It gets the scope that its chat has now."""
        return self._update(
            run_id,
            "status = 'running', configuration = ?, scope = (SELECT scope FROM chats WHERE id = runs.chat), "
            "place = (SELECT max(place) + 1 FROM runs AS other WHERE other.chat = runs.chat)",
            to_json(configuration),
            condition=f"id IN ({_NEXT_IN_LINE})",
        )

    def move(self, run_id: str, to: RunStatus, *, expected: tuple[RunStatus, ...]) -> bool:
        """Compare and set: False if the run was in none of the expected states."""
        condition = "status IN (SELECT value FROM json_each(?))"
        return self._update(run_id, "status = ?", to, to_json(expected), condition=condition)

    def configure(self, run_id: str, configuration: dict[str, Any]) -> None:
        self._update(run_id, "configuration = ?", to_json(configuration))

    def set_scope(self, run_id: str, scope: Scope) -> None:
        self._update(run_id, "scope = ?", to_json(scope))

    def set_served(self, run_id: str, is_served: bool) -> None:
        self._update(run_id, "is_served = ?", is_served)

    def rate(self, run_id: str, rating: int) -> None:
        self._update(run_id, "rating = ?", rating)

    def reword(self, run_id: str, question: str) -> None:
        self._update_queued(run_id, "question = ?", question)

    def move_to_front(self, run_id: str) -> None:
        self._update_queued(run_id, "place = (SELECT min(place) - 1 FROM runs AS other WHERE other.chat = runs.chat)")

    @contextmanager
    def owning(self, run_id: str) -> Iterator[None]:
        """Holds the run's lock, which the system releases if this process dies."""
        path, is_ours = self._locks / run_id, False
        try:
            with trying_to_lock(path) as is_ours:
                if not is_ours:
                    raise ChatBusy
                yield
        finally:
            # Only a run that may still be taken up needs everyone to lock the same file.
            if is_ours and not any(run.status in OPEN for run in self._where("id = ?", run_id)):
                with suppress(OSError):
                    path.unlink()

    def _update_queued(self, run_id: str, assignments: str, *values: Any) -> None:
        if not self._update(run_id, assignments, *values, condition="status = 'queued'"):
            raise Conflict(f"That question has left the line: its run is {self.get(run_id).status}.")

    def _update(self, run_id: str, assignments: str, *values: Any, condition: str = "true") -> bool:
        sql = f"UPDATE runs SET {assignments} WHERE {condition} AND id = ? AND principal = ? RETURNING id"
        return bool(self._database.rows(sql, *values, run_id, self._principal))

    def _where(self, condition: str, *values: str | None) -> list[Run]:
        sql = f"SELECT * FROM runs WHERE {condition} AND principal = ? ORDER BY status = 'queued', place"
        return [_run(row) for row in self._database.rows(sql, *values, self._principal)]


def _run(row: sqlite3.Row) -> Run:
    return Run(
        id=row["id"],
        chat_id=row["chat"],
        status=RunStatus(row["status"]),
        scope=json.loads(row["scope"]),
        configuration=json.loads(row["configuration"]),
        question=row["question"],
        is_served=bool(row["is_served"]),
        rating=row["rating"],
        created_at=row["created_at"],
    )
