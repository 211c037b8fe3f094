"""Emptying the outbox: in order within a room, at the platform's pace, and again after a failure that may pass."""

import asyncio
import hashlib
import logging
import time

from tallyclaw.channels.post import Outgoing, Post
from tallyclaw.channels.protocol import Adapter, RateLimited, Refused, Unreachable
from tallyclaw.channels.workers import work_through
from tallyclaw.store.mail import AS_A_FILE, Mail, OutboxRow

FIRST_WAIT, LONGEST_WAIT = 1.0, 300.0
MOST_TRIES = 20
"""About an hour's worth. Time in which the channel is down does not count."""
GRACE_SECONDS = 2

logger = logging.getLogger(__name__)


class Courier:
    def __init__(self, mail: Mail, adapter: Adapter, post: Post) -> None:
        self._mail = mail
        self._adapter = adapter
        self._post = post
        self._turns = asyncio.Lock()
        self._paused_until: float = mail.memos.get("paused until", default=0)

    async def run(self) -> None:
        await work_through(self._mail.outbox.rooms, self._empty)

    async def _empty(self, room: str) -> None:
        while self._mail.outbox.next_for(room):
            await self._await_turn()
            if row := self._mail.outbox.next_for(room):
                trying = asyncio.create_task(self._try(row))
                try:
                    pause = await asyncio.shield(trying)
                finally:
                    # A message that is broken off on its way may arrive, and would then be sent twice.
                    await asyncio.wait([trying], timeout=GRACE_SECONDS)
                    trying.cancel()
                await asyncio.sleep(pause)

    async def _await_turn(self) -> None:
        async with self._turns:
            await asyncio.sleep(1 / self._adapter.limits.per_second)
            while (left := self._paused_until - time.time()) > 0:
                await asyncio.sleep(left)

    async def _try(self, row: OutboxRow) -> float:
        """Gives the seconds until the room's next message."""
        message, limits = Outgoing.model_validate_json(row.content), self._adapter.limits
        try:
            self._mail.outbox.sent(row, await self._deliver(row, message))
        except RateLimited as limit:
            # Platforms do not say which of their limits it was, so every room waits.
            self._paused_until = max(self._paused_until, time.time() + limit.seconds)
            self._mail.memos.set("paused until", to=self._paused_until)
            return 0
        except Unreachable as error:
            if row.tries < MOST_TRIES:
                self._mail.outbox.count_try(row)
                return min(FIRST_WAIT * 2.0**row.tries, LONGEST_WAIT)
            self._give_up(row, message, str(error))
        except Refused as error:
            self._give_up(row, message, str(error))
        except Exception as error:
            logger.exception("A message could not be sent", extra={"facts": {"channel": self._mail.channel}})
            self._give_up(row, message, f"{type(error).__name__}. The server's log has the details.")
        return limits.pause_in_group if message.place.is_group else limits.pause

    async def _deliver(self, row: OutboxRow, message: Outgoing) -> str:
        key = hashlib.sha256(row.key.encode()).hexdigest()[:24]
        if message.file:
            if not message.file.is_file():
                raise Refused("It has been deleted.")
            await self._adapter.send_file(message.place, message.file, key, as_picture=message.as_picture)
        elif row.message_id:
            await self._adapter.edit(message.place, row.message_id, message.part)
        else:
            return await self._adapter.send(message.place, message.part, message.buttons, key)
        return row.message_id

    def _give_up(self, row: OutboxRow, message: Outgoing, cause: str) -> None:
        with self._mail.transaction():
            self._mail.outbox.give_up(row, cause)
            if message.file and message.as_picture:
                again = message.model_copy(update={"as_picture": False})
                self._mail.outbox.add(row.key + AS_A_FILE, message.place.room, again.model_dump_json())
            elif message.file:
                self._post.say(message.place, f"{row.key} failed", f"I could not send {message.file.name}. {cause}")
