"""The scheduler as a server runs it. With no autopilot it is one small query a second."""

import asyncio
import logging
import time
from contextlib import AbstractAsyncContextManager, suppress
from functools import cached_property
from typing import TYPE_CHECKING

from tallyclaw.app import App
from tallyclaw.autopilots.register import Clock
from tallyclaw.scheduler.duty import trying_for_duty
from tallyclaw.shelf import Shelf
from tallyclaw.supervisor import Supervisor
from tallyclaw.threads import alongside, in_thread

if TYPE_CHECKING:
    from tallyclaw.scheduler.rounds import Chore, Rounds

LOOK_SECONDS = 1.0
"""It never sleeps until a slot, which would be wrong once the clock was set or the machine had slept."""
MOST_CHORES_AT_ONCE = 8
REST_SECONDS = 10
"""After a fault of our own or of the disk."""

logger = logging.getLogger(__name__)


class Scheduler:
    """All of its methods belong to the event loop."""

    def __init__(self, app: App, shelf: Shelf, supervisor: Supervisor, clock: Clock = time.time) -> None:
        self.clock = clock
        self._app, self._shelf, self._supervisor = app, shelf, supervisor
        self._chores: dict[str, asyncio.Task[None]] = {}
        self._places = asyncio.Semaphore(MOST_CHORES_AT_ONCE)
        self._woken = asyncio.Event()

    def running(self) -> AbstractAsyncContextManager[None]:
        return alongside(self._serve())

    def wake(self) -> None:
        self._woken.set()

    @cached_property
    def _rounds(self) -> "Rounds":
        from tallyclaw.scheduler.rounds import Rounds

        return Rounds(self._app, self._shelf, lambda: self.clock())

    async def _serve(self) -> None:
        while True:
            try:
                with trying_for_duty(self._app.settings.home) as is_ours:
                    if is_ours:
                        await self._be_on_duty()
            except Exception:
                logger.exception("Cannot look for autopilots that are due")
                await asyncio.sleep(REST_SECONDS)
            await asyncio.sleep(LOOK_SECONDS)

    async def _be_on_duty(self) -> None:
        try:
            while True:
                self._woken.clear()
                if self._app.store.principals_with_autopilots():
                    self._hand_out(await in_thread(lambda: self._rounds.chores()))
                with suppress(TimeoutError):
                    async with asyncio.timeout(LOOK_SECONDS):
                        await self._woken.wait()
        finally:
            # The next on duty must find none of them under way.
            for task in (tasks := [*self._chores.values()]):
                task.cancel()
            await asyncio.gather(*tasks, return_exceptions=True)

    def _hand_out(self, chores: "dict[str, Chore]") -> None:
        """Each has a thread, so that a slow share or a long comparison holds up no other autopilot."""
        for key, chore in chores.items():
            if key not in self._chores:
                self._chores[key] = task = asyncio.create_task(self._do(key, chore), name=key)
                task.add_done_callback(lambda done: self._chores.pop(done.get_name()))

    async def _do(self, key: str, chore: "Chore") -> None:
        try:
            async with self._places:
                if await in_thread(chore):
                    self._supervisor.wake()
        except Exception:
            logger.exception("Cannot see to an autopilot", extra={"facts": {"autopilot": key}})
            await asyncio.sleep(REST_SECONDS)
