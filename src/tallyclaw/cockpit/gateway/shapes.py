"""The parts of a gateway's replies that the cockpit reads. Versions differ, so nearly all may be missing or null."""

from typing import Annotated, Any

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, model_validator
from pydantic.alias_generators import to_camel

Moment = Annotated[float, AfterValidator(lambda milliseconds: milliseconds / 1000)] | None
"""It comes in milliseconds, and is kept in seconds."""


class Shape(BaseModel):
    model_config = ConfigDict(alias_generator=to_camel, allow_inf_nan=False, defer_build=True)

    @model_validator(mode="before")
    @classmethod
    def _without_nulls(cls, given: Any) -> Any:
        return {name: each for name, each in given.items() if each is not None} if isinstance(given, dict) else given


class Named(Shape):
    name: str = ""


class ModelChoice(Shape):
    primary: str = ""


class AgentRow(Named):
    id: str
    identity: Named = Field(default_factory=Named)
    model: ModelChoice | str = ""


class Goal(Shape):
    objective: str = ""
    status: str = ""
    last_status_note: str = ""
    updated_at: Moment = None


class SessionRow(Shape):
    key: str
    session_id: str = ""
    label: str = ""
    display_name: str = ""
    derived_title: str = ""
    channel: str = ""
    last_channel: str = ""
    status: str = ""
    has_active_run: bool = False
    aborted_last_run: bool = False
    last_run_error: str = ""
    updated_at: Moment = None
    goal: Goal = Field(default_factory=Goal)


class PreviewLine(Shape):
    role: str = ""
    text: str = ""


class Preview(Shape):
    key: str
    items: tuple[PreviewLine, ...] = ()


class Execution(Shape):
    state: str = ""


class TaskRow(Shape):
    id: str
    status: str
    title: str = ""
    runtime: str = ""
    agent_id: str = ""
    session_key: str = ""
    child_session_key: str = ""
    created_at: Moment = None
    started_at: Moment = None
    ended_at: Moment = None
    execution: Execution = Field(default_factory=Execution)
    terminal_outcome: str = ""
    error: str = ""
    terminal_summary: str = ""
    progress_summary: str = ""


class Request(Shape):
    """Of a command, or else of a plugin."""

    command: str = ""
    cwd: str = ""
    host: str = ""
    node_id: str = ""
    env_keys: tuple[str, ...] = ()
    title: str = ""
    description: str = ""
    detail: str = ""
    agent_id: str = ""
    session_key: str = ""
    allowed_decisions: tuple[str, ...] = ("allow-once", "deny")


class ApprovalRow(Shape):
    id: str
    request: Request
    created_at_ms: Moment = None
    expires_at_ms: Moment = None


class When(Shape):
    kind: str = ""
    expr: str = ""
    tz: str = ""
    every_ms: float = 0
    at: str = ""


class JobState(Shape):
    next_run_at_ms: Moment = None
    last_run_at_ms: Moment = None
    last_run_status: str = ""
    last_error: str = ""


class JobRow(Named):
    id: str
    display_name: str = ""
    enabled: bool = True
    schedule: When = Field(default_factory=When)
    state: JobState = Field(default_factory=JobState)


class JobRun(Shape):
    job_id: str
    ts: Moment = None
    run_at_ms: Moment = None
    status: str = ""
    error: str = ""
    summary: str = ""


class NodeRow(Shape):
    node_id: str
    display_name: str = ""
    platform: str = ""
    connected: bool = False
    last_seen_at_ms: Moment = None


class Account(Shape):
    enabled: bool = True
    configured: bool = True
    running: bool = True
    connected: bool = True
    health_state: str = ""
    last_error: str = ""


class ChannelHealth(Account):
    accounts: dict[str, Account] = Field(default_factory=dict)


class EventLoop(Shape):
    delay_p99_ms: float = 0


class PluginError(Shape):
    id: str
    error: str = ""


class Plugins(Shape):
    errors: tuple[PluginError, ...] = ()


class Health(Shape):
    ok: bool
    event_loop: EventLoop = Field(default_factory=EventLoop)
    plugins: Plugins = Field(default_factory=Plugins)
    channels: dict[str, ChannelHealth] = Field(default_factory=dict)
    channel_labels: dict[str, str] = Field(default_factory=dict)


class Spending(Shape):
    date: str = ""
    total_cost: float = 0
    total_tokens: int = 0
    missing_cost_entries: int = 0


class CacheStatus(Shape):
    pending_files: int = 0


class Usage(Shape):
    daily: tuple[Spending, ...] = ()
    totals: Spending
    cache_status: CacheStatus = Field(default_factory=CacheStatus)
