"""One turn of a thread that Codex keeps nothing of, as a stream of what happens in it."""

import json
import re
from collections.abc import AsyncIterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from tallyclaw.errors import ModelError
from tallyclaw.integrations.codex.connection import Connection, Message, in_one_line
from tallyclaw.models.backend import Transient
from tallyclaw.models.events import TokensUsed
from tallyclaw.models.names import ModelName
from tallyclaw.models.prices import price_of
from tallyclaw.models.protocol import ContextOverflow
from tallyclaw.runtimes.turn import Said
from tallyclaw.settings import Settings

_KEY = re.compile(r"\b(sk-|eyJ)[\w.*-]{8,}")
_PASSING = {
    *("rateLimitExceeded", "serverOverloaded", "internalServerError", "httpConnectionFailed"),
    *("responseStreamConnectionFailed", "responseStreamDisconnected", "responseTooManyFailedAttempts"),
}
_CONTENT = {"user": "input_text", "assistant": "output_text"}


@dataclass(frozen=True)
class Called:
    """Codex waits for one of our tools."""

    request: Message


@dataclass(frozen=True)
class Did:
    """It has ended a message, a command, a patch, or the like."""

    item: Message


class Conversation:
    def __init__(self, codex: Connection, model: str, settings: Settings) -> None:
        self.answer = ""
        """Its last message, unless it has called a tool of ours since."""
        self._codex = codex
        self._model = model
        self._settings = settings
        self._is_on_a_plan = False

    async def begin(self, prompt: str, earlier: Sequence[tuple[str, str]] = (), /, **thread: object) -> None:
        """Codex may never ask to leave its sandbox: what that stops simply fails."""
        codex = self._codex
        account = (await codex.request("account/read", refreshToken=False))["account"]
        self._is_on_a_plan = bool(account) and account["type"] == "chatgpt"
        made = await codex.request("thread/start", model=self._model, ephemeral=True, approvalPolicy="never", **thread)
        thread_id = made["thread"]["id"]
        if earlier:
            items = [
                {"type": "message", "role": role, "content": [{"type": _CONTENT[role], "text": text}]}
                for role, text in earlier
            ]
            await codex.request("thread/inject_items", threadId=thread_id, items=items)
        effort = self._settings.reasoning_effort
        await codex.request("turn/start", threadId=thread_id, input=[{"type": "text", "text": prompt}], effort=effort)

    async def happenings(self) -> AsyncIterator[Said | Called | Did | TokensUsed]:
        requests = 0
        while True:
            match message := await self._codex.receive():
                case {"method": "item/tool/call"}:
                    self.answer = ""
                    yield Called(message)
                case {"id": _}:
                    self._codex.refuse(message)
                case {"method": "item/agentMessage/delta", "params": {"delta": text}}:
                    yield Said(text)
                case {"method": "item/reasoning/summaryTextDelta", "params": {"delta": text}}:
                    yield Said(text, is_reasoning=True)
                case {"method": "item/completed", "params": {"item": item}}:
                    self.answer = item["text"] if item["type"] == "agentMessage" else self.answer
                    yield Did(item)
                case {"method": "thread/tokenUsage/updated", "params": {"tokenUsage": {"last": counts}}}:
                    yield self._used(counts)
                    # Our loop cannot count a step whose calls Codex turned down itself.
                    if (requests := requests + 1) > self._settings.max_steps:
                        raise out_of_steps(self._settings)
                case {"method": "turn/completed", "params": {"turn": {"status": "completed"}}}:
                    return
                case {"method": "turn/completed", "params": {"turn": turn}}:
                    raise _explained(f"codex:{self._model}", turn["error"] or {"message": turn["status"]})

    def _used(self, counts: dict[str, int]) -> TokensUsed:
        given, written, cached = counts["inputTokens"], counts["outputTokens"], counts["cachedInputTokens"]
        tokens = {"input_tokens": given, "output_tokens": written, "cache_read_tokens": cached}
        cost = 0.0 if self._is_on_a_plan else price_of(ModelName("openai", self._model), **tokens)
        name = f"codex:{self._model}"
        return TokensUsed(model=name, input_tokens=given, output_tokens=written, cached_tokens=cached, cost=cost)


def out_of_steps(settings: Settings) -> ModelError:
    cause = f"Codex was stopped after {settings.max_steps} steps with no answer (the setting max_steps)."
    return ModelError(cause, without_values=cause)


def _explained(name: str, error: Message) -> ModelError:
    info: Any = error.get("codexErrorInfo") or "other"
    kind = info if isinstance(info, str) else next(iter(info))
    status, said = None if isinstance(info, str) else info[kind].get("httpStatusCode"), error["message"]
    with suppress(ValueError, LookupError, TypeError):
        said = json.loads(said)["error"]["message"]
    said = in_one_line(_KEY.sub("[key]", said))
    if kind == "unauthorized" or status == 401:
        return ModelError(f"{name} refused the sign-in. Run `tallyclaw codex login` again.")
    if kind == "contextWindowExceeded":
        return ContextOverflow(f"The request is too long for {name}. Set context_window to its real window.")
    if kind == "usageLimitExceeded":
        return ModelError(f"The account behind {name} has reached its limit: {said}.")
    is_passing = kind in _PASSING or said.startswith("stream disconnected")
    if is_passing and (status is None or status in (408, 409, 429) or status >= 500):
        return Transient(f"{name} cannot answer now: {said}. Try again later.")
    return ModelError(f"{name} rejected the request: {said}.")
