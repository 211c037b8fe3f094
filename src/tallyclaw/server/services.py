"""What routes are given."""

import asyncio
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property
from typing import TYPE_CHECKING, Annotated, Any, TypeVar

from fastapi import Depends, Request
from pydantic import ConfigDict
from starlette.requests import ClientDisconnect

from tallyclaw.app import App
from tallyclaw.channels.lines import Channels
from tallyclaw.cockpit.cockpit import Cockpit
from tallyclaw.documented import Documented
from tallyclaw.live_settings import LiveSettings
from tallyclaw.scheduler.loop import Scheduler
from tallyclaw.server.access import Access
from tallyclaw.server.terminal import Terminal
from tallyclaw.shelf import Shelf
from tallyclaw.sources.finding import Source
from tallyclaw.store.events import Emit, Event, Progress
from tallyclaw.supervisor import Supervisor
from tallyclaw.threads import in_thread

if TYPE_CHECKING:
    from tallyclaw.cockpit.gateway.admin import Admin
    from tallyclaw.integrations.codex.account import SignIn

T = TypeVar("T")


class Services:
    def __init__(self, app: App, access: Access, served: Sequence[Source] = ()) -> None:
        self.app = app
        self.records = app.records
        self.access = access
        self.settings = LiveSettings(app)
        self.supervisor = Supervisor(app, self.settings)
        self.shelf = Shelf(app, served)
        self.scheduler = Scheduler(app, self.shelf, self.supervisor)
        self.channels = Channels(app, self.shelf, self.supervisor)
        self.cockpit = Cockpit(app)
        self.imports: dict[int, Progress] = {}
        """Of the requests that are reading a file, or starting Python, now."""
        self.terminal: Terminal | None = None
        self.started_at = time.time()

    @cached_property
    def admin(self) -> "Admin":
        from tallyclaw.cockpit.gateway.admin import Admin

        return Admin(self.app, self.cockpit.link)

    @cached_property
    def codex_sign_in(self) -> "SignIn":
        from tallyclaw.integrations.codex.account import SignIn

        return SignIn()

    def close_terminal(self) -> None:
        if terminal := self.terminal:
            self.terminal = None
            terminal.close()

    @contextmanager
    def reporting(self, request: Request) -> Iterator[Emit]:
        """What it is told of the request's progress shows in `/api/imports`."""

        def tell(event: Event) -> None:
            if isinstance(event, Progress):
                self.imports[id(request)] = event

        try:
            yield tell
        finally:
            self.imports.pop(id(request), None)


async def _services(request: Request) -> Services:
    services: Services = request.app.state.services
    return services


Given = Annotated[Services, Depends(_services)]


class Input(Documented):
    """A misspelt field must not pass for one that was left out."""

    # FastAPI warns of every body that is built late.
    model_config = ConfigDict(extra="forbid", strict=True, defer_build=False)


class View(Documented):
    model_config = ConfigDict(from_attributes=True, json_schema_serialization_defaults_required=True)


async def while_wanted(request: Request, work: Callable[..., T], *arguments: Any) -> T:
    """Slow work in a thread, which is interrupted if the client goes away. The body must have been read."""

    async def departure() -> None:
        while (await request.receive())["type"] != "http.disconnect":
            pass

    working, leaving = asyncio.create_task(in_thread(work, *arguments)), asyncio.create_task(departure())
    try:
        await asyncio.wait([working, leaving], return_when=asyncio.FIRST_COMPLETED)
        if not working.done():
            raise ClientDisconnect
        return working.result()
    finally:
        for task in (working, leaving):
            task.cancel()
        await asyncio.gather(working, leaving, return_exceptions=True)
