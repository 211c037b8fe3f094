"""The rows that forms are filled from, with each cell as its file spells it."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from tallyclaw.errors import SourceError, UsageError
from tallyclaw.evidence.results import Result
from tallyclaw.forms.fields import Form, Value
from tallyclaw.forms.matching import matched
from tallyclaw.forms.values import value_of
from tallyclaw.query.arrow import Row
from tallyclaw.query.catalog import Catalog
from tallyclaw.query.library import Library
from tallyclaw.query.tables import Table
from tallyclaw.quoting import quote_name
from tallyclaw.sources.finding import Source, find_files

MAX_ROWS = 5000
_STORED_WITH_TYPES = (".parquet", ".pq", ".arrow", ".feather", ".json", ".jsonl", ".ndjson")

Columns = dict[str, list[Value]]


def table_for(form: Form, catalog: Catalog) -> Table:
    """The one whose columns fill the most fields."""
    tables = [
        table for table in catalog.best_tables if not table.is_text and Path(table.origin) != form.path.absolute()
    ]
    if not tables:
        raise UsageError(f"There is no table to fill {form.path.name} from. Give one, or the values themselves.")
    counts = [len(matched(form.fields, {each.name: () for each in table.columns}, {}).used) for table in tables]
    best = [table for table, count in zip(tables, counts, strict=True) if count == max(counts)]
    if len(best) > 1:
        raise UsageError(f"Which table should fill the form: {' or '.join(table.name for table in best[:8])}?")
    return best[0]


def columns_of_table(table: Table, catalog: Catalog, library: Library, sources: Sequence[Source]) -> Columns:
    rows = written = _checked(
        table.name, catalog.router.all_rows(f"FROM {quote_name(table.name)} LIMIT {MAX_ROWS + 1}")
    )
    if (as_text := _as_text(table, sources)) != list(sources):
        again = library.catalog(as_text)
        twin = again.by_name.get(table.name)
        if twin and twin.row_count <= 2 * MAX_ROWS and _names(twin) == _names(table):
            written = _same_rows(rows, again.router.all_rows(f"FROM {quote_name(twin.name)}")) or rows
    return _columns(_names(table), rows, written)


def columns_of_result(result: Result) -> Columns:
    rows = _checked(result.name, result.rows(MAX_ROWS + 1))
    return _columns(_names(result), rows, rows)


def _as_text(table: Table, sources: Sequence[Source]) -> list[Source]:
    """Reading turns `03/15/2024` into a date and `12%` into 0.12, but a form should say what the file says."""
    types = tuple((column.name, "text") for column in table.columns)
    origins = {Path(part.origin) for part in table.parts or [table]}
    origins = {path for path in origins if path.suffix.lower() not in _STORED_WITH_TYPES}

    def holds_it(source: Source) -> bool:
        with suppress(SourceError):
            return not origins.isdisjoint(find_files(source))
        return False

    return [replace(each, options=replace(each.options, types=types)) if holds_it(each) else each for each in sources]


def _same_rows(rows: Sequence[Row], written: Sequence[Row]) -> list[Row] | None:
    """Read as text, a table keeps its total rows. The others are told by their text, unless that leaves a doubt."""

    def earliest(rows: Sequence[Row], written: Sequence[Row]) -> list[Row]:
        rest = iter(written)
        found = (next((each for each in rest if _has_the_text_of(row, each)), None) for row in rows)
        return [*filter(None, found)]

    if len(written) == len(rows):
        return [*written]
    found = earliest(rows, written)
    return found if len(found) == len(rows) and found == earliest(rows[::-1], written[::-1])[::-1] else None


def _has_the_text_of(row: Row, written: Row) -> bool:
    return all(cell == other for cell, other in zip(row, written, strict=True) if isinstance(cell, str))


def _checked(name: str, rows: list[Row]) -> list[Row]:
    if len(rows) > MAX_ROWS:
        raise UsageError(f"{name} has more than {MAX_ROWS:,} rows, which is the most that are filled at once.")
    if not rows:
        raise UsageError(f"{name} has no rows, so there is nothing to fill in.")
    return rows


def _names(table: Table | Result) -> list[str]:
    return [column.name for column in table.columns]


def _columns(names: Sequence[str], rows: Sequence[Row], written: Sequence[Row]) -> Columns:
    return {
        name: [value_of(row[at], spelled[at]) for row, spelled in zip(rows, written, strict=True)]
        for at, name in enumerate(names)
    }
