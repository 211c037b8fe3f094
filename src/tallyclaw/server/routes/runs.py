"""One run: its turn, its place in the line, and what it made."""

from pathlib import Path
from typing import Annotated, Any, Literal

from fastapi import APIRouter, Query, Request
from fastapi import Path as InPath
from starlette.responses import FileResponse

from tallyclaw.charts.chart import Chart
from tallyclaw.charts.saving import save_chart
from tallyclaw.charts.vega import for_a_page
from tallyclaw.errors import Conflict, NotFound
from tallyclaw.evidence.results import Result
from tallyclaw.exports import as_markdown, as_page
from tallyclaw.outcome import outcome_of
from tallyclaw.server.downloads import A_FILE, BYTES, download
from tallyclaw.server.services import Given, Input, Services
from tallyclaw.server.turns import Turn, turn_of
from tallyclaw.server.views import RunSummary

router = APIRouter(tags=["runs"])
Place = Annotated[int, InPath(ge=0)]


class RunChange(Input):
    question: str | None = None
    """Only while it waits in line."""
    is_next: Literal[True] | None = None
    """Moves it to the front of its line."""
    rating: Literal[-1, 0, 1] | None = None


@router.get("/runs/{run_id}")
def get_run(run_id: str, services: Given) -> Turn:
    """Its answer, with its figures, results and steps."""
    return turn_of(services.records, run_id)


@router.patch("/runs/{run_id}", status_code=204)
async def change_run(run_id: str, change: RunChange, services: Given) -> None:
    """Rates its answer, or rewords or moves a question that waits in line."""
    runs = services.records.runs
    with services.records.transaction():
        runs.get(run_id)
        if change.question is not None:
            runs.reword(run_id, services.app.checked_question(change.question))
        if change.is_next:
            runs.move_to_front(run_id)
    if change.rating is not None:
        await services.supervisor.rate(run_id, change.rating)


@router.post("/runs/{run_id}/stop")
async def stop_run(run_id: str, services: Given) -> RunSummary:
    """One that waits in line is dropped. One that has ended stays as it is."""
    services.supervisor.stop(services.records.runs.get(run_id).id)
    return RunSummary.model_validate(services.records.runs.get(run_id))


@router.get("/runs/{run_id}/charts/{place}")
def get_chart(
    run_id: str, place: Place, services: Given, width: Annotated[int, Query(ge=100, le=4000)] = 770, dark: bool = False
) -> dict[str, Any]:
    """As Vega-Lite, with its data in it."""
    return for_a_page(*_chart(services, run_id, place), width=width, is_dark=dark)


@router.get("/runs/{run_id}/charts/{place}/file", response_class=FileResponse, responses=A_FILE)
async def download_chart(
    run_id: str, place: Place, services: Given, request: Request, kind: Literal["png", "svg"] = "png"
) -> FileResponse:
    return await download(
        request, services, f"chart.{kind}", lambda to: save_chart(*_chart(services, run_id, place), to)
    )


@router.get("/runs/{run_id}/export", response_class=FileResponse, responses=A_FILE)
async def export_answer(
    run_id: str, services: Given, request: Request, kind: Literal["html", "md"] = "html"
) -> FileResponse:
    def write(path: Path) -> None:
        if not (outcome := outcome_of(services.records, run_id)).text:
            raise Conflict("This run has no answer to export.")
        path.write_text(as_page(outcome) if kind == "html" else as_markdown(outcome), "utf-8")

    return await download(request, services, f"answer.{kind}", write)


@router.get("/runs/{run_id}/files/{name}", response_class=FileResponse, responses=A_FILE)
def download_output(run_id: str, name: str, services: Given) -> FileResponse:
    for path in outcome_of(services.records, run_id).files:
        if path.name == name and path.is_file():
            return FileResponse(path, media_type=BYTES, filename=name)
    raise NotFound("This run saved no such file, or it has been removed.")


def _chart(services: Services, run_id: str, place: int) -> tuple[Chart, Result]:
    charts = outcome_of(services.records, run_id).charts
    if place >= len(charts):
        raise NotFound("This run has no such chart.")
    return charts[place]
