"""A provider's own list of its models. Getting it also shows that a key works, at no cost."""

from typing import Any, Literal

from tallyclaw.addresses import without_secrets
from tallyclaw.errors import ModelError
from tallyclaw.models import ollama
from tallyclaw.models.names import ollama_url
from tallyclaw.settings import Settings

Provider = Literal["anthropic", "openai", "gemini", "ollama", "compatible"]

SETTINGS_OF: dict[Provider, tuple[str | None, str]] = {
    "anthropic": ("anthropic_api_key", "anthropic_base_url"),
    "openai": ("openai_api_key", "openai_base_url"),
    "compatible": ("openai_api_key", "openai_base_url"),
    "gemini": ("google_api_key", "google_gemini_base_url"),
    "ollama": (None, "ollama_host"),
}
"""Those of its key, and of its address."""


async def models_of(provider: Provider, settings: Settings, *, key: str = "", address: str = "") -> list[str]:
    """A key or an address that is not given is the one in force."""
    key_name, address_name = SETTINGS_OF[provider]
    if key_name is None:
        settings = settings.model_copy(update={address_name: address or settings.ollama_host})
        if found := await ollama.installed_models(settings):
            return found
        raise ModelError(f"No Ollama with a model answers at {without_secrets(ollama_url(settings))}.")
    stored = getattr(settings, key_name)
    key = key.strip() or (stored.get_secret_value() if stored else "")
    address = (address.strip() or getattr(settings, address_name) or "").rstrip("/")
    if not (address if provider == "compatible" else key):
        raise ModelError("Give the server's address first." if provider == "compatible" else "Give a key first.")
    if not (key.isascii() and key.isprintable()):
        raise ModelError("The key holds a character that no key has. Copy it again.")
    listing = await _get(*_request(provider, key, address))
    try:
        if provider == "gemini":
            chatting = (each for each in listing["models"] if "generateContent" in each["supportedGenerationMethods"])
            return [str(each["name"]).removeprefix("models/") for each in chatting]
        return [str(each["id"]) for each in sorted(listing["data"], key=lambda each: -(each.get("created") or 0))]
    except (KeyError, TypeError, AttributeError) as error:
        raise ModelError("What answered there gave no list of models. Check the address.") from error


def _request(provider: Provider, key: str, address: str) -> tuple[str, dict[str, str]]:
    match provider:
        case "anthropic":
            url = f"{address or 'https://api.anthropic.com'}/v1/models?limit=1000"
            return url, {"x-api-key": key, "anthropic-version": "2023-06-01"}
        case "gemini":
            url = f"{address or 'https://generativelanguage.googleapis.com'}/v1beta/models?pageSize=1000"
            return url, {"x-goog-api-key": key}
        case _:
            return f"{address or 'https://api.openai.com/v1'}/models", {"authorization": f"Bearer {key or 'none'}"}


async def _get(url: str, headers: dict[str, str]) -> Any:
    import httpx2

    place = without_secrets(url).partition("?")[0]
    try:
        async with httpx2.AsyncClient(timeout=15) as client:
            response = await client.get(url, headers=headers)
        # Google refuses a key with 400.
        if response.status_code in (400, 401, 403):
            raise ModelError(f"The key was refused ({response.status_code}). Copy it again from the provider.")
        return response.raise_for_status().json()
    except httpx2.HTTPStatusError as error:
        raise ModelError(f"{place} answered {error.response.status_code}. Check the address.") from error
    except (httpx2.HTTPError, httpx2.InvalidURL, ValueError) as error:
        raise ModelError(f"No list of models came from {place}. Check the address and the network.") from error
