"""How long short commands take, each as a ratio to its baseline in the same run: `python benchmarks/startup.py`."""

import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from large_files import write_clean

ROUNDS = 15
TALLYCLAW = Path(sys.executable).with_name("tallyclaw")
QUERY = "SELECT region, sum(amount) AS amount FROM {} GROUP BY 1 ORDER BY 2 DESC"


def seconds(command: list[object]) -> float:
    began = time.perf_counter()
    subprocess.run([*map(str, command)], check=True, capture_output=True)
    return time.perf_counter() - began


def compare(name: str, arguments: list[object], baseline: str, script: str) -> None:
    rounds = [(seconds([TALLYCLAW, *arguments]), seconds([sys.executable, "-c", script])) for _ in range(ROUNDS)]
    ours, bare = map(statistics.median, zip(*rounds, strict=True))
    print(f"{name} takes {ours:.3f} s, {ours / bare:.1f} times the {bare:.3f} s of {baseline}")


def main(folder: Path) -> None:
    os.environ["TALLYCLAW_HOME"] = str(folder / "home")
    write_clean(sales := folder / "sales.csv", 6000)
    compare("tallyclaw --help", ["--help"], "bare Python", "pass")
    script = f"import duckdb; print(duckdb.sql({QUERY.format(repr(str(sales)))!r}))"
    compare("tallyclaw sql", ["sql", QUERY.format("sales"), sales], "a bare DuckDB script", script)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch))
