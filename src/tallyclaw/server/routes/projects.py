"""Projects."""

from dataclasses import replace
from typing import Annotated

from fastapi import APIRouter
from pydantic import Field

from tallyclaw.server.routes.sessions import DatasetIds
from tallyclaw.server.routes.workspaces import Experiments, experiments_in
from tallyclaw.server.services import Given, Input, Services, View
from tallyclaw.server.views import DatasetSummary
from tallyclaw.sources.finding import Source
from tallyclaw.store.projects import Project
from tallyclaw.workspace.folders import Workspace

router = APIRouter(tags=["projects"])


class ProjectView(View):
    id: str
    name: str
    instructions: str
    datasets: list[DatasetSummary]
    toolsets: list[str] | None
    python: str
    packages: list[str]


class Projects(View):
    projects: list[ProjectView]
    toolsets: list[str]
    """Those that a project may allow or not."""


class ProjectInput(Input):
    name: str
    instructions: str = ""
    datasets: DatasetIds = []  # noqa: RUF012
    """What each new chat may see."""
    toolsets: list[str] | None = None
    """Those allowed. null allows all."""
    python: Annotated[str, Field(max_length=1000)] = "managed"
    """`managed`, `system`, or the path of an interpreter."""
    packages: list[str] = []  # noqa: RUF012
    """Naming one here approves it. It is installed when code next runs."""


@router.get("/projects")
def list_projects(services: Given) -> Projects:
    projects = [_view(each, services) for each in services.records.projects.all()]
    return Projects(projects=projects, toolsets=services.app.optional_toolsets)


@router.post("/projects", status_code=201)
def add_project(given: ProjectInput, services: Given) -> ProjectView:
    return _saved(Project(given.name), given, services)


@router.put("/projects/{project_id}")
def change_project(project_id: str, given: ProjectInput, services: Given) -> ProjectView:
    return _saved(services.records.projects.get(project_id), given, services)


@router.delete("/projects/{project_id}", status_code=204)
def delete_project(project_id: str, services: Given) -> None:
    """With its chats, files and experiments."""
    services.app.delete_project(services.records.projects.get(project_id))


@router.get("/projects/{project_id}/experiments")
def project_experiments(project_id: str, services: Given) -> Experiments:
    return experiments_in(Workspace(services.app.settings.home, services.records.projects.get(project_id).id))


def _saved(project: Project, given: ProjectInput, services: Given) -> ProjectView:
    scope = [services.shelf.get(each).stored() for each in dict.fromkeys(given.datasets)]
    changed = replace(project, scope=scope, **given.model_dump(exclude={"datasets"}))
    return _view(services.app.save_project(changed), services)


def _view(project: Project, services: Services) -> ProjectView:
    datasets = [DatasetSummary.of(Source.restored(stored), services.shelf) for stored in project.scope]
    return ProjectView.model_validate(vars(project) | {"datasets": datasets})
