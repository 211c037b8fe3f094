"""The simulated gateway's answers. A method takes its function's parameters, and no others."""

import hashlib
import inspect
import json
from collections import Counter
from collections.abc import Callable
from datetime import date
from functools import cache
from typing import Any, TypeVar

from pydantic import ValidationError, validate_call
from pydantic.alias_generators import to_camel

from tallyclaw.cockpit.simulated.world import DOLLARS_A_TOKEN, MODEL, Row, World, minutes_ago
from tallyclaw.integrations.openclaw.connection import ADMIN, READ, WRITE

APPROVALS = "operator.approvals"
_METHODS: dict[str, tuple[str, Callable[..., Any]]] = {}
F = TypeVar("F", bound=Callable[..., Any])


class Refusal(Exception):
    def __init__(self, message: str, code: str = "INVALID_REQUEST", **more: Any) -> None:
        self.error = {"code": code, "message": message, **more}


def names() -> list[str]:
    return [*_METHODS]


def answer(world: World, method: str, params: Row, scopes: list[str]) -> Any:
    if method not in _METHODS:
        raise Refusal(f"unknown method: {method}")
    scope, function = _METHODS[method]
    if not {scope, ADMIN} & {*scopes}:
        raise Refusal(f"missing scope: {scope}")
    if method in world.broken:
        raise Refusal(world.broken[method], "UNAVAILABLE")
    known = {to_camel(name.rstrip("_")): name for name in [*inspect.signature(function).parameters][1:]}
    if unknown := params.keys() - known.keys():
        raise Refusal(f"invalid {method} params: unexpected property '{min(unknown)}'")
    try:
        return _checking(function)(world, **{known[name]: each for name, each in params.items()})
    except ValidationError as error:
        first = error.errors()[0]
        raise Refusal(f"invalid {method} params: {to_camel(str(first['loc'][0]))}: {first['msg']}") from None


@cache
def _checking(function: Callable[..., Any]) -> Callable[..., Any]:
    return validate_call(config={"strict": True, "arbitrary_types_allowed": True})(function)


def _method(name: str, scope: str = READ) -> Callable[[F], F]:
    def register(function: F) -> F:
        _METHODS[name] = scope, function
        return function

    return register


def _found(rows: dict[str, Any], name: str, kind: str) -> Any:
    if name not in rows:
        raise Refusal(f"unknown {kind}: {name}")
    return rows[name]


def _page(name: str, rows: list[Row], limit: int, offset: int) -> Row:
    has_more = offset + limit < len(rows)
    return {
        name: rows[offset : offset + limit],
        "hasMore": has_more,
        "nextOffset": offset + limit if has_more else None,
    }


@_method("health")
def _health(world: World) -> Row:
    loop = {"degraded": world.delay_milliseconds > 1_000, "delayP99Ms": world.delay_milliseconds}
    labels = {name: name.capitalize() for name in world.channels}
    return {"ok": True, "ts": minutes_ago(), "eventLoop": loop, "channels": world.channels, "channelLabels": labels}


@_method("status")
def _status(world: World) -> Row:
    statuses = Counter(task["status"] for task in world.tasks.values())
    return {"sessions": {"count": len(world.sessions)}, "tasks": {"total": len(world.tasks), "byStatus": statuses}}


@_method("agents.list")
def _agents(world: World) -> Row:
    agents = [{"id": agent, "name": name, "model": {"primary": MODEL}} for agent, name in world.agents.items()]
    return {"defaultId": "main", "agents": agents}


@_method("models.list")
def _models(world: World) -> Row:
    provider, _, name = MODEL.partition("/")
    return {"models": [{"id": name, "name": name, "provider": provider}]}


@_method("channels.status")
def _channels(world: World) -> Row:
    accounts = {name: [*channel["accounts"].values()] for name, channel in world.channels.items()}
    return {"channels": world.channels, "channelAccounts": accounts}


@_method("sessions.subscribe")
def _subscribe(world: World) -> Row:
    return {"subscribed": True}


@_method("sessions.list")
def _sessions(world: World, limit: int = 100, offset: int = 0, include_derived_titles: bool = False) -> Row:
    rows = sorted(world.sessions.values(), key=lambda row: -row["updatedAt"])
    return _page("sessions", rows, limit, offset) | {"totalCount": len(rows)}


@_method("sessions.preview")
def _previews(world: World, keys: list[str], limit: int = 12, max_chars: int = 240) -> Row:
    def preview(key: str) -> Row:
        messages = [*world.transcripts.get(key, ())][-limit:]
        items = [{"role": each["role"], "text": each["content"][0]["text"][:max_chars]} for each in messages]
        return {"key": key, "status": "ok" if key in world.sessions else "missing", "items": items}

    return {"previews": [*map(preview, keys)]}


@_method("chat.history")
def _history(world: World, session_key: str, limit: int = 200) -> Row:
    return {"sessionKey": session_key, "messages": [*world.transcripts.get(session_key, ())][-limit:]}


@_method("sessions.abort", WRITE)
def _abort(world: World, key: str) -> Row:
    run = world.abort(key)
    return {"ok": True, "abortedRunId": run, "status": "aborted" if run else "no-active-run"}


@_method("sessions.steer", WRITE)
def _steer(world: World, key: str, message: str) -> Row:
    _found(world.sessions, key, "session")
    world.abort(key)
    world.talk(key, message, "A simulated agent cannot act on that.")
    return {"status": "started"}


@_method("sessions.patch", ADMIN)
def _patch_session(world: World, key: str, label: str | None) -> Row:
    entry = _found(world.sessions, key, "session")
    world.change(key, label=label)
    return {"ok": True, "key": key, "entry": entry}


@_method("tasks.list")
def _tasks(world: World, limit: int = 100, cursor: str = "0") -> Row:
    if not (cursor.isdecimal() and len(cursor) < 10):
        raise Refusal("invalid tasks.list cursor")
    page = _page("tasks", [*reversed(world.tasks.values())], limit, int(cursor))
    return {"tasks": page["tasks"]} | ({"nextCursor": str(page["nextOffset"])} if page["hasMore"] else {})


@_method("tasks.get")
def _task(world: World, task_id: str) -> Row:
    return {"task": _found(world.tasks, task_id, "task")}


@_method("tasks.cancel", WRITE)
def _cancel(world: World, task_id: str) -> Row:
    if (task := world.tasks.get(task_id)) is None or "endedAt" in task:
        reason = "Task is already terminal." if task else "Task not found."
        return {"found": bool(task), "cancelled": False, "reason": reason}
    world.move_task(task_id, "cancelled")
    return {"found": True, "cancelled": True, "task": task}


@_method("cron.list")
def _jobs(world: World, include_disabled: bool = False, limit: int = 50, offset: int = 0) -> Row:
    rows = [job for job in world.jobs.values() if include_disabled or job["enabled"]]
    return _page("jobs", rows, limit, offset) | {"total": len(rows)}


@_method("cron.runs")
def _job_runs(world: World, scope: str = "all", id_: str = "", limit: int = 50, offset: int = 0) -> Row:
    rows = sorted((run for run in world.job_runs if id_ in ("", run["jobId"])), key=lambda run: -run["ts"])
    return _page("entries", rows, limit, offset) | {"total": len(rows)}


@_method("cron.run", ADMIN)
def _run_job(world: World, id_: str, mode: str = "force") -> Row:
    _found(world.jobs, id_, "cron job id")
    if mode != "force":
        return {"ok": True, "ran": False, "reason": "not-due"}
    world.run_job(id_)
    return {"ok": True, "enqueued": True}


@_method("cron.update", ADMIN)
def _update_job(world: World, id_: str, patch: dict[str, bool]) -> Any:
    job = _found(world.jobs, id_, "cron job id")
    if patch.keys() - {"enabled"}:
        raise Refusal("a simulated job can only be enabled or disabled")
    job |= patch
    world.tell_of_job(id_, "updated")
    return job


@_method("exec.approval.list", APPROVALS)
def _approvals(world: World) -> list[Row]:
    world.expire_approvals()
    return [*world.approvals.values()]


@_method("exec.approval.resolve", APPROVALS)
def _resolve(world: World, id_: str, decision: str) -> Row:
    if decision not in _found(world.approvals, id_, "or expired approval id")["request"]["allowedDecisions"]:
        raise Refusal("invalid decision")
    world.resolve(id_, decision)
    return {"ok": True}


@_method("plugin.approval.list", APPROVALS)
def _plugins_approvals(world: World) -> list[Row]:
    """It has no plugins."""
    return []


@_method("plugin.approval.resolve", APPROVALS)
def _resolve_for_a_plugin(world: World, id_: str, decision: str) -> None:
    raise Refusal(f"unknown or expired approval id: {id_}")


@_method("node.list")
def _nodes(world: World) -> Row:
    return {"ts": minutes_ago(), "nodes": world.nodes}


@_method("logs.tail")
def _log(world: World, limit: int = 500) -> Row:
    return {"lines": [*world.lines][-limit:], "truncated": limit < len(world.lines), "reset": False}


@_method("usage.cost")
def _cost(world: World, days: int = 30, agent_scope: str = "", mode: str = "", utc_offset: str = "") -> Row:
    totals = {"totalTokens": world.tokens, "totalCost": world.tokens * DOLLARS_A_TOKEN, "missingCostEntries": 0}
    return {"days": days, "daily": [{"date": date.today().isoformat(), **totals}], "totals": totals}


@_method("tools.catalog")
def _tools(world: World) -> Row:
    return {"agentId": "main", "groups": [{"id": "sessions", "tools": [{"id": "session_status"}]}]}


@_method("tools.invoke", WRITE)
def _invoke(world: World, name: str, args: Row | None = None, session_key: str = "") -> Row:
    if name != "session_status":
        return {"ok": False, "toolName": name, "error": {"code": "not_found", "message": f"Tool not available: {name}"}}
    return {"ok": True, "toolName": name, "output": world.sessions.get(session_key, {})}


@_method("config.get")
def _configuration(world: World) -> Row:
    digest = hashlib.sha256(json.dumps(world.configuration).encode()).hexdigest()
    return {"config": world.configuration, "hash": digest, "valid": True}


@_method("config.patch", ADMIN)
def _patch_configuration(world: World, raw: str, base_hash: str = "") -> Row:
    world.configuration = _merged(world.configuration, _change_in(world, raw, base_hash))
    return {"ok": True, "config": world.configuration}


@_method("config.set", ADMIN)
@_method("config.apply", ADMIN)
def _set_configuration(world: World, raw: str, base_hash: str = "") -> Row:
    world.configuration = _change_in(world, raw, base_hash)
    return {"ok": True, "config": world.configuration}


@_method("gateway.restart.request", ADMIN)
def _restart(world: World, reason: str = "") -> Row:
    world.log(f"restart requested: {reason}")
    world.restart()
    return {"ok": True, "status": "scheduled"}


def _change_in(world: World, raw: str, base_hash: str) -> Row:
    if base_hash != _configuration(world)["hash"]:
        raise Refusal("config changed since last load; re-run config.get and retry")
    try:
        return {**json.loads(raw)}
    except (ValueError, TypeError, RecursionError):
        raise Refusal("raw must be a JSON object") from None


def _merged(base: Any, patch: Any) -> Any:
    if not (isinstance(base, dict) and isinstance(patch, dict)):
        return patch
    merged = base | {name: _merged(base.get(name), each) for name, each in patch.items()}
    return {name: each for name, each in merged.items() if each is not None}
