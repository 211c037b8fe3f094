"""The commands, and the boundary at which a failure becomes one line."""

import errno
import os
import sys
from copy import copy
from typing import Annotated, NoReturn

import typer

from tallyclaw.cli import (
    agent_commands,
    autopilot_commands,
    catalog_commands,
    cleaning_commands,
    cockpit_commands,
    codex_commands,
    document_commands,
    form_commands,
    home_commands,
    kaggle_commands,
    learning_commands,
    mcp_client_commands,
    memory_commands,
    openclaw_commands,
    pack_commands,
    project_commands,
    report_commands,
    research_commands,
    routing_commands,
    runtime_commands,
    server_commands,
    skill_commands,
    table_commands,
    team_commands,
    tool_commands,
)
from tallyclaw.cli.sections import Sectioned
from tallyclaw.errors import TallyclawError
from tallyclaw.quoting import inert

# Typer's own help format, because loading Rich for it would double the time that help takes.
program = typer.Typer(name="tallyclaw", cls=Sectioned, rich_markup_mode=None, pretty_exceptions_enable=False)
for commands in (
    server_commands,
    agent_commands,
    report_commands,
    autopilot_commands,
    table_commands,
    cleaning_commands,
    form_commands,
    document_commands,
    catalog_commands,
    kaggle_commands,
    project_commands,
    memory_commands,
    skill_commands,
    team_commands,
    tool_commands,
    research_commands,
    routing_commands,
    runtime_commands,
    openclaw_commands,
    codex_commands,
    mcp_client_commands,
    cockpit_commands,
    home_commands,
):
    program.add_typer(commands.commands)
for more in (learning_commands, pack_commands):
    skill_commands.skills.add_typer(more.commands)


def _show_version(is_wanted: bool) -> None:
    if is_wanted:
        from importlib.metadata import version

        print(f"tallyclaw {version('tallyclaw')}")
        raise typer.Exit


@program.callback()
def _options(
    version: Annotated[bool, typer.Option("--version", help="Show the version.", callback=_show_version)] = False,
) -> None:
    """Ask questions of your files, and get answers whose figures are checked.

    \b
    tallyclaw ask "Which region sells most?" sales.xlsx
    tallyclaw    (alone, it opens the console in your browser)
    """


def _program_for(word: str) -> typer.Typer:
    """Typer builds every command before it runs one, so it is given only the module that has the one named."""
    for commands in filter(None, (group.typer_instance for group in program.registered_groups)):
        if any(word == (each.name or getattr(each.callback, "__name__", "")) for each in commands.registered_commands):
            part = copy(program)
            part.registered_groups = []
            part.add_typer(commands)
            return part
    return program


def main() -> None:
    words = sys.argv[1:]
    try:
        (_program_for(words[0]) if words else program)(words or ["serve"], prog_name="tallyclaw")
    except TallyclawError as error:
        _fail(str(error))
    except OSError as error:
        if error.errno != errno.ENOSPC:
            raise
        # What is still buffered would fail again on the way out.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        _fail("The disk is full. Free some space.")


def _fail(cause: str) -> NoReturn:
    print(" ".join(inert(cause).split()), file=sys.stderr)
    sys.exit(1)
