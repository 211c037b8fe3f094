"""Rows of text, and what their cells look like."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import pairwise

from tallyclaw.sources.values.kinds import Kind, is_year, kind_of

PROFILED_ROWS = 120


@dataclass(slots=True)
class Row:
    """A row with something in it."""

    number: int
    """Its line, or its row in the sheet."""
    cells: list[str]
    follows_gap: bool
    filled: int

    def at(self, column: int) -> str:
        return self.cells[column] if column < len(self.cells) else ""

    @property
    def columns(self) -> list[int]:
        return [column for column, cell in enumerate(self.cells) if cell]

    @property
    def text(self) -> str:
        return ", ".join(filter(None, self.cells))

    @property
    def is_wordy(self) -> bool:
        """It could be a header: it has no number or date, but for a run of years."""
        values = [cell for cell in self.cells if kind_of(cell).is_value]
        return not values or (len(values) > 1 and all(map(is_year, values)) and is_in_order(values))


@dataclass(frozen=True)
class Merge:
    """By row number and column index, both ends included."""

    top: int
    left: int
    bottom: int
    right: int


@dataclass
class Grid:
    rows: list[Row]
    noun: str = "row"
    """What its user calls a row's number."""
    merges: Sequence[Merge] = ()
    separator: str = ""
    """If it is delimited text, in which rows should have as many fields as each other."""
    is_one_table: bool = False
    """Its document says so."""


def rows_from(numbered: Iterable[tuple[int, Sequence[str]]]) -> list[Row]:
    rows, follows_gap = [], False
    for number, raw in numbered:
        cells = [cell.strip() for cell in raw]
        if filled := len(cells) - cells.count(""):
            rows.append(Row(number, cells, follows_gap, filled))
        follows_gap = not filled
    return rows


def is_in_order(numbers: Sequence[str]) -> bool:
    return all(a < b for a, b in pairwise(numbers)) or all(a > b for a, b in pairwise(numbers))


class Profile:
    """Which columns of some rows hold numbers or dates."""

    def __init__(self, rows: Sequence[Row]) -> None:
        wide = [row for row in rows if row.filled > 1] or list(rows)
        # The first rows may be the header.
        lower = wide[min(len(wide) // 3 or len(wide) - 1, 40) :]
        sample = lower[:: len(lower) // PROFILED_ROWS + 1]
        self.used = sorted({column for row in [*wide[:PROFILED_ROWS], *sample] for column in row.columns})
        self.typical = sorted(row.filled for row in sample)[len(sample) // 2]
        self.typed: dict[int, Kind] = {}
        self._years: set[int] = set()
        for column in self.used:
            cells = [cell for row in sample if kind_of(cell := row.at(column)) not in (Kind.EMPTY, Kind.PLACEHOLDER)]
            for kind, count in Counter(map(kind_of, cells)).items():
                if kind.is_value and count >= len(cells) / 2:
                    self.typed[column] = kind
            if sum(map(is_year, cells)) > len(cells) / 4:
                self._years.add(column)

    def fit(self, row: Row) -> tuple[int, int]:
        """How many of its cells suit the columns of numbers and dates, and how many do not."""
        fits = misfits = 0
        for column, kind in self.typed.items():
            if (found := kind_of(row.at(column))) not in (Kind.EMPTY, Kind.PLACEHOLDER):
                fits += found is kind
                misfits += found is not kind
        return fits, misfits

    def heads(self, row: Row) -> bool:
        """Whether it names the columns of numbers and dates, rather than filling them."""
        fits, misfits = self.fit(row)
        if misfits > fits or not fits:
            return misfits > 0
        values = {column: row.at(column) for column in self.typed if kind_of(row.at(column)) is self.typed[column]}
        cells = list(values.values())
        if all(map(is_year, cells)) and (not self._years & values.keys() or (len(cells) > 2 and is_in_order(cells))):
            return True
        return len(cells) > 2 and _counts_up(cells) and (misfits > 0 or not row.at(self.used[0]))

    def is_data(self, row: Row) -> bool:
        return self.fit(row)[0] > 0 and not self.heads(row)


def _counts_up(cells: Sequence[str]) -> bool:
    return all(cell.isdecimal() and len(cell) < 9 for cell in cells) and all(
        int(a) < int(b) for a, b in pairwise(cells)
    )
