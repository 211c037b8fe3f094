"""Where each column of a result comes from, read from its SQL."""

import re
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from decimal import Decimal, InvalidOperation
from typing import Any, Literal

import sqlglot
from sqlglot import exp
from sqlglot.errors import SqlglotError
from sqlglot.optimizer.qualify import qualify
from sqlglot.optimizer.scope import Scope, build_scope
from sqlglot.optimizer.simplify import simplify

from tallyclaw.evidence.literals import numbers_in_python
from tallyclaw.evidence.results import Result

Aggregate = Literal["count", "sum", "avg", "median", "min", "max"]

_AGGREGATES: dict[type[exp.Expr], Aggregate] = {
    exp.Count: "count",
    exp.CountIf: "count",
    exp.ApproxDistinct: "count",
    exp.Sum: "sum",
    exp.Avg: "avg",
    exp.Median: "median",
    exp.Min: "min",
    exp.Max: "max",
}
_KEEP_THEIR_VALUE = (exp.Alias, exp.Paren, exp.Cast, exp.Round, exp.Distinct, exp.Order, exp.IgnoreNulls, exp.Nullif)
_RANKS = (exp.RowNumber, exp.Rank, exp.DenseRank, exp.PercentRank, exp.CumeDist, exp.Ntile)
_HARMLESS = {Decimal(number) for number in (0, 1, 100)}


@dataclass(frozen=True)
class Origin:
    reaches_source: bool = False
    constants: frozenset[Decimal] = frozenset()
    """Numbers typed into the code that could come out as a cell."""
    columns: frozenset[str] = frozenset()
    """The source columns that it is made of."""
    conditions: frozenset[str] = frozenset()
    """The columns and texts that decide which rows it takes in."""
    aggregate: Aggregate | None = None
    summarises: bool = False
    is_group_key: bool = False
    scale: Literal["fraction", "percent"] | None = None

    def proves(self, cell: Any) -> bool:
        return self.reaches_source and not any(
            abs(abs(Decimal(str(cell))) - abs(constant)) <= abs(constant) / 10**9 for constant in self.constants
        )


@dataclass(frozen=True)
class Lineage:
    origins: tuple[Origin, ...]
    rows_reach_source: bool
    limit: int | None = None
    thresholds: frozenset[Decimal] = frozenset()
    """The numbers in its conditions and limits."""
    code: str = ""
    """Its own, and that of the results that it read."""
    tables: frozenset[str] = frozenset()
    is_computed: bool = False
    """Python had a hand in it, so its lineage cannot be proved."""


class _Unresolved(Exception):
    pass


def lineage_of(result: Result, earlier: Sequence[Result]) -> Lineage:
    by_id = {each.id: each for each in earlier}
    inputs = {
        read.name: (by_id[read.fingerprint], lineage_of(by_id[read.fingerprint], earlier))
        for read in result.reads
        if read.kind == "result" and read.fingerprint in by_id
    }
    parents = [lineage for _, lineage in inputs.values()]
    tables = frozenset(read.name for read in result.reads if read.kind == "source").union(*(p.tables for p in parents))
    code = "\n".join([result.code, *(parent.code for parent in parents)])
    if result.language != "sql":
        return _of_python(result, parents, tables)
    query = sqlglot.parse_one(result.duckdb_code, dialect="duckdb")
    try:
        origins, has_rows = _Tracer(result, inputs).trace(query.copy())
    except (_Unresolved, SqlglotError, RecursionError):
        has_rows = bool(tables) and _types_nothing_in(query) and all(_is_pure(parent) for parent in parents)
        origins = [Origin(has_rows)] * len(result.columns)
    limit = query.args.get("limit")
    return Lineage(
        tuple(origins),
        has_rows,
        int(min(_numbers(limit), default=0)) if limit else None,
        frozenset(_thresholds(query)).union(*(parent.thresholds for parent in parents)),
        code,
        tables,
        any(parent.is_computed for parent in parents),
    )


def _of_python(result: Result, parents: Sequence[Lineage], tables: frozenset[str]) -> Lineage:
    """All that can be told is that it read a source, and which numbers its statements hold."""
    reaches_source = any(read.kind == "source" for read in result.reads) or any(
        origin.reaches_source for parent in parents for origin in parent.origins
    )
    typed, thresholds = numbers_in_python(result.steps)
    typed = typed.union(*(origin.constants for parent in parents for origin in parent.origins))
    # The check looks for labels between the quotes that SQL uses.
    code = "\n".join([*result.steps, *(parent.code for parent in parents)]).replace('"', "'")
    origins = (Origin(reaches_source, typed),) * len(result.columns)
    # The number of rows in a printed line, or in the head of a table, counts nothing.
    counts_rows = reaches_source and result.row_count > 1 and not re.search(r"\b(head|tail|sample|preview)\(", code)
    return Lineage(origins, counts_rows, None, thresholds, code, tables, is_computed=True)


def typed_in_columns(result: Result, earlier: Sequence[Result]) -> frozenset[str]:
    """The numeric columns with a cell that the code typed in rather than read."""
    rows = result.rows(1000)
    return frozenset(
        column.name
        for at, (column, origin) in enumerate(zip(result.columns, lineage_of(result, earlier).origins, strict=True))
        if column.is_numeric and not all(origin.proves(row[at]) for row in rows if row[at] is not None)
    )


class _Tracer:
    def __init__(self, result: Result, inputs: dict[str, tuple[Result, Lineage]]) -> None:
        self._result = result
        self._inputs = inputs
        self._sources = {read.name for read in result.reads if read.kind == "source"}
        self._known: dict[int, list[Origin]] = {}

    def trace(self, query: exp.Expr) -> tuple[list[Origin], bool]:
        if query.find(exp.Pivot, exp.Columns) or any(each.recursive for each in query.find_all(exp.With)):
            raise _Unresolved
        for table in query.find_all(exp.Table):
            table.set("db", None)
        schema: Any = {read.name: {column.name: "UNKNOWN" for column in read.columns} for read in self._result.reads}
        root = build_scope(qualify(query, schema=schema, dialect="duckdb", validate_qualify_columns=False))
        if root is None or len(origins := self._outputs(root)) != len(self._result.columns):
            raise _Unresolved
        return origins, self._has_source_rows(root)

    def _outputs(self, scope: Scope) -> list[Origin]:
        if id(scope) not in self._known:
            self._known[id(scope)] = self._traced_outputs(scope)
        return self._known[id(scope)]

    def _traced_outputs(self, scope: Scope) -> list[Origin]:
        select = scope.expression
        if isinstance(select, exp.SetOperation):
            left, right = map(self._outputs, scope.set_operation_scopes)
            if len(left) != len(right) or select.args.get("by_name"):
                raise _Unresolved
            return [_either(pair) for pair in zip(left, right, strict=True)]
        if isinstance(select, exp.Subquery) and (inner := [*scope.derived_table_scopes, *scope.subquery_scopes]):
            return self._outputs(inner[0])
        if not isinstance(select, exp.Select) or select.is_star:
            raise _Unresolved
        origins = [self._origin(each, scope) for each in select.expressions]
        if not (select.args.get("group") or select.args.get("distinct")):
            return origins
        return [
            origin if each.find(exp.AggFunc, exp.Window) else replace(origin, is_group_key=not origin.summarises)
            for each, origin in zip(select.expressions, origins, strict=True)
        ]

    def _has_source_rows(self, scope: Scope) -> bool:
        if isinstance(scope.expression, exp.SetOperation):
            return all(map(self._has_source_rows, scope.set_operation_scopes))
        return any(self._is_from_source(source) for _, source in scope.selected_sources.values())

    def _is_from_source(self, source: exp.Table | Scope) -> bool:
        if isinstance(source, Scope):
            return self._has_source_rows(source)
        if source.name in self._inputs:
            return self._inputs[source.name][1].rows_reach_source
        return source.name in self._sources

    def _origin(self, node: exp.Expr, scope: Scope) -> Origin:
        if not node.find(exp.Column, exp.AggFunc, exp.Window, exp.Query):
            return _constant(node)
        if isinstance(node, exp.Column):
            return self._column(node, scope)
        if isinstance(node, exp.Query):
            inner = next((each for each in scope.subquery_scopes if each.expression is node.unnest()), None)
            return self._outputs(inner)[0] if inner else Origin()
        if isinstance(node, exp.Filter | exp.Window):
            origin = self._origin(node.this, scope)
            if isinstance(node.this, _RANKS):
                return Origin(self._has_source_rows(scope))
            return replace(origin, conditions=origin.conditions | _mentioned([node.args.get("expression")]))
        if isinstance(node, _KEEP_THEIR_VALUE):
            return self._origin(node.this or node.expressions[0], scope)
        if isinstance(node, exp.Case | exp.If | exp.Coalesce):
            return self._choice(node, scope)
        if isinstance(node, exp.AggFunc):
            return self._aggregate(node, scope)
        return self._computed(node, scope)

    def _column(self, column: exp.Column, scope: Scope | None) -> Origin:
        while scope and column.table not in scope.sources:
            scope = scope.parent
        if scope is None:
            raise _Unresolved
        source = scope.sources[column.table]
        if isinstance(source, Scope):
            if isinstance(source.expression, exp.Unnest | exp.Lateral):
                return _made_of([self._column(each, scope) for each in source.expression.find_all(exp.Column)])
            if not isinstance(source.expression, exp.Query):
                return Origin()
            names, origins = source.expression.named_selects, self._outputs(source)
        elif source.name in self._inputs:
            result, lineage = self._inputs[source.name]
            names, origins = [each.name.lower() for each in result.columns], list(lineage.origins)
        else:
            return Origin(source.name in self._sources, columns=frozenset([column.name]))
        if column.name not in names:
            raise _Unresolved
        return origins[names.index(column.name)]

    def _choice(self, node: exp.Expr, scope: Scope) -> Origin:
        branches = node.args.get("ifs") or ([node] if isinstance(node, exp.If) else [])
        values = [branch.args["true"] for branch in branches] or [node.this, *node.expressions]
        values += filter(None, [node.args.get("default"), node.args.get("false")])
        origin = _either([self._origin(value, scope) for value in values])
        # Zero in place of "no rows" is what a sum of nothing is.
        constants = origin.constants - {Decimal(0)} if origin.reaches_source else origin.constants
        tests = [branch.this for branch in branches]
        return replace(origin, constants=constants, conditions=origin.conditions | _mentioned(tests))

    def _aggregate(self, node: exp.Expr, scope: Scope) -> Origin:
        kind = _AGGREGATES.get(type(node))
        given = node.this if isinstance(node.this, exp.Expr) else None
        inner = self._origin(given, scope) if given else Origin()
        is_flag = inner.scale == "fraction" and not given.find(exp.Div, exp.Avg) if given else False
        is_flag = is_flag and not inner.summarises
        tallies = is_flag or (not inner.reaches_source and inner.constants and inner.constants <= _HARMLESS)
        if kind == "count" or (tallies and kind in ("sum", "avg")):
            scale: Any = ("percent" if 100 in inner.constants else "fraction") if kind == "avg" else None
            return Origin(
                self._has_source_rows(scope),
                conditions=inner.conditions | inner.columns | _mentioned([given]),
                aggregate=None if kind == "avg" else "count",
                summarises=True,
                scale=scale,
            )
        if kind == "sum" and inner.aggregate == "count":
            kind = "count"
        return replace(inner, aggregate=kind, summarises=True, is_group_key=False)

    def _computed(self, node: exp.Expr, scope: Scope) -> Origin:
        parts = [self._origin(each, scope) for each in node.iter_expressions()]
        origin = _made_of(parts)
        if _cancels_out(node, parts):
            return replace(origin, reaches_source=False)
        if isinstance(node, exp.Predicate | exp.Connector | exp.Not):
            return Origin(origin.reaches_source, conditions=_mentioned([node]), scale="fraction")
        if isinstance(node, exp.Mul | exp.Div):
            is_percent = any(part.scale == "percent" for part in parts) or (
                isinstance(node, exp.Mul) and any(part.constants == {100} and not part.reaches_source for part in parts)
            )
            is_ratio = isinstance(node, exp.Div) and parts[-1].reaches_source
            scale: Any = "percent" if is_percent else "fraction" if is_ratio else origin.scale
            return replace(origin, constants=origin.constants - _HARMLESS, scale=scale)
        if isinstance(node, exp.Add | exp.Sub | exp.Greatest | exp.Least):
            return origin
        return replace(origin, constants=origin.constants - _HARMLESS)


def _constant(node: exp.Expr) -> Origin:
    numbers = set(_numbers(node))
    with suppress(SqlglotError, ArithmeticError):
        numbers.update(_numbers(simplify(node.unalias().copy())))
    return Origin(constants=frozenset(numbers))


def _made_of(parts: Sequence[Origin]) -> Origin:
    return Origin(
        any(part.reaches_source for part in parts),
        frozenset().union(*(part.constants for part in parts)),
        frozenset().union(*(part.columns for part in parts)),
        frozenset().union(*(part.conditions for part in parts)),
        summarises=any(part.summarises for part in parts),
        scale=next((part.scale for part in parts if part.scale), None),
    )


def _either(parts: Sequence[Origin]) -> Origin:
    read = [part for part in parts if part.reaches_source]
    kinds = {part.aggregate for part in read}
    return replace(
        _made_of(parts),
        aggregate=kinds.pop() if len(kinds) == 1 else None,
        is_group_key=any(part.is_group_key for part in parts),
    )


def _cancels_out(node: exp.Expr, parts: Sequence[Origin]) -> bool:
    """`x * 0`, `x - x` and their like name a column and take nothing from it."""
    if isinstance(node, exp.Mul | exp.Pow):
        return any(0 in part.constants and not part.reaches_source and not part.conditions for part in parts)
    if isinstance(node, exp.Sub | exp.Div | exp.Mod | exp.IntDiv):
        return bool(node.this.unnest() == node.expression.unnest())
    return False


def _mentioned(tests: Iterable[exp.Expr | None]) -> frozenset[str]:
    nodes = (node for test in tests if test for node in test.find_all(exp.Column, exp.Literal))
    return frozenset(node.name for node in nodes if isinstance(node, exp.Column) or node.is_string)


def _numbers(node: exp.Expr) -> Iterable[Decimal]:
    for literal in node.find_all(exp.Literal):
        with suppress(InvalidOperation):
            if (number := Decimal(literal.name)).is_finite():
                yield number


def _thresholds(query: exp.Expr) -> Iterable[Decimal]:
    for condition in query.find_all(
        exp.Predicate, exp.Limit, exp.Offset, exp.Interval, exp.Quantile, exp.PercentileCont
    ):
        yield from _numbers(condition)


def _types_nothing_in(query: exp.Expr) -> bool:
    """For SQL that cannot be traced, such as PIVOT: with no number typed in, its cells can only have been read."""
    if query.find(exp.Values, exp.GenerateSeries, exp.Array):
        return False
    return all(
        literal.find_ancestor(exp.Where, exp.Having, exp.Limit, exp.Group, exp.Order, exp.In)
        or literal.arg_key == "decimals"
        or (isinstance(literal.parent, exp.Mul) and set(_numbers(literal)) <= _HARMLESS - {0})
        for literal in query.find_all(exp.Literal)
        if any(True for _ in _numbers(literal))
    )


def _is_pure(lineage: Lineage) -> bool:
    return lineage.rows_reach_source and not any(origin.constants for origin in lineage.origins)
