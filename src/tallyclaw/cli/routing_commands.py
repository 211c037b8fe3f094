"""The commands that show where a question would be routed, and how well that has gone."""

from dataclasses import asdict
from typing import Annotated

import typer

from tallyclaw.cli.options import AsJson, open_app
from tallyclaw.errors import UsageError

commands = typer.Typer()


@commands.command()
def route(
    question: Annotated[str, typer.Argument(metavar="QUESTION", show_default=False)], as_json: AsJson = False
) -> None:
    """Show the tier that a question would get, and why."""
    from tallyclaw.cli import screen
    from tallyclaw.cli.routing_view import show_preview
    from tallyclaw.routing.previewing import preview

    with open_app() as app:
        asked, label = app.checked_question(question), "Scoring. The first time, this fetches a model of 0.5 GB"
        previewed = screen.waiting(label, preview, asked, app.settings, app.records, app.encoders)
    if previewed.warning:
        screen.warn(previewed.warning)
    if as_json:
        screen.print_json(asdict(previewed))
    else:
        show_preview(previewed)


@commands.command()
def calibrate(
    apply: Annotated[bool, typer.Option("--apply", help="Shift the thresholds as suggested.")] = False,
    revert: Annotated[bool, typer.Option("--revert", help="Take the last shift back.")] = False,
    as_json: AsJson = False,
) -> None:
    """Show how the router did, and shift its thresholds."""
    from tallyclaw.cli import screen
    from tallyclaw.cli.routing_view import show_calibration
    from tallyclaw.routing import shifting
    from tallyclaw.routing.calibration import calibration

    if apply and revert:
        raise UsageError("Give --apply or --revert, not both.")
    with open_app() as app:
        if apply or revert:
            (shifting.apply_suggested if apply else shifting.revert)(app.records)
        figures = calibration(app.records, app.settings)
    if as_json:
        screen.print_json(asdict(figures))
    else:
        show_calibration(figures)
