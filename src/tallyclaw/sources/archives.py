"""gzip and zip: each file inside is read as it would be outside."""

import gzip
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path, PurePosixPath
from typing import IO

from tallyclaw.sources.reading import Found, Job, Reader, Unreadable
from tallyclaw.threads import checkpoint
from tallyclaw.wording import listed, quoted

MAX_EXPANDED_BYTES = 100 * 1024**3
MAX_RATIO = 300
ALWAYS_ALLOWED_BYTES = 256 * 1024**2
MAX_MEMBERS = 1000


@contextmanager
def open_zip(path: Path) -> Iterator[zipfile.ZipFile]:
    """Workbooks and Word files are zips too, so this guards them as well."""
    try:
        with zipfile.ZipFile(path) as archive:
            _check_growth(sum(member.file_size for member in archive.infolist()), path)
            if any(member.flag_bits & 1 for member in archive.infolist()):
                raise Unreadable("it is locked with a password. Unpack it, or save a copy without one")
            yield archive
    except (zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError) as error:
        raise Unreadable(f"it is damaged ({error})") from error


def read_gzip(job: Job, reader_for: Callable[[Path], Reader]) -> Iterator[Found]:
    try:
        with gzip.open(job.path) as packed:
            inner = _unpacked(packed, Path(job.path.name.removesuffix(".gz")).suffix, job)
    except (gzip.BadGzipFile, zlib.error, EOFError) as error:
        raise Unreadable(f"it is damaged ({error})") from error
    yield from reader_for(inner)(replace(job, path=inner))


def read_zip(job: Job, reader_for: Callable[[Path], Reader], is_wanted: Callable[[str], bool]) -> Iterator[Found]:
    with open_zip(job.path) as archive:
        names = sorted(name for name in archive.namelist() if not name.endswith("/") and "__MACOSX" not in name)
        wanted = [name for name in names if is_wanted(PurePosixPath(name).name)]
        wanted = wanted or [name for name in names if name.lower().endswith(".txt")]
        if len(wanted) > MAX_MEMBERS:
            raise Unreadable(f"it holds {len(wanted):,} files, and an archive may hold {MAX_MEMBERS:,}")
        others = [quoted(name) for name in names if name not in wanted]
        notes = [f"Left out {listed(others)}, of no kind that is read from an archive."] * bool(others)
        for name in wanted:
            member = PurePosixPath(name)
            with archive.open(name) as packed:
                inner = _unpacked(packed, member.suffix, job)
            try:
                for found in reader_for(inner)(replace(job, path=inner)):
                    yield replace(found, label=f"{member.stem} {found.label}".strip(), notes=(*notes, *found.notes))
                    notes = []
            except Unreadable as error:
                raise Unreadable(f"in {quoted(name)}, {error}") from error


def _unpacked(packed: IO[bytes] | gzip.GzipFile, suffix: str, job: Job) -> Path:
    """Under a name of ours, since a member's own may point anywhere."""
    target = job.scratch / f"unpacked{suffix[:12]}"
    with target.open("wb") as file:
        while block := packed.read(1024**2):
            checkpoint()
            _check_growth(file.tell(), job.path)
            file.write(block)
    return target


def _check_growth(size: int, archive: Path) -> None:
    if size > min(max(ALWAYS_ALLOWED_BYTES, MAX_RATIO * archive.stat().st_size), MAX_EXPANDED_BYTES):
        raise Unreadable(f"it expands past the limit of {MAX_RATIO} times its size, or 100 GB")
