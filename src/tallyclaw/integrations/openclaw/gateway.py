"""A link to a gateway, which connects again when it breaks."""

import asyncio
import random
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from functools import partial
from typing import Any, Self

from tallyclaw.errors import ModelError
from tallyclaw.integrations.openclaw.address import Address
from tallyclaw.integrations.openclaw.connection import ADMIN, MISSED, Connection, Disconnected, Hear, Hello
from tallyclaw.integrations.openclaw.device import Device

FIRST_WAIT, LONGEST_WAIT = 0.25, 5.0
PATIENCE_SECONDS = 90


def growing_waits(first: float, longest: float) -> Iterator[float]:
    """They are uneven, so that clients who lost a gateway together do not come back together."""
    wait = first
    while True:
        yield wait * random.uniform(0.8, 1.2)
        wait = min(wait * 2, longest)


class Gateway:
    """Entering it tries once. After a break it tries for `patience` seconds, and for as long as it `may_return`."""

    def __init__(
        self,
        address: Address,
        device: Device,
        scopes: Sequence[str] = (ADMIN,),
        *,
        hear: Hear = lambda _: None,
        patience: float = PATIENCE_SECONDS,
        may_return: Callable[[], bool] = lambda: True,
    ) -> None:
        self._open = partial(Connection.opened, address, device, scopes, hear)
        self._hear = hear
        self._patience = patience
        self._may_return = may_return
        self._is_settled = asyncio.Event()
        """Clear while it is connecting again."""
        self._failure: ModelError | None = None

    async def __aenter__(self) -> Self:
        self._connection = await self._open()
        self._is_settled.set()
        self._keeping = asyncio.create_task(self._stay_connected())
        return self

    async def __aexit__(self, *_: object) -> None:
        self._keeping.cancel()
        await self._connection.close()

    @property
    def hello(self) -> Hello:
        return self._connection.hello

    @property
    def is_connected(self) -> bool:
        return not self._connection.reading.done()

    async def call(self, method: str, /, **params: Any) -> Any:
        """It waits for a connection, and is sent once."""
        while not self.is_connected:
            if self._failure:
                raise self._failure
            self._is_settled.clear()
            await self._is_settled.wait()
        return await self._connection.call(method, params)

    async def insist(self, method: str, /, **params: Any) -> Any:
        """For a call that does no harm twice: it is sent again after a break."""
        while not self._failure:
            with suppress(Disconnected):
                return await self.call(method, **params)
            await asyncio.sleep(FIRST_WAIT)
        raise self._failure

    async def _stay_connected(self) -> None:
        try:
            while True:
                await asyncio.wait([self._connection.reading])
                self._connection = await self._opened_again()
                self._is_settled.set()
                self._hear(MISSED)
        except ModelError as error:
            self._failure = error
            self._is_settled.set()

    async def _opened_again(self) -> Connection:
        deadline, waits = time.monotonic() + self._patience, growing_waits(FIRST_WAIT, LONGEST_WAIT)
        while True:
            await asyncio.sleep(next(waits))
            if not self._may_return():
                raise Disconnected("OpenClaw ended in the middle of its work.")
            try:
                return await self._open()
            except Disconnected:
                if time.monotonic() > deadline:
                    raise
