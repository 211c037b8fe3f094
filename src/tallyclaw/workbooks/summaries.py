"""A sheet that sums a table up by group. Its figures are formulas, so they follow the table."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from datetime import date
from typing import Any

from openpyxl.cell.cell import MergedCell
from openpyxl.styles.numbers import is_date_format
from openpyxl.utils import get_column_letter
from openpyxl.utils.datetime import from_excel

from tallyclaw.charts.wording import mid_sentence, name_of
from tallyclaw.errors import UsageError
from tallyclaw.wording import counted
from tallyclaw.workbooks import looks
from tallyclaw.workbooks.charts import add_chart
from tallyclaw.workbooks.draft import Draft
from tallyclaw.workbooks.edits import AddSummary, Measure
from tallyclaw.workbooks.functions import Fault, Value, as_number
from tallyclaw.workbooks.regions import Region
from tallyclaw.workbooks.sheets import add_sheet, free_name

MOST_GROUPS = 2_000
BLANK = "(blank)"
_MONTHS = {"month": 1, "quarter": 3, "year": 12}
_WORDS = {"sum": "Total", "average": "Average", "min": "Lowest", "max": "Highest"}
_FUNCTIONS = {"sum": "SUMIFS", "average": "AVERAGEIFS", "min": "_xlfn.MINIFS", "max": "_xlfn.MAXIFS"}


@dataclass(frozen=True)
class _Groups:
    name: str
    labels: list[Any]
    number_format: str
    condition: Callable[[Any, str], str]
    """From a label and the cell that holds it, the arguments that pick its rows."""


def add_summary(draft: Draft, source: Region, edit: AddSummary) -> str:
    """Gives the new sheet's name."""
    draft.recalculate()
    if any(source.rows[0] < row < source.rows[-1] for row in source.totals):
        raise UsageError(f'"{source.sheet.title}" has subtotals among its rows, which a summary would count twice.')
    is_a_period = edit.by.lower() in _MONTHS and not source.columns_called(edit.by)
    groups = _periods(draft, source, edit.by.lower()) if is_a_period else _groups(draft, source, source.column(edit.by))
    if len(groups.labels) > MOST_GROUPS:
        raise UsageError(f'"{edit.by}" has more than {MOST_GROUPS:,} different values, too many for a summary.')
    sheet = add_sheet(draft.book, edit.name or free_name(draft.book, "Summary"))
    rows = [*range(2, len(groups.labels) + 2)]
    region = Region(sheet, 1, 1, len(edit.measures) + 1, rows, [rows[-1] + 1])
    for row, label in enumerate([groups.name, *groups.labels, "Total"], 1):
        draft.put(cell := sheet.cell(row, 1), label)
        cell.number_format, cell.alignment = groups.number_format, looks.LEFT
    looks.fit(sheet, 1, groups.name, groups.labels)
    for at, measure in enumerate(edit.measures, 2):
        _add_measure(draft, source, region, at, measure, groups)
    for at in region.names:
        looks.as_header(sheet.cell(1, at), is_numeric=at > 1)
        looks.as_total(sheet.cell(region.totals[0], at))
    if edit.chart:
        kind = ("line" if is_a_period else "bar") if edit.chart == "auto" else edit.chart
        add_chart(draft, region, kind, 1, [2], f"{name_of(region.names[2])} by {mid_sentence(name_of(groups.name))}")
    looks.for_printing(sheet)
    return sheet.title


def _add_measure(draft: Draft, source: Region, region: Region, at: int, measure: Measure, groups: _Groups) -> None:
    sheet, letter = region.sheet, get_column_letter(at)
    if measure.function == "count":
        name, code, numbers = "Rows", "#,##0", [float(len(source.rows))]
        function, total = "COUNTIFS(", f"SUM({letter}2:{letter}{region.rows[-1]})"
    else:
        column = source.column(measure.column)
        name, word, numbers = source.names.get(column, ""), _WORDS[measure.function], _numbers(draft, source, column)
        code = source.sheet.cell(source.rows[0], column).number_format
        if code == "General" or (measure.function == "average" and re.fullmatch("[#,0]+", code)):
            code = "#,##0.00" if measure.function == "average" else looks.format_for(name, numbers)
        name = name if name.lower().startswith(word.lower()) else f"{word} {name}"
        function = f"{_FUNCTIONS[measure.function]}({source.span(column)},"
        total = f"{measure.function.upper()}({source.span(column)})"
    draft.put(sheet.cell(1, at), name)
    formulas = [
        f"{function}{groups.condition(label, f'$A{row}')})"
        for row, label in zip(region.rows, groups.labels, strict=True)
    ]
    for row, formula in enumerate([*formulas, total], 2):
        # A group may have no number to average.
        draft.put_formula(
            sheet.cell(row, at), f'=IFERROR({formula},"")' if "AVERAGEIFS(" in function else f"={formula}"
        )
        sheet.cell(row, at).number_format = code
    looks.fit(sheet, at, name, [sum(numbers)])


def _values(draft: Draft, source: Region, column: int) -> list[Value]:
    cells = [source.sheet.cell(row, column) for row in source.rows]
    for cell in cells:
        if isinstance(cell, MergedCell):
            raise UsageError(f"{cell.coordinate} is merged, so a formula would miss rows. Unmerge and fill it first.")
        if cell.data_type == "f" and cell not in draft.values:
            raise UsageError(f"The formula in {cell.coordinate} has no value yet. Save the file from a spreadsheet.")
        if isinstance(draft.value_of(cell), Fault):
            raise UsageError(f"{cell.coordinate} holds an error, which would spread to the summary.")
    return [*map(draft.value_of, cells)]


def _numbers(draft: Draft, source: Region, column: int) -> list[float]:
    values, letter = _values(draft, source, column), get_column_letter(column)
    texts = {row: each for row, each in zip(source.rows, values, strict=True) if isinstance(each, str) and each.strip()}
    if not (numbers := [each for each in values if isinstance(each, float)]) and not texts:
        raise UsageError(f"Column {letter} has no number to sum up.")
    if row := next((row for row, text in texts.items() if re.search(r"\d", text) or not numbers), None):
        raise UsageError(f"{letter}{row} holds text and not a number, so a formula would leave it out. Clean it first.")
    if texts:
        draft.cautions.append(f"The summary leaves out {counted(len(texts), 'cell')} of text in column {letter}.")
    return numbers


def _groups(draft: Draft, source: Region, column: int) -> _Groups:
    values, span = _values(draft, source, column), source.span(column)
    # A spreadsheet ignores case.
    labels = [*{str(each).lower(): each for each in reversed(values) if each not in (None, "")}.values()]
    numbers = [number for each in labels if (number := as_number(str(each))) is not None]
    if len({*numbers}) < len(numbers):
        raise UsageError(f"Column {get_column_letter(column)} spells one number in two ways. Clean it first.")
    code = source.sheet.cell(source.rows[0], column).number_format
    # Names of months and days are best left in the table's own order.
    order = {str(each).lower(): at for at, each in reversed([*enumerate(values)])}
    labels.sort(key=lambda each: (0, each) if isinstance(each, float) else (1, order[str(each).lower()]))
    blank = f"({BLANK})" if BLANK in labels else BLANK

    def condition(label: Any, cell: str) -> str:
        if label == blank:
            return f'{span},""'
        if isinstance(label, str) and re.search(r"^[<>=]|[*?~]", label):
            literal = re.sub(r"[*?~]", r"~\g<0>", label).replace('"', '""')  # Else it is a pattern or a comparison.
            return f'{span},"={literal}"'
        return f"{span},{cell}"

    labels += [blank] * any(each in (None, "") for each in values)
    return _Groups(source.names.get(column, ""), labels, code, condition)


def _periods(draft: Draft, source: Region, period: str) -> _Groups:
    dated = [at for at in source.names if is_date_format(source.sheet.cell(source.rows[0], at).number_format)]
    if not dated:
        raise UsageError(f'The sheet "{source.sheet.title}" has no column "{period}", and none of dates.')
    values, span, months = _values(draft, source, dated[0]), source.span(dated[0]), _MONTHS[period]
    letter = get_column_letter(dated[0])
    if not all(each in (None, "") or (isinstance(each, float) and 1 <= each < 2_958_466) for each in values):
        raise UsageError(f"Column {letter} has cells that are not dates, which a formula would miss. Clean it first.")
    if dated[1:]:
        draft.cautions.append(f"The summary goes by the dates in column {letter}, the first of several.")
    days: list[Any] = [from_excel(each, draft.book.epoch) for each in values if isinstance(each, float)]
    labels: list[Any] = sorted({date(day.year, day.month - (day.month - 1) % months, 1) for day in days})

    def condition(label: Any, cell: str) -> str:
        return f'{span},""' if label == BLANK else f'{span},">="&{cell},{span},"<"&EDATE({cell},{months})'

    name = "Quarter from" if period == "quarter" else period.title()
    labels += [BLANK] * (len(days) < len(values))
    return _Groups(name, labels, "yyyy" if period == "year" else "mmm yyyy", condition)
