"""A small file is laid out whole. A large one is laid out by its two ends, and streamed."""

from collections.abc import Iterator
from dataclasses import replace

from tallyclaw.sources.decoding import text_file
from tallyclaw.sources.delimited.dialect import SEPARATORS, Records, find_dialect
from tallyclaw.sources.delimited.streaming import stream_table
from tallyclaw.sources.grids.grid import Grid, rows_from
from tallyclaw.sources.grids.layout import find_tables
from tallyclaw.sources.grids.tables import read_grid, store_layout
from tallyclaw.sources.reading import Found, Job, Unreadable, check_width
from tallyclaw.wording import numbered

LARGE_BYTES = 8 * 1024**2
HEAD_BYTES = 256 * 1024


def read_delimited(job: Job) -> Iterator[Found]:
    text = text_file(job.path, job.options.encoding)
    is_large = job.path.stat().st_size > LARGE_BYTES
    with text.open() as file:
        lines = file.readlines(HEAD_BYTES if is_large else -1)
        lines += [line for _ in range(50 - len(lines)) if (line := file.readline())]
        is_large = is_large and bool(file.read(1))
    if padded := [number for number, line in enumerate(lines, 1) if "\0" in line]:
        lines = [line.replace("\0", "") for line in lines]
    dialect = find_dialect(lines, job.options)
    records = Records(lines, dialect)
    grid = Grid(rows_from(records), "line", separator=dialect.separator)
    if not grid.rows:
        raise Unreadable("the file is empty")
    notes = text.notes
    if dialect.separator in ";|" and any(len(row.cells) > 1 for row in grid.rows[:50]):
        notes.append(f"Fields are separated by {SEPARATORS[dialect.separator]}.")
    if padded:
        notes.append(f"Removed NUL characters from {numbered('line', padded)}.")
    if records.stray_quotes and not is_large:
        notes.append(f"A quote on {numbered('line', records.stray_quotes)} does not pair up, and is kept as text.")
    if not is_large:
        yield from read_grid(job, grid, notes=notes)
        return
    check_width(max(len(row.cells) for row in grid.rows))
    # The last row may be cut off in the middle of a quote.
    head = replace(grid, rows=grid.rows[:-5] or grid.rows)
    if not (layouts := find_tables(head, replace(job.options, keep_totals=True, skip_end=job.options.skip_end and 0))):
        raise Unreadable(f"--skip reaches past the first {len(lines):,} lines, which is too far for so large a file")
    tables = [*(store_layout(job, layout) for layout in layouts[:-1]), stream_table(job, text, dialect, layouts[-1])]
    for number, found in enumerate(tables, 1):
        yield replace(found, label=str(number) * (len(tables) > 1), notes=(*notes, *found.notes))
