"""The commands that validate, report, review, publish and replay."""

from pathlib import Path
from typing import Annotated, Literal

import typer

from tallyclaw.cli.options import AsJson, Model, OptionalSources, Privacy, Session, Sources, Yes, open_app
from tallyclaw.cli.reading_options import with_reading_options
from tallyclaw.sources.options import ReadOptions

commands = typer.Typer()

Target = Annotated[str | None, typer.Option(metavar="COLUMN", help="What a model would predict.")]
ReportOut = Annotated[
    Path | None, typer.Option(metavar="FILE", help="Save it (.html, .pdf, .docx, .xlsx, .md, .json).")
]


@commands.command()
@with_reading_options
def report(
    sources: OptionalSources = None,
    ask: Annotated[str | None, typer.Option(metavar="TEXT", help="Its subject. Without one, no model is used.")] = None,
    out: ReportOut = None,
    effort: Annotated[
        Literal["none", "low", "medium", "high"] | None, typer.Option(help="How hard the model reasons.")
    ] = None,
    session: Session = None,
    model: Model = None,
    privacy: Privacy = None,
    yes: Yes = False,
    as_json: AsJson = False,
    *,
    reading: ReadOptions,
) -> None:
    """Write a report whose figures are checked."""
    from tallyclaw.cli.opening import settled_sources
    from tallyclaw.cli.reporting import write_report

    with open_app(model=model, privacy=privacy, reasoning_effort=effort) as app:
        write_report(app, settled_sources(app, sources, reading), ask, out, session, yes=yes, as_json=as_json)


@commands.command()
@with_reading_options
def replay(
    original: Annotated[str, typer.Argument(metavar="ID", help="A run, a report, or a report's .html or .json file.")],
    sources: OptionalSources = None,
    out: ReportOut = None,
    as_json: AsJson = False,
    *,
    reading: ReadOptions,
) -> None:
    """Run an answer or a report again, with no model.

    It exits with 0 if all is the same, 3 if something changed, and 4 if it is not reproducible.
    """
    from tallyclaw.cli.opening import sources_of
    from tallyclaw.cli.replaying import run_replay

    with open_app() as app:
        code = run_replay(app, original, sources_of(app, sources, reading), out, as_json=as_json)
    raise typer.Exit(code)


@commands.command()
@with_reading_options
def validate(
    sources: Sources,
    query: Annotated[str | None, typer.Option(metavar="SQL", help="A mean or a correlation, by its groups.")] = None,
    purpose: Annotated[
        Literal["querying", "dashboard", "modelling"] | None,
        typer.Option("--for", help="What the tables must be fit for."),
    ] = None,
    target: Target = None,
    as_json: AsJson = False,
    *,
    reading: ReadOptions,
) -> None:
    """Test what a query shows, or if tables are fit for a purpose.

    It exits with 3 if there is a blocker.
    """
    from tallyclaw.cli.opening import settled_sources
    from tallyclaw.cli.validating import show_validation

    with open_app() as app:
        scope = settled_sources(app, sources, reading)
        is_blocked = show_validation(
            app, scope, query, purpose or ("modelling" if target else "querying"), target, as_json=as_json
        )
    raise typer.Exit(3 * is_blocked)


@commands.command()
def review(
    subject: Annotated[str, typer.Argument(metavar="ID", help="A report, a published page or a chat.")],
    accept: Annotated[
        str | None, typer.Option(metavar="REMARK", help="Accept this risk instead, or answer it.")
    ] = None,
    say: Annotated[str, typer.Option(metavar="TEXT", help="Why you accept it.", show_default=False)] = "",
    model: Model = None,
    as_json: AsJson = False,
) -> None:
    """Review a report, a page or a chat, or accept a risk.

    It exits with 3 if the review stays open.
    """
    from tallyclaw.cli.publishing import show_review

    with open_app(model=model) as app:
        is_open = show_review(app, subject, accept, say, as_json=as_json)
    raise typer.Exit(3 * is_open)


@commands.command()
def publish(
    subject: Annotated[str, typer.Argument(metavar="REPORT_OR_FILE", help="A report's id, or any HTML file.")],
    out: ReportOut = None,
    revises: Annotated[str | None, typer.Option(metavar="ID@VERSION", help="The page that a file follows.")] = None,
    as_json: AsJson = False,
) -> None:
    """Publish a reviewed report, or a page as unchecked."""
    from tallyclaw.cli.publishing import run_publish

    with open_app() as app:
        run_publish(app, subject, out, revises, as_json=as_json)


@commands.command()
def reports(
    subject: Annotated[str | None, typer.Argument(metavar="ID[@VERSION]", help="A version is a published one.")] = None,
    out: ReportOut = None,
    note: Annotated[str | None, typer.Option(metavar="TEXT", help="Add a dated note to the draft.")] = None,
    delete: Annotated[bool, typer.Option("--delete", help="Delete every published version.")] = False,
    as_json: AsJson = False,
) -> None:
    """List reports and pages, or read, export or delete one."""
    from tallyclaw.cli.publishing import act_on_report, list_reports

    with open_app() as app:
        if subject:
            act_on_report(app, subject, out, note, delete=delete)
        else:
            list_reports(app, as_json=as_json)


@commands.command()
def receipt(
    file: Annotated[Path, typer.Argument(metavar="FILE", exists=True, dir_okay=False)], as_json: AsJson = False
) -> None:
    """Show the receipt of a published page, which any edit voids."""
    from tallyclaw.cli.publishing import show_receipt_of

    with open_app() as app:
        show_receipt_of(app, file, as_json=as_json)
