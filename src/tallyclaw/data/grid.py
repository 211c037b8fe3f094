"""Rows as text for a model: bounded, and saying so when they are not all there."""

from collections.abc import Sequence
from decimal import Decimal
from typing import Any

from tallyclaw.evidence.cells import show_cell
from tallyclaw.models.sizes import tokens_in
from tallyclaw.query.arrow import Row

MOST_ROWS = 50
_ROOM_FOR_NOTES = 120


def grid(names: Sequence[str], rows: Sequence[Row], row_count: int, room: int) -> str:
    room = max(room - _ROOM_FOR_NOTES, 60)
    longest = min(max(room // max(len(names) * len(rows), 1), 80), 1500)
    lines = [[spelled(cell, longest) for cell in row] for row in (names, *rows[:MOST_ROWS])]
    width = len(names)
    while width > 1 and sum(tokens_in(" | ".join(line[:width])) for line in lines[:3]) > room:
        width = width * 3 // 4
    shown: list[str] = []
    for line in lines:
        text = " | ".join(line[:width])
        room -= tokens_in(text) + 1
        if room < 0 and len(shown) > 1:
            break
        shown.append(text)
    cuts = [
        *[f"the first {len(shown) - 1} of {row_count:,} rows"] * (len(shown) - 1 < row_count),
        *[f"the first {width} of {len(names)} columns"] * (width < len(names)),
        *["long cells cut at …"] * any("…[" in text for text in shown),
    ]
    note = f"PARTIAL preview: {', '.join(cuts)}. The user can get the whole result."
    return "\n".join([*shown, note] if cuts else shown)


def spelled(cell: Any, longest: int) -> str:
    """On one line, so that no cell can pass for a row or a note."""
    if cell is None:
        return "NULL"
    if isinstance(cell, float):
        return f"{cell:.15g}" if abs(cell) >= 1e6 else f"{cell:.10g}" if abs(cell) >= 100 else f"{cell:.7g}"
    text = str(cell) if isinstance(cell, int | Decimal) else show_cell(cell)
    line = "\\n".join(text[:longest].splitlines()).replace("|", "\\|")
    return f"{line}…[{len(text):,} characters]" if len(text) > longest else line
