"""Calls that wait for a person: to be allowed, or to be answered."""

import json
import sqlite3
import time
from dataclasses import dataclass
from typing import Any, Literal

from tallyclaw.errors import Conflict, NotFound
from tallyclaw.store.database import Database, new_id, to_json

ApprovalKind = Literal["approval", "question", "outcome_unknown"]
"""The last asks whether to repeat a call that was under way when its process ended."""


@dataclass(frozen=True)
class Approval:
    id: str
    run_id: str
    kind: ApprovalKind
    tool: str
    arguments: dict[str, Any]
    status: Literal["pending", "approved", "denied", "expired"]
    feedback: str
    """The answer to a question, or the reason for a denial."""
    call_id: str = ""

    @property
    def request(self) -> str:
        """What is asked, in words."""
        if self.kind == "question":
            options = (f"{at}. {each}" for at, each in enumerate(self.arguments.get("options") or (), 1))
            return "\n".join([self.arguments["question"], *options])
        call = f"{self.tool} {json.dumps(self.arguments, ensure_ascii=False)}"
        if self.kind == "outcome_unknown":
            return f"Outcome unknown: {call} was cut off, and may have taken effect. Run it again?"
        return f"Allow {call}?"


class Approvals:
    def __init__(self, database: Database, principal: str) -> None:
        self._database = database
        self._principal = principal

    def request(self, run_id: str, call_id: str, kind: ApprovalKind, tool: str, arguments: dict[str, Any]) -> Approval:
        """The call's approval, which is made the first time that it is asked for."""
        self._database.rows(
            "INSERT INTO approvals SELECT ?, principal, id, ?, ?, ?, ?, 'pending', '', ? FROM runs "
            "WHERE id = ? AND principal = ? ON CONFLICT DO NOTHING",
            *(new_id("approval"), call_id, kind, tool, to_json(arguments), time.time(), run_id, self._principal),
        )
        return self._where("run = ? AND call_id = ?", run_id, call_id)[0]

    def get(self, approval_id: str) -> Approval:
        if found := self._where("id = ?", approval_id):
            return found[0]
        raise NotFound(f'There is no approval "{approval_id}".')

    def pending(self, run_id: str | None = None) -> list[Approval]:
        return self._where("status = 'pending' AND run = coalesce(?, run)", run_id)

    def last_answer(self, run_id: str) -> str:
        """Questions are put one at a time, so this is the answer to the one that the run waited for."""
        return self._where("run = ? AND kind = 'question' AND status = 'approved'", run_id)[-1].feedback

    def words_in(self, chat_id: str) -> list[str]:
        """What the user wrote in answers and in denials."""
        said = self._where("feedback != '' AND run IN (SELECT id FROM runs WHERE chat = ?)", chat_id)
        return [approval.feedback for approval in said]

    def given_in(self, chat_id: str, *tools: str) -> list[Approval]:
        given = self._where("status = 'approved' AND run IN (SELECT id FROM runs WHERE chat = ?)", chat_id)
        return [approval for approval in given if approval.tool in tools]

    def decide(self, approval_id: str, *, approve: bool, feedback: str = "") -> Approval:
        """Compare and set: of two people who answer at once, one is told that it is settled."""
        row = self._database.row(
            "UPDATE approvals SET status = ?, feedback = ? WHERE id = ? AND principal = ? AND status = 'pending' "
            "RETURNING *",
            *("approved" if approve else "denied", feedback, approval_id, self._principal),
        )
        if row:
            return _approval(row)
        raise Conflict(f"{approval_id} is already {self.get(approval_id).status}.")

    def expire(self, run_id: str) -> None:
        sql = "UPDATE approvals SET status = 'expired' WHERE run = ? AND principal = ? AND status = 'pending'"
        self._database.rows(sql, run_id, self._principal)

    def _where(self, condition: str, *values: str | None) -> list[Approval]:
        sql = f"SELECT * FROM approvals WHERE {condition} AND principal = ? ORDER BY rowid"
        return [_approval(row) for row in self._database.rows(sql, *values, self._principal)]


def _approval(row: sqlite3.Row) -> Approval:
    arguments = json.loads(row["arguments"])
    # A call that is to be repeated has the attempt after its id.
    call_id = row["call_id"].rpartition(" ")[0] if row["kind"] == "outcome_unknown" else row["call_id"]
    return Approval(row["id"], row["run"], row["kind"], row["tool"], arguments, row["status"], row["feedback"], call_id)
