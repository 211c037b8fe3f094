"""An in-memory DuckDB that sees one scope's imported files, read-only, and nothing else of the machine."""

import re
import shutil
import threading
import time
from collections import OrderedDict
from collections.abc import Callable, Hashable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar, cast
from weakref import finalize

import duckdb
from sqlglot import exp

from tallyclaw.query.arrow import rows_of
from tallyclaw.query.failures import explained, timed_out
from tallyclaw.query.tables import GLANCE_ROWS, Column, Live, Stored, Table
from tallyclaw.quoting import quote_name, quote_text
from tallyclaw.settings import QuerySettings
from tallyclaw.sources.duck import connect
from tallyclaw.sources.reading import distinct_names
from tallyclaw.store.database import new_id
from tallyclaw.store.files import private_folder
from tallyclaw.threads import interruptible

if TYPE_CHECKING:
    import pyarrow

Beside = Mapping[str, "Path | pyarrow.Table"]
"""Tables for one query alone: a result's Parquet file, or rows from a server."""
BATCH_ROWS = 65_536
POOL_SIZE = 8
MOST_FACTS = 20_000
T = TypeVar("T")
_PARQUET_LACKS = ("INTERVAL", "UNION", "BIT", "BIGNUM", "UUID", "ENUM", "VARIANT", "GEOMETRY", "TIME WITH", "UHUGEINT")


@dataclass(frozen=True)
class Written:
    columns: tuple[Column, ...]
    row_count: int
    truncated: bool


class Engine:
    def __init__(self, tables: Mapping[str, Table], limits: QuerySettings, scratch: Path, time_zone: str) -> None:
        self.limits = limits
        self._live = {name: table.live for name, table in tables.items() if table.live}
        self._first_rows: dict[Live, pyarrow.Table] = {}
        self._facts: dict[Hashable, Any] = {}
        self._spill = private_folder(scratch) / new_id("spill")
        self._connection = connect()
        finalize(self, _dispose, self._connection, self._spill)
        stored = {name: table.storage for name, table in tables.items() if isinstance(table.storage, Stored)}
        files = {file: f"dataset_{number}" for number, file in enumerate({each.file for each in stored.values()})}
        views = {name: f"FROM {files[each.file]}.{each.table}" for name, each in stored.items()}
        views |= {name: table.storage for name, table in tables.items() if isinstance(table.storage, str)}
        with explained(limits, scratch):
            for file, database in files.items():
                self._connection.execute(f"ATTACH {quote_text(str(file))} AS {database} (READ_ONLY)")
            for name, query in views.items():
                self._connection.execute(f"CREATE VIEW {quote_name(name)} AS {query}")
            self._connection.execute(f"SET GLOBAL TimeZone = {quote_text(time_zone)}")
            self._lock_down()

    def rows(self, sql: str, *parameters: Any, beside: Beside | None = None) -> list[tuple[Any, ...]]:
        """For our own queries, whose results are small. Of a table on a server, they see the first rows."""
        named = {
            name: live for name, live in self._live.items() if quote_name(name) in sql and name not in (beside or ())
        }
        with self._cursor(
            {**{name: self._first_rows_of(live) for name, live in named.items()}, **(beside or {})}
        ) as cursor:
            return list(rows_of(cursor.sql(sql, params=parameters or None).to_arrow_table()))

    def write(self, sql: str, target: Path, *, beside: Beside) -> Written:
        """Streams a query's rows into a Parquet file. `beside` names further tables that it may read.

        A target named `.arrow` is for pandas instead: it can be mapped into memory, and has floats for decimals.
        """
        import pyarrow.ipc
        import pyarrow.parquet

        for_pandas = target.suffix == ".arrow"
        open_file = pyarrow.ipc.new_file if for_pandas else partial(pyarrow.parquet.ParquetWriter, compression="zstd")
        with self._cursor(beside) as cursor:
            deadline = time.monotonic() + self.limits.timeout
            relation = _storable(cursor.sql(sql), with_floats=for_pandas)
            columns = tuple(map(Column, relation.columns, map(str, relation.types)))
            batches = relation.to_arrow_reader(BATCH_ROWS)
            seen = 0
            with open_file(str(target), batches.schema) as writer:
                while seen <= self.limits.max_rows and (batch := next(batches, None)) is not None:
                    writer.write_batch(batch.slice(0, self.limits.max_rows - seen))
                    seen += batch.num_rows
                    if time.monotonic() > deadline:
                        raise timed_out(self.limits)
        return Written(columns, min(seen, self.limits.max_rows), seen > self.limits.max_rows)

    def recall(self, question: Hashable, work_out: Callable[[], T]) -> T:
        """What `rows` sees never changes, so a fact about it is worked out once, for every chat with this scope."""
        with suppress(KeyError):
            return cast(T, self._facts[question])
        if len(self._facts) > MOST_FACTS:
            self._facts.clear()
        fact = self._facts[question] = work_out()
        return fact

    def columns_of(self, rows: "pyarrow.Table") -> tuple[Column, ...]:
        return tuple(Column(name, kind) for name, kind, *_ in self.rows("DESCRIBE given", beside={"given": rows}))

    def _first_rows_of(self, live: Live) -> "pyarrow.Table":
        if live not in self._first_rows:
            sql = exp.select("*").from_(live.reference).limit(GLANCE_ROWS).sql(live.server.dialect)
            self._first_rows[live] = live.server.fetch(sql, self.limits)
        return self._first_rows[live]

    def _lock_down(self) -> None:
        # The order matters: the last two forbid the others.
        for setting in (
            f"temp_directory = {quote_text(str(self._spill))}",
            f"memory_limit = '{self.limits.memory}B'",
            f"max_temp_directory_size = '{self.limits.memory * 10}B'",
            f"max_execution_time = {max(1, round(self.limits.timeout * 1000))}",
            "python_enable_replacements = false",
            "allow_community_extensions = false",
            "allow_persistent_secrets = false",
            "enable_external_access = false",
            "lock_configuration = true",
        ):
            self._connection.execute(f"SET GLOBAL {setting}")

    @contextmanager
    def _cursor(self, beside: Beside) -> Iterator[duckdb.DuckDBPyConnection]:
        """What is registered on a cursor is its own, so chats that share an engine share no result."""
        with (
            explained(self.limits, self._spill.parent),
            self._connection.cursor() as cursor,
            interruptible(cursor.interrupt),
        ):
            for name, rows in beside.items():
                import pyarrow.dataset

                cursor.register(
                    name, pyarrow.dataset.dataset(rows, format="parquet") if isinstance(rows, Path) else rows
                )
            yield cursor


class EnginePool:
    """One engine for each distinct scope, the most recent ones kept open."""

    def __init__(self, limits: QuerySettings, scratch: Path) -> None:
        self._limits = limits
        self._scratch = scratch
        self._engines: OrderedDict[frozenset[tuple[str, object]], Engine] = OrderedDict()
        self._lock = threading.Lock()

    def engine(self, tables: Mapping[str, Table], time_zone: str) -> Engine:
        key = frozenset([("", time_zone), *((name, table.storage) for name, table in tables.items())])
        with self._lock:
            engine = self._engines.pop(key, None) or Engine(tables, self._limits, self._scratch, time_zone)
            self._engines[key] = engine
            if len(self._engines) > POOL_SIZE:
                self._engines.popitem(last=False)
        return engine

    def close(self) -> None:
        with self._lock:
            self._engines.clear()


def _storable(relation: duckdb.DuckDBPyRelation, *, with_floats: bool) -> duckdb.DuckDBPyRelation:
    """With names that differ, and with text for the types that Parquet would lose."""

    def cast(kind: str) -> str:
        if any(lacking in kind for lacking in _PARQUET_LACKS):
            return "::VARCHAR"
        return "::DOUBLE" * bool(with_floats and re.fullmatch(r"DECIMAL\([\d, ]+\)|HUGEINT", kind))

    names, casts = distinct_names(relation.columns), [cast(str(each)) for each in relation.types]
    if names == relation.columns and not any(casts):
        return relation
    columns = enumerate(zip(names, casts, strict=True), 1)
    return relation.project(", ".join(f"#{position}{cast} AS {quote_name(name)}" for position, (name, cast) in columns))


def _dispose(connection: duckdb.DuckDBPyConnection, spill: Path) -> None:
    connection.close()
    shutil.rmtree(spill, ignore_errors=True)
