"""The commands about the agent that does the thinking."""

from typing import Annotated, Literal

import typer

from tallyclaw.cli.options import AsJson, open_app

runtimes = typer.Typer(rich_markup_mode=None)
commands = typer.Typer()
commands.add_typer(runtimes, name="runtime")

Outside = Literal["openclaw", "hermes"]
Name = Annotated[Outside, typer.Argument(metavar="NAME", help="openclaw or hermes.", show_default=False)]


@runtimes.callback(invoke_without_command=True)
def show(context: typer.Context, as_json: AsJson = False) -> None:
    """Show or change which agent thinks: ours, OpenClaw or Hermes."""
    if context.invoked_subcommand is None:
        from tallyclaw.cli.runtime_view import show_all

        with open_app() as app:
            show_all(app, as_json=as_json)


@runtimes.command()
def use(
    name: Annotated[Literal["native", Outside], typer.Argument(metavar="NAME", help="native, openclaw or hermes.")],
    model: Annotated[str | None, typer.Option(metavar="PROVIDER:NAME", help="The runtime's model.")] = None,
) -> None:
    """Use it from the next question.

    It is installed and started if need be.
    """
    from tallyclaw.cli import screen
    from tallyclaw.cli.runtime_view import watched
    from tallyclaw.live_settings import LiveSettings
    from tallyclaw.switching import switch_to

    with open_app() as app:
        watched(lambda tell: switch_to(name, model, app, LiveSettings(app), tell))
    screen.note(f"The runtime is {name}.")


@runtimes.command()
def install(name: Name) -> None:
    """Install it, and neither start nor use it."""
    from tallyclaw.cli.runtime_view import watched

    with open_app() as app:
        watched(app.runtimes.named(name, app.settings).install)


@runtimes.command()
def restart(name: Name) -> None:
    """Start it again, with today's settings and tools."""
    from tallyclaw.cli.runtime_view import watched

    with open_app() as app:
        watched(app.runtimes.named(name, app.settings).restart)


@runtimes.command()
def stop(name: Name) -> None:
    """Stop it. The next question that needs it starts it."""
    from tallyclaw.cli.runtime_view import watched

    with open_app() as app:
        watched(lambda _: app.runtimes.named(name, app.settings).stop())
