"""What the servers that stand in for Slack and Discord share: a socket to the bot, and the messages that it posted."""

import asyncio
import itertools
from collections import defaultdict
from dataclasses import dataclass, field, replace

from aiohttp import web
from platforms.driving import Listed
from platforms.hosting import Hosted
from platforms.seen import Seen

PICTURES = (".png", ".jpg", ".jpeg", ".gif", ".webp")


@dataclass
class Posted:
    id: str
    room: str
    seen: Seen
    values: dict = field(default_factory=dict)
    """Of its buttons, by label."""
    request: dict = field(default_factory=dict)


class SocketPlatform(Hosted):
    """A subclass gives `routes`, `direct_room` and `_press`."""

    def __init__(self):
        super().__init__()
        self.posted = []
        self.files = {}
        self.failures = []
        """Responses that the next sends get in the place of their own."""
        self.numbers = itertools.count(1)
        self._socket = None
        self._rooms_of = defaultdict(set)

    def seen_by(self, user_or_group):
        rooms = (user_or_group, self.direct_room(user_or_group))
        return [replace(each.seen) for each in list(self.posted) if each.room in rooms]

    def press(self, user, label):
        rooms = {self.direct_room(user), *self._rooms_of[user]}
        message = next(each for each in reversed(self.posted) if each.room in rooms and label in each.values)
        self._run(self._press(user, message, message.values[label]))

    def room_for(self, user, group):
        self._rooms_of[user].add(room := group or self.direct_room(user))
        return room

    def find(self, room, message_id):
        return next((each for each in self.posted if (each.room, each.id) == (room, message_id)), None)

    async def write(self, frame):
        """To the bot, if it is there."""
        if self._socket is not None:
            try:
                await self._socket.send_json(frame)
            except ConnectionError:
                self._socket = None

    def hang_up(self, code=1001):
        self._run(self._hang_up(code))

    async def _hang_up(self, code=1001):
        if (socket := self._socket) is not None:
            self._socket = None
            await socket.close(code=code)

    async def _start(self):
        app = web.Application(client_max_size=300 * 1024**2)
        app.add_routes(self.routes())
        app.on_shutdown.append(lambda _: self._hang_up())
        self._runner = web.AppRunner(app, access_log=None, shutdown_timeout=0.2)
        await self._runner.setup()
        await web.TCPSite(self._runner, "127.0.0.1", 0).start()
        self.url = f"http://127.0.0.1:{self._runner.addresses[0][1]}"


def seen_file(name, content, thread=""):
    return Seen(file=(name, content), is_picture=name.lower().endswith(PICTURES), thread=thread)


class Full(Listed):
    def accept(self, message):
        raise OSError("The disk is full")


def hear(bot, inbox, until, *steps):
    """Listens until `until` holds. Each step is a condition, and what is then done to the platform."""

    async def listen():
        listening = asyncio.create_task(bot.adapter.listen(inbox))
        for condition, act in (*steps, (until, lambda: None)):
            while not condition() and not listening.done():
                await asyncio.sleep(0.002)
            await asyncio.to_thread(act)
        if not listening.cancel():
            listening.result()
        await asyncio.wait([listening])

    bot.run(listen())
    return inbox
