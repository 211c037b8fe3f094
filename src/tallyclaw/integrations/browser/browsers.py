"""The open browsers: one for each chat, and one for each sub-agent. Nothing is installed or started before a step."""

from collections.abc import Awaitable, Callable
from typing import TYPE_CHECKING, TypeVar

from tallyclaw.agent.context import RunContext
from tallyclaw.errors import UsageError
from tallyclaw.integrations.pool import NotOpen, Pool
from tallyclaw.review.looking import chromium

if TYPE_CHECKING:
    from tallyclaw.integrations.browser.session import Session

T = TypeVar("T")

PLAYWRIGHT_MCP = "@playwright/mcp", "0.0.86"
"""`watch.cjs` leans on how this very version works."""
MOST_BROWSERS = 4


class Browsers:
    def __init__(self) -> None:
        self._pool: Pool[Session] = Pool("browser", MOST_BROWSERS)

    async def start(self, run: RunContext) -> None:
        """Unless it is open."""
        try:
            await self._pool.use(_key(run), None, _nothing)
        except NotOpen:
            from tallyclaw.integrations.browser.session import opened
            from tallyclaw.integrations.node import Package, installed

            if not (browser := chromium()):
                raise UsageError("There is no Chromium on this machine. Install Chromium or Google Chrome.") from None
            package = Package(*PLAYWRIGHT_MCP, runs_on=lambda node: node >= (20, 0))
            program = await installed(package, run.settings, run.emit)
            await self._pool.use(_key(run), lambda: opened(program, browser, run.settings), _nothing)

    async def use(self, run: RunContext, work: Callable[["Session"], Awaitable[T]]) -> T:
        async def in_its_turn(session: "Session") -> T:
            async with session.turn:
                return await work(session)

        try:
            return await self._pool.use(_key(run), None, in_its_turn)
        except NotOpen:
            raise UsageError("No page is open, or the browser has closed since. Call browser_open.") from None

    def end(self, chat_id: str, child: str = "") -> None:
        self._pool.end(f"{chat_id}\n{child}")

    def close(self) -> None:
        self._pool.close()


def _key(run: RunContext) -> str:
    return f"{run.chat_id}\n{run.log.key_of('')}"


async def _nothing(_session: "Session") -> None:
    pass
