"""Imported files, the fingerprints that spare reading a file twice, and the answers that spare asking twice."""

import os
import time
from collections.abc import Collection
from contextlib import suppress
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
        try:
            # The time of its last use, by which `evict` goes.
            os.utime(self.file(key))
        except FileNotFoundError:
            return None
        return str(row[0]) if row else None

    def add(self, key: str, manifest: str) -> None:
        sql = "INSERT OR REPLACE INTO datasets VALUES (?, ?, ?, ?)"
        self._database.rows(sql, self._principal, key, manifest, time.time())

    def evict(self, max_size: int, *, keep: Collection[str]) -> None:
        """Removes the imports used longest ago. Each can be made again from its file, and no result lives here."""
        files = {}
        for path in self._folder.glob("*.duckdb"):
            with suppress(FileNotFoundError):
                files[path] = path.stat()
        size = sum(each.st_size for each in files.values())
        for path in sorted(files, key=lambda path: files[path].st_mtime):
            if size > max_size and path.stem not in keep:
                # Windows refuses while another process has it open.
                with suppress(PermissionError):
                    path.unlink(missing_ok=True)
                    self._database.rows("DELETE FROM datasets WHERE key = ?", path.stem)
                    size -= files[path].st_size

    def answer(self, shape: str, option: str) -> str | None:
        sql = "SELECT choice FROM read_answers WHERE principal = ? AND shape = ? AND option = ?"
        row = self._database.row(sql, self._principal, shape, option)
        return row[0] if row else None

    def remember_answer(self, shape: str, option: str, choice: str) -> None:
        self._database.rows(
            "INSERT OR REPLACE INTO read_answers VALUES (?, ?, ?, ?)", self._principal, shape, option, choice
        )

    def fingerprint(self, path: Path, stamp: str) -> str | None:
        sql = "SELECT fingerprint FROM fingerprints WHERE principal = ? AND path = ? AND stamp = ?"
        row = self._database.row(sql, self._principal, path.as_uri(), stamp)
        return row[0] if row else None

    def remember_fingerprint(self, path: Path, stamp: str, fingerprint: str) -> None:
        sql = "INSERT OR REPLACE INTO fingerprints VALUES (?, ?, ?, ?)"
        self._database.rows(sql, self._principal, path.as_uri(), stamp, fingerprint)
