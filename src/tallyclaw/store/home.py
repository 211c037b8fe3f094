"""The home folder, and the part of it that one principal may see."""

import time
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from tallyclaw.store.approvals import Approvals
from tallyclaw.store.artifacts import ArtifactRows
from tallyclaw.store.autopilots import AutopilotRows
from tallyclaw.store.cells import CellRows
from tallyclaw.store.chats import Chats
from tallyclaw.store.database import Database, to_json
from tallyclaw.store.datasets import Datasets
from tallyclaw.store.events import E, EventLog
from tallyclaw.store.files import FileStore, explained_write
from tallyclaw.store.ledger import LedgerRows
from tallyclaw.store.mail import Mail
from tallyclaw.store.members import Members
from tallyclaw.store.moving import follow
from tallyclaw.store.named_datasets import NamedDatasets
from tallyclaw.store.ownership import take_possession
from tallyclaw.store.passwords import PASSWORDS_FILE, Passwords
from tallyclaw.store.projects import Projects
from tallyclaw.store.results import ResultRows
from tallyclaw.store.runs import OPEN, Runs
from tallyclaw.store.shifts import Shifts
from tallyclaw.store.skills import SkillRows

DATABASE_FILE = "tallyclaw.db"
TOKEN_FILE = "token"
MCP_SERVERS_FILE = "mcp-servers.json"
KEY_FILES = (".env", TOKEN_FILE, PASSWORDS_FILE, MCP_SERVERS_FILE)
LEAST_FREE = 100e6
"""Bytes. With fewer, the doctor and the cockpit say that the disk is not well."""
_USES_OF_FILES = """(
    SELECT file, created_at AS at, chat FROM results UNION ALL
    SELECT json_extract(payload, '$.body'), at, chat FROM events JOIN runs ON runs.id = run WHERE kind = 'request_sent'
)"""


@dataclass(frozen=True)
class Principal:
    id: str
    kind: Literal["owner", "guest", "group"]


OWNER = Principal("owner", "owner")


class Records:
    """What belongs to one principal. There is no other way to ask the store."""

    def __init__(self, home: Path, database: Database, principal: Principal, secrets: Collection[str]) -> None:
        self.principal = principal
        self.transaction = database.transaction
        self.files = FileStore(home / "files")
        self.events = EventLog(database, principal.id, secrets)
        self.chats = Chats(database, principal.id)
        self.runs = Runs(database, principal.id, home / "locks")
        self.approvals = Approvals(database, principal.id)
        self.results = ResultRows(database, principal.id)
        self.datasets = Datasets(database, principal.id, home / "datasets")
        self.named_datasets = NamedDatasets(database, principal.id)
        self.projects = Projects(database, principal.id)
        self.cells = CellRows(database, principal.id)
        self.ledger = LedgerRows(database, principal.id)
        self.artifacts = ArtifactRows(database, principal.id)
        self.skills = SkillRows(database, principal.id)
        self.autopilots = AutopilotRows(database, principal.id)
        self.shifts = Shifts(database)
        self.passwords = Passwords(home, principal.id)


class Store:
    def __init__(self, home: Path) -> None:
        self.home = home
        self.secrets: list[str] = []
        """What no event may hold."""
        self.exposure = take_possession(home, DATABASE_FILE)
        """Why the home is not owner-only, and how to mend that."""
        with explained_write(home):
            self.database = Database(home / DATABASE_FILE)
        follow(self.database, home)
        self.members = Members(self.database)

    def of(self, principal: Principal) -> Records:
        if not self.database.row("SELECT 1 FROM principals WHERE id = ?", principal.id):
            self.database.rows("INSERT OR IGNORE INTO principals VALUES (?, ?)", principal.id, principal.kind)
        return Records(self.home, self.database, principal, self.secrets)

    def mail(self, channel: str) -> Mail:
        return Mail(self.database, channel)

    def principals_with_open_runs(self) -> list[Principal]:
        return self._principals("runs WHERE status IN (SELECT value FROM json_each(?))", to_json(OPEN))

    def principals_with_autopilots(self) -> list[Principal]:
        """Or with chats that deleted ones have left."""
        sql = """
            SELECT id, kind FROM principals AS whose
            WHERE EXISTS (SELECT 1 FROM autopilots WHERE principal = whose.id)
            OR EXISTS (SELECT 1 FROM chats WHERE parent > '' AND parent = id AND +principal = whose.id)
            ORDER BY kind != 'owner', id
        """
        return [Principal(*row) for row in self.database.rows(sql)]

    def principal_of_run(self, run_id: str) -> Principal:
        """The owner if there is no such run, whose records then say so."""
        return next(iter(self._principals("runs WHERE id = ?", run_id)), OWNER)

    def principal_of_approval(self, approval_id: str) -> Principal:
        return next(iter(self._principals("approvals WHERE id = ?", approval_id)), OWNER)

    def everyones_events(self, since: float, kind: type[E]) -> list[E]:
        rows = self.database.rows("SELECT payload FROM events WHERE kind = ? AND at >= ?", kind.kind, since)
        return [kind.model_validate_json(payload) for (payload,) in rows]

    def _principals(self, rows: str, value: str) -> list[Principal]:
        sql = f"SELECT id, kind FROM principals WHERE id IN (SELECT principal FROM {rows})"
        return [Principal(*row) for row in self.database.rows(sql, value)]

    def keep_secret(self, *secrets: str) -> None:
        """A key that is replaced stays secret too. It is a list, which threads can go through while it grows."""
        self.secrets.extend({*secrets} - {*self.secrets})

    def files_of(self, chat_id: str) -> dict[str, float]:
        """Each with the time when the chat last stored it."""
        family = "SELECT id FROM chats WHERE ?1 IN (id, parent)"
        sql = f"SELECT file, max(at) FROM {_USES_OF_FILES} WHERE chat IN ({family}) GROUP BY file"
        return {row[0]: row[1] for row in self.database.rows(sql, chat_id)}

    def remove_unused(self, files: Mapping[str, float]) -> None:
        used = {file for (file,) in self.database.rows(f"SELECT file FROM {_USES_OF_FILES}")}
        is_idle = not self.database.row("SELECT 1 FROM runs WHERE status = 'running'")
        for file in files.keys() - used:
            FileStore(self.home / "files").remove(file, stored_at=time.time() if is_idle else files[file])

    @property
    def version(self) -> int:
        return self.database.version

    def close(self) -> None:
        self.database.close()
