"""The sources that a chat can be given: those that the server was started with, and the named datasets."""

import hashlib
import re
import shutil
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from tallyclaw.app import App
from tallyclaw.autopilots.register import Register
from tallyclaw.errors import NotFound, TallyclawError, UsageError
from tallyclaw.query.tables import Stored
from tallyclaw.sources.finding import Source, parse_source, table_name, table_name_of
from tallyclaw.sources.options import ReadOptions
from tallyclaw.sources.reading import Names
from tallyclaw.store.chats import Scope
from tallyclaw.store.events import Emit
from tallyclaw.store.files import explained_write, private_folder, sha256_of
from tallyclaw.store.named_datasets import NamedDataset, dataset_id

LONGEST_FILE_NAME = 150
"""In bytes."""


def id_of(source: Source) -> str:
    """It stays the same however the source is read."""
    return dataset_id(source.location, source.name)


def title_of(source: Source) -> str:
    return source.name or source.dataset or source.location.rstrip("/").replace("\\", "/").rpartition("/")[2]


class Shelf:
    def __init__(self, app: App, served: Sequence[Source] = ()) -> None:
        self._app = app
        self._records = app.records
        self._served = {id_of(source): source for source in served}
        self.uploads = app.settings.home / "uploads"
        if not app.is_the_owners:
            self.uploads /= f"guest-{hashlib.sha256(app.records.principal.id.encode()).hexdigest()[:16]}"
        for source in served:
            app.library.keep_secrets_of(source)

    def all(self) -> dict[str, Source]:
        return self._served | {id_of(source): source for source in self._app.library.named_sources()}

    def for_new_chats(self) -> list[Source]:
        return self.served or [*self.all().values()]

    @property
    def served(self) -> list[Source]:
        return [source for source in self.all().values() if self.is_served(source)]

    def is_served(self, source: Source) -> bool:
        return id_of(source) in self._served

    def is_upload(self, source: Source) -> bool:
        return Path(source.location).parent.parent == self.uploads

    def get(self, source_id: str) -> Source:
        """A chat that began in a terminal may have sources that are on no shelf."""
        if found := self.all().get(source_id):
            return found
        scopes = [*self._records.chats.scopes(), *(each.scope for each in self._records.projects.all())]
        for stored in (stored for scope in scopes for stored in scope):
            if id_of(source := Source.restored(stored)) == source_id:
                return source
        raise NotFound(f'There is no dataset "{source_id}".')

    def add_upload(self, draft: Path, file_name: str, listener: Emit) -> Source:
        """The same file again is the same dataset. One that cannot be read is not kept."""
        path = private_folder(self.uploads / sha256_of(draft)[:16]) / _safe(file_name)
        if known := next((each for each in self.all().values() if each.location == str(path)), None):
            if path.exists():
                return known
            self.remove(known)
        with explained_write(path):
            draft.chmod(0o600)
            draft.replace(private_folder(path.parent) / path.name)
        try:
            return self._add(Source(str(path)), table_name_of(path), listener)
        except BaseException as error:
            _remove_upload(path)
            if isinstance(error, TallyclawError):
                raise type(error)(re.sub(r"^.*?" + re.escape(path.parent.name) + r"[/\\]", "", str(error))) from error
            raise

    def add_location(self, typed: str, name: str, listener: Emit, *, keeps_password: bool) -> Source:
        typed = typed.strip().strip('"')
        if not typed.isprintable() or not re.match(r"[/~]|[A-Za-z]:[/\\]|\\\\|[a-z][\w+]+://", typed):
            raise UsageError("Give a database's URL, or the full path of a file or a folder.")
        source = parse_source(typed)
        if known := next((each for each in self.all().values() if each.location == source.location), None):
            self._app.catalog([replace(known, with_secrets=source.with_secrets)], listener)
        source = replace(known, with_secrets=source.with_secrets) if known else source
        added = source if known else self._add(source, name or Path(title_of(source)).stem, listener)
        if source.with_secrets != source.location:
            self._records.passwords.keep(source.location, source.with_secrets if keeps_password else None)
        return added

    def change(self, source: Source, options: ReadOptions | None, description: str | None, listener: Emit) -> Source:
        """Every chat that has the source reads it so from now on. Options that fail change nothing."""
        changed = replace(
            source, options=options or source.options, dataset=source.dataset or self._free(title_of(source))
        )
        self._app.catalog([changed], listener)
        name = changed.dataset or ""
        known = self._records.named_datasets.find(name) or NamedDataset(name, {})
        about = known.description if description is None else description
        with self._records.transaction():
            self._records.named_datasets.save(replace(known, source=changed.stored(), description=about))
            self._replace_in_scopes(source, [changed])
        return changed

    def remove(self, source: Source) -> None:
        """An upload is deleted, with its imported copy. Any other file stays where it is, and so do results."""
        if self.is_served(source) and not source.dataset:
            raise UsageError("The server was started with this source. Start it again without.")
        if self.is_upload(source):
            with suppress(TallyclawError, OSError):
                for table in self._app.catalog([source]).by_name.values():
                    if isinstance(table.storage, Stored):
                        table.storage.file.unlink(missing_ok=True)
            _remove_upload(Path(source.location))
        with self._records.transaction():
            self._records.named_datasets.remove(source.dataset or "")
            self._replace_in_scopes(source, [])
        self._records.passwords.keep(source.location, None)

    def _add(self, source: Source, wanted: str, listener: Emit) -> Source:
        self._app.catalog([source], listener)
        with self._records.transaction():
            name = self._free(wanted)
            source = replace(source, name=None if source.is_live else name, dataset=name)
            self._records.named_datasets.save(NamedDataset(name, source.stored()))
        return source

    def _free(self, wanted: str) -> str:
        names = Names()
        for dataset in self._records.named_datasets.all():
            names.claim(dataset.name)
        return names.claim(table_name(wanted))

    def _replace_in_scopes(self, old: Source, new: Sequence[Source]) -> None:
        def replaced(scope: Scope) -> Scope:
            sources = map(Source.restored, scope)
            return [each.stored() for source in sources for each in (new if id_of(source) == id_of(old) else [source])]

        for chat in self._records.chats.seeing(old.location):
            self._records.chats.change(chat.id, scope=replaced(chat.scope))
        for project in self._records.projects.all():
            self._records.projects.save(replace(project, scope=replaced(project.scope)))
        # An autopilot keeps a source that is removed, since with none it would read all the others.
        for autopilot in (register := Register(self._records)).all() if new else ():
            if (scope := (*replaced([*autopilot.definition.scope]),)) != autopilot.definition.scope:
                register.edit(autopilot.id, autopilot.definition.model_copy(update={"scope": scope}))


def _safe(file_name: str) -> str:
    """A name that every system takes, and that stays in its folder."""
    name = re.sub(r'[\x00-\x1f<>:"|?*]', "_", re.split(r"[/\\]", file_name)[-1]).strip(". ")
    return name.encode()[-LONGEST_FILE_NAME:].decode(errors="ignore") or "upload"


def _remove_upload(path: Path) -> None:
    path.unlink(missing_ok=True)
    if not any(path.parent.glob("*")):
        shutil.rmtree(path.parent, ignore_errors=True)
