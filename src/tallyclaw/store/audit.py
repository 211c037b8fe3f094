"""The audit trail: every call that the Admin page was asked for, and what came of it."""

import time
from typing import Any, Literal

from pydantic import ConfigDict

from tallyclaw.documented import Documented
from tallyclaw.store.database import Database

MOST_ENTRIES = 5_000
"""Of the writes that were confirmed or sent, and as many of the rest, so that no flood of reads pushes out a write."""
Outcome = Literal["confirmed", "sent", "done", "failed", "refused"]
_IS_WEIGHTY = "(outcome != 'refused' AND json_extract(record, '$.is_write'))"
"""As the index `audit_by_weight` spells it."""
_COLUMNS = {"id", "at", "method", "outcome"}


class AuditEntry(Documented):
    model_config = ConfigDict(frozen=True, json_schema_serialization_defaults_required=True)

    id: int = 0
    at: float = 0
    method: str
    outcome: Outcome
    """`sent` is a write whose answer has not come, so it may or may not have been carried out."""
    params: Any = None
    is_write: bool = False
    reason: str = ""
    milliseconds: int | None = None
    gateway: str = ""
    is_simulated: bool = False
    tab: str = ""
    """Tells one browser's calls from another's. It is not the tab's secret."""


class Audit:
    def __init__(self, database: Database) -> None:
        self._database = database

    def add(self, entry: AuditEntry) -> int:
        with self._database.transaction():
            [(number, is_weighty)] = self._database.rows(
                f"INSERT INTO audit (at, method, outcome, record) VALUES (?, ?, ?, ?) RETURNING id, {_IS_WEIGHTY}",
                *(time.time(), entry.method, entry.outcome, entry.model_dump_json(exclude=_COLUMNS)),
            )
            past = f"SELECT id FROM audit WHERE {_IS_WEIGHTY} = ? ORDER BY id DESC LIMIT -1 OFFSET ?"
            self._database.rows(f"DELETE FROM audit WHERE id IN ({past})", is_weighty, MOST_ENTRIES)
        return int(number)

    def conclude(self, number: int, outcome: Outcome, reason: str, milliseconds: int) -> None:
        self._database.rows(
            "UPDATE audit SET outcome = ?, record = json_set(record, '$.reason', ?, '$.milliseconds', ?) WHERE id = ?",
            *(outcome, reason, milliseconds, number),
        )

    def find(
        self, *, method: str = "", outcome: str = "", search: str = "", before: int | None = None, limit: int
    ) -> list[AuditEntry]:
        """The newest first."""
        rows = self._database.rows(
            """
            SELECT json_set(record, '$.id', id, '$.at', at, '$.method', method, '$.outcome', outcome) FROM audit
            WHERE ?1 IN ('', method) AND ?2 IN ('', outcome) AND (?4 IS NULL OR id < ?4)
            AND (?3 = '' OR instr(casefold(method || json_extract(record, '$.params', '$.reason')), ?3))
            ORDER BY id DESC LIMIT ?5
            """,
            *(method, outcome, search.casefold(), before, limit),
        )
        return [AuditEntry.model_validate_json(entry) for (entry,) in rows]
