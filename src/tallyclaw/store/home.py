"""The home folder, and the part of it that one principal may see."""

import stat
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from tallyclaw.errors import StoreError
from tallyclaw.store.approvals import Approvals
from tallyclaw.store.chats import Chats
from tallyclaw.store.database import Database
from tallyclaw.store.datasets import Datasets
from tallyclaw.store.events import EventLog
from tallyclaw.store.files import FileStore, explained_write, private_folder
from tallyclaw.store.named_datasets import NamedDatasets
from tallyclaw.store.results import ResultRows
from tallyclaw.store.runs import Runs

DATABASE_FILE = "tallyclaw.db"
_WRITTEN_BY_HAND = {"settings.toml", ".env", "metrics.yaml"}


@dataclass(frozen=True)
class Principal:
    id: str
    kind: Literal["owner", "guest", "group"]


OWNER = Principal("owner", "owner")


class Records:
    """What belongs to one principal. There is no other way to ask the store."""

    def __init__(self, home: Path, database: Database, principal: Principal) -> None:
        self.principal = principal
        self.transaction = database.transaction
        self.files = FileStore(home / "files")
        self.events = EventLog(database, principal.id)
        self.chats = Chats(database, principal.id)
        self.runs = Runs(database, principal.id, home / "locks")
        self.approvals = Approvals(database, principal.id)
        self.results = ResultRows(database, principal.id)
        self.datasets = Datasets(database, principal.id, home / "datasets")
        self.named_datasets = NamedDatasets(database, principal.id)


class Store:
    def __init__(self, home: Path) -> None:
        self.home = home
        if home.exists() and not home.is_dir():
            raise StoreError(f"{home} is a file, so it cannot be Tallyclaw's home. Set TALLYCLAW_HOME to a folder.")
        with explained_write(private_folder(home)):
            # A folder that holds other things may be shared on purpose; what we put in it is owner-only anyway.
            if {path.name for path in home.iterdir()} <= _WRITTEN_BY_HAND:
                home.chmod(stat.S_IRWXU)
            self._database = Database(home / DATABASE_FILE)

    def of(self, principal: Principal) -> Records:
        if not self._database.row("SELECT 1 FROM principals WHERE id = ?", principal.id):
            self._database.rows("INSERT OR IGNORE INTO principals VALUES (?, ?)", principal.id, principal.kind)
        return Records(self.home, self._database, principal)

    @property
    def version(self) -> int:
        return self._database.version

    def close(self) -> None:
        self._database.close()
