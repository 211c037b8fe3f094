"""The commands that look at tables with no model."""

from dataclasses import replace
from typing import Annotated

import typer

from tallyclaw.cli.options import AsJson, ChartOut, OptionalSources, Out, Sources, open_data
from tallyclaw.cli.reading_options import with_reading_options
from tallyclaw.sources.options import ReadOptions

FIRST_ROWS = 10

commands = typer.Typer()


@commands.command()
@with_reading_options
def sql(
    query: Annotated[str, typer.Argument(metavar="QUERY", help="SQL that only reads.", show_default=False)],
    sources: OptionalSources = None,
    session: Annotated[str | None, typer.Option(metavar="ID", help="Also read this chat's tables and results.")] = None,
    out: Out = None,
    chart: ChartOut = None,
    as_json: AsJson = False,
    *,
    reading: ReadOptions,
) -> None:
    """Run a query over some files or a database."""
    from tallyclaw.cli import screen
    from tallyclaw.cli.exports import Exports
    from tallyclaw.cli.grids import show_result, show_warnings
    from tallyclaw.cli.opening import opened, sources_of
    from tallyclaw.query.tables import how_read

    with open_data() as app:
        scope = app.scope_of(session, sources_of(app, sources, reading))
        exports = Exports(out, chart, scope)
        catalog = opened(app, scope)
        result = screen.waiting("Running the query", app.evidence(catalog, session).query, query)
        for note in how_read(
            replace(catalog.table(read.name), doubts=()) for read in result.reads if read.kind == "source"
        ):
            screen.note(note)
        for path in exports.of_result(result):
            screen.note(f"Saved {path}")
    show_warnings(result)
    if as_json:
        from tallyclaw.answers import result_from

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
    from tallyclaw.cli.describing import show_tables
    from tallyclaw.cli.opening import opened, sources_of

    with open_data() as app:
        catalog = opened(app, sources_of(app, sources, reading))
        show_tables(catalog, None if everything else FIRST_ROWS, as_json=as_json)


@commands.command()
@with_reading_options
def profile(sources: Sources, as_json: AsJson = False, *, reading: ReadOptions) -> None:
    """Show what each column holds, and what looks wrong."""
    from tallyclaw.cli.describing import show_profiles
    from tallyclaw.cli.opening import opened, sources_of

    with open_data() as app:
        show_profiles(opened(app, sources_of(app, sources, reading)), as_json=as_json)


@commands.command()
@with_reading_options
def diff(
    old: Annotated[str, typer.Argument(metavar="OLD", help="A source with one table.", show_default=False)],
    new: Annotated[str, typer.Argument(metavar="NEW", help="Its later version.", show_default=False)],
    key: Annotated[
        list[str] | None, typer.Option(metavar="COLUMN", help="Match rows by this. Repeat it for several.")
    ] = None,
    table: Annotated[
        str | None, typer.Option(metavar="NAME", help="The sheet or table, where there are several.")
    ] = None,
    out: Out = None,
    as_json: AsJson = False,
    *,
    reading: ReadOptions,
) -> None:
    """Show the rows that were added, are gone or have changed."""
    from tallyclaw.cli.comparing import show_differences
    from tallyclaw.cli.opening import sources_of

    with open_data() as app:
        show_differences(app, sources_of(app, [old, new], reading), table, key or (), out, as_json=as_json)


@commands.command()
def search(
    words: Annotated[str, typer.Argument(metavar="WORDS", show_default=False)],
    sources: OptionalSources = None,
    most: Annotated[int, typer.Option(min=1, metavar="N", help="Passages to show.")] = 5,
    as_json: AsJson = False,
) -> None:
    """Find passages in documents, with their pages."""
    from tallyclaw.cli.describing import show_passages
    from tallyclaw.cli.opening import opened, sources_of

    with open_data() as app:
        catalog = opened(app, app.scope_of(None, sources_of(app, sources, ReadOptions())))
        show_passages(catalog, words, most, as_json=as_json)
