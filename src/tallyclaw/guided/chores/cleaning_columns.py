"""The columns that a request to clean a table means."""

import re
from collections.abc import Callable, Sequence
from difflib import get_close_matches
from typing import Any

from tallyclaw.evidence.cells import is_quantity
from tallyclaw.evidence.figures.words import spaced, words_of
from tallyclaw.query.engine import Engine
from tallyclaw.query.tables import Table
from tallyclaw.quoting import quote_name

_WHOLE_TABLE = re.compile(
    r"it|this|that|them|everything|(?:all|every|each) columns?|\S+\.(?:csv|tsv|xlsx?|ods|parquet|json)"
    r"|(?:(?:the|this|that|my|our|these|attached|messy|whole|new) )*"
    r"(?:file|table|data|data ?set|sheet|spreadsheet|list|csv|workbook|export|mess|one)",
    re.IGNORECASE,
)
_AROUND_A_NAME = re.compile(r"^(?:(?:all|the|my|its|columns?) )+| (?:columns?|fields?|values?|cells?)$", re.IGNORECASE)


class NoColumn(Exception):
    """Its text is the words that name none."""


def bare(text: str) -> str:
    return text[1:-1] if len(text) > 1 and text[0] in "\"'“‘`" and text[-1] in "\"'”’`" else text


def items(text: str) -> list[str]:
    return re.split(r",? (?:and|or|&) |, ?", text)


class Columns:
    """With no engine it looks at no cell, and guesses. That is enough to tell whose request it is, and never blocks."""

    def __init__(self, table: Table, engine: Engine | None) -> None:
        self.table = table
        self.names = [column.name for column in table.columns]
        self._engine = engine
        self._words = {name: words_of(spaced(name)) for name in self.names}

    def exactly(self, said: str) -> str | None:
        words = words_of(spaced(bare(said)))
        same = [name for name in self.names if name.lower() == bare(said).lower()]
        return next(iter(same or [name for name in self.names if words and self._words[name] == words]), None)

    def one(self, said: str) -> str:
        """By its name, by words that only its name has, or by a near miss."""
        short = _AROUND_A_NAME.sub("", said)
        if name := self.exactly(said) or self.exactly(short) or self.exactly(re.sub(r" names?$", "", short)):
            return name
        words = {*words_of(spaced(bare(short)))}
        partly = [name for name in self.names if words and words <= {*self._words[name]}]
        by_lower = {name.lower(): name for name in self.names}
        found = partly or [by_lower[name] for name in get_close_matches(short.lower(), by_lower, cutoff=0.85)]
        if len(found) != 1:
            raise NoColumn(short)
        return found[0]

    def several(self, said: str) -> list[str]:
        """None for the table itself."""
        if name := self.exactly(said) or self.exactly(_AROUND_A_NAME.sub("", said)):
            return [name]
        own = words_of(spaced(self.table.name.removesuffix("_clean")))
        words = words_of(spaced(re.sub(r"^(?:the|my|this) | (?:file|table|data|sheet|list)$", "", said)))
        if _WHOLE_TABLE.fullmatch(said) or words in (own, (*own, "clean")):
            return []
        return [*dict.fromkeys(map(self.one, items(said)))]

    def is_numeric(self, name: str) -> bool:
        return self.table.columns[self.names.index(name)].is_numeric

    def only_measure(self) -> list[str]:
        measures = [name for name in self.names if self.is_numeric(name) and is_quantity(name)]
        return measures * (len(measures) == 1)

    def last_numbers(self) -> list[str]:
        """The run of figures at a wide table's right edge."""
        moved: list[str] = []
        for name in reversed(self.names[1:]):
            if not (self.is_numeric(name) or name in self.table.empty) or not is_quantity(name):
                break
            moved.append(name)
        return moved

    def with_blanks(self, *, numeric: bool | None) -> list[str]:
        """Those that can take a number, those that can take a word, or with None all."""
        fitting = [
            column.name
            for column in self.table.columns
            if numeric is None or (column.is_numeric and is_quantity(column.name) if numeric else column.is_text)
        ]
        found = self._of_each(fitting, lambda cell: f"count(*) > count({cell})")
        return [name for name in fitting if found.get(name)] or fitting[:1]

    def holding(self, value: str, among: Sequence[str]) -> dict[str, list[str]]:
        """The spellings of a value, in each column that has it. Unless one is named, only one may."""
        names = among or [column.name for column in self.table.columns if column.is_text]
        found = self._of_each(
            names, lambda cell: f"list(DISTINCT {cell}::VARCHAR) FILTER (lower({cell}::VARCHAR) = lower($1))", value
        )
        if among or not self._engine:
            return {name: sorted(found.get(name) or [value]) for name in names}
        held = {name: sorted(cells) for name, cells in found.items() if cells}
        return held if len(held) == 1 else {}

    def separator_of(self, name: str) -> str:
        """The first that most cells have."""
        marks = (",", ";", "|", " - ", " / ", " ", "/", "-", "_", "@")
        found = self._of_each(
            [name], lambda cell: f"[{', '.join(f'avg(contains({cell}::VARCHAR, {mark!r})::INT)' for mark in marks)}]"
        )
        return next((mark for mark, share in zip(marks, found.get(name, ()), strict=False) if (share or 0) > 0.5), " ")

    def _of_each(self, names: Sequence[str], sql: Callable[[str], str], *given: str) -> dict[str, Any]:
        if not (names and self._engine):
            return {}
        selected = ", ".join(sql(quote_name(name)) for name in names)
        [found] = self._engine.rows(f"SELECT {selected} FROM {quote_name(self.table.name)}", *given)
        return dict(zip(names, found, strict=True))
