"""Autopilots, their histories and their proposals. A route takes an autopilot's id or its name."""

import time
from typing import Annotated, Any, Literal

from fastapi import APIRouter, Query, Request
from pydantic import Field

from tallyclaw.autopilots.definition import Always, Condition, Definition, Delivery, Schedule, ToConsole, Trigger, Work
from tallyclaw.autopilots.standing import Firing
from tallyclaw.autopilots.timetable import Timetable, local_zone
from tallyclaw.channels.platforms import check_destinations
from tallyclaw.scheduler.overview import Listed, everyones, listed
from tallyclaw.server.routes.sessions import DatasetIds
from tallyclaw.server.services import Given, Input, Services, View, while_wanted
from tallyclaw.server.views import ApprovalView, DatasetSummary
from tallyclaw.shelf import id_of
from tallyclaw.sources.finding import Source
from tallyclaw.store.autopilots import count_what_waits

router = APIRouter(prefix="/autopilots", tags=["autopilots"])


class AutopilotInput(Input):
    name: str
    trigger: Trigger
    work: Work
    datasets: DatasetIds | None = None
    """By default those that it had. With none, a replay reads its original's, and other work what a new chat gets."""
    project_id: str | None = None
    deliveries: list[Delivery] = [ToConsole()]  # noqa: RUF012
    condition: Condition = Always()
    budget: Annotated[float, Field(ge=0, allow_inf_nan=False)] | None = None
    """US dollars for one run, in the place of the setting `autopilots.budget`."""
    stale_after_hours: Annotated[float, Field(gt=0, allow_inf_nan=False)] | None = None
    """A source that has not changed for this long is reported."""


class ProposalView(ApprovalView):
    """`POST /api/approvals/{id}` decides it."""

    expires_at: float | None


class AutopilotView(View):
    id: str
    name: str
    trigger: Trigger
    work: Work
    datasets: list[DatasetSummary]
    project_id: str | None
    deliveries: list[Delivery]
    condition: Condition
    budget: float | None
    stale_after_hours: float | None
    guest: str | None
    """Who made it, if the owner did not. It cannot be edited, and its chats are theirs."""
    words: str
    """When it fires."""
    next_at: float | None
    is_paused: bool
    pause_reason: str
    """Empty if its owner paused it."""
    failures: int
    """In a row."""
    backs_off_until: float | None
    problem: str
    """Why what it had to tell has not arrived."""
    last_firing: Firing | None
    """That was neither missed nor skipped. It may be under way."""
    last_told: Firing | None
    """Whose news was not held back by the condition."""
    unread: int
    proposals: list[ProposalView]


class Autopilots(View):
    autopilots: list[AutopilotView]
    default_budget: float


class AutopilotCounts(View):
    unread: int
    waiting: int
    """Proposals."""


class SchedulePreview(View):
    words: str
    zone: str
    next: list[float]


class Firings(View):
    firings: list[Firing]
    """The latest first."""
    has_more: bool


class FiringLine(View):
    at: float
    level: Literal["info", "warning", "error"]
    text: str


class FiringLog(View):
    lines: list[FiringLine]


@router.get("")
def list_autopilots(services: Given) -> Autopilots:
    views = [_view(each, services) for each in everyones(services.app)]
    return Autopilots(autopilots=views, default_budget=services.app.settings.autopilots.budget)


@router.get("/-/counts")
def count_for_autopilots(services: Given) -> AutopilotCounts:
    """How much news is unread, and how many proposals wait."""
    unread, waiting = count_what_waits(services.app.store.database)
    return AutopilotCounts(unread=unread, waiting=waiting)


@router.get("/-/preview")
def preview_schedule(cron: str, zone: str | None = None) -> SchedulePreview:
    """The zone is the server's, unless one is given."""
    timetable = Timetable(Schedule(cron=cron, zone=zone or local_zone()))
    return SchedulePreview(words=timetable.words, zone=timetable.zone.key, next=timetable.upcoming(time.time()))


@router.post("", status_code=201)
async def add_autopilot(given: AutopilotInput, services: Given, request: Request) -> AutopilotView:
    from tallyclaw.scheduler.managing import add

    is_open_to_choose = given.work.kind != "replay" and not given.project_id
    served = [source.stored() for source in services.shelf.served] if is_open_to_choose else []
    definition = _definition(given, services, served)
    return _changed((await while_wanted(request, add, services.app, definition)).id, services)


@router.get("/{autopilot_id}")
def get_autopilot(autopilot_id: str, services: Given) -> AutopilotView:
    return _view(listed(services.app, autopilot_id), services)


@router.put("/{autopilot_id}")
async def edit_autopilot(autopilot_id: str, given: AutopilotInput, services: Given, request: Request) -> AutopilotView:
    from tallyclaw.scheduler.managing import edit

    found = listed(services.app, autopilot_id)
    definition = _definition(given, services, [*found.autopilot.definition.scope])
    return _changed((await while_wanted(request, edit, found.app, found.autopilot, definition)).id, services)


@router.delete("/{autopilot_id}", status_code=204)
def delete_autopilot(autopilot_id: str, services: Given) -> None:
    """With its history. A firing that is under way is stopped."""
    (found := listed(services.app, autopilot_id)).register.delete(found.autopilot.id)


@router.post("/{autopilot_id}/pause")
async def pause_autopilot(autopilot_id: str, services: Given) -> AutopilotView:
    found = listed(services.app, autopilot_id)
    return _changed(found.register.pause(found.autopilot.id).id, services)


@router.post("/{autopilot_id}/resume")
async def resume_autopilot(autopilot_id: str, services: Given) -> AutopilotView:
    found = listed(services.app, autopilot_id)
    return _changed(found.register.resume(found.autopilot.id).id, services)


@router.post("/{autopilot_id}/read", status_code=204)
def mark_autopilot_read(autopilot_id: str, services: Given) -> None:
    (found := listed(services.app, autopilot_id)).register.mark_read(found.autopilot.id)


@router.post("/{autopilot_id}/run", status_code=202, tags=["outside"])
async def run_autopilot_now(autopilot_id: str, services: Given) -> Firing:
    """Even if it is paused."""
    found = listed(services.app, autopilot_id)
    firing = found.register.run_now(found.autopilot.id)
    services.scheduler.wake()
    return firing


@router.get("/{autopilot_id}/firings")
def list_firings(
    autopilot_id: str,
    services: Given,
    limit: Annotated[int, Query(ge=1, le=1000)] = 20,
    offset: Annotated[int, Query(ge=0, le=1000)] = 0,
    told: Annotated[bool, Query(description="Only those whose news was not held back by the condition")] = False,
) -> Firings:
    """Its history. With `told`, only those that had news to tell."""
    found = listed(services.app, autopilot_id)
    firings = found.register.firings(found.autopilot.id, limit + 1, offset, told=told)
    return Firings(firings=firings[:limit], has_more=len(firings) > limit)


@router.get("/{autopilot_id}/firings/{firing_id}/log")
def get_firing_log(autopilot_id: str, firing_id: str, services: Given) -> FiringLog:
    from tallyclaw.scheduler.diary import diary_of

    found = listed(services.app, autopilot_id)
    return FiringLog(lines=[*map(FiringLine.model_validate, diary_of(found.app, found.firing(firing_id)))])


def _definition(given: AutopilotInput, services: Services, scope: list[dict[str, Any]]) -> Definition:
    """A source that it has is found even if it is on no shelf."""
    if given.datasets is not None:
        own = {id_of(Source.restored(stored)): stored for stored in scope}
        scope = [own.get(each) or services.shelf.get(each).stored() for each in dict.fromkeys(given.datasets)]
    definition = Definition(**{name: value for name, value in given if name != "datasets"}, scope=(*scope,))
    check_destinations(definition)
    return definition


def _changed(autopilot_id: str, services: Services) -> AutopilotView:
    services.scheduler.wake()
    return _view(listed(services.app, autopilot_id), services)


def _view(found: Listed, services: Services) -> AutopilotView:
    definition = found.autopilot.definition
    worked_out = ("guest", "words", "backs_off_until", "problem", "last_firing", "last_told", "unread", "proposals")
    return AutopilotView.model_validate(
        {
            **dict(definition),
            **dict(found.autopilot.state),
            **{name: getattr(found, name) for name in worked_out},
            "id": found.autopilot.id,
            "datasets": [DatasetSummary.of(Source.restored(stored), services.shelf) for stored in definition.scope],
            "next_at": next(iter(found.upcoming(1)), None),
        }
    )
