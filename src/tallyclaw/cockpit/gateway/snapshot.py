"""What was last read of a gateway, and whether it can still be believed."""

import time
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, get_args

from tallyclaw.cockpit.gateway.calls import CALLS
from tallyclaw.cockpit.gateway.pages import MOST_ROWS
from tallyclaw.cockpit.gateway.reading import Read
from tallyclaw.cockpit.picture import HealthCheck, Section, Side

STALE_SECONDS = 30
_TIMELY: list[Section] = [each for each in get_args(Section) if each != "cost"]
"""A gateway can take minutes to add up its cost, and nothing waits for that."""


@dataclass(frozen=True)
class Taken:
    read: Read | str
    """Or why there is none."""
    at: float
    epoch: int


class Snapshot:
    def __init__(self, *, is_read_only: bool) -> None:
        self._is_read_only = is_read_only
        self._taken: dict[Section, Taken] = {"cost": Taken("It has not been read yet.", 0, 0)}
        self._side: Side | None = None
        self.epoch = 0
        """It grows when events are lost. Whatever was asked for before that is in doubt."""

    def doubt(self) -> None:
        self.epoch += 1

    def put(self, section: Section, read: Read | str, epoch: int) -> None:
        if isinstance(read, Read) and self._is_read_only:
            read = Read(_without_writes(read.content), read.troubles, read.is_whole)
        self._taken[section], self._side = Taken(read, time.time(), epoch), None

    def last(self, section: Section) -> Read | None:
        taken = self._taken.get(section)
        return taken.read if taken and isinstance(taken.read, Read) else None

    def side(self) -> Side | None:
        if not self._taken.keys() >= {*_TIMELY}:
            return None
        timely = [self._taken[section] for section in _TIMELY]
        taken_at = min(each.at for each in timely)
        is_stale = time.time() - taken_at > STALE_SECONDS or any(each.epoch != self.epoch for each in timely)
        if self._side is None or self._side.is_stale != is_stale:
            unavailable = {name: each.read for name, each in self._taken.items() if isinstance(each.read, str)}
            self._side = Side(
                origin="gateway", taken_at=taken_at, is_stale=is_stale, unavailable=unavailable, **self._joined()
            )
        return self._side

    def _joined(self) -> dict[str, Any]:
        """With what one section knows about another's rows."""
        reads = {name: read for name in self._taken if (read := self.last(name))}
        parts: dict[str, Any] = {name: read.content for name, read in reads.items()}
        waiting = {approval.session for approval in parts.get("approvals", ())}
        sessions = [_as(each, "waiting") if each.id in waiting else each for each in parts.get("sessions", ())]
        statuses = {
            each.agent: status for status in ("waiting", "running") for each in sessions if each.status == status
        }
        known = {(task.session, task.status) for task in parts.get("tasks", ())}
        troubles = [
            each for read in reads.values() for each in read.troubles if (each.session, each.status) not in known
        ]
        return parts | {
            "sessions": sessions,
            "agents": [_as(each, statuses.get(each.id, "idle")) for each in parts.get("agents", ())],
            "tasks": [*troubles, *parts.get("tasks", ())],
            "health": [*parts.get("health", ()), *self._blind_spots()],
        }

    def _blind_spots(self) -> Iterator[HealthCheck]:
        """What cannot be seen must not pass for well."""
        for name in _TIMELY:
            read = self._taken[name].read
            if isinstance(read, Read) and not read.is_whole:
                detail = f"Only {MOST_ROWS:,} are read."
                yield HealthCheck(name=f"List of {name}", is_well=False, severity="info", detail=detail)
            elif isinstance(read, str) and not (name == "approvals" and self._is_read_only):
                yield HealthCheck(name=f"Cannot read its {name}", is_well=False, severity="warning", detail=read)


def _as(row: Any, status: str) -> Any:
    return row.model_copy(update={"status": status})


def _without_writes(content: Any) -> Any:
    if isinstance(content, tuple):
        return tuple(map(_without_writes, content))
    if actions := getattr(content, "actions", ()):
        return content.model_copy(
            update={"actions": tuple(each for each in actions if not CALLS[each.method].is_write)}
        )
    return content
