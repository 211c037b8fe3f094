"""Notebooks, which a person can edit and run with no model."""

import shutil
from pathlib import Path
from typing import Annotated

from fastapi import APIRouter, Request
from fastapi import Path as InPath
from pydantic import Field
from starlette.responses import FileResponse

from tallyclaw.notebooks.cells import cell_of
from tallyclaw.notebooks.document import Kind, Notebook
from tallyclaw.notebooks.lab import LONGEST_CELL, editing
from tallyclaw.server.downloads import A_FILE, download
from tallyclaw.server.outputs import OutputView, views_of
from tallyclaw.server.routes.workspaces import InWorkspace
from tallyclaw.server.services import Given, Input, View, while_wanted
from tallyclaw.store.events import Emit

router = APIRouter(tags=["notebooks"])
Number = Annotated[int, InPath(ge=1, le=10**6)]
Source = Annotated[str, Field(max_length=LONGEST_CELL)]


class CellView(View):
    source: str
    is_code: bool
    outputs: list[OutputView]


class NotebookView(View):
    cells: list[CellView]


class CellRun(CellView):
    failed: bool
    seed: int
    environment: list[str]


class NewCell(Input):
    source: Source = ""
    kind: Kind = "code"
    at: int | None = None
    """Its number, from 1. By default it comes last."""


class CellChange(Input):
    source: Source | None = None
    to: int | None = None


class Outcome(View):
    failed: bool


@router.get("/sessions/{session_id}/notebook")
def get_notebook(session_id: str, path: InWorkspace, services: Given) -> NotebookView:
    """One that does not exist yet is empty."""
    files = services.app.desk(session_id).workspace.files
    notebook = Notebook.read(files, path) if files.exists(path) else Notebook()
    return NotebookView(
        cells=[
            CellView(source=notebook.source(at), is_code=notebook.is_code(at), outputs=views_of(notebook.outputs(at)))
            for at in range(1, len(notebook.cells) + 1)
        ]
    )


@router.post("/sessions/{session_id}/notebook/cells", status_code=204)
def add_cell(session_id: str, path: InWorkspace, cell: NewCell, services: Given) -> None:
    with editing(services.app.desk(session_id), path, "you") as notebook:
        notebook.insert(cell.source, cell.kind, cell.at)


@router.patch("/sessions/{session_id}/notebook/cells/{number}", status_code=204)
def change_cell(session_id: str, path: InWorkspace, number: Number, change: CellChange, services: Given) -> None:
    with editing(services.app.desk(session_id), path, "you") as notebook:
        if change.source not in (None, notebook.source(number)):
            notebook.edit(number, change.source or "")
        notebook.move(number, number if change.to is None else change.to)


@router.delete("/sessions/{session_id}/notebook/cells/{number}", status_code=204)
def delete_cell(session_id: str, path: InWorkspace, number: Number, services: Given) -> None:
    with editing(services.app.desk(session_id), path, "you") as notebook:
        notebook.delete(number)


@router.post("/sessions/{session_id}/notebook/cells/{number}/run")
async def run_cell(session_id: str, path: InWorkspace, number: Number, services: Given, request: Request) -> Outcome:
    """In the chat's own Python. The request is the owner's approval, and leaving stops the cell."""

    def run(tell: Emit) -> Outcome:
        lab = services.app.lab(session_id, tell)
        return Outcome(failed=lab.run_cell(path, number, lab.desk.settings.sandbox.max_timeout).cell.failed)

    with services.reporting(request) as tell:
        return await while_wanted(request, run, tell)


@router.delete("/sessions/{session_id}/kernel", status_code=204)
def end_kernel(session_id: str, services: Given) -> None:
    """Its variables go. The next cell starts a new one."""
    services.app.kernels.end(services.records.chats.get(session_id).id)


@router.get("/sessions/{session_id}/export", response_class=FileResponse, responses=A_FILE)
async def export_session(session_id: str, services: Given, request: Request) -> FileResponse:
    """A zip file with the chat as a notebook, and all that it needs to run."""

    def write(target: Path) -> None:
        services.app.export_notebook(session_id, folder := target.with_name("chat"))
        shutil.make_archive(str(target.with_suffix("")), "zip", folder)

    return await download(request, services, "notebook.zip", write)


@router.get("/cells/{cell_id}")
def get_cell(cell_id: str, services: Given) -> CellRun:
    """As it ran, whatever has become of its notebook."""
    cell = cell_of(services.records, cell_id)
    facts = {"source": cell.code, "is_code": True, "outputs": views_of(cell.outputs), "failed": cell.failed}
    return CellRun.model_validate(dict(cell) | facts)
