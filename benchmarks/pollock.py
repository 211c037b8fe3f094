"""Real CSV files against their cleaned twins, with no hints: `python benchmarks/pollock.py FOLDER [-v] [--strict]`."""

import csv
import statistics
import sys
from collections import Counter
from collections.abc import Iterable
from pathlib import Path

import duckdb
from reading import BLANKS as USUAL_BLANKS
from reading import f1, fresh_app, normalised, tables_in

BLANKS = () if "--strict" in sys.argv else USUAL_BLANKS


def records(rows: Iterable[Iterable[object]]) -> Counter:
    """Blanks at the end of a record do not count, since a table has no ragged rows."""
    return Counter(filter(None, ("\x1f".join(normalised(cell, BLANKS) for cell in row).rstrip("\x1f") for row in rows)))


def by_duckdb(path: Path) -> list[tuple]:
    try:
        return duckdb.execute("FROM read_csv(?, all_varchar = true)", [str(path)]).fetchall()
    except duckdb.Error:
        return []


def main(folder: Path) -> None:
    scores = []
    with fresh_app() as app:
        for raw in sorted((folder / "raw").iterdir()):
            with (folder / "clean" / raw.name).open(encoding="utf-8-sig", errors="replace", newline="") as file:
                truth = records(list(csv.reader(file))[1:])
            ours = records(row for table in tables_in(app, raw)[:1] for row in table[1:])
            scores.append((f1(ours, truth), f1(records(by_duckdb(raw)), truth)))
            if scores[-1][0] < 1 and "-v" in sys.argv:
                print(f"{scores[-1][0]:.3f} {raw.name}")
                for sign, differing in (("+", ours - truth), ("-", truth - ours)):
                    print(
                        *(f"  {sign} {each[:200]}\n".replace("\x1f", "|") for each in list(differing)[:2]),
                        sep="",
                        end="",
                    )
    ours, theirs = map(statistics.mean, zip(*scores, strict=True))
    print(f"Record F1 over {len(scores)} files: Tallyclaw {ours:.3f}, DuckDB {theirs:.3f}")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
