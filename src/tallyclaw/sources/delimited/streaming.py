"""The body of a large file goes from DuckDB's CSV reader to its table, and no row of it passes through Python."""

import os
import re
from dataclasses import dataclass, replace
from io import TextIOWrapper
from pathlib import Path

import duckdb

from tallyclaw.quoting import quote_name, quote_text
from tallyclaw.sources.decoding import TextFile
from tallyclaw.sources.delimited.dialect import MAX_ROW_BYTES, Dialect, Records
from tallyclaw.sources.grids.conversion import REPEATED_HEADER, SHORT_ROW, Staged, convert, examples_of
from tallyclaw.sources.grids.grid import Profile, Row, rows_from
from tallyclaw.sources.grids.layout import Layout, end_of_body
from tallyclaw.sources.grids.tables import column_names, is_named_a_total, layout_notes
from tallyclaw.sources.reading import Found, Job, Unreadable, only
from tallyclaw.wording import counted, listed, quoted

TAIL_BYTES = 128 * 1024
MOST_EXTRA_FIELDS = 40


@dataclass(frozen=True)
class _Body:
    path: Path
    has_header: bool


def stream_table(job: Job, text: TextFile, dialect: Dialect, layout: Layout) -> Found:
    head = [*layout.body, *layout.below]
    if not head:
        raise Unreadable("no table starts in its first lines. --skip says where it does")
    skipped = head[0].number - 1
    in_place = text.is_utf8 and skipped <= 1 and len(layout.header) == skipped
    body = _Body(text.path, bool(skipped)) if in_place else _copied(job, text, skipped)
    lines = _last_lines(body.path)
    tail, footer = _parted(rows_from(Records(lines, dialect)), head, job.options.skip_end)
    if footer:
        body = _copied(job, text, skipped) if in_place else body
        os.truncate(body.path, body.path.stat().st_size - len("".join(lines[footer[0].number - 1 :]).encode()))
    width = max(len(row.cells) for row in [*layout.header, *head[:20]])
    sample = [*head, *(row for row in tail if all(row.cells != each.cells for each in layout.header))]
    # Each way forgives more than the one before, and is slower.
    ways = [(0, True), (2, True), (MOST_EXTRA_FIELDS, False)][any(len(row.cells) != width for row in sample) :]
    table = job.new_name()
    for extra, parallel in ways:
        if not parallel and body.path == text.path:
            body = _copied(job, text, skipped)
        try:
            found = _converted(
                job,
                table,
                _source(body, dialect, width, extra, parallel=parallel),
                layout,
                sample,
                width,
                has_extra=extra > 0,
            )
            break
        except duckdb.Error as error:
            if "csv" not in str(error).partition("\n")[0].lower():
                raise
            if "unicode" in str(error).lower():
                raise Unreadable(
                    "some of it is not UTF-8, as the rest is. --encoding names another encoding"
                ) from error
            if not parallel:
                raise Unreadable(_fault_in(str(error), skipped)) from error
    notes = layout_notes(replace(layout, repeats=[], below=[]))
    notes += [f"Skipped below the table: {listed((quoted(row.text, 80) for row in footer), 3)}."] * bool(footer)
    return replace(found, notes=(*notes, *found.notes))


def _fault_in(error: str, skipped: int) -> str:
    """DuckDB could be told to go on, but would then let an open quote swallow the rows after it."""
    place = f"near line {int(line[1]) + skipped:,}" if (line := re.search(r"Line: (\d+)", error)) else "somewhere"
    if "Expected Number of Columns" in error:
        return f"a row {place} has over {MOST_EXTRA_FIELDS} fields more than the header"
    if "Maximum line size" in error:
        return f"a row {place} is longer than the limit of 16 MB, or has a quote that is left open"
    return f'a quote {place} does not pair up. If no field is quoted, give --quote ""'


def _copied(job: Job, text: TextFile, skipped: int) -> _Body:
    """The body alone, in UTF-8 and with one kind of line end."""
    return _Body(text.copy_to(job.scratch / "body.csv", skipped), has_header=False)


def _last_lines(path: Path) -> list[str]:
    with path.open("rb") as file:
        file.seek(max(0, path.stat().st_size - TAIL_BYTES))
        return TextIOWrapper(file, "utf-8", errors="replace").readlines()[1:]


def _parted(tail: list[Row], head: list[Row], skip_end: int | None) -> tuple[list[Row], list[Row]]:
    """The last rows of the body, and the notes under it."""
    end = len(tail) - skip_end if skip_end is not None else end_of_body(tail, 0, Profile(head))
    # The first of these lines may be the middle of a record, so only rows as wide as the table are examples.
    return [row for row in tail[20:end] if len(row.cells) == len(head[0].cells) or is_named_a_total(row)], tail[end:]


def _source(body: _Body, dialect: Dialect, width: int, extra: int, *, parallel: bool) -> str:
    """With the columns c0 and so on, then the extra fields as one, then whether the row was short."""
    # With padding, an empty field must differ from a missing one, so no field is NULL.
    scan = f"""read_csv({quote_text(only(body.path))}, auto_detect = false, header = {body.has_header},
        columns = {{{", ".join(f"f{at}: 'VARCHAR'" for at in range(width + extra))}}},
        delim = {quote_text(dialect.separator)}, quote = {quote_text(dialect.quote)},
        escape = {quote_text(dialect.escape or dialect.quote)}, compression = 'none', hive_partitioning = false,
        max_line_size = {2 * 1024**2 if parallel else MAX_ROW_BYTES}, parallel = {parallel},
        null_padding = {extra > 0}, nullstr = {"chr(26) || chr(26)" if extra else "''"})"""
    if not extra:
        cells = ", ".join(f"f{at} AS c{at}" for at in range(width))
        return f"SELECT {cells}, NULL::VARCHAR AS c{width}, false AS short FROM {scan}"
    cells = ", ".join(f"nullif(f{at}, '') AS c{at}" for at in range(width))
    separator = quote_text(dialect.separator)
    extras = (
        f"nullif(rtrim(concat_ws({separator}, {', '.join(f'f{width + at}' for at in range(extra))}), {separator}), '')"
    )
    overflow = f"CASE WHEN f{width} IS NULL THEN NULL ELSE {extras} END"
    return f"SELECT {cells}, {overflow} AS c{width}, f{width - 1} IS NULL AS short FROM {scan}"


def _converted(
    job: Job, table: str, source: str, layout: Layout, sample: list[Row], width: int, *, has_extra: bool
) -> Found:
    headers = [*layout.names, *[""] * width][:width]
    headers += [""] * has_extra
    names = column_names(headers)
    repeats = [
        " AND ".join(
            f"contains(c{at}, {quote_text(row.cells[at])}) AND trim(c{at}) = {quote_text(row.cells[at])}"
            for at in row.columns[:8]
        )
        for row in layout.header
        if row.filled > 1 or width == 1
    ]
    is_repeat = " OR ".join(f"({each})" for each in repeats) or "false"
    is_filled = (
        f"CASE WHEN c0 >= '!' THEN true ELSE trim(concat({', '.join(f'c{at}' for at in range(width + 1))})) <> '' END"
    )
    flaw = f"CASE WHEN {is_repeat} THEN {REPEATED_HEADER} WHEN short THEN {SHORT_ROW} END::TINYINT"
    ordinary = [row for row in sample if not is_named_a_total(row)]
    examples = [examples_of([row.at(at) for row in ordinary]) for at in range(width)]
    staged = Staged(
        f"(SELECT *, {flaw} AS flaw FROM ({source}) WHERE {is_filled})",
        names,
        [*examples, *[[]] * has_extra],
        layout.grid.separator,
        may_hold_totals=len(ordinary) < len(sample),
        is_large=True,
    )
    found = convert(job, staged, table)
    notes = []
    for name in (name for name, header in zip(names, headers, strict=True) if not header):
        [(filled,)] = job.connection.execute(f"SELECT count({quote_name(name)}) FROM {table}").fetchall()
        if not filled:
            job.connection.execute(f"ALTER TABLE {table} DROP COLUMN {quote_name(name)}")
        elif has_extra and name == names[-1]:
            notes.append(f"There are more fields than columns in {counted(filled, 'row')}; {quoted(name)} keeps them.")
    return replace(found, notes=(*notes, *found.notes))
