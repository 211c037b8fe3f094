"""A Spark cluster, through Spark Connect."""

import re
import threading
import time
import warnings
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

from tallyclaw.addresses import scrubbed, without_secrets
from tallyclaw.errors import QueryError, SourceError
from tallyclaw.extras import advice_for
from tallyclaw.query.failures import timed_out, too_much
from tallyclaw.query.live.server import Listed
from tallyclaw.settings import QuerySettings
from tallyclaw.store.database import new_id
from tallyclaw.threads import interruptible

if TYPE_CHECKING:
    import pyarrow

_TYPES = {
    **dict.fromkeys(("tinyint", "smallint", "int", "bigint"), "BIGINT"),
    **dict.fromkeys(("float", "double"), "DOUBLE"),
    **dict.fromkeys(("timestamp", "timestamp_ntz"), "TIMESTAMP"),
    "boolean": "BOOLEAN",
    "date": "DATE",
}


class Spark:
    product = "Spark"
    dialect = "spark"
    is_tested = True

    def __init__(self, address: str, time_zone: str) -> None:
        self.address = without_secrets(address)
        self._with_secrets = address
        self._time_zone = time_zone
        try:
            # It warns that it may not work with the newest pandas, which is never used here.
            with warnings.catch_warnings(action="ignore"):
                from pyspark.errors import PySparkException
                from pyspark.logger import PySparkLogger
                from pyspark.sql.connect.client.retries import DefaultPolicy
                from pyspark.sql.connect.session import SparkSession
        except ImportError as error:
            raise SourceError(f"{self.address}: Spark needs its client. {advice_for('spark')}.") from error
        # They would print each failure's Java stack on standard error.
        for name in ("SQLQueryContextLogger", "DataFrameQueryContextLogger"):
            PySparkLogger.getLogger(name).disabled = True
        # The error that follows it says the same.
        warnings.filterwarnings("ignore", r".*RETRIES_EXCEEDED")
        self._errors = (PySparkException, ValueError)
        with self._as_source_error():
            self._session = SparkSession(address)
        # By default it would try a server that is down for ten minutes.
        self._session.client.set_retry_policies([DefaultPolicy(max_retries=2)])

    def tables(self) -> list[Listed]:
        with self._as_source_error():
            self._session.conf.set("spark.sql.session.timeZone", self._time_zone)
            default = self._session.catalog.currentDatabase()
            schemas = [*(row[0] for row in self._session.sql("SHOW DATABASES").collect()), "global_temp"]
            found = [
                row for schema in schemas for row in self._session.sql(f"SHOW TABLES IN {_quoted(schema)}").collect()
            ]
            return [self._listed(schema, name, default) for schema, name, _ in found if schema]

    def fetch(self, sql: str, limits: QuerySettings, *, functions: Collection[str] = ()) -> "pyarrow.Table":
        tag, deadline = new_id("tallyclaw"), time.monotonic() + limits.timeout
        timer = threading.Timer(limits.timeout, self._session.interruptTag, [tag])
        self._session.addTag(tag)
        timer.start()
        try:
            with interruptible(lambda: self._session.interruptTag(tag)):
                return self._rows(self._session.sql(sql).limit(limits.max_rows + 1), limits)
        except self._errors as error:
            if time.monotonic() >= deadline:
                raise timed_out(limits) from None
            message = f"The query failed in Spark: {self._cause(error)}."
            is_about_the_query = "SQLSTATE: 42" in str(error)
            blind = message if is_about_the_query else "The query failed in Spark, perhaps on some value."
            raise QueryError(message, without_values=blind) from None
        finally:
            timer.cancel()
            self._session.removeTag(tag)

    def close(self) -> None:
        self._session.stop()

    def _rows(self, frame: Any, limits: QuerySettings) -> "pyarrow.Table":
        with warnings.catch_warnings(action="ignore"):
            rows = frame.toArrow()
        if rows.nbytes > limits.memory:
            raise too_much(limits)
        return rows

    def _listed(self, schema: str, name: str, default: str) -> Listed:
        fields = self._session.table(f"{_quoted(schema)}.{_quoted(name)}").schema.fields
        kinds = [each.dataType.simpleString() for each in fields]
        types = [kind.upper() if kind.startswith("decimal") else _TYPES.get(kind, "VARCHAR") for kind in kinds]
        notes = tuple((each.name, each.metadata["comment"]) for each in fields if "comment" in each.metadata)
        columns = tuple(zip((each.name for each in fields), types, strict=True))
        return Listed(schema, name, schema == default, columns, column_notes=notes)

    @contextmanager
    def _as_source_error(self) -> Iterator[None]:
        try:
            with warnings.catch_warnings(action="ignore"):
                yield
        except self._errors as error:
            raise SourceError(f"{self.address}: {self._cause(error)}.") from None

    def _cause(self, error: Exception) -> str:
        if re.search(r"RETRIES_EXCEEDED|UNAVAILABLE", str(error)):
            return "no Spark Connect server answers there"
        line = re.sub(r"^\[[\w.]+\] | SQLSTATE: .*", "", str(error).strip().partition("\n")[0])
        return scrubbed(line, self._with_secrets).rstrip(".")[:300]


def _quoted(name: str) -> str:
    return "`" + name.replace("`", "``") + "`"
