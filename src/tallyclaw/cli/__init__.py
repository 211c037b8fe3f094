"""The command line. A command imports what it needs when it runs."""

import sys

from tallyclaw.cli.overview import OVERVIEW

__all__ = ["main"]


def main() -> None:
    if sys.argv[1:] == ["--help"]:
        print(OVERVIEW, end="")
        return
    from tallyclaw.cli import program

    program.main()
