"""Adding, renaming and deleting the columns of a sheet's table."""

import re
from collections.abc import Callable
from datetime import date, datetime
from typing import Any

from openpyxl.formula.translate import Translator
from openpyxl.styles.numbers import is_date_format
from openpyxl.utils import get_column_letter
from openpyxl.worksheet.cell_range import MultiCellRange
from openpyxl.worksheet.table import TableColumn, TableFormula

from tallyclaw.errors import UsageError
from tallyclaw.workbooks import looks
from tallyclaw.workbooks.areas import bracketed, cells_of, formula_of, table_parts, unescaped
from tallyclaw.workbooks.draft import Draft
from tallyclaw.workbooks.edits import AddColumn, Plain
from tallyclaw.workbooks.formulas import Box, Token, rewritten, tokens
from tallyclaw.workbooks.guard import admitted
from tallyclaw.workbooks.references import Holder, holders, pivots_on
from tallyclaw.workbooks.regions import Region, key_of, value_at
from tallyclaw.workbooks.shifting import Shift, shift_columns, spread_widths

_A_HEADER = re.compile(r'"(?:[^"]|"")*"|(?<![\w\]\[,])\[@?([^\[\]]+)\](?![\w!])|(?<=,)\[@?([^\[\]]+)\](?![\w!\]])')
_OF_A_COLUMN = re.compile(r"\b(?:SUM|AVERAGE|MEDIAN|MIN|MAX|COUNTA?|STDEV[.\w]*)\(\s*$", re.IGNORECASE)


def headers_in(formula: str) -> list[str]:
    return [name for found in _A_HEADER.finditer(formula) if (name := found[1] or found[2])]


def typed(value: Plain) -> Any:
    """JSON has no dates."""
    if isinstance(value, str) and re.fullmatch(r"\d{4}-\d\d-\d\d([ T]\d\d:\d\d(:\d\d)?)?", value):
        try:
            return datetime.fromisoformat(value) if ":" in value else date.fromisoformat(value)
        except ValueError:
            return value
    return value


def add_column(draft: Draft, region: Region, edit: AddColumn) -> int:
    """Gives its place."""
    _check_is_free(region, edit.name)
    if (edit.formula and edit.values) or (edit.after and edit.before):
        raise UsageError("A new column takes a formula or values, and goes after a column or before one: not both.")
    if len(edit.values) not in (0, 1, len(region.rows)):
        raise UsageError(f"The table has {len(region.rows):,} rows, and {len(edit.values):,} values were given.")
    sheet = region.sheet
    at = region.column(edit.before) if edit.before else (region.column(edit.after) if edit.after else region.right) + 1
    formula = edit.formula and admitted(_with_cells(edit.formula, region), draft.book)
    shift = Shift(at, 1)
    rows = range(region.header, max(region.rows + region.totals) + 1)
    # One column further too, so that the gap before another table stays.
    if at <= region.right or any(value_at(sheet, row, each) is not None for row in rows for each in (at, at + 1)):
        shift_columns(draft, sheet, shift)
        formula = rewritten(formula, lambda token: shift.moved(token, sheet, sheet))
    neighbour = at - 1 if at > region.left else at + 1
    for row in rows:
        looks.style_like(sheet.cell(row, at), sheet.cell(row, neighbour))
    draft.put(sheet.cell(region.header, at), edit.name)
    _take_in(region, at, edit.name)
    _fill(draft, region, at, formula, edit.values)
    _format(draft, region, at, edit)
    return at


def rename_column(draft: Draft, region: Region, at: int, name: str) -> None:
    _check_is_free(region, name, but=at)
    if pivots_on(region.sheet):
        raise UsageError("The column cannot be renamed: a pivot table depends on this sheet's headers.")
    draft.put(region.sheet.cell(region.header_of(at), at), name)
    if table := region.table:
        column = table.tableColumns[at - region.left]
        old, column.name, escaped = column.name.lower(), name, re.sub(r"[\[\]#']", r"'\g<0>", name)

        def renamed(holder: Holder, token: Token) -> Token:
            is_inside = (
                holder.sheet is region.sheet and holder.cell and holder.cell.coordinate in MultiCellRange(table.ref)
            )
            owner = token.text.partition("[")[0].lower()
            if token.kind == "table" and (owner == table.displayName.lower() if owner else is_inside):
                for part in (part for part in table_parts(token) if unescaped(part).lower() == old):
                    text = bracketed(token).replace(f"[{part}]", f"[{escaped}]")
                    token = token._replace(text=table.displayName + text[text.index("[") :])
            return token

        for holder in holders(draft.book):
            holder.rewrite(renamed)


def delete_column(draft: Draft, region: Region, at: int) -> None:
    sheet, last = region.sheet, max(region.rows + region.totals)
    merged = {(each.min_row, each.min_col) for each in sheet.merged_cells.ranges if each.max_col > at}
    for (row, column), cell in cells_of(sheet).items():
        if column == at and cell.value is not None and not region.header <= row <= last and (row, at) not in merged:
            raise UsageError(f"The column cannot be deleted: {cell.coordinate}, outside the table, would go with it.")
    if region.table:
        gone = region.table.tableColumns[at - region.left]
        gone.calculatedColumnFormula = gone.totalsRowFormula = None
    shift_columns(draft, sheet, Shift(at, -1))
    if region.table:
        del region.table.tableColumns[at - region.left]


def _check_is_free(region: Region, name: str, but: int = 0) -> None:
    if not name.strip() or not name.isprintable():
        raise UsageError("A column's name is one line of text.")
    if any(key_of(each) == key_of(name) for at, each in region.names.items() if at != but):
        raise UsageError(f'The sheet "{region.sheet.title}" already has a column "{name}".')


def _with_cells(formula: str, region: Region) -> str:
    def cell(found: re.Match[str]) -> str:
        name = found[1] or found[2]
        if not name:
            return found[0]
        letter = get_column_letter(region.column(name))
        is_whole = _OF_A_COLUMN.search(formula, 0, found.start()) and formula[found.end() :].lstrip().startswith(")")
        if is_whole and any(region.rows[0] < row < region.rows[-1] for row in region.totals):
            raise UsageError(f'"{name}" has subtotals among its rows, which the formula would count twice.')
        return f"${letter}${region.rows[0]}:${letter}${region.rows[-1]}" if is_whole else f"{letter}{region.rows[0]}"

    return _A_HEADER.sub(cell, formula)


def _take_in(region: Region, at: int, name: str) -> None:
    """A table, a filter or a print area that ends beside the new column now includes it."""
    sheet: Any = region.sheet

    def widened(area: str) -> str:
        box = Box.of(area)
        is_beside = (at > region.right and box.right == at - 1) or (at == region.left and box.left == at + 1)
        return str(box._replace(left=min(box.left, at), right=max(box.right, at))) if is_beside else area

    for table in sheet.tables.values():
        if table is not region.table and (box := Box.of(table.ref)).left < at <= box.right:
            raise UsageError(f'A column cannot go in there: it would cut through the table "{table.displayName}".')
    if table := region.table:
        table.ref = widened(table.ref)
        table.tableColumns.insert(at - region.left, TableColumn(max(c.id for c in table.tableColumns) + 1, name=name))
    if (found := table.autoFilter if table else sheet.auto_filter) and found.ref:
        left, found.ref = Box.of(found.ref).left, widened(found.ref)
        for each in found.filterColumn:
            each.colId += left - Box.of(found.ref).left
    sheet.print_area = [widened(each.text) for each in tokens(sheet.print_area or "") if each.kind == "area"] or None


def _fill(draft: Draft, region: Region, at: int, formula: str, values: list[Plain]) -> None:
    cells = [region.sheet.cell(row, at) for row in region.rows]
    if formula:
        moved: Callable[..., str] = Translator(formula, cells[0].coordinate).translate_formula
        for row, cell in zip(region.rows, cells, strict=True):
            draft.put_formula(cell, moved(row_delta=row - region.rows[0]))
    for cell, value in zip(cells, values * len(cells) if len(values) == 1 else values, strict=False):
        draft.put(cell, typed(value))


def _format(draft: Draft, region: Region, at: int, edit: AddColumn) -> None:
    sheet, letter = region.sheet, get_column_letter(at)
    draft.recalculate()
    cells = [sheet.cell(row, at) for row in region.rows]
    values: list[Any] = [draft.value_of(cell) if edit.formula else cell.value for cell in cells]
    code = edit.number_format or _inherited_format(cells[0], values) or looks.format_for(edit.name, values)
    for row in (*region.rows, *region.totals):
        looks.set_format(sheet.cell(row, at), code)
    numbers = [each for each in values if type(each) in (int, float)]
    ends_in_a_total = len(region.totals) == 1 and region.totals[0] > region.rows[-1]
    if ends_in_a_total and numbers and looks.is_summed(edit.name):
        total = f"SUM({letter}{region.rows[0]}:{letter}{region.rows[-1]})"
        draft.put_formula(sheet.cell(region.totals[0], at), f"={total}")
        if region.table and region.table.totalsRowCount:
            column = region.table.tableColumns[at - region.left]
            column.totalsRowFunction, column.totalsRowFormula = "custom", TableFormula(attr_text=total)
    spread_widths(sheet)
    looks.fit(sheet, at, edit.name, [*values[:1000], sum(numbers)])


def _inherited_format(cell: Any, values: list[Any]) -> str:
    """That of the money or the date that it is computed from. A ratio of two such, or days between dates, has none."""
    found = tokens(formula_of(cell))
    boxes = [Box.of(each.text) for each in found if each.kind == "area" and not each.prefix]
    read = [
        cell.parent.cell(box.top, box.left) for box in boxes if value_at(cell.parent, box.top, box.left) is not None
    ]
    codes = [each.number_format for each in read if each.number_format != "General" and "%" not in each.number_format]
    signs = {each.text for each in found if each.kind == "sign"}
    functions = {each.text for each in found if each.kind == "function"}
    if not any(type(each) is float for each in values) or functions - {"ROUND", "IF", "IFERROR", "SUM", "EDATE", "ABS"}:
        return ""
    if dates := [*filter(is_date_format, codes)]:
        return dates[0] if len(dates) == 1 and not signs & {"*", "/", "<", ">", "<=", ">="} else ""
    money = [code for code in codes if re.search(r"[$€£¥]|\.0", code)]
    return money[0] if money and not ("/" in signs and len(money) > 1) else ""
