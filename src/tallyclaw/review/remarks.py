"""What reviews found, what became of it, and so whether their subject may go out."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from pydantic import BaseModel

from tallyclaw.errors import NotFound, UsageError
from tallyclaw.findings.ledger import Entry, Ledger, Severity
from tallyclaw.models.messages import Text

CHECKLIST_VERSION = 1
"""Raise it when an item is added or tightened. Reviews under an older one then no longer count."""


class Remark(BaseModel, frozen=True, defer_build=True):
    source: Literal["checklist", "browser", "reviewer"]
    item: str
    severity: Severity
    text: str
    """It may hold cell values."""
    can_be_accepted: bool = True

    @property
    def id(self) -> str:
        return hashlib.sha256(f"{self.source} {self.item} {self.severity} {self.text}".encode()).hexdigest()[:8]

    @property
    def obstructs(self) -> bool:
        return self.severity == "blocker" or (self.source == "reviewer" and self.severity == "warning")


def listed_as(item: str, severity: Severity, text: str, *, can_be_accepted: bool = True) -> Remark:
    return Remark(source="checklist", item=item, severity=severity, text=text, can_be_accepted=can_be_accepted)


@dataclass(frozen=True)
class Subject:
    key: str
    """The same for all its versions."""
    digest: str
    """Another after any edit."""
    text: Text
    checklist: Sequence[Remark]
    """As code finds them now."""
    needs_reviewer: bool


class Review(Entry, frozen=True):
    kind = "review"
    subject: str
    digest: str
    checklist: int = CHECKLIST_VERSION
    remarks: tuple[Remark, ...]
    fixed: tuple[str, ...] = ()
    """The ids of earlier remarks that the reviewer found put right."""
    reviewer: str = ""
    """The model, if one has really reviewed."""
    failure: str = ""
    """Why one that was needed has not."""
    screenshots: tuple[str, ...] = ()


class Resolution(Entry, frozen=True):
    kind = "resolution"
    subject: str
    remark: Remark
    note: str
    is_accepted_risk: bool = False
    """Only the user makes one of these."""


@dataclass(frozen=True)
class Standing:
    review: Review | None
    """The latest of this very version."""
    is_reviewed: bool
    open: list[Remark]
    resolved: list[Resolution]

    @property
    def risks(self) -> list[Resolution]:
        return [each for each in self.resolved if each.is_accepted_risk]

    @property
    def obstacles(self) -> list[str]:
        cause = f" {self.review.failure}" if self.review and self.review.failure else ""
        unreviewed = [f"This version has not been reviewed.{cause}"] * (not self.is_reviewed)
        return [*(each.text for each in self.open if each.obstructs), *unreviewed]


def standing_of(subject: Subject, ledger: Ledger) -> Standing:
    """A reviewer's remark outlives its review, so asking again until one says nothing does not help."""
    reviews = [each for each in ledger.all(Review) if each.subject == subject.key]
    current = [each for each in reviews if (each.digest, each.checklist) == (subject.digest, CHECKLIST_VERSION)]
    raised: dict[str, tuple[Remark, str]] = {}
    for review in reviews:
        raised = {key: each for key, each in raised.items() if key not in review.fixed or each[1] == review.digest}
        raised |= {each.id: (each, review.digest) for each in review.remarks if each.source == "reviewer"}
    seen = (each for review in current[-1:] for each in review.remarks if each.source == "browser")
    remarks = {each.id: each for each in (*subject.checklist, *seen, *(each for each, _ in raised.values()))}
    resolved = {each.remark.id: each for each in ledger.all(Resolution) if each.subject == subject.key}
    return Standing(
        current[-1] if current else None,
        any(each.reviewer or not subject.needs_reviewer for each in current),
        [each for key, each in remarks.items() if key not in resolved],
        [each for key, each in resolved.items() if key in remarks],
    )


def resolve(subject: Subject, remark_id: str, note: str, ledger: Ledger, *, by_the_user: bool) -> Resolution:
    """A note settles a reviewer's lesser remark. For anything else, it is the user's acceptance of the risk."""
    remark = next((each for each in standing_of(subject, ledger).open if each.id == remark_id.strip()), None)
    if remark is None:
        raise NotFound(f'There is no open remark "{remark_id}".')
    if not note.strip():
        raise UsageError("Say why. The reason is kept with it.")
    is_a_risk = remark.severity == "blocker" or remark.source != "reviewer"
    if is_a_risk and not by_the_user:
        raise UsageError("Only the user can accept a risk. Put it right in a new version, or tell them of it.")
    if not remark.can_be_accepted:
        raise UsageError("This cannot be accepted as a risk. It must be put right.")
    return ledger.add(Resolution(subject=subject.key, remark=remark, note=note.strip(), is_accepted_risk=is_a_risk))


def remarks_told(remarks: Sequence[Remark]) -> Text:
    headings = (f"[{each.id}] {each.severity}, {each.item}" for each in remarks)
    return Text.join(
        Text.cells(f"{heading}: {each.text}", heading) for heading, each in zip(headings, remarks, strict=True)
    )
