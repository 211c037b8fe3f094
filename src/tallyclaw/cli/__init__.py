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
    # and once more on the way out.
    gc.set_threshold(50_000, 20, 20)
    atexit.register(gc.freeze)
    from tallyclaw.cli import program

    program.main()
