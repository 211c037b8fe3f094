"""One SQLite connection, migrated on opening and shared between threads."""

import json
import secrets
import sqlite3
import threading
import time
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from datetime import date, datetime
from pathlib import Path
from typing import Any

from tallyclaw.errors import StoreError
from tallyclaw.store.migrations import MIGRATIONS

BUSY_SECONDS = 30


def new_id(prefix: str) -> str:
    return f"{prefix}_{secrets.token_hex(6)}"


def start_of_today() -> float:
    return datetime.combine(date.today(), datetime.min.time()).timestamp()


def to_json(value: Any) -> str:
    return json.dumps(value, separators=(",", ":"))


class Database:
    def __init__(self, path: Path, migrations: Sequence[str] = MIGRATIONS) -> None:
        self.path = path
        self._lock = threading.RLock()
        with self._explained():
            self._refuse_newer(len(migrations))
            # SQLite gives its journal the mode of this file.
            if not path.exists():
                path.touch(mode=0o600)
            self._connection = sqlite3.connect(
                path, timeout=BUSY_SECONDS, isolation_level=None, check_same_thread=False
            )
            self._connection.row_factory = sqlite3.Row
            self._connection.create_function("casefold", 1, lambda text: text and text.casefold(), deterministic=True)
            self._use_wal()
            self._connection.executescript("PRAGMA synchronous = NORMAL; PRAGMA foreign_keys = ON")
        self._migrate(migrations)

    def close(self) -> None:
        with self._lock:
            self._connection.close()

    def rows(self, sql: str, *parameters: Any) -> list[sqlite3.Row]:
        with self._lock, self._explained():
            return self._connection.execute(sql, parameters).fetchall()

    def row(self, sql: str, *parameters: Any) -> sqlite3.Row | None:
        return next(iter(self.rows(sql, *parameters)), None)

    @contextmanager
    def transaction(self) -> Iterator[None]:
        """Everything inside happens, or nothing does. An inner transaction joins the outer one."""
        with self._lock:
            if self._connection.in_transaction:
                yield
                return
            self.rows("BEGIN IMMEDIATE")
            try:
                yield
                self.rows("COMMIT")
            finally:
                self._connection.rollback()

    def copy_over(self, other: "Database") -> None:
        """In one transaction, so that whoever has the other open sees all of the old or all of the new."""
        with self._lock, other._lock, other._explained():
            self._connection.backup(other._connection)

    @property
    def version(self) -> int:
        return int(self.rows("PRAGMA user_version")[0][0])

    def _refuse_newer(self, known: int) -> None:
        if not self.path.exists():
            return
        # Either mode leaves no trace: read-only would leave a new journal behind, read-write would fold in an old one.
        mode = "ro" if self.path.with_name(f"{self.path.name}-wal").exists() else "rw"
        with closing(sqlite3.connect(f"{self.path.as_uri()}?mode={mode}", uri=True, timeout=BUSY_SECONDS)) as peek:
            [version] = peek.execute("PRAGMA user_version").fetchone()
        if version > known:
            raise StoreError(
                f"{self.path.parent} was written by a newer Tallyclaw (format {version}; this one knows {known}). "
                "Upgrade Tallyclaw, or set TALLYCLAW_HOME to another folder."
            )

    def _use_wal(self) -> None:
        # This pragma ignores the busy timeout, and two processes may open a new home at once.
        deadline = time.monotonic() + BUSY_SECONDS
        while True:
            try:
                self._connection.execute("PRAGMA journal_mode = WAL")
                return
            except sqlite3.OperationalError as error:
                if error.sqlite_errorcode != sqlite3.SQLITE_BUSY or time.monotonic() > deadline:
                    raise
                time.sleep(0.02)

    def _migrate(self, migrations: Sequence[str]) -> None:
        if self.version == len(migrations):
            return
        with self.transaction():
            # Read again under the write lock: another process may have got here first.
            for migration in migrations[self.version :]:
                for statement in migration.split(";\n"):
                    self.rows(statement)
            self.rows(f"PRAGMA user_version = {len(migrations)}")

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except (sqlite3.IntegrityError, sqlite3.ProgrammingError):
            raise
        except sqlite3.DatabaseError as error:
            if error.sqlite_errorcode in (sqlite3.SQLITE_FULL, sqlite3.SQLITE_IOERR_SHMSIZE):
                raise StoreError(f"The disk that holds {self.path.parent} is full. Free some space.") from error
            raise StoreError(f"Cannot use {self.path}: {error}.") from error
