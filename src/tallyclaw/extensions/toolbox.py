"""The one place where toolsets and types of agent come from."""

import threading
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING

from tallyclaw.agent.tools import Toolset
from tallyclaw.extensions.custom import CustomTools, Versions
from tallyclaw.extensions.plugged import Plugged, missing_providers
from tallyclaw.extensions.stock import BUILT_IN, Origin, Stock, Supply
from tallyclaw.models.messages import ToolSpec
from tallyclaw.settings import Settings
from tallyclaw.skills.cabinet import Cabinet
from tallyclaw.skills.calling import toolset_of
from tallyclaw.skills.kit import Kit
from tallyclaw.store.files import FileStore
from tallyclaw.teams.roster import Roster
from tallyclaw.teams.types import AgentType

if TYPE_CHECKING:
    from fastapi import APIRouter


class Toolbox:
    """Making one looks for nothing, and loads no toolset. Its methods block."""

    def __init__(
        self,
        files: FileStore,
        toolsets: Sequence[Toolset] = (),
        agent_types: Sequence[AgentType] = (),
        mcp: Callable[[Settings], Sequence[Toolset]] = lambda _: (),
    ) -> None:
        """`mcp` gives a toolset for each MCP server, from what it knows already."""
        self._given = [Supply(BUILT_IN, each) for each in toolsets]
        self._agent_types = agent_types
        self._mcp = mcp
        self._custom = CustomTools(files)
        self._plugged: Plugged | None = None
        self._plugging = threading.Lock()

    def versions(self, settings: Settings) -> Versions:
        """Of the custom tools, for a run that begins now."""
        return self._custom.keep(settings.home)

    def stock(self, settings: Settings, kit: Kit | None = None, versions: Versions | None = None) -> Stock:
        skills = [Supply(Origin("skill"), toolset_of(kit))] if kit else []
        custom = self._custom.offers(settings.home, versions)
        servers = (Supply(Origin("mcp", each.name), each) for each in self._mcp(settings))
        plugged = (*self._plugins().offers, *missing_providers(settings))
        return Stock.of([*self._given, *skills, *custom, *plugged, *servers])

    def every_tool(self, settings: Settings, cabinet: Cabinet) -> list[ToolSpec]:
        """All that any chat of the owner's may have."""
        stock = self.stock(settings, Kit((*cabinet.listing().skills,), (), ()))
        offered = (each for each in stock.toolsets() if each.is_available(settings))
        return [tool.spec for each in offered for tool in each.tools.values()]

    def roster(self, settings: Settings, *, is_the_owners: bool) -> Roster:
        from tallyclaw import built_in

        plugged = self._plugins().agent_types if is_the_owners else ()
        types = (*built_in.AGENT_TYPES, *self._agent_types, *plugged)
        available = [each for each in types if each.is_available(settings)]
        return Roster(settings.home if is_the_owners else None, available, self.stock(settings).names)

    def routers(self, settings: Settings) -> dict[str, "APIRouter"]:
        """From then on, the stock has their faults too."""
        return self._plugins().routers(settings)

    def _plugins(self) -> Plugged:
        with self._plugging:
            self._plugged = self._plugged or Plugged()
            return self._plugged
