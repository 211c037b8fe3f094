"""When a schedule is due. Times are seconds since the epoch."""

from collections.abc import Iterator
from datetime import datetime
from itertools import islice, takewhile
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

from cronsim import CronSim, CronSimError

from tallyclaw.autopilots.definition import Schedule
from tallyclaw.errors import UsageError
from tallyclaw.wording import counted

LONGEST_EXPRESSION = 500
_FIELDS = 'A schedule has five: minute, hour, day of month, month and day of week. "0 9 * * MON" is Mondays at 9.'
_SHORT = {
    "@hourly": "0 * * * *",
    "@daily": "0 0 * * *",
    "@weekly": "0 0 * * 0",
    "@monthly": "0 0 1 * *",
    "@yearly": "0 0 1 1 *",
}


class Timetable:
    """A fixed time that the clocks skip is due when they have jumped, and one that they repeat is due once."""

    def __init__(self, schedule: Schedule) -> None:
        self.zone = zone_named(schedule.zone)
        self._cron = _SHORT.get(schedule.cron.strip().lower(), schedule.cron)
        if len(self._cron) > LONGEST_EXPRESSION:
            raise UsageError(f"The schedule is longer than {LONGEST_EXPRESSION} characters.")
        self._quoted = f'"{" ".join(self._cron.split())[:100]}"'
        if (count := len(self._cron.split())) != 5:
            raise UsageError(f"{self._quoted} has {counted(count, 'field')}. {_FIELDS}")
        try:
            self._parsed = CronSim(self._cron, datetime.now(self.zone))
        # The library asserts on a step after "MON#2".
        except (CronSimError, AssertionError) as error:
            field = str(error).removeprefix("Bad ").replace("-", " ") or "day of week"
            raise UsageError(f"The {field} in {self._quoted} is wrong, or never comes.") from error

    @property
    def words(self) -> str:
        return f"{self._parsed.explain()} ({self.zone.key})"

    def after(self, moment: float) -> Iterator[float]:
        # During an hour that is repeated, the library offers the times of its first pass.
        for found in CronSim(self._cron, datetime.fromtimestamp(moment, self.zone)):
            if (slot := found.timestamp()) > moment:
                yield (moment := slot)

    def upcoming(self, moment: float, count: int = 5) -> list[float]:
        if slots := [*islice(self.after(moment), count)]:
            return slots
        raise UsageError(f"{self._quoted} never comes.")

    def between(self, start: float, end: float) -> Iterator[float]:
        """With the end, and without the start."""
        return takewhile(lambda slot: slot <= end, self.after(start))

    def latest(self, start: float, end: float) -> float | None:
        """The last of `between`, without going through years of minutes."""
        reach = 60.0
        while not (slots := [*self.between(max(start, end - reach), end)]) and end - reach > start:
            reach *= 4
        return slots[-1] if slots else None

    def shown(self, moment: float) -> str:
        return f"{datetime.fromtimestamp(moment, self.zone):%a %Y-%m-%d %H:%M %Z}"


def zone_named(name: str) -> ZoneInfo:
    try:
        return ZoneInfo(name)
    except (ZoneInfoNotFoundError, ValueError, OSError) as error:
        raise UsageError(f'There is no time zone "{name[:100]}". {_hint(name[:100])}') from error


def local_zone() -> str:
    from tzlocal import get_localzone_name

    try:
        return ZoneInfo(get_localzone_name() or "UTC").key
    except (LookupError, ValueError, OSError) as error:
        raise UsageError("This machine's time zone has no name. Give one, such as Europe/Berlin.") from error


def _hint(name: str) -> str:
    from difflib import get_close_matches
    from zoneinfo import available_timezones

    zones = sorted(available_timezones(), reverse=True)
    known = {key.casefold(): zone for zone in zones for key in (zone, zone.rpartition("/")[2])}
    near = get_close_matches(name.casefold().replace(" ", "_"), known, 1, 0.8)
    return f"Did you mean {known[near[0]]}?" if near else "Give a name such as Europe/Berlin or UTC."
