"""What each column of a table holds."""

from dataclasses import dataclass
from typing import Any

from tallyclaw.query.engine import Engine
from tallyclaw.query.tables import Column, Table
from tallyclaw.quoting import quote_name

COMMON_VALUES = 12


@dataclass(frozen=True)
class ColumnProfile:
    column: Column
    blanks: int
    distinct: int
    minimum: Any = None
    median: Any = None
    mean: Any = None
    maximum: Any = None
    common: tuple[tuple[Any, int], ...] = ()
    """The most frequent values with their counts, for a column that is neither numbers nor dates."""


def profile_column(engine: Engine, table: Table, column: Column, *, first: int | None = None) -> ColumnProfile:
    rows = f"(FROM {quote_name(table.name)} LIMIT {first})" if first else quote_name(table.name)
    name = quote_name(column.name)
    counts = f"count(*) - count({name}), count(DISTINCT {name})"
    if column.is_numeric:
        finite = f"CASE WHEN isfinite({name}::DOUBLE) THEN {name} END"
        spread = f"min({finite}), median({finite}::DOUBLE), avg({finite}), max({finite})"
        return ColumnProfile(column, *engine.rows(f"SELECT {counts}, {spread} FROM {rows}")[0])
    if column.is_temporal:
        return ColumnProfile(
            column, *engine.rows(f"SELECT {counts}, min({name}), NULL, NULL, max({name}) FROM {rows}")[0]
        )
    [(blanks, distinct)] = engine.rows(f"SELECT {counts} FROM {rows}")
    common = engine.rows(
        f"SELECT {name}::VARCHAR, count(*) FROM {rows} WHERE {name} IS NOT NULL "
        f"GROUP BY 1 ORDER BY 2 DESC, 1 LIMIT {COMMON_VALUES}"
    )
    return ColumnProfile(column, blanks, distinct, common=tuple((value, count) for value, count in common))
