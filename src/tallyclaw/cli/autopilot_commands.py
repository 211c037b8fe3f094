"""The commands about autopilots."""

from enum import StrEnum
from typing import Annotated

import typer

from tallyclaw.cli.autopilot_options import Terms
from tallyclaw.cli.options import AsJson, Name, OptionalSources, open_app, with_options
from tallyclaw.cli.reading_options import with_reading_options
from tallyclaw.sources.options import ReadOptions

autopilot = typer.Typer(rich_markup_mode=None)
commands = typer.Typer()
commands.add_typer(autopilot, name="autopilot")


class Removable(StrEnum):
    SOURCES = "sources"
    PROJECT = "project"
    AGENT = "agent"
    TEAM = "team"
    FOLDER = "folder"
    BUDGET = "budget"
    STALE_AFTER = "stale-after"


@autopilot.callback(invoke_without_command=True)
def list_autopilots(context: typer.Context, as_json: AsJson = False) -> None:
    """List and manage work that starts by itself."""
    if context.invoked_subcommand is None:
        from tallyclaw.cli.autopilot_view import show_autopilots

        with open_app() as app:
            show_autopilots(app, as_json=as_json)


@autopilot.command()
@with_reading_options
@with_options("terms", Terms)
def add(
    name: Name, sources: OptionalSources = None, as_json: AsJson = False, *, terms: Terms, reading: ReadOptions
) -> None:
    """Make one.

    Give --cron or --watch, and --ask, --skill or --replay.
    """
    from tallyclaw.cli import screen
    from tallyclaw.cli.autopilot_terms import definition_from, sources_to_keep
    from tallyclaw.cli.autopilot_view import show_autopilot
    from tallyclaw.scheduler import managing

    with open_app() as app:
        with sources_to_keep(app, sources, reading, terms) as scope:
            added = screen.waiting("Checking", managing.add, app, definition_from(terms, name, scope))
        show_autopilot(app, added.id, as_json=as_json)


@autopilot.command()
@with_reading_options
@with_options("terms", Terms)
def edit(
    name: Name,
    sources: OptionalSources = None,
    rename: Annotated[str | None, typer.Option(metavar="NAME", help="Its new name.")] = None,
    unset: Annotated[list[Removable] | None, typer.Option(help="Take this away. Repeat it.")] = None,
    as_json: AsJson = False,
    *,
    terms: Terms,
    reading: ReadOptions,
) -> None:
    """Change the parts that are given."""
    from tallyclaw.cli import screen
    from tallyclaw.cli.autopilot_terms import definition_from, sources_to_keep, without
    from tallyclaw.cli.autopilot_view import show_autopilot
    from tallyclaw.scheduler import managing
    from tallyclaw.scheduler.overview import listed

    with open_app() as app:
        old = (found := listed(app, name)).autopilot
        with sources_to_keep(app, sources, reading, terms) as scope:
            kept = without(old.definition, {*(unset or ())})
            definition = definition_from(terms, old.name if rename is None else rename, scope, kept)
            screen.waiting("Checking", managing.edit, found.app, old, definition)
        show_autopilot(app, old.id, as_json=as_json)


@autopilot.command()
def show(name: Name, as_json: AsJson = False) -> None:
    """Show what one does, its next times and its latest news.

    The news then counts as read.
    """
    from tallyclaw.cli.autopilot_view import show_autopilot

    with open_app() as app:
        show_autopilot(app, name, as_json=as_json, with_news=True)


@autopilot.command()
def pause(name: Name) -> None:
    """Stop it from firing. A firing that is under way goes on."""
    from tallyclaw.scheduler.overview import listed

    with open_app() as app:
        (found := listed(app, name)).register.pause(found.autopilot.id)


@autopilot.command()
def resume(name: Name, as_json: AsJson = False) -> None:
    """Let it fire again, from its next slot on."""
    from tallyclaw.cli.autopilot_view import show_autopilot
    from tallyclaw.scheduler.overview import listed

    with open_app() as app:
        found = listed(app, name)
        show_autopilot(app, found.register.resume(found.autopilot.id).id, as_json=as_json)


@autopilot.command()
def run(name: Name, as_json: AsJson = False) -> None:
    """Fire it now, and wait for its news. This needs no server."""
    from tallyclaw.cli.autopilot_running import fire
    from tallyclaw.cli.autopilot_view import finish_with
    from tallyclaw.scheduler.overview import listed

    with open_app() as app:
        found = listed(app, name)
        finish_with(found, fire(app, found), as_json=as_json)


@autopilot.command()
def runs(
    name: Name,
    limit: Annotated[int | None, typer.Option(metavar="N", min=1, max=1000, help="Only the latest N.")] = None,
    as_json: AsJson = False,
) -> None:
    """Show its history, the latest first."""
    from tallyclaw.cli.autopilot_view import show_history
    from tallyclaw.scheduler.overview import listed

    with open_app() as app:
        show_history(listed(app, name), limit, as_json=as_json)


@autopilot.command()
def logs(
    name: Name,
    firing: Annotated[str | None, typer.Argument(metavar="FIRING", help="An id. By default, the latest.")] = None,
    as_json: AsJson = False,
) -> None:
    """Show what a firing did, step by step."""
    from tallyclaw.cli.autopilot_view import show_log
    from tallyclaw.scheduler.overview import listed

    with open_app() as app:
        show_log(listed(app, name), firing, as_json=as_json)


@autopilot.command()
def remove(name: Name, yes: Annotated[bool, typer.Option("--yes", "-y", help="Do not ask.")] = False) -> None:
    """Delete it with its history. What it has delivered stays."""
    from tallyclaw.scheduler.overview import listed
    from tallyclaw.scheduler.rounds import sweep

    with open_app() as app:
        found = listed(app, name)
        if not yes:
            typer.confirm(f"Delete {found.autopilot.name}, with its history?", abort=True, err=True)
        found.register.delete(found.autopilot.id)
        sweep([found.app])


autopilot.command("list", hidden=True)(list_autopilots)
autopilot.command("delete", hidden=True)(remove)
