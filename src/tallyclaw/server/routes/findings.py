"""A chat's ledger, and its board."""

from typing import Annotated, Any

from fastapi import APIRouter, Query, Request
from pydantic import Field

from tallyclaw.charts.vega import for_a_page
from tallyclaw.errors import NotFound
from tallyclaw.evidence.freshness import changed_tables
from tallyclaw.findings.ledger import Check, Finding, Hypothesis, Readiness, Severity, State, Topic
from tallyclaw.findings.readiness import Purpose, readiness_of, standing_blockers
from tallyclaw.findings.tools import validated
from tallyclaw.outcome import outcome_of
from tallyclaw.reports.board import Pin, pin, pins_of
from tallyclaw.reports.studio import Studio
from tallyclaw.server.figures import FigureView, Part, figure_view, parts_of
from tallyclaw.server.services import Given, Input, View, while_wanted
from tallyclaw.server.views import ResultView

router = APIRouter(tags=["findings"])
Name = Annotated[str, Field(max_length=1000)]


class HypothesisView(View):
    name: str
    text: str
    state: State
    note: str
    finding: str | None


class FindingView(View):
    name: str
    topic: Topic
    severity: Severity
    parts: list[Part]
    figures: list[FigureView]
    by_model: bool
    """If not, its text is literal, and no Markdown."""
    replaced_by: str | None
    stale: list[str]
    """The tables that have changed under it."""
    checks: list[Check]


class ReadinessView(View):
    table: str
    purpose: Purpose
    verdict: str
    is_stale: bool
    checks: list[Check]


class LedgerView(View):
    hypotheses: list[HypothesisView]
    findings: list[FindingView]
    readiness: list[ReadinessView]
    tables: list[str]


class ReadinessRequest(Input):
    table: Name
    purpose: Purpose
    target: Name | None = None


class PinView(View):
    id: str
    result: ResultView
    title: str | None
    """Of its chart, if it has one."""
    is_stale: bool


class NewPin(Input):
    run_id: Name


@router.get("/sessions/{session_id}/ledger")
def get_ledger(session_id: str, services: Given) -> LedgerView:
    """Its hypotheses and findings."""
    studio = services.app.studio(session_id)
    ledger, evidence = studio.ledger, studio.evidence()
    tables, latest = evidence.catalog.by_name, {(each.table, each.purpose): each for each in ledger.all(Readiness)}
    later = {each.replaces: each.name for each in ledger.all(Finding)}
    findings = [
        dict(each)
        | {"parts": parts_of(each.claim.text, figures), "figures": [figure_view(one, figures) for one in figures]}
        | {"by_model": each.claim.by_model, "replaced_by": later.get(each.name), "checks": ledger.checks_of(each.name)}
        | {"stale": changed_tables(each.claim.result_ids, evidence)}
        for each in ledger.all(Finding)
        for figures in [sorted(each.claim.figures, key=lambda figure: figure.start)]
    ]
    readiness = [
        dict(each)
        | {"verdict": each.verdict, "is_stale": not (table and (table.live or table.fingerprint == each.fingerprint))}
        for each in latest.values()
        for table in [tables.get(each.table)]
    ]
    hypotheses: list[Hypothesis] = [*ledger.hypotheses().values()]
    return LedgerView.model_validate(
        {"hypotheses": hypotheses, "findings": findings, "readiness": readiness, "tables": evidence.catalog.names}
    )


@router.post("/sessions/{session_id}/findings/{name}/validation", status_code=204)
async def validate_finding(session_id: str, name: str, services: Given, request: Request) -> None:
    studio = services.app.studio(session_id)
    await while_wanted(request, lambda: validated(name, None, studio.evidence(), studio.ledger))


@router.post("/sessions/{session_id}/readiness", status_code=204)
async def check_readiness(session_id: str, given: ReadinessRequest, services: Given, request: Request) -> None:
    """Whether its tables are fit for a purpose."""

    def check(studio: Studio) -> None:
        table = (evidence := studio.evidence()).catalog.table(given.table)
        blockers = [*standing_blockers(table, evidence, studio.ledger)]
        studio.ledger.add(readiness_of(table, given.purpose, given.target, evidence.catalog, blockers))

    await while_wanted(request, check, services.app.studio(session_id))


@router.get("/sessions/{session_id}/board")
def get_board(session_id: str, services: Given) -> list[PinView]:
    """The answers that are pinned to it."""
    studio = services.app.studio(session_id)
    results, evidence = studio.results, studio.evidence()
    return [
        PinView(
            id=each.id,
            result=ResultView.of(results[each.result_id]),
            title=each.chart.title if each.chart else None,
            is_stale=bool(changed_tables([each.result_id], evidence)),
        )
        for each in pins_of(studio.ledger)
    ]


@router.post("/sessions/{session_id}/board", status_code=204)
def pin_answer(session_id: str, given: NewPin, services: Given) -> None:
    """An answer's charts, or else the result that it rests on."""
    ledger, outcome = services.app.studio(session_id).ledger, outcome_of(services.records, given.run_id)
    if outcome.run.chat_id != session_id or not outcome.results:
        raise NotFound("That run gave this chat no result.")
    for chart, result in outcome.charts or [(None, outcome.results[-1])]:
        pin(result.id, chart, ledger)


@router.delete("/sessions/{session_id}/board/{pin_id}", status_code=204)
def unpin(session_id: str, pin_id: str, services: Given) -> None:
    """Takes it off the board."""
    studio = services.app.studio(session_id)
    studio.ledger.add(Pin(result_id=_pinned(studio, pin_id).result_id, removes=pin_id))


@router.get("/sessions/{session_id}/board/{pin_id}/chart")
def pinned_chart(
    session_id: str,
    pin_id: str,
    services: Given,
    width: Annotated[int, Query(ge=100, le=4000)] = 720,
    dark: bool = False,
) -> dict[str, Any]:
    found = _pinned(studio := services.app.studio(session_id), pin_id)
    if not found.chart:
        raise NotFound("That is no chart.")
    return for_a_page(found.chart, studio.results[found.result_id], width=width, is_dark=dark)


def _pinned(studio: Studio, pin_id: str) -> Pin:
    if found := next((each for each in pins_of(studio.ledger) if each.id == pin_id), None):
        return found
    raise NotFound("Nothing is pinned under that id.")
