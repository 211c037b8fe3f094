"""Calls that wait for a person: to be allowed, or to be answered."""

import json
import sqlite3
import time
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, Literal

from tallyclaw.errors import Conflict, NotFound
from tallyclaw.store.database import Database, new_id, to_json

ApprovalKind = Literal["approval", "question", "outcome_unknown", "plan", "risk", "autopilot"]
"""`outcome_unknown` asks whether to repeat a call that was under way when its process ended.

`risk` asks whether a plan's step may count as done, though its checks hold it back. `autopilot` asks whether to make
one, and its arguments have the `terms` and the `cautions` in words.
"""
_IS_PENDING = "status = 'pending' AND coalesce(expires_at > ?, true)"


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
    expires_at: float | None = None
    """Of an autopilot's proposal. Past this time it is expired, whether or not any process has noticed."""

    @property
    def options(self) -> list[str]:
        return [*(self.arguments.get("options") or ())]

    @property
    def choice(self) -> int | None:
        """The number of the option that the answer is, or else gives."""
        by_number = {str(at): at for at, _ in enumerate(self.options, 1)}
        return (by_number | {each.strip(): at for at, each in enumerate(self.options, 1)}).get(self.feedback.strip())

    @property
    def answer(self) -> str:
        return self.options[self.choice - 1] if self.choice else self.feedback

    @property
    def request(self) -> str:
        """What is asked, in words."""
        if self.kind == "question":
            return "\n".join([self.arguments["question"], *_numbered(self.options)])
        if self.kind == "plan":
            risky = self.arguments["risky"]
            steps = (each + " (needs review)" * (at in risky) for at, each in enumerate(self.arguments["steps"], 1))
            return "\n".join([f"Plan: {self.arguments['title']}", *_numbered(steps)])
        if self.kind == "risk":
            asked = f'Accept the risk, and count "{self.arguments["step"]}" as done?'
            return "\n".join([asked, *(f"- {each}" for each in self.arguments["obstacles"])])
        if self.kind == "autopilot":
            terms = (f"{name}: {words}" for name, words in self.arguments["terms"].items())
            return "\n".join(["Make this autopilot?", *terms, *self.arguments["cautions"]])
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
            "INSERT INTO approvals SELECT ?1, principal, id, ?2, ?3, ?4, ?5, 'pending', '', ?6, "
            "?6 + json_extract(configuration, '$.autopilot.proposal_seconds') FROM runs "
            "WHERE id = ?7 AND principal = ?8 ON CONFLICT DO NOTHING",
            *(new_id("approval"), call_id, kind, tool, to_json(arguments), time.time(), run_id, self._principal),
        )
        return self._where("run = ? AND call_id = ?", run_id, call_id)[0]

    def get(self, approval_id: str) -> Approval:
        if found := self._where("id = ?", approval_id):
            return found[0]
        raise NotFound(f'There is no approval "{approval_id}".')

    def pending(self, run_id: str | None = None) -> list[Approval]:
        return self._where(f"{_IS_PENDING} AND run = coalesce(?, run)", time.time(), run_id)

    def of_run(self, run_id: str) -> list[Approval]:
        return self._where("run = ?", run_id)

    def is_denied(self, run_id: str, call_id: str) -> bool:
        return bool(self._where("run = ? AND call_id = ? AND kind = 'approval' AND status = 'denied'", run_id, call_id))

    def answered(self, run_id: str) -> list[Approval]:
        """Questions are put one at a time, so the last is the one that the run waited for."""
        return self._where("run = ? AND kind = 'question' AND status = 'approved'", run_id)

    def words_in(self, chat_id: str, *, with_options: bool = True) -> list[str]:
        """What the user wrote in answers and in denials, and the options that they chose, which a model wrote."""
        said = self._where("feedback != '' AND run IN (SELECT id FROM runs WHERE chat = ?)", chat_id)
        return [approval.answer for approval in said if with_options or not approval.choice]

    def given_in(self, chat_id: str, *tools: str) -> list[Approval]:
        given = self._where("status = 'approved' AND run IN (SELECT id FROM runs WHERE chat = ?)", chat_id)
        return [approval for approval in given if approval.tool in tools]

    def decide(self, approval_id: str, *, approve: bool, feedback: str = "") -> Approval:
        return self._change(approval_id, "status = ?, feedback = ?", "approved" if approve else "denied", feedback)

    def reword(self, approval_id: str, arguments: dict[str, Any]) -> None:
        """For a plan that the user has edited. The gate runs no other call whose arguments have changed."""
        self._change(approval_id, "arguments = ?", to_json(arguments))

    def expire(self, run_id: str) -> None:
        sql = "UPDATE approvals SET status = 'expired' WHERE run = ? AND principal = ? AND status = 'pending'"
        self._database.rows(sql, run_id, self._principal)

    def _change(self, approval_id: str, assignments: str, *values: str) -> Approval:
        """Compare and set: of two people who answer at once, one is told that it is settled."""
        sql = f"UPDATE approvals SET {assignments} WHERE id = ? AND principal = ? AND {_IS_PENDING} RETURNING *"
        if row := self._database.row(sql, *values, approval_id, self._principal, time.time()):
            return _approval(row)
        raise Conflict(f"{approval_id} is already {self.get(approval_id).status}.")

    def _where(self, condition: str, *values: str | float | None) -> list[Approval]:
        sql = f"SELECT * FROM approvals WHERE {condition} AND principal = ? ORDER BY rowid"
        return [_approval(row) for row in self._database.rows(sql, *values, self._principal)]


def _numbered(lines: Iterable[str]) -> list[str]:
    return [f"{at}. {each}" for at, each in enumerate(lines, 1)]


def _approval(row: sqlite3.Row) -> Approval:
    arguments = json.loads(row["arguments"])
    # A call that is to be repeated has the attempt after its id.
    call_id = row["call_id"].rpartition(" ")[0] if row["kind"] == "outcome_unknown" else row["call_id"]
    is_overdue = row["status"] == "pending" and row["expires_at"] is not None and row["expires_at"] <= time.time()
    status: Any = "expired" if is_overdue else row["status"]
    return Approval(
        row["id"], row["run"], row["kind"], row["tool"], arguments, status, row["feedback"], call_id, row["expires_at"]
    )
