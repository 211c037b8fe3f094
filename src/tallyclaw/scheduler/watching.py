"""Telling that watched files have changed, and that whatever writes them has finished."""

import hashlib
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

SETTLING_SECONDS = 3


def digest_of(files: Iterable[Path]) -> str:
    """Of their names, sizes and times. No file is opened."""
    marks = []
    for path in sorted(files):
        with suppress(OSError):
            stat = path.stat()
            marks.append((str(path), stat.st_size, stat.st_mtime_ns))
    return hashlib.sha256(ascii(marks).encode()).hexdigest()


def has_changed_since(files: Iterable[Path], moment: float) -> bool:
    for path in files:
        with suppress(OSError):
            if path.stat().st_mtime > moment:
                return True
    return False


class Settling:
    """It goes by our own looks, since a copy may keep its original's time, and a share has its own clock."""

    def __init__(self) -> None:
        self._digest = ""
        self._since = 0.0

    def has_settled(self, digest: str, now: float) -> bool:
        if digest != self._digest or now < self._since:
            self._digest, self._since = digest, now
        return now - self._since >= SETTLING_SECONDS
