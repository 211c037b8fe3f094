"""Which slots of a schedule are fired, and which are missed or skipped. The caller holds a transaction."""

from functools import lru_cache
from itertools import islice

from tallyclaw.autopilots.definition import Schedule
from tallyclaw.autopilots.register import Register
from tallyclaw.autopilots.standing import Autopilot, Firing, State
from tallyclaw.autopilots.timetable import Timetable
from tallyclaw.store.database import new_id

MOST_COUNTED = 10_000
"""Of the slots that were missed in a row."""
MOST_STRETCHES = 100
MISSED = "No server was running, or the machine was asleep."
STILL_AT_WORK = "The firing before it was still at work, or waited for an answer to its proposal."
BACKING_OFF = "It was backing off after a failure."


def needs_a_look(schedule: Schedule, state: State, now: float) -> bool:
    return not state.cursor <= now < _next_slot(schedule, state.cursor)


def deal_with_slots(register: Register, autopilot: Autopilot, schedule: Schedule, now: float) -> None:
    """Of those that have come since the last look, the latest is fired, however late. The others are missed."""
    state, timetable = autopilot.state, Timetable(schedule)
    if now < state.cursor:
        register.change(autopilot.id, cursor=now, set_back_from=max(state.set_back_from, state.cursor))
        return
    # A clock that was behind and is put right has missed nothing.
    start = state.set_back_from if state.cursor < state.set_back_from <= now else state.cursor
    if (slot := timetable.latest(start, now)) is None:
        register.change(autopilot.id, cursor=start)
        return
    passed = islice(timetable.between(start, slot - 1), MOST_COUNTED)
    if missed := [each for each in passed if not state.has_spent(each)]:
        last = timetable.latest(start, slot - 1) if len(missed) == MOST_COUNTED else missed[-1]
        entry = _entry(autopilot, missed[0]).but(status="missed", cause=MISSED, slots=len(missed), last_slot=last)
        register.save(entry)
    if state.has_spent(slot) or register.has_fired(autopilot.id, slot):
        register.change(autopilot.id, cursor=slot)
        return
    if register.open_firing(autopilot.id):
        _skip(register, autopilot, slot, STILL_AT_WORK)
    elif state.backs_off_until(now):
        _skip(register, autopilot, slot, BACKING_OFF)
    else:
        register.save(_entry(autopilot, slot))
    register.change(autopilot.id, cursor=slot, spent=_spent_with(slot, state, schedule))


def _skip(register: Register, autopilot: Autopilot, slot: float, cause: str) -> None:
    match register.firings(autopilot.id, 1):
        case [Firing(status="skipped") as before] if before.cause == cause and before.scheduled_for < slot:
            register.save(before.but(slots=before.slots + 1, last_slot=slot))
        case _:
            register.save(_entry(autopilot, slot).but(status="skipped", cause=cause))


def _entry(autopilot: Autopilot, slot: float) -> Firing:
    return Firing(id=new_id("firing"), autopilot_id=autopilot.id, scheduled_for=slot, reason="schedule")


def _spent_with(slot: float, state: State, schedule: Schedule) -> tuple[tuple[float, float], ...]:
    """A stretch holds no slot that was missed. So a clock that was years ahead for a while uses up only that while."""
    stretches = [*state.spent]
    before = max((each for each in stretches if each[1] < slot), default=None)
    if before and _next_slot(schedule, before[1]) == slot:
        stretches[stretches.index(before)] = before[0], slot
    else:
        stretches.append((slot, slot))
    return (*stretches[-MOST_STRETCHES:],)


@lru_cache(maxsize=1024)
def _next_slot(schedule: Schedule, after: float) -> float:
    return next(Timetable(schedule).after(after), float("inf"))
