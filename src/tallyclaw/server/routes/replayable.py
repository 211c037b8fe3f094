"""The answers and reports that can be run again with no model."""

from itertools import islice
from typing import Annotated, Literal

from fastapi import APIRouter, Query

from tallyclaw.errors import NotFound
from tallyclaw.replays import original_of
from tallyclaw.server.routes.reports import list_drafts
from tallyclaw.server.services import Given, View
from tallyclaw.server.views import DatasetSummary

MOST_LISTED = 50
MOST_FIGURES = 2000

router = APIRouter(tags=["autopilots"])


class Replayable(View):
    id: str
    kind: Literal["answer", "report"]
    title: str
    at: float


class NamedFigure(View):
    label: str
    value: float


class OriginalView(View):
    title: str
    datasets: list[DatasetSummary]
    """What a replay reads unless it is given others."""
    figures: list[NamedFigure]
    """Those that a threshold can watch."""


@router.get("/replayable")
def list_replayable(services: Given, search: Annotated[str, Query(max_length=200)] = "") -> list[Replayable]:
    """The latest that have these words in their question or title."""
    words = search.strip().casefold()
    answers = [
        Replayable(id=run.id, kind="answer", title=run.question, at=run.created_at)
        for run in services.records.runs.answered_by_query(words, MOST_LISTED)
    ]
    reports = [
        Replayable(id=draft.report_id, kind="report", title=draft.title, at=draft.at)
        for draft in list_drafts(services)
        if words in draft.title.casefold()
    ]
    return sorted([*answers, *reports], key=lambda each: -each.at)[:MOST_LISTED]


@router.get("/replayable/{original_id}")
def get_replayable(original_id: str, services: Given) -> OriginalView:
    """By the id of a run or a report."""
    from tallyclaw.scheduler.work import figures_in

    if not services.records.runs.find(original_id):
        # `original_of` would go on to look for a file of that name.
        try:
            services.records.ledger.chat_of(original_id)
        except NotFound:
            raise NotFound("There is no such answer or report. It may have been deleted.") from None
    original = original_of(services.app, original_id)
    figures = islice(figures_in(services.app, original_id).items(), MOST_FIGURES)
    return OriginalView(
        title=original.report.title.text if original.report else original.question,
        datasets=[DatasetSummary.of(each, services.shelf) for each in original.scope],
        figures=[NamedFigure(label=label, value=value) for label, value in figures],
    )
