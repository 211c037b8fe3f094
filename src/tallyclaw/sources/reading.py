"""What a reader is given and what it gives back."""

import glob
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from itertools import count
from pathlib import Path
from typing import TYPE_CHECKING

from tallyclaw.sources.options import Doubt, ReadOptions
from tallyclaw.sources.values.plans import Habits

if TYPE_CHECKING:
    from duckdb import DuckDBPyConnection, DuckDBPyRelation

MAX_COLUMNS = 16_384
MAX_TABLES = 2_000


class Unreadable(Exception):
    """Why a file cannot be read. The importer puts the file's name in front."""


@dataclass(frozen=True)
class Reference:
    """A foreign key that the file declares."""

    column: str
    table: str
    target: str


@dataclass(frozen=True)
class Found:
    """One table of a file, stored in the job's database."""

    stored_as: str
    label: str = ""
    """Its own name in the file: a sheet's, or a database table's."""
    notes: tuple[str, ...] = ()
    references: tuple[Reference, ...] = ()
    doubts: tuple[Doubt, ...] = ()
    habits: Habits = field(default_factory=Habits)
    is_grid: bool = False
    """It was found among cells, where the same columns again may be more of the same table."""
    is_text: bool = False
    """It holds a document's prose, a passage in each row."""


@dataclass(frozen=True)
class Job:
    path: Path
    options: ReadOptions
    connection: "DuckDBPyConnection"
    scratch: Path
    """A folder that is removed afterwards."""
    notes: list[str] = field(default_factory=list)
    """On the whole file."""
    _numbers: Iterator[int] = field(default_factory=lambda: count(1))

    def new_name(self) -> str:
        if (number := next(self._numbers)) > MAX_TABLES:
            raise Unreadable(f"it holds more than {MAX_TABLES:,} tables, the most that one file may")
        return f"table_{number}"

    def store(self, rows: "DuckDBPyRelation") -> str:
        check_width(len(rows.columns))
        rows.create(name := self.new_name())
        return name


Reader = Callable[[Job], Iterator[Found]]


def check_width(columns: int) -> None:
    if columns > MAX_COLUMNS:
        raise Unreadable(f"it has {columns:,} columns, and a table may have {MAX_COLUMNS:,}")


def only(path: Path) -> str:
    """DuckDB takes every path for a glob."""
    return glob.escape(str(path))


class Names:
    """Numbers each name that is taken. SQL ignores case, so `Total` and `total` clash too."""

    def __init__(self) -> None:
        self._taken: set[str] = set()
        self._copies: dict[str, int] = {}

    def claim(self, wanted: str) -> str:
        name = wanted
        while name.lower() in self._taken:
            self._copies[wanted] = self._copies.get(wanted, 1) + 1
            name = f"{wanted}_{self._copies[wanted]}"
        self._taken.add(name.lower())
        return name


def distinct_names(headers: list[str]) -> list[str]:
    names = Names()
    return [names.claim(header.strip() or f"column_{position}") for position, header in enumerate(headers, 1)]
