"""A peer's side of its talk with the benchmark. Its arguments are a socket, the question and the files."""

import json
import socket
import sqlite3
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

import pandas as pd

ADDRESS, QUESTION, *FILES = sys.argv[1:]
_connection = socket.socket(socket.AF_UNIX)
_line = _connection.makefile("rw", encoding="utf-8")


def tables() -> dict[str, pd.DataFrame]:
    found = {}
    for path in map(Path, FILES):
        if path.suffix == ".sqlite":
            database = sqlite3.connect(f"{path.as_uri()}?immutable=1", uri=True)
            for (name,) in database.execute("SELECT name FROM sqlite_master WHERE type = 'table'").fetchall():
                found[name] = pd.read_sql(f'SELECT * FROM "{name}"', database)
        else:
            found[path.stem] = pd.read_parquet(path) if path.suffix == ".parquet" else pd.read_csv(path)
    return found


def complete(messages: list[Any], stop: list[str] | None = None) -> str:
    _say({"messages": messages, "stop": stop})
    return json.loads(_line.readline())


def answer_with(ask: Callable[[str], Any]) -> None:
    _connection.connect(ADDRESS)
    try:
        _say({"value": ask(QUESTION)})
    except Exception as error:  # noqa: BLE001  (the peer's failure is its result)
        _say({"failure": f"{type(error).__name__}: {str(error)[-500:]}"})


def _say(message: dict[str, Any]) -> None:
    print(json.dumps(message, default=_plain), file=_line, flush=True)


def _plain(value: Any) -> Any:
    if isinstance(value, pd.DataFrame):
        return value.astype(object).to_numpy().tolist()
    return value.tolist() if hasattr(value, "tolist") else [*value] if isinstance(value, set) else str(value)
