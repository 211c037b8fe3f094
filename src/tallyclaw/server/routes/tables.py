"""Looking into a dataset's table: its rows, its profile, and the file's own rows."""

from pathlib import Path

from fastapi import APIRouter, Request
from sqlglot import exp

from tallyclaw.data.remarks import remarks_on
from tallyclaw.evidence.cells import show_cell
from tallyclaw.evidence.pages import page_of_query
from tallyclaw.query.findings import ColumnFindings, examine
from tallyclaw.server.routes.results import Paged
from tallyclaw.server.services import Given, View, while_wanted
from tallyclaw.server.views import ColumnView, PageView
from tallyclaw.sources.raw import raw_rows

MOST_PROFILED = 100

router = APIRouter(tags=["datasets"])


class Count(View):
    label: str
    rows: int


class ColumnProfile(View):
    column: ColumnView
    blanks: int
    distinct: int
    minimum: str
    median: str
    maximum: str
    bins: list[int]
    """Rows in each of ten equal steps, outliers aside."""
    outliers: int
    common: list[Count]


class Profile(View):
    columns: list[ColumnProfile]
    """The first 100."""
    remarks: list[str]


class RawRow(View):
    number: int
    cells: list[str]


class Raw(View):
    file_name: str
    rows: list[RawRow]
    """The first 200. None for a database, and for a format with types of its own."""


@router.get("/datasets/{dataset_id}/tables/{name}/rows")
async def table_rows(dataset_id: str, name: str, paging: Paged, services: Given, request: Request) -> PageView:
    def look() -> PageView:
        catalog = services.app.catalog([services.shelf.get(dataset_id)])
        query = exp.select("*").from_(exp.table_(catalog.table(name).name, quoted=True))
        return PageView.of(page_of_query(services.app.evidence(catalog), query, paging))

    return await while_wanted(request, look)


@router.get("/datasets/{dataset_id}/tables/{name}/profile")
async def table_profile(dataset_id: str, name: str, services: Given, request: Request) -> Profile:
    def look() -> Profile:
        catalog = services.app.catalog([services.shelf.get(dataset_id)])
        table = catalog.table(name)
        findings = examine(catalog.engine, table, table.columns[:MOST_PROFILED])
        return Profile(columns=[*map(_column, findings.columns)], remarks=remarks_on(table, findings))

    return await while_wanted(request, look)


@router.get("/datasets/{dataset_id}/tables/{name}/raw")
async def table_raw(dataset_id: str, name: str, services: Given, request: Request) -> Raw:
    """Of a stack, the first file or sheet."""

    def look() -> Raw:
        source = services.shelf.get(dataset_id)
        table = services.app.catalog([source]).table(name)
        first = next(iter(table.parts), table)
        rows = [] if first.live else raw_rows(Path(first.origin), source.options, first.label)
        return Raw(file_name=first.title, rows=[RawRow(number=number, cells=cells) for number, cells in rows])

    return await while_wanted(request, look)


def _column(found: ColumnFindings) -> ColumnProfile:
    profile = found.profile
    return ColumnProfile.model_validate(
        vars(profile)
        | {key: show_cell(getattr(profile, key), profile.column.name) for key in ("minimum", "median", "maximum")}
        | {"bins": found.bins, "outliers": found.outliers}
        | {"common": [Count(label=label[:200], rows=rows) for label, rows in profile.common]}
    )
