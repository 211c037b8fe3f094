"""A finite set of texts, which is all the grammar that guided mode needs."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import product


@dataclass(frozen=True)
class InTurn:
    parts: tuple["Pattern", ...]


@dataclass(frozen=True)
class OneOf:
    options: tuple["Pattern", ...]


Pattern = str | InTurn | OneOf
NOTHING = OneOf(())
"""No text at all. Whatever needs it is impossible too."""


def in_turn(*parts: Pattern) -> Pattern:
    return NOTHING if NOTHING in parts else InTurn(tuple(part for part in parts if part != ""))


def one_of(options: Iterable[Pattern]) -> Pattern:
    possible = tuple(dict.fromkeys(option for option in options if option != NOTHING))
    return possible[0] if len(possible) == 1 else OneOf(possible)


def either(*options: Pattern) -> Pattern:
    return one_of(options)


def separated(parts: Iterable[Pattern], separator: str) -> Pattern:
    pieces = [piece for part in parts for piece in (separator, part)]
    return in_turn(*pieces[1:]) if pieces else NOTHING


def texts(pattern: Pattern) -> Iterator[str]:
    match pattern:
        case str():
            yield pattern
        case OneOf():
            yield from (text for option in pattern.options for text in texts(option))
        case InTurn():
            yield from map("".join, product(*map(texts, pattern.parts)))


def gbnf(pattern: Pattern) -> str:
    return f"root ::= {_rule(pattern)}"


def _rule(pattern: Pattern) -> str:
    match pattern:
        case str():
            return _literal(pattern)
        case OneOf():
            return f"({' | '.join(map(_rule, pattern.options))})"
        case InTurn():
            return " ".join(map(_rule, pattern.parts)) or '""'


def _literal(text: str) -> str:
    return '"' + "".join(f"\\x{ord(char):02x}" if char in '"\\' or char < " " else char for char in text) + '"'
