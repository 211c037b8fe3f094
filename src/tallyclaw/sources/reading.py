"""What a reader is given and what it gives back."""

import glob
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from duckdb import DuckDBPyConnection, DuckDBPyRelation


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
    """One table of a file."""

    rows: "DuckDBPyRelation"
    label: str = ""
    """Its own name in the file: a sheet's, or a database table's."""
    notes: tuple[str, ...] = ()
    references: tuple[Reference, ...] = ()


Reader = Callable[[Path, "DuckDBPyConnection"], Iterator[Found]]


def only(path: Path) -> str:
    """DuckDB takes every path for a glob."""
    return glob.escape(str(path))


def distinct_names(headers: list[str]) -> list[str]:
    """SQL ignores case, so `Total` and `total` clash too."""
    names: dict[str, str] = {}
    for position, header in enumerate(headers, 1):
        name = base = header.strip() or f"column_{position}"
        copy = 1
        while name.lower() in names:
            copy += 1
            name = f"{base}_{copy}"
        names[name.lower()] = name
    return list(names.values())
