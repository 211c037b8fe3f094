"""Discord's stream of events, resumed from where the inbox had got to, even after a restart.

Discord takes no acknowledgement, but for a few minutes it replays whatever came after a given event. `Client.connect`
keeps that number in memory only, and moves it on before a listener has run, so this drives the SDK's socket itself.
"""

import asyncio
import json
from collections.abc import Awaitable, Callable
from contextlib import suppress
from typing import Any, NamedTuple

import discord
from discord.gateway import DiscordWebSocket, ReconnectWebSocket
from discord.http import Route
from yarl import URL

from tallyclaw.channels.adapters.discord_failures import explained, without_retries
from tallyclaw.channels.protocol import Inbox, Refused, Unreachable

Event = discord.Message | discord.Interaction
Handler = Callable[[Event], Awaitable[None]]
KEEP_SESSION = 4000
"""To close with 1000 would end it."""


class _Position(NamedTuple):
    api: str
    gateway: str
    session: str | None = None
    sequence: int | None = None


class Client(discord.Client):
    def __init__(self) -> None:
        discord.VoiceClient.warn_nacl = discord.VoiceClient.warn_dave = False
        super().__init__(
            intents=discord.Intents(guilds=True, messages=True),
            allowed_mentions=discord.AllowedMentions.none(),
            max_messages=None,
            max_ratelimit_timeout=30,
            http_trace=without_retries(),
        )
        self._arrived: list[Event] = []
        self._is_following = False

    def dispatch(self, event: str, /, *args: Any, **kwargs: Any) -> None:
        if event in ("message", "interaction"):
            self._arrived.append(args[0])
        self._is_following |= event in ("connect", "resumed")

    async def follow(self, inbox: Inbox, handle: Handler) -> None:
        while True:
            with explained():
                gateway = URL((await self.http.request(Route("GET", "/gateway")))["url"])
            if position := _position(inbox.cursor):
                await self._resume(position, inbox, handle)
                continue
            with suppress(ReconnectWebSocket):
                await self._read(_Position(Route.BASE, str(gateway)), inbox, handle)
            if not self._is_following:
                # Not again at once: Discord resets the token of a bot that starts 1,000 sessions in a day.
                raise Unreachable("Discord's gateway does not take the connection.")

    async def _resume(self, position: _Position, inbox: Inbox, handle: Handler) -> None:
        try:
            with suppress(ReconnectWebSocket):
                await self._read(position, inbox, handle)
        except (Refused, Unreachable):
            if self._is_following:
                raise
        if not self._is_following:
            inbox.cursor = ""

    async def _read(self, start: _Position, inbox: Inbox, handle: Handler) -> None:
        self._arrived, self._is_following = [], False
        with explained():
            opening = DiscordWebSocket.from_client(
                self, initial=True, gateway=URL(start.gateway),
                resume=bool(start.session), session=start.session, sequence=start.sequence,
            )  # fmt: skip
            socket = await asyncio.wait_for(opening, 60)
        try:
            while True:
                try:
                    with explained():
                        await socket.poll_event()
                    while self._arrived:
                        await handle(self._arrived[0])
                        del self._arrived[0]
                finally:
                    # Also past an event that the SDK cannot parse, which would otherwise be replayed for ever.
                    if not self._arrived:
                        now = _Position(start.api, str(socket.gateway), socket.session_id, socket.sequence)
                        inbox.cursor = json.dumps(now) if now.session else ""
        finally:
            with suppress(TimeoutError):
                await asyncio.wait_for(socket.close(KEEP_SESSION), 2)


def _position(cursor: str) -> _Position | None:
    position = _Position(*json.loads(cursor)) if cursor else None
    return position if position and position.api == Route.BASE else None
