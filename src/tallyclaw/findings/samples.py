"""The rows that a result summed up, found from its own query, so that no other claim can be tested in its place."""

from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import sqlglot
from sqlglot import exp
from sqlglot.errors import SqlglotError

from tallyclaw.errors import QueryError
from tallyclaw.evidence.record import Evidence
from tallyclaw.evidence.results import Result
from tallyclaw.query.traps.probe import MANY_GROUPINGS, Resolved, group_keys

MOST_SEGMENTS = 12
MOST_SPLITS = 15
_STATISTICS: dict[type[exp.Expr], str] = {
    exp.Avg: "mean",
    exp.Sum: "sum",
    exp.Median: "median",
    exp.Count: "count",
    exp.Corr: "correlation",
}


class NotPlain(Exception):
    pass


@dataclass(frozen=True)
class Sample:
    rows: Any
    """An Arrow table of `measure`, `along` for a correlation, each `key N`, and each `split N`."""
    statistic: str
    column: int
    """Of the result."""
    keys: tuple[int, ...]
    splits: tuple[str, ...]
    """The names of the columns that the rows could be split by."""
    places: int | None
    """To which the query rounded it."""


def sample_of(result: Result, preferred: str | None, evidence: Evidence) -> Sample:
    """Of the `preferred` column, or else of the first mean, or else of any plain statistic."""
    select, scope, resolved = _resolved(result)
    shown, keys = [each.unalias() for each in select.expressions], group_keys(scope)
    plain = {at: call for at, each in enumerate(shown) if type(call := _unwrapped(each)) in _STATISTICS}
    plain = {at: call for at, call in plain.items() if not isinstance(call.this, exp.Distinct)}
    if not plain or any(key not in shown for key in keys):
        raise NotPlain("its query shows no plain mean, sum, median, count or correlation by its groups")
    at = min(
        plain, key=lambda at: (result.columns[at].name != preferred, not isinstance(plain[at], exp.Avg | exp.Corr))
    )
    call, splits = plain[at], _splits(select, [*keys, *plain[at].find_all(exp.Column)], evidence)
    is_counted = isinstance(call, exp.Count)
    given = exp.Literal.number(1) if isinstance(call.this, exp.Star | None) else call.this.copy()
    measure = (
        exp.func("IF", exp.paren(given).is_(exp.null()), exp.null(), exp.Literal.number(1)) if is_counted else given
    )
    numbers = {"measure": measure} | ({"along": call.expression.copy()} if isinstance(call, exp.Corr) else {})
    columns = [
        *(exp.alias_(exp.cast(each, "DOUBLE"), name) for name, each in numbers.items()),
        *(exp.alias_(key.copy(), f"key {number}", quoted=True) for number, key in enumerate(keys)),
        *(exp.alias_(split, f"split {number}", quoted=True) for number, split in enumerate(splits)),
    ]
    digits = shown[at].args.get("decimals") or exp.Literal.number(0) if isinstance(shown[at], exp.Round) else None
    return Sample(
        _fetched(resolved.rows_behind(scope, *columns), evidence),
        _STATISTICS[type(call)],
        at,
        tuple(shown.index(key) for key in keys),
        tuple(split.name for split in splits),
        int(digits.name) if digits and digits.is_int else None,
    )


def _resolved(result: Result) -> tuple[exp.Select, Any, Resolved]:
    if result.language != "sql":
        raise NotPlain("it comes from Python")
    try:
        tree = sqlglot.parse_one(result.duckdb_code, dialect="duckdb")
        resolved = Resolved(tree, {read.name: read.columns for read in result.reads})
    except (SqlglotError, RecursionError) as error:
        raise NotPlain("its query cannot be taken apart") from error
    select = resolved.query
    if (
        not isinstance(select, exp.Select)
        or len(select.expressions) != len(result.columns)
        or select.find(*MANY_GROUPINGS)
    ):
        raise NotPlain("its query is not one SELECT with one grouping")
    return select, resolved.scopes[-1], resolved


def _unwrapped(node: exp.Expr) -> exp.Expr:
    return _unwrapped(node.this) if isinstance(node, exp.Round | exp.Paren) else node


def _splits(select: exp.Select, taken: list[exp.Expr], evidence: Evidence) -> list[exp.Column]:
    catalog, used = evidence.catalog, {column.name.lower() for each in taken for column in each.find_all(exp.Column)}
    read = (
        each for each in select.find_all(exp.Table) if each.parent_select is select and each.name in catalog.by_name
    )
    return [
        exp.column(column.name, source.alias_or_name, quoted=True)
        for source in read
        for table in [catalog.by_name[source.name]]
        for column in table.columns[:60]
        if column.name.lower() not in used and not column.is_temporal
        if 1 < catalog.glance(table, column).distinct <= MOST_SEGMENTS
    ][:MOST_SPLITS]


def _fetched(query: exp.Select, evidence: Evidence) -> Any:
    import pyarrow.ipc

    with TemporaryDirectory() as folder:
        try:
            record = evidence.write(
                evidence.translated(query.sql("duckdb")), file := Path(folder, "rows.arrow"), finds_traps=False
            )
        except QueryError as error:
            raise NotPlain("its rows cannot be fetched as numbers") from error
        if record["truncated"]:
            raise NotPlain("it sums up more rows than can be fetched (the setting query.max_rows)")
        return pyarrow.ipc.open_file(file.read_bytes()).read_all()
