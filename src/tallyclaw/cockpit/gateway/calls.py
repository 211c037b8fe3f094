"""The allow-list. The cockpit sends a gateway nothing else."""

from dataclasses import dataclass, field
from typing import Any

_SESSION, _JOB, _TASK = "agent:main:main", "JOB_ID", "TASK_ID"
_DECISION = {"id": "APPROVAL_ID", "decision": "allow-once"}
_CONFIGURATION = {"raw": '{"logging": {"level": "info"}}', "baseHash": "HASH_FROM_CONFIG_GET"}


@dataclass(frozen=True)
class Call:
    method: str
    description: str
    example: dict[str, Any] = field(default_factory=dict)
    is_write: bool = False
    """It executes or configures, so the user confirms it."""

    @property
    def needs_more_than_reading(self) -> bool:
        """A gateway lists approvals only for those who may answer them."""
        return self.is_write or ".approval." in self.method


def _write(method: str, description: str, example: dict[str, Any]) -> Call:
    return Call(method, description, example, is_write=True)


CALLS = {
    call.method: call
    for call in (
        Call("health", "How the gateway and its channels are"),
        Call("status", "A summary of its sessions, tasks and queues"),
        Call("agents.list", "Its agents"),
        Call("models.list", "The models that it can use"),
        Call("channels.status", "Each channel's accounts"),
        Call("sessions.list", "A page of sessions", {"limit": 20, "offset": 0}),
        Call("sessions.preview", "The last lines of sessions", {"keys": [_SESSION], "limit": 5}),
        Call("chat.history", "A session's messages", {"sessionKey": _SESSION, "limit": 20}),
        Call("tasks.list", "A page of background tasks", {"limit": 20}),
        Call("tasks.get", "One task", {"taskId": _TASK}),
        Call("cron.list", "A page of schedules", {"includeDisabled": True, "limit": 20}),
        Call("cron.runs", "The last runs of schedules", {"scope": "all", "limit": 20}),
        Call("exec.approval.list", "The commands that wait for approval"),
        Call("plugin.approval.list", "What plugins want approved"),
        Call("node.list", "Its paired devices"),
        Call("logs.tail", "The end of its log", {"limit": 20}),
        Call("usage.cost", "Tokens and cost by day", {"days": 7}),
        Call("tools.catalog", "The tools that its agents can have"),
        Call("config.get", "Its configuration, and the hash that a change must name"),
        _write("exec.approval.resolve", "Approve or deny a command", _DECISION),
        _write("plugin.approval.resolve", "Approve or deny what a plugin wants", _DECISION),
        _write("sessions.abort", "Stop a session's run", {"key": _SESSION}),
        _write("sessions.steer", "Interrupt a session with a message", {"key": _SESSION, "message": "Sum up."}),
        _write("sessions.patch", "Change a session's label, model or options", {"key": _SESSION, "label": "Sales"}),
        _write("tasks.cancel", "Cancel a background task", {"taskId": _TASK}),
        _write("cron.run", "Run a schedule now", {"id": _JOB, "mode": "force"}),
        _write("cron.update", "Change, pause or resume a schedule", {"id": _JOB, "patch": {"enabled": False}}),
        _write("tools.invoke", "Run one of its tools", {"name": "session_status", "args": {}, "sessionKey": _SESSION}),
        _write("config.patch", "Change part of its configuration, which may restart it", _CONFIGURATION),
        _write("config.set", "Replace all of its configuration", _CONFIGURATION),
        _write("config.apply", "Replace all of its configuration, and restart it", _CONFIGURATION),
        _write("gateway.restart.request", "Restart it once its work is done", {"reason": "Asked for in Tallyclaw"}),
    )
}
