"""Drafts of reports, and reviews."""

import difflib
from typing import Annotated, Literal

from fastapi import APIRouter, Query, Request
from pydantic import Field
from starlette.responses import FileResponse

from tallyclaw.errors import NotFound
from tallyclaw.evidence.passages import Passage
from tallyclaw.replays import original_of, replayed
from tallyclaw.reports.artifacts import Receipt
from tallyclaw.reports.document import Report
from tallyclaw.reports.inquiry import inquiry_into
from tallyclaw.reports.overview import overview_of
from tallyclaw.reports.studio import Studio
from tallyclaw.review.remarks import Review, Standing, resolve, standing_of
from tallyclaw.server.downloads import A_FILE, BYTES, download
from tallyclaw.server.routes.sessions import DatasetIds
from tallyclaw.server.services import Given, Input, Services, View, while_wanted

router = APIRouter(tags=["reports"])
FileType = Literal["html", "pdf", "docx", "xlsx", "md", "json"]
Version = Annotated[int | None, Query(ge=1, le=10**6)]
SubjectKey = Annotated[str, Query(max_length=200, description="A report's id, `chat`, or `published:` and a page's id")]
Words = Annotated[str, Field(max_length=10_000)]


class DraftView(View):
    report_id: str
    chat_id: str
    version: int
    title: str
    at: float
    by_model: bool


class NewReport(Input):
    about: Annotated[str, Field(max_length=1000)] = ""
    """A question that names a column. Without one, it is an overview."""


class NewNote(Input):
    text: Words


class ReplayRequest(Input):
    datasets: DatasetIds = []  # noqa: RUF012
    """What replaces its tables. By default, its own sources as they are now."""


class Change(View):
    label: str
    before: float
    after: float | None


class ReplayView(View):
    status: Literal["same", "changed", "not_reproducible"]
    changes: list[Change]
    warnings: list[str]
    faults: list[str]


class RemarkView(View):
    id: str
    source: str
    item: str
    severity: str
    text: str
    can_be_accepted: bool
    obstructs: bool


class ResolutionView(View):
    remark: RemarkView
    note: str
    is_accepted_risk: bool
    at: float


class ReviewView(View):
    is_reviewed: bool
    is_passed: bool
    reviewer: str
    failure: str
    open: list[RemarkView]
    resolved: list[ResolutionView]
    review_id: str | None
    screenshots: list[str]


class Acceptance(Input):
    remark: Annotated[str, Field(max_length=100)]
    note: Words


@router.get("/reports")
def list_drafts(services: Given, session_id: str | None = None) -> list[DraftView]:
    """The latest version of each. Those of an autopilot's firings are listed only with their chat."""
    chats = [session_id] if session_id else services.records.ledger.chats_with(Report.kind, with_firings=False)
    studios = (services.app.studio(chat_id) for chat_id in chats)
    return [
        _draft(each, studio)
        for studio in studios
        for each in reversed({one.report_id: one for one in studio.ledger.all(Report)}.values())
    ]


@router.post("/sessions/{session_id}/reports", status_code=201)
async def build_report(session_id: str, given: NewReport, services: Given, request: Request) -> DraftView:
    """Code writes it, with no model."""

    def build(studio: Studio) -> DraftView:
        evidence, about = studio.evidence(), services.app.redacted(given.about)
        return _draft(studio.save(inquiry_into(about, evidence, studio.ledger) or overview_of(evidence, about)), studio)

    return await while_wanted(request, build, services.app.studio(session_id))


@router.get("/reports/{report_id}")
def get_draft(report_id: str, services: Given) -> DraftView:
    """Its latest version."""
    studio = _studio(services, report_id)
    return _draft(studio.report(report_id), studio)


@router.get("/reports/{report_id}/file", response_class=FileResponse, responses=A_FILE)
async def export_draft(
    report_id: str, services: Given, request: Request, kind: FileType = "html", version: Version = None
) -> FileResponse:
    report = (studio := _studio(services, report_id)).report(report_id, version)
    return await download(request, services, f"report.{kind}", lambda path: studio.export(report, path))


@router.get("/reports/{report_id}/difference")
def compare_drafts(report_id: str, services: Given, old: Version = None, new: Version = None) -> list[str]:
    """The lines that differ, each after a `-` or a `+`."""
    studio = _studio(services, report_id)
    before, after = (
        [*filter(None, studio.in_words(studio.report(report_id, each)).split("\n"))] for each in (old, new)
    )
    return [line for line in [*difflib.unified_diff(before, after, n=0)][2:] if not line.startswith("@@")]


@router.post("/reports/{report_id}/notes", status_code=201)
def add_note(report_id: str, note: NewNote, services: Given) -> DraftView:
    studio = _studio(services, report_id)
    return _draft(
        studio.add_note(studio.report(report_id), Passage(text=services.app.checked_question(note.text))), studio
    )


@router.post("/reports/{report_id}/replay")
async def replay_report(report_id: str, given: ReplayRequest, services: Given, request: Request) -> ReplayView:
    """If something has changed, that is its next version, and its chat sees the new sources from then on."""
    app, studio = services.app, _studio(services, report_id)

    def run() -> ReplayView:
        original = original_of(app, report_id)
        with replayed(
            app, original, [*map(services.shelf.get, given.datasets)], lambda _: None, in_its_chat=True
        ) as again:
            if again.replayed.status == "changed" or (again.replayed.status == "same" and again.is_of_other_files):
                studio.save(again.report(), original.report)
                app.records.chats.change(studio.ledger.chat_id, scope=[each.stored() for each in again.chat_scope(app)])
        found = again.replayed
        changes = [each for each in found.figures if each.is_changed]
        return ReplayView.model_validate(
            {"status": found.status, "changes": changes, "warnings": found.doubts, "faults": found.faults}
        )

    return await while_wanted(request, run)


@router.post("/reports/{report_id}/publication", status_code=201)
async def publish_report(report_id: str, services: Given, request: Request, version: Version = None) -> Receipt:
    """Works out every gate again, and gives the receipt."""
    studio = _studio(services, report_id)
    return await while_wanted(request, studio.publish, studio.report(report_id, version))


@router.get("/sessions/{session_id}/review")
def get_review(session_id: str, subject: SubjectKey, services: Given) -> ReviewView:
    """The checklist is worked out anew each time."""
    studio = services.app.studio(session_id)
    return _review(standing_of(studio.subject(subject), studio.ledger))


@router.post("/sessions/{session_id}/review")
async def run_review(session_id: str, subject: SubjectKey, services: Given) -> ReviewView:
    return _review(await services.app.studio(session_id).review(subject))


@router.post("/sessions/{session_id}/review/resolutions", status_code=204)
def accept_remark(session_id: str, subject: SubjectKey, given: Acceptance, services: Given) -> None:
    """Answers a remark, or accepts it as a risk, which the report then shows."""
    studio = services.app.studio(session_id)
    resolve(studio.subject(subject), given.remark, services.app.redacted(given.note), studio.ledger, by_the_user=True)


@router.get("/sessions/{session_id}/reviews/{review_id}/{name}", response_class=FileResponse, responses=A_FILE)
def get_screenshot(session_id: str, review_id: str, name: str, services: Given) -> FileResponse:
    studio = services.app.studio(session_id)
    is_its = any(each.id == review_id and name in each.screenshots for each in studio.ledger.all(Review))
    if not (is_its and (path := studio.screenshots(review_id) / name).is_file()):
        raise NotFound("There is no such screenshot.")
    return FileResponse(path, media_type=BYTES, filename=name)


def _studio(services: Services, report_id: str) -> Studio:
    return services.app.studio(services.records.ledger.chat_of(report_id))


def _draft(report: Report, studio: Studio) -> DraftView:
    facts = {"chat_id": studio.ledger.chat_id, "title": report.title.text, "by_model": report.by_model}
    return DraftView.model_validate(dict(report) | facts)


def _review(standing: Standing) -> ReviewView:
    review = standing.review
    return ReviewView.model_validate(
        vars(standing)
        | {"is_passed": not standing.obstacles, "review_id": review and review.id}
        | {"reviewer": review.reviewer if review else "", "failure": review.failure if review else ""}
        | {"screenshots": review.screenshots if review else ()}
    )
