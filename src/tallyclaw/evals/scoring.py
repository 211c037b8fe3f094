"""Whether a result holds the expected answer."""

from collections.abc import Iterator, Sequence
from typing import Any

from tallyclaw.evidence.cells import json_cell

TOLERANCE = 0.01
SPARE_COLUMNS = 2
_TRUTHS = {"true": True, "yes": True, "false": False, "no": False}

Cell = float | str | None


def is_right(kind: str, answer: Any, rows: Sequence[Sequence[Any]]) -> bool:
    """Every expected column is a column of the result, in any order of rows. A yes or no has no spare column."""
    if kind == "boolean":
        cell = rows[0][0] if len(rows) == 1 and len(rows[0]) == 1 else None
        return _TRUTHS.get(str(cell).lower(), cell) == _TRUTHS.get(str(answer).lower(), answer)
    expected = [[_plain(cell) for cell in row] for row in _as_rows(kind, answer)]
    if len(expected) != len(rows) or not rows:
        return len(expected) == len(rows)
    found = [[_plain(json_cell(cell)) for cell in row] for row in rows]
    width = len(expected[0])
    if not width <= len(found[0]) <= width + SPARE_COLUMNS:
        return False
    fitting = [
        [
            at
            for at in range(len(found[0]))
            if _same_rows([[row[wanted]] for row in expected], [[row[at]] for row in found])
        ]
        for wanted in range(width)
    ]
    return any(_same_rows(expected, [[row[at] for at in picked] for row in found]) for picked in _picks(fitting))


def _picks(fitting: list[list[int]]) -> Iterator[list[int]]:
    """Each way to give every expected column a column of its own."""
    if not fitting:
        yield []
        return
    for rest in _picks(fitting[1:]):
        yield from ([at, *rest] for at in fitting[0] if at not in rest)


def _as_rows(kind: str, answer: Any) -> list[list[Any]]:
    if kind == "table" and isinstance(answer, list) and all(isinstance(row, list) for row in answer):
        return list(answer)
    return [[each] for each in answer] if isinstance(answer, list) else [[answer]]


def _plain(cell: Any) -> Cell:
    if cell is None:
        return None
    try:
        return float(cell) if str(cell).lower() not in ("nan", "inf", "infinity") else str(cell).lower()
    except (TypeError, ValueError):
        return str(cell).strip().casefold()


def _same_rows(expected: list[list[Cell]], found: list[list[Cell]]) -> bool:
    def order(row: list[Cell]) -> list[tuple[str, float]]:
        return [("", round(cell, 1)) if isinstance(cell, float) else (f"_{cell}", 0) for cell in row] + [
            ("", cell) for cell in row if isinstance(cell, float)
        ]

    pairs = zip(sorted(expected, key=order), sorted(found, key=order), strict=True)
    return all(_same(one, other) for left, right in pairs for one, other in zip(left, right, strict=True))


def _same(one: Cell, other: Cell) -> bool:
    if isinstance(one, float) and isinstance(other, float):
        return abs(one - other) <= TOLERANCE + 1e-9
    return one == other
