"""The commands that name datasets and say what they hold."""

from pathlib import Path
from typing import Annotated

import typer

from tallyclaw.cli.options import AsJson, Name, open_app
from tallyclaw.cli.reading_options import with_reading_options
from tallyclaw.sources.options import ReadOptions

catalog = typer.Typer(rich_markup_mode=None)
commands = typer.Typer()
commands.add_typer(catalog, name="catalog")


@catalog.callback(invoke_without_command=True)
def list_datasets(context: typer.Context, as_json: AsJson = False) -> None:
    """List the named datasets, or change them."""
    if context.invoked_subcommand is None:
        from tallyclaw.cli.catalog_view import show_datasets

        with open_app() as app:
            show_datasets(app.records.named_datasets.all(), as_json=as_json)


@catalog.command()
@with_reading_options
def add(
    name: Name,
    source: Annotated[
        str | None, typer.Argument(metavar="SOURCE", help="Leave it out to change only the rest.")
    ] = None,
    description: Annotated[
        str | None, typer.Option(metavar="TEXT", help="What a row is, and where it is from.")
    ] = None,
    note: Annotated[list[str] | None, typer.Option(metavar="COLUMN=TEXT", help="What a column means.")] = None,
    docs: Annotated[
        Path | None, typer.Option(metavar="FILE", exists=True, dir_okay=False, help="Text or Markdown about it.")
    ] = None,
    *,
    reading: ReadOptions,
) -> None:
    """Name a source, so that the name stands for it anywhere."""
    from tallyclaw.cli import screen
    from tallyclaw.cli.catalog_view import documentation_in

    if any("=" not in each for each in note or ()):
        raise typer.BadParameter("A note is given as COLUMN=TEXT.")
    notes = {column: text for column, _, text in (each.partition("=") for each in note or ())}
    with open_app() as app:
        found = app.library.source(source or app.library.dataset(name).name, reading)
        dataset = screen.waiting(
            "Reading", app.library.name, name, found, description, notes, documentation_in(docs) if docs else None
        )
    screen.note(f"{dataset.name} now stands for {dataset.source['location']}")


@catalog.command()
def show(name: Name, as_json: AsJson = False) -> None:
    """Show a dataset's tables, notes, keys, joins and metrics."""
    from tallyclaw.cli.catalog_view import show_dataset

    with open_app() as app:
        show_dataset(app, app.library.dataset(name), as_json=as_json)


@catalog.command()
def remove(name: Name) -> None:
    """Forget a name and its notes. The data stays where it is."""
    with open_app() as app:
        app.records.named_datasets.remove(app.library.dataset(name).name)
