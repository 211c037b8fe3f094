"""What the installed plugins add, made ready for use. A part that cannot be used is left out, with a fault."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from tallyclaw.agent.tools import Toolset
from tallyclaw.declarations import Function
from tallyclaw.discovery import PROVIDED, Installed, chosen_by, installed
from tallyclaw.extensions.stock import Fault, Origin, Supply
from tallyclaw.foreign import Broken, contained, loaded
from tallyclaw.settings import Settings
from tallyclaw.sources.formats import OUR_SUFFIXES
from tallyclaw.sources.plugged import plugin_for
from tallyclaw.teams.types import AgentType

if TYPE_CHECKING:
    from fastapi import APIRouter


class Plugged:
    """Making one blocks."""

    def __init__(self) -> None:
        self.offers: list[Supply | Fault] = []
        self.agent_types: list[AgentType] = []
        self._routers: dict[str, APIRouter] | None = None
        for plugin in installed():
            self._add(plugin)

    def routers(self, settings: Settings) -> dict[str, "APIRouter"]:
        """By the plugins' names. They are made only when wanted, since FastAPI is slow to import."""
        if self._routers is None:
            self._routers = {}
            for plugin in installed():
                if make := plugin.declared.routes:
                    with self._trying(plugin, "The router of", make):
                        self._routers[plugin.name] = _router(make, plugin.name, settings)
        return self._routers

    def _add(self, plugin: Installed) -> None:
        # Here, so that with no plugin they are never loaded.
        from tallyclaw.extensions.agent_types import agent_type_of
        from tallyclaw.extensions.functions import tool_of
        from tallyclaw.extensions.hooks import hook_of

        declared, origin = plugin.declared, Origin("plugin", plugin.name)
        if plugin.fault:
            self.offers.append(Fault(origin, plugin.fault))
        # Apart, so that the hooks still run where the tools are off.
        tools, hooks = Toolset(plugin.name, " ".join(declared.about.split())), Toolset(f"{plugin.name}'s hooks")
        for function in declared.tools:
            with self._trying(plugin, "The tool", function):
                tools.tools[function.__name__] = tool_of(function, plugin.name)
        summarising = [("compaction", declared.compaction)] if declared.compaction else []
        for stage, function in (*declared.hooks, *summarising):
            with self._trying(plugin, "The hook", function):
                hooks.hooks.append(hook_of(plugin.name, stage, function))
        self.offers += [Supply(origin, each) for each in (tools, hooks) if each.tools or each.hooks]
        for function in declared.agent_types:
            from tallyclaw import built_in

            with self._trying(plugin, "The type of agent", function):
                if any(each.name == function.__name__ for each in (*built_in.AGENT_TYPES, *self.agent_types)):
                    raise Broken("There is one of that name already.")
                self.agent_types.append(agent_type_of(plugin.name, function))
        for suffix in declared.readers:
            if suffix in OUR_SUFFIXES or plugin_for(suffix) != plugin:
                self.offers.append(Fault(origin, f"Its reader is not used for {suffix}, which has one already."))

    @contextmanager
    def _trying(self, plugin: Installed, noun: str, function: Function) -> Iterator[None]:
        try:
            with contained():
                yield
        except Broken as error:
            name = getattr(function, "__name__", type(function).__name__)
            self.offers.append(Fault(Origin("plugin", plugin.name), f'{noun} "{name}" is left out. {error}'))


def missing_providers(settings: Settings) -> Iterator[Fault]:
    for setting, kind, value in (
        ("memory.store", "memory", settings.memory.store),
        ("compaction", "compaction", settings.compaction),
    ):
        if value.startswith(PROVIDED) and kind not in (plugin := chosen_by(value)).declared.kinds:
            cause = f"The setting {setting} names it, but it is not installed, or provides no {kind}."
            yield Fault(Origin("plugin", plugin.name), cause)


def _router(make: Function, plugin: str, settings: Settings) -> "APIRouter":
    from fastapi import APIRouter

    if not isinstance(router := loaded(lambda: make(settings.options_of(plugin))), APIRouter):
        raise Broken("It must return a fastapi.APIRouter.")
    # Without its handlers for start-up, any of which could keep the server from starting.
    return APIRouter(routes=router.routes)
