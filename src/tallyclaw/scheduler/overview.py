"""Everyone's autopilots, as the owner is shown them."""

import time
from dataclasses import dataclass
from functools import cached_property

from tallyclaw.app import App
from tallyclaw.autopilots.definition import Schedule
from tallyclaw.autopilots.register import Register
from tallyclaw.autopilots.standing import Autopilot, Firing
from tallyclaw.autopilots.timetable import Timetable
from tallyclaw.errors import NotFound, UsageError
from tallyclaw.scheduler.letters import Letters
from tallyclaw.store.approvals import Approval


@dataclass(frozen=True)
class Listed:
    app: App
    """As the autopilot's own principal sees it."""
    autopilot: Autopilot

    @cached_property
    def register(self) -> Register:
        return Register(self.app.records)

    @property
    def guest(self) -> str | None:
        if self.app.is_the_owners:
            return None
        member = self.app.store.members.find(principal := self.app.records.principal.id)
        return (member and member.name) or principal

    @cached_property
    def timetable(self) -> Timetable | None:
        """None too if this machine does not know its zone, for which a scheduler pauses it."""
        try:
            return Timetable(trigger) if isinstance(trigger := self.autopilot.definition.trigger, Schedule) else None
        except UsageError:
            return None

    @property
    def words(self) -> str:
        if isinstance(trigger := self.autopilot.definition.trigger, Schedule):
            return self.timetable.words if self.timetable else f"{trigger.cron} ({trigger.zone})"
        return "When its files change"

    @property
    def backs_off_until(self) -> float | None:
        return None if (state := self.autopilot.state).is_paused else state.backs_off_until(time.time())

    def upcoming(self, count: int) -> list[float]:
        if not self.timetable or self.autopilot.state.is_paused:
            return []
        return self.timetable.upcoming(self.backs_off_until or time.time(), count)

    def firing(self, firing_id: str) -> Firing:
        if (firing := self.register.firing(firing_id)).autopilot_id != self.autopilot.id:
            raise NotFound(f'That is no firing of "{self.autopilot.name}".')
        return firing

    @cached_property
    def last_firing(self) -> Firing | None:
        return self.register.last_firing(self.autopilot.id)

    @property
    def last_told(self) -> Firing | None:
        return next(iter(self.register.firings(self.autopilot.id, 1, told=True)), None)

    @property
    def unread(self) -> int:
        return self.app.records.autopilots.count_unread(self.autopilot.id)

    @property
    def proposals(self) -> list[Approval]:
        return self.register.proposals(firing) if (firing := self.register.open_firing(self.autopilot.id)) else []

    @property
    def problem(self) -> str:
        """Why what it had to tell has not arrived."""
        failures = [each.failure for each in self.last_firing.receipts] if self.last_firing else []
        held = Letters(self.app.store).problem_of(self.autopilot.id)
        return " ".join(dict.fromkeys(filter(None, [*failures, held])))


def everyones(app: App) -> list[Listed]:
    """The owner's come first."""
    apps = map(app.of, app.store.principals_with_autopilots())
    return [Listed(theirs, each) for theirs in apps for each in Register(theirs.records).all()]


def listed(app: App, id_or_name: str) -> Listed:
    for theirs in map(app.of, app.store.principals_with_autopilots()):
        if found := Register(theirs.records).find(id_or_name):
            return Listed(theirs, found)
    return Listed(app, Register(app.records).get(id_or_name))


def proposals(app: App) -> list[tuple[Listed, Approval]]:
    return [(each, proposal) for each in everyones(app) for proposal in each.proposals]
