"""From sources to named tables."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from tallyclaw.errors import SourceError, UsageError
from tallyclaw.query.stacks import alike, series_name, stacked
from tallyclaw.query.tables import Column, Stored, Table, suggest
from tallyclaw.sources.finding import Source, find_files, table_name, table_name_of
from tallyclaw.sources.importing import Dataset, Importer
from tallyclaw.sources.reading import Names
from tallyclaw.sources.values.choice import habits_in

FEWEST_LISTED_TO_STACK = 3
"""Two files named one by one are there to be compared. More are a glob that the shell has expanded."""


@dataclass(frozen=True)
class _File:
    source: Source
    path: Path
    dataset: Dataset
    is_alone: bool


def load_tables(
    sources: Sequence[Source],
    importer: Importer,
    live_tables: Callable[[Source], list[Table]],
    described: Callable[[Source, Table], Table],
) -> tuple[list[Table], list[str]]:
    """The tables, and a warning for each file of a folder or a glob that had to be left out."""
    names, warnings = Names(), []
    seen: set[tuple[Path, str | None]] = set()
    tables: list[Table] = []
    listed: list[Table] = []
    for source in sources:
        if source.is_live:
            claimed = [replace(table, name=names.claim(table.name)) for table in live_tables(source)]
            tables += [described(source, table) for table in with_final_references(claimed)]
            continue
        files, failures = _imported(source, importer, seen)
        warnings += [f"Left out {error}" for error in failures]
        own = [table for file in files for table in _tables_of(file, names)]
        if source.options.stack:
            listed += own if len(own) == 1 and source.name is None and files[0].is_alone else []
            own = _with_stacks(own, alike([table for table in own if table.can_stack]), names, _stack_name(source))
        tables += [described(source, table) for table in own]
    series = [
        group
        for group in alike([each for each in listed if each.can_stack], by_name_only=True)
        if len(group) >= FEWEST_LISTED_TO_STACK
    ]
    _check_types(sources, tables)
    return _with_stacks(tables, series, names, None), warnings


def aliases(tables: Sequence[Table]) -> dict[str, Table]:
    """Every name that a query may use: a stack's parts too, and a sheet's or a database table's own, if it is free."""
    every = [each for table in tables for each in (*table.parts, table)]
    labels = Counter(table.label for table in every)
    short = {table.label: table for table in every if table.label and labels[table.label] == 1}
    on_servers = {f"{table.live.schema}.{table.live.table}".lower(): table for table in every if table.live}
    as_there = {table.live.table.lower(): table for table in every if table.live and labels[table.label] == 1}
    of_files = {table.alias: table for table in tables if table.alias}
    return of_files | as_there | on_servers | short | {table.name: table for table in every}


def _imported(
    source: Source, importer: Importer, seen: set[tuple[Path, str | None]]
) -> tuple[list[_File], list[SourceError]]:
    paths = find_files(source)
    files, failures = [], []
    for path in paths:
        if (path.resolve(), source.name) not in seen:
            seen.add((path.resolve(), source.name))
            try:
                files.append(_File(source, path, importer.dataset(path, source.options), len(paths) == 1))
            except SourceError as error:
                failures.append(error)
    if len(failures) == len(paths):
        raise failures[0]
    return list(_settled_by_each_other(files, importer)), failures


def _settled_by_each_other(files: Sequence[_File], importer: Importer) -> Iterator[_File]:
    """One month's dates may all be below the 13th, where another month's are not."""
    tables = [table for file in files for table in file.dataset.tables]
    for file in files:
        doubted = {table.shape for table in file.dataset.tables if table.found.doubts}
        habits = habits_in(table.found.habits for table in tables if doubted and table.shape in doubted)
        reason = "as other tables with these columns show"
        yield replace(file, dataset=importer.settled(file.dataset, file.path, file.source.options, habits, reason))


def _tables_of(file: _File, names: Names) -> list[Table]:
    given, stem = file.source.name, table_name_of(file.path)
    base = stem if given is None else given if file.is_alone else f"{given}_{stem}"
    count = sum(not imported.found.is_text for imported in file.dataset.tables)
    wide = [
        each for each in file.dataset.tables if len(each.columns) > 1 and each.row_count > 1 and not each.found.is_text
    ]
    tables = []
    for imported in file.dataset.tables:
        found = imported.found
        label = table_name(found.label) if found.label else ""
        is_only = len(file.dataset.tables) == 1 or (count == 1 and not found.is_text)
        is_whole = is_only or found.is_text
        name = names.claim(wanted := base if is_only or not label else f"{base}_{label}")
        tables.append(
            Table(
                name=name,
                label=label,
                alias=base if wide == [imported] else "",
                columns=tuple(Column(*column) for column in imported.columns),
                row_count=imported.row_count,
                origin=str(file.path),
                fingerprint=file.dataset.fingerprint,
                storage=Stored(file.dataset.file, found.stored_as),
                title=" ".join(
                    filter(None, [file.path.name * (is_whole or not file.is_alone), found.label * (not is_whole)])
                ),
                notes=(*found.notes, *[f'Named "{name}", because "{wanted}" is taken.'] * (name != wanted)),
                references=found.references,
                doubts=found.doubts,
                empty=imported.empty,
                is_text=found.is_text,
                can_stack=found.is_grid or (len(file.dataset.tables) == 1 and not found.is_text),
            )
        )
    return with_final_references(tables)


def with_final_references(tables: Sequence[Table]) -> list[Table]:
    """A file or a database knows its tables by their labels."""
    by_label = {table.label: table.name for table in tables}
    linked = []
    for table in tables:
        known = [(link, by_label.get(link.table and table_name(link.table))) for link in table.references]
        linked.append(replace(table, references=tuple(replace(link, table=name) for link, name in known if name)))
    return linked


def _stack_name(source: Source) -> str | None:
    path = Path(source.location)
    return source.name or (table_name_of(path) if path.exists() else None)


def _with_stacks(tables: list[Table], groups: list[list[Table]], names: Names, whole: str | None) -> list[Table]:
    """A stack takes the place of its first part. It is called `whole` if nothing else is left."""
    for group in groups:
        series = {series_name(table.name) for table in group}
        shared = series.pop() if len(series) == 1 else ""
        is_all = len(group) == sum(not table.is_text for table in tables)
        wanted = (whole if is_all else None) or shared or whole or table_name_of(Path(group[0].origin).parent)
        stack = stacked(group, _titles(group), names.claim(wanted))
        stack = replace(stack, label=shared if shared != stack.name else "")
        tables = [
            stack if table is group[0] else table for table in tables if all(table is not each for each in group[1:])
        ]
    return tables


def _titles(group: Sequence[Table]) -> list[str]:
    titles = [table.title for table in group]
    if len({*titles}) == len(titles):
        return titles
    return [f"{Path(table.origin).parent.name}/{table.title}" for table in group]


def _check_types(sources: Sequence[Source], tables: Sequence[Table]) -> None:
    known = [column.name for table in tables for column in table.columns]
    for name in {name for source in sources for name, _ in source.options.types}:
        if name.lower() not in map(str.lower, known):
            raise UsageError(f'--type names no column: "{name}". {suggest(name, known, noun="columns")}')
