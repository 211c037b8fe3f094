"""The model behind OpenAI's chat completions, which is what the peers speak."""

import asyncio
from dataclasses import dataclass
from typing import Any

import httpx2
from openai import OpenAI

from tallyclaw.models.embedded.backend import WINDOW
from tallyclaw.models.embedded.launcher import server_for
from tallyclaw.models.embedded.weights import fetch_weights
from tallyclaw.models.names import ModelName, ollama_url
from tallyclaw.settings import Settings


@dataclass(frozen=True)
class Completion:
    text: str
    tokens: int


class Endpoint:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._model = ModelName.parse(settings.model or "local")

    def client(self) -> OpenAI:
        """Loads the embedded model, or keeps it from ending as idle."""
        settings = self._settings
        if self._model.provider == "local":
            return asyncio.run(self._embedded())
        url, key = {
            "anthropic": ("https://api.anthropic.com/v1", settings.anthropic_api_key),
            "gemini": ("https://generativelanguage.googleapis.com/v1beta/openai", settings.google_api_key),
            "ollama": (f"{ollama_url(settings)}/v1", None),
        }.get(self._model.provider, (settings.openai_base_url, settings.openai_api_key))
        return OpenAI(base_url=url, api_key=key.get_secret_value() if key else "none")

    def complete(self, messages: list[Any], most_tokens: int, stop: list[str] | None = None) -> Completion:
        # OpenAI's own models refuse the older options.
        options: dict[str, Any] = {"max_completion_tokens": most_tokens}
        if self._model.provider != "openai":
            options = {"max_tokens": most_tokens, "temperature": 0} | ({"stop": stop} if stop else {})
        with self.client() as client:
            reply = client.chat.completions.create(model=self._model.name, messages=messages, **options)
        return Completion(reply.choices[0].message.content or "", reply.usage.completion_tokens if reply.usage else 0)

    async def _embedded(self) -> OpenAI:
        weights, window = fetch_weights(self._model.name, lambda _: None), self._settings.context_window or WINDOW
        async with httpx2.AsyncClient(trust_env=False) as client:
            server = await server_for(weights, window, self._settings.embedded, client, lambda _: None)
        return OpenAI(base_url=f"{server.url}/v1", api_key=server.key, max_retries=0)
