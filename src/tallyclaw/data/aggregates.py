"""What a model sees under `aggregates`: counts, sums and averages over enough rows, with their labels."""

from sqlglot import exp

from tallyclaw.errors import QueryError
from tallyclaw.evidence.results import Result
from tallyclaw.query.arrow import Row
from tallyclaw.query.guard import parse_query
from tallyclaw.query.routing import Router

FEWEST_ROWS = 5
HIDDEN = "(withheld)"

_SHAREABLE = (exp.Count, exp.CountIf, exp.Sum, exp.Avg)
_MULTIPLIES_ROWS = (exp.Values, exp.Unnest, exp.Explode, exp.Lateral, exp.SetOperation, exp.Pivot, exp.Window)


def shareable_rows(result: Result, router: Router, limit: int) -> list[Row] | None:
    """Runs the query again with a count of the rows behind each cell. None if nothing of it may be shown."""
    query = parse_query(result.duckdb_code) if result.language == "sql" else None
    if not isinstance(query, exp.Select) or not _is_plain_summary(query, result):
        return None
    width = len(query.expressions)
    supports = [_support(each) for each in query.expressions]
    shadow = query.select(*(support.as_(f"tallyclaw_support_{at}") for at, support in enumerate(supports)))
    try:
        rows = router.all_rows((shadow if shadow.args.get("limit") else shadow.limit(limit)).sql("duckdb"))[:limit]
    except QueryError:
        return None
    return [
        tuple(
            cell if support >= FEWEST_ROWS else HIDDEN for cell, support in zip(row[:width], row[width:], strict=True)
        )
        for row in rows
    ]


def _is_plain_summary(query: exp.Select, result: Result) -> bool:
    """Not if a row could be counted several times, and so pass for a group."""
    tables = [table.name.lower() for table in query.find_all(exp.Table)]
    return (
        len(query.expressions) == len(result.columns)
        and all(read.kind == "source" for read in result.reads)
        and all(tables)
        and len(set(tables)) == len(tables)
        and not query.find(*_MULTIPLIES_ROWS, exp.Columns)
        and not query.is_star
        and all(_joins_on_keys(join) for join in query.find_all(exp.Join))
        and bool(query.args.get("group") or any(each.find(*_SHAREABLE) for each in query.expressions))
    )


def _joins_on_keys(join: exp.Join) -> bool:
    on = join.args.get("on")
    if on is None:
        return bool(join.args.get("using"))
    tests = on.flatten() if isinstance(on, exp.And) else [on.unnest()]
    return any(
        isinstance(test, exp.EQ)
        and len({side.table for side in test.iter_expressions() if isinstance(side, exp.Column)}) == 2
        for test in tests
    )


def _support(column: exp.Expr) -> exp.Expr:
    """The fewest rows that any part of a cell rests on."""
    aggregates = list(column.find_all(exp.AggFunc))
    # A function that sqlglot does not know may be an aggregate that gives a cell away.
    if column.find(exp.Query, exp.Anonymous) or not all(isinstance(each, _SHAREABLE) for each in aggregates):
        return exp.Literal.number(0)
    return exp.func("least", exp.Count(this=exp.Star()), *map(_contributors, aggregates), dialect="duckdb")


def _contributors(aggregate: exp.Expr) -> exp.Expr:
    given = aggregate.this.expressions[0] if isinstance(aggregate.this, exp.Distinct) else aggregate.this
    if given is None or isinstance(given, exp.Star):
        count: exp.Expr = exp.Count(this=exp.Star())
    elif isinstance(given, exp.Column) or isinstance(aggregate, exp.Count):
        count = exp.Count(this=given.copy())
    else:
        # `sum(CASE WHEN id = 7 THEN pay ELSE 0 END)` rests on one row.
        count = exp.Count(this=exp.Nullif(this=exp.cast(given.copy(), "DOUBLE"), expression=exp.Literal.number(0)))
    if isinstance(aggregate.parent, exp.Filter):
        return exp.Filter(this=count, expression=aggregate.parent.expression.copy())
    return count
