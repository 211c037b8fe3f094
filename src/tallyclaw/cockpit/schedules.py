"""Autopilots, as the cockpit shows schedules."""

import shlex
from collections.abc import Iterator
from functools import lru_cache

from tallyclaw.autopilots import definition
from tallyclaw.autopilots.register import Register
from tallyclaw.autopilots.standing import Autopilot, Firing
from tallyclaw.autopilots.timetable import Timetable
from tallyclaw.cockpit.picture import Action, ScheduledRun, ScheduleNow, Status
from tallyclaw.errors import UsageError
from tallyclaw.scheduler.letters import Letters
from tallyclaw.store.home import OWNER, Store

RUNS = 5
LONGEST_LATENESS = 5 * 60
_STATUSES: dict[str, Status] = {"waiting_approval": "waiting", "expired": "cancelled", "missed": "skipped"}
_timetable = lru_cache(512)(Timetable)


def schedules_of(store: Store, now: float) -> Iterator[ScheduleNow]:
    letters = Letters(store)
    for principal in store.principals_with_autopilots():
        register = Register(store.of(principal))
        for autopilot in register.all():
            firings = register.firings(autopilot.id, RUNS)
            when, next_at, lateness = _timing(autopilot, now)
            problems = [lateness, *_problems(autopilot, firings), letters.problem_of(autopilot.id)]
            yield ScheduleNow(
                id=autopilot.id,
                name=autopilot.name,
                when=when,
                is_enabled=not autopilot.state.is_paused,
                problem=autopilot.state.pause_reason if autopilot.state.is_paused else " ".join(filter(None, problems)),
                next_at=next_at,
                runs=(*map(_run, firings),),
                actions=_actions(autopilot, autopilot.name if principal == OWNER else autopilot.id),
            )


def _timing(autopilot: Autopilot, now: float) -> tuple[str, float | None, str]:
    """In words, its next time, and what is wrong with it."""
    if not isinstance(trigger := autopilot.definition.trigger, definition.Schedule):
        return "When a file changes", None, ""
    try:
        timetable = _timetable(trigger)
    except UsageError as fault:
        return trigger.cron, None, str(fault)
    if autopilot.state.is_paused or (due := next(timetable.after(autopilot.state.cursor), None)) is None:
        return timetable.words, None, ""
    lateness = f"It was due {timetable.shown(due)}, and no server has run it. Start `tallyclaw serve`."
    next_at = due if due > now else next(timetable.after(now), None)
    return timetable.words, next_at, lateness * (now - due > LONGEST_LATENESS)


def _problems(autopilot: Autopilot, firings: list[Firing]) -> Iterator[str]:
    last = next((each for each in firings if each.status in ("completed", "failed", "expired")), None)
    if last is None:
        return
    if last.status == "failed":
        failures = autopilot.state.failures
        yield f"Its last {failures} runs failed." if failures > 1 else "Its last run failed."
        yield last.cause
    elif last.status == "expired":
        yield "Its last proposal expired with no answer."
    elif last.news:
        yield from (each.text for each in last.news.troubles)
    yield from (each.failure for each in last.receipts)


def _run(firing: Firing) -> ScheduledRun:
    status = _STATUSES.get(firing.status, firing.status)
    summary = firing.cause or (firing.news.headline if firing.news else "")
    return ScheduledRun.model_validate({"at": firing.scheduled_for, "status": status, "summary": summary})


def _actions(autopilot: Autopilot, name: str) -> tuple[Action, ...]:
    """`name` is what a command takes. A guest's may be the same as one of the owner's, so it is its id."""
    label, verb = ("Resume", "resume") if autopilot.state.is_paused else ("Run now", "run")
    command = f"tallyclaw autopilot {verb} {shlex.quote(name)}"
    mend = Action(label=label, route=f"/api/autopilots/{autopilot.id}/{verb}", command=command)
    return mend, Action(label="Open", page=f"/autopilots/{autopilot.id}")
