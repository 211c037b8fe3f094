"""One principal's autopilots and their histories. It only writes rows: a scheduler acts on them."""

import sqlite3
import time
from collections.abc import Callable

from pydantic_core import PydanticSerializationError

from tallyclaw.agent.context import RunLog
from tallyclaw.agent.lifecycle import stop
from tallyclaw.autopilots.definition import Definition, Schedule
from tallyclaw.autopilots.standing import Autopilot, Firing, State
from tallyclaw.autopilots.timetable import Timetable
from tallyclaw.errors import Conflict, NotFound, UsageError
from tallyclaw.query.tables import suggest
from tallyclaw.store.approvals import Approval
from tallyclaw.store.database import new_id
from tallyclaw.store.home import OWNER, Records

Clock = Callable[[], float]

MOST_AUTOPILOTS = 200
MOST_OF_A_GUEST = 10
LONGEST_NAME = 80
MOST_DELIVERIES = 10
MOST_SOURCES = 1000
LARGEST_DEFINITION = 1_000_000


class Register:
    def __init__(self, records: Records, clock: Clock = time.time) -> None:
        self.records = records
        self._rows = records.autopilots
        self._clock = clock

    def all(self) -> list[Autopilot]:
        return [*map(_autopilot, self._rows.all())]

    def find(self, id_or_name: str) -> Autopilot | None:
        return next(map(_autopilot, self._rows.all(id_or_name)), None) if id_or_name.isprintable() else None

    def get(self, id_or_name: str) -> Autopilot:
        if found := self.find(id_or_name):
            return found
        names = [each.name for each in self.all()]
        hint = suggest(id_or_name[:LONGEST_NAME], names, noun="autopilots") if names else ""
        raise NotFound(f'There is no autopilot "{id_or_name[:LONGEST_NAME]}". {hint}'.strip())

    def checked(self, definition: Definition, autopilot_id: str | None = None) -> Definition:
        """All that can be told without opening its sources. With an id, it is to replace that one's."""
        name = " ".join(definition.name.split())
        if not name or len(name) > LONGEST_NAME or not name.isprintable():
            raise UsageError(f"An autopilot's name is 1 to {LONGEST_NAME} printable characters.")
        try:
            size = len(definition.model_dump_json())
        except PydanticSerializationError as error:
            raise UsageError("Some of its text is not valid UTF-8. Check the terminal's encoding.") from error
        if size > LARGEST_DEFINITION:
            raise UsageError(f"An autopilot's text, with its paths, has at most {LARGEST_DEFINITION:,} characters.")
        if (other := self.find(name)) and other.id != autopilot_id:
            raise Conflict(f'There is an autopilot "{other.name}" already.')
        most = MOST_AUTOPILOTS if self.records.principal == OWNER else MOST_OF_A_GUEST
        if not autopilot_id and len(self._rows.all()) >= most:
            raise Conflict(f"There are {most} autopilots, which is the most that there may be. Delete one.")
        deliveries = (*dict.fromkeys(definition.deliveries),)
        if not 0 < len(deliveries) <= MOST_DELIVERIES:
            raise UsageError(f"An autopilot delivers to between 1 and {MOST_DELIVERIES} places.")
        if len(definition.scope) > MOST_SOURCES:
            raise UsageError(f"An autopilot has at most {MOST_SOURCES:,} sources. Give their folder, or a glob.")
        if isinstance(definition.trigger, Schedule):
            Timetable(definition.trigger).upcoming(self._clock(), 1)
        project_id = definition.project_id and self.records.projects.get(definition.project_id).id
        return definition.model_copy(update={"name": name, "deliveries": deliveries, "project_id": project_id or None})

    def add(self, definition: Definition) -> Autopilot:
        with self.records.transaction():
            state = State(created_at=(now := self._clock()), cursor=now)
            return self._save(Autopilot(id=new_id("autopilot"), definition=self.checked(definition), state=state))

    def edit(self, autopilot_id: str, definition: Definition) -> Autopilot:
        """A new trigger counts from now. What failed before was other work, so it is tried with no back-off."""
        with self.records.transaction():
            old = self.get(autopilot_id)
            state = old.state.but(failures=0)
            if definition.trigger != old.definition.trigger:
                state = state.but(cursor=self._clock(), spent=(), files=None)
            return self._save(old.but(definition=self.checked(definition, old.id), state=state))

    def pause(self, autopilot_id: str, reason: str = "") -> Autopilot:
        """A firing that is under way goes on."""
        return self.change(autopilot_id, is_paused=True, pause_reason=reason)

    def resume(self, autopilot_id: str) -> Autopilot:
        """Slots that passed meanwhile are not made up for. A file that changed meanwhile starts it."""
        with self.records.transaction():
            if not (autopilot := self.get(autopilot_id)).state.is_paused:
                return autopilot
            return self.change(autopilot.id, is_paused=False, pause_reason="", failures=0, cursor=self._clock())

    def change(self, autopilot_id: str, **of_its_state: object) -> Autopilot:
        with self.records.transaction():
            autopilot = self.get(autopilot_id)
            return self._save(autopilot.but(state=autopilot.state.but(**of_its_state)))

    def delete(self, autopilot_id: str) -> None:
        """Its run is stopped. A scheduler then deletes its firings' chats."""
        with self.records.transaction():
            autopilot = self.get(autopilot_id)
            if (firing := self.open_firing(autopilot.id)) and firing.run_id:
                stop(RunLog(self.records, firing.run_id))
            self._rows.delete(autopilot.id)

    def run_now(self, autopilot_id: str) -> Firing:
        """Even if it is paused or backs off."""
        with self.records.transaction():
            autopilot = self.get(autopilot_id)
            if self.open_firing(autopilot.id):
                raise Conflict(f'"{autopilot.name}" is still at work, or waits for an answer to its proposal.')
            at = self._clock()
            return self.save(Firing(id=new_id("firing"), autopilot_id=autopilot.id, scheduled_for=at, reason="by_hand"))

    def save(self, firing: Firing) -> Firing:
        is_for_a_slot = firing.reason == "schedule" and not firing.was_left_out
        self._rows.save_firing(
            *(firing.id, firing.autopilot_id, _slot(firing.scheduled_for) if is_for_a_slot else firing.id),
            firing.scheduled_for,
            *("running" if firing.status == "waiting_approval" else firing.status, firing.run_id),
            firing.model_dump_json(exclude={"status", "is_unread"}),
        )
        return firing

    def has_fired(self, autopilot_id: str, slot: float) -> bool:
        """As far as its history still goes."""
        return self._rows.has_slot(autopilot_id, _slot(slot))

    def firing(self, firing_id: str) -> Firing:
        if row := self._rows.firing(firing_id):
            return self._firing(row)
        raise NotFound(f'There is no firing "{firing_id[:100]}".')

    def firing_of_run(self, run_id: str) -> Firing | None:
        return self._firing(row) if (row := self._rows.firing_of_run(run_id)) else None

    def firings(self, autopilot_id: str, limit: int = -1, offset: int = 0, *, told: bool = False) -> list[Firing]:
        """The latest first. With `told`, only those whose news was not held back."""
        return [*map(self._firing, self._rows.firings(autopilot_id, limit, offset, told=told))]

    def last_firing(self, autopilot_id: str) -> Firing | None:
        """That was not missed or skipped."""
        return next((each for each in self.firings(autopilot_id, 10) if not each.was_left_out), None)

    def open_firing(self, autopilot_id: str) -> Firing | None:
        return next(map(self._firing, self._rows.open_firings(autopilot_id)), None)

    def open_firings(self) -> list[Firing]:
        return [*map(self._firing, self._rows.open_firings())]

    def unread(self, autopilot_id: str | None = None) -> list[Firing]:
        return [*map(self._firing, self._rows.unread(autopilot_id))]

    def mark_read(self, autopilot_id: str) -> None:
        with self.records.transaction():
            for row in self._rows.unread(autopilot_id):
                self._rows.set_unread(row["id"], False)

    def proposals(self, firing: Firing) -> list[Approval]:
        return self.records.approvals.pending(firing.run_id) if firing.run_id else []

    def _save(self, autopilot: Autopilot) -> Autopilot:
        definition, state = autopilot.definition.model_dump_json(), autopilot.state.model_dump_json()
        self._rows.save(autopilot.id, autopilot.name, definition, state)
        return autopilot

    def _firing(self, row: sqlite3.Row) -> Firing:
        firing = Firing.model_validate_json(row["record"])
        firing = firing.but(status=row["status"], run_id=row["run"], is_unread=bool(row["is_unread"]))
        return firing.but(status="waiting_approval") if firing.is_open and self.proposals(firing) else firing


def _slot(moment: float) -> str:
    return f"{moment:.0f}"


def _autopilot(row: sqlite3.Row) -> Autopilot:
    definition, state = Definition.model_validate_json(row["definition"]), State.model_validate_json(row["state"])
    return Autopilot(id=row["id"], definition=definition, state=state)
