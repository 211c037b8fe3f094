"""How far a long import has come."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import duckdb

from tallyclaw.sources.duck import track_progress
from tallyclaw.store.events import Emit, Progress

INTERVAL = 0.5


@contextmanager
def reporting(connection: duckdb.DuckDBPyConnection, path: Path, listener: Emit | None) -> Iterator[None]:
    if listener is None:
        yield
        return
    size, finished = path.stat().st_size, threading.Event()
    track_progress(connection, True)

    def report() -> None:
        while not finished.wait(INTERVAL):
            percent = connection.query_progress()
            is_known = percent > 0 and size > 32 * 1024**2
            listener(
                Progress(
                    label=f"Reading {path.name}",
                    done=int(size * percent / 100) * is_known,
                    total=size if is_known else None,
                )
            )

    reporter = threading.Thread(target=report, daemon=True)
    reporter.start()
    try:
        yield
    finally:
        finished.set()
        reporter.join()
