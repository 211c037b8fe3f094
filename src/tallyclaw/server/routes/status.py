"""How the server is, what it has spent, and what it has sent."""

import shutil
import time
from collections import defaultdict
from datetime import date
from typing import Annotated, Any, Literal

from fastapi import APIRouter, Query, Request

from tallyclaw.cockpit.logs import newest_lines
from tallyclaw.errors import NotFound
from tallyclaw.models.choice import choose_models
from tallyclaw.models.events import RequestSent, TokensUsed
from tallyclaw.server.services import Given, View
from tallyclaw.settings import Privacy

SPENDING_DAYS = 30

router = APIRouter(tags=["status"])
Limit = Annotated[int, Query(ge=1, le=1000)]


class Health(View):
    status: Literal["ok"] = "ok"


class SignedIn(View):
    token: str
    read_only: bool
    max_upload: int


class ServerStatus(View):
    version: str
    home: str
    free_bytes: int
    started_at: float
    open_runs: int
    model: str
    """The one that the next run would use."""
    reason: str
    is_remote: bool
    sees: Privacy


class SandboxLevel(View):
    backend: str
    confines: bool
    detail: str
    """What it keeps code from, or why there is none."""


class Spent(View):
    day: date
    model: str
    requests: int
    tokens: int
    cost: float | None
    """US dollars. None where the price is unknown."""


class LogLine(View):
    time: str
    level: str
    message: str
    facts: dict[str, Any]
    trace: str = ""


class Sent(View):
    id: int
    run_id: str
    question: str
    at: float
    model: str
    url: str
    size: int


class SentBody(View):
    body: str


@router.get("/health")
async def health() -> Health:
    """It needs no token."""
    return Health()


@router.get("/sign-in")
async def sign_in(services: Given) -> SignedIn:
    """Takes the token, or once the ticket that the server opened a browser with."""
    settings = services.app.settings
    return SignedIn(token=services.access.token, read_only=settings.read_only, max_upload=settings.server.max_upload)


@router.get("/status")
async def get_status(services: Given, request: Request) -> ServerStatus:
    """Its version, its home, and the model that it would use."""
    services.settings.refresh()
    settings = services.app.settings
    choice = await choose_models(settings)
    return ServerStatus(
        version=request.app.version,
        home=str(settings.home),
        free_bytes=shutil.disk_usage(settings.home).free,
        started_at=services.started_at,
        open_runs=len(services.records.runs.open()),
        model=str(choice.names[0]),
        reason=choice.reason,
        is_remote=choice.names[0].is_remote(settings),
        sees=choice.names[0].sees(settings),
    )


@router.get("/sandbox")
def get_sandbox(services: Given) -> SandboxLevel:
    """What confines code here, as found by trying it."""
    services.settings.refresh()
    return SandboxLevel.model_validate(services.app.sandbox.level(services.app.settings.sandbox))


@router.get("/spending")
def get_spending(services: Given) -> list[Spent]:
    """By day and model, for the last 30 days, the latest first."""
    groups = defaultdict(list)
    for entry in services.records.events.entries_since(time.time() - SPENDING_DAYS * 86_400, TokensUsed):
        if used := entry.as_one_of(TokensUsed):
            groups[date.fromtimestamp(entry.at), used.model].append(used)
    return [
        Spent(
            day=day,
            model=model,
            requests=len(uses),
            tokens=sum(each.input_tokens + each.output_tokens for each in uses),
            cost=sum(costs) if (costs := [each.cost for each in uses if each.cost is not None]) else None,
        )
        for (day, model), uses in sorted(groups.items(), reverse=True)
    ]


@router.get("/logs")
def get_logs(services: Given, limit: Limit = 200) -> list[LogLine]:
    """The last lines of the server's."""
    return [*map(LogLine.model_validate, newest_lines(services.app.settings.home, limit))]


@router.get("/sent")
def list_sent(services: Given, limit: Limit = 100) -> list[Sent]:
    """The latest requests to remote models."""
    records = services.records
    return [
        Sent.model_validate({**vars(entry), **dict(sent), "question": records.runs.get(entry.run_id).question[:200]})
        for entry in records.events.newest(RequestSent, limit)
        if (sent := entry.as_one_of(RequestSent))
    ]


@router.get("/runs/{run_id}/sent/{request_id}")
def get_sent(run_id: str, request_id: int, services: Given) -> SentBody:
    """Exactly what left."""
    for entry in services.records.events.entries(run_id):
        if entry.id == request_id and (sent := entry.as_one_of(RequestSent)):
            return SentBody(body=services.records.files.path(sent.body).read_text("utf-8"))
    raise NotFound("This run sent no such request.")
