"""What the cockpit shows, in the same words for our own runs and for a gateway's. Times are seconds since 1970."""

from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, Field

from tallyclaw.documented import Documented

Origin = Literal["tallyclaw", "gateway", "simulated"]
"""Only what happens is ever `simulated`: the side of a simulated gateway is `gateway`."""
Section = Literal["agents", "sessions", "tasks", "approvals", "schedules", "nodes", "health", "log", "cost"]
Severity = Literal["critical", "warning", "info"]
Status = Literal["queued", "running", "waiting", "blocked", "completed", "failed", "cancelled", "skipped", "idle"]
Kind = Literal["run", "tool", "message", "approval", "schedule", "task", "blocker", "link", "admin", "other"]
ConcernKind = Literal[
    "gateway", "health", "authentication", "approval", "blocked", "failed", "schedule",
    "unowned", "node", "overlong", "silent", "stale",
]  # fmt: skip
"""The worst first."""

_LARGEST_ID = 2**63 - 1
APPROVE = "Approve"
OUR_AGENT = "Tallyclaw"
"""The one that a chat has, unless it is given to a named agent or a team."""


class Shown(Documented):
    model_config = ConfigDict(frozen=True, json_schema_serialization_defaults_required=True)


class Action(Shown):
    """A call of the Admin page's, a route of ours, or a place in the console. `command` does it in a terminal."""

    label: str
    method: str = ""
    route: str = ""
    """To post `params` to."""
    params: dict[str, Any] = {}
    page: str = ""
    command: str = ""


class AgentNow(Shown):
    id: str
    name: str
    model: str = ""
    status: Status = "idle"


class Line(Shown):
    role: str
    text: str


class SessionNow(Shown):
    id: str
    title: str
    agent: str = ""
    channel: str = ""
    status: Status = "idle"
    updated_at: float | None = None
    preview: tuple[Line, ...] = ()
    actions: tuple[Action, ...] = ()


class TaskNow(Shown):
    id: str
    title: str
    status: Status
    agent: str = ""
    session: str = ""
    started_at: float | None = None
    ended_at: float | None = None
    summary: str = ""
    """For one that failed or is blocked, why."""
    is_followed_up: bool = False
    """Its trouble asks for nothing more: its chat has gone on, or its schedule reports it."""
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


class ScheduleNow(Shown):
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


class HealthCheck(Shown):
    name: str
    is_well: bool
    detail: str = ""
    severity: Severity = "critical"
    """If it is not well."""
    actions: tuple[Action, ...] = ()


class TailLine(Shown):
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
    agents: tuple[AgentNow, ...] = ()
    sessions: tuple[SessionNow, ...] = ()
    tasks: tuple[TaskNow, ...] = ()
    approvals: tuple[Approval, ...] = ()
    schedules: tuple[ScheduleNow, ...] = ()
    nodes: tuple[Node, ...] = ()
    health: tuple[HealthCheck, ...] = ()
    log: tuple[TailLine, ...] = ()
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
    kind: ConcernKind
    origin: Origin
    severity: Severity
    title: str
    reason: str
    session: str = ""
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
    kind: Kind
    severity: Severity = "info"
    title: str
    agent: str = ""
    session: str = ""
    detail: Any = None


class Search(BaseModel):
    """A filter takes any of its values."""

    q: str = Field(default="", max_length=200, description="Words that must all be there, in any case.")
    origin: list[Origin] = []
    kind: list[Kind] = []
    severity: list[Severity] = []
    agent: list[str] = []
    session: list[str] = []
    after: int = Field(default=0, ge=0, le=_LARGEST_ID)
    before: int | None = Field(default=None, ge=0, le=_LARGEST_ID)
    limit: int = Field(default=100, ge=1, le=1000)


class Stretch(Shown):
    happenings: tuple[Happening, ...]
    """The newest first."""
    has_more: bool
    """Older ones match too. Ask with the last one's id as `before`."""
    last_id: int
    """Of all that is stored, whatever the filters. As `after`, it gives what is new."""
