"""All that one principal can query: files, servers and named datasets, opened as a catalog."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from copy import copy
from dataclasses import replace
from pathlib import Path

from tallyclaw.errors import TallyclawError, UsageError
from tallyclaw.query.catalog import Catalog
from tallyclaw.query.definitions import load_definitions
from tallyclaw.query.engine import EnginePool
from tallyclaw.query.live.servers import Servers
from tallyclaw.query.scope import load_tables
from tallyclaw.query.tables import Table, suggest
from tallyclaw.settings import Settings
from tallyclaw.sources.finding import Source, parse_source, table_name
from tallyclaw.sources.importing import Importer, shape_of
from tallyclaw.sources.options import Doubt, ReadOptions
from tallyclaw.store.events import Emit
from tallyclaw.store.home import Records
from tallyclaw.store.named_datasets import NamedDataset

MAX_DOCUMENTATION = 1_000_000


class Library:
    def __init__(self, settings: Settings, records: Records) -> None:
        self._settings = settings
        self._records = records
        self._describers = [records.named_datasets]
        self._pool = EnginePool(settings.query, settings.home / "scratch")
        self._servers = Servers(settings.query, records.passwords)

    def use(self, settings: Settings) -> None:
        if settings.query != self._settings.query:
            self._pool = EnginePool(settings.query, settings.home / "scratch")
        self._settings = settings

    def lent_to(self, records: Records) -> "Library":
        """A guest's. It reaches the owner's servers and notes, which matter only for a source that was shared."""
        lent = copy(self)
        lent._records, lent._describers = records, [records.named_datasets, *self._describers]
        return lent

    def source(self, typed: str, options: ReadOptions | None = None) -> Source:
        """A path or a URL, or else the name of a dataset. Options that are given outrank those kept with one."""
        source = parse_source(typed)
        name = typed.partition("=")[2] if source.name else typed
        dataset = self._records.named_datasets.find(name.lower()) if name.isprintable() else None
        if dataset and not Path(source.location).exists():
            kept = Source.restored(dataset.source)
            source = replace(kept, name=source.name or kept.name)
        changed = {
            key: value for key, value in vars(options or ReadOptions()).items() if value != getattr(ReadOptions, key)
        }
        return replace(source, options=replace(source.options, **changed))

    def keep_secrets_of(self, source: Source) -> None:
        self._servers.remember(source)

    def named_sources(self) -> list[Source]:
        return [Source.restored(dataset.source) for dataset in self._records.named_datasets.all()]

    def catalog(self, sources: Sequence[Source], listener: Emit | None = None) -> Catalog:
        definitions, faults = load_definitions([self._settings.home, *_folders_of(sources)])
        tables, warnings = load_tables(
            sources,
            Importer(self._records.datasets, self._settings.imports, listener),
            lambda source: self._servers.tables(source, definitions.time_zone),
            self._described,
        )
        return Catalog(tables, self._pool, definitions, [*faults, *warnings])

    def catalog_of_what_is_left(self, sources: Sequence[Source]) -> Catalog:
        """A file that has gone makes what rests on it stale, but must not hide it."""
        try:
            return self.catalog(sources)
        except TallyclawError:
            return self.catalog([*filter(self._opens, sources)])

    def _opens(self, source: Source) -> bool:
        with suppress(TallyclawError):
            return bool(self.catalog([source]))
        return False

    def remember(self, table: Table, doubt: Doubt, choice: str) -> None:
        """It then holds for every file with the table's columns."""
        for part in table.parts or [table]:
            self._records.datasets.remember_answer(shape_of(each.name for each in part.columns), doubt.option, choice)

    def dataset(self, name: str) -> NamedDataset:
        if found := self._records.named_datasets.find(name.lower()):
            return found
        names = [each.name for each in self._records.named_datasets.all()]
        raise UsageError(f'There is no dataset "{name}". {suggest(name, names, noun="datasets")}')

    def name(
        self, name: str, source: Source, description: str | None, notes: dict[str, str], documentation: str | None
    ) -> NamedDataset:
        """Adds a dataset, or changes the parts of one that are given."""
        name = table_name(name)
        if len(documentation or "") > MAX_DOCUMENTATION:
            raise UsageError(f"The documentation is longer than {MAX_DOCUMENTATION:,} characters. Give it as a source.")
        known = self._records.named_datasets.find(name) or NamedDataset(name, {})
        # A server's tables keep their own names.
        source = replace(source, name=None if source.is_live else name, dataset=name)
        if notes or source.location != known.source.get("location"):
            _check_notes(notes, self.catalog([source]))
        dataset = NamedDataset(
            name,
            source.stored(),
            known.description if description is None else description,
            {column: note for column, note in (known.column_notes | notes).items() if note},
            known.documentation if documentation is None else documentation,
        )
        self._records.named_datasets.save(dataset)
        return dataset

    def close(self) -> None:
        self._pool.close()
        self._servers.close()

    def _described(self, source: Source, table: Table) -> Table:
        named = [found for each in self._describers if source.dataset and (found := each.find(source.dataset))]
        # A guest's own file may have the name of a dataset of the owner's.
        if len(self._describers) > 1:
            named = [each for each in named if each.source["location"] == source.location]
        if not named:
            return table
        dataset = named[0]
        given = {key.lower(): note for key, note in dataset.column_notes.items()}
        notes = {each.name: given[key] for each in table.columns for key in _keys_of(table, each.name) if key in given}
        return replace(
            table,
            description=table.description or dataset.description,
            column_notes=tuple((dict(table.column_notes) | notes).items()),
            documentation=dataset.documentation,
        )


def _keys_of(table: Table, column: str) -> list[str]:
    return [key.lower() for key in (column, f"{table.label}.{column}", f"{table.name}.{column}")]


def _check_notes(notes: dict[str, str], catalog: Catalog) -> None:
    known = {key for table in catalog.tables for column in table.columns for key in _keys_of(table, column.name)}
    for column in (column for column, note in notes.items() if note and column.lower() not in known):
        names = [each.name for table in catalog.tables for each in table.columns]
        raise UsageError(f'There is no column "{column}". {suggest(column, names, noun="columns")}')


def _folders_of(sources: Sequence[Source]) -> Iterator[Path]:
    """Where a `metrics.yaml` may lie: the folder that a command runs in, and beside the data."""
    yield Path.cwd()
    for path in (Path(source.location) for source in sources if not source.is_live):
        yield path.parent
        yield from [path] * path.is_dir()
