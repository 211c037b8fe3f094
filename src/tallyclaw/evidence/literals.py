"""The numbers that are typed into some Python."""

import ast
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from decimal import Decimal

_NUMBER = re.compile(r"(?<![\w.])\d+(?:,\d{3})*(?:\.\d+)?")
_TAKE_SIZES = {"round", "head", "tail", "nlargest", "nsmallest", "quantile", "percentile", "seed", "rolling", "preview"}
_OPTIONS = {"alpha", "axis", "bins", "cv", "ddof", "decimals", "n_estimators", "random_state", "rows", "test_size"}
_SCALES = {0, 1, 100}


def numbers_in_python(statements: Iterable[str]) -> tuple[frozenset[Decimal], frozenset[Decimal]]:
    """Those that could come out as a cell, and those in its conditions."""
    typed, thresholds = set[Decimal](), set[Decimal]()
    for statement in statements:
        try:
            tree = ast.parse(statement)
        except (SyntaxError, ValueError, RecursionError):
            typed.update(_in_text(statement))
            continue
        typed.update(_numbers(_could_come_out(tree)))
        thresholds.update(
            _numbers(each for test in ast.walk(tree) if isinstance(test, ast.Compare) for each in ast.walk(test))
        )
    return frozenset(typed), frozenset(thresholds | typed)


def _could_come_out(tree: ast.AST) -> Iterator[ast.AST]:
    waiting = [tree]
    while waiting:
        yield (node := waiting.pop())
        match node:
            case ast.Compare():
                pass
            case ast.Subscript(value=value) | ast.FormattedValue(value=value):
                waiting.append(value)
            case ast.keyword(arg=name) if name in _OPTIONS:
                pass
            case ast.Call(func=ast.Name(id="round"), args=[value, *_]):
                waiting.append(value)
            case ast.Call(func=ast.Attribute(attr=name, value=value), args=given) if name in _TAKE_SIZES:
                waiting += [value, *(each for each in given if not isinstance(each, ast.Constant))]
            case ast.BinOp(left=left, right=right) if not (_is_number(left) and _is_number(right)):
                waiting += (each for each in (left, right) if not _is_number(each, among=_SCALES))
            case _:
                waiting += ast.iter_child_nodes(node)


def _is_number(node: ast.AST, among: set[int] | None = None) -> bool:
    return isinstance(node, ast.Constant) and isinstance(node.value, int | float) and (not among or node.value in among)


def _numbers(nodes: Iterable[ast.AST]) -> Iterator[Decimal]:
    for value in (node.value for node in nodes if isinstance(node, ast.Constant)):
        if isinstance(value, str):
            yield from _in_text(value)
        elif isinstance(value, int | float) and not isinstance(value, bool):
            with suppress(ValueError):
                yield from filter(Decimal.is_finite, [Decimal(repr(value))])


def _in_text(text: str) -> Iterator[Decimal]:
    """A comma may group thousands, or part two cells."""
    for found in _NUMBER.findall(text):
        yield from map(Decimal, {found.replace(",", ""), *found.split(",")})
