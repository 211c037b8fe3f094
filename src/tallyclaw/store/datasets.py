"""Imported files, and the fingerprints that spare reading a file twice."""

import time
from pathlib import Path

from tallyclaw.store.database import Database
from tallyclaw.store.files import private_folder


class Datasets:
    def __init__(self, database: Database, principal: str, folder: Path) -> None:
        self._database = database
        self._principal = principal
        self._folder = folder

    def file(self, key: str) -> Path:
        return private_folder(self._folder) / f"{key}.duckdb"

    def manifest(self, key: str) -> str | None:
        """None unless this principal has imported it, and its file is still there."""
        row = self._database.row("SELECT manifest FROM datasets WHERE principal = ? AND key = ?", self._principal, key)
        return row[0] if row and self.file(key).exists() else None

    def add(self, key: str, manifest: str) -> None:
        sql = "INSERT OR REPLACE INTO datasets VALUES (?, ?, ?, ?)"
        self._database.rows(sql, self._principal, key, manifest, time.time())

    def fingerprint(self, path: Path, stamp: str) -> str | None:
        sql = "SELECT fingerprint FROM fingerprints WHERE principal = ? AND path = ? AND stamp = ?"
        row = self._database.row(sql, self._principal, path.as_uri(), stamp)
        return row[0] if row else None

    def remember_fingerprint(self, path: Path, stamp: str, fingerprint: str) -> None:
        sql = "INSERT OR REPLACE INTO fingerprints VALUES (?, ?, ?, ?)"
        self._database.rows(sql, self._principal, path.as_uri(), stamp, fingerprint)
