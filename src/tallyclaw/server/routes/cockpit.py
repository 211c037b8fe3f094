"""What needs the owner, what is going on, and what has happened."""

from collections.abc import Iterator
from typing import Annotated

from fastapi import APIRouter, Query

from tallyclaw.cockpit.picture import Action, HealthCheck, Picture, Search, Stretch
from tallyclaw.server.services import Given, Services, View

router = APIRouter(tags=["cockpit"])


class AttentionCounts(View):
    critical: int
    warning: int


@router.get("/cockpit")
async def get_cockpit(services: Given) -> Picture:
    """Our own runs, a gateway's if one is named, and what asks for attention in either."""
    return await services.cockpit.picture([*_checks(services)])


@router.get("/cockpit/badge")
async def get_cockpit_badge(services: Given) -> AttentionCounts:
    """How many things need you."""
    severities = [each.severity for each in (await get_cockpit(services)).attention]
    return AttentionCounts(critical=severities.count("critical"), warning=severities.count("warning"))


@router.get("/cockpit/timeline")
async def get_timeline(search: Annotated[Search, Query()], services: Given) -> Stretch:
    """To follow it, ask again with `last_id` as `after`."""
    return await services.cockpit.find(search)


def _checks(services: Services) -> Iterator[HealthCheck]:
    problem, settings = services.settings.problem, Action(label="Open", page="/settings")
    yield HealthCheck(name="Settings", is_well=not problem, detail=problem or "In force", actions=(settings,))
    for line in services.channels.lines.values():
        if line.state != "off":
            yield HealthCheck(
                name=line.platform.title,
                is_well=line.state != "failing",
                detail=line.problem or line.state.capitalize(),
                actions=(Action(label="Open", page="/channels"),),
            )
