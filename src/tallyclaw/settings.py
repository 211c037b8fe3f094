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
    """Spending caps, in US dollars."""

    per_run: float | None = Field(default=None, ge=0)
    """For one run, with its reviewer."""
    per_day: float | None = Field(default=None, ge=0)
    """For one day, guests included."""


class QuerySettings(Section):
    """Limits of a query: docs/data.md."""

    timeout: float = Field(default=120, gt=0)
    """Seconds for one query."""
    memory: ByteSize = Field(default=ByteSize(2 * 1024**3), ge=32 * 1024**2)
    """Memory for queries. Past it they spill to disk, up to ten times as much."""
    max_rows: int = Field(default=10_000_000, ge=1)
    """Rows kept of one result."""


class ImportSettings(Section):
    """The copies that are made of files as they are read."""

    max_size: ByteSize = Field(default=ByteSize(20 * 1024**3), ge=0)
    """Disk for them. Past it, those used longest ago go; results never do."""
    memory: ByteSize = Field(default=ByteSize(1024**3), ge=128 * 1024**2)
    """DuckDB's memory while a file is imported."""


class EmbeddedSettings(Section):
    """The embedded model: docs/models.md."""

    idle_minutes: float = Field(default=30, gt=0)
    """How long it stays loaded."""
    threads: int | None = Field(default=None, ge=1)
    """By default, one for each core."""


class ServerSettings(Section):
    """What the server takes: docs/security.md."""

    allowed_hosts: tuple[str, ...] = ()
    """The names that it is reached by, besides its addresses and `localhost`."""
    max_upload: ByteSize = Field(default=ByteSize(5 * 1024**3), ge=1)
    """The largest file that it takes."""


class SandboxSettings(Section):
    """What confines code: docs/sandbox.md."""

    backend: Literal["auto", "bubblewrap", "landlock", "seatbelt", "docker", "podman", "none"] = "auto"
    """`auto` takes the first that passes its test."""
    image: str = Field(default="jupyter/scipy-notebook", pattern=r"^\w\S*$")
    """For a container. It needs ipykernel, pandas and pyarrow, and you pull it yourself."""
    ask: Literal["always", "changes", "never"] = "changes"
    """What waits for approval though it is confined. `changes` is commands and edits; `always` adds Python."""
    timeout: float = Field(default=30, gt=0)
    """Seconds for a cell or a command."""
    max_timeout: float = Field(default=600, gt=0)
    """The most seconds that the model may ask for. Your own cells get this."""
    memory: ByteSize = Field(default=ByteSize(2 * 1024**3), ge=256 * 1024**2)
    """For one kernel or command, with all that it starts."""
    processes: int = Field(default=64, ge=4)
    """For one kernel or command."""
    output: ByteSize = Field(default=ByteSize(1024**2), ge=1024, le=16 * 1024**2)
    """What one cell or command may print."""
    idle_minutes: float = Field(default=30, gt=0)
    """How long an idle kernel is kept."""
    kernels: int = Field(default=8, ge=1)
    """How many kernels are kept."""


class WebSettings(Section):
    """The network tools: docs/web.md."""

    enabled: bool = False
    """Turns them on."""
    allowed_hosts: tuple[str, ...] = ()
    """Names, addresses and networks that need no approval, even if they are private."""
    secrets: dict[str, SecretStr] = {}
    """Named secrets for requests, such as `TALLYCLAW_WEB__SECRETS__CRM`."""
    max_size: ByteSize = Field(default=ByteSize(500 * 1024**2), ge=1)
    """The largest reply."""
    timeout: float = Field(default=120, gt=0)
    """Seconds for one request."""
    searxng_url: str | None = None
    """A SearXNG to search with."""


class BrowserSettings(Section):
    """For pages that scripts draw: docs/browser.md."""

    enabled: bool = False
    """Turns it on."""


class KaggleSettings(Section):
    """Competitions and datasets: docs/kaggle.md."""

    api_url: str = "https://api.kaggle.com"
    """The root of its API, with no `/v1`."""
    max_size: ByteSize = Field(default=ByteSize(10 * 1024**3), ge=1)
    """The largest download, and the most that it may unpack to."""


class ChannelSettings(Section):
    model_config = ConfigDict(coerce_numbers_to_str=True)

    allow: tuple[str, ...] = ()
    """Your own ids there, which need no invitation."""


class TelegramSettings(ChannelSettings):
    """A chat app: docs/channels.md."""

    api_url: str = "https://api.telegram.org"
    """The root of its API, with no `/bot`."""


class WhatsAppSettings(ChannelSettings):
    """A chat app: docs/channels.md."""

    api_url: str = "https://graph.facebook.com"
    """The root of its API."""
    phone_id: str | None = None
    """The id of the bot's number."""


class SlackSettings(ChannelSettings):
    """A chat app: docs/channels.md."""

    api_url: str = "https://slack.com/api"
    """The root of its API."""


class DiscordSettings(ChannelSettings):
    """A chat app: docs/channels.md."""

    api_url: str = "https://discord.com/api/v10"
    """The root of its API."""


class MatrixSettings(ChannelSettings):
    """A chat app: docs/channels.md."""

    homeserver: str | None = None
    """The address of the bot's homeserver."""


class GuestSettings(Section):
    """Quotas for those whom you invite: docs/channels.md."""

    questions_per_day: int = Field(default=50, ge=0)
    """For each guest."""
    storage: ByteSize = Field(default=ByteSize(500 * 1024**2), ge=0)
    """For the files that each guest or group has sent."""


class MemorySettings(Section):
    """What carries over to later chats: docs/memory.md."""

    enabled: bool = True
    """Whether chats use memory, and add to it."""
    store: str = Field(default="files", pattern=r"^(files|gbrain|plugin:\w+)$")
    """Where yours is kept: `files`, `gbrain` or `plugin:NAME`."""
    gbrain_command: str = "gbrain"
    """gbrain's program."""
    embedding_model: str = "Xenova/all-MiniLM-L6-v2"
    """A hub repository or a folder. The router's works too, across languages. `none` leaves only keywords."""
    budget: int = Field(default=600, ge=0)
    """Tokens of a prompt for what is recalled by relevance."""
    most_findings: int = Field(default=1000, ge=0)
    """Past this, the oldest findings leave `MEMORY.md`. Their chats can still be searched."""
    archive_after: int = Field(default=200, ge=4)
    """Messages in a chat, past which the older half is archived."""
    user_model: bool = False
    """Keeps a model of you."""


class SkillSettings(Section):
    """How skills are learned and scored: docs/learning.md, docs/skills.md."""

    learn: bool = True
    """Whether skills are learned."""
    budget: int = Field(default=600, ge=0)
    """Tokens of the prompt for the descriptions of your skills."""
    least_calls: int = Field(default=3, ge=1)
    """Tool calls that a task must take to be learned from."""
    least_confidence: int = Field(default=4, ge=1, le=5)
    """The judge's confidence, out of 5, that a draft needs."""
    least_recurrences: int = Field(default=2, ge=2)
    """Runs in which a sequence of calls must occur to be offered as a draft."""
    promote_after: int = Field(default=3, ge=1)
    """Successes, less failures, that promote a learned draft."""
    refine_after: int = Field(default=2, ge=1)
    """Bad ratings after which a skill is refined."""
    merge_likeness: float = Field(default=0.85, ge=0, le=1)
    """How alike two skills must be, from 0 to 1, for a judge to be asked about merging them."""
    start_score: float = Field(default=0.6, ge=0, le=1)
    """A learned skill's first score, and the least that a success, a boost or an edit leaves."""
    success_gain: float = Field(default=0.25, ge=0, le=1)
    """The share of the way to 1 that a score gains by a success."""
    failure_loss: float = Field(default=0.25, ge=0, le=1)
    """The share of a score that a failure or a bad rating takes."""
    daily_decay: float = Field(default=0.03, ge=0, le=1)
    """The share of a score that a day takes, hour by hour."""
    dormant_under: float = Field(default=0.3, ge=0, le=1)
    """The score under which a skill leaves the prompt."""
    boost: float = Field(default=0.2, ge=0, le=1)
    """What a boost adds to a score."""


class RouterSettings(Section):
    """A model for each tier of question, followed by its fallbacks: docs/router.md."""

    trivial: tuple[str, ...] = ()
    """For greetings, common facts and a look at what is there."""
    simple: tuple[str, ...] = ()
    """For one filter, count, total or lookup."""
    moderate: tuple[str, ...] = ()
    """For grouping, ranking, a trend, a chart or one join."""
    complex: tuple[str, ...] = ()
    """For statistics, causes, modelling, code, several tables or many steps."""
    critical: tuple[str, ...] = ()
    """For hard analysis where a mistake is costly."""
    force: str | None = None
    """One model for everything, whatever the tiers say."""
    raising_words: tuple[str, ...] = ()
    """A question with one of these goes up a tier."""
    lean_local: float = Field(default=0, ge=0, le=4)
    """Points, up to 4, that are taken off a score if that keeps the question on a local model."""
    weak_languages: tuple[Language, ...] = ()
    """Codes, such as `zh`, of the languages that local models handle badly."""
    retry_in_cloud: bool = False
    """What a local model fails at may be retried by a remote tier."""
    weekly_shifts: bool = False
    """Applies the suggested shifts of the thresholds each week."""
    embedding_model: str = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
    """A hub repository or a folder, with ONNX or a BERT checkpoint. `none` scores by wording alone."""

    @field_validator(*Tier, mode="before")
    @classmethod
    def _may_be_one_model(cls, value: Any) -> Any:
        return [value] if isinstance(value, str) else value

    @property
    def named(self) -> dict[Tier, tuple[str, ...]]:
        """The tiers that have been given a model, each followed by its fallbacks."""
        return {tier: models for tier in Tier if (models := getattr(self, tier))}


class RuntimeSettings(Section):
    """Other agents in the place of our loop: docs/runtimes.md."""

    port: int = Field(default=0, ge=0, le=65535)
    """Where Hermes's calls come in, on loopback. 0 takes any that is free."""
    idle_minutes: float = Field(default=30, gt=0)
    """How long a runtime that Tallyclaw started runs on unused."""
    programs: Path | None = None
    """Where runtimes and the browser's driver are installed. By default, `~/.cache/tallyclaw/programs`."""


class OpenClawSettings(ChannelSettings):
    """OpenClaw as a runtime, and its chat apps: docs/openclaw.md."""

    version: str = Field(default="2026.9.6", pattern=r"^[0-9]{4}\.[0-9]+\.[0-9]+(-[a-z0-9.]+)?$")
    """The one that Tallyclaw installs and runs."""
    model: str | None = None
    """What it thinks with. By default, the same as `model`."""
    channels: bool = False
    """Whether its channels reach Tallyclaw. An id there is such as `telegram:42`."""


class CodexSettings(Section):
    """OpenAI's Codex: docs/codex.md."""

    base_url: str | None = None
    """A proxy, with its `/v1`, that gets Codex's requests, and so its key or token."""


class HermesSettings(Section):
    """Hermes as a runtime: docs/hermes.md."""

    model: str | None = None
    """What it thinks with. By default, the same as `model`."""


class AutopilotSettings(Section):
    """Work that starts by itself: docs/autopilots.md."""

    budget: float = Field(default=1, ge=0)
    """US dollars for one run of an autopilot that has no budget of its own."""
    proposal_hours: float = Field(default=1, gt=0, le=24 * 365)
    """How long what an autopilot proposes waits for your answer."""
    pause_after: int = Field(default=5, ge=1)
    """Failures in a row that pause an autopilot."""
    run_minutes: float = Field(default=60, gt=0, le=7 * 24 * 60)
    """How long a firing may work at a stretch before it is stopped as failed."""


class CockpitSettings(Section):
    """What needs you: docs/cockpit.md."""

    simulate: Literal["idle", "busy", "failed", "approvals", "degraded", "discord", "pages"] | None = None
    """A scenario of the simulated gateway, which is shown in the place of a real one."""


class Settings(BaseSettings):
    """docs/settings.md is made from the docstrings here, so every setting needs one."""

    model_config = SettingsConfigDict(
        env_prefix="TALLYCLAW_", env_nested_delimiter="__", env_ignore_empty=True, extra="ignore", frozen=True
    )

    home: Path
    """Where everything is stored: `~/.tallyclaw`, unless `TALLYCLAW_HOME` is set. No file sets it."""

    model: str | None = None
    """`PROVIDER:NAME`. By default, the first that is at hand: docs/models.md."""
    fallback_models: tuple[str, ...] = ()
    """Tried in turn when a model fails."""
    utility_model: str | None = None
    """For sub-agents, summaries of long chats, and what is learned after an answer. By default, the run's own."""
    reasoning_effort: Literal["none", "low", "medium", "high"] | None = None
    """By default, the provider's."""
    retries: int = Field(default=3, ge=0, le=10)
    """Further tries after a passing failure."""
    model_timeout: float = Field(default=300, gt=0)
    """Seconds to wait for a provider."""
    guided: Literal["auto", "always", "never"] = "auto"
    """Whether code guides the model. With `auto`, it guides one that cannot call tools."""
    privacy: Privacy = Privacy.RESULTS
    """What a remote model may see: docs/privacy.md."""
    compatible_is_local: bool = False
    """The `compatible:` server keeps data on this machine."""

    runtime: Literal["native", "openclaw", "hermes"] = "native"
    """Which agent does the thinking: docs/runtimes.md."""
    max_steps: int = Field(default=50, ge=1)
    """Model replies in one turn. Auto mode and a plan's last pass begin another."""
    auto_turns: int = Field(default=10, ge=1, le=100)
    """How many turns auto mode takes by itself."""
    context_window: int | None = Field(default=None, ge=2048)
    """In tokens. By default the provider's, and 32,768 for `compatible:`."""
    compact_at: float = Field(default=0.8, ge=0.1, le=0.95)
    """The share of the window at which a chat is compacted."""
    compaction: str = Field(default="model", pattern=r"^(model|plugin:\w+)$")
    """What summarises old turns: `model` or `plugin:NAME`."""

    host: str = "127.0.0.1"
    """Where the server listens."""
    port: int = Field(default=8765, ge=0, le=65535)
    """Its port. 0 takes any that is free."""
    token: SecretStr | None = None
    """What every request must carry. Random by default. Off loopback it must be set, to 32 characters or more."""
    read_only: bool = False
    """The server has no route that changes anything, and takes up no run."""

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
    """A table of options for each plugin, such as `TALLYCLAW_PLUGINS__CRM__TOKEN`: docs/plugins.md."""

    # These keep the names that their providers gave them.
    anthropic_api_key: SecretStr | None = Field(default=None, validation_alias="anthropic_api_key")
    """For `anthropic:` models."""
    openai_api_key: SecretStr | None = Field(default=None, validation_alias="openai_api_key")
    """For `openai:` and `compatible:` models."""
    google_api_key: SecretStr | None = Field(default=None, validation_alias="google_api_key")
    """For `gemini:` models."""
    brave_api_key: SecretStr | None = Field(default=None, validation_alias="brave_api_key")
    """For searching the web with Brave."""
    kaggle_api_token: SecretStr | None = Field(default=None, validation_alias="kaggle_api_token")
    """Kaggle's token, or the path of a file that holds it."""
    kaggle_username: str | None = Field(default=None, validation_alias="kaggle_username")
    """With `KAGGLE_KEY`, in the place of a token."""
    kaggle_key: SecretStr | None = Field(default=None, validation_alias="kaggle_key")
    """With `KAGGLE_USERNAME`."""
    telegram_bot_token: SecretStr | None = Field(default=None, validation_alias="telegram_bot_token")
    """The bot's token, from BotFather."""
    whatsapp_access_token: SecretStr | None = Field(default=None, validation_alias="whatsapp_access_token")
    """For sending messages."""
    whatsapp_app_secret: SecretStr | None = Field(default=None, validation_alias="whatsapp_app_secret")
    """Each webhook's signature is checked with it."""
    whatsapp_verify_token: SecretStr | None = Field(default=None, validation_alias="whatsapp_verify_token")
    """What Meta must repeat when the webhook is set up."""
    slack_bot_token: SecretStr | None = Field(default=None, validation_alias="slack_bot_token")
    """For sending messages."""
    slack_app_token: SecretStr | None = Field(default=None, validation_alias="slack_app_token")
    """For Socket Mode."""
    discord_bot_token: SecretStr | None = Field(default=None, validation_alias="discord_bot_token")
    """The bot's token."""
    matrix_access_token: SecretStr | None = Field(default=None, validation_alias="matrix_access_token")
    """That of the bot's account."""
    openclaw_gateway_token: SecretStr | None = Field(default=None, validation_alias="openclaw_gateway_token")
    """The token of your gateway."""
    openclaw_gateway_password: SecretStr | None = Field(default=None, validation_alias="openclaw_gateway_password")
    """In the place of its token."""
    openclaw_gateway_url: str | None = Field(default=None, validation_alias="openclaw_gateway_url")
    """An OpenClaw gateway of your own: docs/gateway.md."""
    openclaw_gateway_allow_insecure: bool = Field(default=False, validation_alias="openclaw_gateway_allow_insecure")
    """Allows a `ws://` address off this machine."""
    anthropic_base_url: str | None = Field(default=None, validation_alias="anthropic_base_url")
    """Another address for `anthropic:` models."""
    openai_base_url: str | None = Field(default=None, validation_alias="openai_base_url")
    """The address of `compatible:` models, or another for `openai:` ones."""
    google_gemini_base_url: str | None = Field(default=None, validation_alias="google_gemini_base_url")
    """Another address for `gemini:` models."""
    ollama_host: str = Field(default="127.0.0.1:11434", validation_alias="ollama_host")
    """Where Ollama listens."""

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
        keys = [value.get_secret_value() for value in vars(self).values() if isinstance(value, SecretStr)]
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
