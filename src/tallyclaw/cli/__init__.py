"""The command line. A command imports what it needs when it runs."""

import atexit
import gc
import sys

from tallyclaw.cli.overview import OVERVIEW

__all__ = ["main"]


def main() -> None:
    if sys.argv[1:] == ["--help"]:
        print(OVERVIEW, end="")
        return
    # Imports and busy runs make many objects that stay. Python's own thresholds would go through them again and again,
    # and once more on the way out. A short command ends before this one is reached.
    gc.set_threshold(250_000, 4, 20)
    atexit.register(gc.freeze)
    from tallyclaw.cli import program

    program.main()
