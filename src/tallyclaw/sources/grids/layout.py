"""The tables of a grid: each one's header and body, and what stands above and below it."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from itertools import pairwise

from tallyclaw.sources.grids.grid import Grid, Profile, Row
from tallyclaw.sources.grids.headers import find_header, names_from, units_row
from tallyclaw.sources.grids.splitting import one_under_another, side_by_side
from tallyclaw.sources.grids.totals import names_a_total
from tallyclaw.sources.options import ReadOptions
from tallyclaw.sources.values.kinds import Kind, kind_of

LONGEST_FOOTER = 60
_REMARK = re.compile(
    r"^([*#†‡©]|[(\[]?\w[)\]] |\d+\.? \w+ \w+ \w)"
    r"|^((notes?|sources?|quelle|generated|exported|printed|end of|page \d|注|来源)\b)"
    r"|^[^:]{1,30}[:：](\s|$)|^\(?\d+ (rows?|records?)\b|^(```|[-=_]{3,})",
    re.IGNORECASE,
)


@dataclass
class Layout:
    grid: Grid
    above: list[Row]
    header: list[Row]
    body: list[Row]
    below: list[Row]
    repeats: list[Row] = field(default_factory=list)
    """The header again, further down."""
    sections: dict[int, str] = field(default_factory=dict)
    """The heading that starts to hold at a row's number."""
    filled_down: bool = False

    @property
    def names(self) -> list[str]:
        return names_from(self.header[:1] if units_row(self.header) else self.header, self.grid.merges)


def find_tables(grid: Grid, options: ReadOptions) -> list[Layout]:
    if options.fixes_layout:
        return _as_told(grid, options)
    if grid.is_one_table:
        tables = [table for table in [_laid_out(grid, grid.rows)] if table.body]
    else:
        tables = [table for strip in side_by_side(grid) if strip.rows for table in _tables_down(strip)]
    for table in tables:
        _take_out_repeats(table)
        if options.keep_totals:
            table.sections = {}
        else:
            _take_out_headings(table)
            _fill_outline(table)
    return tables


def _as_told(grid: Grid, options: ReadOptions) -> list[Layout]:
    above = [row for row in grid.rows if row.number <= (options.skip or 0)]
    rows = grid.rows[len(above) : len(grid.rows) - (options.skip_end or 0)]
    if not rows:
        return []
    profile = Profile(rows)
    start, end = find_header(rows, profile, grid.merges)
    if options.skip is not None:
        start, end = 0, (end if end > start == 0 else 1 if end else 0)
    if options.header_rows is not None:
        end = start + options.header_rows
    last = len(rows) if options.skip_end is not None else end_of_body(rows, end, profile)
    return [Layout(grid, above + rows[:start], rows[start:end], rows[end:last], grid.rows[len(above) + last :])]


def _tables_down(grid: Grid) -> list[Layout]:
    parts = [_laid_out(grid, rows) for rows in one_under_another(grid.rows)]
    tables: list[Layout] = []
    stray: list[Row] = []
    for at, part in enumerate(parts):
        if any(map(len, (each.body for each in parts[at + 1 :]))) and _is_preamble(part, parts[at + 1]):
            stray += _rows_of(part)
        elif tables and part.header and _filled(part.names) == _filled(tables[-1].names):
            _continue(tables[-1], part)
        elif tables and _is_afterword(part):
            tables[-1].below += _rows_of(part)
        else:
            tables.append(replace(part, above=stray + part.above))
            stray = []
    if tables:
        tables[-1].below += stray
    return tables


def _laid_out(grid: Grid, rows: list[Row]) -> Layout:
    profile = Profile(rows)
    start, end = find_header(rows, profile, grid.merges)
    last = end_of_body(rows, end, profile)
    return Layout(grid, rows[:start], rows[start:end], rows[end:last], rows[last:])


def _rows_of(part: Layout) -> list[Row]:
    return [*part.above, *part.header, *part.body, *part.below]


def _filled(names: list[str]) -> dict[int, str]:
    return {column: name.lower() for column, name in enumerate(names) if name}


def _is_preamble(part: Layout, following: Layout) -> bool:
    """Facts about a report, such as its date and its author, each with a label."""
    rows = [row for row in _rows_of(part) if row.filled > 1]
    labelled = sum(bool(_REMARK.search(row.cells[row.columns[0]])) for row in rows)
    if labelled > len(rows) / 2:
        return True
    if max(row.filled for row in rows) > 2 or len(rows) > 30 or _filled(part.names) == _filled(following.names):
        return False
    profile = Profile(rows)
    is_even = bool(profile.typed and part.header) and all(profile.fit(row)[1] == 0 for row in part.body)
    return not is_even and bool(profile.typed or len(rows) < 6) and len(Profile(_rows_of(following)).used) > 2


def _is_afterword(part: Layout) -> bool:
    rows = _rows_of(part)
    return not part.body or sum(bool(_REMARK.search(row.text)) for row in rows) > len(rows) / 2


def _continue(table: Layout, part: Layout) -> None:
    """A table that starts again under the same header, as on each page of a printout or for each region."""
    if (
        table.above
        and part.above
        and table.body
        and part.body
        and (table.sections or table.above[-1].text != part.above[-1].text)
    ):
        table.sections.setdefault(table.body[0].number, table.above[-1].text)
        table.sections[part.body[0].number] = part.above[-1].text
    table.repeats += [*table.below, *part.above, *part.header]
    table.body += part.body
    table.below = part.below


def end_of_body(rows: Sequence[Row], start: int, profile: Profile) -> int:
    end = len(rows)
    widths = [len(row.cells) for row in rows[start : start + 20]]
    for at in range(len(rows) - 1, max(start, len(rows) - LONGEST_FOOTER), -1):
        row = rows[at]
        is_narrow = row.filled == 1 or (row.filled < 0.7 * len(profile.used) and row.filled < profile.typical)
        is_labelled = row.filled <= 2 and bool(_REMARK.search(row.text))
        if profile.fit(row)[0] and (not is_labelled or any(map(names_a_total, row.cells))):
            break
        if len(profile.used) == 1:
            is_narrow = bool(profile.typed) and (row.follows_gap or is_labelled)
        if not is_narrow and not (is_labelled and row.follows_gap):
            break
        is_cut_short = row.filled == len(row.cells) == 1 < min(widths) and " " in row.text
        is_prose = row.filled == 1 and row.text.count(" ") > 3 + max(
            each.at(row.columns[0]).count(" ") for each in rows[start : min(at, start + 200)]
        )
        is_apart = row.follows_gap and not rows[at - 1].follows_gap and (row.filled == 1 or bool(profile.typed))
        if is_apart or is_labelled or is_cut_short or is_prose or profile.fit(row)[1]:
            end = at
        elif end == at + 1 < len(rows) and not rows[end].follows_gap and not _REMARK.search(rows[end].text):
            # The first word of a remark that runs over several rows.
            end = at if row.filled == 1 else end
    return end


def _take_out_repeats(table: Layout) -> None:
    header = [row.cells for row in table.header if row.filled > 1 or len(row.cells) == 1]
    if repeats := [row for row in table.body if row.cells in header]:
        table.repeats += repeats
        table.body = [row for row in table.body if row.cells not in header]


def _take_out_headings(table: Layout) -> None:
    """Lone words that part the body into sections, from its first row on, become a column."""
    if table.sections or not table.header or not table.body or table.body[0].filled > 1:
        return
    profile, headings = Profile(table.body), [row for row in table.body if row.filled == 1]
    places = {row.columns[0] for row in headings}
    followers = [row for before, row in pairwise(table.body) if before.filled == 1]
    if (
        not profile.typed
        or len(places) > 1
        or min(places) > profile.used[0]
        or not all(row.is_wordy for row in headings)
    ):
        return
    if 2 <= len(headings) == len(followers) < len(table.body) / 2 + 1 and all(row.filled > 1 for row in followers):
        table.sections = {row.number: heading.text for heading, row in zip(headings, followers, strict=True)}
        table.body = [row for row in table.body if row.filled > 1]


def _fill_outline(table: Layout) -> None:
    """A pivot table writes each outer label once, beside the first of its inner labels."""
    body = table.body
    if len(body) < 4 or body[0].filled < 3 or any(merge.top >= body[0].number for merge in table.grid.merges):
        return
    outer, inner = body[0].columns[:2]
    if all(row.at(outer) for row in body[:200]):
        return
    rows = [row for row in body if not names_a_total(row.at(outer))]
    labels, inner_labels = [row.at(outer) for row in rows if row.at(outer)], [row.at(inner) for row in rows]
    is_outline = 2 <= len({*labels}) == len(labels) <= len(rows) / 2 and len({*inner_labels}) < 0.75 * len(rows)
    if is_outline and all(kind_of(label) is Kind.TEXT for label in inner_labels) and Profile(rows).typed:
        table.filled_down = True
        for above, row in pairwise(rows):
            row.cells[outer] = row.cells[outer] or above.cells[outer]
