"""Reviews, receipts and what is published, in a terminal."""

import asyncio
from datetime import datetime
from pathlib import Path

from tallyclaw.app import App
from tallyclaw.cli import screen
from tallyclaw.cli.steps import Steps
from tallyclaw.errors import NotFound, UsageError
from tallyclaw.evidence.passages import Passage
from tallyclaw.reports.artifacts import LARGEST_PAGE, Artifacts, Receipt
from tallyclaw.reports.document import Report
from tallyclaw.reports.studio import PUBLISHED, Studio
from tallyclaw.review.chats import CHAT
from tallyclaw.review.pages import Page
from tallyclaw.review.remarks import resolve, standing_of


def show_review(app: App, named: str, accept: str | None, note: str, *, as_json: bool) -> bool:
    """True if it stays open."""
    studio, key = _subject(app, named)
    if accept:
        resolve(subject := studio.subject(key), accept, app.redacted(note), studio.ledger, by_the_user=True)
        standing = standing_of(subject, studio.ledger)
    else:
        with Steps().shown():
            standing = asyncio.run(studio.review(key))
    review = standing.review
    shots = [str(studio.screenshots(review.id) / name) for name in review.screenshots] if review else []
    if as_json:
        remarks = [each.model_dump() | {"id": each.id} for each in standing.open]
        screen.print_json({"remarks": remarks, "obstacles": standing.obstacles, "screenshots": shots})
        return bool(standing.obstacles)
    for each in standing.open:
        screen.out().print(screen.plain(f"[{each.id}] {each.severity}, {each.item}: {each.text}"), soft_wrap=True)
    verdict = "The review stays open." if standing.obstacles else "The review is passed."
    screen.out().print(
        screen.plain(f"{verdict} {'' if standing.is_reviewed else standing.obstacles[-1]}".strip(), "bold")
    )
    for path in shots:
        screen.note(f"Screenshot: {path}")
    return bool(standing.obstacles)


def run_publish(app: App, named: str, out: Path | None, revises: str | None, *, as_json: bool) -> None:
    """What code wrote needs no reviewer, so it gets its review here."""
    if (file := Path(named)).is_file():
        with file.open("rb") as opened:
            content = opened.read(LARGEST_PAGE + 1)
        receipt = Artifacts(app.records).add_unchecked(content, file.name, None, *_versioned(revises or ""))
    else:
        studio = app.studio(app.records.ledger.chat_of(named))
        if not (report := studio.report(named)).by_model:
            asyncio.run(studio.review(named))
        receipt = studio.publish(report)
    if out:
        app.export_published(receipt, out)
    _show_receipt(receipt, as_json=as_json)
    again = f"tallyclaw reports {receipt.artifact_id}@{receipt.version} --out FILE.html"
    screen.note(f"Saved {out}." if out else f"It stays on this machine. To get the page: {again}")


def list_reports(app: App, *, as_json: bool) -> None:
    ledgers = (app.studio(chat_id).ledger for chat_id in app.records.ledger.chats_with(Report.kind, with_firings=False))
    drafts = [
        {"id": each.report_id, "version": each.version, "title": each.title.text, "session_id": ledger.chat_id}
        for ledger in ledgers
        for each in {report.report_id: report for report in ledger.all(Report)}.values()
    ]
    receipts = Artifacts(app.records).receipts()
    if as_json:
        screen.print_json({"drafts": drafts, "published": [each.model_dump() for each in receipts]})
        return
    lines = [f"{each['id']}  draft {each['version']}  {each['title']}" for each in drafts]
    lines += (
        f"{each.artifact_id}@{each.version}  {'published' if each.is_checked else 'unchecked'}  {each.title}"
        for each in receipts
    )
    screen.out().print(
        screen.plain("\n".join(lines) or "There is none. Make one: tallyclaw report FILE --out report.pdf"),
        soft_wrap=True,
    )


def act_on_report(app: App, named: str, out: Path | None, note: str | None, *, delete: bool) -> None:
    (name, version), artifacts = _versioned(named), Artifacts(app.records)
    name = name or ""
    if delete:
        if version:
            raise UsageError("A version never changes or goes by itself. Leave it out, to delete them all.")
        artifacts.delete(name)
    elif version or not name.startswith("report_"):
        receipt = artifacts.receipt(name, version)
        if out:
            app.export_published(receipt, out)
        else:
            screen.out().print(screen.plain("\n".join(Page(artifacts.page(receipt).decode()).words)), soft_wrap=True)
    else:
        studio = app.studio(app.records.ledger.chat_of(name))
        report = (
            studio.add_note(studio.report(name), Passage(text=app.checked_question(note)))
            if note
            else studio.report(name)
        )
        if out:
            studio.export(report, out)
        elif not note:
            screen.out().print(screen.plain(studio.in_words(report)), soft_wrap=True)


def show_receipt_of(app: App, file: Path, *, as_json: bool) -> None:
    with file.open("rb") as opened:
        receipt = Artifacts(app.records).receipt_for(opened.read(LARGEST_PAGE * 10))
    if receipt is None:
        raise NotFound(f"No receipt holds for {file.name}. It has been edited, or it was not published from here.")
    _show_receipt(receipt, as_json=as_json)


def _show_receipt(receipt: Receipt, *, as_json: bool) -> None:
    if as_json:
        screen.print_json(receipt.model_dump())
        return
    reviewer = f" and by {receipt.reviewer}" * bool(receipt.reviewer)
    checked = f"Rests on {len(receipt.evidence)} results. Reviewed against checklist {receipt.checklist}{reviewer}."
    lines = [
        f"{receipt.artifact_id}@{receipt.version}  {receipt.title}",
        f"Published {datetime.fromtimestamp(receipt.at):%Y-%m-%d %H:%M}, with the SHA-256 {receipt.sha256}",
        checked if receipt.is_checked else "Unchecked.",
        *(f"Accepted risk: {each}" for each in receipt.accepted_risks),
    ]
    screen.out().print(screen.plain("\n".join(lines)), soft_wrap=True)


def _versioned(named: str) -> tuple[str | None, int | None]:
    name, at, version = named.partition("@")
    if at and not (version.isascii() and version.isdecimal() and 0 < len(version) < 9):
        raise UsageError(f'"{named}" should be an id, "@" and the number of a version.')
    return name or None, int(version) if at else None


def _subject(app: App, named: str) -> tuple[Studio, str]:
    if app.records.chats.find(named):
        return app.studio(named), CHAT
    if named.startswith("report_") and "@" not in named:
        return app.studio(app.records.ledger.chat_of(named)), named
    receipt = Artifacts(app.records).receipt(name := named.partition("@")[0])
    chat = app.records.chats.find(receipt.chat_id or name) or app.open_chat(
        f"review-of-{name}", f"Review of {receipt.title}", []
    )
    return app.studio(chat.id), PUBLISHED + name
