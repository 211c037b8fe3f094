"""The commands about projects, and about what Python leaves behind."""

from pathlib import Path
from typing import Annotated

import typer

from tallyclaw.cli.options import AsJson, Name, OptionalSources, open_app
from tallyclaw.cli.reading_options import with_reading_options
from tallyclaw.sources.options import ReadOptions

project = typer.Typer(rich_markup_mode=None)
commands = typer.Typer()
commands.add_typer(project, name="project")


@project.callback(invoke_without_command=True)
def list_projects(context: typer.Context, as_json: AsJson = False) -> None:
    """List the projects, or change them."""
    if context.invoked_subcommand is None:
        from tallyclaw.cli.project_view import show_projects

        with open_app() as app:
            show_projects(app, as_json=as_json)


@project.command()
@with_reading_options
def add(
    name: Name,
    sources: OptionalSources = None,
    instructions: Annotated[str | None, typer.Option(metavar="TEXT", help="What each of its chats is told.")] = None,
    python: Annotated[str | None, typer.Option(metavar="WHICH", help="managed, system, or an interpreter.")] = None,
    package: Annotated[list[str] | None, typer.Option(metavar="NAME", help="For a managed Python.")] = None,
    tools: Annotated[str | None, typer.Option(metavar="A,B", help='The toolsets allowed, or "all".')] = None,
    *,
    reading: ReadOptions,
) -> None:
    """Make a project, or change the parts of one that are given."""
    from dataclasses import replace

    from tallyclaw.cli import screen
    from tallyclaw.cli.opening import settled_sources
    from tallyclaw.store.projects import Project

    with open_app() as app:
        known = next((each for each in app.records.projects.all() if each.name.casefold() == name.casefold()), None)
        old = known or Project(name)
        allowed = old.toolsets if tools is None else None if tools == "all" else tools.replace(",", " ").split()
        new = replace(
            old,
            scope=[each.stored() for each in settled_sources(app, sources, reading)] if sources else old.scope,
            instructions=old.instructions if instructions is None else instructions,
            python=python or old.python,
            packages=old.packages if package is None else [*filter(None, package)],
            toolsets=allowed,
        )
        screen.note(f"Ask in it with --project '{app.save_project(new).name}'")


@project.command()
def remove(name: Name, yes: Annotated[bool, typer.Option("--yes", "-y", help="Do not ask.")] = False) -> None:
    """Delete a project with its chats, files and experiments. Its sources stay."""
    with open_app() as app:
        found = app.records.projects.get(name)
        if not yes:
            typer.confirm(f"Delete {found.name}, with its chats, files and experiments?", abort=True, err=True)
        app.delete_project(found)


@commands.command()
def notebook(
    out: Annotated[Path, typer.Option(metavar="FOLDER", help="A new or empty folder.", show_default=False)],
    session: Annotated[str | None, typer.Option(metavar="ID", help="The latest chat, if none is named.")] = None,
) -> None:
    """Export a chat as a Jupyter notebook, with its data."""
    from tallyclaw.cli.project_view import export_notebook

    with open_app() as app:
        print(export_notebook(app, session, out))


@commands.command()
def experiments(
    session: Annotated[str | None, typer.Option(metavar="ID", help="Those of this chat, or of the latest.")] = None,
    project: Annotated[str | None, typer.Option(metavar="NAME", help="Those of this project.")] = None,
    as_json: AsJson = False,
) -> None:
    """Compare the experiments that Python logged."""
    from tallyclaw.cli.project_view import show_experiments

    with open_app() as app:
        show_experiments(app, session, project, as_json=as_json)
