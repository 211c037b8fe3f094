"""The rows that record each cell that a chat has run. `notebooks` gives them their meaning."""

import time

from tallyclaw.errors import NotFound
from tallyclaw.store.database import Database


class CellRows:
    def __init__(self, database: Database, principal: str) -> None:
        self._database = database
        self._principal = principal

    def add(self, cell_id: str, chat_id: str, record: str) -> None:
        sql = "INSERT INTO cells VALUES (?, ?, ?, ?, ?)"
        self._database.rows(sql, cell_id, self._principal, chat_id, record, time.time())

    def get(self, cell_id: str) -> str:
        if row := self._database.row(
            "SELECT record FROM cells WHERE id = ? AND principal = ?", cell_id, self._principal
        ):
            return str(row["record"])
        raise NotFound(f'There is no cell "{cell_id}".')

    def any_in(self, chat_id: str) -> bool:
        return bool(
            self._database.row("SELECT 1 FROM cells WHERE chat = ? AND principal = ?", chat_id, self._principal)
        )

    def of_chat(self, chat_id: str) -> list[tuple[float, str]]:
        """Each with the time when it ended."""
        sql = "SELECT created_at, record FROM cells WHERE chat = ? AND principal = ? ORDER BY rowid"
        return [(at, record) for at, record in self._database.rows(sql, chat_id, self._principal)]
