"""Stored work, done by one task for each room or run that has some."""

import asyncio
from collections.abc import Callable, Coroutine, Iterable
from typing import Any

LOOK_SECONDS = 0.1


async def work_through(keys: Callable[[], Iterable[str]], work: Callable[[str], Coroutine[Any, Any, None]]) -> None:
    """Until it is cancelled, or some work fails. A key that is still listed when its work ends is worked on again."""
    busy: set[str] = set()
    async with asyncio.TaskGroup() as tasks:
        while True:
            for key in keys():
                if key not in busy:
                    busy.add(key)
                    tasks.create_task(work(key), name=key).add_done_callback(lambda done: busy.remove(done.get_name()))
            await asyncio.sleep(LOOK_SECONDS)
