"""How a table is fitted to a page."""

import re
from dataclasses import dataclass

from rich.cells import cell_len

from tallyclaw.documents.parsing import Node

_LINE, _TURNED_LINE = 88, 136
"""The characters of a table's row that fit across a page."""
_PADDING = 3
LONGEST_WORD = 24


@dataclass(frozen=True)
class Layout:
    widths: list[float]
    """They add up to one."""
    scale: float
    """Of its text."""
    is_turned: bool
    """It needs a page that lies on its side."""


def layout_of(table: Node) -> Layout:
    """Each column gets room for its longest word, and a share of the rest."""
    columns = [[cell.plain for cell in each] for each in zip(*(row.children for row in table.children), strict=True)]
    whole = [max(map(cell_len, cells)) + _PADDING for cells in columns]
    words = (re.findall(r"[!-~¡-\u2e7f]+", " ".join(cells)) for cells in columns)
    least = [min(max(map(len, each), default=2), LONGEST_WORD + 3) + _PADDING for each in words]
    line = _TURNED_LINE if sum(least) * 0.8 > _LINE else _LINE
    wanted = [min(max(full - needed, 0), _LINE) for full, needed in zip(whole, least, strict=True)]
    share = min(max(line - sum(least), 0) / (sum(wanted) or 1), 1)
    widths = [needed + more * share for needed, more in zip(least, wanted, strict=True)]
    return Layout([each / sum(widths) for each in widths], min(line / sum(least), 1), line == _TURNED_LINE)
