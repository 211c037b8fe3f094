"""Adding sources, and changing how they are read."""

from collections.abc import Callable
from typing import Annotated, Any, Literal

from fastapi import APIRouter, Query, Request
from pydantic import Field

from tallyclaw.data.suggestions import suggested_questions
from tallyclaw.errors import NotFound, TallyclawError
from tallyclaw.query.tables import Table
from tallyclaw.server.downloads import BYTES
from tallyclaw.server.services import Given, Input, Services, View, while_wanted
from tallyclaw.server.turns import ProgressView
from tallyclaw.server.views import ColumnView, DatasetSummary
from tallyclaw.shelf import id_of
from tallyclaw.sources.finding import Source
from tallyclaw.sources.options import DateOrder, DecimalMark, ReadOptions
from tallyclaw.store.events import Emit
from tallyclaw.store.files import explained_write, private_folder, scratch_folder
from tallyclaw.threads import in_thread

PIECE_BYTES = 1024**2

router = APIRouter(tags=["datasets"])
Lines = Annotated[int, Field(ge=0, le=10**9)]
RAW_BODY = {"requestBody": {"required": True, "content": {BYTES: {"schema": {"type": "string", "format": "binary"}}}}}


class Reading(Input):
    """Each overrides one guess, as the option of that name does in a terminal."""

    encoding: Annotated[str, Field(pattern=r"^[\w-]{1,40}$")] | None = None
    separator: Annotated[str, Field(pattern=r"^[^\x00]$")] | None = None
    quote: Annotated[str, Field(pattern=r"^[^\x00\r\n]?$")] | None = None
    skip: Lines | None = None
    header_rows: Annotated[int, Field(ge=0, le=100)] | None = None
    skip_end: Lines | None = None
    decimal: DecimalMark | None = None
    dates: DateOrder | None = None
    types: dict[str, Literal["text", "number", "date"]] = {}  # noqa: RUF012
    keep_totals: bool = False
    stack: bool = True

    @classmethod
    def of(cls, options: ReadOptions) -> "Reading":
        fields: dict[str, Any] = {**vars(options), "types": dict(options.types)}
        return cls.model_construct(**fields)

    def options(self) -> ReadOptions:
        fields: dict[str, Any] = {**dict(self), "types": tuple(self.types.items())}
        return ReadOptions(**fields)


class DoubtView(View):
    column: str
    option: Literal["dates", "decimal"]
    question: str
    choices: list[list[str]]
    """Pairs of a choice, and what it would make of the example."""


class TableView(View):
    name: str
    title: str
    columns: list[ColumnView]
    row_count: int
    is_counted: bool
    notes: list[str]
    doubts: list[DoubtView]


class Dataset(DatasetSummary):
    description: str
    reading: Reading
    tables: list[TableView]
    warnings: list[str]
    problem: str
    """Why it cannot be read now."""


class Datasets(View):
    datasets: list[DatasetSummary]
    for_new_chats: list[str]


class Location(Input):
    location: Annotated[str, Field(max_length=4000)]
    """A database's URL, or the full path of a file or a folder on the server's machine."""
    name: Annotated[str, Field(max_length=100)] = ""
    keeps_password: bool = False
    """In a file that only the owner can read. Otherwise it is forgotten when the server ends."""


class DatasetChange(Input):
    reading: Reading | None = None
    description: Annotated[str, Field(max_length=10_000)] | None = None


class Choice(Input):
    table: str
    column: str
    choice: str


@router.get("/datasets")
async def list_datasets(services: Given) -> Datasets:
    shelf = services.shelf
    return Datasets(
        datasets=[DatasetSummary.of(source, shelf) for source in shelf.all().values()],
        for_new_chats=[*map(id_of, shelf.for_new_chats())],
    )


@router.post("/uploads", status_code=201, openapi_extra=RAW_BODY)
async def upload(
    name: Annotated[str, Query(min_length=1, max_length=1000)], services: Given, request: Request
) -> Dataset:
    """The body is the file. The reply comes once it has been read; leaving before that stops the import."""
    with scratch_folder(private_folder(services.shelf.uploads)) as folder:
        with explained_write(folder.parent), (folder / "draft").open("wb") as file:
            piece = bytearray()
            async for chunk in request.stream():
                piece += chunk
                if len(piece) >= PIECE_BYTES or not chunk:
                    await in_thread(file.write, piece)
                    piece.clear()
        return await _read(services, request, lambda tell: services.shelf.add_upload(folder / "draft", name, tell))


@router.post("/datasets", status_code=201)
async def add_dataset(given: Location, services: Given, request: Request) -> Dataset:
    """By its path or its address."""

    def add(tell: Emit) -> Source:
        return services.shelf.add_location(given.location, given.name, tell, keeps_password=given.keeps_password)

    return await _read(services, request, add)


@router.get("/imports")
async def list_imports(services: Given) -> list[ProgressView]:
    """Those under way, with their progress."""
    return [*map(ProgressView.model_validate, list(services.imports.values()))]


@router.get("/suggestions")
async def suggest(services: Given, request: Request, dataset: Annotated[list[str], Query(max_length=200)]) -> list[str]:
    """Questions to ask of these datasets, from their profiles."""
    sources = [services.shelf.get(each) for each in dataset]
    return await while_wanted(request, lambda: suggested_questions(services.app.catalog(sources)))


@router.get("/datasets/{dataset_id}")
async def get_dataset(dataset_id: str, services: Given, request: Request) -> Dataset:
    return await _read(services, request, lambda _: services.shelf.get(dataset_id))


@router.patch("/datasets/{dataset_id}")
async def change_dataset(dataset_id: str, change: DatasetChange, services: Given, request: Request) -> Dataset:
    source, reading = services.shelf.get(dataset_id), change.reading
    options = reading.options() if reading else None
    return await _read(services, request, lambda tell: services.shelf.change(source, options, change.description, tell))


@router.post("/datasets/{dataset_id}/choices")
async def settle_doubt(dataset_id: str, given: Choice, services: Given, request: Request) -> Dataset:
    """The choice is remembered for every file with that table's columns."""
    source = services.shelf.get(dataset_id)

    def choose(tell: Emit) -> Source:
        table = services.app.catalog([source], tell).table(given.table)
        for doubt in table.doubts:
            if doubt.column == given.column and given.choice in dict(doubt.choices):
                services.app.library.remember(table, doubt, given.choice)
                return source
        raise NotFound("That column is in no such doubt.")

    return await _read(services, request, choose)


@router.delete("/datasets/{dataset_id}", status_code=204)
def remove_dataset(dataset_id: str, services: Given) -> None:
    """Chats no longer see it. An upload is deleted; other files stay, and so do results."""
    services.shelf.remove(services.shelf.get(dataset_id))


async def _read(services: Services, request: Request, source_from: Callable[[Emit], Source]) -> Dataset:
    with services.reporting(request) as tell:
        return await while_wanted(request, lambda: _described(services, source_from(tell), tell))


def _described(services: Services, source: Source, tell: Emit) -> Dataset:
    tables: list[Table] = []
    warnings, problem = [], ""
    try:
        catalog = services.app.catalog([source], tell)
        tables, warnings = (
            [*{each.name: each for each in (*catalog.tables, *catalog.documents)}.values()],
            [*catalog.warnings],
        )
    except TallyclawError as error:
        problem = str(error)
    named = services.records.named_datasets.find(source.dataset or "")
    return Dataset(
        **dict(DatasetSummary.of(source, services.shelf)),
        description=named.description if named else "",
        reading=Reading.of(source.options),
        tables=[*map(TableView.model_validate, tables)],
        warnings=warnings,
        problem=problem,
    )
