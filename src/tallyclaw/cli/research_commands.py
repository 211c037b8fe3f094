"""The commands that start, resume and show research."""

from typing import Annotated, Literal

import typer

from tallyclaw.cli.options import AsJson, InProject, Model, OptionalSources, Privacy, Session, Yes, open_app
from tallyclaw.cli.reading_options import with_reading_options
from tallyclaw.sources.options import ReadOptions

research = typer.Typer(rich_markup_mode=None)
commands = typer.Typer()
commands.add_typer(research, name="research")

Metric = Literal["rmse", "mae", "mape", "r2", "accuracy", "balanced_accuracy", "f1", "macro_f1", "auc", "log_loss"]
Study = Annotated[str | None, typer.Argument(metavar="ID", help="By default the latest.", show_default=False)]
OfProject = Annotated[str | None, typer.Option(metavar="NAME", help="Only this project's.")]


@research.callback(invoke_without_command=True)
def _research(context: typer.Context, project: OfProject = None, as_json: AsJson = False) -> None:
    """Search for the code that best predicts a column."""
    if context.invoked_subcommand is None:
        list_studies(project, as_json)


@research.command()
@with_reading_options
def start(
    target: Annotated[str, typer.Argument(metavar="COLUMN", help="What to predict.", show_default=False)],
    sources: OptionalSources = None,
    table: Annotated[str | None, typer.Option(metavar="NAME", help="If several have that column.")] = None,
    metric: Annotated[Metric | None, typer.Option(help="By default rmse for numbers, else accuracy.")] = None,
    tries: Annotated[int | None, typer.Option(min=1, metavar="N", help="The most tries. By default 10.")] = None,
    minutes: Annotated[float | None, typer.Option(metavar="N", help="Begin no try after so long.")] = None,
    dollars: Annotated[float | None, typer.Option(metavar="N", help="Begin no try after this cost.")] = None,
    time_column: Annotated[str | None, typer.Option(metavar="COLUMN", help="Hold out the latest rows.")] = None,
    group_column: Annotated[str | None, typer.Option(metavar="COLUMN", help="Hold out whole groups.")] = None,
    without: Annotated[list[str] | None, typer.Option(metavar="COLUMN", help="Keep it from the code.")] = None,
    seed: Annotated[int, typer.Option(min=0, metavar="N", help="Of the split.")] = 0,
    seconds: Annotated[float | None, typer.Option(metavar="N", help="For one try's code.")] = None,
    notes: Annotated[str, typer.Option(metavar="TEXT", help="Advice for the proposer.")] = "",
    session: Session = None,
    project: InProject = None,
    model: Model = None,
    privacy: Privacy = None,
    yes: Yes = False,
    as_json: AsJson = False,
    *,
    reading: ReadOptions,
) -> None:
    """Try one change at a time, and keep those that help."""
    from tallyclaw.cli.asking import Conversation
    from tallyclaw.cli.opening import settled_sources
    from tallyclaw.cli.researching import see_through
    from tallyclaw.research.commissions import starting

    with open_app(model=model, privacy=privacy) as app:
        task = {"target": target, "table": table, "metric": metric, "without": without, "notes": app.redacted(notes)}
        split = {"time_column": time_column, "group_column": group_column, "seed": seed}
        budget = {"tries": tries, "minutes": minutes, "dollars": dollars, "seconds": seconds}
        conversation = Conversation(app, session, project=project, approves_workspace=yes)
        scope = settled_sources(app, sources, reading)
        see_through(conversation, *starting({**task, **split, **budget}), scope, as_json=as_json)


@research.command()
def resume(
    study: Study = None,
    tries: Annotated[int | None, typer.Option(min=1, metavar="N", help="So many more tries.")] = None,
    minutes: Annotated[float | None, typer.Option(metavar="N", help="So many more minutes.")] = None,
    dollars: Annotated[float | None, typer.Option(metavar="N", help="So many more dollars.")] = None,
    model: Model = None,
    privacy: Privacy = None,
    yes: Yes = False,
    as_json: AsJson = False,
) -> None:
    """Go on after a stop, or with more budget."""
    from tallyclaw.cli.asking import Conversation
    from tallyclaw.cli.researching import named_or_the_latest, see_through
    from tallyclaw.research.commissions import resuming

    with open_app(model=model, privacy=privacy) as app:
        found = named_or_the_latest(app, study)
        asked = resuming(app.records, found.id, tries, minutes, dollars)
        see_through(Conversation(app, found.session_id, approves_workspace=yes), *asked, as_json=as_json)


@research.command("list")
def list_studies(project: OfProject = None, as_json: AsJson = False) -> None:
    """List the research, the latest first."""
    from tallyclaw.cli.researching import show_studies

    with open_app() as app:
        show_studies(app, project, as_json=as_json)


@research.command()
def show(study: Study = None, as_json: AsJson = False) -> None:
    """Show each try, with its score and verdict."""
    from tallyclaw.cli.researching import named_or_the_latest, show_study

    with open_app() as app:
        show_study(named_or_the_latest(app, study), as_json=as_json)
