"""One question from a file, PostgreSQL, MariaDB and Spark: `python benchmarks/engines.py taxis.csv [QUESTION]`."""

import sys
import tempfile
import time
from pathlib import Path

import duckdb

import tallyclaw

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
import servers


def timed(question: str, source: object) -> tuple[float, str]:
    """The second time, when the model and the server are warm."""
    tallyclaw.ask(question, source, model="local")
    began = time.perf_counter()
    answer = tallyclaw.ask(question, source, model="local")
    return time.perf_counter() - began, str(answer)


def main(path: Path, question: str = "What is the sum of the fare column?") -> None:
    rows = duckdb.read_csv(str(path)).to_arrow_table()
    baseline, answer = timed(question, path)
    print(f"{'file':<10}{baseline:5.1f} s  1.0x  {answer}")
    for server in (servers.postgres, servers.mariadb, servers.spark):
        with server() as address, tempfile.TemporaryDirectory() as folder:
            servers.load(address, path.stem, rows, Path(folder))
            seconds, answer = timed(question, address)
        print(f"{server.__name__:<10}{seconds:5.1f} s  {seconds / baseline:.1f}x  {answer}")


if __name__ == "__main__":
    main(Path(sys.argv[1]), *sys.argv[2:])
