"""Parquet and JSON, whose values carry their own types."""

from collections.abc import Iterator
from pathlib import Path

import duckdb

from tallyclaw.sources.reading import Found, only

MAX_JSON_OBJECT_BYTES = 1024**3


def read_parquet(path: Path, connection: duckdb.DuckDBPyConnection) -> Iterator[Found]:
    yield Found(connection.read_parquet(only(path), hive_partitioning=False))


def read_json(path: Path, connection: duckdb.DuckDBPyConnection) -> Iterator[Found]:
    # Records with many optional keys would otherwise collapse into one column of maps.
    options = (
        "sample_size = -1, hive_partitioning = false, field_appearance_threshold = 0, map_inference_threshold = -1"
    )
    largest = min(max(path.stat().st_size, 16 * 1024**2), MAX_JSON_OBJECT_BYTES)
    sql = f"CREATE TEMP TABLE parsed AS FROM read_json(?, {options}, maximum_object_size = {largest})"
    connection.execute(sql, [only(path)])
    yield Found(connection.table("parsed"))
