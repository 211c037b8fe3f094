"""What the cockpit shows, in the same words for our own runs and for a gateway's. Times are seconds since 1970."""

from typing import Any, Literal

from pydantic import BaseModel, ConfigDict

Origin = Literal["tallyclaw", "gateway", "simulated"]
"""Only what happens is ever `simulated`: the side of a simulated gateway is `gateway`."""
Section = Literal["agents", "sessions", "tasks", "approvals", "schedules", "nodes", "health", "log", "cost"]
Severity = Literal["critical", "warning", "info"]
Status = Literal["queued", "running", "waiting", "blocked", "completed", "failed", "cancelled", "skipped", "idle"]


class Shown(BaseModel):
    model_config = ConfigDict(
        frozen=True, defer_build=True, use_attribute_docstrings=True, json_schema_serialization_defaults_required=True
    )


class Action(Shown):
    """A call of the Admin page's, or else a place in the console, or else a command to type."""

    label: str
    method: str = ""
    params: dict[str, Any] = {}
    page: str = ""
    command: str = ""


class Agent(Shown):
    id: str
    name: str
    model: str = ""
    status: Status = "idle"


class Line(Shown):
    role: str
    text: str


class Session(Shown):
    id: str
    title: str
    agent: str = ""
    channel: str = ""
    status: Status = "idle"
    updated_at: float | None = None
    preview: tuple[Line, ...] = ()
    actions: tuple[Action, ...] = ()


class Task(Shown):
    id: str
    title: str
    status: Status
    agent: str = ""
    session: str = ""
    started_at: float | None = None
    ended_at: float | None = None
    summary: str = ""
    """For one that failed or is blocked, why."""
    actions: tuple[Action, ...] = ()


class Approval(Shown):
    id: str
    request: str
    """Exactly what would run."""
    agent: str = ""
    session: str = ""
    created_at: float | None = None
    expires_at: float | None = None
    actions: tuple[Action, ...] = ()


class ScheduledRun(Shown):
    at: float
    status: Status
    summary: str = ""


class Schedule(Shown):
    id: str
    name: str
    when: str
    is_enabled: bool = True
    problem: str = ""
    """Why it is paused, or what is wrong with its data."""
    next_at: float | None = None
    runs: tuple[ScheduledRun, ...] = ()
    """The newest first."""
    actions: tuple[Action, ...] = ()


class Node(Shown):
    id: str
    name: str
    platform: str = ""
    is_connected: bool = False
    seen_at: float | None = None


class Check(Shown):
    name: str
    is_well: bool
    detail: str = ""
    actions: tuple[Action, ...] = ()


class LogLine(Shown):
    at: float | None = None
    level: str = ""
    text: str


class Cost(Shown):
    """In US dollars."""

    today: float = 0
    last_30_days: float = 0
    tokens: int = 0
    """Of the 30 days."""
    is_partial: bool = False
    """Some model's price is unknown."""


class Side(Shown):
    origin: Origin
    taken_at: float | None = None
    is_stale: bool = False
    unavailable: dict[Section, str] = {}
    """Why a section cannot be shown. Such a one is not empty: nobody knows what it holds."""
    agents: tuple[Agent, ...] = ()
    sessions: tuple[Session, ...] = ()
    tasks: tuple[Task, ...] = ()
    approvals: tuple[Approval, ...] = ()
    schedules: tuple[Schedule, ...] = ()
    nodes: tuple[Node, ...] = ()
    health: tuple[Check, ...] = ()
    log: tuple[LogLine, ...] = ()
    cost: Cost | None = None


class LinkState(Shown):
    state: Literal["off", "connecting", "connected", "down"] = "off"
    """`off` if no gateway is set up."""
    url: str = ""
    version: str = ""
    scopes: tuple[str, ...] = ()
    problem: str = ""
    since: float | None = None
    is_open_to_anyone: bool = False
    """The gateway asks for no token and no password."""
    scenario: str | None = None
    """Set if the gateway is simulated."""


class Concern(Shown):
    id: str
    """The same for as long as it lasts."""
    kind: str
    origin: Origin
    severity: Severity
    title: str
    reason: str
    since: float | None = None
    actions: tuple[Action, ...] = ()


class Picture(Shown):
    attention: tuple[Concern, ...]
    """The worst first."""
    ours: Side
    gateway: Side | None
    link: LinkState
    is_read_only: bool


class Happening(Shown):
    """One row of the timeline."""

    id: int = 0
    """Given when it is stored."""
    at: float
    origin: Origin
    kind: Literal["run", "tool", "message", "approval", "schedule", "task", "blocker", "link", "admin", "other"]
    severity: Severity = "info"
    title: str
    agent: str = ""
    session: str = ""
    detail: Any = None
