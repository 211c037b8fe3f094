"""The command that turns Markdown into a document."""

from pathlib import Path
from typing import Annotated

import typer

commands = typer.Typer()


@commands.command()
def convert(
    file: Annotated[Path, typer.Argument(metavar="FILE", help="A Markdown file.", show_default=False)],
    out: Annotated[Path, typer.Option(metavar="FILE", help="The document (.pdf, .docx, .html, .txt).")],
) -> None:
    """Turn Markdown into a PDF, Word, HTML or text file."""
    from tallyclaw.cli import screen
    from tallyclaw.documents.writing import convert_file

    for caution in convert_file(file, out):
        screen.warn(caution)
    screen.note(f"Saved {out}")
