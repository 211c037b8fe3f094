"""The commands that show what needs you, and what has happened."""

from typing import Annotated

import typer

from tallyclaw.cli.options import AsJson, open_app

commands = typer.Typer()


@commands.command()
def cockpit(as_json: AsJson = False) -> None:
    """Show what needs you, and what is going on."""
    from tallyclaw.cli.cockpit_view import show_picture

    with open_app() as app:
        show_picture(app, as_json=as_json)


@commands.command()
def timeline(
    words: Annotated[list[str] | None, typer.Argument(metavar="WORD", help="All must occur.")] = None,
    kind: Annotated[list[str] | None, typer.Option(metavar="NAME", help="Such as run, tool or blocker.")] = None,
    severity: Annotated[list[str] | None, typer.Option(metavar="NAME", help="critical, warning or info.")] = None,
    origin: Annotated[list[str] | None, typer.Option(metavar="NAME", help="tallyclaw, gateway or simulated.")] = None,
    agent: Annotated[list[str] | None, typer.Option(metavar="NAME", help="Only this agent's.")] = None,
    session: Annotated[
        list[str] | None, typer.Option(metavar="ID", help="Only this chat's, or this gateway session's.")
    ] = None,
    limit: Annotated[int, typer.Option(metavar="N", min=1, max=1000, help="How many of the latest.")] = 30,
    follow: Annotated[bool, typer.Option("--follow", "-f", help="Go on as things happen, until Ctrl-C.")] = False,
    as_json: AsJson = False,
) -> None:
    """Search what agents did, and what held them up."""
    from tallyclaw.cli.cockpit_view import search_for, show_timeline

    if follow and as_json:
        raise typer.BadParameter("Give --follow or --json, not both.")
    filters = {"kind": kind, "severity": severity, "origin": origin, "agent": agent, "session": session}
    search = search_for(q=" ".join(words or ()), limit=limit, **filters)
    with open_app() as app:
        show_timeline(app, search, follows=follow, as_json=as_json)
