"""Work that one process at a time may do."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from tallyclaw.store.files import explained_write, private_folder


@contextmanager
def trying_to_lock(path: Path) -> Iterator[bool]:
    """Whether the lock is ours for the block. It never waits, and the system releases it if this process dies."""
    from filelock import FileLock, Timeout

    private_folder(path.parent)
    lock = FileLock(path, mode=0o600, blocking=False, thread_local=False)
    with explained_write(path), suppress(Timeout):
        lock.acquire()
    try:
        yield lock.is_locked
    finally:
        lock.release()
