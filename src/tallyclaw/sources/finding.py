"""From what the user typed to the files that it means, and the names of their tables."""

import glob
import re
import unicodedata
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from tallyclaw.errors import SourceError
from tallyclaw.sources.formats import is_data_file
from tallyclaw.sources.options import ReadOptions

MAX_FILES = 1000


@dataclass(frozen=True)
class Source:
    location: str
    """An absolute path to a file or a folder, or a glob."""
    name: str | None = None
    options: ReadOptions = field(default_factory=ReadOptions)

    @classmethod
    def restored(cls, stored: dict[str, Any]) -> "Source":
        """From what `asdict` made of it."""
        options = stored.get("options", {})
        types = tuple(map(tuple, options.get("types", ())))
        return cls(stored["location"], stored["name"], ReadOptions(**options | {"types": types}))


def parse_source(typed: str | Path, *, relative_to: Path = Path()) -> Source:
    """A file, a folder, a glob, or `NAME=` and one of those. A file that is called `a=b.csv` is that file."""
    text, name = str(typed), None
    if not text.strip():
        raise SourceError("A source is empty. Give a file, a folder or a glob.")
    if not _exists(str(relative_to / text)) and (named := re.fullmatch(r"(\w[\w -]*)=(.+)", text, re.DOTALL)):
        name, text = table_name(named[1]), named[2]
    if scheme := re.match(r"([a-z][a-z\d+]+)://", text):
        if scheme[1] != "sqlite":
            raise SourceError(f"Cannot read {scheme[1]}:// addresses. Give a file, a folder or a glob.")
        text = text.removeprefix("sqlite:///")
    return Source(str((relative_to / Path(text).expanduser()).absolute()), name)


def find_files(source: Source) -> list[Path]:
    path = Path(source.location)
    if not _exists(source.location):
        if not glob.has_magic(source.location):
            raise SourceError(f"{shown(path)}: no such file or folder.")
        matches = map(Path, glob.iglob(source.location, recursive=True))  # noqa: PTH207  (the pattern is absolute)
        names_a_kind = not glob.has_magic(path.suffix or "*")
        files = sorted(each for each in matches if is_data_file(each) or (names_a_kind and _is_plain_file(each)))
    elif path.is_dir():
        files = sorted(file for file in path.rglob("*") if is_data_file(file) and not _in_hidden_folder(file, path))
    else:
        return [path]
    if not files:
        raise SourceError(f"{shown(path)}: no data file is there (such as CSV, xlsx, Parquet, JSON or PDF).")
    if len(files) > MAX_FILES:
        raise SourceError(
            f"{shown(path)}: {len(files):,} files are more than the {MAX_FILES:,} that a source may hold."
        )
    return files


def table_name(text: str) -> str:
    """Lower case, keeping letters and digits of any script, with `_` for the rest."""
    lowered = unicodedata.normalize("NFC", text).lower()
    # Marks are part of the letters in scripts such as Devanagari and Thai.
    return "".join(char if unicodedata.category(char)[0] in "LNM" else "_" for char in lowered) or "_"


def shown(path: Path) -> str:
    """As short as the user probably typed it."""
    return str(path.relative_to(Path.cwd()) if path.is_relative_to(Path.cwd()) and path != Path.cwd() else path)


def _exists(text: str) -> bool:
    try:
        return Path(text).expanduser().exists()
    except (OSError, RuntimeError) as error:
        raise SourceError(f"{text[:200]}: {getattr(error, 'strerror', error)}.") from error


def _is_plain_file(path: Path) -> bool:
    return path.is_file() and not path.name.startswith((".", "~$"))


def _in_hidden_folder(file: Path, root: Path) -> bool:
    return any(part.startswith(".") or part == "node_modules" for part in file.relative_to(root).parts)
