"""DuckDB as every part opens it, and its errors in one line."""

import re
from contextlib import suppress
from pathlib import Path

import duckdb

from tallyclaw.errors import StoreError


def connect(file: Path | None = None) -> duckdb.DuckDBPyConnection:
    """A connection that downloads no extension, and whose answers do not depend on this machine's time zone."""
    connection = duckdb.connect(
        file or ":memory:", config={"autoinstall_known_extensions": False, "autoload_known_extensions": False}
    )
    connection.execute("SET GLOBAL TimeZone = 'UTC'")
    track_progress(connection, False)
    return connection


def track_progress(connection: duckdb.DuckDBPyConnection, is_wanted: bool) -> None:
    """DuckDB itself draws no bar. In a Jupyter without ipywidgets it tracks nothing, and refuses these settings."""
    with suppress(duckdb.InvalidInputException):
        connection.execute(
            f"SET enable_progress_bar = {is_wanted}" + "; SET enable_progress_bar_print = false" * is_wanted
        )


def first_line(error: Exception) -> str:
    return re.sub(r"^[\w ]+ Error: ", "", str(error).strip().partition("\n")[0]).rstrip(".!")[:300]


def raise_if_disk_is_full(error: Exception, folder: Path) -> None:
    if re.search(r"No space left on device|quota exceeded|not enough space on the disk", str(error)):
        raise StoreError(f"The disk that holds {folder} is full. Free some space.") from error
