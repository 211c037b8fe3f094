"""Results: their rows, their files, and the rows behind a cell."""

from typing import Annotated, Literal

from fastapi import APIRouter, Depends, Query, Request
from starlette.responses import FileResponse

from tallyclaw.errors import NotFound
from tallyclaw.evidence.behind import check_unchanged, rows_behind
from tallyclaw.evidence.pages import Paging, page_of_query, page_of_result
from tallyclaw.evidence.record import result_of
from tallyclaw.evidence.saving import save_result
from tallyclaw.server.downloads import A_FILE, download
from tallyclaw.server.services import Given, View, while_wanted
from tallyclaw.server.views import PageView, ResultView
from tallyclaw.sources.finding import Source
from tallyclaw.sources.reading import MAX_COLUMNS

router = APIRouter(tags=["results"])
RowNumber = Annotated[int, Query(ge=0, le=10**12)]


async def _paging(
    offset: RowNumber = 0,
    limit: Annotated[int, Query(ge=1, le=1000)] = 25,
    sort: Annotated[int | None, Query(ge=0, le=MAX_COLUMNS, description="A column, counted from 0")] = None,
    descending: bool = False,
) -> Paging:
    return Paging(offset, limit, sort, descending)


Paged = Annotated[Paging, Depends(_paging)]


class Behind(View):
    page: PageView | None
    """None unless the cell is a plain aggregate."""
    sql: str


@router.get("/results/{result_id}")
async def get_result(result_id: str, services: Given) -> ResultView:
    return ResultView.of(result_of(services.records, result_id))


@router.get("/results/{result_id}/rows")
async def result_rows(result_id: str, paging: Paged, services: Given, request: Request) -> PageView:
    result = result_of(services.records, result_id)
    return await while_wanted(
        request, lambda: PageView.of(page_of_result(services.app.catalog([]).engine, result, paging))
    )


@router.get("/results/{result_id}/file", response_class=FileResponse, responses=A_FILE)
async def download_result(
    result_id: str, services: Given, request: Request, kind: Literal["csv", "tsv", "xlsx", "parquet"] = "csv"
) -> FileResponse:
    result = result_of(services.records, result_id)
    return await download(request, services, f"{result.name}.{kind}", lambda path: save_result(result, path))


@router.get("/results/{result_id}/behind")
async def result_behind(
    result_id: str, row: RowNumber, column: str, paging: Paged, services: Given, request: Request
) -> Behind:
    """The rows of the sources that one cell sums up."""
    app, result = services.app, result_of(services.records, result_id)
    names = [each.name for each in result.columns]
    if row >= result.row_count or column not in names:
        raise NotFound("The result has no such cell.")

    def look() -> Behind:
        [cells] = page_of_result(app.catalog([]).engine, result, Paging(row, 1)).rows
        if not result.chat_id or (query := rows_behind(result, cells, names.index(column))) is None:
            return Behind(page=None, sql="")
        catalog = app.catalog([*map(Source.restored, app.records.chats.get(result.chat_id).scope)])
        check_unchanged(result, catalog)
        evidence = app.evidence(catalog, result.chat_id)
        page = PageView.of(page_of_query(evidence, query, paging))
        return Behind(page=page, sql=evidence.translated(query.sql("duckdb")))

    return await while_wanted(request, look)
