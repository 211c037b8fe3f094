"""Keeps the values that a file stores beside its formulas true, since previews and readers compute nothing."""

import math
from collections.abc import Collection, Iterator
from datetime import date, time, timedelta
from itertools import product
from typing import Any

from openpyxl.cell.cell import Cell
from openpyxl.utils.datetime import WINDOWS_EPOCH, to_excel
from openpyxl.workbook import Workbook
from openpyxl.worksheet.formula import ArrayFormula

from tallyclaw.errors import UsageError
from tallyclaw.threads import checkpoint
from tallyclaw.workbooks.areas import Area, area_of, cells_of, every_cell, formula_of, sheet_of
from tallyclaw.workbooks.dependence import Dependence
from tallyclaw.workbooks.formulas import LAST_ROW, Box, Call, Token, parsed
from tallyclaw.workbooks.functions import FUNCTIONS, OF_DAYS, Argument, Cells, Fault, Unknown, Value, number, single

MOST_VISITS = 2_000_000
"""Cells read through ranges, beyond twice the workbook's own. Long running sums are left to the spreadsheet."""

_ALWAYS_READ = 50
_SUBTOTALS = {1: "AVERAGE", 2: "COUNT", 3: "COUNTA", 4: "MAX", 5: "MIN", 9: "SUM"}


def as_value(stored: Any, data_type: str, book: Workbook) -> Value:
    if data_type == "e":
        return Fault(stored)
    if isinstance(stored, date | time | timedelta):
        return float(to_excel(stored, book.epoch))  # type: ignore[no-untyped-call]
    if stored is None or isinstance(stored, bool):
        return stored
    return float(stored) if isinstance(stored, int | float) else str(stored)


def array_members(book: Workbook) -> dict[Cell, Cell]:
    """Each cell that an array formula fills, with the cell that holds the formula."""
    return {
        member: cell
        for cell in every_cell(book)
        if isinstance(cell.value, ArrayFormula)
        for box in [Box.of(cell.value.ref)]
        for place in product(range(box.top, box.bottom + 1), range(box.left, box.right + 1))
        if (member := cells_of(sheet_of(cell)).get(place))
    }


def recalculate(book: Workbook, values: dict[Cell, Value], changed: Collection[Cell]) -> None:
    """Computes again each of `values` that rests on a changed cell, or removes it if it cannot be computed."""
    _Pass(book, values, changed).run()


class _Pass:
    def __init__(self, book: Workbook, values: dict[Cell, Value], changed: Collection[Cell]) -> None:
        self._book = book
        self._values = values
        self._arrays = array_members(book)
        self._formulas = {cell: text for cell in every_cell(book) if (text := formula_of(self._arrays.get(cell, cell)))}
        self._changed = changed
        self._last_rows: dict[object, int] = {sheet: sheet.max_row for sheet in book.worksheets}
        self._ranges: dict[Area, Cells] = {}
        self._visits_left = MOST_VISITS + 2 * sum(len(cells_of(sheet)) for sheet in book.worksheets)

    def run(self) -> None:
        dependence = Dependence(self._formulas)
        missing = (cell for cell in self._formulas if cell.data_type == "f" and cell not in self._values)
        stale = dependence.reached_by([*self._changed, *missing])
        for cell in stale:
            self._values.pop(cell, None)
            if cell.data_type != "f":  # It only holds a part of what an array formula gave.
                cell.value = None
        for cell in dependence.in_order(stale, self._changed):
            checkpoint()
            if cell not in self._arrays:
                self._compute(cell)

    def _compute(self, cell: Cell) -> None:
        try:
            value = single(self._evaluated(parsed(self._formulas[cell]), cell))
            self._values[cell] = 0.0 if value is None else value
        except Fault as fault:
            self._values[cell] = Fault(str(fault))
        except (Unknown, UsageError, RecursionError):
            return

    def _evaluated(self, tree: Call | Token, cell: Cell) -> Argument:
        if isinstance(tree, Token):
            return self._operand(tree, cell)
        match tree:
            case Call("IF", (test, *branches)) if len(branches) in (1, 2):
                chosen = branches[0 if number(self._evaluated(test, cell)) else 1 :]
                return self._evaluated(chosen[0], cell) if chosen else False
            case Call("IFERROR", (tried, otherwise)):
                try:
                    return single(self._evaluated(tried, cell))
                except Fault:
                    return self._evaluated(otherwise, cell)
            case Call("SUBTOTAL", (Token("number", code), Token() as cells)) if code.isdigit():
                self._check_nothing_is_skipped(area_of(cells, sheet_of(cell), cell.row))
                tree = Call(_SUBTOTALS.get(int(code) % 100, ""), (cells,))
        if tree.name not in FUNCTIONS or (tree.name in OF_DAYS and self._book.epoch != WINDOWS_EPOCH):
            raise Unknown
        return _applied(tree.name, [self._evaluated(each, cell) for each in tree.arguments])

    def _check_nothing_is_skipped(self, area: Area | None) -> None:
        """SUBTOTAL passes over hidden rows and other subtotals."""
        if area is None or any(each.hidden for each in area.sheet.row_dimensions.values()):
            raise Unknown
        if any("SUBTOTAL" in formula_of(each).upper() for each in self._cells_in(area)):
            raise Unknown

    def _operand(self, token: Token, cell: Cell) -> Argument:
        match token.kind:
            case "number":
                return float(token.text)
            case "text":
                return token.text[1:-1].replace('""', '"')
            case "error":
                raise Fault(token.text)
            case "name" if token.text.upper() in ("TRUE", "FALSE"):
                return token.text.upper() == "TRUE"
        if (area := area_of(token, sheet_of(cell), cell.row)) is None:
            raise Unknown
        if area.box[:2] == area.box[2:]:
            return Cells([self._value_of(cells_of(area.sheet).get((area.box.top, area.box.left)))], 1)
        if area not in self._ranges:
            values = [*map(self._value_of, self._cells_in(area))]
            self._ranges[area] = Cells(values, area.box.right - area.box.left + 1)
        self._spend(len(self._ranges[area].values) // 20)
        return self._ranges[area]

    def _cells_in(self, area: Area) -> Iterator[Cell | None]:
        box = area.box
        # A whole column is cut a row after the sheet's end, so that it is still a range.
        bottom = min(box.bottom, self._last_rows[area.sheet] + 1) if box.bottom == LAST_ROW else box.bottom
        rows, columns = range(box.top, bottom + 1), range(box.left, box.right + 1)
        self._spend(len(rows) * len(columns))
        return map(cells_of(area.sheet).get, product(rows, columns))

    def _spend(self, visits: int) -> None:
        if visits > max(self._visits_left, _ALWAYS_READ):
            raise Unknown
        self._visits_left -= visits

    def _value_of(self, cell: Cell | None) -> Value:
        if cell in self._values:
            return self._values[cell]
        if cell in self._formulas and (cell.data_type == "f" or cell.value is None):
            raise Unknown
        return None if cell is None else as_value(cell.value, cell.data_type, self._book)


def _applied(name: str, arguments: list[Argument]) -> Argument:
    try:
        value: Value | int = FUNCTIONS[name](*arguments)
    except ZeroDivisionError:
        raise Fault("#DIV/0!") from None
    except (TypeError, ValueError, AttributeError, IndexError, ArithmeticError):  # Arguments of an unforeseen shape.
        raise Unknown from None
    if isinstance(value, float) and not math.isfinite(value):
        raise Fault("#NUM!")
    return float(value) if type(value) is int else value
