"""One of our models, as another program must be told of it."""

from contextlib import suppress
from dataclasses import dataclass, field

import httpx2

from tallyclaw.errors import ModelError
from tallyclaw.models.names import ModelName, key_of, ollama_url
from tallyclaw.models.prices import price_of
from tallyclaw.settings import Settings


@dataclass(frozen=True)
class Endpoint:
    """Anthropic's speaks its Messages API, OpenAI's the Responses API, and every other chat completions."""

    model: ModelName
    url: str
    key: str = field(repr=False)

    def __post_init__(self) -> None:
        with suppress(httpx2.InvalidURL):
            if self.url.startswith(("http://", "https://")) and self.host:
                return
        raise ModelError(f"The address of {self.model} must be a URL, such as http://localhost:8080/v1.")

    @property
    def host(self) -> str:
        return httpx2.URL(self.url).raw_host.decode()


def endpoint_of(model: ModelName, settings: Settings, runtime: str) -> Endpoint:
    """`runtime` is its title, for the error."""
    match model.provider:
        case "anthropic":
            url = settings.anthropic_base_url or "https://api.anthropic.com"
            return Endpoint(model, url, key_of(model, settings))
        case "openai":
            url = settings.openai_base_url or "https://api.openai.com/v1"
            return Endpoint(model, url, key_of(model, settings))
        case "gemini":
            root = settings.google_gemini_base_url or "https://generativelanguage.googleapis.com"
            return Endpoint(model, f"{root.rstrip('/')}/v1beta/openai", key_of(model, settings))
        case "ollama":
            return Endpoint(model, f"{ollama_url(settings)}/v1", "")
        case "compatible" if settings.openai_base_url:
            key = key_of(model, settings) if settings.openai_api_key else ""
            return Endpoint(model, settings.openai_base_url, key)
        case "compatible":
            raise ModelError(f"{model} needs the server's address. Set OPENAI_BASE_URL.")
        case _:
            raise ModelError(
                f"{runtime} needs a model that a server offers, and {model} is none. "
                f"Choose one with `tallyclaw runtime use {runtime.lower()} --model PROVIDER:NAME`."
            )


def cost_of(model: ModelName, settings: Settings, **tokens: int) -> float | None:
    return price_of(model, **tokens) if model.is_remote(settings) else 0
