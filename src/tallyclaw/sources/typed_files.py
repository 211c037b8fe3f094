"""Parquet and JSON, whose values carry their own types."""

from collections.abc import Iterator
from pathlib import Path

import duckdb

from tallyclaw.quoting import quote_name
from tallyclaw.sources.reading import Found, only

MAX_JSON_OBJECT_BYTES = 1024**3
_NARROW = {"TINYINT", "SMALLINT", "INTEGER", "UTINYINT", "USMALLINT", "UINTEGER"}


def read_parquet(path: Path, connection: duckdb.DuckDBPyConnection) -> Iterator[Found]:
    table = connection.read_parquet(only(path), hive_partitioning=False)
    # Writers pick the narrowest type that fits, in which `age * 12` or `a - b` would overflow.
    columns = (
        f"#{position}{'::BIGINT' if str(kind) in _NARROW else ''} AS {quote_name(name)}"
        for position, (name, kind) in enumerate(zip(table.columns, table.types, strict=True), 1)
    )
    yield Found(table.project(", ".join(columns)))


def read_json(path: Path, connection: duckdb.DuckDBPyConnection) -> Iterator[Found]:
    # Records with many optional keys would otherwise collapse into one column of maps.
    options = (
        "sample_size = -1, hive_partitioning = false, field_appearance_threshold = 0, map_inference_threshold = -1"
    )
    largest = min(max(path.stat().st_size, 16 * 1024**2), MAX_JSON_OBJECT_BYTES)
    sql = f"CREATE TEMP TABLE parsed AS FROM read_json(?, {options}, maximum_object_size = {largest})"
    connection.execute(sql, [only(path)])
    yield Found(connection.table("parsed"))
