"""A chat's workspace: its files, their history, and its experiments."""

from io import BytesIO
from pathlib import PurePosixPath
from typing import Annotated

from fastapi import APIRouter, Query, Request
from starlette.responses import FileResponse

from tallyclaw.experiments.tracking import Tracking, is_installed
from tallyclaw.notebooks.lab import open_notebook
from tallyclaw.server.downloads import A_FILE, download
from tallyclaw.server.routes.datasets import RAW_BODY
from tallyclaw.server.services import Given, View
from tallyclaw.threads import in_thread
from tallyclaw.workspace.folders import Workspace

MOST_CHANGES = 20

router = APIRouter(tags=["workspaces"])
InWorkspace = Annotated[str, Query(min_length=1, max_length=4000)]


class FileView(View):
    path: str
    size: int


class ChangeView(View):
    id: str
    path: str
    was_deleted: bool
    cause: str
    at: float


class WorkspaceView(View):
    files: list[FileView]
    changes: list[ChangeView]
    """The latest overwrites and deletes that can be undone."""
    notebook: str
    """The one that new cells go to. It may not exist yet."""


class ExperimentView(View):
    id: str
    name: str
    at: float
    params: dict[str, str]
    metrics: dict[str, float | None]
    artifacts: list[str]
    data: dict[str, str]
    """The fingerprint of each table."""


class Experiments(View):
    experiments: list[ExperimentView]
    store: str
    """For `mlflow ui --backend-store-uri`. Empty if MLflow is not installed."""


def experiments_in(workspace: Workspace) -> Experiments:
    if not is_installed():
        return Experiments(experiments=[], store="")
    tracking = Tracking(workspace)
    return Experiments.model_validate({"experiments": tracking.all(), "store": tracking.uri})


@router.get("/sessions/{session_id}/workspace")
def get_workspace(session_id: str, services: Given) -> WorkspaceView:
    desk = services.app.desk(session_id)
    files, changes = desk.workspace.files.entries(), desk.workspace.history.changes()[:MOST_CHANGES]
    return WorkspaceView.model_validate({"files": files, "changes": changes, "notebook": open_notebook(desk)})


@router.get("/sessions/{session_id}/workspace/file", response_class=FileResponse, responses=A_FILE)
async def download_file(session_id: str, path: InWorkspace, services: Given, request: Request) -> FileResponse:
    files = services.app.desk(session_id).workspace.files
    name = PurePosixPath(files.name_of(path)).name
    return await download(request, services, name, lambda target: files.copy_out(path, target))


@router.put("/sessions/{session_id}/workspace/file", status_code=204, openapi_extra=RAW_BODY)
async def put_file(session_id: str, path: InWorkspace, services: Given, request: Request) -> None:
    """The body is the file, such as a notebook or a script. Tables belong in `/api/uploads`."""
    workspace, content = services.app.desk(session_id).workspace, await request.body()

    def write() -> None:
        with workspace.history.tracking("you"):
            workspace.files.write(path, BytesIO(content))

    await in_thread(write)


@router.delete("/sessions/{session_id}/workspace/file", status_code=204)
def delete_file(session_id: str, path: InWorkspace, services: Given) -> None:
    workspace = services.app.desk(session_id).workspace
    with workspace.history.tracking("you"):
        workspace.files.delete(path)


@router.post("/sessions/{session_id}/workspace/changes/{change_id}/undo", status_code=204)
def undo_change(session_id: str, change_id: str, services: Given) -> None:
    services.app.desk(session_id).workspace.history.undo(change_id=change_id)


@router.get("/sessions/{session_id}/experiments")
def list_experiments(session_id: str, services: Given) -> Experiments:
    """Those of its project, if it is in one."""
    return experiments_in(services.app.desk(session_id).workspace)
