"""Runs. One belongs to the process that holds its file lock, and a chat has one active run."""

import json
import sqlite3
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from enum import StrEnum
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from tallyclaw.errors import UsageError
from tallyclaw.store.chats import Scope
from tallyclaw.store.database import Database, to_json
from tallyclaw.store.files import explained_write, private_folder


class RunStatus(StrEnum):
    QUEUED = "queued"
    RUNNING = "running"
    WAITING_APPROVAL = "waiting_approval"
    STOPPING = "stopping"
    COMPLETED = "completed"
    FAILED = "failed"
    CANCELLED = "cancelled"


ACTIVE = (RunStatus.RUNNING, RunStatus.WAITING_APPROVAL, RunStatus.STOPPING)


class ChatBusy(UsageError):
    def __init__(self) -> None:
        super().__init__("This chat is still answering another question. Wait for it, or stop it.")


@dataclass(frozen=True)
class Run:
    id: str
    chat_id: str
    status: RunStatus
    scope: Scope
    configuration: dict[str, Any]


class Runs:
    def __init__(self, database: Database, principal: str, locks: Path) -> None:
        self._database = database
        self._principal = principal
        self._locks = locks

    def create(self, run: Run) -> None:
        try:
            self._database.rows(
                "INSERT INTO runs SELECT ?, principal, id, ?, ?, ?, ? FROM chats WHERE id = ? AND principal = ?",
                *(run.id, run.status, to_json(run.scope), to_json(run.configuration), time.time()),
                *(run.chat_id, self._principal),
            )
        except sqlite3.IntegrityError as error:
            raise ChatBusy from error

    def get(self, run_id: str) -> Run:
        if runs := self._where("id = ?", run_id):
            return runs[0]
        raise UsageError(f'There is no run "{run_id}".')

    def latest(self) -> Run | None:
        return next(
            iter(self._where("rowid = (SELECT max(rowid) FROM runs WHERE principal = ?)", self._principal)), None
        )

    def of_chat(self, chat_id: str) -> list[Run]:
        return self._where("chat = ?", chat_id)

    def active_in(self, chat_id: str) -> Run | None:
        return next((run for run in self.of_chat(chat_id) if run.status in ACTIVE), None)

    def move(self, run_id: str, to: RunStatus, *, expected: tuple[RunStatus, ...]) -> bool:
        """Compare and set: False if the run was in none of the expected states."""
        return bool(
            self._database.rows(
                "UPDATE runs SET status = ? WHERE id = ? AND principal = ? "
                "AND status IN (SELECT value FROM json_each(?)) RETURNING id",
                *(to, run_id, self._principal, to_json(expected)),
            )
        )

    @contextmanager
    def owning(self, run_id: str) -> Iterator[None]:
        """Holds the run's lock, which the system releases if this process dies."""
        path = private_folder(self._locks) / run_id
        lock = FileLock(path, mode=0o600, blocking=False, thread_local=False)
        with explained_write(path):
            try:
                lock.acquire()
            except Timeout as error:
                raise ChatBusy from error
        try:
            yield
        finally:
            lock.release()
            # Only a run that may still be taken up needs everyone to lock the same file.
            if not any(run.status in ACTIVE for run in self._where("id = ?", run_id)):
                with suppress(OSError):
                    path.unlink()

    def _where(self, condition: str, value: str) -> list[Run]:
        sql = f"SELECT * FROM runs WHERE {condition} AND principal = ? ORDER BY rowid"
        return [
            Run(
                row["id"], row["chat"], RunStatus(row["status"]), *map(json.loads, (row["scope"], row["configuration"]))
            )
            for row in self._database.rows(sql, value, self._principal)
        ]
