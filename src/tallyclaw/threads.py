"""Blocking work in a thread, which stops when the task that awaits it is cancelled; and work on the side."""

import asyncio
import threading
from collections.abc import AsyncIterator, Callable, Coroutine, Iterator
from contextlib import asynccontextmanager, contextmanager
from contextvars import ContextVar, copy_context
from typing import Any, ParamSpec, TypeVar
from weakref import WeakValueDictionary

P = ParamSpec("P")
T = TypeVar("T")

_interrupts: ContextVar[list[Callable[[], object]]] = ContextVar("interrupts")
_cancelled: ContextVar[threading.Event] = ContextVar("cancelled")


class Interrupted(Exception):
    """Ends work that nobody waits for any more."""


async def in_thread(work: Callable[P, T], *args: P.args, **kwargs: P.kwargs) -> T:
    interrupts: list[Callable[[], object]] = []
    context = copy_context()
    context.run(_interrupts.set, interrupts)
    context.run(_cancelled.set, cancelled := threading.Event())
    running = asyncio.get_running_loop().run_in_executor(None, lambda: context.run(work, *args, **kwargs))
    try:
        return await asyncio.shield(running)
    except asyncio.CancelledError:
        cancelled.set()
        # Again and again, because an interrupt that lands between two statements is lost.
        while not running.done():
            for interrupt in list(interrupts):
                interrupt()
            await asyncio.wait([running], timeout=0.02)
        running.exception()
        raise


def checkpoint() -> None:
    """For a loop in Python, which nothing can interrupt: it ends here if its `in_thread` was cancelled."""
    if (cancelled := _cancelled.get(None)) and cancelled.is_set():
        raise Interrupted


@contextmanager
def interruptible(interrupt: Callable[[], object]) -> Iterator[None]:
    """Says how to stop the block, should the `in_thread` around it be cancelled."""
    interrupts = _interrupts.get([])
    interrupts.append(interrupt)
    try:
        yield
    finally:
        interrupts.remove(interrupt)


@asynccontextmanager
async def alongside(*works: Coroutine[Any, Any, None]) -> AsyncIterator[None]:
    """They run for as long as the block does. Unlike in a task group, the failure of one ends nothing else."""
    tasks = [*map(asyncio.create_task, works)]
    try:
        yield
    finally:
        for task in tasks:
            task.cancel()
        await asyncio.wait(tasks)


class KeyedLocks:
    """One thread at a time for each key. A thread that waits can still be stopped."""

    def __init__(self) -> None:
        self._locks: WeakValueDictionary[str, threading.Lock] = WeakValueDictionary()
        self._making = threading.Lock()

    @contextmanager
    def __call__(self, key: str) -> Iterator[None]:
        with self._making:
            lock = self._locks.setdefault(key, threading.Lock())
        while not lock.acquire(timeout=0.05):
            checkpoint()
        try:
            yield
        finally:
            lock.release()


class LoopThread:
    """An event loop of its own, for what outlives one `asyncio.run`, or the pause for an approval."""

    def __init__(self, name: str) -> None:
        self._loop = asyncio.new_event_loop()
        self._thread = threading.Thread(target=self._loop.run_forever, name=name, daemon=True)
        self._thread.start()

    async def run(self, work: Coroutine[Any, Any, T]) -> T:
        """From any other loop. Cancelling this cancels the work."""
        return await asyncio.wrap_future(asyncio.run_coroutine_threadsafe(work, self._loop))

    def close(self) -> None:
        asyncio.run_coroutine_threadsafe(self._close(), self._loop).result()
        self._loop.call_soon_threadsafe(self._loop.stop)
        self._thread.join()
        self._loop.close()

    async def _close(self) -> None:
        rest = asyncio.all_tasks() - {asyncio.current_task()}
        for task in rest:
            task.cancel()
        await asyncio.gather(*rest, return_exceptions=True)
