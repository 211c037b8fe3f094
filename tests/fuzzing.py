"""Files that no one would write, for our own parsers. `python tests/fuzzing.py SECONDS` goes on with new seeds."""

import json
import random
import sys
import tempfile
import time
import traceback
from pathlib import Path

from tallyclaw.app import App
from tallyclaw.errors import SourceError
from tallyclaw.quoting import quote_name
from tallyclaw.settings import load_settings
from tallyclaw.sources.documents.page import Box, Page, Word
from tallyclaw.sources.documents.pages import tables_on
from tallyclaw.sources.finding import Source
from tallyclaw.sources.grids.grid import Grid, Merge, rows_from
from tallyclaw.sources.grids.layout import find_tables
from tallyclaw.sources.options import ReadOptions

CELLS = [
    *["", "", "", " ", "a", "b", "Name", "Total", "Source: x", "#", "rowid", "{}", "%d", "it's", '"', '""', "\\", "\0"],
    *["1", "2", "3", "-0", "007", "1.234", "1,234", "1,5", "2.50", "(3)", "$4", "5 €", "6%", "1e999", "9" * 20, "２"],
    *["2024", "2025", "03/04/2025", "25.12.24", "4 März 2025", "2025-02-30", "0001-01-01", "9:61", "12:30", "n/a"],
    *["2025-01-01T10:00+99", "inf", "-", "true", "kg", "北京", "e\u0301", "x\ny", "²", "٣"],
]


def cells(rng):
    columns = [rng.sample(CELLS, rng.choice([1, 2, 3, 30])) for _ in range(rng.randint(1, 6))]
    wild = [[""], [""], CELLS]
    rows = (
        columns if rng.random() < 0.7 else rng.choices(wild, k=rng.randint(0, 7)) for _ in range(rng.randint(1, 14))
    )
    return [[rng.choice(choices) for choices in row] for row in rows]


def options(rng):
    choices = {"skip": [0, 2], "header_rows": [0, 2, 50], "skip_end": [0, 3, 50], "dates": ["mdy", "ymd"]}
    choices |= {"decimal": ["comma"], "keep_totals": [True], "quote": ["", "'"], "separator": [" ", "\\", "^"]}
    return ReadOptions(**{name: rng.choice(values) for name, values in choices.items() if rng.random() < 0.08})


def nested(rng, depth=0):
    kind = rng.random() + depth / 8
    if kind < 0.3:
        return [nested(rng, depth + 1) for _ in range(rng.randint(0, 3))]
    if kind < 0.75:
        return {
            rng.choice(["a", "A", "", "1", "data", "columns", 'q"']): nested(rng, depth + 1)
            for _ in range(rng.randint(0, 3))
        }
    return rng.choice([None, True, 1, 2.5, 10**30, rng.choice(CELLS)])


def file_of(rng):
    kind = rng.choice(["csv", "csv", "csv", "json", "html"])
    if kind == "json":
        return kind, json.dumps(nested(rng))
    if kind == "html":
        tags = [
            "<td>",
            "<td>",
            "<th colspan=2>",
            "<td rowspan=3>",
            "<td colspan=x>",
            "</td><td>",
            "<table>",
            "</table>",
        ]
        return kind, "<table>" + "".join(
            "<tr>" + "".join(rng.choice(tags) + cell for cell in row) for row in cells(rng)
        )
    separator, quote = rng.choice(",;\t"), rng.choice(["", '"'])
    return kind, "\n".join(separator.join(f"{quote}{cell}{quote}" for cell in row) for row in cells(rng))


def check_file(seed, app, folder):
    """It is read or refused, and never for a fault in SQL of ours."""
    rng = random.Random(seed)
    kind, text = file_of(rng)
    (path := folder / f"{seed}.{kind}").write_text(text, "utf-8")
    try:
        catalog = app.catalog([Source(str(path), options=options(rng))])
    except SourceError as error:
        assert "it cannot be read (" not in str(error) or kind == "json", error
        return
    for table in catalog.tables:
        assert len(catalog.engine.rows(f"FROM {quote_name(table.name)}")) == table.row_count


def check_layout(seed):
    """Each row is in a table's header or body, or is named as skipped."""
    rng = random.Random(seed)
    rows = rows_from(enumerate(cells(rng) + cells(rng), 1))
    corners = [(rng.randint(1, 9), rng.randint(0, 4)) for _ in range(rng.choice([0, 0, 3]))]
    merges = [Merge(top, left, top + rng.randint(0, 2), left + rng.randint(0, 2)) for top, left in corners]
    tables = find_tables(Grid(rows, merges=merges), ReadOptions(keep_totals=True)) if rows else []
    placed = {
        row.number for each in tables for row in (*each.above, *each.header, *each.body, *each.below, *each.repeats)
    }
    assert placed == {row.number for row in rows}


def check_pages(seed):
    rng = random.Random(seed)

    def page(number):
        places = [
            (rng.choice([50, 52, 150, 250, 300]) + rng.random() * 5, 12.0 * rng.randint(0, 12)) for _ in range(40)
        ]
        words = [
            Word(
                x,
                y,
                x + rng.choice([0, 20, 20, 160]),
                y + rng.choice([0, 10, 10, 10]),
                rng.choice(CELLS).strip() or "Table 1",
            )
            for x, y in places
        ]
        across = [Box(40, y, rng.choice([200, 400]), y) for y in rng.sample(range(-1, 160, 12), rng.choice([0, 2, 9]))]
        down = [Box(x, -1, x, rng.choice([60, 160])) for x in rng.sample([40, 140, 240, 400], rng.choice([0, 4]))]
        return Page(number, Box(0, 0, 500, 700), words[: rng.randint(0, 40)], across, down, is_scanned=True)

    for table in tables_on(map(page, (1, 2))):
        assert table.grid.rows
        assert table.notes


if __name__ == "__main__":
    deadline, seen, rounds = time.monotonic() + float(sys.argv[1]), set(), 0
    with tempfile.TemporaryDirectory() as scratch, App(load_settings(home=Path(scratch) / "home")) as opened:
        while time.monotonic() < deadline:
            rounds += 1
            for check, *arguments in [(check_file, opened, Path(scratch)), *[(check_layout,), (check_pages,)] * 10]:
                try:
                    check(number := random.randrange(10**6), *arguments)
                except Exception as failure:  # noqa: BLE001  (each kind of failure is reported once)
                    if (place := traceback.extract_tb(failure.__traceback__)[-1][:3]) not in seen:
                        seen.add(place)
                        print(check.__name__, number, place, repr(failure)[:200], flush=True)
    print(f"{rounds:,} rounds, {len(seen)} kinds of failure")
