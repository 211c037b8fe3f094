"""Which formulas a change reaches, and in what order to compute them."""

from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping
from graphlib import CycleError, TopologicalSorter
from typing import Any

from openpyxl.cell.cell import Cell

from tallyclaw.errors import UsageError
from tallyclaw.threads import checkpoint
from tallyclaw.workbooks.areas import UNREAD, Area, area_of, cells_of, sheet_of
from tallyclaw.workbooks.formulas import function_name, tokens

MOST_LINKS = 1_000_000
"""From ranges to their cells. Running sums have as many as the square of their rows."""
_READS_ANYWHERE = {"INDIRECT", "OFFSET", "CELL", "COLUMN", "COLUMNS", "ADDRESS", "SHEET", "SHEETS", "GETPIVOTDATA"}


class Dependence:
    def __init__(self, formulas: Mapping[Cell, str]) -> None:
        self._reads: dict[Cell, list[Area]] = {}
        self._reading_anywhere: set[Cell] = set()
        self._readers: dict[Cell | Area | None, list[Cell]] = defaultdict(list)
        for cell, formula in formulas.items():
            checkpoint()
            areas = [*_areas_read(formula, cell)]
            self._reads[cell] = [*filter(None, areas)]
            self._reading_anywhere.update([cell] * (None in areas))
            for area in self._reads[cell]:
                self._readers[_node(area)].append(cell)

    def reached_by(self, changed: Iterable[Cell]) -> set[Cell]:
        """The formulas among these cells, and all that rest on them."""
        wave = {*changed, *self._reading_anywhere}
        reached, untouched, links = {*wave}, [each for each in self._readers if isinstance(each, Area)], 0
        while wave:
            waiting = [*wave]
            while waiting:
                readers = [each for each in self._readers.get(waiting.pop(), ()) if each not in reached]
                for found in (reached, wave):
                    found.update(readers)
                waiting += readers
            index, links = _Index(wave), links + len(untouched)
            touched = {area for area in untouched if links > MOST_LINKS or any(index.within(area))}
            untouched = [area for area in untouched if area not in touched]
            wave = {cell for area in touched for cell in self._readers[area]} - reached
            reached |= wave
        return reached & self._reads.keys()

    def in_order(self, cells: Collection[Cell], new: Collection[Cell]) -> Iterator[Cell]:
        """Each after those that it reads. Those in a circle are left out, and refused if one of them is new."""
        index, links = _Index(cells), 0
        needs: dict[Any, list[Any]] = {cell: [*map(_node, self._reads[cell])] for cell in cells}
        # The most read first, so that running sums do not use up the links that a summary needs.
        ranges = {node for nodes in needs.values() for node in nodes if isinstance(node, Area)}
        for area in sorted(ranges, key=lambda each: (-len(self._readers[each]), each.box)):
            needs[area] = [*index.within(area)] if links < MOST_LINKS else []
            links += len(needs[area])
        order = TopologicalSorter(needs)
        try:
            order.prepare()
        except CycleError as cycle:
            if cell := next((each for each in cycle.args[1] if each in new), None):
                raise UsageError(f"The formula in {cell.coordinate} would depend on itself.") from cycle
        while ready := order.get_ready():
            yield from (node for node in ready if node in cells)
            order.done(*ready)


def _node(area: Area) -> Cell | Area | None:
    is_one_cell = area.box[:2] == area.box[2:]
    return cells_of(area.sheet).get((area.box.top, area.box.left)) if is_one_cell else area


def _areas_read(formula: str, cell: Cell) -> Iterator[Area | None]:
    """None where that cannot be told."""
    for token in tokens(formula):
        if token.text in (":", UNREAD) or (token.kind == "function" and function_name(token) in _READS_ANYWHERE):
            yield None
        elif token.kind in ("area", "table", "name") and token.text.upper() not in ("TRUE", "FALSE"):
            yield from [area_of(token, sheet_of(cell), cell.row)] * (not token.sheet.startswith("["))


class _Index:
    """Finds those of some cells that lie in an area."""

    def __init__(self, cells: Iterable[Cell]) -> None:
        self._columns: dict[object, dict[int, list[Cell]]] = defaultdict(lambda: defaultdict(list))
        for cell in sorted(cells, key=_row):
            self._columns[cell.parent][cell.column].append(cell)

    def within(self, area: Area) -> Iterator[Cell]:
        for column, cells in self._columns[area.sheet].items():
            if area.box.left <= column <= area.box.right:
                places = range(
                    bisect_left(cells, area.box.top, key=_row), bisect_right(cells, area.box.bottom, key=_row)
                )
                yield from map(cells.__getitem__, places)


def _row(cell: Cell) -> int:
    return cell.row
