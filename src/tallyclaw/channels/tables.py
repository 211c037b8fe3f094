"""A table on a phone: aligned text if it is narrow, and otherwise a picture and a file."""

import csv
import json
import re
from dataclasses import dataclass
from pathlib import Path

from rich.cells import cell_len

from tallyclaw.channels.text import Block, code
from tallyclaw.charts.fonts import FONT_FOLDER
from tallyclaw.evidence.cells import show_column
from tallyclaw.evidence.marks import LIGHT_TICK, TICK, WARNING
from tallyclaw.evidence.results import Result
from tallyclaw.evidence.saving import delimited_cell
from tallyclaw.wording import cut

PHONE_WIDTH = 38
"""In characters of fixed width."""
PICTURED_ROWS, PICTURED_COLUMNS, PICTURED_CELL = 30, 10, 60
_GAP = "  "
_NUMBER = re.compile(rf"[-+−(]?[$€£¥]?\d[\d,.]*\)?%?(\s[{TICK}{LIGHT_TICK}{WARNING}])?")


@dataclass(frozen=True)
class Grid:
    names: list[str]
    rows: list[list[str]]

    @classmethod
    def of(cls, result: Result, rows: int) -> "Grid":
        first = result.rows(rows)
        columns = [
            show_column((row[at] for row in first), column.name, is_numeric=column.is_numeric)
            for at, column in enumerate(result.columns)
        ]
        cells = [[" ".join(text.split()) for text in row] for row in zip(*columns, strict=True)]
        return cls([column.name for column in result.columns], cells)

    @property
    def widths(self) -> list[int]:
        return [max(map(cell_len, column)) for column in zip(self.names, *self.rows, strict=True)]

    @property
    def is_numeric(self) -> list[bool]:
        return [all(_NUMBER.fullmatch(row[at]) for row in self.rows if row[at]) for at in range(len(self.names))]

    @property
    def is_narrow(self) -> bool:
        return len(self.names) == 1 or sum(self.widths) + len(_GAP) * (len(self.names) - 1) <= PHONE_WIDTH


def as_text(grid: Grid) -> Block:
    widths, is_numeric = grid.widths, grid.is_numeric

    def line(cells: list[str]) -> str:
        pads = [" " * (width - cell_len(cell)) for cell, width in zip(cells, widths, strict=True)]
        padded = (pad + cell if right else cell + pad for cell, pad, right in zip(cells, pads, is_numeric, strict=True))
        return _GAP.join(padded).rstrip()

    rule = _GAP.join("─" * min(width, PHONE_WIDTH) for width in widths)
    return code("\n".join([line(grid.names), rule, *map(line, grid.rows)]))


def draw(grid: Grid, path: Path, row_count: int) -> None:
    import typst

    def shown(cells: list[str]) -> list[str]:
        return [cut(cell, PICTURED_CELL) for cell in cells[:PICTURED_COLUMNS]]

    rows = grid.rows[:PICTURED_ROWS]
    cuts = [
        *[f"{len(rows)} of {row_count:,} rows"] * (len(rows) < row_count),
        *[f"{PICTURED_COLUMNS} of {len(grid.names)} columns"] * (len(grid.names) > PICTURED_COLUMNS),
    ]
    table = {
        "names": shown(grid.names),
        "rows": [*map(shown, rows)],
        "is_numeric": grid.is_numeric[:PICTURED_COLUMNS],
        "note": f"The first {' and '.join(cuts)}. The file has them all." * bool(cuts),
    }
    template = str(Path(__file__).with_name("table.typ"))
    inputs = {"table": json.dumps(table)}
    typst.compile(template, str(path), font_paths=[str(FONT_FOLDER)], format="png", ppi=160, sys_inputs=inputs)


def save(grid: Grid, path: Path) -> None:
    """A tick would make a number text, so only the warnings stay."""

    def stored(cell: str) -> str:
        cell = re.sub(f"\xa0[{TICK}{LIGHT_TICK}]", "", cell)
        return cell if _NUMBER.fullmatch(cell) else str(delimited_cell(cell))

    with path.open("w", encoding="utf-8-sig", newline="") as file:
        csv.writer(file).writerows([*map(stored, row)] for row in [grid.names, *grid.rows])
