"""Each provider's SDK, imported only when it is chosen."""

import httpx2
from pydantic_ai.models import Model

from tallyclaw.errors import ModelError
from tallyclaw.models.names import ModelName, key_of, ollama_url
from tallyclaw.settings import Settings

WINDOWS = {"anthropic": 200_000, "openai": 200_000, "gemini": 1_000_000, "compatible": 32_768, "ollama": 8_192}


def sdk_model(name: ModelName, settings: Settings, client: httpx2.AsyncClient) -> Model:
    """Only the exit retries. Clients are told so here, since `ModelSettings.max_retries` copies one at each request."""
    match name.provider:
        case "anthropic":
            from pydantic_ai.models.anthropic import AnthropicModel
            from pydantic_ai.providers.anthropic import AnthropicProvider

            key, url = key_of(name, settings), settings.anthropic_base_url
            anthropic = AnthropicProvider(api_key=key, base_url=url, http_client=client)
            anthropic.client.max_retries = 0
            return AnthropicModel(name.name, provider=anthropic)
        case "gemini":
            from pydantic_ai.models.google import GoogleModel
            from pydantic_ai.providers.google import GoogleProvider

            key, url = key_of(name, settings), settings.google_gemini_base_url
            return GoogleModel(name.name, provider=GoogleProvider(api_key=key, base_url=url, http_client=client))
        case "openai":
            from pydantic_ai.models.openai import OpenAIResponsesModel
            from pydantic_ai.providers.openai import OpenAIProvider

            openai = OpenAIProvider(settings.openai_base_url, key_of(name, settings), http_client=client)
            openai.client.max_retries = 0
            return OpenAIResponsesModel(name.name, provider=openai)
        case _:
            return _chat_completions(name, settings, client)


def _chat_completions(name: ModelName, settings: Settings, client: httpx2.AsyncClient) -> Model:
    from pydantic_ai.models.openai import OpenAIChatModel
    from pydantic_ai.profiles.openai import OpenAIModelProfile
    from pydantic_ai.providers.ollama import OllamaProvider
    from pydantic_ai.providers.openai import OpenAIProvider

    # Otherwise a stream that breaks off passes for a whole reply, and each request rewrites every tool's schema.
    profile = OpenAIModelProfile(openai_chat_streaming_requires_finish_reason=True, json_schema_transformer=None)
    provider: OllamaProvider | OpenAIProvider
    if name.provider == "ollama":
        provider = OllamaProvider(f"{ollama_url(settings)}/v1", http_client=client)
    elif settings.openai_base_url:
        provider = OpenAIProvider(settings.openai_base_url, settings.openai_api_key or "none", http_client=client)
    else:
        raise ModelError(f"{name} needs the server's address. Set OPENAI_BASE_URL, such as http://localhost:8080/v1.")
    provider.client.max_retries = 0
    return OpenAIChatModel(name.name, provider=provider, profile=profile)
