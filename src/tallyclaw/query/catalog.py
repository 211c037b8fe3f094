"""The tables of one scope, and the engine that reads them."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from tallyclaw.errors import UsageError
from tallyclaw.query.definitions import Definitions
from tallyclaw.query.engine import EnginePool
from tallyclaw.query.profile import ColumnProfile, profile_column
from tallyclaw.query.routing import Router
from tallyclaw.query.scope import aliases
from tallyclaw.query.tables import GLANCE_ROWS, Column, Table, suggest
from tallyclaw.quoting import quote_name

CLEAN = "_clean"
"""After a table's name, that of its clean copy."""


class Catalog:
    def __init__(
        self, tables: Sequence[Table], pool: EnginePool, definitions: Definitions, warnings: Sequence[str] = ()
    ) -> None:
        self.documents = tuple(table for table in tables if table.is_text)
        self.tables = tuple(table for table in tables if not table.is_text) or self.documents
        self.warnings = tuple(warnings)
        self.by_name = aliases(tables)
        self.definitions = definitions
        self._pool = pool
        self.engine = pool.engine(self.by_name, definitions.time_zone)
        self.router = Router(self.by_name, self.engine, self.names)

    def only(self, names: Sequence[str]) -> "Catalog":
        return Catalog([*dict.fromkeys(map(self.table, names))], self._pool, self.definitions)

    def with_names(self, more: Mapping[str, Table]) -> "Catalog":
        """These tables are also found under these names."""
        twins = [replace(table, name=name, alias="") for name, table in more.items()]
        tables = [*dict.fromkeys([*self.tables, *self.documents]), *twins]
        return Catalog(tables, self._pool, self.definitions, self.warnings)

    def glance(self, table: Table, column: Column) -> ColumnProfile:
        """The profile of a table's first rows."""
        return self.engine.recall(
            (table.name, "glance", column), lambda: profile_column(self.engine, table, column, first=GLANCE_ROWS)
        )

    def overlap(self, table: Table, column: Column, other: Table, key: Column) -> tuple[int, int]:
        """How many distinct values a column's first rows have, and how many of those are in another table's key."""
        sql = f"""
            SELECT count(*),
                   count(*) FILTER (value IN (SELECT {quote_name(key.name)} FROM main.{quote_name(other.name)}))
            FROM (SELECT DISTINCT {quote_name(column.name)} AS value
                  FROM (FROM main.{quote_name(table.name)} LIMIT {GLANCE_ROWS}))
            WHERE value IS NOT NULL
        """
        [(values, found)] = self.engine.recall(sql, lambda: self.engine.rows(sql))
        return values, found

    def table(self, name: str) -> Table:
        if table := self.by_name.get(name.strip('" ').lower()):
            return table
        raise UsageError(f'There is no table "{name}". {suggest(name, self.names, noun="tables")}')

    @property
    def best_tables(self) -> list[Table]:
        """For work that is given no table's name: one that has been cleaned gives way to its clean copy."""
        return [table for table in self.tables if table.name + CLEAN not in self.by_name]

    @property
    def names(self) -> list[str]:
        return [table.name for table in self.tables]
