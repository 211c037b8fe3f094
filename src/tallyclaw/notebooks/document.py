"""A notebook file. Whatever else it holds, from Jupyter or from anywhere, is kept as it is."""

import json
import secrets
from typing import Any, Literal, Self

from tallyclaw.errors import UsageError
from tallyclaw.notebooks.cells import Cell
from tallyclaw.notebooks.outputs import Output, text_in
from tallyclaw.workspace.files import Files
from tallyclaw.workspace.history import LARGEST_KEPT

SUFFIX = ".ipynb"
Kind = Literal["code", "markdown"]


class Notebook:
    """Cells are counted from 1."""

    def __init__(self, document: dict[str, Any] | None = None) -> None:
        kernel = {"name": "python3", "display_name": "Python 3", "language": "python"}
        self._document = document or {
            "cells": [],
            "metadata": {"kernelspec": kernel},
            "nbformat": 4,
            "nbformat_minor": 5,
        }
        self.cells: list[dict[str, Any]] = self._document["cells"]

    @classmethod
    def read(cls, files: Files, path: str) -> Self:
        try:
            document = json.loads(files.content(path, LARGEST_KEPT))
        except (ValueError, RecursionError) as error:
            raise UsageError(f'"{path}" is no notebook: it is not JSON.') from error
        cells = document.get("cells") if isinstance(document, dict) and document.get("nbformat") == 4 else None
        if not isinstance(cells, list) or not all(isinstance(each, dict) for each in cells):
            raise UsageError(f'"{path}" is no notebook of format 4. If it is older, save it again in Jupyter.')
        return cls(document)

    def text(self) -> str:
        return json.dumps(self._document, ensure_ascii=False) + "\n"

    def cell(self, number: int) -> dict[str, Any]:
        if not 1 <= number <= len(self.cells):
            raise UsageError(f"There is no cell {number}. The notebook has {len(self.cells)}.")
        return self.cells[number - 1]

    def source(self, number: int) -> str:
        return text_in(self.cell(number).get("source"))

    def is_code(self, number: int) -> bool:
        return self.cell(number).get("cell_type") == "code"

    def outputs(self, number: int) -> list[Output]:
        outputs = self.cell(number).get("outputs")
        return [each for each in outputs if isinstance(each, dict)] if isinstance(outputs, list) else []

    def insert(self, source: str, kind: Kind = "code", at: int | None = None) -> int:
        """At the end, unless it is to be cell `at`."""
        if not 1 <= (at := len(self.cells) + 1 if at is None else at) <= len(self.cells) + 1:
            raise UsageError(f"A new cell can be number 1 to {len(self.cells) + 1}.")
        # Older files may not have ids.
        has_ids = self._document.get("nbformat_minor") not in range(5)
        self.cells.insert(
            at - 1, {"cell_type": kind, "metadata": {}} | ({"id": secrets.token_hex(6)} if has_ids else {})
        )
        self.edit(at, source)
        return at

    def edit(self, number: int, source: str) -> None:
        """Its outputs go, since they were another code's."""
        self.cell(number).update(
            {"outputs": [], "execution_count": None} if self.is_code(number) else {}, source=source
        )

    def move(self, number: int, to: int) -> None:
        self.cell(to)
        self.cells.insert(to - 1, self.delete(number))

    def delete(self, number: int) -> dict[str, Any]:
        self.cell(number)
        return self.cells.pop(number - 1)

    def show(self, number: int, ran: Cell) -> None:
        notes = [{"output_type": "stream", "name": "stderr", "text": f"{text}\n"} for text in (ran.note, ran.cause)]
        outputs = [*notes[:1] * bool(ran.note), *ran.outputs, *notes[1:] * bool(ran.cause)]
        self.cell(number).update(outputs=outputs, execution_count=ran.count)
