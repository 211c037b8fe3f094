"""Projects, experiments and exported notebooks in a terminal."""

import shlex
from dataclasses import asdict
from pathlib import Path
from typing import Any

from tallyclaw.app import App
from tallyclaw.cli import screen
from tallyclaw.errors import NotFound, UsageError
from tallyclaw.evidence.cells import json_cell, show_cell
from tallyclaw.experiments.tracking import Tracking
from tallyclaw.notebooks.exporting import NOTEBOOK
from tallyclaw.store.files import explained_write, scratch_folder
from tallyclaw.wording import counted
from tallyclaw.workspace.folders import Workspace


def show_projects(app: App, *, as_json: bool) -> None:
    projects: list[dict[str, Any]] = [
        {name: value for name, value in asdict(each).items() if name != "scope"}
        | {
            "sources": [source["location"] for source in each.scope],
            "chats": [chat.id for chat in app.records.chats.of_project(each.id)],
            "workspace": str(Workspace(app.settings.home, each.id).files.root),
        }
        for each in app.records.projects.all()
    ]
    if as_json:
        screen.print_json({"projects": projects})
        return
    for each in projects:
        python = ", ".join([f"{each['python']} Python", *each["packages"]])
        screen.out().print(
            screen.plain(each["name"], "bold"), screen.plain(f"{counted(len(each['chats']), 'chat')}, {python}")
        )
        screen.out().print(
            screen.plain("\n".join(f"  {path}" for path in [*each["sources"], each["workspace"]])), soft_wrap=True
        )
    if not projects:
        screen.note("There is no project. Make one: tallyclaw project add NAME SOURCE...")


def show_experiments(app: App, chat_id: str | None, project: str | None, *, as_json: bool) -> None:
    if project:
        tracking = Tracking(Workspace(app.settings.home, app.records.projects.get(project).id))
    else:
        tracking = Tracking(app.desk(_or_the_latest(app, chat_id)).workspace)
    experiments = tracking.all()[::-1]
    if as_json:
        screen.print_json({"experiments": json_cell([*map(asdict, experiments)]), "store": tracking.uri})
        return
    for each in experiments:
        facts = [f"{name} {show_cell(value)}" for name, value in (*each.metrics.items(), *each.params.items())]
        screen.out().print(screen.plain(each.name, "bold"), screen.plain(" · ".join(facts)))
    opener = f"In MLflow: mlflow ui --backend-store-uri {shlex.quote(tracking.uri)}"
    screen.note(opener if experiments else "No experiment has been logged there.")


def export_notebook(app: App, chat_id: str | None, folder: Path) -> Path:
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise UsageError(f"{folder} is in use. Give a new or an empty folder.")
    with explained_write(folder):
        folder.mkdir(parents=True, exist_ok=True)
        with scratch_folder(folder) as draft:
            app.export_notebook(_or_the_latest(app, chat_id), draft)
            for path in [*draft.iterdir()]:
                path.rename(folder / path.name)
    return folder / NOTEBOOK


def _or_the_latest(app: App, chat_id: str | None) -> str:
    if found := chat_id or next((each.id for each in app.records.chats.recent(1)), None):
        return found
    raise NotFound("There is no chat yet.")
