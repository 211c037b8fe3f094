"""The names and shapes of tables."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from difflib import get_close_matches
from pathlib import Path
from typing import TYPE_CHECKING

from sqlglot import exp

from tallyclaw.errors import UsageError
from tallyclaw.sources.options import Doubt
from tallyclaw.sources.reading import Reference
from tallyclaw.wording import counted

if TYPE_CHECKING:
    from tallyclaw.query.live.server import Server

GLANCE_ROWS = 100_000
"""Enough of a table to show how its values are spelled, and quick to read at any size."""
_NUMERIC = re.compile(r"U?(TINY|SMALL|BIG|HUGE)?INT(EGER)?|FLOAT|DOUBLE|DECIMAL\(\d+, ?\d+\)")


@dataclass(frozen=True)
class Column:
    name: str
    type: str
    """As DuckDB spells it."""

    @property
    def is_numeric(self) -> bool:
        return _NUMERIC.fullmatch(self.type) is not None

    @property
    def is_temporal(self) -> bool:
        return self.type.startswith(("DATE", "TIMESTAMP")) and not self.type.endswith("]")

    @property
    def is_text(self) -> bool:
        return self.type == "VARCHAR"


@dataclass(frozen=True)
class Stored:
    """The imported copy, which is all that queries touch."""

    file: Path
    table: str


@dataclass(frozen=True)
class Live:
    """A table that stays on its server."""

    server: "Server"
    schema: str
    table: str

    @property
    def reference(self) -> exp.Table:
        return exp.table_(self.table, self.schema or None, quoted=True)


@dataclass(frozen=True)
class Table:
    name: str
    columns: tuple[Column, ...]
    row_count: int
    origin: str
    """The path of its file, or the address of its server."""
    fingerprint: str
    storage: Stored | Live | str
    """For a stack, the query that unites its parts."""
    label: str = ""
    """Its own name inside a workbook or a database."""
    alias: str = ""
    """Its file's name, where all the file's other tables are only notes."""
    title: str = ""
    """As its user knows it: the name of its file or its sheet."""
    notes: tuple[str, ...] = ()
    references: tuple[Reference, ...] = ()
    doubts: tuple[Doubt, ...] = ()
    empty: tuple[str, ...] = ()
    parts: tuple["Table", ...] = ()
    is_text: bool = False
    can_stack: bool = False
    is_counted: bool = True
    """If not, `row_count` is only as many rows as are looked at."""
    description: str = ""
    column_notes: tuple[tuple[str, str], ...] = ()
    documentation: str = ""

    @property
    def live(self) -> Live | None:
        return self.storage if isinstance(self.storage, Live) else None

    @property
    def size(self) -> str:
        return counted(self.row_count, "row") if self.is_counted else "rows not counted"

    @property
    def all_notes(self) -> list[str]:
        return [*map(str, self.doubts), *self.notes]

    def find_column(self, name: str) -> Column | None:
        """In any case, as SQL would."""
        return next((each for each in self.columns if each.name.lower() == name.lower()), None)

    def column(self, name: str) -> Column:
        """As a person or a model typed its name."""
        if found := self.find_column(name.strip()) or self.find_column(name.strip('" ')):
            return found
        advice = suggest(name, [each.name for each in self.columns], noun="columns")
        raise UsageError(f'{self.name} has no column "{name}". {advice}')


def how_read(tables: Iterable[Table], most: int = 12) -> list[str]:
    notes = list(dict.fromkeys(f"{table.name}: {note}" for table in tables for note in table.all_notes))
    return notes[:most] + [f"`tallyclaw read` shows {counted(len(notes) - most, 'more note')}."] * (len(notes) > most)


def suggest(wanted: str, names: Iterable[str], *, noun: str) -> str:
    """The sentence that follows "there is no such thing"."""
    by_lower = {name.lower(): name for name in names}
    if close := get_close_matches(wanted.lower(), by_lower, n=3, cutoff=0.7):
        return "Did you mean " + " or ".join(f'"{by_lower[name]}"' for name in close) + "?"
    if not by_lower:
        return f"There are no {noun}."
    listed = ", ".join(name[:60] for name in list(by_lower.values())[:20])
    return f"The {noun} are {listed}" + (f" and {len(by_lower) - 20:,} more." if len(by_lower) > 20 else ".")
