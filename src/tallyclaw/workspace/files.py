"""The files of one workspace. No path leads out of it.

Confined code may swap a folder for a link at any moment, so no path is checked and then used: each folder is opened
from the one above it, and no link is ever followed.
"""

import errno
import os
import secrets
import shutil
import stat
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from io import BytesIO
from pathlib import Path, PurePath
from typing import BinaryIO

from tallyclaw.errors import NotFound, TallyclawError, UsageError
from tallyclaw.store.files import private_folder

MOST_FILES = 10_000
DEEPEST = 32
LARGEST_TEXT = 20 * 1024**2
_UNLISTED = {".git", "__pycache__", ".ipynb_checkpoints"}
_NO_LINK = getattr(os, "O_NOFOLLOW", 0) | getattr(os, "O_NONBLOCK", 0) | getattr(os, "O_BINARY", 0)
_HAS_FOLDER_HANDLES = os.open in os.supports_dir_fd


@dataclass(frozen=True)
class Entry:
    path: str
    size: int
    changed_ns: int


class Files:
    def __init__(self, root: Path) -> None:
        self._root = root

    @property
    def root(self) -> Path:
        return private_folder(self._root)

    def name_of(self, path: str) -> str:
        """From the workspace's top, with slashes."""
        given = PurePath(path)
        if given.is_relative_to(self._root):
            given = given.relative_to(self._root)
        if given.anchor or ".." in given.parts:
            raise UsageError(f'"{path}" is outside the workspace. Give a path within it, with no "..".')
        if not given.parts or not path.isprintable() or len(given.parts) > DEEPEST:
            raise UsageError(f"A file needs a name of printable characters, at most {DEEPEST} folders deep.")
        return given.as_posix()

    def entries(self) -> list[Entry]:
        """Its plain files, up to `MOST_FILES`, those nearest the top first."""
        found: list[Entry] = []
        folders: list[tuple[str, ...]] = [()] if self._root.is_dir() else []
        for parts in folders:
            with suppress(OSError), self._folder(parts) as folder, os.scandir(folder) as listing:
                for each in listing:
                    if len(found) + len(folders) > MOST_FILES:
                        return found
                    if each.name in _UNLISTED or not each.name.isprintable() or len(parts) >= DEEPEST:
                        continue
                    if each.is_dir(follow_symlinks=False):
                        folders.append((*parts, each.name))
                    elif stat.S_ISREG((status := each.stat(follow_symlinks=False)).st_mode):
                        found.append(Entry("/".join([*parts, each.name]), status.st_size, status.st_ctime_ns))
        return sorted(found, key=lambda entry: entry.path)

    def exists(self, path: str) -> bool:
        with suppress(NotFound), self.opened(path):
            return True
        return False

    @contextmanager
    def opened(self, path: str) -> Iterator[BinaryIO]:
        with self._place(path) as (folder, name):
            handle = os.open(name, os.O_RDONLY | _NO_LINK, dir_fd=folder)
        if not stat.S_ISREG(os.fstat(handle).st_mode):
            os.close(handle)
            raise UsageError(f'"{path}" is a folder, or something else that is no plain file.')
        with os.fdopen(handle, "rb") as file:
            yield file

    def content(self, path: str, largest: int = LARGEST_TEXT) -> bytes:
        with self.opened(path) as file:
            if len(content := file.read(largest + 1)) > largest:
                raise UsageError(f'"{path}" is larger than {largest // 1024**2} MB. Work on it in Python or the shell.')
        return content

    def text(self, path: str) -> str:
        try:
            return self.content(path).decode()
        except UnicodeDecodeError as error:
            raise UsageError(f'"{path}" is not UTF-8 text. Read it in Python.') from error

    def copy_out(self, path: str, target: Path) -> None:
        with self.opened(path) as file, target.open("wb") as copy:
            shutil.copyfileobj(file, copy)

    def write(self, path: str, content: str | BinaryIO) -> None:
        """Whole or not at all."""
        source = BytesIO(content.encode(errors="replace")) if isinstance(content, str) else content
        self.exists(path)
        with self._place(path, make=True) as (folder, name):
            draft = str(PurePath(name).with_name(f".unfinished-{secrets.token_hex(8)}"))
            try:
                handle = os.open(draft, os.O_WRONLY | os.O_CREAT | os.O_EXCL | _NO_LINK, 0o600, dir_fd=folder)
                with os.fdopen(handle, "wb") as file:
                    shutil.copyfileobj(source, file)
                os.replace(draft, name, src_dir_fd=folder, dst_dir_fd=folder)
            finally:
                with suppress(FileNotFoundError):
                    os.unlink(draft, dir_fd=folder)

    def delete(self, path: str) -> None:
        with self._place(path) as (folder, name):
            os.unlink(name, dir_fd=folder)

    @contextmanager
    def _place(self, path: str, *, make: bool = False) -> Iterator[tuple[int | None, str]]:
        """A file's folder, and its name there."""
        *parts, name = self.name_of(path).split("/")
        try:
            with self._folder(tuple(parts), make=make) as folder:
                yield (folder, name) if isinstance(folder, int) else (None, str(_unlinked(folder / name)))
        except FileNotFoundError as error:
            raise NotFound(f'The workspace has no file "{path}".') from error
        except OSError as error:
            if error.errno in (errno.ELOOP, errno.ENOTDIR):
                raise UsageError(f'"{path}" leads through a link or a file. Links are never followed.') from error
            raise TallyclawError(cause := f'"{path}": {error.strerror}.', without_values=cause) from error

    @contextmanager
    def _folder(self, parts: tuple[str, ...], *, make: bool = False) -> Iterator[int | Path]:
        root = self.root if make else self._root
        if not _HAS_FOLDER_HANDLES:
            # On Windows, where no code is confined anyway.
            path = _unlinked(root.resolve().joinpath(*parts))
            yield private_folder(path) if make else path
            return
        with ExitStack() as handles:
            handles.callback(os.close, folder := os.open(root, os.O_RDONLY | os.O_DIRECTORY))
            for part in parts:
                if make:
                    with suppress(FileExistsError):
                        os.mkdir(part, 0o700, dir_fd=folder)
                handles.callback(os.close, folder := os.open(part, os.O_DIRECTORY | _NO_LINK, dir_fd=folder))
            yield folder


def _unlinked(path: Path) -> Path:
    if path.resolve() != path:
        raise OSError(errno.ELOOP, "It is a link")
    return path
