"""The command that cleans a file."""

from pathlib import Path
from typing import Annotated

import typer

from tallyclaw.cli.options import AsJson, open_app
from tallyclaw.cli.reading_options import with_reading_options
from tallyclaw.sources.options import ReadOptions

commands = typer.Typer()


@commands.command()
@with_reading_options
def clean(
    source: Annotated[str, typer.Argument(metavar="SOURCE", help="It is never changed.", show_default=False)],
    out: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Save it (.csv, .tsv, .parquet, .xlsx), beside a log and a recipe."),
    ] = None,
    recipe: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Take this recipe's steps, and no others.")
    ] = None,
    take: Annotated[str | None, typer.Option(metavar="1,3|all", help="Also take these suggestions.")] = None,
    table: Annotated[
        str | None, typer.Option(metavar="NAME", help="The sheet or table, where there are several.")
    ] = None,
    as_json: AsJson = False,
    *,
    reading: ReadOptions,
) -> None:
    """Clean a table into a new file, with a log of each change."""
    from tallyclaw.cli.cleaning import clean_source

    with open_app() as app:
        clean_source(app, source, reading, out=out, recipe_file=recipe, take=take, table=table, as_json=as_json)
