"""What several routes reply with."""

from pathlib import Path
from typing import Any, Literal, Self

from tallyclaw.addresses import is_address
from tallyclaw.evidence.cells import show_cell
from tallyclaw.evidence.pages import Page
from tallyclaw.evidence.results import Result
from tallyclaw.query.tables import Column
from tallyclaw.server.services import View
from tallyclaw.shelf import Shelf, id_of, title_of
from tallyclaw.sources.finding import Source
from tallyclaw.store.approvals import ApprovalKind
from tallyclaw.store.runs import RunStatus

LONGEST_CELL = 2000


class Problem(View):
    detail: str


class RunSummary(View):
    id: str
    chat_id: str
    status: RunStatus
    question: str
    created_at: float


class ApprovalView(View):
    id: str
    run_id: str
    kind: ApprovalKind
    tool: str
    arguments: dict[str, Any]
    """Exactly what runs, if it is approved."""
    status: Literal["pending", "approved", "denied", "expired"]
    request: str


class ColumnView(View):
    name: str
    type: str
    is_numeric: bool


class ReadView(View):
    name: str
    result_id: str | None
    """Set if it is an earlier result, and no source."""
    origin: str
    file_name: str


class ResultView(View):
    id: str
    name: str
    sql: str
    """Its code, in either language."""
    language: Literal["sql", "python"]
    steps: list[str]
    columns: list[ColumnView]
    row_count: int
    truncated: bool
    warnings: list[str]
    definitions: list[str]
    reads: list[ReadView]

    @classmethod
    def of(cls, result: Result) -> Self:
        reads = [
            ReadView(
                name=read.name,
                result_id=read.fingerprint if read.kind == "result" else None,
                origin=read.origin,
                file_name=read.origin if is_address(read.origin) else Path(read.origin).name,
            )
            for read in result.reads
        ]
        return cls.model_validate({**vars(result), "sql": result.code, "reads": reads})


class Cell(View):
    shown: str
    """Rounded and grouped, as an answer would write it."""
    exact: str | None


class RowView(View):
    place: int
    cells: list[Cell]


class PageView(View):
    columns: list[ColumnView]
    rows: list[RowView]
    total: int

    @classmethod
    def of(cls, page: Page) -> Self:
        rows = [
            RowView(place=place, cells=[*map(_cell, row, page.columns)])
            for place, row in zip(page.places, page.rows, strict=True)
        ]
        return cls.model_validate({"columns": page.columns, "rows": rows, "total": page.total})


class DatasetSummary(View):
    id: str
    title: str
    location: str
    kind: Literal["upload", "path", "database"]
    is_served: bool
    """The server was started with it."""

    @classmethod
    def of(cls, source: Source, shelf: Shelf) -> Self:
        return cls(
            id=id_of(source),
            title=title_of(source),
            location=source.location,
            kind="database" if source.is_live else "upload" if shelf.is_upload(source) else "path",
            is_served=shelf.is_served(source),
        )


def _cell(value: Any, column: Column) -> Cell:
    shown = show_cell(value, column.name)[:LONGEST_CELL]
    return Cell(shown=shown, exact=None if value is None else str(value) if column.is_numeric else shown)
