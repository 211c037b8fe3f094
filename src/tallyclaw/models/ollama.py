"""What a running Ollama says of its models."""

import re
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from tallyclaw.models.names import ollama_url
from tallyclaw.settings import Settings

SMALLEST_WINDOW = 4096
"""What Ollama gives a model on a small machine. It cuts a longer prompt in silence, so we assume no more."""


@dataclass(frozen=True)
class OllamaModel:
    window: int
    calls_tools: bool
    chats: bool = True


async def installed_models(settings: Settings) -> list[str]:
    """Those that run on Ollama's own machine, newest first. Empty if it does not answer."""
    listing = await _ask(settings, "/api/tags")
    return [model["name"] for model in listing.get("models") or [] if not model.get("remote_host")]


async def describe(settings: Settings, name: str) -> OllamaModel | None:
    shown = await _ask(settings, "/api/show", {"model": name})
    if "capabilities" not in shown:
        return None
    loaded = {
        model.get("name"): model.get("context_length")
        for model in (await _ask(settings, "/api/ps")).get("models") or []
    }
    configured = re.search(r"^num_ctx\s+(\d+)", shown.get("parameters", ""), re.MULTILINE)
    window = loaded.get(name) or loaded.get(f"{name}:latest") or (configured and int(configured[1])) or SMALLEST_WINDOW
    return OllamaModel(window, "tools" in shown["capabilities"], "completion" in shown["capabilities"])


async def _ask(settings: Settings, path: str, body: dict[str, str] | None = None) -> dict[str, Any]:
    import httpx2

    with suppress(httpx2.HTTPError, httpx2.InvalidURL, ValueError):
        async with httpx2.AsyncClient(timeout=httpx2.Timeout(5, connect=1), trust_env=False) as client:
            response = await client.request("POST" if body else "GET", ollama_url(settings) + path, json=body)
            if isinstance(answer := response.raise_for_status().json(), dict):
                return answer
    return {}
