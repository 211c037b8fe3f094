"""A chat's ledger. Nothing in it is overwritten: a change of mind is a later entry."""

import time
from collections.abc import Sequence
from typing import ClassVar, Literal, TypeVar

from pydantic import BaseModel, Field

from tallyclaw.errors import NotFound
from tallyclaw.evidence.passages import Passage
from tallyclaw.store.database import new_id
from tallyclaw.store.home import Records

State = Literal["open", "testing", "confirmed", "rejected", "needs_domain_input", "out_of_scope"]
Topic = Literal["distribution", "missingness", "outliers", "segments", "correlation", "leakage", "quality", "caveat"]
Severity = Literal["info", "warning", "blocker"]


class Entry(BaseModel, frozen=True, defer_build=True):
    """Stored: a field may be added, with a default, but never renamed or removed."""

    kind: ClassVar[str]
    id: str = Field(default_factory=lambda: new_id("entry"))
    at: float = Field(default_factory=time.time)


E = TypeVar("E", bound=Entry)


class Hypothesis(Entry, frozen=True):
    """One state of one hypothesis."""

    kind = "hypothesis"
    name: str
    text: str
    state: State = "open"
    note: str = ""
    finding: str | None = None


class Finding(Entry, frozen=True):
    kind = "finding"
    name: str
    claim: Passage
    topic: Topic
    severity: Severity = "info"
    replaces: str | None = None


class Check(BaseModel, frozen=True, defer_build=True):
    name: str
    verdict: Literal["passed", "warning", "blocker", "not_run"]
    detail: str
    """It may hold cell values."""


class Validation(Entry, frozen=True):
    kind = "validation"
    finding: str
    checks: tuple[Check, ...]


class Readiness(Entry, frozen=True):
    kind = "readiness"
    table: str
    fingerprint: str
    purpose: Literal["querying", "dashboard", "modelling"]
    checks: tuple[Check, ...]

    @property
    def verdict(self) -> Literal["ready", "ready_with_caveats", "blocked"]:
        """A check that a purpose needs, and that could not be run, blocks it."""
        verdicts = {check.verdict for check in self.checks}
        return (
            "blocked"
            if verdicts & {"blocker", "not_run"}
            else "ready_with_caveats"
            if "warning" in verdicts
            else "ready"
        )


class Ledger:
    def __init__(self, records: Records, chat_id: str) -> None:
        self.records = records
        self.chat_id = chat_id

    def add(self, entry: E) -> E:
        self.records.ledger.add(entry.id, self.chat_id, entry.kind, entry.model_dump_json())
        return entry

    def all(self, kind: type[E]) -> list[E]:
        return [*map(kind.model_validate_json, self.records.ledger.of_chat(self.chat_id, kind.kind))]

    def hypotheses(self) -> dict[str, Hypothesis]:
        """Each as it stands now."""
        return {each.name: each for each in self.all(Hypothesis)}

    def findings(self) -> dict[str, Finding]:
        """Those that none has replaced."""
        found = self.all(Finding)
        return {each.name: each for each in found if not any(later.replaces == each.name for later in found)}

    def finding(self, name: str) -> Finding:
        if found := self.findings().get(name.strip().upper()):
            return found
        raise NotFound(f'There is no finding "{name}" that stands. They are: {", ".join(self.findings()) or "none"}.')

    def checks_of(self, finding: str) -> Sequence[Check]:
        """Of every validation, so that one run again with less cannot hide what another found."""
        checks = (check for each in self.all(Validation) if each.finding == finding for check in each.checks)
        return [*{(check.name, check.verdict): check for check in checks}.values()]
