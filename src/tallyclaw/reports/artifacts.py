"""What is published: a page with versions that never change, each with a receipt for its exact bytes."""

import hashlib
import re
import time
from html import escape

from pydantic import BaseModel, Field

from tallyclaw.errors import Conflict, NotFound, StoreError, TallyclawError, UsageError
from tallyclaw.review.pages import Page
from tallyclaw.store.database import new_id
from tallyclaw.store.home import Records

LARGEST_PAGE = 10 * 1024**2
UNCHECKED = "Unchecked: no figure on this page was checked against a query."
_POLICY = "default-src 'none'; script-src 'unsafe-inline'; style-src 'unsafe-inline'; img-src data:; font-src data:"
_BANNER = "all: initial; display: block; padding: 8px; background: #fff6e6; color: #8a4a00; font: 14px sans-serif"


class Exhibit(BaseModel, frozen=True, defer_build=True):
    result_id: str
    rows_sha256: str
    code_sha256: str
    read: dict[str, str]
    """The fingerprint of each table."""


class Receipt(BaseModel, frozen=True, defer_build=True):
    artifact_id: str
    version: int
    title: str
    sha256: str = ""
    size: int = 0
    at: float = Field(default_factory=time.time)
    chat_id: str | None = None
    is_checked: bool = False
    draft: int | None = None
    """The version of the report."""
    checklist: int | None = None
    review_id: str | None = None
    reviewer: str = ""
    evidence: tuple[Exhibit, ...] = ()
    accepted_risks: tuple[str, ...] = ()


class Artifacts:
    def __init__(self, records: Records) -> None:
        self._records = records

    def receipts(self, artifact_id: str | None = None) -> list[Receipt]:
        """The oldest first."""
        return [*map(Receipt.model_validate_json, self._records.artifacts.receipts(artifact_id))]

    def receipt(self, artifact_id: str, version: int | None = None) -> Receipt:
        if found := [each for each in self.receipts(artifact_id) if version in (None, each.version)]:
            return found[-1]
        raise NotFound(f'Nothing is published as "{artifact_id}"{f", version {version}" * bool(version)}.')

    def page(self, receipt: Receipt) -> bytes:
        page = self._records.artifacts.page(receipt.artifact_id, receipt.version)
        if hashlib.sha256(page).hexdigest() != receipt.sha256:
            raise StoreError(
                f"Version {receipt.version} of {receipt.artifact_id} has been altered, so its receipt is void."
            )
        return page

    def receipt_for(self, page: bytes) -> Receipt | None:
        digest = hashlib.sha256(page).hexdigest()
        return next((each for each in self.receipts() if each.sha256 == digest), None)

    def add(self, receipt: Receipt, page: bytes) -> Receipt:
        receipt = receipt.model_copy(update={"sha256": hashlib.sha256(page).hexdigest(), "size": len(page)})
        with self._records.transaction():
            if receipt.version != (latest := len(self.receipts(receipt.artifact_id))) + 1:
                raise Conflict(f"The latest version is {latest}, and only that can be revised. Read it first.")
            self._records.artifacts.add(
                receipt.artifact_id, receipt.version, receipt.sha256, receipt.model_dump_json(), page
            )
        return receipt

    def add_unchecked(
        self, content: bytes, name: str, chat_id: str | None, artifact_id: str | None = None, revises: int | None = None
    ) -> Receipt:
        """Any HTML that is whole in itself. It says on its face that nothing in it was checked."""
        if len(content) > LARGEST_PAGE:
            raise UsageError(
                f"{name} is larger than {LARGEST_PAGE // 1024**2} MB, which is the most that is published."
            )
        try:
            page = Page(source := content.decode("utf-8-sig"))
        except UnicodeDecodeError as error:
            raise UsageError(f"{name} must be HTML, saved as UTF-8.") from error
        if page.needs:
            refusal = f"{name} is not self-contained"
            raise TallyclawError(
                f"{refusal}: it loads {page.needs[0][:200]}. Embed that.", without_values=f"{refusal}."
            )
        if artifact_id and (self.receipt(artifact_id).is_checked or revises is None):
            raise UsageError("Name the version that this revises. A checked report is revised only as a report.")
        start = f'<!doctype html><meta charset="utf-8"><meta http-equiv="Content-Security-Policy" content="{_POLICY}">'
        banner = f'<div role="note" style="{_BANNER.replace(";", " !important;")} !important">{escape(UNCHECKED)}</div>'
        marked = start + banner + re.sub(r"^\s*<!doctype[^>]*>", "", source, flags=re.IGNORECASE)
        version = (revises or 0) + 1 if artifact_id else 1
        receipt = Receipt(
            artifact_id=artifact_id or new_id("page"), version=version, title=page.title[:200] or name, chat_id=chat_id
        )
        return self.add(receipt, marked.encode())

    def delete(self, artifact_id: str) -> None:
        self._records.artifacts.delete(self.receipt(artifact_id).artifact_id)
