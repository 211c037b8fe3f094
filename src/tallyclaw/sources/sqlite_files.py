"""SQLite files: every table and view, with the foreign keys that they declare."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing

import duckdb

from tallyclaw.quoting import quote_name
from tallyclaw.sources.reading import Found, Job, Reference, Unreadable
from tallyclaw.threads import interruptible

BATCH_ROWS = 100_000
_TABLES = """
    SELECT name FROM pragma_table_list WHERE schema = 'main' AND type <> 'shadow' AND name NOT GLOB 'sqlite_*'
    ORDER BY name
"""
_REFERENCES = """
    SELECT "from", "table", coalesce("to", (SELECT name FROM pragma_table_info(link."table") WHERE pk = link.seq + 1))
    FROM pragma_foreign_key_list(?) AS link
"""


def read_sqlite(job: Job) -> Iterator[Found]:
    path = job.path
    # Even a read-only connection would leave journal files beside a database that has none.
    in_use = any(path.with_name(path.name + journal).exists() for journal in ("-wal", "-journal"))
    address = f"{path.as_uri()}?{'mode=ro' if in_use else 'immutable=1'}"
    try:
        with closing(sqlite3.connect(address, uri=True)) as database, interruptible(database.interrupt):
            database.execute("BEGIN")
            for (name,) in database.execute(_TABLES).fetchall():
                references = tuple(Reference(*link) for link in database.execute(_REFERENCES, [name]) if link[2])
                yield Found(job.store(_copy(database, name, job.connection)), name, references=references)
    except sqlite3.Error as error:
        raise Unreadable(f"SQLite cannot read it ({error})") from error


def _copy(database: sqlite3.Connection, table: str, connection: duckdb.DuckDBPyConnection) -> duckdb.DuckDBPyRelation:
    import pyarrow

    columns = database.execute("SELECT name, upper(type) FROM pragma_table_xinfo(?) WHERE hidden <> 1", [table])
    plans = {quote_name(name): _plan(database, table, name, declared) for name, declared in columns.fetchall()}
    definitions = ", ".join(f"{name} {kind}" for name, (kind, _) in plans.items())
    connection.execute(f"CREATE OR REPLACE TEMP TABLE parsed ({definitions})")
    cursor = database.execute(f"SELECT {', '.join(value for _, value in plans.values())} FROM {quote_name(table)}")
    while batch := cursor.fetchmany(BATCH_ROWS):
        arrays = [pyarrow.array(column) for column in zip(*batch, strict=True)]
        connection.from_arrow(pyarrow.table(arrays, list(plans))).insert_into("parsed")
    return connection.table("parsed")


def _plan(database: sqlite3.Connection, table: str, column: str, declared: str) -> tuple[str, str]:
    """A column's type, and the SQLite expression that gives its values. Any cell may hold anything, so all are seen."""
    name = quote_name(column)
    kind_of_cell = f"""
        CASE WHEN typeof({name}) <> 'text' THEN typeof({name})
             WHEN date({name}, '+0 days') = {name} THEN 'date'
             WHEN datetime({name}, '+0 days') = replace(substr({name}, 1, 19), 'T', ' ')
                  AND ltrim(substr({name}, 20), '.0123456789') = '' THEN 'moment'
             ELSE 'text' END
    """
    sql = f"SELECT DISTINCT {kind_of_cell} FROM {quote_name(table)} WHERE {name} <> ''"
    kinds = {kind for (kind,) in database.execute(sql)}
    if not kinds:
        kinds = {"integer" if "INT" in declared else "real" if declared[:3] in ("REA", "FLO", "DOU", "NUM") else "text"}
    value = f"nullif({name}, '')"
    if kinds == {"integer"}:
        return "BIGINT", value
    if kinds <= {"integer", "real"}:
        return "DOUBLE", f"CAST({value} AS REAL)"
    if kinds <= {"date", "moment"}:
        return "DATE" if kinds == {"date"} else "TIMESTAMP", value
    if "blob" in kinds:
        return "BLOB", f"CAST({name} AS BLOB)"
    return "VARCHAR", f"CAST({name} AS TEXT)"
