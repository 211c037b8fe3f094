"""`provider:name`, whether that model is on this machine, and its key."""

from dataclasses import dataclass
from urllib.parse import urlsplit

from pydantic import SecretStr

from tallyclaw.addresses import is_loopback
from tallyclaw.errors import ModelError, SettingsError
from tallyclaw.settings import Privacy, Settings

PROVIDERS = ("anthropic", "openai", "gemini", "ollama", "compatible", "local", "codex")
KEY_VARIABLES = {
    "anthropic": "ANTHROPIC_API_KEY",
    "openai": "OPENAI_API_KEY",
    "gemini": "GOOGLE_API_KEY",
    "compatible": "OPENAI_API_KEY",
}


@dataclass(frozen=True)
class ModelName:
    provider: str
    name: str
    """Empty for `local`, which means the default embedded model."""

    @classmethod
    def parse(cls, text: str) -> "ModelName":
        provider, _, name = text.strip().partition(":")
        if provider not in PROVIDERS or not (name or provider == "local"):
            raise SettingsError(
                f'"{text}" is no model name. Write PROVIDER:NAME, where PROVIDER is one of {", ".join(PROVIDERS)}.'
            )
        return cls(provider, name)

    def __str__(self) -> str:
        return f"{self.provider}:{self.name}" if self.name else self.provider

    def is_remote(self, settings: Settings) -> bool:
        match self.provider:
            case "local":
                return False
            case "ollama":
                # A local Ollama forwards its "cloud" models to ollama.com.
                return self.name.endswith((":cloud", "-cloud")) or not _is_on_this_machine(ollama_url(settings))
            case "compatible":
                return not settings.compatible_is_local
            case _:
                return True

    def sees(self, settings: Settings) -> Privacy:
        return settings.privacy if self.is_remote(settings) else Privacy.RESULTS


def key_of(name: ModelName, settings: Settings) -> str:
    variable = KEY_VARIABLES[name.provider]
    key: SecretStr | None = getattr(settings, variable.lower())
    if key is None:
        raise ModelError(f"{name} needs a key. Set {variable}.")
    if not (text := key.get_secret_value().strip()).isascii():
        raise ModelError(f"{variable} holds a character that no key has. Copy the key again.")
    return text


def ollama_url(settings: Settings) -> str:
    """OLLAMA_HOST as Ollama reads it: the scheme and the port may be left out."""
    host = settings.ollama_host.strip().rstrip("/")
    if "://" not in host:
        host = f"http://{host}" if host.rpartition(":")[2].isdigit() else f"http://{host}:11434"
    return host.replace("//0.0.0.0", "//127.0.0.1").replace("//:", "//127.0.0.1:")


def _is_on_this_machine(url: str) -> bool:
    try:
        return is_loopback(urlsplit(url).hostname or "")
    except ValueError:
        return False
