"""Results as well-formatted sheets."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from openpyxl import Workbook
from openpyxl.styles.numbers import is_date_format
from openpyxl.utils import get_column_letter

from tallyclaw.charts.choice import plan_chart
from tallyclaw.errors import UsageError
from tallyclaw.evidence.cells import adds_up
from tallyclaw.evidence.results import Result
from tallyclaw.evidence.workbook import MAX_COLUMNS, MAX_ROWS, excel_cell
from tallyclaw.threads import checkpoint
from tallyclaw.workbooks import looks
from tallyclaw.workbooks.charts import add_chart
from tallyclaw.workbooks.columns import add_column
from tallyclaw.workbooks.draft import Draft
from tallyclaw.workbooks.edits import AddColumn, ChartKind, NewSheet
from tallyclaw.workbooks.formulas import Box, sheet_prefix
from tallyclaw.workbooks.regions import Region, value_at
from tallyclaw.workbooks.sheets import add_sheet, free_name

MOST_CELLS = 1_500_000
MOST_SERIES = 24
_ROWS_MEASURED = 1_000


def write_workbook(sheets: Sequence[tuple[NewSheet, Result]], path: Path) -> list[str]:
    """Gives what the user should be told."""
    check_size([result for _, result in sheets])
    draft = Draft(book := Workbook())
    book.remove(book.worksheets[0])
    book.properties.creator = None
    for wanted, result in sheets:
        fill_sheet(draft, add_sheet(book, free_name(book, wanted.name or "Result")), wanted, result)
    draft.save(path)
    return draft.cautions


def check_size(results: Sequence[Result]) -> None:
    fits = all(each.row_count < MAX_ROWS and len(each.columns) < MAX_COLUMNS for each in results)
    if not fits or sum(each.row_count * len(each.columns) for each in results) > MOST_CELLS:
        raise UsageError(f"A formatted workbook takes {MOST_CELLS:,} cells. Save the result as a plain file instead.")


def fill_sheet(draft: Draft, sheet: Any, wanted: NewSheet, result: Result) -> None:
    rows = result.rows()
    for at, column in enumerate(result.columns, 1):
        _add_values(draft, sheet, at, column.name, [excel_cell(row[at - 1]) for row in rows])
        looks.as_header(sheet.cell(1, at), is_numeric=column.is_numeric)
    region = Region(sheet, 1, 1, len(result.columns), [*range(2, len(rows) + 2)], [])
    if result.truncated:
        draft.cautions.append(f'The sheet "{sheet.title}" has only the rows that its query was cut to.')
    if rows:
        for name, formula in wanted.formulas.items():
            at = add_column(draft, region, AddColumn(do="add_column", name=name, formula=formula))
            looks.as_header(sheet.cell(1, at), is_numeric=not isinstance(draft.value_of(sheet.cell(2, at)), str))
            region = replace(region, right=at)
        for name, code in wanted.formats.items():
            for cell in (sheet.cell(row, at) for at in [region.column(name)] for row in region.rows):
                looks.set_format(cell, code)
        _add_totals(draft, region, wanted.totals)
        if wanted.chart:
            _add_chart(draft, region, result, wanted.chart)
    sheet.auto_filter.ref = str(Box(1, 1, region.right, len(rows) + 1))
    looks.for_printing(sheet)


def _add_values(draft: Draft, sheet: Any, at: int, name: str, values: list[Any]) -> None:
    checkpoint()
    draft.put(sheet.cell(1, at), name)
    code = looks.format_for(name, values)
    for row, value in enumerate(values, 2):
        if value is not None:
            draft.put(cell := sheet.cell(row, at), value)
            cell.number_format = code
            if cell.is_date:
                cell.alignment = looks.LEFT
    largest = sum(abs(each) for each in values if type(each) in (int, float)) if adds_up(name) else None
    looks.fit(sheet, at, name, [*values[:_ROWS_MEASURED], largest])


def _add_totals(draft: Draft, region: Region, names: list[str] | None) -> None:
    """SUBTOTAL, so that the row follows the filter, and stays out of it."""
    sheet, last = region.sheet, region.rows[-1]

    def has_numbers(at: int) -> bool:
        cells = [sheet.cell(row, at) for row in region.rows[:_ROWS_MEASURED]]
        return any(isinstance(draft.value_of(cell), float) and not is_date_format(cell.number_format) for cell in cells)

    if names is None:
        summed = [at for at, name in region.names.items() if last > 2 and looks.is_summed(name) and has_numbers(at)]
    else:
        summed = [*map(region.column, names)]
    if not summed:
        return
    draft.put(sheet.cell(last + 1, 1), "Total")
    for at in range(1, region.right + 1):
        looks.as_total(cell := sheet.cell(last + 1, at))
        if at in summed:
            draft.put_formula(cell, f"=SUBTOTAL(109,{Box(at, 2, at, last)})")
            cell.number_format = sheet.cell(2, at).number_format


def _add_chart(draft: Draft, region: Region, result: Result, kind: ChartKind) -> None:
    try:
        chart = plan_chart(result, kind=None if kind == "auto" else kind)
    except UsageError as error:
        error.without_values = None if result.names_are_values else error.without_values
        raise
    if chart.x is None or not chart.y:
        raise UsageError(f"{result.name} has no labels with numbers beside them, which a workbook's chart needs.")
    places = {column.name: at for at, column in enumerate(result.columns, 1)}
    x, ys = places[chart.x], [places[name] for name in chart.y]
    if chart.series and chart.kind != "scatter":
        region = _crossed(draft, region, x, ys[0], places[chart.series])
        x, *ys = range(region.left, region.right + 1)
    add_chart(draft, region, "bar" if chart.kind == "heatmap" else chart.kind.value, x, ys, chart.title)
    looks.for_printing(region.sheet)


def _crossed(draft: Draft, region: Region, x: int, y: int, series: int) -> Region:
    """A chart needs a column for each series. They go on a sheet of their own, which no filter hides rows of."""
    source = region.sheet
    keys = {row: (value_at(source, row, x), value_at(source, row, series)) for row in region.rows}
    rows = {label: at for at, label in enumerate(dict.fromkeys(label for label, _ in keys.values()), 2)}
    columns = {name: at for at, name in enumerate(dict.fromkeys(name for _, name in keys.values()), 2)}
    if len(columns) > MOST_SERIES or len({*keys.values()}) < len(keys):
        raise UsageError(f"A workbook's chart takes {MOST_SERIES} series at most, with one row for each point.")
    sheet = add_sheet(draft.book, free_name(draft.book, f"Chart of {source.title}"))
    _add_values(draft, sheet, 1, region.names[x], [*rows])
    for name, at in columns.items():
        _add_values(draft, sheet, at, "(blank)" if name is None else str(name), [])
        looks.fit(sheet, at, str(name), [], source.column_dimensions[get_column_letter(y)].width)
    for at in range(1, len(columns) + 2):
        looks.as_header(sheet.cell(1, at), is_numeric=at > 1)
    for row, (label, name) in keys.items():
        if value_at(source, row, y) is not None:
            cell = sheet.cell(rows[label], columns[name])
            draft.put_formula(cell, f"={sheet_prefix(source.title)}!{source.cell(row, y).coordinate}")
            cell.number_format = source.cell(row, y).number_format
    return Region(sheet, 1, 1, len(columns) + 1, [*rows.values()], [])
