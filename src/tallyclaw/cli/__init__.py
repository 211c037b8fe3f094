"""The command line. A command imports what it needs when it runs, so that `--help` stays quick."""

from tallyclaw.cli.program import main

__all__ = ["main"]
