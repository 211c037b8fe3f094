"""A runtime's process, which every Tallyclaw process on one home shares. It outlives a command until it is idle."""

import asyncio
import json
import os
import socket
import subprocess
import sys
import time
from collections.abc import AsyncIterator, Awaitable, Callable, Mapping, Sequence
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from filelock import AsyncFileLock

from tallyclaw.errors import ModelError
from tallyclaw.redaction import redacted
from tallyclaw.runtimes.keeper import is_kept
from tallyclaw.runtimes.places import state_folder
from tallyclaw.settings import Settings
from tallyclaw.store.events import Emit, Progress
from tallyclaw.store.files import written_whole

STARTING_SECONDS = 240
_PASSED_ON = ("PATH", "LANG", "LC_ALL", "TZ", "TMPDIR", "TEMP", "SYSTEMROOT", "SSL_CERT_FILE", "NODE_EXTRA_CA_CERTS")
_PROXIES = ("HTTP_PROXY", "HTTPS_PROXY", "NO_PROXY")


@dataclass(frozen=True)
class Launch:
    command: Sequence[str]
    environment: Mapping[str, str]
    """Beside `plain_environment`."""


@dataclass(frozen=True)
class Running:
    port: int
    made_from: str
    keeper: int
    """The id of the process whose child it is."""


def plain_environment() -> dict[str, str]:
    """What any program needs, with no key of the user's."""
    return {name: value for name, value in os.environ.items() if name in _PASSED_ON or name.upper() in _PROXIES}


class Daemon:
    def __init__(self, title: str, settings: Settings) -> None:
        self._title = title
        self._settings = settings
        self.folder = state_folder(settings, title.lower())
        self.log = self.folder / "output.log"
        self._card = self.folder / "process.json"

    def running(self) -> Running | None:
        with suppress(OSError, ValueError, TypeError):
            if is_kept(self._card):
                return Running(**json.loads(self._card.read_bytes()))
        return None

    async def started(
        self,
        made_from: str,
        prepare: Callable[[int], Launch],
        is_ready: Callable[[int], Awaitable[bool]],
        tell: Emit,
        *,
        any_will_do: bool = False,
    ) -> Running:
        """One that was made from another configuration gives way. `prepare` writes its files, for a port."""
        async with self._alone():
            running = self.running()
            if (
                running
                and (any_will_do or running.made_from == made_from)
                and await self._gets_ready(running, is_ready)
            ):
                return running
            await self._stop()
            tell(Progress(label=f"Starting {self._title}"))
            if await self._gets_ready(running := await self._start(made_from, prepare), is_ready):
                return running
            cause = f"was not ready after {STARTING_SECONDS} s" if self.running() else "ended as it started"
            await self._stop()
            raise ModelError(f"{self._title} {cause}: {self.last_words()} Its log is {self.log}.")

    async def stop(self) -> None:
        async with self._alone():
            await self._stop()

    def touch(self) -> None:
        with suppress(OSError):
            os.utime(self._card)

    @asynccontextmanager
    async def in_use(self) -> AsyncIterator[None]:
        async def touching() -> None:
            while True:
                self.touch()
                await asyncio.sleep(min(self._settings.runtimes.idle_minutes * 20, 20))

        task = asyncio.create_task(touching())
        try:
            yield
        finally:
            task.cancel()

    def last_words(self) -> str:
        lines = self.log.read_bytes()[-2000:].decode(errors="replace").strip().splitlines()
        return redacted(" ".join(lines[-3:]), self._settings.secrets())[-500:]

    async def _gets_ready(self, running: Running, is_ready: Callable[[int], Awaitable[bool]]) -> bool:
        deadline = time.monotonic() + STARTING_SECONDS
        while time.monotonic() < deadline and self.running():
            self.touch()
            if await is_ready(running.port):
                return True
            await asyncio.sleep(0.25)
        return False

    def _alone(self) -> AsyncFileLock:
        return AsyncFileLock(self.folder / "starting.lock", mode=0o600)

    async def _start(self, made_from: str, prepare: Callable[[int], Launch]) -> Running:
        with socket.create_server(("127.0.0.1", 0)) as probe:
            port = probe.getsockname()[1]
        launch, idle = await asyncio.to_thread(prepare, port), self._settings.runtimes.idle_minutes * 60
        keeper = [sys.executable, "-P", str(Path(__file__).with_name("keeper.py")), str(self._card), str(idle)]
        self.log.touch(mode=0o600)
        with self.log.open("wb") as log:
            process = subprocess.Popen(
                [*keeper, *launch.command],
                stdin=subprocess.PIPE,
                stdout=log,
                stderr=log,
                cwd=self.folder,
                env={**plain_environment(), **launch.environment},
                start_new_session=True,
            )
        running = Running(port, made_from, process.pid)
        assert process.stdin
        # The keeper begins when its input ends, and the card is there by then.
        with process.stdin, written_whole(self._card, private=True) as draft:
            draft.write_text(json.dumps(vars(running)))
        while process.poll() is None and not is_kept(self._card):
            await asyncio.sleep(0.02)
        return running

    async def _stop(self) -> None:
        """Its keeper sees that the card is gone. So no process is ever ended by an id that may be another's by now."""
        self._card.unlink(missing_ok=True)
        while is_kept(self._card):
            await asyncio.sleep(0.05)
