"""A document as a PDF, through Typst."""

import json
import re
import shutil
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from rich.cells import cell_len

from tallyclaw.charts.fonts import FONT_FOLDER
from tallyclaw.documents.parsing import Document, Node

_LINE, _TURNED_LINE = 88, 136
"""The characters of a table's row that fit across a page."""
_PADDING = 3
_LONGEST_WORD = 24
# Typst breaks no word, so a long one would run out of its column or off the page.
_LONG_WORD = re.compile(rf"([!-~]{{{_LONGEST_WORD}}})(?=[!-~]{{4}})")


def write_pdf(document: Document, path: Path) -> None:
    import typst

    with TemporaryDirectory() as scratch:
        blocks = [_drawn(block, Path(scratch)) for block in document.blocks]
        content = {"title": document.title[:90], "language": document.language, "blocks": blocks}
        template = shutil.copy(Path(__file__).with_name("document.typ"), scratch)
        options: dict[str, Any] = {
            "root": scratch,
            "font_paths": [str(FONT_FOLDER)],
            "sys_inputs": {"document": json.dumps(content)},
        }
        path.write_bytes(typst.compile(str(template), format="pdf", **options))


def _drawn(node: Node, folder: Path) -> dict[str, Any]:
    drawn: dict[str, Any] = {
        "kind": node.kind,
        "text": _LONG_WORD.sub("\\1\u200b", node.text) if node.kind != "fence" else _wrapped(node.text),
        "detail": node.detail,
        "children": [_drawn(child, folder) for child in node.children],
    }
    if node.kind == "image":
        (file := folder / f"{len([*folder.iterdir()])}.png").write_bytes(node.png)
        drawn |= {"file": file.name, "width": node.points}
    return drawn | _layout(node) if node.kind == "table" else drawn


def _wrapped(code: str) -> str:
    """Only where a line could not be broken otherwise, so that code can be copied from the page."""
    return re.sub(r"(\w{80})(?=\w)", "\\1\u200b", code)


def _layout(table: Node) -> dict[str, Any]:
    """Each column gets room for its longest word, and a share of the rest. A wide table turns the page."""
    columns = [[cell.plain for cell in each] for each in zip(*(row.children for row in table.children), strict=True)]
    whole = [max(map(cell_len, cells)) + _PADDING for cells in columns]
    words = (re.findall(r"[!-~¡-\u2e7f]+", " ".join(cells)) for cells in columns)
    least = [min(max(map(len, each), default=2), _LONGEST_WORD + 3) + _PADDING for each in words]
    line = _TURNED_LINE if sum(least) * 0.8 > _LINE else _LINE
    wanted = [min(max(full - needed, 0), _LINE) for full, needed in zip(whole, least, strict=True)]
    share = min(max(line - sum(least), 0) / (sum(wanted) or 1), 1)
    return {
        "widths": [needed + more * share for needed, more in zip(least, wanted, strict=True)],
        "scale": min(line / sum(least), 1),
        "is_turned": line == _TURNED_LINE,
    }
