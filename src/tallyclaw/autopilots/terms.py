"""An autopilot in the words that a chat shows."""

import time
from collections.abc import Sequence

from tallyclaw.autopilots.definition import Condition, OnChange, OnThreshold, Schedule, Trigger
from tallyclaw.autopilots.standing import Autopilot
from tallyclaw.autopilots.timetable import Timetable
from tallyclaw.errors import TallyclawError
from tallyclaw.wording import listed


def timing_of(trigger: Trigger, count: int) -> dict[str, str]:
    if not isinstance(trigger, Schedule):
        return {"When": "When one of its files changes"}
    timetable = Timetable(trigger)
    return {"When": timetable.words, "Next": "; ".join(map(timetable.shown, timetable.upcoming(time.time(), count)))}


def telling_of(condition: Condition) -> str:
    if isinstance(condition, OnThreshold):
        return f"When {condition.figure or 'its figure'} goes {condition.direction} {condition.value:,.15g}"
    return "When a figure has changed" if isinstance(condition, OnChange) else "Each time"


def standing_of(autopilot: Autopilot) -> str:
    timing, state = timing_of(autopilot.definition.trigger, 1), autopilot.state
    now = f"Paused. {state.pause_reason}" if state.is_paused else f"Next: {timing['Next']}." if "Next" in timing else ""
    return f"{timing['When']}. {now}".strip()


def named_among(autopilots: Sequence[Autopilot], words: str) -> Autopilot:
    """By its id, its name or a part of that. The only one needs no name."""
    wanted = words.strip().strip("\"'“”").casefold()
    exact = [each for each in autopilots if wanted in (each.id, each.name.casefold())]
    found = exact or [each for each in autopilots if wanted in each.name.casefold()]
    if len(found) == 1:
        return found[0]
    names = listed([f'"{each.name}"' for each in found or autopilots], 10)
    if found:
        raise TallyclawError(f"Say which: {names}.", without_values="Several autopilots have that in their name.")
    hint = f"There are: {names}." if autopilots else ""
    raise TallyclawError(f"There is no such autopilot. {hint}".strip(), without_values="There is no such autopilot.")
