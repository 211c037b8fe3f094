"""The rows that record results. `evidence` gives them their meaning."""

import json
import time
from dataclasses import dataclass
from typing import Any

from tallyclaw.errors import NotFound
from tallyclaw.store.database import Database, new_id, to_json


@dataclass(frozen=True)
class ResultRow:
    id: str
    chat_id: str | None
    number: int
    """Its place among its chat's results, from 1."""
    file: str
    record: dict[str, Any]
    created_at: float


class ResultRows:
    def __init__(self, database: Database, principal: str) -> None:
        self._database = database
        self._principal = principal

    def add(self, chat_id: str | None, file: str, record: dict[str, Any]) -> ResultRow:
        result_id, now = new_id("res"), time.time()
        [(number,)] = self._database.rows(
            "INSERT INTO results SELECT ?1, ?2, ?3, coalesce(max(number), 0) + 1, ?4, ?5, ?6 FROM results "
            "WHERE chat = ?3 RETURNING number",
            *(result_id, self._principal, chat_id, file, to_json(record), now),
        )
        return ResultRow(result_id, chat_id, number, file, record, now)

    def get(self, result_id: str) -> ResultRow:
        if found := self._where("id = ?", result_id):
            return found[0]
        raise NotFound(f'There is no result "{result_id}".')

    def of_chat(self, chat_id: str | None) -> list[ResultRow]:
        return self._where("chat = ?", chat_id)

    def _where(self, condition: str, value: str | None) -> list[ResultRow]:
        sql = f"SELECT * FROM results WHERE {condition} AND principal = ? ORDER BY number"
        return [
            ResultRow(row["id"], row["chat"], row["number"], row["file"], json.loads(row["record"]), row["created_at"])
            for row in self._database.rows(sql, value, self._principal)
        ]
