"""A workbook as a model needs it for an edit: by address, and with its formulas."""

import re
from pathlib import Path

from tallyclaw.errors import UsageError
from tallyclaw.models.messages import Text
from tallyclaw.workbooks.areas import cells_of, formula_of
from tallyclaw.workbooks.copies import losses, opened
from tallyclaw.workbooks.formulas import Box
from tallyclaw.workbooks.sheets import sheets_meant

MOST_ROWS = 60
_FIRST_ROWS, _LAST_ROWS = 8, 3
_LONGEST_CELL = 100


def outline(path: Path, sheet_name: str, cells: str) -> Text:
    if cells and not re.fullmatch(r"[A-Za-z]{1,3}[0-9]{1,7}(:[A-Za-z]{1,3}[0-9]{1,7})?", cells):
        raise UsageError(f'"{cells}" is not a range, such as A1:F20.')
    book, box = opened(path), Box.of(cells)
    lines: list[Text | str] = [f"An edited copy would differ: {loss}" for loss in losses(path)]
    for sheet in sheets_meant(book, sheet_name)[:1] if sheet_name or cells else book.worksheets:
        rows: dict[int, list[str]] = {}
        for (row, column), cell in sorted(cells_of(sheet).items()):
            if cell.value is not None and box.top <= row <= box.bottom and box.left <= column <= box.right:
                shown = formula_of(cell) or (f'"{cell.value}"' if cell.data_type == "s" else str(cell.value))
                rows.setdefault(row, []).append(f"{cell.coordinate} {shown[:_LONGEST_CELL]}")
        every = [" | ".join(each) for each in rows.values()]
        first, last = (MOST_ROWS, 0) if cells else (_FIRST_ROWS, _LAST_ROWS)
        if len(every) > first + last:
            every[first : len(every) - last] = [f"({len(every) - first - last:,} more rows)"]
        lines.append(f'Sheet "{sheet.title}", {sheet.dimensions}' + ", hidden" * (sheet.sheet_state != "visible"))
        lines.append(Text.cells("\n".join(every), "The privacy setting hides its cells. Name columns by header."))
    return Text.join(lines)
