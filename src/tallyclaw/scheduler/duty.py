"""Of the processes that use a home, one at a time fires its autopilots. It holds a lock, which ends with it."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout

from tallyclaw.store.files import explained_write, private_folder


@contextmanager
def trying_for_duty(home: Path) -> Iterator[bool]:
    path = private_folder(home / "locks") / "scheduler"
    lock = FileLock(path, mode=0o600, blocking=False, thread_local=False)
    with explained_write(path), suppress(Timeout):
        lock.acquire()
    try:
        yield lock.is_locked
    finally:
        lock.release()


def is_anyone_on_duty(home: Path) -> bool:
    with trying_for_duty(home) as was_free:
        return not was_free
