"""Files that appear whole or not at all, and the home's files by hash."""

import errno
import hashlib
import json
import os
import secrets
import shutil
import tempfile
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path

from tallyclaw.errors import StoreError


@contextmanager
def explained_write(target: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        if error.errno in (errno.ENOSPC, errno.EDQUOT):
            raise StoreError(f"The disk that holds {target} is full. Free some space.") from error
        raise StoreError(f"Cannot write {target}: {error.strerror or error}.") from error


@contextmanager
def scratch_folder(parent: Path) -> Iterator[Path]:
    """An owner-only folder for unfinished files, on the disk that they will be renamed on."""
    folder = Path(tempfile.mkdtemp(prefix=".unfinished-", dir=parent))
    try:
        yield folder
    finally:
        shutil.rmtree(folder, ignore_errors=True)


@contextmanager
def written_whole(target: Path, *, private: bool = False) -> Iterator[Path]:
    """A path to write to, which replaces `target` only if the block ends well."""
    with explained_write(target), scratch_folder(target.parent) as folder:
        draft = folder / target.name
        yield draft
        _move_into_place(draft, target, private=private)


def private_folder(path: Path) -> Path:
    if not path.is_dir():
        with explained_write(path):
            private_folder(path.parent)
            path.mkdir(mode=0o700, exist_ok=True)
    return path


def write_tree(folder: Path, files: Mapping[str, bytes]) -> None:
    """As a new folder. The caller has checked that each path stays inside it."""
    with explained_write(folder), scratch_folder(private_folder(folder.parent)) as scratch:
        for path, content in files.items():
            (target := scratch / "tree" / path).parent.mkdir(parents=True, exist_ok=True)
            target.write_bytes(content)
        (scratch / "tree").rename(folder)


def sha256_of(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def sha256_of_json(value: object) -> str:
    """The order of keys does not count. That 1 is not true does."""
    return hashlib.sha256(json.dumps(value, sort_keys=True, default=str).encode()).hexdigest()


def _move_into_place(draft: Path, target: Path, *, private: bool) -> None:
    if private:
        draft.chmod(0o600)
    with draft.open("r+b") as file:
        os.fsync(file.fileno())
    draft.replace(target)


class FileStore:
    """Immutable files named by their SHA-256. Rows that belong to a principal hold the names."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder

    def path(self, digest: str) -> Path:
        return self._folder / digest[:2] / digest

    @contextmanager
    def draft(self) -> Iterator[Path]:
        """A path to write to and then `keep`; it is removed otherwise."""
        draft = private_folder(self._folder) / f".unfinished-{secrets.token_hex(8)}"
        with explained_write(self._folder):
            try:
                yield draft
            finally:
                draft.unlink(missing_ok=True)

    def keep(self, draft: Path) -> str:
        digest = sha256_of(draft)
        try:
            os.utime(self.path(digest))
        except FileNotFoundError:
            private_folder(self.path(digest).parent)
            _move_into_place(draft, self.path(digest), private=True)
        return digest

    def remove(self, digest: str, *, stored_at: float) -> None:
        """Not if someone else has just stored it again, whose row for it may be on its way."""
        with suppress(OSError):
            if self.path(digest).stat().st_mtime <= max(stored_at, time.time() - 300):
                self.path(digest).unlink()

    def add(self, content: bytes) -> str:
        with self.draft() as draft:
            draft.write_bytes(content)
            return self.keep(draft)
