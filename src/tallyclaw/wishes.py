"""What someone wants of a run beside its question, and the configuration that the run then keeps."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, field
from typing import Any

from tallyclaw.agent.commission import Commission
from tallyclaw.models.choice import choose_models
from tallyclaw.settings import BudgetSettings, Privacy, Settings
from tallyclaw.store.chats import Modes
from tallyclaw.store.runs import Run

_KEPT_BY_A_RUN = {
    *("reasoning_effort", "guided", "max_steps", "context_window", "compact_at", "budget"),
    *("utility_model", "auto_turns", "runtime"),
}
"""With its models and privacy. Keys and addresses are always the ones in force."""


@dataclass(frozen=True)
class Unattended:
    """The terms of a run that an autopilot starts."""

    id: str
    budget: float
    proposal_seconds: float


@dataclass(frozen=True)
class Wishes:
    modes: Mapping[str, Any] = field(default_factory=dict)
    """Changes to the chat's, which stay."""
    modes_for_once: Mapping[str, Any] = field(default_factory=dict)
    effort: str | None = None
    commission: Commission | None = None
    autopilot: Unattended | None = None
    asked_in: Mapping[str, str] | None = None
    """The channel, room and thread of a question from a chat app."""
    replay: str | None = None
    """The autopilot whose copy of a recipe is run, in the place of a model."""

    def stored(self) -> dict[str, Any]:
        """All that a queued run has of a configuration."""
        parts = {
            "settings": self.effort and {"reasoning_effort": self.effort},
            "modes": dict(self.modes_for_once),
            "asked_in": self.asked_in and dict(self.asked_in),
            "replay": self.replay,
            "autopilot": self.autopilot and asdict(self.autopilot),
            "commission": self.commission and asdict(self.commission),
        }
        return {name: part for name, part in parts.items() if part}


NO_WISHES = Wishes()


def configuration_for(
    settings: Settings, modes: Modes, wished: Mapping[str, Any], *, approves_workspace: bool = False
) -> dict[str, Any]:
    return {
        **wished,
        "privacy": settings.privacy,
        "approves_workspace": approves_workspace,
        "settings": settings.model_dump(mode="json", include=_KEPT_BY_A_RUN) | wished.get("settings", {}),
        "modes": asdict(modes) | wished.get("modes", {}),
    }


async def chosen_models(settings: Settings) -> dict[str, Any]:
    choice = await choose_models(settings)
    return {"models": [str(name) for name in choice.names], "reason": choice.reason}


def as_it_began(run: Run, now: Settings) -> Settings:
    """Only privacy may change under a run, and only to a stricter level."""
    began_with = Privacy(run.configuration["privacy"])
    kept = {**run.configuration.get("settings", {})}
    kept["budget"] = BudgetSettings.model_validate(kept.get("budget", now.budget))
    if run.is_a_firing:
        kept["budget"] = kept["budget"].model_copy(update={"per_run": run.configuration["autopilot"]["budget"]})
        if now.sandbox.ask == "never":
            # That trust was given to chats, in which someone sees what is done.
            kept["sandbox"] = now.sandbox.model_copy(update={"ask": "changes"})
    return now.model_copy(update=kept | {"privacy": began_with if now.privacy.covers(began_with) else now.privacy})
