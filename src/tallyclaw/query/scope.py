"""From sources to named tables."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from tallyclaw.errors import SourceError
from tallyclaw.query.tables import Column, Table
from tallyclaw.sources.finding import Source, find_files, table_name
from tallyclaw.sources.importing import Dataset, import_file
from tallyclaw.sources.reading import distinct_names
from tallyclaw.store.datasets import Datasets


def load_tables(sources: Sequence[Source], datasets: Datasets) -> tuple[list[Table], list[str]]:
    """The tables, and a warning for each file of a folder or a glob that had to be left out."""
    groups, warnings = [], []
    seen: set[tuple[Path, str | None]] = set()
    for source in sources:
        files = find_files(source)
        failures = []
        for path in files:
            if (path.resolve(), source.name) in seen:
                continue
            seen.add((path.resolve(), source.name))
            try:
                groups.append(_tables_of(import_file(path, datasets), path, _base_name(source, path, len(files))))
            except SourceError as error:
                failures.append(error)
        if len(failures) == len(files):
            raise failures[0]
        warnings += [f"Left out {error}" for error in failures]
    return _named_apart(groups), warnings


def aliases(tables: Sequence[Table]) -> dict[str, Table]:
    """Every name that a query may use. A sheet or a database's table also answers to its own name, if that is free."""
    labels = Counter(table.label for table in tables)
    short = {table.label: table for table in tables if table.label and labels[table.label] == 1}
    return short | {table.name: table for table in tables}


def _base_name(source: Source, path: Path, file_count: int) -> str:
    if source.name is None:
        return table_name(path.stem)
    return source.name if file_count == 1 else f"{source.name}_{table_name(path.stem)}"


def _tables_of(dataset: Dataset, path: Path, base: str) -> list[Table]:
    return [
        Table(
            name=base if len(dataset.tables) == 1 else f"{base}_{table_name(imported.label or str(number))}",
            label=table_name(imported.label) if imported.label else "",
            columns=tuple(Column(*column) for column in imported.columns),
            row_count=imported.row_count,
            origin=path,
            fingerprint=dataset.fingerprint,
            file=dataset.file,
            stored_as=imported.stored_as,
            notes=imported.notes,
            references=imported.references,
        )
        for number, imported in enumerate(dataset.tables, 1)
    ]


def _named_apart(groups: list[list[Table]]) -> list[Table]:
    """Numbers the tables whose names clash, and points each foreign key at the final name."""
    names = iter(distinct_names([table.name for group in groups for table in group]))
    tables = []
    for group in groups:
        renamed = [_renamed(table, next(names)) for table in group]
        by_label = {table.label: table.name for table in renamed}
        for table in renamed:
            known = [(link, by_label.get(table_name(link.table))) for link in table.references]
            tables.append(replace(table, references=tuple(replace(link, table=name) for link, name in known if name)))
    return tables


def _renamed(table: Table, name: str) -> Table:
    if name == table.name:
        return table
    return replace(table, name=name, notes=(*table.notes, f'Named "{name}", because "{table.name}" is taken.'))
