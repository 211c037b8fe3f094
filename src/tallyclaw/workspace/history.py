"""Earlier contents of a workspace's files, so that whatever overwrites or deletes one can be undone.

Code changes files without telling us, so a copy of each is kept from the moment that we first see it.
"""

import time
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path

from filelock import FileLock
from pydantic import BaseModel

from tallyclaw.errors import NotFound, TallyclawError
from tallyclaw.store.database import new_id
from tallyclaw.store.files import explained_write, private_folder, sha256_of
from tallyclaw.workspace.files import Entry, Files

LARGEST_KEPT = 50 * 1024**2
MOST_CHANGES = 200
MOST_BYTES = 1024**3
"""Of earlier contents. The oldest go first."""


class Version(BaseModel, defer_build=True):
    size: int
    changed_ns: int
    digest: str | None
    """None if it was too large to keep."""


class Change(BaseModel, defer_build=True):
    id: str
    path: str
    was_deleted: bool
    cause: str
    at: float
    before: Version


class _State(BaseModel, defer_build=True):
    files: dict[str, Version] = {}
    changes: list[Change] = []


@dataclass
class Touched:
    """Filled in when its block ends."""

    written: list[str] = field(default_factory=list)
    deleted: list[str] = field(default_factory=list)


class History:
    def __init__(self, files: Files, folder: Path) -> None:
        self._files = files
        self._folder = folder

    def changes(self) -> list[Change]:
        """The latest first."""
        return self._state().changes[::-1]

    @contextmanager
    def tracking(self, cause: str) -> Iterator[Touched]:
        self._record("outside", Touched())
        touched = Touched()
        try:
            yield touched
        finally:
            self._record(cause, touched)

    def accept(self, path: str) -> None:
        """For a change that loses nothing, such as a cell added to a notebook."""
        self._record("outside", Touched(), harmless=[path])

    def undo(self, path: str | None = None, change_id: str | None = None) -> Change:
        """The latest change, of one file or of any. What that overwrites is kept in turn."""
        self._record("outside", Touched())
        fitting = (
            each
            for each in self.changes()
            if (each.id == change_id if change_id else each.cause != "undo" and path in (None, each.path))
        )
        if (change := next(fitting, None)) is None:
            raise NotFound("There is no such change to undo.")
        with (self._folder / str(change.before.digest)).open("rb") as earlier:
            self._files.write(change.path, earlier)
        self._record("undo", Touched(), undone=change)
        return change

    def _record(
        self, cause: str, touched: Touched, *, harmless: Collection[str] = (), undone: Change | None = None
    ) -> None:
        with explained_write(self._folder), FileLock(private_folder(self._folder) / "lock"):
            state = self._state()
            now = {entry.path: self._version(entry, state.files.get(entry.path)) for entry in self._files.entries()}
            if now == state.files and not undone:
                return
            changes = [each for each in state.changes if each != undone]
            for path, before in state.files.items():
                if before.digest and path not in harmless and not _are_alike(before, now.get(path)):
                    facts = {"was_deleted": path not in now, "cause": cause, "at": time.time(), "before": before}
                    changes.append(Change.model_validate({"id": new_id("change"), "path": path} | facts))
            touched.written += (path for path, each in now.items() if not _are_alike(each, state.files.get(path)))
            touched.deleted += sorted(state.files.keys() - now.keys())
            changes = changes[-MOST_CHANGES:]
            while sum(each.before.size for each in changes) > MOST_BYTES:
                del changes[0]
            self._save(_State(files=now, changes=changes))

    def _version(self, entry: Entry, known: Version | None) -> Version:
        if known and (known.size, known.changed_ns) == (entry.size, entry.changed_ns):
            return known
        digest = None
        if entry.size <= LARGEST_KEPT:
            with suppress(TallyclawError):
                (draft := self._folder / "draft").write_bytes(self._files.content(entry.path, LARGEST_KEPT))
                draft.replace(self._folder / (digest := sha256_of(draft)))
        return Version(size=entry.size, changed_ns=entry.changed_ns, digest=digest)

    def _state(self) -> _State:
        with suppress(FileNotFoundError):
            return _State.model_validate_json((self._folder / "state.json").read_bytes())
        return _State()

    def _save(self, state: _State) -> None:
        (draft := self._folder / "draft").write_text(state.model_dump_json(), "utf-8")
        draft.replace(self._folder / "state.json")
        needed = {each.digest for each in (*state.files.values(), *(change.before for change in state.changes))}
        for path in self._folder.iterdir():
            if path.name not in needed and path.name not in ("lock", "state.json"):
                path.unlink()


def _are_alike(one: Version, other: Version | None) -> bool:
    return other is not None and (one.digest == other.digest if one.digest else one == other)
