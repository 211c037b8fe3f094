"""A model that may not see values writes `{{result_1.column[row]}}`, and code fills it in for the user."""

import re
from collections.abc import Sequence
from decimal import Decimal

from tallyclaw.errors import UsageError
from tallyclaw.evidence.cells import show_cell, show_number
from tallyclaw.evidence.results import Result

TABLE_ROWS = 20

_PLACEHOLDER = re.compile(r"\{\{\s*(result_\d+)(?:\.(.+?))?(?:\[(\d{1,9})\])?\s*(:%)?\s*\}\}")


def filled(text: str, results: Sequence[Result]) -> tuple[str, list[str]]:
    """The text, and what is wrong with each placeholder that could not be filled."""
    by_name = {result.name: result for result in results}
    faults = []

    def fill(found: re.Match[str]) -> str:
        try:
            if (result := by_name.get(found[1])) is None:
                raise UsageError("there is no such result")
            return (
                _cell(result, found[2], int(found[3] or 1), is_percent=bool(found[4])) if found[2] else _table(result)
            )
        except UsageError as error:
            faults.append(f"{found[0]}: {error}.")
            return "[missing]"

    return _PLACEHOLDER.sub(fill, text), faults


def _cell(result: Result, column: str, row: int, *, is_percent: bool) -> str:
    names = [each.name.lower() for each in result.columns]
    if (name := column.strip('" ').lower()) not in names:
        raise UsageError("there is no such column")
    if not 1 <= row <= result.row_count:
        raise UsageError(f"its rows are numbered 1 to {result.row_count}")
    cell = result.rows(row)[-1][names.index(name)]
    if is_percent and isinstance(cell, int | float | Decimal):
        return f"{show_number(cell * 100)}%"
    return show_cell(cell, column)[:500] or "(blank)"


def _table(result: Result) -> str:
    names = [column.name for column in result.columns]
    rows = [names, ["---"] * len(names), *(map(show_cell, row, names) for row in result.rows(TABLE_ROWS))]
    lines = ("| " + " | ".join(" ".join(cell.replace("|", "¦").split())[:200] for cell in row) + " |" for row in rows)
    return "\n\n" + "\n".join(lines) + "\n\n"
