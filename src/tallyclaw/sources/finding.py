"""From what the user typed to the files that it means, and the names of their tables."""

import glob
import re
import unicodedata
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from tallyclaw.addresses import is_address, without_secrets
from tallyclaw.errors import SourceError
from tallyclaw.sources.formats import is_data_file
from tallyclaw.sources.options import ReadOptions

MAX_FILES = 1000


@dataclass(frozen=True)
class Source:
    location: str
    """An absolute path to a file or a folder, a glob, or a server's address without its secrets."""
    name: str | None = None
    options: ReadOptions = field(default_factory=ReadOptions)
    dataset: str | None = None
    """Its name in the catalog, which holds what is known about it."""
    with_secrets: str | None = field(default=None, repr=False, compare=False)
    """The address as it was typed, which is never stored."""

    @property
    def is_live(self) -> bool:
        return is_address(self.location)

    def stored(self) -> dict[str, Any]:
        return {name: value for name, value in asdict(self).items() if name != "with_secrets"}

    @classmethod
    def restored(cls, stored: dict[str, Any]) -> "Source":
        options = stored.get("options", {})
        types = tuple(map(tuple, options.get("types", ())))
        return cls(stored["location"], stored["name"], ReadOptions(**options | {"types": types}), stored.get("dataset"))


def parse_source(typed: str | Path, *, relative_to: Path = Path()) -> Source:
    """A file, a folder, a glob or a URL, perhaps after `NAME=`. A file that is called `a=b.csv` is that file."""
    text, name = str(typed), None
    if not text.strip():
        raise SourceError("A source is empty. Give a file, a folder or a glob.")
    named = re.fullmatch(r"(\w[\w -]*)=(.+)", text, re.DOTALL)
    if named and (is_address(named[2]) or not _exists(str(relative_to / text))):
        name, text = table_name(named[1]), named[2]
    text = re.sub(r"^(sqlite|duckdb):///|^file://", "", text)
    if re.match(r"(https?|s3|gs|ftp)://", text):
        raise SourceError(f"Cannot read {text.partition(':')[0]}:// addresses. Download the file first.")
    if is_address(text):
        return Source(without_secrets(text), name, with_secrets=text)
    return Source(str((relative_to / Path(text).expanduser()).absolute()), name)


def find_files(source: Source) -> list[Path]:
    if source.is_live:
        return []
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


def table_name_of(path: Path) -> str:
    return table_name(Path(path.name.removesuffix(".gz")).stem)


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
