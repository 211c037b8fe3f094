"""The command that cleans a file."""

import typer

commands = typer.Typer()
