"""Where text goes: answers to standard output, and progress and notes to standard error."""

import asyncio
import json
import sys
from collections.abc import Callable
from functools import cache
from typing import Any, ParamSpec, TypeVar

from rich.console import Console
from rich.text import Text

from tallyclaw.quoting import inert, inert_json
from tallyclaw.threads import in_thread

P = ParamSpec("P")
T = TypeVar("T")

_WIDTH_OF_A_PIPE = 400
_IN_ASCII = str.maketrans({"✓": "[ok]", "⚠": "[?]", "●": "*", "↳": ">", "…": "...", "·": "-", "✗": "x", "\xa0": " "})


@cache
def out() -> Console:
    return _console(stderr=False)


@cache
def err() -> Console:
    return _console(stderr=True)


def _console(*, stderr: bool) -> Console:
    stream: Any = sys.stderr if stderr else sys.stdout
    stream.reconfigure(errors="replace")
    # No markup and no emoji codes, so that a cell is always shown as it is.
    width = None if stream.isatty() else _WIDTH_OF_A_PIPE
    return Console(stderr=stderr, markup=False, emoji=False, highlight=False, width=width)


def spelled(text: str) -> str:
    """As this terminal can show it."""
    return inert(text if out().encoding.startswith("utf") else text.translate(_IN_ASCII))


def plain(text: str, style: str = "") -> Text:
    return Text(spelled(text), style)


def note(text: str) -> None:
    err().print(plain(text, "dim"), soft_wrap=True)


def warn(text: str) -> None:
    err().print(plain(f"⚠ {text}", "yellow"), soft_wrap=True)


def print_json(value: dict[str, Any]) -> None:
    document = json.dumps(value, ensure_ascii=not out().encoding.startswith("utf"), allow_nan=False)
    sys.stdout.write(inert_json(document) + "\n")
    sys.stdout.flush()


def waiting(label: str, work: Callable[P, T], *args: P.args, **kwargs: P.kwargs) -> T:
    """Blocking work behind a spinner, which Ctrl-C interrupts."""
    with err().status(plain(label, "dim")):
        return asyncio.run(in_thread(work, *args, **kwargs))
