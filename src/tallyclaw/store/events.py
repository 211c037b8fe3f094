"""The event log. Each layer declares its own events; whoever reads says which kinds they want."""

import time
from collections.abc import Callable, Iterable
from typing import ClassVar, TypeVar

from pydantic import BaseModel, ConfigDict

from tallyclaw.store.database import Database


class Event(BaseModel):
    model_config = ConfigDict(frozen=True, defer_build=True)

    kind: ClassVar[str]
    """The name that it is stored under, which never changes."""

    @property
    def once(self) -> str | None:
        """A key that a run's log accepts only once."""
        return None


class Notice(Event):
    """Something that the user should know, beside the answer."""

    kind = "notice"
    text: str
    warning: bool = False


class Progress(Event):
    """Long work under way. `done` and `total` are bytes; a total of None means unknown."""

    kind = "progress"
    label: str
    done: int = 0
    total: int | None = None


Emit = Callable[[Event], None]
E = TypeVar("E", bound=Event)


class EventLog:
    def __init__(self, database: Database, principal: str) -> None:
        self._database = database
        self._principal = principal

    def append(self, run_id: str, event: Event) -> bool:
        """False if the log already has this once-only event, or the run is not this principal's."""
        return bool(
            self._database.rows(
                "INSERT INTO events (run, kind, payload, once, at) SELECT id, ?, ?, ?, ? FROM runs "
                "WHERE id = ? AND principal = ? ON CONFLICT DO NOTHING RETURNING id",
                *(event.kind, event.model_dump_json(), event.once, time.time(), run_id, self._principal),
            )
        )

    def of_run(self, run_id: str, *kinds: type[E]) -> list[E]:
        return self._read("runs.id = ?", run_id, kinds)

    def of_chat(self, chat_id: str, *kinds: type[E]) -> list[E]:
        return self._read("runs.chat = ?", chat_id, kinds)

    def since(self, moment: float, *kinds: type[E]) -> list[E]:
        return self._read("events.at >= ?", moment, kinds)

    def _read(self, condition: str, value: str | float, kinds: Iterable[type[E]]) -> list[E]:
        by_name = {kind.kind: kind for kind in kinds}
        rows = self._database.rows(
            f"SELECT kind, payload FROM events JOIN runs ON runs.id = events.run WHERE {condition} "
            f"AND runs.principal = ? AND kind IN ({', '.join('?' * len(by_name))}) ORDER BY events.id",
            *(value, self._principal, *by_name),
        )
        return [by_name[row["kind"]].model_validate_json(row["payload"]) for row in rows]
