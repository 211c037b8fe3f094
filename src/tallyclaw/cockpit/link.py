"""The cockpit's link to the gateway that the settings name. While they name none, it loads nothing."""

import asyncio
from collections.abc import Callable
from contextlib import AbstractAsyncContextManager
from typing import TYPE_CHECKING

from tallyclaw.app import App
from tallyclaw.cockpit.picture import Happening, LinkState, Side
from tallyclaw.settings import Settings
from tallyclaw.threads import alongside

if TYPE_CHECKING:
    from tallyclaw.cockpit.gateway.watch import Watch

FOLLOW_SECONDS = 0.25


class Link:
    def __init__(self, app: App, hear: Callable[[Happening], None]) -> None:
        """`hear` is called on the server's loop for each event, so it must be quick."""
        self._app = app
        self._hear = hear
        self._watch: Watch | None = None
        self._followed: object = None

    @property
    def watch(self) -> "Watch | None":
        """Never one of a gateway that the settings have ceased to name."""
        return self._watch if self._followed == _named_in(self._app.settings) else None

    def state(self) -> LinkState:
        if watch := self.watch:
            return watch.state
        settings = self._app.settings
        return LinkState(state="connecting" if _named_in(settings) else "off", scenario=settings.cockpit.simulate)

    def side(self) -> Side | None:
        """None until the gateway has first been read."""
        return watch.snapshot.side() if (watch := self.watch) else None

    def running(self) -> AbstractAsyncContextManager[None]:
        return alongside(self._follow_settings())

    async def _follow_settings(self) -> None:
        while True:
            settings = self._app.settings
            self._watch, self._followed = None, _named_in(settings)
            if not self._followed:
                await self._until_another_is_named()
                continue
            from tallyclaw.cockpit.gateway.watch import Watch

            self._watch = Watch(settings, self._app.store.secrets, self._hear)
            async with self._watch.running():
                await self._until_another_is_named()

    async def _until_another_is_named(self) -> None:
        while self._followed == _named_in(self._app.settings):
            await asyncio.sleep(FOLLOW_SECONDS)


def _named_in(settings: Settings) -> object:
    if settings.cockpit.simulate or not settings.openclaw_gateway_url:
        return settings.cockpit.simulate
    secrets = settings.openclaw_gateway_token, settings.openclaw_gateway_password
    return settings.openclaw_gateway_url, secrets, settings.openclaw_gateway_allow_insecure
