"""The numbers in what a cell printed, each named by the words before it."""

import ast
import math
import re
from collections.abc import Iterator

from tallyclaw.evidence.literals import numbers_in_python
from tallyclaw.notebooks.dataflow import Trace, statements_of

MOST_NUMBERS = 200
_NO_FIGURE = re.compile(r"\b\d{4}-\d\d(?:-\d\d)?|\b\d\d?:\d\d(?::\d\d)?\b|\b(?:np\.\w+|array|Decimal)(?=\()|\b0x\w+")
_NUMBER = re.compile(
    r"(?<![\w.^])(-?[$€£]?(?:\d{1,3}(?:,\d{3})+(?!\d)|\d+)(?:\.\d+)?(?:[eE][-+]?\d{1,3})?)(?!\w|\.\d)( ?%)?", re.ASCII
)


def numbers_printed(text: str, trace: Trace) -> Iterator[tuple[str, int | float]]:
    typed = {abs(float(each)) for each in numbers_in_python(trace.steps[-1:])[0]}
    heading = _subject_of(trace.steps[-1]) if trace.steps else ""
    for line in _NO_FIGURE.sub(" ", text).splitlines():
        start, label = 0, ""
        for found in _NUMBER.finditer(line):
            value = float(re.sub(r"[,$€£]", "", found[1]))
            # A number in the print statement itself, as in "95% interval", belongs to the label.
            if abs(value) in typed or not math.isfinite(value):
                continue
            label = _words(line[start : found.start()]) or label or heading or "value"
            start = found.end()
            is_whole = not re.search("[.eE]", found[1]) and abs(value) < 2**53
            yield label + " %" * bool(found[2]), int(value) if is_whole else value
        if not label and _words(line):
            heading = _words(line)


def _words(text: str) -> str:
    return " ".join(re.sub(r"[^\w%^²/|>-]+|(?<!\w)[-/]+(?!\w)", " ", text).split())[-80:]


def _subject_of(statement: str) -> str:
    """`rides["tip"].mean()` is "tip mean"."""
    words = [
        (node.end_lineno or 0, node.end_col_offset or 0, word)
        for tree in statements_of(statement)
        for node in ast.walk(tree)
        if isinstance(node, ast.expr)
        if isinstance(
            word := getattr(node, "attr", None) or getattr(node, "id", None) or getattr(node, "value", 0), str
        )
        if word not in ("print", "round", "float", "int", "display")
    ]
    return _words(" ".join(word for *_, word in sorted(words)))
