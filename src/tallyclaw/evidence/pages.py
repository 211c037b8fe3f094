"""Rows a page at a time: of a result, or of a query that is only looked at and leaves no result."""

from dataclasses import dataclass

from sqlglot import exp

from tallyclaw.errors import UsageError
from tallyclaw.evidence.record import Evidence
from tallyclaw.evidence.results import Result
from tallyclaw.query.arrow import Row
from tallyclaw.query.engine import Engine
from tallyclaw.query.tables import Column


@dataclass(frozen=True)
class Paging:
    offset: int = 0
    limit: int = 25
    sort: int | None = None
    """A column, counted from 0."""
    descending: bool = False


@dataclass(frozen=True)
class Page:
    columns: tuple[Column, ...]
    rows: list[Row]
    places: list[int]
    """Where each row of a result stands before sorting."""
    total: int


def page_of_result(engine: Engine, result: Result, paging: Paging) -> Page:
    order = ""
    if paging.sort is not None:
        if paging.sort >= len(result.columns):
            raise UsageError(f"The result has only {len(result.columns)} columns to sort by.")
        order = f"ORDER BY {paging.sort + 2} {'DESC' if paging.descending else 'ASC'} NULLS LAST, 1"
    sql = f"SELECT row_number() OVER () - 1, * FROM result {order} LIMIT {paging.limit} OFFSET {paging.offset}"
    rows = engine.rows(sql, beside={"result": result.path})
    return Page(result.columns, [row[1:] for row in rows], [row[0] for row in rows], result.row_count)


def page_of_query(evidence: Evidence, query: exp.Select, paging: Paging) -> Page:
    """For a query with no grouping, order or limit of its own."""
    [(total,)] = evidence.peek(query.select("count(*)", append=False))[1]
    if paging.sort is not None:
        query = query.order_by(f"{paging.sort + 1} {'DESC' if paging.descending else 'ASC'}", dialect="duckdb")
    columns, rows = evidence.peek(query.limit(paging.limit).offset(paging.offset))
    return Page(columns, rows, [*range(paging.offset, paging.offset + len(rows))], total)
