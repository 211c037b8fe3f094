"""Two versions of a table, compared by key. The comparison is a query, so it is a result like any other."""

from collections.abc import Sequence
from dataclasses import dataclass

from tallyclaw.errors import UsageError
from tallyclaw.evidence.record import Evidence
from tallyclaw.evidence.results import Result
from tallyclaw.query.keys import candidate_keys, is_key
from tallyclaw.query.tables import Column, Table, suggest
from tallyclaw.quoting import quote_name, quote_text
from tallyclaw.sources.reading import distinct_names

_CELLS = "STRUCT(name TEXT, was TEXT, is_now TEXT, differs BOOLEAN)[]"


@dataclass(frozen=True)
class Differences:
    key: tuple[str, ...]
    """Empty if no columns tell the rows apart. A changed row then shows as one gone and one added."""
    added: int
    gone: int
    changed: int
    columns_added: tuple[str, ...]
    columns_gone: tuple[str, ...]
    result: Result
    """A row for each row that was added or is gone, and for each cell that changed."""

    def __str__(self) -> str:
        by = f"By {' + '.join(self.key)}" if self.key else "With no key to match rows by"
        columns = (("added", self.columns_added), ("gone", self.columns_gone))
        rows = f"{by}: {self.added:,} added, {self.gone:,} gone, {self.changed:,} changed."
        return " ".join([rows, *(f"Columns {fate}: {', '.join(names)}." for fate, names in columns if names)])


def compare(evidence: Evidence, old: Table, new: Table, key: Sequence[str] = ()) -> Differences:
    olds, news = ({column.name.lower(): column for column in table.columns} for table in (old, new))
    shared = {news[name].name: _comparable(olds[name], news[name]) for name in news if name in olds}
    if not shared:
        raise UsageError(f"{old.name} and {new.name} have no column in common.")
    key = _checked(evidence, old, new, key, list(shared)) if key else _found_key(evidence, old, new)
    sides = ", ".join(f"{side} AS ({_side(table, shared, key)})" for side, table in (("was", old), ("is_now", new)))
    matches = " AND ".join(
        f"was.{name} IS NOT DISTINCT FROM is_now.{name}" for name in [*map(quote_name, key or shared), "tallyclaw_copy"]
    )
    others = [name for name in shared if name not in key]
    cells = [
        f"({quote_text(name)}, was.{quote_name(name)}::VARCHAR, is_now.{quote_name(name)}::VARCHAR, "
        f"was.{quote_name(name)} IS DISTINCT FROM is_now.{quote_name(name)})"
        for name in others
    ]
    whole = ", ".join(
        f"concat_ws(', ', NULL, {', '.join(f'{side}.{quote_name(name)}' for name in others) or 'NULL'})"
        for side in ("was", "is_now")
    )
    *_, change, column, before, after = map(quote_name, distinct_names([*key, "change", "column", "before", "after"]))
    keys = "".join(f"coalesce(is_now.{name}, was.{name}) AS {name}, " for name in map(quote_name, key))
    result = evidence.query(
        f"""
        WITH {sides}, pairs AS (
            SELECT CASE WHEN was.tallyclaw_copy IS NULL THEN 'added' WHEN is_now.tallyclaw_copy IS NULL THEN 'gone'
                        ELSE 'changed' END AS {change}, {keys}
                   unnest(CASE WHEN was.tallyclaw_copy IS NULL OR is_now.tallyclaw_copy IS NULL
                               THEN [(NULL::VARCHAR, {whole}, true)]::{_CELLS}
                               ELSE list_filter([{", ".join(cells)}]::{_CELLS}, lambda cell: cell.differs)
                          END) AS tallyclaw_cell
            FROM was FULL JOIN is_now ON {matches})
        SELECT * EXCLUDE (tallyclaw_cell), tallyclaw_cell.name AS {column},
               nullif(tallyclaw_cell.was, '') AS {before}, nullif(tallyclaw_cell.is_now, '') AS {after}
        FROM pairs ORDER BY ALL
    """,
        here=True,
    )
    rows = f"DISTINCT row({', '.join(map(quote_name, key))})" if key else "*"
    counts = dict(
        evidence.catalog.engine.rows(
            f"SELECT {change}, count({rows}) FROM found GROUP BY 1", beside={"found": result.path}
        )
    )
    return Differences(
        tuple(key),
        added=counts.get("added", 0),
        gone=counts.get("gone", 0),
        changed=counts.get("changed", 0),
        columns_added=tuple(column.name for name, column in news.items() if name not in olds),
        columns_gone=tuple(column.name for name, column in olds.items() if name not in news),
        result=result,
    )


def _comparable(old: Column, new: Column) -> str:
    """The cast that lets them be compared: 5 is 5.00, and a code with a leading zero is text."""
    is_alike = old.type == new.type or (old.is_numeric and new.is_numeric) or (old.is_temporal and new.is_temporal)
    return "" if is_alike else "::VARCHAR"


def _side(table: Table, shared: dict[str, str], key: Sequence[str]) -> str:
    """With no key, the second copy of a row matches the other side's second."""
    columns = ", ".join(f"{quote_name(name)}{cast} AS {quote_name(name)}" for name, cast in shared.items())
    copy = "1" if key else f"row_number() OVER (PARTITION BY {', '.join(map(quote_name, shared))})"
    return f"SELECT {columns}, {copy} AS tallyclaw_copy FROM {quote_name(table.name)}"


def _found_key(evidence: Evidence, old: Table, new: Table) -> Sequence[str]:
    """A key must find most rows again. Else it is a column, such as an amount, that only happens to be unique."""
    engine = evidence.catalog.engine
    for key in candidate_keys(engine, [new, old]):
        columns = ", ".join(f"{quote_name(name)}::VARCHAR" for name in key)
        both = " INTERSECT ".join(f"SELECT {columns} FROM {quote_name(table.name)}" for table in (old, new))
        [(found_again,)] = engine.rows(f"SELECT count(*) FROM ({both})")
        is_likely = key[0] == new.columns[0].name or 2 * found_again >= min(old.row_count, new.row_count)
        if is_likely and not any(_repeats_on_server(evidence, table, key) for table in (old, new)):
            return key
    return ()


def _repeats_on_server(evidence: Evidence, table: Table, key: Sequence[str]) -> bool:
    """The engine sees only a live table's first rows."""
    columns = ", ".join(map(quote_name, key))
    sql = f"SELECT 1 AS one FROM {quote_name(table.name)} GROUP BY {columns} HAVING count(*) > 1 LIMIT 1"
    return not table.is_counted and bool(evidence.catalog.router.all_rows(sql))


def _checked(evidence: Evidence, old: Table, new: Table, key: Sequence[str], shared: list[str]) -> list[str]:
    by_lower = {name.lower(): name for name in shared}
    if unknown := [name for name in key if name.lower() not in by_lower]:
        raise UsageError(f'"{unknown[0]}" is not in both tables. {suggest(unknown[0], shared, noun="shared columns")}')
    names = [by_lower[name.lower()] for name in key]
    for table in (old, new):
        if not is_key(evidence.catalog.engine, table, names) or _repeats_on_server(evidence, table, names):
            raise UsageError(
                f"{' + '.join(names)} is no key of {table.title or table.name}: it repeats, or has blanks."
            )
    return names
