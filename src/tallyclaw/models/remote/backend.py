"""One attempt at one request to a provider, streamed, with a record of the bytes that left."""

import functools
import os
import ssl
import warnings

import httpx2
from pydantic_ai import direct
from pydantic_ai import messages as ai
from pydantic_ai.exceptions import UnsupportedSettingWarning
from pydantic_ai.settings import ModelSettings

from tallyclaw.models import ollama
from tallyclaw.models.backend import Completion, Transient
from tallyclaw.models.drafts import Drafts
from tallyclaw.models.events import ReasoningDrafted, RequestSent, TextDrafted, TokensUsed
from tallyclaw.models.messages import Request
from tallyclaw.models.names import ModelName
from tallyclaw.models.protocol import Traits
from tallyclaw.models.remote.failures import explained
from tallyclaw.models.remote.providers import WINDOWS, sdk_model
from tallyclaw.models.remote.translation import to_messages, to_parameters, to_reply
from tallyclaw.settings import Settings
from tallyclaw.store.events import Emit
from tallyclaw.store.files import FileStore
from tallyclaw.threads import in_thread


class ProviderBackend:
    def __init__(self, name: ModelName, settings: Settings, emit: Emit, files: FileStore) -> None:
        os.environ.setdefault("PYDANTIC_AI_NO_BANNER", "1")
        os.environ.setdefault("PYDANTIC_AI_NO_VERSION_CHECK", "1")
        warnings.filterwarnings("ignore", category=UnsupportedSettingWarning)
        self._name = name
        self._settings = settings
        self._emit = emit
        self._files = files
        self._is_remote = name.is_remote(settings)
        self._address = "its address"
        self._client = httpx2.AsyncClient(
            timeout=httpx2.Timeout(settings.model_timeout, connect=10),
            verify=_certificates(),
            event_hooks={"request": [self._record]},
            # What counts as local must not travel through a proxy.
            trust_env=self._is_remote,
        )
        self._model = sdk_model(name, settings, self._client)

    async def traits(self) -> Traits:
        name, sees = self._name, self._name.sees(self._settings)
        if name.provider == "ollama" and (described := await ollama.describe(self._settings, name.name)):
            return Traits(str(name), described.window, sees, described.calls_tools)
        return Traits(str(name), WINDOWS[name.provider], sees)

    async def complete(self, request: Request) -> Completion:
        try:
            response = await self._stream(request)
        except Exception as error:  # Three SDKs and their transports each raise their own.
            raise explained(
                error,
                self._name,
                address=self._address,
                had_tools=bool(request.tools),
                secrets=self._settings.secrets(),
            ) from error
        if response.finish_reason is None:
            raise Transient(f"The reply of {self._name} broke off before its end. Try again later.")
        used = TokensUsed(
            model=str(self._name),
            input_tokens=response.usage.input_tokens,
            output_tokens=response.usage.output_tokens,
            cached_tokens=response.usage.cache_read_tokens,
            cost=_cost(response) if self._is_remote else 0,
        )
        return Completion(to_reply(response, str(self._name)), used)

    async def close(self) -> None:
        await self._client.aclose()

    async def _stream(self, request: Request) -> ai.ModelResponse:
        drafts = Drafts(self._emit, shown=request.draft)
        async with direct.model_request_stream(
            self._model,
            to_messages(request, str(self._name)),
            model_settings=self._model_settings(request),
            model_request_parameters=to_parameters(request),
            instrument=False,
        ) as stream:
            async for event in stream:
                match event:
                    case ai.PartStartEvent(part=ai.TextPart(content=text)):
                        drafts.add(TextDrafted, text)
                    case ai.PartDeltaEvent(delta=ai.TextPartDelta(content_delta=text)):
                        drafts.add(TextDrafted, text)
                    case ai.PartStartEvent(part=ai.ThinkingPart(content=text)):
                        drafts.add(ReasoningDrafted, text)
                    case ai.PartDeltaEvent(delta=ai.ThinkingPartDelta(content_delta=piece)):
                        drafts.add(ReasoningDrafted, piece)
            drafts.flush()
            return stream.get()

    def _model_settings(self, request: Request) -> ModelSettings:
        chosen = ModelSettings(timeout=self._settings.model_timeout)
        effort = self._settings.reasoning_effort
        if self._name.provider in ("compatible", "ollama"):
            # pydantic-ai drops the setting for a model that it does not know, and here it knows few.
            chosen["extra_body"] = {"reasoning_effort": effort} if effort else None
            if request.temperature is not None:
                chosen["temperature"] = request.temperature
        elif effort:
            chosen["thinking"] = False if effort == "none" else effort
        if self._name.provider == "anthropic":
            chosen["cache"] = True
        if self._name.provider == "gemini":
            chosen["max_retries"] = 0
        if self._name.provider == "openai":
            chosen["extra_body"] = {"store": False}
        return chosen

    async def _record(self, request: httpx2.Request) -> None:
        self._address = request.url.netloc.decode()
        if self._is_remote:
            body = await request.aread()
            url = str(request.url.copy_with(userinfo=b""))
            stored = await in_thread(self._files.add, body)
            self._emit(RequestSent(model=str(self._name), url=url, body=stored, size=len(body)))


@functools.cache
def _certificates() -> ssl.SSLContext:
    """Loaded once: each run has a client of its own, and reading them takes longer than the rest of its start."""
    return httpx2.create_ssl_context()


def _cost(response: ai.ModelResponse) -> float | None:
    try:
        return float(response.usage.cost or response.cost().total_price)
    except (LookupError, ValueError):
        return None
