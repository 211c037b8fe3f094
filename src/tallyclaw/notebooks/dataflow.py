"""Which tables each statement of a kernel's cells rests on, followed by name from the lines that read them.

So a table that is typed into Python is no evidence, even in a kernel that has read a real one.
"""

import ast
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field

from tallyclaw.evidence.results import Read

MOST_STEPS = 200
_MAGIC = re.compile(r"^([ \t]*)(?:[%!]|\w+ *= *[%!]).*", re.MULTILINE)
_CHANGES_ITS_OBJECT = re.compile(r"append|extend|add|update|insert|setdefault|train|(partial_)?fit\w*")
_DRAWS = re.compile(r"\w*plot|barh?|scatter|hist\w*|pie|line|area|box|imshow|hexbin|Chart|Bar|Scatter|errorbar")


@dataclass(frozen=True)
class Trace:
    reads: tuple[Read, ...] = ()
    steps: tuple[str, ...] = ()
    """The statements that lead to it."""
    warnings: tuple[str, ...] = ()


def merged(traces: Iterable[Trace]) -> Trace:
    traces = [*traces]
    steps = [*dict.fromkeys(step for each in traces for step in each.steps)]
    reads = tuple(dict.fromkeys(read for each in traces for read in each.reads))
    warnings = tuple(dict.fromkeys(warning for each in traces for warning in each.warnings))
    return Trace(reads, tuple(steps[-MOST_STEPS:]), warnings)


@dataclass
class Traces:
    """Of one cell."""

    by_line: dict[int, Trace] = field(default_factory=dict)
    whole: Trace = field(default_factory=Trace)
    drawings: list[Trace] = field(default_factory=list)

    def at(self, line: int) -> Trace:
        return self.by_line.get(line, Trace())

    @property
    def draws_typed_data(self) -> bool:
        return not any(each.reads for each in self.drawings or [self.whole])


def statements_of(code: str) -> list[ast.stmt]:
    for attempt in (code, _MAGIC.sub(r"\1pass", code)):
        try:
            return ast.parse(attempt).body
        except (SyntaxError, ValueError, RecursionError, MemoryError):
            continue
    return []


class Dataflow:
    def __init__(self) -> None:
        self._names: dict[str, Trace] = {}
        self._used_by: dict[str, set[str]] = {}
        """The names in each function, which are looked up when it is called."""
        self.all_reads: dict[str, Read] = {}

    def follow(self, code: str, reading: Sequence[tuple[int, Trace]], failed_at: int | None) -> Traces:
        """`reading` has the lines that asked for a table."""
        traces = Traces()
        for statement in statements_of(code):
            if failed_at is None or statement.lineno <= failed_at:
                is_sure = failed_at is None or (statement.end_lineno or 0) < failed_at
                self._visit(statement, Trace(), reading, traces, is_sure=is_sure)
        traces.whole = merged(traces.by_line.values())
        return traces

    def _visit(
        self, node: ast.AST, around: Trace, reading: Sequence[tuple[int, Trace]], traces: Traces, *, is_sure: bool
    ) -> None:
        """`is_sure` if it certainly ran, and so replaces what its names held."""
        is_definition = isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef)
        children = [*ast.iter_child_nodes(node)]
        inner = [] if is_definition else [each for each in children if _is_a_block(each)]
        own = [each for each in children if each not in inner] if inner else [node]
        nodes = [each for part in own for each in ast.walk(part)]
        lines = {line for each in nodes if hasattr(each, "lineno") for line in _lines_of(each)}
        used = {each.id for each in nodes if isinstance(each, ast.Name) and isinstance(each.ctx, ast.Load)}
        used |= {node.target.id} if isinstance(node, ast.AugAssign) and isinstance(node.target, ast.Name) else set()
        text = Trace(steps=tuple(ast.unparse(part) for part in own if not isinstance(part, ast.Name)))
        trace = merged([around, *self._behind(used), *(each for line, each in reading if line in lines), text])
        for line in lines:
            traces.by_line[line] = merged([traces.at(line), trace])
        traces.drawings += [trace] * any(_DRAWS.fullmatch(name) for name, _ in _method_calls(nodes))
        if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef):
            self._names[node.name], self._used_by[node.name] = text, used
            return
        for name, is_replaced in _changed_by(nodes):
            self._names[name] = trace if is_replaced and is_sure else merged([self._names.get(name, Trace()), trace])
        # Twice, since a loop's end feeds its start.
        for each in inner * (2 if is_sure and isinstance(node, ast.For | ast.While) else 1):
            self._visit(each, trace, reading, traces, is_sure=False)

    def _behind(self, used: set[str]) -> Iterator[Trace]:
        reached = sorted(used)
        for name in reached:
            reached += sorted(self._used_by.get(name, set()) - {*reached})
        return (self._names[name] for name in reached if name in self._names)


def _is_a_block(node: ast.AST) -> bool:
    return isinstance(node, ast.stmt | ast.ExceptHandler | ast.match_case)


def _lines_of(node: ast.AST) -> range:
    return range(first := getattr(node, "lineno", 0), getattr(node, "end_lineno", first) + 1)


def _method_calls(nodes: Sequence[ast.AST]) -> Iterator[tuple[str, ast.Call]]:
    return (
        (each.func.attr, each) for each in nodes if isinstance(each, ast.Call) and isinstance(each.func, ast.Attribute)
    )


def _changed_by(nodes: Sequence[ast.AST]) -> Iterator[tuple[str, bool]]:
    """Each name, and whether it is replaced outright."""
    own_variables = {name for each in nodes if isinstance(each, ast.comprehension) for name in ast.walk(each.target)}
    parts: list[ast.AST] = [
        call.func
        for name, call in _method_calls(nodes)
        if _CHANGES_ITS_OBJECT.fullmatch(name) or any(keyword.arg == "inplace" for keyword in call.keywords)
    ]
    for node in nodes:
        if isinstance(getattr(node, "ctx", None), ast.Store) and node not in own_variables:
            if isinstance(node, ast.Name):
                yield node.id, True
            else:
                parts.append(node)
    for part in parts:
        while isinstance(part, ast.Attribute | ast.Subscript):
            part = part.value
        if isinstance(part, ast.Name) and part.id not in ("np", "pd", "plt"):
            yield part.id, False
