"""Keeps the values that a file stores beside its formulas true, since previews and readers compute nothing."""

import math
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from datetime import date, time, timedelta
from graphlib import CycleError, TopologicalSorter
from itertools import product
from typing import Any

from openpyxl.cell.cell import Cell
from openpyxl.utils.datetime import WINDOWS_EPOCH, to_excel
from openpyxl.workbook import Workbook
from openpyxl.worksheet.formula import ArrayFormula
from openpyxl.worksheet.worksheet import Worksheet

from tallyclaw.errors import UsageError
from tallyclaw.threads import checkpoint
from tallyclaw.workbooks.areas import UNREAD, Area, area_of, cells_of, every_cell, formula_of, sheet_of
from tallyclaw.workbooks.formulas import LAST_ROW, Box, Call, Token, function_name, parsed, tokens
from tallyclaw.workbooks.functions import FUNCTIONS, OF_DAYS, Argument, Cells, Fault, Unknown, Value, number, single

MOST_VISITS = 10_000_000
"""Cells read in one pass. A running sum over many rows would take hours, so the rest is left to the spreadsheet."""

_READS_ANYWHERE = {"INDIRECT", "OFFSET", "CELL", "COLUMN", "COLUMNS", "ADDRESS", "SHEET", "SHEETS", "GETPIVOTDATA"}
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


class _Index:
    """Finds those of some cells that lie in an area."""

    def __init__(self, cells: Iterable[Cell]) -> None:
        self._columns: dict[Worksheet, dict[int, list[Cell]]] = defaultdict(lambda: defaultdict(list))
        for cell in sorted(cells, key=_row):
            self._columns[sheet_of(cell)][cell.column].append(cell)

    def within(self, area: Area) -> list[Cell]:
        box, found = area.box, []
        for column, cells in self._columns[area.sheet].items():
            if box.left <= column <= box.right:
                found += cells[bisect_left(cells, box.top, key=_row) : bisect_right(cells, box.bottom, key=_row)]
        return found


def _row(cell: Cell) -> int:
    return cell.row


class _Pass:
    def __init__(self, book: Workbook, values: dict[Cell, Value], changed: Collection[Cell]) -> None:
        self._book = book
        self._values = values
        self._arrays = array_members(book)
        self._formulas = {cell: text for cell in every_cell(book) if (text := formula_of(self._arrays.get(cell, cell)))}
        self._changed = changed
        self._last_rows: dict[object, int] = {sheet: sheet.max_row for sheet in book.worksheets}
        self._ranges: dict[Area, Cells] = {}
        self._visits = 0

    def run(self) -> None:
        needs, stale = self._graph()
        order = TopologicalSorter(needs)
        try:
            order.prepare()
        except CycleError as cycle:
            if new := next((each for each in cycle.args[1] if each in self._changed), None):
                raise UsageError(f"The formula in {new.coordinate} would depend on itself.") from cycle
        left = {*self._formulas}
        while ready := order.get_ready():
            for node in ready:
                checkpoint()
                if node in stale or not stale.isdisjoint(needs[node]):
                    stale.add(node)
                    if isinstance(node, Cell):
                        self._compute(node)
                left.discard(node)
            order.done(*ready)
        for cell in left:
            self._values.pop(cell, None)

    def _graph(self) -> tuple[dict[Any, list[Any]], set[Any]]:
        """A formula needs areas, and an area needs the formulas in it. Also those of both that a change touches."""
        formulas, changed = _Index(self._formulas), _Index(self._changed)
        needs: dict[Any, list[Any]] = {}
        stale: set[Any] = {*self._changed}
        for cell in self._formulas:
            checkpoint()
            areas = [*self._areas_read(cell)] if self._visits < MOST_VISITS else [None]
            needs[cell] = [*filter(None, areas)]
            if None in areas or (cell not in self._values and cell not in self._arrays):
                stale.add(cell)
            for area in needs[cell]:
                if area not in needs:
                    needs[area], touched = formulas.within(area), changed.within(area)
                    self._visits += len(needs[area]) + len(touched)
                    stale.update([area] * bool(touched))
        return needs, stale

    def _areas_read(self, cell: Cell) -> Iterator[Area | None]:
        for token in tokens(self._formulas[cell]):
            is_own = not token.sheet.startswith("[") and token.text.upper() not in ("TRUE", "FALSE")
            if token.text in (":", UNREAD) or (token.kind == "function" and function_name(token) in _READS_ANYWHERE):
                yield None
            elif is_own and token.kind in ("area", "table", "name"):
                yield area_of(token, sheet_of(cell), cell.row)

    def _compute(self, cell: Cell) -> None:
        self._values.pop(cell, None)
        if cell in self._arrays:
            if self._arrays[cell] is not cell:
                cell.value = None
            return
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
        if area not in self._ranges:
            values = [*map(self._value_of, self._cells_in(area))]
            self._ranges[area] = Cells(values, area.box.right - area.box.left + 1)
        self._visits += len(self._ranges[area].values) // 20
        if self._visits > MOST_VISITS:
            raise Unknown
        return self._ranges[area]

    def _cells_in(self, area: Area) -> Iterator[Cell | None]:
        box = area.box
        # A whole column is cut a row after the sheet's end, so that it is still a range.
        bottom = min(box.bottom, self._last_rows[area.sheet] + 1) if box.bottom == LAST_ROW else box.bottom
        rows, columns = range(box.top, bottom + 1), range(box.left, box.right + 1)
        self._visits += len(rows) * len(columns)
        if self._visits > MOST_VISITS:
            raise Unknown
        return map(cells_of(area.sheet).get, product(rows, columns))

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
