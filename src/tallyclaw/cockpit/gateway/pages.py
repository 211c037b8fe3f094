"""Every page of a gateway's list, whether it counts by offset or by cursor."""

from collections.abc import Awaitable, Callable
from contextlib import suppress
from typing import Any, NamedTuple

from tallyclaw.integrations.openclaw.connection import Declined

PAGE, MOST_ROWS = 200, 5_000
_TRIES = 3
Ask = Callable[[str, dict[str, Any]], Awaitable[Any]]


class Listing(NamedTuple):
    rows: list[Any]
    is_whole: bool


class _LostPlace(Declined):
    """A cursor does not outlast a change to its list."""


async def every_page(
    ask: Ask, method: str, rows: str, name: str, params: dict[str, Any], of_the_first: dict[str, Any] | None = None
) -> Listing:
    """`rows` and `name` are the keys of the list in a reply, and of what tells its rows apart."""

    async def from_the_start() -> Listing:
        found: dict[str, Any] = {}
        reply = await ask(method, {"limit": PAGE} | params | (of_the_first or {}))
        while True:
            count = len(found)
            # A row that moves while the pages are read may be on two of them.
            found |= {row[name]: row for row in reply[rows] if row[name] not in found}
            place = _next_place(reply)
            if not place or len(found) == count or len(found) >= MOST_ROWS:
                return Listing([*found.values()][:MOST_ROWS], not place and len(found) <= MOST_ROWS)
            try:
                reply = await ask(method, {"limit": PAGE} | params | place)
            except Declined as error:
                raise _LostPlace(str(error)) from error

    for _ in range(_TRIES - 1):
        with suppress(_LostPlace):
            return await from_the_start()
    return await from_the_start()


def _next_place(reply: dict[str, Any]) -> dict[str, Any]:
    if reply.get("nextCursor"):
        return {"cursor": reply["nextCursor"]}
    return {"offset": reply["nextOffset"]} if reply.get("hasMore") else {}
