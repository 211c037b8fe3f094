"""Settings: `settings.toml` in the home folder, overridden by `.env` there, then by the environment."""

import os
import tomllib
from enum import StrEnum
from pathlib import Path
from typing import Any, Literal
from urllib.parse import quote

from pydantic import BaseModel, ByteSize, ConfigDict, Field, SecretStr, ValidationError, field_validator
from pydantic_settings import BaseSettings, PydanticBaseSettingsSource, SettingsConfigDict
from pydantic_settings import SettingsError as UnreadableValue

from tallyclaw.errors import SettingsError

SETTINGS_FILE = "settings.toml"
_SECRET_OPTIONS = ("key", "password", "secret", "token")

Language = Literal[
    "ar", "de", "el", "en", "es", "fr", "he", "hi", "id", "it", "ja", "ko", "nl", "pl",
    "pt", "ru", "th", "tr", "uk", "vi", "zh",
]  # fmt: skip


class Privacy(StrEnum):
    """What a remote model may see, from least to most."""

    SCHEMA = "schema"
    AGGREGATES = "aggregates"
    RESULTS = "results"

    def covers(self, other: "Privacy") -> bool:
        levels = list(Privacy)
        return levels.index(self) >= levels.index(other)


class Tier(StrEnum):
    """How able a model a request needs, from least to most."""

    TRIVIAL = "trivial"
    SIMPLE = "simple"
    MODERATE = "moderate"
    COMPLEX = "complex"
    CRITICAL = "critical"

    @property
    def rank(self) -> int:
        return list(Tier).index(self)

    def moved(self, by: int) -> "Tier":
        return list(Tier)[min(max(self.rank + by, 0), len(Tier) - 1)]


class Section(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")


class BudgetSettings(Section):
    per_run: float | None = Field(default=None, ge=0)
    per_day: float | None = Field(default=None, ge=0)


class QuerySettings(Section):
    timeout: float = Field(default=120, gt=0)
    memory: ByteSize = Field(default=ByteSize(2 * 1024**3), ge=32 * 1024**2)
    max_rows: int = Field(default=10_000_000, ge=1)


class ImportSettings(Section):
    max_size: ByteSize = Field(default=ByteSize(20 * 1024**3), ge=0)
    memory: ByteSize = Field(default=ByteSize(1024**3), ge=128 * 1024**2)


class EmbeddedSettings(Section):
    idle_minutes: float = Field(default=30, gt=0)
    threads: int | None = Field(default=None, ge=1)


class ServerSettings(Section):
    allowed_hosts: tuple[str, ...] = ()
    max_upload: ByteSize = Field(default=ByteSize(5 * 1024**3), ge=1)


class SandboxSettings(Section):
    backend: Literal["auto", "bubblewrap", "landlock", "seatbelt", "docker", "podman", "none"] = "auto"
    image: str = Field(default="jupyter/scipy-notebook", pattern=r"^\w\S*$")
    ask: Literal["always", "changes", "never"] = "changes"
    timeout: float = Field(default=30, gt=0)
    max_timeout: float = Field(default=600, gt=0)
    memory: ByteSize = Field(default=ByteSize(2 * 1024**3), ge=256 * 1024**2)
    processes: int = Field(default=64, ge=4)
    output: ByteSize = Field(default=ByteSize(1024**2), ge=1024, le=16 * 1024**2)
    idle_minutes: float = Field(default=30, gt=0)
    kernels: int = Field(default=8, ge=1)


class WebSettings(Section):
    enabled: bool = False
    allowed_hosts: tuple[str, ...] = ()
    secrets: dict[str, SecretStr] = {}
    max_size: ByteSize = Field(default=ByteSize(500 * 1024**2), ge=1)
    timeout: float = Field(default=120, gt=0)
    searxng_url: str | None = None


class BrowserSettings(Section):
    enabled: bool = False


class KaggleSettings(Section):
    api_url: str = "https://api.kaggle.com"
    max_size: ByteSize = Field(default=ByteSize(10 * 1024**3), ge=1)


class ChannelSettings(Section):
    model_config = ConfigDict(coerce_numbers_to_str=True)

    allow: tuple[str, ...] = ()


class TelegramSettings(ChannelSettings):
    api_url: str = "https://api.telegram.org"


class WhatsAppSettings(ChannelSettings):
    api_url: str = "https://graph.facebook.com"
    phone_id: str | None = None


class SlackSettings(ChannelSettings):
    api_url: str = "https://slack.com/api"


class DiscordSettings(ChannelSettings):
    api_url: str = "https://discord.com/api/v10"


class MatrixSettings(ChannelSettings):
    homeserver: str | None = None


class GuestSettings(Section):
    questions_per_day: int = Field(default=50, ge=0)
    storage: ByteSize = Field(default=ByteSize(500 * 1024**2), ge=0)


class MemorySettings(Section):
    enabled: bool = True
    store: str = Field(default="files", pattern=r"^(files|gbrain|plugin:\w+)$")
    gbrain_command: str = "gbrain"
    embedding_model: str = "Xenova/all-MiniLM-L6-v2"
    budget: int = Field(default=600, ge=0)
    most_findings: int = Field(default=1000, ge=0)
    archive_after: int = Field(default=200, ge=4)
    user_model: bool = False


class SkillSettings(Section):
    learn: bool = True
    budget: int = Field(default=600, ge=0)
    least_calls: int = Field(default=3, ge=1)
    least_confidence: int = Field(default=4, ge=1, le=5)
    least_recurrences: int = Field(default=2, ge=2)
    promote_after: int = Field(default=3, ge=1)
    refine_after: int = Field(default=2, ge=1)
    merge_likeness: float = Field(default=0.85, ge=0, le=1)
    start_score: float = Field(default=0.6, ge=0, le=1)
    success_gain: float = Field(default=0.25, ge=0, le=1)
    failure_loss: float = Field(default=0.25, ge=0, le=1)
    daily_decay: float = Field(default=0.03, ge=0, le=1)
    dormant_under: float = Field(default=0.3, ge=0, le=1)
    boost: float = Field(default=0.2, ge=0, le=1)


class RouterSettings(Section):
    trivial: tuple[str, ...] = ()
    simple: tuple[str, ...] = ()
    moderate: tuple[str, ...] = ()
    complex: tuple[str, ...] = ()
    critical: tuple[str, ...] = ()
    force: str | None = None
    raising_words: tuple[str, ...] = ()
    lean_local: float = Field(default=0, ge=0, le=4)
    weak_languages: tuple[Language, ...] = ()
    retry_in_cloud: bool = False
    weekly_shifts: bool = False
    embedding_model: str = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"

    @field_validator(*Tier, mode="before")
    @classmethod
    def _may_be_one_model(cls, value: Any) -> Any:
        return [value] if isinstance(value, str) else value

    @property
    def named(self) -> dict[Tier, tuple[str, ...]]:
        """The tiers that have been given a model, each followed by its fallbacks."""
        return {tier: models for tier in Tier if (models := getattr(self, tier))}


class RuntimeSettings(Section):
    port: int = Field(default=0, ge=0, le=65535)
    idle_minutes: float = Field(default=30, gt=0)
    programs: Path | None = None


class OpenClawSettings(ChannelSettings):
    version: str = Field(default="2026.9.6", pattern=r"^[0-9]{4}\.[0-9]+\.[0-9]+(-[a-z0-9.]+)?$")
    model: str | None = None
    channels: bool = False


class CodexSettings(Section):
    base_url: str | None = None


class HermesSettings(Section):
    model: str | None = None


class AutopilotSettings(Section):
    budget: float = Field(default=1, ge=0)
    proposal_hours: float = Field(default=1, gt=0, le=24 * 365)
    pause_after: int = Field(default=5, ge=1)
    run_minutes: float = Field(default=60, gt=0, le=7 * 24 * 60)


class CockpitSettings(Section):
    simulate: Literal["idle", "busy", "failed", "approvals", "degraded", "discord", "pages"] | None = None


class Settings(BaseSettings):
    """Every setting is described in docs/settings.md; a test fails on one that is not."""

    model_config = SettingsConfigDict(
        env_prefix="TALLYCLAW_", env_nested_delimiter="__", env_ignore_empty=True, extra="ignore", frozen=True
    )

    home: Path

    model: str | None = None
    fallback_models: tuple[str, ...] = ()
    utility_model: str | None = None
    reasoning_effort: Literal["none", "low", "medium", "high"] | None = None
    retries: int = Field(default=3, ge=0, le=10)
    model_timeout: float = Field(default=300, gt=0)
    guided: Literal["auto", "always", "never"] = "auto"
    privacy: Privacy = Privacy.RESULTS
    compatible_is_local: bool = False

    runtime: Literal["native", "openclaw", "hermes"] = "native"
    max_steps: int = Field(default=50, ge=1)
    auto_turns: int = Field(default=10, ge=1, le=100)
    context_window: int | None = Field(default=None, ge=2048)
    compact_at: float = Field(default=0.8, ge=0.1, le=0.95)
    compaction: str = Field(default="model", pattern=r"^(model|plugin:\w+)$")

    host: str = "127.0.0.1"
    port: int = Field(default=8765, ge=0, le=65535)
    token: SecretStr | None = None
    read_only: bool = False

    budget: BudgetSettings = BudgetSettings()
    query: QuerySettings = QuerySettings()
    imports: ImportSettings = ImportSettings()
    embedded: EmbeddedSettings = EmbeddedSettings()
    server: ServerSettings = ServerSettings()
    sandbox: SandboxSettings = SandboxSettings()
    web: WebSettings = WebSettings()
    browser: BrowserSettings = BrowserSettings()
    kaggle: KaggleSettings = KaggleSettings()
    telegram: TelegramSettings = TelegramSettings()
    whatsapp: WhatsAppSettings = WhatsAppSettings()
    slack: SlackSettings = SlackSettings()
    discord: DiscordSettings = DiscordSettings()
    matrix: MatrixSettings = MatrixSettings()
    guests: GuestSettings = GuestSettings()
    memory: MemorySettings = MemorySettings()
    skills: SkillSettings = SkillSettings()
    router: RouterSettings = RouterSettings()
    runtimes: RuntimeSettings = RuntimeSettings()
    openclaw: OpenClawSettings = OpenClawSettings()
    hermes: HermesSettings = HermesSettings()
    codex: CodexSettings = CodexSettings()
    autopilots: AutopilotSettings = AutopilotSettings()
    cockpit: CockpitSettings = CockpitSettings()
    plugins: dict[str, dict[str, Any]] = {}

    # These keep the names that their providers gave them.
    anthropic_api_key: SecretStr | None = Field(default=None, validation_alias="anthropic_api_key")
    openai_api_key: SecretStr | None = Field(default=None, validation_alias="openai_api_key")
    google_api_key: SecretStr | None = Field(default=None, validation_alias="google_api_key")
    brave_api_key: SecretStr | None = Field(default=None, validation_alias="brave_api_key")
    kaggle_api_token: SecretStr | None = Field(default=None, validation_alias="kaggle_api_token")
    kaggle_username: str | None = Field(default=None, validation_alias="kaggle_username")
    kaggle_key: SecretStr | None = Field(default=None, validation_alias="kaggle_key")
    telegram_bot_token: SecretStr | None = Field(default=None, validation_alias="telegram_bot_token")
    whatsapp_access_token: SecretStr | None = Field(default=None, validation_alias="whatsapp_access_token")
    whatsapp_app_secret: SecretStr | None = Field(default=None, validation_alias="whatsapp_app_secret")
    whatsapp_verify_token: SecretStr | None = Field(default=None, validation_alias="whatsapp_verify_token")
    slack_bot_token: SecretStr | None = Field(default=None, validation_alias="slack_bot_token")
    slack_app_token: SecretStr | None = Field(default=None, validation_alias="slack_app_token")
    discord_bot_token: SecretStr | None = Field(default=None, validation_alias="discord_bot_token")
    matrix_access_token: SecretStr | None = Field(default=None, validation_alias="matrix_access_token")
    openclaw_gateway_token: SecretStr | None = Field(default=None, validation_alias="openclaw_gateway_token")
    openclaw_gateway_password: SecretStr | None = Field(default=None, validation_alias="openclaw_gateway_password")
    openclaw_gateway_url: str | None = Field(default=None, validation_alias="openclaw_gateway_url")
    openclaw_gateway_allow_insecure: bool = Field(default=False, validation_alias="openclaw_gateway_allow_insecure")
    anthropic_base_url: str | None = Field(default=None, validation_alias="anthropic_base_url")
    openai_base_url: str | None = Field(default=None, validation_alias="openai_base_url")
    google_gemini_base_url: str | None = Field(default=None, validation_alias="google_gemini_base_url")
    ollama_host: str = Field(default="127.0.0.1:11434", validation_alias="ollama_host")

    @classmethod
    def settings_customise_sources(
        cls,
        settings_cls: type[BaseSettings],
        init_settings: PydanticBaseSettingsSource,
        env_settings: PydanticBaseSettingsSource,
        dotenv_settings: PydanticBaseSettingsSource,
        file_secret_settings: PydanticBaseSettingsSource,
    ) -> tuple[Any, ...]:
        from pydantic_settings import InitSettingsSource

        stored = InitSettingsSource(settings_cls, _read_file(init_settings()["home"] / SETTINGS_FILE))
        return init_settings, env_settings, dotenv_settings, stored

    def for_a_trial(self) -> "Settings":
        """For questions that are not the user's own, which neither use memory nor teach anything."""
        skills = self.skills.model_copy(update={"learn": False})
        return self.model_copy(update={"memory": MemorySettings(enabled=False), "skills": skills})

    def options_of(self, plugin: str) -> dict[str, Any]:
        return dict(self.plugins.get(plugin, {}))

    def secrets(self) -> list[str]:
        keys = [value.get_secret_value() for _, value in self if isinstance(value, SecretStr)]
        named = [value.get_secret_value() for value in self.web.secrets.values()]
        options = (pair for each in self.plugins.values() for pair in each.items())
        named += [str(value) for name, value in options if name.lower().endswith(_SECRET_OPTIONS)]
        # A server may repeat the URL that one was sent in.
        return [*keys, *named, *(quote(each, safe="") for each in named)]


def load_settings(**overrides: Any) -> Settings:
    """The settings in force. An override of None is no override, and a model that is given outranks the router."""
    given = {name: value for name, value in overrides.items() if value is not None}
    home = Path(given.pop("home", None) or os.environ.get("TALLYCLAW_HOME") or "~/.tallyclaw").expanduser().absolute()
    if "model" in given:
        given["router"] = {"force": given["model"]}
    try:
        return Settings(home=home, _env_file=home / ".env", **given)
    except ValidationError as error:
        first = error.errors()[0]
        name = ".".join(str(part) for part in first["loc"])
        raise SettingsError(f'The setting "{name}" cannot be used: {first["msg"]}.') from error
    except UnreadableValue as error:
        raise SettingsError(f'A list or a section must be given as JSON, such as ["a", "b"]: {error}.') from error
    except UnicodeDecodeError as error:
        raise SettingsError(f"The settings in {home} must be saved as UTF-8.") from error


def _read_file(path: Path) -> dict[str, Any]:
    if not path.is_file():
        return {}
    try:
        values = tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except tomllib.TOMLDecodeError as error:
        raise SettingsError(f"{path} is not valid TOML: {error}.") from error
    # A misspelt `privacy` must not pass in silence.
    if unknown := values.keys() - Settings.model_fields.keys():
        raise SettingsError(f'{path} has an unknown setting: "{min(unknown)}".')
    return values
