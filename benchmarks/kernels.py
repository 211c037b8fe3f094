"""A confined kernel beside a bare one: `python benchmarks/kernels.py [bubblewrap|landlock]...`."""

import statistics
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import duckdb
from jupyter_client.manager import KernelManager
from large_files import write_clean

from tallyclaw.app import App
from tallyclaw.settings import load_settings
from tallyclaw.sources.finding import Source

ROUNDS = 7
CELLS = 30
IMPORTS = "import pandas, pyarrow.dataset, pyarrow.parquet; pandas.DataFrame({'a': ['b']}).to_parquet('warm.parquet')"


def timed(work: Callable[..., object], *arguments: object) -> float:
    began = time.perf_counter()
    work(*arguments)
    return time.perf_counter() - began


def measures(run: Callable[[str], object], began: float, read: str) -> list[float]:
    run("1")
    started = time.perf_counter() - began
    warm = statistics.median(timed(run, f"{number} + 1") for number in range(CELLS))
    run(IMPORTS)
    return [started, warm, timed(run, f"rows = {read}; assert len(rows) == 1_000_000"), timed(run, f"again = {read}")]


def bare(folder: Path) -> list[float]:
    began, manager = time.perf_counter(), KernelManager(transport="ipc", ip=str(folder / "kernel"))
    manager.start_kernel(cwd=folder)
    (client := manager.blocking_client()).start_channels()
    client.wait_for_ready()

    def run(code: str) -> None:
        assert client.execute_interactive(code, output_hook=lambda _: None)["content"]["status"] == "ok"

    try:
        return measures(run, began, "pandas.read_parquet('sales.parquet')")
    finally:
        client.stop_channels()
        manager.shutdown_kernel(now=True)


def confined(app: App, folder: Path) -> list[float]:
    """Each cell is also recorded, and saved in its notebook."""
    chat = app.open_chat(None, "Timing", [Source(str(folder / "sales.parquet"))])
    lab = app.lab(chat.id, lambda _: None)

    def run(code: str) -> None:
        assert not lab.run_new("timing.ipynb", code).cell.failed

    try:
        return measures(run, time.perf_counter(), "__import__('tallyclaw_data').table('sales')")
    finally:
        app.delete_chat(chat.id)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        write_clean((folder := Path(scratch)) / "sales.csv", 1_000_000)
        duckdb.sql(f"COPY (FROM '{folder}/sales.csv') TO '{folder}/sales.parquet'")
        for backend in sys.argv[1:] or ["bubblewrap", "landlock"]:
            with App(load_settings(home=folder / "home", sandbox={"backend": backend})) as app:
                assert app.sandbox.level(app.settings.sandbox).confines
                rounds = [bare(folder) + confined(app, folder) for _ in range(ROUNDS)]
            medians = [*map(statistics.median, zip(*rounds, strict=True))]
            names = "start, to a first cell's end", "a warm cell", "a million rows", "the same again"
            for name, theirs, ours in zip(names, medians, medians[4:], strict=False):
                print(f"{backend}, {name}: {ours * 1000:.0f} ms, {ours / theirs:.2f} of a bare {theirs * 1000:.0f} ms")
