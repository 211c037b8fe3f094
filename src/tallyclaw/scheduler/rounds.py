"""One look at every autopilot, and the chores that it finds. They block, and keep all that matters in rows."""

import threading
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial

from tallyclaw.app import App
from tallyclaw.autopilots.definition import Schedule
from tallyclaw.autopilots.register import Clock, Register
from tallyclaw.autopilots.standing import Autopilot, Firing, Reason
from tallyclaw.errors import Conflict, NotFound, StoreError, UsageError
from tallyclaw.scheduler import managing
from tallyclaw.scheduler.firings import Firings
from tallyclaw.scheduler.guests import Withdrawn, check_still_shared
from tallyclaw.scheduler.slots import deal_with_slots, needs_a_look
from tallyclaw.scheduler.telling import cause_of, stale_at
from tallyclaw.scheduler.watching import Settling, digest_of
from tallyclaw.scheduler.work import sources_of, watched_files
from tallyclaw.shelf import Shelf
from tallyclaw.store.autopilots import count_at_work
from tallyclaw.store.database import new_id
from tallyclaw.threads import checkpoint

Chore = Callable[[], bool]
"""True if it has queued a run."""

MOST_AT_WORK = 4
"""Further firings wait their turn, unless a person started them. One that waits for a person is not at work."""
SWEEP_SECONDS = 10
SHARE_OF_WATCHING = 0.02
"""Of the time. A folder that is slow to list is listed less often."""


@dataclass
class _Watch:
    settling: Settling = field(default_factory=Settling)
    looked_at: float = 0
    rest: float = 0


class Rounds:
    """Its user is on duty, and does one chore of a key at a time."""

    def __init__(self, app: App, shelf: Shelf, clock: Clock = time.time) -> None:
        self._app, self._shelf, self._clock = app, shelf, clock
        self._watches: dict[str, _Watch] = {}
        self._beginning = threading.Lock()
        self._swept_at = 0.0

    def chores(self) -> dict[str, Chore]:
        chores: dict[str, Chore] = {}
        now = self._clock()
        apps = [*map(self._app.of, self._app.store.principals_with_autopilots())]
        for app in apps:
            register = Register(app.records, self._clock)
            under_way = {each.autopilot_id for each in register.open_firings()}
            for autopilot in register.all():
                if autopilot.id in under_way or self._may_be_due(autopilot, now):
                    chores[autopilot.id] = partial(self.see_to, app, autopilot.id)
        if not 0 <= now - self._swept_at < SWEEP_SECONDS:
            self._swept_at, chores["sweeping"] = now, partial(sweep, apps)
        return chores

    def see_to(self, app: App, autopilot_id: str) -> bool:
        register, firings = Register(app.records, self._clock), Firings(app, autopilot_id, self._clock)
        try:
            # First, so that a firing that has ended is in the way of no slot.
            self.follow(app, autopilot_id)
            try:
                self._look(app, register, register.get(autopilot_id))
            except StoreError:
                raise
            except Exception as error:  # noqa: BLE001  (it would otherwise stop firing, and only the log would say so)
                checkpoint()
                firings.pause(cause_of(app, error), new_id("notice"))
            return self.begin(app, autopilot_id)
        except NotFound:
            if register.find(autopilot_id):
                raise
            return False

    def follow(self, app: App, autopilot_id: str) -> None:
        if (firing := Register(app.records).open_firing(autopilot_id)) and firing.status != "queued":
            Firings(app, autopilot_id, self._clock).follow(firing)

    def begin(self, app: App, autopilot_id: str) -> bool:
        """Its queued firing, if it has one and there is room."""
        register, firings = Register(app.records), Firings(app, autopilot_id, self._clock)
        firing = register.open_firing(autopilot_id)
        if not (firing and firing.status == "queued" and _has_room(app, firing)):
            return False
        try:
            if not (autopilot := register.get(autopilot_id)).state.is_prepared:
                managing.prepare(app, autopilot)
            sources = sources_of(app, autopilot.definition, app.records.autopilots.get(autopilot.id).original)
            check_still_shared(self._shelf, app, sources)
            with self._beginning:
                if has_room := _has_room(app, firing):
                    firings.begin(firing)
                return has_room
        except StoreError:
            raise
        except Exception as error:  # noqa: BLE001  (it becomes the firing's failure)
            checkpoint()
            if isinstance(error, Withdrawn):
                firings.pause(str(error), firing.id)
            firings.refuse(firing, cause_of(app, error))
            return False

    def _may_be_due(self, autopilot: Autopilot, now: float) -> bool:
        if (state := autopilot.state).is_paused or not state.is_prepared:
            return not state.is_paused
        if isinstance(trigger := autopilot.definition.trigger, Schedule):
            with suppress(UsageError):
                return needs_a_look(trigger, state, now)
        watch = self._watches.get(autopilot.id)
        return not (watch and 0 <= now - watch.looked_at < watch.rest)

    def _look(self, app: App, register: Register, autopilot: Autopilot) -> None:
        if autopilot.state.is_paused:
            return
        if not autopilot.state.is_prepared:
            autopilot = managing.prepare(app, autopilot)
        if not isinstance(trigger := autopilot.definition.trigger, Schedule):
            self._watch(app, register, autopilot)
        elif needs_a_look(trigger, autopilot.state, self._clock()):
            with app.records.transaction():
                autopilot = register.get(autopilot.id)
                if autopilot.definition.trigger == trigger and not autopilot.state.is_paused:
                    deal_with_slots(register, autopilot, trigger, self._clock())

    def _watch(self, app: App, register: Register, autopilot: Autopilot) -> None:
        """A change is never dropped: it waits out a firing that is under way, and a back-off."""
        definition, state, now = autopilot.definition, autopilot.state, self._clock()
        if register.open_firing(autopilot.id) or state.backs_off_until(now):
            return
        watch, began = self._watches.setdefault(autopilot.id, _Watch()), time.monotonic()
        original, seen = app.records.autopilots.get(autopilot.id)
        digest = digest_of(watched_files(app, definition, original))
        moment = stale_at(definition, seen)
        is_stale = moment is not None and moment <= now and moment != state.stale_at
        watch.looked_at, watch.rest = now, (time.monotonic() - began) / SHARE_OF_WATCHING
        if not watch.settling.has_settled(digest, now) or (digest == state.files and not is_stale):
            return
        with app.records.transaction():
            if register.get(autopilot.id) == autopilot and not register.open_firing(autopilot.id):
                register.change(autopilot.id, files=digest, stale_at=moment if is_stale else None)
                reason: Reason = "stale" if digest == state.files else "file_change"
                register.save(Firing(id=new_id("firing"), autopilot_id=autopilot.id, scheduled_for=now, reason=reason))


def _has_room(app: App, firing: Firing) -> bool:
    return firing.reason == "by_hand" or count_at_work(app.store.database) < MOST_AT_WORK


def sweep(apps: list[App]) -> bool:
    """The chats of firings that were pruned, or whose autopilot was deleted. One that is still stopping is left."""
    for app in apps:
        for chat_id in app.records.autopilots.chats_left_behind():
            checkpoint()
            with suppress(Conflict, NotFound):
                app.delete_chat(chat_id)
    return False
