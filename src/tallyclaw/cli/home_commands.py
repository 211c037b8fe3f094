"""The commands about what is stored, and about this machine."""

from typing import Annotated

import typer

from tallyclaw.cli.options import AsJson, Model, open_app

commands = typer.Typer()


@commands.command()
def sent(
    run: Annotated[str | None, typer.Argument(metavar="RUN_ID", help="The latest run, if none is named.")] = None,
    as_json: AsJson = False,
) -> None:
    """Show exactly what a run sent off this machine."""
    from tallyclaw.cli.auditing import show_sent

    with open_app() as app:
        show_sent(app.records, run, as_json=as_json)


@commands.command()
def approvals(
    approve: Annotated[str | None, typer.Option(metavar="ID", help="Allow it, or answer it with --say.")] = None,
    deny: Annotated[str | None, typer.Option(metavar="ID", help="Refuse it.")] = None,
    say: Annotated[
        str,
        typer.Option(metavar="TEXT", help="The answer, the reason, or what to change in a plan.", show_default=False),
    ] = "",
    as_json: AsJson = False,
) -> None:
    """List what waits for you, or settle it."""
    from tallyclaw.cli.asking import Conversation, finish
    from tallyclaw.cli.auditing import show_pending
    from tallyclaw.scheduler.overview import proposals

    if approve and deny:
        raise typer.BadParameter("Give --approve or --deny, not both.")
    with open_app() as app:
        if settled := approve or deny:
            # What a guest's autopilot proposes is the owner's to decide.
            conversation = Conversation(next((each.app for each, one in proposals(app) if one.id == settled), app))
            outcome = conversation.decide(settled, approve=bool(approve), feedback=say)
            if outcome.run.is_a_firing:
                from tallyclaw.cli.autopilot_running import wind_up

                wind_up(app, outcome.run.id)
            finish(outcome, as_json=as_json)
            conversation.think_over(outcome)
        else:
            show_pending(app, as_json=as_json)


@commands.command()
def doctor(model: Model = None, as_json: AsJson = False) -> None:
    """Check that everything works, the model included."""
    from tallyclaw.cli.checkup import run_checks

    if not run_checks(model, as_json=as_json):
        raise typer.Exit(1)


@commands.command()
def unload() -> None:
    """Free the memory that the embedded model holds."""
    from tallyclaw.models.embedded.launcher import stop_servers

    print("Unloaded the embedded model." if stop_servers() else "No embedded model is loaded.")
