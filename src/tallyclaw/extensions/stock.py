"""All the toolsets that there are at one moment, with where each came from. No two tools in it share a name."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from typing import Literal

from tallyclaw.agent.stages import AfterTool, BeforeTool
from tallyclaw.agent.tools import Tool, Toolset
from tallyclaw.store.home import OWNER, Principal
from tallyclaw.teams.children import narrowed

Source = Literal["built-in", "skill", "custom", "plugin", "mcp"]
_NOUNS: dict[Source, str] = {
    "built-in": "Tallyclaw",
    "skill": "a skill",
    "custom": "tools/{}",
    "plugin": "the plugin {}",
    "mcp": "the MCP server {}",
}


@dataclass(frozen=True)
class Origin:
    source: Source
    name: str = ""
    """Of the file, the plugin or the server."""

    def __str__(self) -> str:
        return _NOUNS[self.source].format(self.name)


BUILT_IN = Origin("built-in")


@dataclass(frozen=True)
class Supply:
    origin: Origin
    toolset: Toolset

    @property
    def is_only_hooks(self) -> bool:
        """A plugin's, which hold for everyone and cannot be turned off."""
        return self.origin.source == "plugin" and bool(self.toolset.hooks)


@dataclass(frozen=True)
class Fault:
    """Something that was left out, and why."""

    origin: Origin
    cause: str

    def __str__(self) -> str:
        return f"{self.origin.name or self.origin}: {self.cause}"


@dataclass(frozen=True)
class Stock:
    added: tuple[Supply, ...]
    """To what is built in."""
    faults: tuple[Fault, ...]

    @classmethod
    def of(cls, offers: Iterable[Supply | Fault]) -> "Stock":
        """Of two that want one name, the earlier keeps it."""
        settled = [*_without_clashes(offers)]
        return cls(
            tuple(each for each in settled if isinstance(each, Supply)),
            tuple(each for each in settled if isinstance(each, Fault)),
        )

    def toolsets(self, principal: Principal = OWNER) -> list[Toolset]:
        """Plugins' hooks come first, so that each check of ours sees what they have made of an answer."""
        from tallyclaw import built_in

        hooks = [each.toolset for each in self.added if each.is_only_hooks]
        added = [each for each in self.added if not each.is_only_hooks]
        if principal == OWNER:
            return [*hooks, *built_in.toolsets([each.toolset for each in added])]
        offered = built_in.toolsets([each.toolset for each in added if each.origin.source != "mcp"], for_a_guest=True)
        barred = {name for each in offered for name, tool in each.tools.items() if not _admits(tool, principal)}
        return [*hooks, *narrowed(offered, None, without=barred)]

    @property
    def hooks_on_calls(self) -> list[Toolset]:
        """Plugins' guards, which hold even for a run with tools of its own."""
        return [
            replace(each.toolset, hooks=[hook for hook in each.toolset.hooks if hook[0] in (BeforeTool, AfterTool)])
            for each in self.added
            if each.is_only_hooks
        ]

    @property
    def optional(self) -> list[str]:
        """The toolsets that a project or a chat may do without."""
        from tallyclaw import built_in

        added = (each.toolset for each in self.added if not each.is_only_hooks)
        return [*dict.fromkeys(each.name for each in (*built_in.OPTIONAL, *added))]

    @property
    def names(self) -> list[str]:
        """Of all toolsets and tools."""
        return sorted({name for each in self.toolsets() for name in (each.name, *each.tools)})


def _admits(tool: Tool, guest: Principal) -> bool:
    return tool.guests if isinstance(tool.guests, bool) else guest.id in tool.guests


def _without_clashes(offers: Iterable[Supply | Fault]) -> Iterator[Supply | Fault]:
    from tallyclaw import built_in

    toolsets = {each.name: BUILT_IN for each in built_in.toolsets()}
    tools = {name: BUILT_IN for each in built_in.toolsets() for name in each.tools}
    for offer in offers:
        if isinstance(offer, Fault):
            yield offer
            continue
        origin, toolset = offer.origin, offer.toolset
        # The skills add to a built-in toolset, and all the custom files make one between them.
        if origin.source not in ("skill", "custom") and toolset.name in toolsets:
            yield Fault(origin, f'The toolset "{toolset.name}" is left out, since {toolsets[toolset.name]} has one.')
            continue
        kept = {name: tool for name, tool in toolset.tools.items() if name not in tools}
        for name in (each for each in toolset.tools if each not in kept):
            yield Fault(origin, f'The tool "{name}" is left out, since {tools[name]} has one of that name.')
        toolsets.setdefault(toolset.name, origin)
        tools |= dict.fromkeys(kept, origin)
        yield Supply(origin, replace(toolset, tools=kept))
