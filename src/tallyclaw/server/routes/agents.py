"""Named agents and teams. A chat is given to one by its `modes`."""

from dataclasses import replace
from typing import Annotated, Any

from fastapi import APIRouter
from pydantic import Field

from tallyclaw.errors import UsageError
from tallyclaw.server.services import Given, Input, View
from tallyclaw.teams.definitions import Agent, Name, Team

router = APIRouter(tags=["agents"])


class TypeView(View):
    name: str
    about: str
    settings: dict[str, Any]
    """Their JSON schema."""


class Agents(View):
    agents: list[Agent]
    teams: list[Team]
    own_agents: list[str]
    """Those that the user wrote or changed."""
    own_teams: list[str]
    types: list[TypeView]
    tools: list[str]
    faults: list[str]
    """Why a file is left out."""


class AgentInput(Agent, defer_build=False):
    pass


class TeamInput(Team, defer_build=False):
    pass


class Allowed(Input):
    agents: Annotated[list[Name], Field(max_length=1000)] | None
    """null allows all."""


@router.get("/agents")
def list_agents(services: Given) -> Agents:
    roster = services.app.roster()
    (agents, of_agents), (teams, of_teams) = roster.listing(Agent), roster.listing(Team)
    return Agents(
        agents=agents,
        teams=teams,
        own_agents=[each.name for each in agents if roster.is_the_users(each)],
        own_teams=[each.name for each in teams if roster.is_the_users(each)],
        types=[
            TypeView(name=each.name, about=each.about, settings=each.settings.model_json_schema())
            for each in roster.types
        ],
        tools=[*roster.tools],
        faults=[*of_agents, *of_teams],
    )


@router.put("/agents/{name}", status_code=204)
def save_agent(name: str, agent: AgentInput, services: Given) -> None:
    _save(name, agent, services)


@router.delete("/agents/{name}", status_code=204)
def remove_agent(name: str, services: Given) -> None:
    """One that comes with Tallyclaw is then as it came."""
    services.app.roster().remove(Agent, name)


@router.put("/teams/{name}", status_code=204)
def save_team(name: str, team: TeamInput, services: Given) -> None:
    _save(name, team, services)


@router.delete("/teams/{name}", status_code=204)
def remove_team(name: str, services: Given) -> None:
    services.app.roster().remove(Team, name)


@router.get("/projects/{project_id}/agents")
def get_allowed(project_id: str, services: Given) -> Allowed:
    """The agents that a project allows."""
    return Allowed(agents=services.records.projects.get(project_id).agents)


@router.put("/projects/{project_id}/agents", status_code=204)
def allow(project_id: str, allowed: Allowed, services: Given) -> None:
    """Sets the agents that a project allows."""
    projects = services.records.projects
    with services.records.transaction():
        projects.save(replace(projects.get(project_id), agents=allowed.agents))


def _save(name: str, definition: Agent | Team, services: Given) -> None:
    if name != definition.name:
        raise UsageError("The name in the path is not the one in the body.")
    services.app.roster().save(definition)
