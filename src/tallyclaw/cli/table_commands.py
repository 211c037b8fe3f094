"""The commands that look at tables with no model."""

from typing import Annotated

import typer

from tallyclaw.cli.options import AsJson, ChartOut, OptionalSources, Out, Sources, open_app, parsed
from tallyclaw.cli.reading_options import with_reading_options
from tallyclaw.sources.options import ReadOptions

FIRST_ROWS = 10

commands = typer.Typer()


@commands.command()
@with_reading_options
def sql(
    query: Annotated[str, typer.Argument(metavar="QUERY", help="DuckDB SQL that only reads.", show_default=False)],
    sources: OptionalSources = None,
    session: Annotated[str | None, typer.Option(metavar="ID", help="Also read this chat's tables and results.")] = None,
    out: Out = None,
    chart: ChartOut = None,
    as_json: AsJson = False,
    *,
    reading: ReadOptions,
) -> None:
    """Run a query over some files."""
    from tallyclaw.answers import result_from
    from tallyclaw.cli import screen
    from tallyclaw.cli.exports import Exports
    from tallyclaw.cli.grids import show_result

    with open_app() as app:
        scope = app.scope_of(session, parsed(sources, reading))
        exports = Exports(out, chart, scope)
        result = screen.waiting("Running the query", app.sql, query, scope, session)
        for path in exports.of_result(result):
            screen.note(f"Saved {path}")
    for warning in result.warnings:
        screen.warn(warning)
    if as_json:
        screen.print_json(result_from(result).to_dict())
    else:
        show_result(result, rows=40 if screen.out().is_terminal else 1000)


@commands.command()
@with_reading_options
def read(
    sources: Sources,
    everything: Annotated[bool, typer.Option("--all", help="Show every row.")] = False,
    as_json: AsJson = False,
    *,
    reading: ReadOptions,
) -> None:
    """Show how a file is read: its tables, columns and first rows."""
    from tallyclaw.cli import screen
    from tallyclaw.cli.describing import show_tables

    with open_app() as app:
        catalog = screen.waiting("Reading", app.catalog, parsed(sources, reading))
        show_tables(catalog, None if everything else FIRST_ROWS, as_json=as_json)


@commands.command()
@with_reading_options
def profile(sources: Sources, as_json: AsJson = False, *, reading: ReadOptions) -> None:
    """Show each column's blanks, range and common values."""
    from tallyclaw.cli import screen
    from tallyclaw.cli.describing import show_profiles

    with open_app() as app:
        show_profiles(screen.waiting("Reading", app.catalog, parsed(sources, reading)), as_json=as_json)
