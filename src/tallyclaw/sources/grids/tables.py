"""A grid's tables, stored, each with notes on how it was found."""

import unicodedata
from collections.abc import Iterator, Sequence
from dataclasses import replace

from tallyclaw.sources.grids.conversion import Staged, convert, examples_of
from tallyclaw.sources.grids.grid import Grid, Row
from tallyclaw.sources.grids.headers import units_row
from tallyclaw.sources.grids.layout import Layout, find_tables
from tallyclaw.sources.grids.totals import LABEL_COLUMNS, names_a_total
from tallyclaw.sources.options import DecimalMark
from tallyclaw.sources.reading import Found, Job, check_width, distinct_names
from tallyclaw.sources.values.kinds import is_placeholder, kind_of
from tallyclaw.sources.values.numbers import spelled_number
from tallyclaw.threads import checkpoint
from tallyclaw.wording import listed, numbered, quoted


class StoredNumber(str):
    """A cell that its file stores as a number, so that its point is certain to be a decimal point."""

    __slots__ = ()

    def strip(self, chars: str | None = None) -> "StoredNumber":
        return self


def read_grid(job: Job, grid: Grid, label: str = "", notes: Sequence[str] = ()) -> Iterator[Found]:
    checkpoint()
    check_width(max((len(row.cells) for row in grid.rows), default=0))
    layouts = find_tables(grid, job.options)
    for number, layout in enumerate(layouts, 1):
        found = store_layout(job, layout)
        own = f"{label} {number}".strip() if len(layouts) > 1 else label
        yield replace(found, label=own, is_grid=True, notes=(*notes, *found.notes))


def store_layout(job: Job, layout: Layout) -> Found:
    import pyarrow

    _fill_merged_labels(layout)
    width = max(len(row.cells) for row in [*layout.header, *layout.body])
    padded = [
        row.cells + [""] * (width - len(row.cells)) if len(row.cells) < width else row.cells for row in layout.body
    ]
    cells: list[Sequence[str]] = [*zip(*padded, strict=True)] or [()] * width
    places = [at for at in range(width) if any(cells[at]) or any(row.at(at) for row in layout.header)]
    if layout.grid.separator:
        # In a sheet an empty column is a spacer. An export has it for a field that is unused this time.
        places = [*range(places[0], places[-1] + 1)]
    names = [*layout.names, *[""] * width]
    headers, columns = [names[at] for at in places], [cells[at] for at in places]
    if layout.sections:
        heading = ""
        headers.append("section")
        columns.append([heading := layout.sections.get(row.number, heading) for row in layout.body])
    decimals = {at: mark for at, column in enumerate(columns) if (mark := _agree_on_decimals(columns, at))}
    arrays = {
        f"c{at}": pyarrow.array([unicodedata.normalize("NFC", cell) or None for cell in each], "string")
        for at, each in enumerate(columns)
    }
    job.connection.register("staged", pyarrow.table(arrays))
    has_totals = any(map(_is_label_of_a_total, {cell for column in cells[: LABEL_COLUMNS + 2] for cell in column}))
    ordinary = [at for at, row in enumerate(layout.body) if not is_named_a_total(row)] if has_totals else []
    examples = [examples_of([column[at] for at in ordinary] if has_totals else column) for column in columns]
    staged = Staged("staged", column_names(headers), examples, layout.grid.separator, decimals, has_totals)
    found = convert(job, staged, job.new_name())
    job.connection.unregister("staged")
    return replace(found, notes=(*layout_notes(layout), *_ragged_notes(layout), *found.notes))


def column_names(headers: Sequence[str]) -> list[str]:
    return distinct_names([unicodedata.normalize("NFC", header) for header in headers])


def is_named_a_total(row: Row) -> bool:
    return any(map(_is_label_of_a_total, row.cells[: LABEL_COLUMNS + 2]))


def _is_label_of_a_total(cell: str) -> bool:
    return not (cell[:1].isdigit() and cell[-1].isdigit()) and names_a_total(cell)


def layout_notes(layout: Layout) -> list[str]:
    def lines(rows: Sequence[Row]) -> str:
        return numbered(layout.grid.noun, [row.number for row in rows])

    def skipped(rows: Sequence[Row], where: str) -> str:
        return f"Skipped {lines(rows)}{where}: {listed((quoted(row.text, 80) for row in rows), 3)}." if rows else ""

    units = units_row(layout.header)
    used = {column for row in [*layout.header, *layout.body[:200]] for column in row.columns}
    names = [name.lower() for column, name in enumerate(layout.names) if name and column in used]
    notes = [
        skipped(layout.above, " above the table"),
        f"Joined {lines(layout.header)} into one header." * (len(layout.header) > 1 and not units),
        f"The units, from {lines([units])}: {listed(_with_units(layout.names, units), 20)}." if units else "",
        "Found no header, so the columns are numbered; --header-rows 1 takes the first row for one."
        * (not layout.header),
        "Numbered the columns that share a name." * (len({*names}) < len(names)),
        skipped(sorted(layout.repeats, key=lambda row: row.number), ", where the header starts again"),
        f'Made a column "section" of the headings {listed(map(quoted, layout.sections.values()), 3)}.'
        * bool(layout.sections),
        "Repeated each label of the first column down over the blanks under it." * layout.filled_down,
        skipped(layout.below, " below the table"),
    ]
    return [*filter(None, notes)]


def _with_units(names: Sequence[str], units: Row) -> list[str]:
    return [f"{names[at]} in {units.at(at).strip('()[]')}" for at in units.columns if not is_placeholder(units.at(at))]


def _ragged_notes(layout: Layout) -> list[str]:
    if not layout.grid.separator or not layout.body:
        return []
    width = max(len(row.cells) for row in layout.header or layout.body[:1])
    named = max((row.columns[-1] + 1 for row in layout.header), default=width)
    long = [row.number for row in layout.body if any(row.cells[width:])]
    short = [row.number for row in layout.body if len(row.cells) < named]
    notes = (
        [f"There are more fields than columns on {numbered('line', long)}; they are kept in extra columns."]
        if long
        else []
    )
    return notes + (
        [f"There are too few fields on {numbered('line', short)}; the last columns are blank there."] if short else []
    )


def _fill_merged_labels(layout: Layout) -> None:
    """A label that is merged over several rows is true of each. A figure is not repeated, since sums would grow."""
    tall = [merge for merge in layout.grid.merges if merge.bottom > merge.top]
    by_number = {row.number: row for row in layout.body} if tall else {}
    first = min((row.columns[0] for row in layout.body), default=0) if tall else 0
    for merge in tall:
        label = top.at(merge.left) if (top := by_number.get(merge.top)) else ""
        if label and (merge.left == first or not spelled_number(label)):
            for row in filter(None, map(by_number.get, range(merge.top + 1, merge.bottom + 1))):
                row.cells += [""] * (merge.left + 1 - len(row.cells))
                row.cells[merge.left] = label


def _agree_on_decimals(columns: list[Sequence[str]], at: int) -> DecimalMark | None:
    """Where numbers typed as text have a decimal comma, the stored numbers beside them are given one too."""
    column = columns[at]
    if not any(type(cell) is StoredNumber and "." in cell for cell in column):
        return None
    typed = [spelled_number(cell) for cell in {*column} if type(cell) is str and kind_of(cell).is_value]
    if not any(number and "point" not in number.readings for number in typed):
        return "point"
    columns[at] = [cell.replace(".", ",") if type(cell) is StoredNumber else cell for cell in column]
    return "comma"
