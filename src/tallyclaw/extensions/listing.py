"""The stock, as people see it."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import groupby
from typing import Literal

from tallyclaw.agent.tools import Effect, Tool, Toolset
from tallyclaw.declarations import Kind
from tallyclaw.discovery import installed
from tallyclaw.extensions.stock import BUILT_IN, Fault, Origin, Source, Stock, Supply
from tallyclaw.extensions.switches import Off
from tallyclaw.extensions.toolbox import Toolbox
from tallyclaw.redaction import redacted
from tallyclaw.settings import Settings
from tallyclaw.skills.cabinet import Cabinet
from tallyclaw.skills.kit import Kit
from tallyclaw.store.chats import Modes
from tallyclaw.store.projects import Project

State = Literal["on", "off", "off_in_project", "always"]
"""`off_in_project` is what a chat cannot turn on."""


@dataclass(frozen=True)
class ListedTool:
    name: str
    description: str
    source: Source
    origin: str
    """Its file, its plugin or its server."""
    effect: Effect | Literal["varies"]
    needs_approval: bool | None
    """None if that depends on the call."""
    roles: list[str] | None
    guests: bool | list[str]
    state: State


@dataclass(frozen=True)
class ListedToolset:
    name: str
    source: Source
    is_available: bool
    """The settings may leave it out everywhere."""
    state: State
    tools: list[ListedTool]


@dataclass(frozen=True)
class ListedPlugin:
    name: str
    package: str
    adds: list[Kind]


@dataclass(frozen=True)
class ToolListing:
    toolsets: list[ListedToolset]
    """What was added comes first."""
    plugins: list[ListedPlugin]
    faults: list[Fault]


def whole_stock(toolbox: Toolbox, cabinet: Cabinet, settings: Settings) -> Stock:
    """With the tools of every skill, and the faults of plugins' routes. It blocks."""
    toolbox.routers(settings)
    return toolbox.stock(settings, Kit(tuple(each for each in cabinet.all() if not each.awaits_review), (), ()))


def listing_of(
    stock: Stock, settings: Settings, project: Project | None = None, modes: Modes | None = None
) -> ToolListing:
    """With `modes` it is of a chat, which may be in `project`."""
    from tallyclaw import built_in

    of_project = Off.in_project(project, stock.optional)
    own, above = (of_project, Off()) if modes is None else (Off.in_chat(modes), of_project)
    of_guests = {name for each in built_in.toolsets(for_a_guest=True) for name in each.tools}

    def state(toolset: Toolset, tool: str | None = None) -> State:
        if toolset.name not in stock.optional:
            return "always"
        if toolset.name in above.toolsets or tool in above.tools:
            return "off_in_project"
        return "off" if toolset.name in own.toolsets or tool in own.tools else "on"

    toolsets = []
    for supplies in _by_toolset(stock):
        first = supplies[0]
        tools = [
            _listed(tool, each.origin, state(each.toolset, name), is_for_guests=name in of_guests)
            for each in supplies
            for name, tool in each.toolset.tools.items()
        ]
        is_available = first.toolset.is_available(settings)
        toolsets.append(
            ListedToolset(first.toolset.name, first.origin.source, is_available, state(first.toolset), tools)
        )
    return ToolListing(
        sorted(toolsets, key=lambda each: each.source == "built-in"),
        [ListedPlugin(each.name, each.package, each.declared.kinds) for each in installed()],
        [Fault(each.origin, redacted(each.cause, settings.secrets())) for each in stock.faults],
    )


def _by_toolset(stock: Stock) -> Iterator[list[Supply]]:
    from tallyclaw import built_in

    supplies = [*(Supply(BUILT_IN, each) for each in built_in.toolsets()), *stock.added]
    offering = sorted((each for each in supplies if each.toolset.tools), key=lambda each: each.toolset.name)
    return ([*group] for _, group in groupby(offering, lambda each: each.toolset.name))


def _listed(tool: Tool, origin: Origin, state: State, *, is_for_guests: bool) -> ListedTool:
    effect: Effect | Literal["varies"] = "varies" if callable(tool.effect) else tool.effect
    by_effect = None if effect == "varies" else effect in ("workspace", "outside")
    guests = {"built-in": is_for_guests, "mcp": False, "skill": False}.get(origin.source, tool.guests)
    return ListedTool(
        name=tool.name,
        description=tool.spec.description,
        source=origin.source,
        origin=origin.name,
        effect=effect,
        needs_approval=by_effect if tool.needs_approval is None else tool.needs_approval,
        roles=None if tool.roles is None else [*tool.roles],
        guests=guests if isinstance(guests, bool) else [*guests],
        state=state,
    )
