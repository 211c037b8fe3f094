"""A file becomes one immutable DuckDB file, once for each fingerprint."""

import hashlib
import json
import time
from dataclasses import dataclass
from pathlib import Path

import duckdb
from pydantic import TypeAdapter

from tallyclaw.errors import SourceError
from tallyclaw.sources.duck import connect, first_line, raise_if_disk_is_full
from tallyclaw.sources.finding import shown
from tallyclaw.sources.formats import reader_for
from tallyclaw.sources.reading import Reader, Reference, Unreadable
from tallyclaw.store.datasets import Datasets
from tallyclaw.store.files import sha256_of, written_whole
from tallyclaw.threads import interruptible

READERS_VERSION = 1
"""Raised whenever a reader would read the same bytes differently, so that files are imported again."""
SETTLED_NANOSECONDS = 2 * 10**9


@dataclass(frozen=True)
class ImportedTable:
    stored_as: str
    label: str
    columns: tuple[tuple[str, str], ...]
    row_count: int
    notes: tuple[str, ...]
    references: tuple[Reference, ...]


@dataclass(frozen=True)
class Dataset:
    file: Path
    fingerprint: str
    tables: tuple[ImportedTable, ...]


_MANIFEST = TypeAdapter(tuple[ImportedTable, ...])


def import_file(path: Path, datasets: Datasets) -> Dataset:
    try:
        if not path.is_file():
            raise Unreadable("it is a pipe or a device. Save its content to a file first")
        reader = reader_for(path)
        stamp = _stamp(path)
        fingerprint = _fingerprint(path, stamp, datasets)
        key = hashlib.sha256(f"{fingerprint} {reader.__name__} {READERS_VERSION}".encode()).hexdigest()
        if (manifest := datasets.manifest(key)) is None:
            with written_whole(datasets.file(key), private=True) as draft:
                manifest = _MANIFEST.dump_json(_read(path, reader, draft)).decode()
                if _stamp(path) != stamp:
                    raise Unreadable("it changed while it was being read. Try again")
            datasets.add(key, manifest)
    except Unreadable as error:
        raise SourceError(f"{shown(path)}: {error}.") from error
    except OSError as error:
        raise SourceError(f"{shown(path)}: {(error.strerror or str(error)).lower()}.") from error
    return Dataset(datasets.file(key), fingerprint, _MANIFEST.validate_json(manifest))


def _read(path: Path, reader: Reader, draft: Path) -> tuple[ImportedTable, ...]:
    tables = []
    try:
        with connect(draft) as connection, interruptible(connection.interrupt):
            for number, found in enumerate(reader(path, connection), 1):
                found.rows.create(stored_as := f"table_{number}")
                stored = connection.table(stored_as)
                columns = tuple(zip(stored.columns, map(str, stored.types), strict=True))
                tables.append(
                    ImportedTable(stored_as, found.label, columns, len(stored), found.notes, found.references)
                )
            connection.execute("CHECKPOINT")
    except duckdb.Error as error:
        raise_if_disk_is_full(error, draft.parent.parent)
        raise Unreadable(f"it cannot be read ({first_line(error).replace(str(path), path.name)})") from error
    if not tables:
        raise Unreadable("it holds no table")
    return tuple(tables)


def _parts(path: Path) -> list[Path]:
    """A SQLite database keeps its newest rows in a second file."""
    log = path.with_name(f"{path.name}-wal")
    return [path, log] if log.exists() and log.stat().st_size else [path]


def _stamp(path: Path) -> list[tuple[int, ...]]:
    return [(each.st_mtime_ns, each.st_ctime_ns, each.st_size, each.st_ino) for each in map(Path.stat, _parts(path))]


def _fingerprint(path: Path, stamp: list[tuple[int, ...]], datasets: Datasets) -> str:
    if known := datasets.fingerprint(path, json.dumps(stamp)):
        return known
    # A file that was just written may change again within the same tick of its clock.
    settled = all(time.time_ns() - modified > SETTLED_NANOSECONDS for modified, *_ in stamp)
    fingerprint = "+".join(map(sha256_of, _parts(path)))
    if settled:
        datasets.remember_fingerprint(path, json.dumps(stamp), fingerprint)
    return fingerprint
