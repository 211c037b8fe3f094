"""Checks of a whole table: rows that were loaded twice, and columns that give a target away."""

import math

from tallyclaw.findings.ledger import Check
from tallyclaw.query.catalog import Catalog
from tallyclaw.query.tables import GLANCE_ROWS, Column, Table
from tallyclaw.quoting import quote_name
from tallyclaw.threads import checkpoint

MOST_COLUMNS = 100
TOO_GOOD = 0.95
"""The share of a target that one column may explain before it is taken for a leak."""
_FEWEST_ROWS = 30
_BANDS = 50


def duplicates_in(table: Table, catalog: Catalog) -> Check:
    """Where columns have few values, equal rows are to be expected, so they are held against what chance would give."""
    rows = quote_name(table.name)
    sql = f"SELECT (SELECT count(*) FROM {rows}), count(*) FROM (SELECT DISTINCT * FROM {rows})"
    [(count, distinct)] = catalog.engine.recall(sql, lambda: catalog.engine.rows(sql))
    where = table.name if table.is_counted else f"the first {count:,} rows of {table.name}"
    if not (repeats := count - distinct):
        return Check(name="duplicates", verdict="passed", detail=f"No row of {where} repeats another.")
    shares = [
        catalog.engine.rows(f"SELECT sum((n / {count}) ^ 2) FROM (SELECT count(*) AS n FROM {rows} GROUP BY {name})")[
            0
        ][0]
        for name in (quote_name(column.name) for column in table.columns[:MOST_COLUMNS])
    ]
    by_chance = count**2 / 2 * math.prod(shares)
    # Columns that depend on each other collide more often than that, unless one of them tells rows apart by itself.
    tells_apart = min(shares) * distinct < 20
    detail = f"{repeats:,} of {count:,} rows of {where} repeat another in every column"
    if repeats <= 10 * by_chance:
        return Check(name="duplicates", verdict="passed", detail=f"{detail}, as so few values must.")
    is_grave = tells_apart and repeats > max(count / 200, 1)
    return Check(
        name="duplicates", verdict="blocker" if is_grave else "warning", detail=f"{detail}, which inflates sums."
    )


def leaks_into(target: str, table: Table, catalog: Catalog) -> Check:
    aim = table.column(target)
    if table.row_count < _FEWEST_ROWS or (kinds := catalog.glance(table, aim).distinct) < 2:
        return Check(name="leakage", verdict="not_run", detail=f"Not run: too few rows, or values of {aim.name}.")
    leaks = []
    for column in (each for each in table.columns[:MOST_COLUMNS] if each != aim):
        checkpoint()
        if (share := _explained(aim, aim.is_numeric and kinds > 10, column, table, catalog)) >= TOO_GOOD:
            leaks.append(f"{column.name} ({share:.0%})")
    if leaks:
        detail = f"One column alone explains nearly all of {aim.name}: {', '.join(leaks)}. Is it known beforehand?"
        return Check(name="leakage", verdict="blocker", detail=detail)
    return Check(name="leakage", verdict="passed", detail=f"No column alone explains {TOO_GOOD:.0%} of {aim.name}.")


def _explained(aim: Column, is_amount: bool, column: Column, table: Table, catalog: Catalog) -> float:
    """By how much a column's value, or its being blank, lessens the error in guessing the target.

    It is adjusted for the number of groups, so that an id, which has one for each row, explains nothing.
    """
    name, profile = quote_name(column.name), catalog.glance(table, column)
    is_banded = (column.is_numeric or column.is_temporal) and profile.distinct > _BANDS
    # Narrow bands, with each row's target compared within its own, find a threshold wherever it lies.
    bands = max(min(table.row_count, GLANCE_ROWS) // 10, 2)
    band = (
        f"floor(percent_rank() OVER (ORDER BY {name}) * {bands}) + 0.5 * ({name} IS NULL)::INT" if is_banded else name
    )
    if column.is_text and profile.distinct > min(table.row_count, GLANCE_ROWS) / 4:
        band = f"{name} IS NULL"
    error = (
        "SELECT var_pop(aim::DOUBLE) * count(*) AS error FROM sample GROUP BY {}"
        if is_amount
        else "SELECT sum(n) - sum(n ^ 2) / sum(n) AS error "
        "FROM (SELECT {0} AS band, count(*) AS n FROM sample GROUP BY 1, aim) GROUP BY band"
    )
    [(rows, groups, within, overall)] = catalog.engine.rows(f"""
        WITH sample AS (
            SELECT {quote_name(aim.name)} AS aim, {band} AS band, true AS whole
            FROM (FROM main.{quote_name(table.name)} LIMIT {GLANCE_ROWS})
            WHERE {f"isfinite({quote_name(aim.name)}::DOUBLE)" if is_amount else f"{quote_name(aim.name)} IS NOT NULL"}
        )
        SELECT (SELECT count(*) FROM sample), count(*), sum(error), (SELECT error FROM ({error.format("whole")}))
        FROM ({error.format("band")})
    """)
    return 1 - (within / (rows - groups)) / (overall / (rows - 1)) if overall and groups <= rows / 2 else 0
