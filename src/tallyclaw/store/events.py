"""The event log. Each layer declares its own events; whoever reads says which kinds they want."""

import time
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import ClassVar, TypeVar

from pydantic import BaseModel, ConfigDict

from tallyclaw.quoting import quote_text
from tallyclaw.redaction import redacted_json
from tallyclaw.store.database import Database, to_json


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


@dataclass(frozen=True)
class Entry:
    """An event as it is stored, for whoever follows a log whatever its kinds."""

    id: int
    run_id: str
    kind: str
    payload: str
    at: float

    def as_one_of(self, *kinds: type[E]) -> E | None:
        return next((kind.model_validate_json(self.payload) for kind in kinds if kind.kind == self.kind), None)


class EventLog:
    def __init__(self, database: Database, principal: str, secrets: Collection[str]) -> None:
        self._database = database
        self._principal = principal
        self._secrets = secrets

    def append(self, run_id: str, event: Event) -> bool:
        """False if the log already has this once-only event, or the run is not this principal's."""
        payload = redacted_json(event.model_dump_json(), self._secrets)
        return bool(
            self._database.rows(
                "INSERT INTO events (run, kind, payload, once, at) SELECT id, ?, ?, ?, ? FROM runs "
                "WHERE id = ? AND principal = ? ON CONFLICT DO NOTHING RETURNING id",
                *(event.kind, payload, event.once, time.time(), run_id, self._principal),
            )
        )

    def of_run(self, run_id: str, *kinds: type[E]) -> list[E]:
        return self._read(kinds, "runs.id = ?", run_id)

    def kinds_of_run(self, run_id: str, *kinds: type[Event]) -> list[str]:
        """In what order they came, with none of them parsed."""
        return [entry.kind for entry in self._entries(f"runs.id = ? AND +kind IN ({_names(kinds)})", run_id)]

    def of_run_and_its_asides(self, run_id: str, *kinds: type[E]) -> list[E]:
        """With those of the runs that it had work apart, such as a reviewer's."""
        asides = """
            SELECT aside.id FROM runs AS whole JOIN chats ON chats.parent = whole.chat
            JOIN runs AS aside ON aside.chat = chats.id
            WHERE whole.id = ? AND json_extract(aside.configuration, '$.within') = whole.id
        """
        return self._read(kinds, f"runs.id IN (SELECT ? UNION {asides})", run_id, run_id)

    def of_run_with(self, run_id: str, kind: type[E], fields: Mapping[str, Sequence[str]]) -> list[E]:
        """Those in which each of these fields has one of its values."""
        condition = " AND json_extract(payload, ?) IN (SELECT value FROM json_each(?))" * len(fields)
        values = (each for name, wanted in fields.items() for each in (f"$.{name}", to_json(wanted)))
        return self._read([kind], f"runs.id = ? AND +kind = ?{condition}", run_id, kind.kind, *values)

    def of_chat(self, chat_id: str, *kinds: type[E], but_not_of: str = "") -> list[E]:
        return self._read(kinds, "runs.chat = ? AND runs.id != ?", chat_id, but_not_of)

    def since(self, moment: float, *kinds: type[E]) -> list[E]:
        return self._read(kinds, f"kind IN ({_names(kinds)}) AND at >= ?", moment)

    def entries(self, run_id: str, *, after: int = 0) -> list[Entry]:
        return self._entries("runs.id = ? AND events.id > ?", run_id, after)

    def entries_of_chat(self, chat_id: str, *kinds: type[Event]) -> list[Entry]:
        return self._entries(f"runs.chat = ? AND +kind IN ({_names(kinds)})", chat_id)

    def entries_since(self, moment: float, kind: type[Event]) -> list[Entry]:
        return self._entries("kind = ? AND at >= ?", kind.kind, moment)

    def newest(self, kind: type[Event], limit: int) -> list[Entry]:
        return self._entries("kind = ?", kind.kind, order=f"at DESC LIMIT {limit:d}")

    def with_key(self, kind: type[Event], once: str) -> Entry | None:
        return next(iter(self._entries("kind = ? AND once = ?", kind.kind, once)), None)

    def _read(self, kinds: Collection[type[E]], condition: str, *values: str | float) -> list[E]:
        by_name = {kind.kind: kind for kind in kinds}
        # The plus keeps SQLite from going through every event of a kind to find one run's.
        entries = self._entries(f"{condition} AND +kind IN ({_names(kinds)})", *values)
        return [by_name[entry.kind].model_validate_json(entry.payload) for entry in entries]

    def _entries(self, condition: str, *values: str | float, order: str = "events.id") -> list[Entry]:
        rows = self._database.rows(
            "SELECT events.id, run, kind, payload, at FROM events JOIN runs ON runs.id = events.run "
            f"WHERE {condition} AND runs.principal = ? ORDER BY {order}",
            *(*values, self._principal),
        )
        return [Entry(*row) for row in rows]


def _names(kinds: Iterable[type[Event]]) -> str:
    return ", ".join(quote_text(kind.kind) for kind in kinds)
