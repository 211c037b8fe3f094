"""A chat that is given to a named agent or to a team."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from tallyclaw.agent.commission import Commission
from tallyclaw.agent.context import RunContext
from tallyclaw.agent.stages import SystemPrompt
from tallyclaw.agent.tools import Toolset
from tallyclaw.errors import UsageError
from tallyclaw.models.messages import Text
from tallyclaw.store.chats import Modes
from tallyclaw.teams.children import kept_from, narrowed, unrouted
from tallyclaw.teams.definitions import Agent, Team
from tallyclaw.teams.roster import Roster
from tallyclaw.teams.tools import delegate_to_subagent, team_run
from tallyclaw.teams.types import GENERAL

_OF_ANY_CHAT = ("plans", "memory", "autopilots")


@dataclass(frozen=True)
class Charge:
    """A general agent answers in our place, with no contract. Anything else is handed each question."""

    agent: Agent | None = None
    commission: Commission | None = None

    @classmethod
    def of(cls, modes: Modes, question: str, roster: Roster) -> "Charge":
        if modes.team:
            commission = Commission(team_run.__name__, {"team": roster.get(Team, modes.team).name, "task": question})
        elif not modes.agent:
            return cls()
        elif (agent := roster.get(Agent, modes.agent)).type == GENERAL.name:
            return cls(agent)
        else:
            commission = Commission(delegate_to_subagent.__name__, {"name": agent.name, "task": question})
        if modes.plan:
            raise UsageError(f'"{modes.team or modes.agent}" makes no plan. Switch plan mode off, or ask without it.')
        return cls(commission=commission)

    @property
    def models(self) -> dict[str, Any]:
        """For the run's configuration, if the agent has a model of its own."""
        agent = self.agent
        return {"models": [agent.model], "reason": f"it is {agent.name}'s"} if agent and agent.model else {}

    def toolsets(self, offered: Sequence[Toolset]) -> Sequence[Toolset]:
        if self.commission and not any(self.commission.tool in each.tools for each in offered):
            raise UsageError(f"This chat does without the tool {self.commission.tool}. See the Tools page.")
        if (agent := self.agent) is None:
            return offered
        role = Toolset("role", for_children=False)

        @role.after(SystemPrompt)
        async def instruct(_run: RunContext, prompt: SystemPrompt) -> None:
            prompt.parts.append(Text.plain(agent.instructions))

        kept = unrouted(offered) if agent.model else offered
        allowed = None if agent.tools is None else [*agent.tools, *_OF_ANY_CHAT]
        return [*narrowed(kept, allowed, without=kept_from(agent.name, kept)), role]
