"""Who may use a chat app's bot, and the invitations that let them in. All of it is the owner's to see."""

import json
import sqlite3
import time
from dataclasses import dataclass, field
from typing import Literal

from tallyclaw.store.database import Database, to_json

Role = Literal["owner", "guest", "group"]


@dataclass(frozen=True)
class Member:
    channel: str
    address: str
    """The platform's id of the person, or of the group's room."""
    role: Role
    name: str = ""
    shared: tuple[str, ...] = ()
    """The ids of the owner's datasets that it may see."""
    is_revoked: bool = False
    joined_at: float = field(default_factory=time.time)

    @property
    def id(self) -> str:
        return member_id(self.channel, self.address, is_group=self.role == "group")


def member_id(channel: str, address: str, *, is_group: bool = False) -> str:
    return f"{channel}:{'group' if is_group else 'user'}:{address}"


class Members:
    def __init__(self, database: Database) -> None:
        self._database = database

    def all(self) -> list[Member]:
        return [*map(_member, self._database.rows("SELECT * FROM members ORDER BY joined_at"))]

    def find(self, wanted: str) -> Member | None:
        row = self._database.row("SELECT * FROM members WHERE id = ?", wanted)
        return _member(row) if row else None

    def save(self, member: Member) -> Member:
        self._database.rows(
            "INSERT OR REPLACE INTO members VALUES (?, ?, ?, ?, ?, ?, ?, ?)",
            *(member.id, member.channel, member.address, member.role, member.name),
            *(to_json(member.shared), member.is_revoked, member.joined_at),
        )
        return member

    def remove(self, member: Member) -> None:
        self._database.rows("DELETE FROM members WHERE id = ?", member.id)

    def invite(self, digest: str, channel: str, role: Role, shared: tuple[str, ...], expires_at: float) -> None:
        self._database.rows("DELETE FROM invitations WHERE expires_at < ?", time.time())
        sql = "INSERT INTO invitations VALUES (?, ?, ?, ?, ?)"
        self._database.rows(sql, digest, channel, role, to_json(shared), expires_at)

    def count_invitations(self, channel: str) -> int:
        sql = "SELECT count(*) FROM invitations WHERE channel = ? AND expires_at > ?"
        return int(self._database.rows(sql, channel, time.time())[0][0])

    def withdraw_invitations(self, channel: str) -> None:
        self._database.rows("DELETE FROM invitations WHERE channel = ?", channel)

    def redeem(self, digest: str, channel: str, address: str, name: str) -> Member | None:
        """An invitation lets one person in."""
        sql = "DELETE FROM invitations WHERE digest = ? AND channel = ? AND expires_at > ? RETURNING role, shared"
        with self._database.transaction():
            row = self._database.row(sql, digest, channel, time.time())
            return self.save(Member(channel, address, row[0], name, (*json.loads(row[1]),))) if row else None


def _member(row: sqlite3.Row) -> Member:
    shared, is_revoked = (*json.loads(row["shared"]),), bool(row["is_revoked"])
    return Member(row["channel"], row["address"], row["role"], row["name"], shared, is_revoked, row["joined_at"])
