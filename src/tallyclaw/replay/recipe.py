"""All that a replay needs, and no row of the data: the queries, the text, and what its figures were."""

import hashlib
from collections.abc import Sequence
from dataclasses import replace
from pathlib import PurePath
from typing import Literal

from pydantic import BaseModel

from tallyclaw.addresses import is_address
from tallyclaw.evidence.figures.words import fold
from tallyclaw.evidence.freshness import digest_of, with_inputs
from tallyclaw.evidence.passages import Passage, as_label, as_number
from tallyclaw.evidence.record import Evidence
from tallyclaw.evidence.results import Read, Result
from tallyclaw.notebooks.cells import Cell
from tallyclaw.replay.readings import ROWS_LOOKED_AT, Reading, label_columns, readings_of
from tallyclaw.store.home import Records


class CellStep(BaseModel, frozen=True, defer_build=True):
    id: str
    code: str
    reads: tuple[Read, ...]


class Step(BaseModel, frozen=True, defer_build=True):
    id: str
    name: str
    language: Literal["sql", "python"]
    code: str
    reads: tuple[Read, ...]
    row_count: int
    digest: str
    order: str
    """The same while every ranking and every sign in it is."""
    mentioned: tuple[str, ...] = ()
    """The labels of its rows that the text names."""
    cells: tuple[CellStep, ...] = ()
    """Of Python: its kernel's cells, up to its own."""
    place: int = 0
    """Among its cell's results."""


class Recipe(BaseModel, frozen=True, defer_build=True):
    format: Literal[1] = 1
    steps: tuple[Step, ...]
    passages: tuple[Passage, ...]
    readings: tuple[tuple[Reading | None, ...], ...]
    """Of each passage's figures."""

    @property
    def tables(self) -> dict[str, Read]:
        reads = (
            read for step in self.steps for each in (step.reads, *(cell.reads for cell in step.cells)) for read in each
        )
        return {read.name: read for read in reads if read.kind == "source"}


def recipe_of(passages: Sequence[Passage], result_ids: Sequence[str], evidence: Evidence, records: Records) -> Recipe:
    known = {each.id: each for each in evidence.results()}
    chat_id = next((each.chat_id for each in known.values()), None)
    cells = [Cell.model_validate_json(record) for _, record in records.cells.of_chat(chat_id or "")]
    text, steps = fold(" ".join(each.text for each in passages if each.by_model)), dict[str, Step]()

    def add(ids: Sequence[str]) -> None:
        for result in (each for each in with_inputs(ids, known) if each.id not in steps):
            step = _step(result, evidence, cells, text)
            add([read.fingerprint for cell in step.cells for read in cell.reads if read.kind == "result"])
            steps[result.id] = step

    add([*(each for passage in passages for each in passage.result_ids), *result_ids])
    readings = tuple(readings_of(passage, known) for passage in passages)
    return Recipe(steps=(*steps.values(),), passages=(*passages,), readings=readings)


def labels_in(result: Result) -> set[str]:
    columns = label_columns(result)
    return {as_label(row[at], result.columns[at].name) for row in result.rows(ROWS_LOOKED_AT) for at in columns}


def order_of(result: Result) -> str:
    rows, labelled = result.rows(ROWS_LOOKED_AT), label_columns(result)
    measures = [at for at in range(len(result.columns)) if at not in labelled]
    cells = [(as_number(row[at]) or 0, at, repr([row[each] for each in labelled])) for row in rows for at in measures]
    # In a single row, it is the columns that are compared.
    cells.sort(key=lambda cell: cell if len(rows) == 1 else (cell[1], cell[0], cell[2]))
    shape: list[object] = [(at, key, (value > 0) - (value < 0)) for value, at, key in cells]
    return hashlib.sha256(repr(shape or sorted(map(repr, rows))).encode()).hexdigest()[:16]


def _step(result: Result, evidence: Evidence, cells: Sequence[Cell], text: str) -> Step:
    own = next((cell for cell in cells if cell.id == result.cell_id), None)
    earlier = [cell for cell in cells if own and cell.kernel == own.kernel and cell.count <= own.count]
    return Step(
        id=result.id,
        name=result.name,
        language=result.language,
        code=result.duckdb_code,
        reads=_portable(result.reads),
        row_count=result.row_count,
        digest=digest_of(result.path, result.columns, evidence.catalog.engine),
        order=order_of(result),
        mentioned=tuple(sorted(label for label in labels_in(result) if len(label) > 1 and fold(label) in text)),
        cells=tuple(
            CellStep(id=cell.id, code=code, reads=_portable(cell.reads)) for cell in earlier for code in cell.what_ran()
        ),
        place=own.result_ids.index(result.id) if own else 0,
    )


def _portable(reads: Sequence[Read]) -> tuple[Read, ...]:
    return tuple(replace(read, origin=origin_name(read.origin)) for read in reads)


def origin_name(origin: str) -> str:
    """What may be told to others: no folder, no user and no host."""
    return origin.partition(":")[0] if is_address(origin) else PurePath(origin).name
