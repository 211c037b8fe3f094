"""The rows that went into one cell of a plain aggregate."""

from collections.abc import Iterator

import sqlglot
from sqlglot import exp
from sqlglot.errors import SqlglotError

from tallyclaw.errors import Conflict
from tallyclaw.evidence.results import Result
from tallyclaw.query.arrow import Row
from tallyclaw.query.catalog import Catalog
from tallyclaw.query.traps.probe import MANY_GROUPINGS, Resolved, group_keys

_NOT_PLAIN = (exp.Window, exp.Subquery, exp.Select)


def rows_behind(result: Result, row: Row, column: int) -> exp.Select | None:
    """The query for them. None unless the cell sums up one group of one SELECT, whose keys the result shows."""
    if result.language != "sql":
        return None
    try:
        tree = sqlglot.parse_one(result.duckdb_code, dialect="duckdb")
        probe = Resolved(tree, {read.name: read.columns for read in result.reads})
    except (SqlglotError, RecursionError):
        return None
    select = probe.query
    if not isinstance(select, exp.Select) or len(select.expressions) != len(row) or select.find(*MANY_GROUPINGS):
        return None
    scope, shown = probe.scopes[-1], [each.unalias() for each in select.expressions]
    keys = group_keys(scope)
    calls = list(shown[column].find_all(exp.AggFunc))
    if not calls or shown[column].find(*_NOT_PLAIN) or not result.reads or any(key not in shown for key in keys):
        return None
    conditions = [_equals(key, row[at := shown.index(key)], result.columns[at].type) for key in keys]
    return probe.rows_behind(scope, exp.Star()).where(*conditions, *_shared_filter(calls))


def check_unchanged(result: Result, catalog: Catalog) -> None:
    """Rows of a newer file would not add up to the figure."""
    for read in (read for read in result.reads if read.kind == "source"):
        table = catalog.by_name.get(read.name)
        if table is None or (not table.live and (table.fingerprint, table.columns) != (read.fingerprint, read.columns)):
            raise Conflict(f"{read.name} has changed since this query ran, so its rows are no longer these. Ask again.")


def _equals(key: exp.Expr, value: object, kind: str) -> exp.Expr:
    if value is None:
        return exp.Is(this=exp.paren(key.copy()), expression=exp.Null())
    literal = exp.Literal.string(str(value))
    side = key.copy() if isinstance(key, exp.Column | exp.Func) else exp.paren(key.copy())
    return exp.EQ(this=side, expression=literal if kind == "VARCHAR" else exp.cast(literal, kind, dialect="duckdb"))


def _shared_filter(calls: list[exp.AggFunc]) -> Iterator[exp.Expr]:
    """A share has a filter above the line and none below it, and rests on all of the rows."""
    filters = {call.parent.expression.this if isinstance(call.parent, exp.Filter) else None for call in calls}
    if len(filters) == 1 and (only := filters.pop()) is not None:
        yield only.copy()
