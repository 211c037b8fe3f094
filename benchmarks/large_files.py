"""Large CSV files, as ratios to bare DuckDB in the same run: `python benchmarks/large_files.py [GB] [ROUNDS]`."""

import json
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from pathlib import Path

import duckdb

BYTES_IN_A_ROW = 88
QUERY = "SELECT region, sum(amount) AS amount FROM sales GROUP BY 1 ORDER BY 1"
_ROWS = """
    SELECT 1000000 + i AS order_id, DATE '2023-01-01' + (hash(i, 1) % 1000)::INT AS day,
           ['North', 'South', 'Zürich', 'East', 'West'][1 + (hash(i, 2) % 5)::INT] AS region,
           'Customer ' || hash(i, 3) % 50000 AS customer, 'SKU-' || hash(i, 4) % 900 AS product,
           1 + hash(i, 5) % 40 AS units, (hash(i, 6) % 900000 / 100)::DECIMAL(9, 2) AS amount,
           round(hash(i, 7) % 100000 / 100001, 5) AS score, left(md5(i::VARCHAR), 19) AS reference
    FROM range($rows) AS numbers(i)
"""
_AS_A_GERMAN_EXPORT = """
    strftime(day, '%d.%m.%Y') AS day, replace(score::VARCHAR, '.', ',') AS score,
    translate(format('{:,.2f}', amount), ',.', '.,') || ' €' AS amount,
    CASE WHEN order_id % 700001 = 0 THEN 'n/a' ELSE units::VARCHAR END AS units
"""


def write_clean(path: Path, rows: int) -> None:
    duckdb.execute(f"COPY ({_ROWS}) TO '{path}'", {"rows": rows})


def write_messy(path: Path, rows: int) -> None:
    """The same sales in cp1252, with a title, semicolons, decimal commas, a late n/a, a total and a footnote."""
    body = path.with_suffix(".body")
    duckdb.execute(
        f"COPY (SELECT * REPLACE ({_AS_A_GERMAN_EXPORT}) FROM ({_ROWS})) TO '{body}' (SEP ';')", {"rows": rows}
    )
    [(total,)] = duckdb.execute(f"SELECT sum(amount) FROM ({_ROWS})", {"rows": rows}).fetchall()
    with body.open(encoding="utf-8") as source, path.open("w", encoding="cp1252", newline="\r\n") as target:
        target.write("Umsätze\nStand: 31.12.2025\n\n")
        shutil.copyfileobj(source, target)
        target.write(f"Summe;;;;;;{str(total).replace('.', ',')} €;;\n\nQuelle: Vertrieb\n")
    body.unlink()


def run(*command: object, home: Path, python: str = sys.executable) -> tuple[float, float, str]:
    """Seconds, the most memory in gigabytes, and what it printed."""
    began = time.perf_counter()
    environment = os.environ | {"TALLYCLAW_HOME": str(home), "YDATA_PROFILING_NO_ANALYTICS": "1"}
    with subprocess.Popen(
        [python, *map(str, command)],
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
        env=environment,
        text=True,
    ) as process:
        printed = process.stdout.read()
        _, status, usage = os.wait4(process.pid, 0)
    assert status == 0
    return time.perf_counter() - began, usage.ru_maxrss / 1e6, printed


def main(gigabytes: float, rounds: int, folder: Path) -> None:
    rows, home = int(gigabytes * 1e9 / BYTES_IN_A_ROW), folder / "home"
    clean, messy, tiny = (folder / f"{name}.csv" for name in ("clean", "messy", "tiny"))

    def bare(sql: str, database: object = ":memory:") -> float:
        return run("-c", f"import duckdb; duckdb.connect({str(database)!r}).execute({sql!r}).fetchall()", home=home)[0]

    def ours(path: Path, *, is_first: bool) -> tuple[float, float, str]:
        if is_first:
            shutil.rmtree(home, ignore_errors=True)
        return run("-m", "tallyclaw", "sql", QUERY, f"sales={path}", "--json", home=home)

    write_clean(tiny, 100)
    write_clean(clean, rows)
    write_messy(messy, rows)
    times, memory = defaultdict(list), 0.0
    # In turns, so that a machine's changing load falls on all alike.
    for _ in range(rounds):
        times["import"].append(bare(f"CREATE TABLE sales AS FROM '{clean}'; CHECKPOINT", folder / "bare.duckdb"))
        (folder / "bare.duckdb").unlink()
        times["scan"].append(bare(QUERY.replace("FROM sales", f"FROM '{clean}'")) - bare("SELECT 1"))
        answers = []
        for name, path in (("messy", messy), ("first", clean)):
            seconds, peak, printed = ours(path, is_first=True)
            times[name].append(seconds)
            memory = max(memory, peak)
            answers.append(json.loads(printed)["rows"])
        assert answers[0] == answers[1]
        again = [[ours(path, is_first=False)[0] for path in (clean, tiny)] for _ in range(6)]
        times["next"].append(statistics.median(large - small for large, small in again[1:]))
    median = {name: statistics.median(each) for name, each in times.items()}
    print(f"{clean.stat().st_size / 1e9:.2f} GB, in at most {memory:.2f} GB of memory")
    for name, baseline in (("first", "import"), ("messy", "import"), ("next", "scan")):
        ratio = median[name] / median[baseline]
        print(f"{name:<6}{median[name]:7.2f} s  {ratio:.2f} of DuckDB's {baseline} ({median[baseline]:.2f} s)")


if __name__ == "__main__":
    size, count = [*sys.argv[1:], *["0.5", "3"][len(sys.argv) - 1 :]]
    with tempfile.TemporaryDirectory() as scratch:
        main(float(size), int(count), Path(scratch))
