"""A file becomes one immutable DuckDB file, once for each fingerprint and way of reading it."""

import hashlib
import json
import os
import time
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from pathlib import Path

import duckdb
from pydantic import TypeAdapter

from tallyclaw.errors import SourceError
from tallyclaw.quoting import quote_name
from tallyclaw.settings import ImportSettings
from tallyclaw.sources.duck import connect, first_line, raise_if_disk_is_full
from tallyclaw.sources.finding import shown
from tallyclaw.sources.formats import reader_for
from tallyclaw.sources.options import ReadOptions
from tallyclaw.sources.progress import reporting
from tallyclaw.sources.reading import Found, Job, Reader, Unreadable
from tallyclaw.sources.values.plans import Habits
from tallyclaw.store.datasets import Datasets
from tallyclaw.store.events import Emit
from tallyclaw.store.files import scratch_folder, written_whole
from tallyclaw.threads import KeyedLocks, checkpoint, interruptible

READERS_VERSION = 4
"""Raised whenever a reader would read the same bytes differently, so that files are imported again."""
PIECE_BYTES = 4 * 1024**2
SETTLED_NANOSECONDS = 2 * 10**9


@dataclass(frozen=True)
class ImportedTable:
    found: Found
    columns: tuple[tuple[str, str], ...]
    row_count: int
    empty: tuple[str, ...]
    """Text columns with no value at all, whose type therefore means nothing."""

    @property
    def shape(self) -> str:
        return shape_of(name for name, _ in self.columns)


def shape_of(columns: Iterable[str]) -> str:
    """Files with the same columns come from the same place, and write their dates and numbers alike."""
    return hashlib.sha256(json.dumps(sorted(map(str.lower, columns))).encode()).hexdigest()


@dataclass(frozen=True)
class Dataset:
    file: Path
    fingerprint: str
    tables: tuple[ImportedTable, ...]


_MANIFEST = TypeAdapter(tuple[ImportedTable, ...])
_alone = KeyedLocks()
"""Chats that want the same file at once wait for one import of it."""


class Importer:
    def __init__(self, datasets: Datasets, settings: ImportSettings, listener: Emit | None = None) -> None:
        self._datasets = datasets
        self._settings = settings
        self._listener = listener
        self._in_use: set[str] = set()

    def dataset(self, path: Path, options: ReadOptions) -> Dataset:
        """An answer that `options` give is remembered, and a doubt is settled by one that was."""
        dataset = self._imported(path, options)
        for table in dataset.tables:
            for option, choice in (("dates", options.dates), ("decimal", options.decimal)):
                if choice:
                    self._datasets.remember_answer(table.shape, option, choice)
        answers = {
            doubt.option: answer
            for table in dataset.tables
            for doubt in table.found.doubts
            if (answer := self._datasets.answer(table.shape, doubt.option))
        }
        habits = TypeAdapter(Habits).validate_python(answers) if answers else Habits()
        return self.settled(dataset, path, options, habits, "as you chose for files with these columns")

    def settled(self, dataset: Dataset, path: Path, options: ReadOptions, habits: Habits, reason: str) -> Dataset:
        """Read again, if what is known from elsewhere answers one of its doubts."""
        doubted = {doubt.option for table in dataset.tables for doubt in table.found.doubts}
        if not (answers := {option: answer for option in sorted(doubted) if (answer := getattr(habits, option))}):
            return dataset
        note = f"Read with {' '.join(f'--{option} {answer}' for option, answer in answers.items())}, {reason}."
        again = self._imported(path, replace(options, **answers))
        tables = (replace(each, found=replace(each.found, notes=(*each.found.notes, note))) for each in again.tables)
        return replace(again, tables=tuple(tables))

    def _imported(self, path: Path, options: ReadOptions) -> Dataset:
        try:
            if not path.is_file():
                raise Unreadable("it is a pipe or a device. Save its content to a file first")
            reader = reader_for(path)
            stamp = _stamp(path)
            with _alone(str(path)):
                fingerprint = self._fingerprint(path, stamp)
            way = f"{reader.__name__} {path.suffixes[-2:]} {replace(options, stack=True)} {READERS_VERSION}"
            self._in_use.add(key := hashlib.sha256(f"{fingerprint} {way}".encode()).hexdigest())
            with _alone(key):
                if (manifest := self._datasets.manifest(key)) is None:
                    with written_whole(self._datasets.file(key), private=True) as draft:
                        manifest = _MANIFEST.dump_json(self._read(path, options, reader, draft)).decode()
                        if _stamp(path) != stamp:
                            raise Unreadable("it changed while it was being read. Try again")
                    self._datasets.add(key, manifest)
                    self._datasets.evict(self._settings.max_size, keep=self._in_use)
        except Unreadable as error:
            raise SourceError(f"{shown(path)}: {error}.") from error
        except OSError as error:
            raise SourceError(f"{shown(path)}: {(error.strerror or str(error)).lower()}.") from error
        return Dataset(self._datasets.file(key), fingerprint, _MANIFEST.validate_json(manifest))

    def _read(self, path: Path, options: ReadOptions, reader: Reader, draft: Path) -> tuple[ImportedTable, ...]:
        try:
            with (
                connect(draft) as connection,
                interruptible(connection.interrupt),
                scratch_folder(draft.parent) as scratch,
                reporting(connection, path, self._listener),
            ):
                connection.execute(f"SET memory_limit = '{self._settings.memory}B'")
                # It takes minutes over thousands of columns, and finds nothing in our SQL.
                connection.execute("SET disabled_optimizers = 'common_subexpressions'")
                job = Job(path, options, connection, scratch)
                found = list(reader(job))
                tables = [_measured(connection, replace(each, notes=(*job.notes, *each.notes))) for each in found]
                connection.execute("CHECKPOINT")
        except UnicodeError as error:
            cause = (
                f"it is not {getattr(error, 'encoding', 'Unicode')} text throughout. --encoding names another encoding"
            )
            raise Unreadable(cause) from error
        except duckdb.OutOfMemoryException as error:
            raise Unreadable("reading it needs more memory than the setting imports.memory allows") from error
        except duckdb.Error as error:
            raise_if_disk_is_full(error, draft.parent.parent)
            raise Unreadable(f"it cannot be read ({first_line(error).replace(str(path), path.name)})") from error
        if not tables:
            raise Unreadable(". ".join(["it holds no table", *job.notes]).rstrip("."))
        return tuple(tables)

    def _fingerprint(self, path: Path, stamp: list[tuple[int, ...]]) -> str:
        if known := self._datasets.fingerprint(path, json.dumps(stamp)):
            return known
        # A file that was just written may change again within the same tick of its clock.
        settled = all(time.time_ns() - modified > SETTLED_NANOSECONDS for modified, *_ in stamp)
        fingerprint = "+".join(map(_digest, _parts(path)))
        if settled:
            self._datasets.remember_fingerprint(path, json.dumps(stamp), fingerprint)
        return fingerprint


def _measured(connection: duckdb.DuckDBPyConnection, found: Found) -> ImportedTable:
    table = found.stored_as
    columns = tuple((name, kind) for name, kind, *_ in connection.execute(f"DESCRIBE {table}").fetchall())
    first = connection.execute(f"SELECT COLUMNS(*) IS NULL FROM {table} LIMIT 1").fetchone() or [True] * len(columns)
    texts = [name for (name, kind), is_blank in zip(columns, first, strict=True) if kind == "VARCHAR" and is_blank]
    counts = ", ".join(["count(*)", *(f"any_value({quote_name(name)})" for name in texts)])
    [(row_count, *values)] = connection.execute(f"SELECT {counts} FROM {table}").fetchall()
    empty = tuple(name for name, value in zip(texts, values, strict=True) if value is None)
    return ImportedTable(found, columns, row_count, empty)


def _digest(path: Path) -> str:
    """In pieces on every core, since hashing a large file on one takes a good part of the time to import it."""

    def of_piece(start: int) -> bytes:
        with path.open("rb") as file:
            file.seek(start)
            return hashlib.blake2b(file.read(PIECE_BYTES)).digest()

    whole = hashlib.blake2b(digest_size=32)
    with ThreadPoolExecutor(min(os.cpu_count() or 1, 8)) as threads:
        for piece in threads.map(of_piece, range(0, path.stat().st_size, PIECE_BYTES)):
            checkpoint()
            whole.update(piece)
    return whole.hexdigest()


def _parts(path: Path) -> list[Path]:
    """SQLite and DuckDB keep their newest rows in a second file."""
    logs = (path.with_name(path.name + suffix) for suffix in ("-wal", ".wal"))
    return [path, *(log for log in logs if log.exists() and log.stat().st_size)]


def _stamp(path: Path) -> list[tuple[int, ...]]:
    """Not the time when a log's owner was last set: SQLite sets that whenever root opens it, even to read."""
    stats = enumerate(map(Path.stat, _parts(path)))
    return [(each.st_mtime_ns, 0 if is_log else each.st_ctime_ns, each.st_size, each.st_ino) for is_log, each in stats]
