"""The commands that write documents and edit workbooks."""

import typer

commands = typer.Typer()
