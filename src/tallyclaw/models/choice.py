"""Which models a run uses."""

from dataclasses import dataclass

from tallyclaw.models import ollama
from tallyclaw.models.names import ModelName
from tallyclaw.settings import Settings

_DEFAULTS = {
    "ANTHROPIC_API_KEY": "anthropic:claude-sonnet-5-5",
    "OPENAI_API_KEY": "openai:gpt-6.1-terra",
    "GOOGLE_API_KEY": "gemini:gemini-3.8-flash",
}


@dataclass(frozen=True)
class Choice:
    names: tuple[ModelName, ...]
    """The first, then its fallbacks."""
    reason: str
    """Empty when the user named the model."""


async def choose_models(settings: Settings) -> Choice:
    first, reason = (settings.model, "") if settings.model else await _whatever_is_at_hand(settings)
    return Choice(tuple(map(ModelName.parse, dict.fromkeys([first, *settings.fallback_models]))), reason)


async def _whatever_is_at_hand(settings: Settings) -> tuple[str, str]:
    for variable, model in _DEFAULTS.items():
        if getattr(settings, variable.lower()):
            return model, f"{variable} is set"
    described = {name: await ollama.describe(settings, name) for name in await ollama.installed_models(settings)}
    usable = {name: model for name, model in described.items() if model is None or model.chats}
    if usable:
        best = max(usable, key=lambda name: (model := usable[name]) is None or model.calls_tools)
        return f"ollama:{best}", "Ollama is running"
    return "local", "no API key is set and no Ollama is running"
