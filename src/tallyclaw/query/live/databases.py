"""A database, through SQLAlchemy. Every query has a read-only transaction and a time limit of its own."""

import re
import threading
import time
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from datetime import date, datetime
from datetime import time as time_of_day
from decimal import Decimal
from typing import TYPE_CHECKING, Any

from sqlglot.dialects import DIALECT_MODULE_NAMES

from tallyclaw.addresses import scrubbed, secrets_in, without_secrets
from tallyclaw.errors import QueryError, SourceError
from tallyclaw.extras import advice_for
from tallyclaw.query.failures import timed_out, too_much
from tallyclaw.query.guard import Refused
from tallyclaw.query.live.cells import as_arrow, combined
from tallyclaw.query.live.server import Listed
from tallyclaw.quoting import quote_text
from tallyclaw.settings import QuerySettings
from tallyclaw.sources.reading import Reference
from tallyclaw.threads import checkpoint, interruptible

if TYPE_CHECKING:
    import pyarrow
    from sqlalchemy import Connection, Inspector

CONNECT_SECONDS = 10
BATCH_ROWS = 20_000
_DRIVERS = {
    **dict.fromkeys(("postgres", "postgresql"), ("postgresql+psycopg", "postgres")),
    **dict.fromkeys(("mysql", "mariadb"), ("mysql+pymysql", "mysql")),
}
_DIALECTS = {"postgresql": "postgres", "mariadb": "mysql", "mssql": "tsql"}
_TYPES = {bool: "BOOLEAN", int: "BIGINT", float: "DOUBLE", date: "DATE", datetime: "TIMESTAMP", time_of_day: "TIME"}
_VOLATILE = "SELECT min(proname) FROM pg_proc WHERE provolatile = 'v' AND lower(proname) = ANY(%(names)s)"


class Database:
    def __init__(self, address: str, time_zone: str) -> None:
        self.address = without_secrets(address)
        self._with_secrets = address
        self._time_zone = time_zone
        scheme, _, rest = address.partition("://")
        driver, extra = _DRIVERS.get(scheme, (scheme, ""))
        try:
            import sqlalchemy
        except ImportError as error:
            raise self._needs(extra or "postgres") from error
        backend = driver.partition("+")[0]
        self.dialect = _DIALECTS.get(backend, backend if backend in DIALECT_MODULE_NAMES else "")
        self.is_tested = self.dialect in ("postgres", "mysql")
        self.product = {"postgres": "PostgreSQL", "mysql": "MySQL"}.get(self.dialect, backend)
        arguments = {"connect_timeout": CONNECT_SECONDS} if self.is_tested else {}
        try:
            self._engine = sqlalchemy.create_engine(f"{driver}://{rest}", pool_pre_ping=True, connect_args=arguments)
        except (ImportError, sqlalchemy.exc.NoSuchModuleError) as error:
            raise self._needs(extra) from error
        except (ValueError, sqlalchemy.exc.ArgumentError) as error:
            raise SourceError(
                f"{self.address} is no database URL. Write special characters as %40 and the like."
            ) from error

    def tables(self) -> list[Listed]:
        import sqlalchemy

        try:
            with self._engine.connect() as connection:
                if getattr(connection.dialect, "is_mariadb", False):
                    self.product = "MariaDB"
                inspector = sqlalchemy.inspect(connection)
                default = inspector.default_schema_name or ""
                # In MySQL the other schemas are other databases, which the URL does not name.
                schemas = inspector.get_schema_names() if self.dialect == "postgres" else [default]
                if self.dialect == "mysql" and not default:
                    raise SourceError(f"{self.address}: name a database at the end of the URL.")
                return [
                    each
                    for name in schemas
                    if name != "information_schema"
                    for each in _listed(inspector, name, default)
                ]
        except (sqlalchemy.exc.SQLAlchemyError, UnicodeError) as error:
            cause = self._cause(error)
            lacks_password = not secrets_in(self._with_secrets) and "password" in cause.lower()
            advice = " Passwords are never stored: give the URL with its password." * lacks_password
            raise SourceError(f"{self.address}: {cause}.{advice}.") from None

    def fetch(self, sql: str, limits: QuerySettings, *, functions: Collection[str] = ()) -> "pyarrow.Table":
        import sqlalchemy

        deadline = time.monotonic() + limits.timeout
        try:
            with self._engine.connect() as connection, self._stoppable(connection, limits.timeout):
                for statement in self._preamble(limits.timeout):
                    connection.exec_driver_sql(statement)
                self._check(connection, functions)
                options = {"stream_results": True, "no_parameters": True}
                with connection.exec_driver_sql(sql, execution_options=options) as result:
                    names, parts = list(result.keys()), []
                    for batch in result.partitions(BATCH_ROWS):
                        checkpoint()
                        parts.append(as_arrow(names, batch))
                        if sum(part.nbytes for part in parts) > limits.memory or sum(map(len, parts)) > limits.max_rows:
                            # Closing a MySQL result would read all the rest of it.
                            self._interrupt(connection.connection.driver_connection)
                            break
                    else:
                        return combined(names, parts)
        except sqlalchemy.exc.SQLAlchemyError as error:
            if time.monotonic() >= deadline:
                raise timed_out(limits) from None
            raise self._failure(error) from None
        if sum(map(len, parts)) <= limits.max_rows:
            raise too_much(limits)
        return combined(names, parts).slice(0, limits.max_rows + 1)

    def close(self) -> None:
        self._engine.dispose()

    def _preamble(self, seconds: float) -> list[str]:
        milliseconds = max(1, round(seconds * 1000))
        if self.dialect == "postgres":
            return [
                "SET TRANSACTION READ ONLY",
                f"SET LOCAL statement_timeout = {milliseconds}",
                # The guard read the query by this rule, so the server must too.
                "SET LOCAL standard_conforming_strings = on",
                f"SET LOCAL TIME ZONE {quote_text(self._time_zone)}",
            ]
        if self.dialect == "mysql":
            limit = (
                f"max_statement_time = {seconds}"
                if self.product == "MariaDB"
                else f"max_execution_time = {milliseconds}"
            )
            # By default an average has only four decimals, and a column that is not grouped takes any row's value.
            rules = "div_precision_increment = 12, sql_mode = 'ONLY_FULL_GROUP_BY'"
            return [f"SET SESSION {limit}, {rules}", "START TRANSACTION READ ONLY"]
        return []

    def _check(self, connection: "Connection", functions: Collection[str]) -> None:
        """PostgreSQL knows which of its functions can have effects."""
        if (
            functions
            and self.dialect == "postgres"
            and (name := connection.exec_driver_sql(_VOLATILE, {"names": [*functions]}).scalar())
        ):
            raise Refused(f"Refused: {name}() may do more than read.")

    @contextmanager
    def _stoppable(self, connection: "Connection", seconds: float) -> Iterator[None]:
        """The timer is for a database that has no time limit, or whose limit counts each batch apart."""
        driver = connection.connection.driver_connection
        timer = threading.Timer(seconds + 0.2, self._interrupt, [driver])
        timer.start()
        try:
            with interruptible(lambda: self._interrupt(driver)):
                yield
        finally:
            timer.cancel()

    def _interrupt(self, driver: Any) -> None:
        import sqlalchemy

        # The query may have ended by itself meanwhile.
        with suppress(sqlalchemy.exc.SQLAlchemyError, self._engine.dialect.loaded_dbapi.Error):
            if self.dialect == "mysql" and hasattr(driver, "thread_id"):
                with self._engine.connect() as other:
                    other.exec_driver_sql(f"KILL QUERY {int(driver.thread_id())}")
            elif stop := getattr(driver, "cancel", None) or getattr(driver, "interrupt", None):
                stop()

    def _failure(self, error: Exception) -> QueryError:
        message = f"The query failed in {self.product}: {self._cause(error)}."
        # Class 42 is a fault in the query itself, found before any row is read.
        state = str(getattr(getattr(error, "orig", None), "sqlstate", ""))
        blind = message if state.startswith("42") else f"The query failed in {self.product}, perhaps on some value."
        return QueryError(message, without_values=blind)

    def _cause(self, error: Exception) -> str:
        original = getattr(error, "orig", None) or error
        text = str(original.args[-1] if original.args else original)
        line = re.sub(r"^connection failed: ", "", text.strip().partition("\n")[0])
        return scrubbed(line, self._with_secrets).rstrip(".")[:300]

    def _needs(self, extra: str) -> SourceError:
        advice = advice_for(extra) if extra else "Install SQLAlchemy and a driver for it"
        return SourceError(f"{self.address}: no driver for it is installed. {advice}")


def _listed(inspector: "Inspector", schema: str, default: str) -> Iterator[Listed]:
    from sqlalchemy.engine import ObjectKind

    asked = None if schema == default else schema
    keys = inspector.get_multi_foreign_keys(asked)
    comments = (
        inspector.get_multi_table_comment(asked, kind=ObjectKind.ANY) if inspector.dialect.supports_comments else {}
    )
    for key, columns in inspector.get_multi_columns(asked, kind=ObjectKind.ANY).items():
        references = (
            Reference(column, " ".join(filter(None, [link["referred_schema"], link["referred_table"]])), target)
            for link in keys.get(key, ())
            for column, target in zip(link["constrained_columns"], link["referred_columns"], strict=False)
        )
        yield Listed(
            schema,
            key[1],
            schema == default,
            tuple((column["name"], _type_of(column["type"])) for column in columns),
            tuple(references),
            (comments[key]["text"] or "") if key in comments else "",
            tuple((column["name"], comment) for column in columns if (comment := column.get("comment"))),
        )


def _type_of(kind: Any) -> str:
    try:
        python_type = kind.python_type
    except NotImplementedError:
        return "VARCHAR"
    if python_type is Decimal:
        return f"DECIMAL({kind.precision},{kind.scale or 0})" if kind.precision and kind.precision <= 38 else "DOUBLE"
    return _TYPES.get(python_type, "VARCHAR")
