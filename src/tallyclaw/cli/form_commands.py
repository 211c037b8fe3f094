"""The commands that fill forms and read them back."""

from pathlib import Path
from typing import Annotated

import typer

from tallyclaw.cli.options import AsJson, Out, open_app
from tallyclaw.cli.reading_options import with_reading_options
from tallyclaw.sources.options import ReadOptions

commands = typer.Typer()

FormFile = Annotated[
    Path, typer.Argument(metavar="FORM", help="A PDF form, or a Word or Excel template.", show_default=False)
]


@commands.command()
def fields(form: FormFile, as_json: AsJson = False) -> None:
    """List a form's fields, with their labels."""
    from tallyclaw.cli.filling import show_fields

    show_fields(form.expanduser(), as_json=as_json)


@commands.command()
@with_reading_options
def fill(
    form: FormFile,
    data: Annotated[str, typer.Argument(metavar="DATA", help="A source with a row for each copy.", show_default=False)],
    out: Annotated[Path, typer.Option(metavar="FOLDER", help="Where the copies go.", show_default=False)],
    mapping: Annotated[
        list[str] | None,
        typer.Option("--map", metavar="FIELD=COLUMN", help="Fill a field from this column, or from none. Repeat it."),
    ] = None,
    table: Annotated[
        str | None, typer.Option(metavar="NAME", help="The sheet or table, where there are several.")
    ] = None,
    as_json: AsJson = False,
    *,
    reading: ReadOptions,
) -> None:
    """Fill a form once for each row of a table."""
    from tallyclaw.cli.filling import fill_forms
    from tallyclaw.cli.opening import sources_of

    with open_app() as app:
        sources = sources_of(app, [data], reading)
        fill_forms(app, form.expanduser(), sources, table, mapping or (), out.expanduser(), as_json=as_json)


@commands.command()
def collect(
    forms: Annotated[
        list[str], typer.Argument(metavar="FORM", help="Filled forms: files, folders or globs.", show_default=False)
    ],
    blank: Annotated[
        Path | None, typer.Option(metavar="FORM", help="The Word or Excel template that they were made from.")
    ] = None,
    out: Out = None,
    as_json: AsJson = False,
) -> None:
    """Read filled forms back into a table."""
    from tallyclaw.cli.filling import collect_forms

    with open_app() as app:
        collect_forms(app, forms, blank and blank.expanduser(), out, as_json=as_json)
