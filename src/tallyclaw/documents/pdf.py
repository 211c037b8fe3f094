"""A document as a PDF, through Typst."""

import re
from dataclasses import asdict
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from tallyclaw.documents.parsing import Document, Node
from tallyclaw.documents.tables import LONGEST_WORD, layout_of
from tallyclaw.reports.formats.frames import typeset

# Typst breaks no word, so a long one would run out of its column or off the page.
_LONG_WORD = re.compile(rf"([!-~]{{{LONGEST_WORD}}})(?=[!-~]{{4}})")


def write_pdf(document: Document, path: Path) -> None:
    with TemporaryDirectory() as scratch:
        blocks = [_drawn(block, Path(scratch)) for block in document.blocks]
        content = {"title": document.title[:90], "language": document.language, "blocks": blocks}
        path.write_bytes(typeset(Path(__file__).with_name("document.typ"), Path(scratch), document=content))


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
    return drawn | asdict(layout_of(node)) if node.kind == "table" else drawn


def _wrapped(code: str) -> str:
    """Only where a line could not be broken otherwise, so that code can be copied from the page."""
    return re.sub(r"(\w{80})(?=\w)", "\\1\u200b", code)
