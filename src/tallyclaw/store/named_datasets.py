"""Sources that the user has named, with what they know about each."""

import hashlib
import json
from dataclasses import asdict, dataclass, field
from typing import Any

from tallyclaw.store.database import Database


def dataset_id(location: str, name: str | None) -> str:
    return hashlib.sha256(ascii((location, name)).encode()).hexdigest()[:16]


@dataclass(frozen=True)
class NamedDataset:
    name: str
    source: dict[str, Any]
    description: str = ""
    column_notes: dict[str, str] = field(default_factory=dict)
    """By `column`, or by `table.column`."""
    documentation: str = ""


class NamedDatasets:
    def __init__(self, database: Database, principal: str) -> None:
        self._database = database
        self._principal = principal

    def all(self) -> list[NamedDataset]:
        rows = self._database.rows(
            "SELECT record FROM named_datasets WHERE principal = ? ORDER BY name", self._principal
        )
        return [NamedDataset(**json.loads(record)) for (record,) in rows]

    def find(self, name: str) -> NamedDataset | None:
        sql = "SELECT record FROM named_datasets WHERE principal = ? AND name = ?"
        row = self._database.row(sql, self._principal, name)
        return NamedDataset(**json.loads(row[0])) if row else None

    def save(self, dataset: NamedDataset) -> None:
        sql = "INSERT OR REPLACE INTO named_datasets VALUES (?, ?, ?)"
        self._database.rows(sql, self._principal, dataset.name, json.dumps(asdict(dataset)))

    def remove(self, name: str) -> None:
        self._database.rows("DELETE FROM named_datasets WHERE principal = ? AND name = ?", self._principal, name)
