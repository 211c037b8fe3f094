"""Of the processes that use a home, one at a time fires its autopilots. It holds a lock, which ends with it."""

from contextlib import AbstractContextManager
from pathlib import Path

from tallyclaw.store.locks import trying_to_lock


def trying_for_duty(home: Path) -> AbstractContextManager[bool]:
    return trying_to_lock(home / "locks" / "scheduler")


def is_anyone_on_duty(home: Path) -> bool:
    with trying_for_duty(home) as was_free:
        return not was_free
