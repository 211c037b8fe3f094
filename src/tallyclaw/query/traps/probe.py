"""A query with its names resolved, and the means to ask about the rows that its parts read."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial

from sqlglot import exp
from sqlglot.optimizer.merge_subqueries import merge_subqueries
from sqlglot.optimizer.qualify import qualify
from sqlglot.optimizer.scope import Scope, traverse_scope

from tallyclaw.query.routing import Prepared, Router
from tallyclaw.query.tables import Column

MANY_GROUPINGS = (exp.Rollup, exp.Cube, exp.GroupingSets, exp.Pivot, exp.TableSample)
"""With one of these, a row of the result no longer stands for all the rows that have its keys."""


@dataclass(frozen=True)
class Trap:
    caution: str
    """Holds no cell value, so any model may read it."""
    detail: str

    def __str__(self) -> str:
        return f"{self.caution} {self.detail}"


@dataclass(frozen=True)
class Field:
    """A column of a table, where a query names it."""

    table: str
    column: Column

    @property
    def reference(self) -> exp.Column:
        return exp.column(self.column.name, quoted=True)

    @property
    def source(self) -> exp.Table:
        return exp.table_(self.table, quoted=True)


class Resolved:
    def __init__(self, query: exp.Expr, tables: Mapping[str, Sequence[Column]]) -> None:
        self._tables = {name: {column.name.lower(): column for column in columns} for name, columns in tables.items()}
        schema: dict[str, object] = {name: dict.fromkeys(columns, "UNKNOWN") for name, columns in self._tables.items()}
        query = query.copy()
        for table in query.find_all(exp.Table):
            table.set("db", None)
        query = qualify(query, schema=schema, dialect="duckdb", validate_qualify_columns=False)
        # Flattened, so that a join in a CTE and a sum outside it are seen together.
        self.query = merge_subqueries(query) if query.find(exp.CTE, exp.Subquery) else query
        self.scopes = [scope for scope in traverse_scope(self.query) if isinstance(scope.expression, exp.Select)]

    def field(self, node: exp.Expr, scope: Scope) -> Field | None:
        source = scope.sources.get(node.table) if isinstance(node, exp.Column) else None
        column = self._tables.get(source.name, {}).get(node.name.lower()) if isinstance(source, exp.Table) else None
        return Field(source.name, column) if isinstance(source, exp.Table) and column else None

    def columns_of(self, table: str) -> list[Column]:
        return list(self._tables[table].values())

    def rows_behind(self, scope: Scope, *values: exp.Expr) -> exp.Select:
        """Selects from the rows that a part's joins and WHERE let through."""
        select = scope.expression
        kept = {key: select.args[key] for key in ("from_", "joins", "laterals", "where") if select.args.get(key)}
        ctes = select.args.get("with_") or self.query.args.get("with_")
        copies = {
            key: [each.copy() for each in part] if isinstance(part, list) else part.copy() for key, part in kept.items()
        }
        return exp.Select(expressions=[value.copy() for value in values], with_=ctes and ctes.copy(), **copies)


class Probe(Resolved):
    def __init__(self, prepared: Prepared, router: Router) -> None:
        super().__init__(prepared.statement.tree, prepared.columns)
        self.is_local = not prepared.statement.server
        self.recall = router.recall
        self.run = partial(router.rows, like=prepared)


def aggregates_in(scope: Scope, *kinds: type[exp.AggFunc]) -> Iterator[exp.AggFunc]:
    """Those that every row counts towards, as it does not with DISTINCT."""
    for call in scope.find_all(*kinds):
        if not isinstance(call.parent, exp.Window) and not call.find(exp.Distinct, exp.Select):
            yield call


def group_keys(scope: Scope) -> list[exp.Expr]:
    group = scope.expression.args.get("group")
    if group and group.args.get("all"):
        return [each.unalias() for each in scope.expression.expressions if not each.find(exp.AggFunc, exp.Window)]
    return list(group.expressions) if group else []


def as_written(node: exp.Expr) -> str:
    """Without the quotes and table names that resolving added."""
    bare = node.copy().transform(lambda each: exp.column(each.name) if isinstance(each, exp.Column) else each)
    return bare.sql("duckdb", normalize_functions="lower")[:80]


def count(value: exp.Expr | None = None) -> exp.Count:
    return exp.Count(this=value.copy() if value else exp.Star())
