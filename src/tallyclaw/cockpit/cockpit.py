"""Both sides in one view, behind the boundary. Until it is looked at, or a gateway is named, it loads nothing."""

import asyncio
import logging
import time
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager
from functools import cached_property
from typing import TYPE_CHECKING

from tallyclaw.app import App
from tallyclaw.cockpit.attention import attention
from tallyclaw.cockpit.boundary import Boundary
from tallyclaw.cockpit.link import Link
from tallyclaw.cockpit.picture import (
    APPROVE,
    Approval,
    Happening,
    HealthCheck,
    LinkState,
    Picture,
    Search,
    Side,
    Stretch,
)
from tallyclaw.errors import StoreError
from tallyclaw.threads import alongside, in_thread

if TYPE_CHECKING:
    from tallyclaw.cockpit.ours import OurSide
    from tallyclaw.cockpit.timeline import Timeline

BATCH_SECONDS = 0.1
RETRY_SECONDS = 5

logger = logging.getLogger(__name__)


class Cockpit:
    """Its methods belong to the event loop."""

    def __init__(self, app: App) -> None:
        self._app = app
        self._heard = asyncio.Event()
        self._last_shown: tuple[Side, int, Side] | None = None
        self.boundary = Boundary(app.store.secrets)
        self.link = Link(app, self._hear)

    @cached_property
    def timeline(self) -> "Timeline":
        from tallyclaw.cockpit.timeline import Timeline

        return Timeline(self._app.store, self.boundary)

    @cached_property
    def _ours(self) -> "OurSide":
        from tallyclaw.cockpit.ours import OurSide

        return OurSide(self._app, self.boundary)

    @asynccontextmanager
    async def running(self) -> AsyncIterator[None]:
        try:
            async with alongside(self._keep_storing()), self.link.running():
                yield
        finally:
            await self._store()

    async def picture(self, checks: Sequence[HealthCheck] = ()) -> Picture:
        """`checks` are those that only a server can make."""
        return await in_thread(self._picture, self._ours, checks, self.link.side(), self.link.state())

    async def find(self, search: Search) -> Stretch:
        return await in_thread(self.timeline.find, search)

    def _picture(
        self, our_side: "OurSide", checks: Sequence[HealthCheck], gateway: Side | None, link: LinkState
    ) -> Picture:
        ours, link = self._shown(our_side.side(checks)), self.boundary.shown(link)
        gateway, is_read_only = gateway and self._shown_again(gateway), self._app.settings.read_only
        concerns = attention(ours, gateway, link, time.time())
        return Picture(attention=concerns, ours=ours, gateway=gateway, link=link, is_read_only=is_read_only)

    def _shown(self, side: Side) -> Side:
        """What is redacted or cut could hide what would run, so it cannot be approved on that showing."""
        shown = self.boundary.shown(side)
        approvals = tuple(
            each if each.request == exact.request else _not_to_approve(each)
            for each, exact in zip(shown.approvals, side.approvals, strict=True)
        )
        return shown.model_copy(update={"approvals": approvals})

    def _shown_again(self, side: Side) -> Side:
        """A gateway's side may have thousands of sessions, and is the same object until it changes."""
        last, secrets = self._last_shown, len(self._app.store.secrets)
        if not (last and last[0] is side and last[1] == secrets):
            self._last_shown = last = side, secrets, self._shown(side)
        return last[2]

    def _hear(self, happening: Happening) -> None:
        self.timeline.hear(happening)
        self._heard.set()

    async def _keep_storing(self) -> None:
        while True:
            await self._heard.wait()
            await asyncio.sleep(BATCH_SECONDS)
            if not await self._store():
                await asyncio.sleep(RETRY_SECONDS)

    async def _store(self) -> bool:
        if self._heard.is_set():
            self._heard.clear()
            try:
                await in_thread(self.timeline.bring_up_to_date)
            except Exception as error:
                logger.warning("The timeline waits. %s", error, exc_info=not isinstance(error, StoreError))
                self._heard.set()
                return False
        return True


def _not_to_approve(approval: Approval) -> Approval:
    request = f"{approval.request}\n(Part of it is hidden here, so answer it where it was asked.)"
    actions = tuple(each for each in approval.actions if each.label != APPROVE)
    return approval.model_copy(update={"request": request, "actions": actions})
