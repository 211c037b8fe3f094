"""A gateway's rows in the cockpit's words, each with the actions that fit it."""

import json
from collections.abc import Iterator, Sequence
from contextlib import suppress
from datetime import datetime
from functools import partial

from tallyclaw.autopilots import definition
from tallyclaw.autopilots.timetable import Timetable
from tallyclaw.cockpit.boundary import CHARACTERS
from tallyclaw.cockpit.gateway import shapes
from tallyclaw.cockpit.picture import (
    Action,
    AgentNow,
    Approval,
    HealthCheck,
    Node,
    ScheduledRun,
    ScheduleNow,
    SessionNow,
    Severity,
    Status,
    TailLine,
    TaskNow,
)
from tallyclaw.errors import UsageError

RUNS_SHOWN = 10
SLOW_MILLISECONDS = 1_000
"""The gateway calls itself degraded after a single pause, which any first answer causes."""
_STATUSES: dict[str, Status] = {
    "queued": "queued",
    "running": "running",
    "completed": "completed",
    "ok": "completed",
    "skipped": "skipped",
    "cancelled": "cancelled",
    "killed": "cancelled",
    **dict.fromkeys(("failed", "error", "timeout", "timed_out"), "failed"),
}
_BLOCKS = {
    "blocked": "The agent reported a blocker.",
    "usage_limited": "It has reached a limit on usage.",
    "budget_limited": "It has spent its budget of tokens.",
}
_UNITS = {"day": 86_400, "hour": 3_600, "minute": 60, "second": 1}
_RESTART = Action(label="Restart", method="gateway.restart.request", params={"reason": "Asked for in Tallyclaw"})


def agent_of(session_key: str) -> str:
    return session_key.split(":")[1] if session_key.startswith("agent:") else ""


def agent(row: shapes.AgentRow) -> AgentNow:
    model = row.model if isinstance(row.model, str) else row.model.primary
    return AgentNow(id=row.id, name=row.name or row.identity.name or row.id, model=model)


def session(row: shapes.SessionRow) -> SessionNow:
    channel = row.channel or row.last_channel
    # 2026.6.11 names a session that a client began after the client.
    name = row.display_name * (channel != "webchat")
    # With no transcript yet, it derives a title from the session's id.
    derived = "" if row.session_id and row.derived_title.startswith(row.session_id[:8]) else row.derived_title
    ended = _STATUSES.get(row.status, "idle")
    status: Status = "blocked" if row.goal.status in _BLOCKS else "idle" if ended == "running" else ended
    return SessionNow(
        id=row.key,
        title=row.label or name or derived or row.key.split(":", 2)[-1],
        agent=agent_of(row.key),
        channel=channel,
        status="running" if row.has_active_run else status,
        updated_at=row.updated_at,
        actions=(Action(label="Stop", method="sessions.abort", params={"key": row.key}),) * row.has_active_run,
    )


def trouble_of(row: shapes.SessionRow) -> TaskNow | None:
    """An agent reports a blocker on its session's goal, and an ordinary run fails with no task to say so."""
    read = Action(label="Read", method="chat.history", params={"sessionKey": row.key, "limit": 20})
    trouble = partial(TaskNow, id=f"session:{row.key}", agent=agent_of(row.key), session=row.key, actions=(read,))
    if row.goal.status in _BLOCKS:
        note = row.goal.last_status_note or _BLOCKS[row.goal.status]
        return trouble(title=row.goal.objective, status="blocked", ended_at=row.goal.updated_at, summary=note)
    if _STATUSES.get(row.status) == "failed" and not (
        row.has_active_run or row.aborted_last_run or ":cron:" in row.key
    ):
        cause = row.last_run_error or "Its last run failed. The timeline or the gateway's log may say why."
        return trouble(title=session(row).title, status="failed", ended_at=row.updated_at, summary=cause)
    return None


def task(row: shapes.TaskRow) -> TaskNow:
    status = "blocked" if row.terminal_outcome == "blocked" else _STATUSES.get(row.status, "idle")
    is_open, key = status in ("queued", "running"), row.child_session_key or row.session_key
    label, method = ("Cancel", "tasks.cancel") if is_open else ("Details", "tasks.get")
    return TaskNow(
        id=row.id,
        title=row.title or row.id,
        status="waiting" if is_open and row.execution.state == "waiting" else status,
        agent=row.agent_id or agent_of(key) or "cron" * (row.runtime == "cron"),
        session=key,
        started_at=row.started_at or row.created_at,
        ended_at=row.ended_at,
        summary=row.error or row.terminal_summary or row.progress_summary,
        actions=(Action(label=label, method=method, params={"taskId": row.id}),) * (status != "completed"),
    )


def approval(row: shapes.ApprovalRow, resolve: str) -> Approval:
    """What is too long to be shown whole can only be denied from here."""
    asked = row.request
    facts = {"in": asked.cwd, "on": asked.node_id or asked.host, "setting": ", ".join(asked.env_keys)}
    where = ", ".join(f"{word} {fact}" for word, fact in facts.items() if fact)
    lines = (asked.command, where and f"# {where}", asked.title, asked.description, asked.detail)
    request = "\n".join(filter(None, lines))
    may_approve = "allow-once" in asked.allowed_decisions and len(request) <= CHARACTERS
    decisions = {"Approve": "allow-once", "Deny": "deny"} if may_approve else {"Deny": "deny"}
    return Approval(
        id=row.id,
        request=request,
        agent=asked.agent_id,
        session=asked.session_key,
        created_at=row.created_at_ms,
        expires_at=row.expires_at_ms,
        actions=tuple(
            Action(label=label, method=resolve, params={"id": row.id, "decision": decision})
            for label, decision in decisions.items()
        ),
    )


def schedule(job: shapes.JobRow, history: Sequence[shapes.JobRun]) -> ScheduleNow:
    state = job.state
    runs = [
        _run(each.run_at_ms or each.ts, each.status, each.error or each.summary)
        for each in history
        if each.job_id == job.id
    ]
    if not runs and state.last_run_at_ms:
        runs = [_run(state.last_run_at_ms, state.last_run_status, state.last_error)]
    switch = {"id": job.id, "patch": {"enabled": not job.enabled}}
    return ScheduleNow(
        id=job.id,
        name=job.display_name or job.name or job.id,
        when=_in_words(job.schedule),
        is_enabled=job.enabled,
        next_at=state.next_run_at_ms if job.enabled else None,
        runs=tuple(runs[:RUNS_SHOWN]),
        actions=(
            Action(label="Run now", method="cron.run", params={"id": job.id, "mode": "force"}),
            Action(label="Pause" if job.enabled else "Resume", method="cron.update", params=switch),
        ),
    )


def node(row: shapes.NodeRow) -> Node:
    name = row.display_name or row.node_id[:12]
    return Node(
        id=row.node_id, name=name, platform=row.platform, is_connected=row.connected, seen_at=row.last_seen_at_ms
    )


def checks(health: shapes.Health) -> Iterator[HealthCheck]:
    delay = health.event_loop.delay_p99_ms
    yield _check("Gateway", "" if health.ok else "It says that it is not well.")
    slowness = f"It is held up for {delay / 1000:.1f} s at a time." * (delay > SLOW_MILLISECONDS)
    yield _check("Event loop", slowness, "warning")
    for channel, about in health.channels.items():
        label = health.channel_labels.get(channel, channel)
        for name, account in (about.accounts or {"default": about}).items():
            if account.enabled and account.configured:
                yield _check(label if name == "default" else f"{label} ({name})", _fault_of(account))
    for plugin in health.plugins.errors:
        yield _check(f"Plugin {plugin.id}", plugin.error or "It did not load.", "warning")


def log_line(line: str) -> TailLine:
    with suppress(ValueError, KeyError, TypeError, AttributeError, OverflowError, RecursionError):
        entry = json.loads(line)
        at, level = datetime.fromisoformat(entry["time"]).timestamp(), entry["_meta"]["logLevelName"].lower()
        return TailLine(at=at, level=level, text=entry.get("message") or entry["0"])
    return TailLine(text=line)


def _run(at: float | None, status: str, summary: str) -> ScheduledRun:
    return ScheduledRun(at=at or 0, status=_STATUSES.get(status, "idle"), summary=summary)


def _in_words(when: shapes.When) -> str:
    if when.kind == "every":
        seconds = max(1, round(when.every_ms / 1000))
        count, unit = next((seconds // size, unit) for unit, size in _UNITS.items() if seconds % size == 0)
        return f"Every {unit}" if count == 1 else f"Every {count:,} {unit}s"
    if when.kind == "cron":
        zone = when.tz or "the gateway's time"
        # OpenClaw also takes a field for seconds, and then the expression has to speak for itself.
        with suppress(UsageError):
            return Timetable(definition.Schedule(cron=when.expr, zone="UTC")).words.replace("(UTC)", f"({zone})")
        return f"{when.expr} ({zone})"
    return f"Once, at {when.at}" if when.kind == "at" else when.kind


def _fault_of(account: shapes.Account) -> str:
    if account.running and account.connected and account.health_state not in ("stuck", "stale-socket"):
        return ""
    state = "not running" if not account.running else "not connected" if not account.connected else "stuck"
    return f"It is {state}. {account.last_error}".strip()


def _check(name: str, fault: str, severity: Severity = "critical") -> HealthCheck:
    return HealthCheck(name=name, is_well=not fault, detail=fault, severity=severity, actions=(_RESTART,) * bool(fault))
