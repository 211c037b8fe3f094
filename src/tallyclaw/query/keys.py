"""Columns that tell a table's rows apart."""

from collections.abc import Iterator, Sequence
from itertools import combinations

from tallyclaw.query.engine import Engine
from tallyclaw.query.tables import Table
from tallyclaw.quoting import quote_name

COLUMNS_TRIED = 30
COLUMNS_PAIRED = 6


def candidate_keys(engine: Engine, tables: Sequence[Table]) -> Iterator[tuple[str, ...]]:
    """Those that hold in all of the tables: single columns, or else pairs, or else threes. A measure is no key."""
    shared = [each for each in tables[0].columns if all(table.find_column(each.name) for table in tables)]
    names = [each.name for each in shared if each.is_text or each.is_temporal or each.type.endswith("INT")]
    for size in (1, 2, 3):
        tried = combinations(names[: COLUMNS_TRIED if size == 1 else COLUMNS_PAIRED], size)
        is_found = False
        for key in (key for key in tried if all(is_key(engine, table, key) for table in tables)):
            is_found = True
            yield key
        if is_found:
            return


def is_key(engine: Engine, table: Table, key: Sequence[str]) -> bool:
    columns = ", ".join(map(quote_name, key))
    filled = f"count({quote_name(key[0])}) = count(*) AND" * (len(key) == 1)
    # Most columns fail within their first rows, which spares reading the rest.
    return all(
        engine.rows(
            f"SELECT {filled} count(DISTINCT row({columns})) = count(*) FROM (FROM {quote_name(table.name)} {limit})"
        )[0][0]
        for limit in ("LIMIT 5000", "")
    )
