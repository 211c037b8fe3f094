"""Where a query runs: here, on the one server that has all of its tables, or here over what servers send."""

from collections.abc import Callable, Collection, Hashable, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

from sqlglot import exp
from sqlglot.errors import SqlglotError

from tallyclaw.query.arrow import Row, rows_of
from tallyclaw.query.engine import Beside, Engine, Written
from tallyclaw.query.exactness import run_exactly
from tallyclaw.query.guard import Refused, name_of, parse_query, source_tables, tables_read, unknown_functions
from tallyclaw.query.live.server import Server
from tallyclaw.query.tables import Column, Live, Table

if TYPE_CHECKING:
    import pyarrow

T = TypeVar("T")


@dataclass(frozen=True)
class Statement:
    """A query that the guard has let through."""

    code: str
    tree: exp.Expr
    names: list[str]
    """What it reads."""
    server: Server | None = None
    """Set if all of it runs there."""

    @property
    def dialect(self) -> str:
        return self.server.dialect if self.server else "duckdb"


@dataclass(frozen=True)
class Prepared:
    """A statement whose parts from servers have arrived, so that it can be run, and asked about, again."""

    statement: Statement
    beside: Beside = field(default_factory=dict)
    columns: Mapping[str, tuple[Column, ...]] = field(default_factory=dict)
    """Of each table that it reads."""


class Router:
    def __init__(self, tables: Mapping[str, Table], engine: Engine, offered: Collection[str]) -> None:
        self._tables = tables
        self._engine = engine
        self._offered = offered
        self.servers = list({table.live.server: None for table in tables.values() if table.live})

    def statement(self, sql: str, results: Collection[str] = (), *, is_duckdb: bool = False) -> Statement:
        """It is read in a server's dialect if all of its tables are there, and else in DuckDB's."""
        refusals = []
        for dialect in dict.fromkeys([*(server.dialect for server in self.servers if not is_duckdb), "duckdb"]):
            try:
                tree = parse_query(sql, dialect)
                names = tables_read(tree, {*self._tables, *results}, offered=[*self._offered, *results])
            except Refused as refusal:
                refusals.append(refusal)
                continue
            server = self._server_of(names)
            if server and (is_duckdb or server.dialect == dialect):
                return Statement(sql, self._with_plain_names(tree), [*map(self._plain, names)], server)
            if dialect == "duckdb" and not server:
                return Statement(sql, self._with_plain_names(tree), [*map(self._plain, names)])
        raise refusals[0]

    def statement_here(self, sql: str, results: Collection[str]) -> Statement:
        """For our own SQL that only DuckDB can run. Servers just send their rows."""
        return replace(self.statement(sql, results, is_duckdb=True), server=None)

    def translated(self, sql: str, results: Collection[str] = ()) -> str:
        """DuckDB's SQL, in the dialect of wherever it would run."""
        if not self.servers:
            return sql
        statement = self.statement(sql, results, is_duckdb=True)
        return statement.tree.sql(statement.dialect) if statement.server else sql

    def prepared(self, statement: Statement, results: Mapping[str, tuple[Path, tuple[Column, ...]]]) -> Prepared:
        columns = {
            name: results[name][1] if name in results else self._tables[name].columns for name in statement.names
        }
        beside: dict[str, Path | pyarrow.Table] = {name: path for name, (path, _) in results.items()}
        if statement.server or not any(self._server_of([name]) for name in statement.names):
            return Prepared(statement, beside, columns)
        tree = statement.tree.copy()
        fetched = self._fetch_parts(tree)
        columns |= {name: self._engine.columns_of(rows) for name, rows in fetched.items()}
        return Prepared(Statement(tree.sql("duckdb"), tree, statement.names), beside | fetched, columns)

    def write(self, prepared: Prepared, target: Path) -> Written:
        statement = prepared.statement
        if statement.server:
            return self._engine.write(
                "FROM answer", target, beside={"answer": self._fetch(statement.tree, statement.server)}
            )
        columns = [column for each in prepared.columns.values() for column in each]
        return run_exactly(
            statement.code, statement.tree, columns, lambda sql: self._engine.write(sql, target, beside=prepared.beside)
        )

    def rows(self, tree: exp.Expr, like: Prepared) -> list[Row]:
        """For our own small queries about another, over the very rows that it read."""
        if server := like.statement.server:
            return list(rows_of(self._fetch(tree, server)))
        return self._engine.rows(tree.sql("duckdb"), beside=like.beside)

    def recall(self, table: str, question: Hashable, work_out: Callable[[], T]) -> T:
        """A fact about a whole table. That of an imported one is worked out once, for every chat."""
        if table not in self._tables or self._tables[table].live:
            return work_out()
        return self._engine.recall((table, question), work_out)

    def all_rows(self, sql: str) -> list[Row]:
        """For our own queries in DuckDB's SQL, where a server's first rows would not do."""
        prepared = self.prepared(self.statement(sql, is_duckdb=True), {})
        return self.rows(prepared.statement.tree, prepared)

    def _server_of(self, names: Collection[str]) -> Server | None:
        lives = [self._tables[name].live if name in self._tables else None for name in names]
        servers = {live.server if live else None for live in lives}
        return servers.pop() if len(servers) == 1 else None

    def _plain(self, name: str) -> str:
        return self._tables[name].name if "." in name and name in self._tables else name

    def _with_plain_names(self, tree: exp.Expr) -> exp.Expr:
        """`sales.orders` becomes `sales_orders AS orders`, so that all that follows knows one kind of name."""
        for table in source_tables(tree):
            if "." in (name := name_of(table)):
                _rename(table, exp.table_(self._plain(name), quoted=True))
        return tree

    def _fetch(self, tree: exp.Expr, server: Server) -> "pyarrow.Table":
        """The server gets the SQL as we write it from the parsed query, so it runs only what the guard saw."""
        tree = tree.copy()
        spellings: dict[str, set[str]] = {}
        for table in source_tables(tree):
            known = self._tables[name_of(table)]
            assert isinstance(known.storage, Live)
            _rename(table, known.storage.reference)
            for column in known.columns:
                spellings.setdefault(column.name.lower(), set()).add(column.name)
        for identifier in tree.find_all(exp.Identifier) if server.dialect == "postgres" else ():
            # Names ignore case everywhere else, and so they do here.
            is_of_a_table = isinstance(identifier.parent, exp.Table | exp.TableAlias) or identifier.arg_key == "table"
            if not is_of_a_table and len(found := spellings.get(identifier.name.lower(), ())) == 1:
                identifier.replace(exp.to_identifier(min(found), quoted=True))
        try:
            sql = tree.sql(server.dialect, comments=False)
        except SqlglotError as error:
            raise Refused(f"The query cannot be written for {server.product}: {error}.") from error
        return server.fetch(sql, self._engine.limits, functions=unknown_functions(tree))

    def _fetch_parts(self, tree: exp.Expr) -> dict[str, "pyarrow.Table"]:
        """A subquery on one server runs there whole. Of any other live table, the columns named are fetched."""
        fetched: dict[str, pyarrow.Table] = {}
        for part in list(tree.find_all(exp.CTE, exp.Subquery)):
            if part.root() is tree and part.alias and (server := self._server_for(part.this)):
                fetched[name := f"fetched_{len(fetched) + 1}"] = self._whole(part.this, server)
                part.this.replace(exp.select("*").from_(name))
        named = {each.name.lower() for each in tree.find_all(exp.Identifier)}
        takes_all = any(
            not isinstance(star.parent, exp.Count) for star in tree.find_all(exp.Star, exp.Columns, exp.Pivot)
        )
        for name in {name_of(table) for table in source_tables(tree)} - {*fetched}:
            if server := self._server_of([name]):
                columns = self._tables[name].columns
                wanted = [each for each in columns if takes_all or each.name.lower() in named] or columns[:1]
                query = exp.select(*(exp.column(each.name, quoted=True) for each in wanted)).from_(
                    exp.table_(name, quoted=True)
                )
                fetched[name] = self._whole(query, server)
        return fetched

    def _server_for(self, query: exp.Expr) -> Server | None:
        """Not if it reads a CTE from outside itself, or a row of the query around it."""
        own = source_tables(query.copy())
        is_lateral = query.find_ancestor(exp.Lateral) is not None
        return None if is_lateral or len(own) != len(source_tables(query)) else self._server_of({*map(name_of, own)})

    def _whole(self, query: exp.Expr, server: Server) -> "pyarrow.Table":
        rows, most = self._fetch(query, server), self._engine.limits.max_rows
        if len(rows) > most:
            raise Refused(
                f"More than {most:,} rows would have to come from {server.product} (the setting query.max_rows). "
                "Filter or group them in a WITH clause, which runs there."
            )
        return rows


def _rename(table: exp.Table, reference: exp.Table) -> None:
    """Its columns may be written with its old name in front."""
    if not table.alias:
        table.set("alias", exp.TableAlias(this=table.this.copy()))
    table.set("this", reference.this)
    table.set("db", reference.args.get("db"))
