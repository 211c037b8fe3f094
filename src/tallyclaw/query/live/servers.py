"""The servers that this process has reached, and their tables. Passwords stay in memory, unless the user keeps one."""

import hashlib
import threading
import time
from dataclasses import replace
from datetime import UTC, datetime

from sqlglot import exp

from tallyclaw.errors import QueryError, SourceError
from tallyclaw.query.live.databases import Database
from tallyclaw.query.live.server import Listed, Server
from tallyclaw.query.live.spark import Spark
from tallyclaw.query.tables import GLANCE_ROWS, Column, Live, Table
from tallyclaw.settings import QuerySettings
from tallyclaw.sources.finding import Source, table_name
from tallyclaw.store.passwords import Passwords

COUNTING_SECONDS = 3


class Servers:
    def __init__(self, limits: QuerySettings, kept: Passwords) -> None:
        self._limits = limits
        self._kept = kept
        self._addresses: dict[str, str] = {}
        self._open: dict[tuple[str, str], Server] = {}
        self._lock = threading.Lock()

    def remember(self, source: Source) -> None:
        """A chat stores its sources without their passwords, so its next turn finds them here."""
        if source.with_secrets and source.with_secrets != source.location:
            self._addresses[source.location] = source.with_secrets

    def tables(self, source: Source, time_zone: str) -> list[Table]:
        self.remember(source)
        address = self._addresses.get(source.location) or self._kept.find(source.location) or source.location
        with self._lock:
            if (address, time_zone) not in self._open:
                self._open[address, time_zone] = (Spark if address.startswith("sc://") else Database)(
                    address, time_zone
                )
            server = self._open[address, time_zone]
        if not (listed := server.tables()):
            raise SourceError(f"{server.address}: it holds no table that this account may see.")
        read_at = datetime.now(UTC).isoformat(timespec="microseconds")
        deadline = time.monotonic() + COUNTING_SECONDS
        return [self._counted(_table(each, server, source, read_at), deadline) for each in listed]

    def close(self) -> None:
        while self._open:
            self._open.popitem()[1].close()

    def _counted(self, table: Table, deadline: float) -> Table:
        """Only as far as is quick. A cluster's tables are never small, and each question to it takes a while."""
        if (
            not (live := table.live)
            or live.server.dialect == "spark"
            or (seconds := deadline - time.monotonic()) < 0.05
        ):
            return table
        first_rows = exp.select("1 AS one").from_(live.reference).limit(GLANCE_ROWS + 1).subquery("first_rows")
        sql = exp.select("count(*)").from_(first_rows).sql(live.server.dialect)
        try:
            count = int(live.server.fetch(sql, self._limits.model_copy(update={"timeout": seconds}))[0][0].as_py())
        except QueryError:
            return table
        return replace(table, row_count=count, is_counted=True) if count <= GLANCE_ROWS else table


def _table(listed: Listed, server: Server, source: Source, read_at: str) -> Table:
    label = table_name(listed.name if listed.is_in_default_schema else f"{listed.schema} {listed.name}")
    return Table(
        name=f"{source.name}_{label}" if source.name else label,
        label=label,
        columns=tuple(Column(*column) for column in listed.columns),
        row_count=GLANCE_ROWS,
        is_counted=False,
        origin=server.address,
        fingerprint=f"{hashlib.sha256(repr(listed.columns).encode()).hexdigest()}@{read_at}",
        storage=Live(server, listed.schema, listed.name),
        title=listed.name,
        notes=(f"{server.product} is untested, and only the SQL guard keeps queries to reading.",)
        * (not server.is_tested),
        references=listed.references,
        description=listed.description,
        column_notes=listed.column_notes,
    )
