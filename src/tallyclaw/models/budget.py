"""The spending caps. They are checked before each request, so a run may pass one by a single request."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass

from tallyclaw.errors import ModelError
from tallyclaw.models.events import TokensUsed
from tallyclaw.settings import BudgetSettings


class OverBudget(ModelError):
    pass


@dataclass(frozen=True)
class Budget:
    caps: BudgetSettings
    used_in_run: Callable[[], Iterable[TokensUsed]]
    used_today: Callable[[], Iterable[TokensUsed]]
    is_an_autopilots: bool = False

    @property
    def is_capped(self) -> bool:
        return self.caps.per_run is not None or self.caps.per_day is not None

    def check(self) -> None:
        if complaint := self._reached(1):
            raise OverBudget(f"{complaint}, or use a local model.")

    def has_spent(self, share: float) -> bool:
        """Of either cap."""
        return bool(self._reached(share))

    def _reached(self, share: float) -> str:
        per_run = "the autopilot's budget" if self.is_an_autopilots else "budget.per_run"
        for setting, cap, used, who in (
            (per_run, self.caps.per_run, self.used_in_run, "This run has"),
            ("budget.per_day", self.caps.per_day, self.used_today, "Today's runs have"),
        ):
            if cap is not None and (spent := sum(each.cost or 0 for each in used())) >= cap * share:
                return f"{who} cost ${spent:.4f}, and the cap is ${cap:g}. Raise {setting}"
        return ""
