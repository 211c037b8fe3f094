"""Chats, each with the sources that are in its scope."""

import json
import sqlite3
import time
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from tallyclaw.errors import Conflict, NotFound
from tallyclaw.store.database import Database, new_id, to_json

TITLE_LENGTH = 80
Scope = list[dict[str, Any]]


@dataclass(frozen=True)
class Modes:
    """How a chat goes about its questions."""

    plan: bool = False
    auto: bool = False
    agent: str | None = None
    """The named agent that it is given to."""
    team: str | None = None
    agents: list[str] | None = None
    """Those that it may hand work to. None allows all that its project does."""
    toolsets_off: list[str] = field(default_factory=list)
    tools_off: list[str] = field(default_factory=list)
    attended: bool = False
    """A person is there, so code may ask what they meant. It is only ever wished for one run."""


@dataclass(frozen=True)
class Chat:
    id: str
    title: str
    scope: Scope
    updated_at: float
    is_held: bool = False
    """Its queued questions wait until it is released."""
    project_id: str | None = None
    packages: tuple[str, ...] = ()
    """What was installed for a chat that is in no project."""
    modes: Modes = field(default_factory=Modes)


class Chats:
    def __init__(self, database: Database, principal: str) -> None:
        self._database = database
        self._principal = principal

    def find(self, chat_id: str) -> Chat | None:
        row = self._database.row("SELECT * FROM chats WHERE id = ? AND principal = ?", chat_id, self._principal)
        return _chat(row) if row else None

    def get(self, chat_id: str) -> Chat:
        if chat := self.find(chat_id):
            return chat
        raise NotFound(f'There is no chat "{chat_id}".')

    def recent(self, limit: int, words: str = "") -> list[Chat]:
        """With `words`, those that have them in their title, a question or an answer."""
        sql = """
            SELECT * FROM chats WHERE principal = ?1 AND parent IS NULL AND (instr(casefold(title), ?2) OR EXISTS (
                SELECT 1 FROM runs LEFT JOIN events ON events.run = runs.id AND events.once = 'answered'
                WHERE chat = chats.id
                AND instr(casefold(question || ' ' || coalesce(json_extract(payload, '$.text'), '')), ?2)
            )) ORDER BY updated_at DESC LIMIT ?3
        """
        return [_chat(row) for row in self._database.rows(sql, self._principal, words.strip().casefold(), limit)]

    def of_project(self, project_id: str) -> list[Chat]:
        sql = "SELECT * FROM chats WHERE principal = ? AND project = ? ORDER BY updated_at DESC"
        return [_chat(row) for row in self._database.rows(sql, self._principal, project_id)]

    def scopes(self) -> list[Scope]:
        sql = "SELECT DISTINCT scope FROM chats WHERE principal = ?"
        return [json.loads(scope) for (scope,) in self._database.rows(sql, self._principal)]

    def seeing(self, location: str) -> list[Chat]:
        sql = "SELECT * FROM chats WHERE principal = ? AND instr(scope, ?)"
        return [_chat(row) for row in self._database.rows(sql, self._principal, to_json(location))]

    def save(self, chat_id: str | None, title: str, scope: Scope, project_id: str | None = None) -> Chat:
        """Makes the chat if it is new. One that exists keeps its title and its project."""
        row = self._database.row(
            "INSERT INTO chats (id, principal, title, scope, updated_at, project) VALUES (?, ?, ?, ?, ?, ?) "
            "ON CONFLICT DO UPDATE SET scope = excluded.scope, updated_at = excluded.updated_at, "
            "parent = nullif(parent, id) WHERE principal = excluded.principal RETURNING *",
            *(chat_id or new_id("chat"), self._principal, _as_title(title), to_json(scope), time.time(), project_id),
        )
        if row is None:
            raise Conflict(f'The chat id "{chat_id}" is taken. Choose another.')
        return _chat(row)

    def aside(self, parent: Chat, title: str) -> Chat:
        """For work that needs a context of its own. It is not listed, and goes with its parent."""
        with self._database.transaction():
            chat = self.save(None, title, parent.scope)
            self._database.rows("UPDATE chats SET parent = ? WHERE id = ?", parent.id, chat.id)
        return chat

    def unlist(self, chat_id: str, title: str) -> None:
        """For work that starts by itself. The chat is its own parent, until someone asks a question in it."""
        sql = "UPDATE chats SET parent = id, title = ? WHERE id = ? AND principal = ?"
        self._database.rows(sql, _as_title(title), chat_id, self._principal)

    def change(
        self, chat_id: str, *, title: str | None = None, scope: Scope | None = None, is_held: bool | None = None
    ) -> None:
        self._database.rows(
            "UPDATE chats SET title = coalesce(?, title), scope = coalesce(?, scope), is_held = coalesce(?, is_held) "
            "WHERE id = ? AND principal = ?",
            *(title and _as_title(title), None if scope is None else to_json(scope), is_held),
            *(chat_id, self._principal),
        )

    def change_modes(self, chat_id: str, changes: Mapping[str, Any]) -> None:
        sql = "UPDATE chats SET modes = json_patch(modes, ?) WHERE id = ? AND principal = ?"
        self._database.rows(sql, to_json(dict(changes)), chat_id, self._principal)

    def set_packages(self, chat_id: str, packages: tuple[str, ...]) -> None:
        sql = "UPDATE chats SET packages = ? WHERE id = ? AND principal = ?"
        self._database.rows(sql, to_json(packages), chat_id, self._principal)

    def delete(self, chat_id: str) -> None:
        self._database.rows("DELETE FROM chats WHERE id = ? AND principal = ?", chat_id, self._principal)


def _as_title(text: str) -> str:
    return " ".join(text.split())[:TITLE_LENGTH]


def _chat(row: sqlite3.Row) -> Chat:
    scope, packages = json.loads(row["scope"]), tuple(json.loads(row["packages"]))
    is_held, modes = bool(row["is_held"]), Modes(**json.loads(row["modes"]))
    return Chat(row["id"], row["title"], scope, row["updated_at"], is_held, row["project"], packages, modes)
