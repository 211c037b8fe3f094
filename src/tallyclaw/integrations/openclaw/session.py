"""A turn as one run in a session of its own."""

import asyncio
from contextlib import suppress
from dataclasses import asdict
from typing import Any

from tallyclaw.errors import ModelError, first_of
from tallyclaw.integrations.openclaw.connection import Declined, Disconnected, Pushed
from tallyclaw.integrations.openclaw.gateway import Gateway
from tallyclaw.integrations.openclaw.plugin import PREFIX, its_name
from tallyclaw.runtimes.turn import Finished, Turn

LONGEST_RUN = 24 * 3600
"""In seconds. A call may wait for a person, and then run long."""
WAIT_MILLISECONDS = 30_000
ABORT_SECONDS = 4
TIDYING_SECONDS = 0.3
_COUNTS = ("input", "output", "cacheRead", "cacheWrite")
_RESTARTED = "OpenClaw is restarting, or was restarted in the middle of its work."
_NAMING = f"Each tool that is named here is listed with {PREFIX} before its name."


class Session:
    def __init__(self, turn: Turn, agent: str) -> None:
        self._turn = turn
        self._key = f"agent:{agent}:{turn.id}"
        self._ours = {its_name(tool.name): tool.name for tool in turn.tools}

    def hear(self, event: Pushed) -> None:
        """What is missed leaves a hole only in the draft."""
        match event:
            case Pushed("agent", {"runId": self._turn.id, "stream": stream, "data": {"delta": str(delta)}}):
                if delta and stream in ("assistant", "thinking"):
                    self._turn.say(delta, is_reasoning=stream == "thinking")

    async def run(self, gateway: Gateway) -> Finished:
        try:
            await self._begin(gateway)
            ending = await self._ending(gateway)
            replies = (await self._bridge(gateway, "replies"))["items"]
        except BaseException as error:
            await _briefly(ABORT_SECONDS, gateway, "sessions.abort", key=self._key, runId=self._turn.id)
            if isinstance(error, Declined) and error.code in ("GONE", "UNAVAILABLE"):
                raise Disconnected(f"{_RESTARTED} {error}") from error
            raise
        finally:
            # It carries these out whether or not we wait for its replies.
            await asyncio.gather(
                _briefly(TIDYING_SECONDS, gateway, "tallyclaw.close", session=self._key),
                _briefly(TIDYING_SECONDS, gateway, "sessions.delete", key=self._key, deleteTranscript=True),
            )
        return outcome_of(ending, replies)

    async def _begin(self, gateway: Gateway) -> None:
        turn = self._turn
        tools = [asdict(tool) | {"name": its_name(tool.name)} for tool in turn.tools]
        await self._bridge(gateway, "open", run=turn.id, instructions=f"{turn.instructions}\n\n{_NAMING}", tools=tools)
        message = turn.chat.as_one_message
        # In a lane of its own, or a few runs that wait for a person would hold up all of OpenClaw's.
        await gateway.insist(
            "agent",
            sessionKey=self._key,
            lane=self._key,
            idempotencyKey=turn.id,
            timeout=LONGEST_RUN,
            # It would obey /new and /reset.
            message=f"The user writes: {message}" if message.lstrip()[:1] in "/" else message,
        )

    async def _ending(self, gateway: Gateway) -> dict[str, Any]:
        try:
            async with asyncio.TaskGroup() as tasks:
                serving = tasks.create_task(self._serve(gateway))
                ending: dict[str, Any] = {}
                while not (ending.get("endedAt") or ending.get("status") in ("ok", "error")):
                    ending = await gateway.insist("agent.wait", runId=self._turn.id, timeoutMs=WAIT_MILLISECONDS)
                serving.cancel()
        except* ModelError as failures:
            raise first_of(failures) from None
        return ending

    async def _serve(self, gateway: Gateway) -> None:
        known: list[str] = []
        async with asyncio.TaskGroup() as tasks:
            while True:
                for call in (await self._bridge(gateway, "calls", known=known))["items"]:
                    known.append(call["id"])
                    tasks.create_task(self._answer(gateway, call))

    async def _answer(self, gateway: Gateway, call: dict[str, Any]) -> None:
        answer = await self._turn.call(call["id"], self._ours[call["name"]], call["arguments"])
        await self._bridge(gateway, "answer", id=call["id"], **asdict(answer))

    async def _bridge(self, gateway: Gateway, method: str, **params: Any) -> Any:
        return await gateway.insist(f"tallyclaw.{method}", session=self._key, **params)


def outcome_of(ending: dict[str, Any], replies: list[dict[str, Any]]) -> Finished:
    last = replies[-1] if replies else {}
    if ending.get("stopReason") == "restart":
        raise Disconnected(_RESTARTED)
    if ending["status"] != "ok" or last.get("stopReason") in (None, "error", "aborted"):
        cause = last.get("errorMessage") or ending.get("error") or "the run was stopped on its side"
        raise ModelError(f"OpenClaw got no answer: {' '.join(str(cause).split())[:400].rstrip('.')}.")
    uses = [reply.get("usage", {}) for reply in replies]
    fresh, output, read, written = (sum(use.get(each, 0) for use in uses) for each in _COUNTS)
    cost = sum(use.get("cost", {}).get("total", 0) for use in uses)
    text = "".join(part["text"] for part in last["content"] if part["type"] == "text")
    return Finished(text, fresh + read + written, output, read, cost or None)


async def _briefly(seconds: float, gateway: Gateway, method: str, **params: Any) -> None:
    with suppress(ModelError, TimeoutError):
        async with asyncio.timeout(seconds):
            await gateway.call(method, **params)
