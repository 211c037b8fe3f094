"""A formula as tokens and as a tree."""

import re
from collections.abc import Callable
from functools import lru_cache
from typing import NamedTuple

from openpyxl.utils import column_index_from_string, get_column_letter

from tallyclaw.errors import UsageError
from tallyclaw.evidence.workbook import MAX_COLUMNS, MAX_ROWS

LAST_ROW = MAX_ROWS + 1

_COLUMN, _ROW = r"\$?[A-Za-z]{1,3}", r"\$?[0-9]{1,7}"
_BRACKETED = r"\[(?:'.|[^\[\]'])*\]"
_TOKEN = re.compile(
    rf"""(?P<text>"(?:[^"]|"")*")
    | (?:(?P<sheet>'(?:[^']|'')+'|(?:\[\d+\])?[\w.]+(?::[\w.]+)?|\[\d+\])!)?
      (?: (?P<function>[^\W\d][\w.]*)(?=\()
        | (?P<area>{_COLUMN}{_ROW}(?::{_COLUMN}{_ROW})?|{_COLUMN}:{_COLUMN}|{_ROW}:{_ROW})(?![\w.(\[!])
        | (?P<table>[\w.]*\[(?:{_BRACKETED}|'.|[^\[\]'])*\])
        | (?P<number>(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[Ee][-+]?[0-9]+)?)
        | (?P<name>[\w\\][\w.]*)
        | (?P<error>\#(?:N/A|DIV/0!|NAME\?|[A-Z]+!)) )
    | (?P<space>\s+) | (?P<sign><>|<=|>=|.)""",
    re.VERBOSE | re.DOTALL,
)
_BINDING = {**dict.fromkeys(("=", "<>", "<", ">", "<=", ">="), 1), "&": 2, "+": 3, "-": 3, "*": 4, "/": 4, "^": 5}
_DEEPEST = 64


class Token(NamedTuple):
    kind: str
    text: str
    prefix: str = ""
    """The sheet before it, as it is written."""

    @property
    def sheet(self) -> str:
        return self.prefix[1:-1].replace("''", "'") if self.prefix.startswith("'") else self.prefix

    def __str__(self) -> str:
        return f"{self.prefix}!{self.text}" if self.prefix else self.text


class Call(NamedTuple):
    """Of a function or an operator."""

    name: str
    arguments: tuple["Call | Token", ...]


class Box(NamedTuple):
    left: int
    top: int
    right: int
    bottom: int

    @staticmethod
    @lru_cache(maxsize=256)
    def of(area: str) -> "Box":
        columns = [column_index_from_string(each) for each in re.findall("[A-Za-z]+", area)] or [1, MAX_COLUMNS]
        rows = [int(each) for each in re.findall("[0-9]+", area)] or [1, LAST_ROW]
        return Box(min(columns), min(rows), max(columns), max(rows))

    @property
    def fits(self) -> bool:
        return self.right <= MAX_COLUMNS and 1 <= self.top <= self.bottom <= LAST_ROW

    def __str__(self) -> str:
        corners = (f"{get_column_letter(self.left)}{self.top}", f"{get_column_letter(self.right)}{self.bottom}")
        return ":".join(dict.fromkeys(corners))


def tokens(formula: str) -> list[Token]:
    """Any text has tokens, and they spell it again."""
    found = [Token(kind := str(each.lastgroup), each[kind], each["sheet"] or "") for each in _TOKEN.finditer(formula)]
    # "ZZZ1" is past the last column, so it is a name.
    return [
        each._replace(kind="name") if each.kind == "area" and not Box.of(each.text).fits else each for each in found
    ]


def rewritten(formula: str, change: Callable[[Token], Token]) -> str:
    return "".join(str(change(token)) for token in tokens(formula))


def sheet_prefix(name: str) -> str:
    return "'" + name.replace("'", "''") + "'"


def function_name(token: Token) -> str:
    return token.text.upper().removeprefix("_XLFN.")


def parsed(formula: str) -> Call | Token:
    """Array constants, unions and intersections are not understood."""
    parser = _Parser(formula)
    tree = parser.expression()
    if parser.rest:
        raise parser.fault()
    return tree


class _Parser:
    def __init__(self, formula: str) -> None:
        self._formula = formula
        self._depth = 0
        self.rest = [each for each in reversed(tokens(formula.removeprefix("="))) if each.kind != "space"]

    def fault(self) -> UsageError:
        place = f'at "{self.rest[-1]}"' if self.rest else "at its end"
        return UsageError(f"The formula {self._formula[:200]} cannot be read {place}.")

    def expression(self, weakest: int = 1) -> Call | Token:
        tree = self._operand()
        while (binding := _BINDING.get(self._sign, 0)) >= weakest:
            tree = Call(self.rest.pop().text, (tree, self.expression(binding + 1)))
        return tree

    @property
    def _sign(self) -> str:
        return self.rest[-1].text if self.rest and self.rest[-1].kind == "sign" else ""

    def _takes(self, sign: str) -> bool:
        return self._sign == sign and bool(self.rest.pop())

    def _operand(self) -> Call | Token:
        self._depth += 1
        if self._depth > _DEEPEST or not self.rest or self._sign not in ("", "(", "-", "+"):
            raise self.fault()
        tree: Call | Token = (token := self.rest.pop())
        if token.kind == "function" and self._takes("("):
            tree = Call(function_name(token), () if self._takes(")") else self._arguments())
        elif token.text == "(":
            tree = self.expression()
            self._close()
        elif token.kind == "sign":
            tree = Call("negative", (self._operand(),)) if token.text == "-" else self._operand()
        while self._takes("%"):
            tree = Call("/", (tree, Token("number", "100")))
        self._depth -= 1
        return tree

    def _arguments(self) -> tuple[Call | Token, ...]:
        found: list[Call | Token] = []
        while not found or self._takes(","):
            found.append(Token("omitted", "") if self._sign in (",", ")") else self.expression())
        self._close()
        return tuple(found)

    def _close(self) -> None:
        if not self._takes(")"):
            raise self.fault()
