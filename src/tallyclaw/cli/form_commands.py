"""The commands that fill forms and read them back."""

import typer

commands = typer.Typer()
