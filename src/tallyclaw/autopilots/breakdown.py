"""Whether a figure adds up over rows, and if so, what each segment of those rows gives to it."""

import hashlib
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass

import sqlglot
from sqlglot import exp
from sqlglot.errors import SqlglotError
from sqlglot.optimizer.scope import Scope

from tallyclaw.autopilots.segments import Parts
from tallyclaw.errors import TallyclawError
from tallyclaw.evidence.cells import is_quantity
from tallyclaw.evidence.passages import as_label, as_number
from tallyclaw.evidence.record import Evidence
from tallyclaw.evidence.results import Result
from tallyclaw.query.catalog import Catalog
from tallyclaw.query.guard import source_tables
from tallyclaw.query.tables import Column
from tallyclaw.query.traps.probe import MANY_GROUPINGS, Resolved, group_keys

MOST_DIMENSIONS = 6
MOST_SEGMENTS = 200
MOST_COLUMNS_TRIED = 40
MOST_ROWS = 20_000
"""Of one breakdown."""
_LEAVE_OUT_GROUPS = ("limit", "offset", "having", "qualify", "distinct")


@dataclass(frozen=True)
class Aggregate:
    """A column of a result, traced to the SELECT that sums it up."""

    query: Resolved
    scope: Scope
    value: exp.Expr
    """Before it is rounded."""
    keys: tuple[exp.Expr, ...]
    """What the result's labels are, in their order."""
    rounding: float
    """How far a cell may lie from `value`."""
    is_whole: bool
    """The result has every group."""

    @property
    def adds_up(self) -> bool:
        return _adds_up(self.value)

    @property
    def meaning(self) -> str:
        """The same for the same measure of the same rows, whatever a query calls it."""
        sql = self.query.rows_behind(self.scope, *self.keys, self.value).sql("duckdb", comments=False)
        return hashlib.sha256(sql.encode()).hexdigest()[:16]


def aggregates_of(result: Result, labels: Sequence[int], known: Mapping[str, Result]) -> dict[int, Aggregate]:
    """By their columns' places. `labels` are the places of those that name its rows."""
    tables: dict[str, Sequence[Column]] = {}
    with suppress(SqlglotError, RecursionError, _NotSql):
        query = Resolved(_whole_query(result, known, tables), tables)
        if query.query.find(*MANY_GROUPINGS) or not isinstance(query.query, exp.Select):
            return {}
        shown = [each.unalias() for each in query.query.expressions]
        if len(shown) == len(result.columns):
            keys = [shown[at] for at in labels]
            traced = {at: _traced(query, each, keys) for at, each in enumerate(shown) if at not in labels}
            return {at: each for at, each in traced.items() if each}
    return {}


def broken_down(
    aggregates: Sequence[Aggregate], names: Sequence[str], evidence: Evidence
) -> list[dict[str, dict[str, Parts]]]:
    """For each of these, which are of one SELECT: by column, then by row, the segments. `names` are the labels'."""
    first, found = aggregates[0], [dict[str, dict[str, Parts]]() for _ in aggregates]
    for name, dimension in _dimensions(first, evidence.catalog):
        groups = [*first.keys, dimension]
        values = [*groups, *(each.value for each in aggregates)]
        select = first.query.rows_behind(first.scope, *(each.copy().as_(f"c{at}") for at, each in enumerate(values)))
        try:
            _, rows = evidence.peek(select.group_by(*(each.copy() for each in groups)).limit(MOST_ROWS + 1))
        except (TallyclawError, SqlglotError):
            continue
        for row in rows if len(rows) <= MOST_ROWS else ():
            label, segment = row_label(row, names), as_label(row[len(names)], name)
            for of_one, cell in zip(found, row[len(groups) :], strict=True):
                parts = of_one.setdefault(name, {}).setdefault(label, {})
                parts[segment] = parts.get(segment, 0) + float(as_number(cell) or 0)
    return found


def row_label(cells: Sequence[object], names: Sequence[str]) -> str:
    return ", ".join(map(as_label, cells, names))


class _NotSql(Exception):
    pass


def _whole_query(result: Result, known: Mapping[str, Result], tables: dict[str, Sequence[Column]]) -> exp.Expr:
    """With the query of each result that it reads in that one's place. The sources' columns go into `tables`."""
    if result.language != "sql" or result.truncated:
        raise _NotSql
    tree = sqlglot.parse_one(result.duckdb_code, dialect="duckdb")
    tables |= {read.name: read.columns for read in result.reads if read.kind == "source"}
    inputs = {read.name: known[read.fingerprint] for read in result.reads if read.kind == "result"}
    for table in source_tables(tree):
        if earlier := inputs.get(table.name.lower()):
            alias = table.args.get("alias") or exp.TableAlias(this=table.this)
            table.replace(exp.Subquery(this=_whole_query(earlier, known, tables), alias=alias))
    return tree


def _traced(query: Resolved, value: exp.Expr, keys: Sequence[exp.Expr]) -> Aggregate | None:
    """Down through the SELECTs that only pick some rows of another, as "the first of a ranking" does."""
    scope, rounding, is_whole = query.scopes[-1], 0.0, True
    while True:
        select = scope.expression
        value, lost = _unrounded(value)
        rounding += lost
        is_whole = is_whole and not any(map(select.args.get, _LEAVE_OUT_GROUPS))
        if value.find(exp.AggFunc):
            is_plain = {*group_keys(scope)} == {*keys} and not value.find(exp.Window, exp.Select)
            return Aggregate(query, scope, value, (*keys,), rounding, is_whole) if is_plain else None
        inner = [source for _, source in scope.selected_sources.values()]
        if len(inner) != 1 or not isinstance(inner[0], Scope) or not isinstance(inner[0].expression, exp.Select):
            return None
        own = {each.alias_or_name: each.unalias() for each in inner[0].expression.expressions}
        if not all(isinstance(each, exp.Column) and each.name in own for each in (value, *keys)):
            return None
        is_whole = is_whole and not (select.args.get("where") or select.args.get("group"))
        scope, value, keys = inner[0], own[value.name], [own[each.name] for each in keys]


def _unrounded(value: exp.Expr) -> tuple[exp.Expr, float]:
    """With the most that rounding took from it or added."""
    if isinstance(value, exp.Round) and (places := value.args.get("decimals") or exp.Literal.number(0)).is_int:
        lost = 0.5 * 10.0 ** -min(max(int(places.to_py()), -30), 30)
    elif isinstance(value, exp.Cast) and value.to.is_type(*exp.DataType.NUMERIC_TYPES):
        digits = [each.name for each in value.to.expressions]
        scale = int(digits[1]) if len(digits) > 1 else 0
        lost = 0 if value.to.is_type("double") else 0.5 * 10.0**-scale
    elif isinstance(value, exp.Paren):
        lost = 0
    else:
        return value, 0
    inner, more = _unrounded(value.this)
    return inner, lost + more


def _adds_up(value: exp.Expr) -> bool:
    """Sums and counts do, and so do their sums, differences and multiples. Means, ratios and distinct counts don't."""
    match value:
        case exp.Sum() | exp.Count() | exp.CountIf():
            return not value.find(exp.Distinct)
        case exp.Paren() | exp.Neg() | exp.Filter():
            return _adds_up(value.this)
        case exp.Cast():
            return value.to.is_type("double") and _adds_up(value.this)
        case exp.Coalesce():
            return _adds_up(value.this) and all(each.is_number and not each.to_py() for each in value.expressions)
        case exp.Add() | exp.Sub():
            return _adds_up(value.left) and _adds_up(value.right)
        case exp.Mul() if value.left.is_number:
            return _adds_up(value.right)
        case exp.Mul() | exp.Div():
            return value.right.is_number and _adds_up(value.left)
    return False


def _dimensions(aggregate: Aggregate, catalog: Catalog) -> list[tuple[str, exp.Expr]]:
    """Columns with a few values that repeat. One that tells every row or file apart is used only if there is none."""
    found = {name: (column, is_usual) for name, column, is_usual in reversed([*_categories(aggregate, catalog)])}
    usual = [(name, column) for name, (column, is_usual) in reversed(found.items()) if is_usual]
    return (usual or [(name, column) for name, (column, _) in reversed(found.items())])[:MOST_DIMENSIONS]


def _categories(aggregate: Aggregate, catalog: Catalog) -> Iterator[tuple[str, exp.Expr, bool]]:
    for alias, (_, source) in aggregate.scope.selected_sources.items():
        if not isinstance(source, exp.Table) or not (table := catalog.by_name.get(source.name)):
            continue
        for column in [each for each in table.columns if _names_a_kind(each)][:MOST_COLUMNS_TRIED]:
            reference = exp.column(column.name.lower(), alias, quoted=True)
            if reference in aggregate.keys:
                continue
            with suppress(TallyclawError):
                if 0 < (distinct := catalog.glance(table, column).distinct) <= MOST_SEGMENTS:
                    names_a_file = bool(table.parts) and column == table.columns[-1]
                    yield column.name, reference, distinct < table.row_count and not names_a_file


def _names_a_kind(column: Column) -> bool:
    return column.is_text or column.type == "BOOLEAN" or (column.is_numeric and not is_quantity(column.name))
