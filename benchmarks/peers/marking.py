"""Marks a peer's answer: rows, a value or a sentence. Where its form is in doubt, the peer gets the point."""

import ast
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from tallyclaw.evals.scoring import is_right
from tallyclaw.evals.suites import Case

_NUMBER = re.compile(r"-?\d[\d,]*(?:\.\d+)?")


def holds_the_answer(case: Case, value: Any) -> bool:
    readings = any(is_right(case.type, case.answer, rows) for rows in _readings(value))
    return readings or (isinstance(value, str) and _is_said(case, value))


def _readings(value: Any) -> Iterator[list[list[Any]]]:
    if isinstance(value, dict):
        yield from _readings([*value.values()])
        yield from _readings([*map(list, value.items())])
    elif isinstance(value, list | tuple):
        rows = [[*row.values()] if isinstance(row, dict) else row for row in value]
        yield [[*row] if isinstance(row, list | tuple) else [row] for row in rows]
        if not any(isinstance(row, list | tuple) for row in rows):
            yield [rows]
    else:
        yield [[value]]
    if isinstance(value, str):
        with suppress(ValueError, SyntaxError, TypeError):
            yield from _readings([ast.literal_eval(row) for row in value.strip().splitlines()])
        with suppress(ValueError, SyntaxError, TypeError):
            yield from _readings(ast.literal_eval(value.strip()))


def _is_said(case: Case, text: str) -> bool:
    if case.type == "boolean":
        word = re.search(r"\b(yes|no|true|false)\b", text, re.IGNORECASE)
        return word is not None and is_right(case.type, case.answer, [[word[1]]])
    numbers = [float(each.replace(",", "")) for each in _NUMBER.findall(text)]
    cells = [*_cells(case.answer)]
    return bool(cells) and all(
        any(is_right("number", cell, [[number]]) for number in numbers)
        or (isinstance(cell, str) and cell.casefold() in text.casefold())
        for cell in cells
    )


def _cells(answer: Any) -> Iterator[Any]:
    if isinstance(answer, list):
        for each in answer:
            yield from _cells(each)
    else:
        yield answer
