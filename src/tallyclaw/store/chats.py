"""Chats, each with the sources that are in its scope."""

import json
import sqlite3
import time
from dataclasses import dataclass
from typing import Any

from tallyclaw.errors import UsageError
from tallyclaw.store.database import Database, new_id, to_json

TITLE_LENGTH = 80
Scope = list[dict[str, Any]]


@dataclass(frozen=True)
class Chat:
    id: str
    title: str
    scope: Scope
    updated_at: float


class Chats:
    def __init__(self, database: Database, principal: str) -> None:
        self._database = database
        self._principal = principal

    def find(self, chat_id: str) -> Chat | None:
        row = self._database.row("SELECT * FROM chats WHERE id = ? AND principal = ?", chat_id, self._principal)
        return _chat(row) if row else None

    def recent(self, limit: int) -> list[Chat]:
        sql = "SELECT * FROM chats WHERE principal = ? ORDER BY updated_at DESC LIMIT ?"
        return [_chat(row) for row in self._database.rows(sql, self._principal, limit)]

    def save(self, chat_id: str | None, title: str, scope: Scope) -> Chat:
        """Makes the chat if it is new. One that exists keeps its title."""
        row = self._database.row(
            "INSERT INTO chats VALUES (?, ?, ?, ?, ?) ON CONFLICT DO UPDATE "
            "SET scope = excluded.scope, updated_at = excluded.updated_at WHERE principal = excluded.principal "
            "RETURNING *",
            chat_id or new_id("chat"),
            self._principal,
            " ".join(title.split())[:TITLE_LENGTH],
            to_json(scope),
            time.time(),
        )
        if row is None:
            raise UsageError(f'The chat id "{chat_id}" is taken. Choose another.')
        return _chat(row)


def _chat(row: sqlite3.Row) -> Chat:
    return Chat(row["id"], row["title"], json.loads(row["scope"]), row["updated_at"])
