"""The commands about named agents and teams."""

from typing import Annotated

import typer

from tallyclaw.cli.options import AsJson, Name, open_app

agents = typer.Typer(rich_markup_mode=None)
commands = typer.Typer()
commands.add_typer(agents, name="agents")


@agents.callback(invoke_without_command=True)
def list_agents(context: typer.Context, as_json: AsJson = False) -> None:
    """List the named agents and teams, or change them."""
    if context.invoked_subcommand is not None:
        return
    from tallyclaw.cli import screen
    from tallyclaw.teams.definitions import Agent, Team

    with open_app() as app:
        (named, faults), (teams, more) = app.roster().listing(Agent), app.roster().listing(Team)
    for fault in (*faults, *more):
        screen.warn(fault)
    if as_json:
        screen.print_json(
            {"agents": [each.model_dump() for each in named], "teams": [each.model_dump() for each in teams]}
        )
        return
    lists: dict[str, list[Agent | Team]] = {"Agents (ask --agent NAME)": [*named], "Teams (ask --team NAME)": [*teams]}
    for heading, listed in lists.items():
        screen.out().print(screen.plain(heading, "bold"))
        for each in listed:
            screen.out().print(screen.plain(f"  {each.name:<14} {each.description}"), no_wrap=True, overflow="ellipsis")


@agents.command()
def add(
    name: Name,
    role: Annotated[str | None, typer.Option(metavar="TEXT", help="What it does, and how.")] = None,
    about: Annotated[str | None, typer.Option(metavar="TEXT", help="One line, by which a model picks it.")] = None,
    tone: Annotated[str | None, typer.Option(metavar="TEXT", help="How it writes.")] = None,
    notes: Annotated[str | None, typer.Option(metavar="TEXT", help="What it should always know.")] = None,
    model: Annotated[str | None, typer.Option(metavar="PROVIDER:NAME", help="Its own model.")] = None,
    tool: Annotated[
        list[str] | None, typer.Option(metavar="NAME", help="Only this tool or toolset. Repeat it.")
    ] = None,
) -> None:
    """Add an agent, or change the given parts of one."""
    from contextlib import suppress

    from tallyclaw.cli import screen
    from tallyclaw.errors import NotFound
    from tallyclaw.teams.definitions import Agent
    from tallyclaw.teams.roster import agent_of

    given = {"prompt": role, "description": about, "tone": tone, "notes": notes, "model": model, "tools": tool}
    with open_app() as app:
        fields = {"name": name}
        with suppress(NotFound):
            fields = app.roster().get(Agent, name).model_dump()
        app.roster().save(agent_of(fields | {key: value for key, value in given.items() if value is not None}))
    screen.note(f"Saved. Ask it with: tallyclaw ask --agent {name} QUESTION")


@agents.command()
def remove(name: Name, team: Annotated[bool, typer.Option("--team", help="NAME is a team's.")] = False) -> None:
    """Remove one of yours. One that comes with Tallyclaw is then as it came."""
    from tallyclaw.teams.definitions import Agent, Team

    with open_app() as app:
        app.roster().remove(Team if team else Agent, name)
