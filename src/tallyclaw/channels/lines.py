"""The channels that are set up, each kept connected whatever becomes of the others."""

import asyncio
import json
import logging
import time
from collections.abc import AsyncIterator, Coroutine, Iterator
from contextlib import AbstractAsyncContextManager, asynccontextmanager, contextmanager, nullcontext
from typing import Any, Literal

from tallyclaw.app import App
from tallyclaw.channels.people import People
from tallyclaw.channels.platforms import Platform, platforms
from tallyclaw.channels.protocol import Account, Adapter, Incoming, RateLimited, Refused, Unreachable, Webhook
from tallyclaw.errors import NotFound, TallyclawError, first_of
from tallyclaw.shelf import Shelf
from tallyclaw.store.locks import trying_to_lock
from tallyclaw.store.mail import Mail
from tallyclaw.supervisor import Supervisor
from tallyclaw.threads import alongside

FIRST_WAIT, LONGEST_WAIT = 1.0, 60.0
SETTINGS_SECONDS = 0.3
CLOSING_SECONDS = 3
State = Literal["off", "connecting", "connected", "failing"]

logger = logging.getLogger(__name__)


class StoredInbox:
    def __init__(self, mail: Mail) -> None:
        self._mail = mail

    @property
    def cursor(self) -> str:
        return str(self._mail.memos.get("cursor", default=""))

    @cursor.setter
    def cursor(self, value: str) -> None:
        self._mail.memos.set("cursor", to=value)

    def accept(self, message: Incoming) -> None:
        # JSON can carry half of a character, which nothing after it can store.
        whole = json.dumps(message.model_dump(), ensure_ascii=False).encode(errors="replace").decode()
        self._mail.inbox.add(message.id, message.place.room, whole)


class Line:
    """One channel. All its work is stored, so after any failure it simply starts again."""

    def __init__(self, platform: Platform, app: App, shelf: Shelf, supervisor: Supervisor, people: People) -> None:
        self.platform = platform
        self.mail = app.store.mail(platform.name)
        self.state: State = "off"
        self.problem = ""
        self.account: Account | None = None
        self._app, self._shelf, self._supervisor, self._people = app, shelf, supervisor, people
        self._adapter: Adapter | None = None

    async def test(self) -> Account:
        async with self._new_adapter() as adapter:
            return await adapter.connect()

    async def answer_webhook(self, request: Webhook) -> str:
        """It needs no connection, so what comes while the platform's API is down is stored all the same."""
        if adapter := self._adapter:
            return await adapter.answer_webhook(request, StoredInbox(self.mail))
        async with self._new_adapter() as adapter:
            return await adapter.answer_webhook(request, StoredInbox(self.mail))

    async def follow_the_settings(self) -> None:
        while True:
            settings = self._app.settings
            connection = self.platform.connection(settings)
            self.state, self.problem, self.account = "off", "", None
            async with nullcontext() if self.platform.missing(settings) else _running(self._stay_connected()):
                while settings is self._app.settings or self.platform.connection(self._app.settings) == connection:
                    settings = self._app.settings
                    await asyncio.sleep(SETTINGS_SECONDS)

    async def _stay_connected(self) -> None:
        self.state, wait = "connecting", FIRST_WAIT
        while True:
            began = time.monotonic()
            # In a task of its own, because a failure at the very moment of a cancellation takes the place of that.
            async with _running(self._work()) as work:
                await asyncio.wait([work])
            ending = Unreachable("The connection was broken off.") if work.cancelled() else work.exception()
            failure = first_of(ending) if ending else None
            wait = FIRST_WAIT if time.monotonic() - began > LONGEST_WAIT else wait
            self._note(failure)
            await asyncio.sleep(max(wait, failure.seconds) if isinstance(failure, RateLimited) else wait)
            wait = min(wait * 2, LONGEST_WAIT)

    async def _work(self) -> None:
        # Here, so that a server with no channel never loads them.
        from tallyclaw.channels.courier import Courier
        from tallyclaw.channels.forwarding import Forwarder
        from tallyclaw.channels.office import Office
        from tallyclaw.channels.post import Post
        from tallyclaw.channels.reception import Reception
        from tallyclaw.channels.relay import Relay

        with self._alone():
            async with self._new_adapter() as adapter:
                self.account = await adapter.connect()
                self.state, self.problem, self._adapter = "connected", "", adapter
                post = Post(self.mail, adapter)
                office = Office(self._app, self._shelf, self._supervisor, self._people, self.mail, adapter, post)
                try:
                    async with asyncio.TaskGroup() as tasks:
                        courier = Courier(self.mail, adapter, post)
                        for worker in (Reception(office), Relay(office), Forwarder(office), courier):
                            tasks.create_task(worker.run())
                        tasks.create_task(self._prune())
                        await adapter.listen(StoredInbox(self.mail))
                        raise Unreachable(f"{self.platform.title} closed the connection.")
                finally:
                    self._adapter = None

    @asynccontextmanager
    async def _new_adapter(self) -> AsyncIterator[Adapter]:
        adapter = await self.platform.adapter(self._app.settings)
        try:
            yield adapter
        finally:
            await adapter.close()

    @contextmanager
    def _alone(self) -> Iterator[None]:
        with trying_to_lock(self._app.settings.home / "locks" / f"channel-{self.platform.name}") as is_ours:
            if not is_ours:
                raise Refused("Another Tallyclaw server on this home runs this chat app.")
            yield

    async def _prune(self) -> None:
        while True:
            self.mail.inbox.prune()
            self.mail.outbox.prune()
            await asyncio.sleep(24 * 3600)

    def _note(self, failure: BaseException | None) -> None:
        is_expected = isinstance(failure, TallyclawError)
        problem = str(failure) if is_expected else f"{type(failure).__name__}. The server's log has the details."
        if (problem := self._app.redacted(problem)) != self.problem:
            logger.warning("%s: %s", self.platform.title, problem, exc_info=None if is_expected else failure)
        self.state, self.problem = "failing", problem


class Channels:
    def __init__(self, app: App, shelf: Shelf, supervisor: Supervisor) -> None:
        self.people = People(app, shelf, supervisor)
        self.lines = {name: Line(each, app, shelf, supervisor, self.people) for name, each in platforms().items()}

    def line(self, name: str) -> Line:
        if name not in self.lines:
            raise NotFound(f"There is no such chat app. The chat apps are {', '.join(self.lines)}.")
        return self.lines[name]

    def running(self) -> AbstractAsyncContextManager[None]:
        return alongside(*(line.follow_the_settings() for line in self.lines.values()))


@asynccontextmanager
async def _running(work: Coroutine[Any, Any, None]) -> AsyncIterator[asyncio.Task[None]]:
    task = asyncio.create_task(work)
    try:
        yield task
    finally:
        # More than once, if an SDK swallows it.
        while task.cancel():
            await asyncio.wait([task], timeout=CLOSING_SECONDS)
        _ = task.cancelled() or task.exception()
