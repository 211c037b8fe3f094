"""CSV and TSV: a header, then rows with as many fields."""

import csv
import re
from collections.abc import Iterator
from pathlib import Path

import duckdb

from tallyclaw.sources.reading import Found, Unreadable, distinct_names, only

SEPARATORS = ",\t;|"
MAX_ROW_BYTES = 16 * 1024**2

# Left to guess these, DuckDB drops rows that it takes for comments or a preamble, and turns "no" into false.
_OPTIONS = f"""
    header = true, skip = 0, comment = '', quote = '"', escape = '"', sample_size = -1, hive_partitioning = false,
    auto_type_candidates = ['BIGINT', 'HUGEINT', 'DOUBLE', 'DATE', 'TIME', 'TIMESTAMP', 'TIMESTAMPTZ', 'VARCHAR'],
    max_line_size = {MAX_ROW_BYTES}, delim = $separator, names = $names
"""


def read_delimited(path: Path, connection: duckdb.DuckDBPyConnection) -> Iterator[Found]:
    try:
        separator, header = _header(path)
        arguments: dict[str, object] = {"path": only(path), "separator": separator, "names": distinct_names(header)}
        try:
            connection.execute(f"CREATE TEMP TABLE parsed AS FROM read_csv($path, {_OPTIONS})", arguments)
        except (duckdb.InvalidInputException, duckdb.BinderException):
            _name_the_bad_row(path, separator, len(header))
            raise
    except UnicodeDecodeError as error:
        raise Unreadable('it is not UTF-8 text. Save it as "CSV UTF-8"') from error
    except csv.Error as error:
        raise Unreadable(f"it is not well-formed CSV ({error})") from error
    rows = connection.table("parsed")
    if len(rows.columns) != len(header):
        _name_the_bad_row(path, separator, len(header))
    yield Found(rows, notes=_date_notes(connection, rows, arguments))


def _header(path: Path) -> tuple[str, list[str]]:
    with path.open(encoding="utf-8-sig", newline="") as file:
        unquoted = re.sub(r'"[^"]*"', "", file.read(1024**2))
        first_line = re.split(r"[\r\n]", unquoted, maxsplit=1)[0]
        separator = "\t" if "\t" in first_line else max(SEPARATORS, key=first_line.count)
        file.seek(0)
        if not (header := next(csv.reader(file, delimiter=separator))):
            raise Unreadable("its first line is blank, where the header should be")
        return separator, header


def _name_the_bad_row(path: Path, separator: str, width: int) -> None:
    with path.open(encoding="utf-8-sig", newline="") as file:
        rows = csv.reader(file, delimiter=separator, strict=True)
        for row in rows:
            if row and len(row) != width:
                raise Unreadable(f"line {rows.line_num:,} has {len(row)} fields, but the header on line 1 has {width}")


def _date_notes(
    connection: duckdb.DuckDBPyConnection, rows: duckdb.DuckDBPyRelation, arguments: dict[str, object]
) -> tuple[str, ...]:
    if not any(str(kind).startswith(("DATE", "TIMESTAMP")) for kind in rows.types):
        return ()
    sniffed = connection.execute(f"SELECT DateFormat, TimestampFormat FROM sniff_csv($path, {_OPTIONS})", arguments)
    starts = {form[:2] for form in sniffed.fetchall()[0] if form}
    orders = {"%d": "day", "%m": "month", "%y": "year"}
    return tuple(f"Dates were read {order} first." for start, order in orders.items() if start in starts)
