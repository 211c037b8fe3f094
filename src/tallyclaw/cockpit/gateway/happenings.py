"""What a gateway pushes, as rows of the timeline. Drafts, progress and heartbeats make none."""

from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

from tallyclaw.cockpit.gateway.rows import agent_of
from tallyclaw.cockpit.picture import Kind, Severity, TaskNow

ABORTED = "Run aborted"


class Told(NamedTuple):
    kind: Kind
    heading: str
    words: str = ""
    """The gateway's own, of any length."""
    severity: Severity = "info"
    session: str = ""
    agent: str = ""
    detail: Any = None


def told_by(event: str, payload: Any) -> Told | None:
    if not isinstance(payload, dict) or not (tell := _TELLERS.get(event)) or not (told := tell(payload)):
        return None
    request = payload.get("request")
    about = request if isinstance(request, dict) else payload
    session = _text(about, "sessionKey")
    return told._replace(session=session, agent=_text(about, "agentId") or agent_of(session))


def changes_among(before: Iterable[TaskNow], now: Iterable[TaskNow]) -> Iterator[Told]:
    """2026.6.11 pushes nothing about tasks, so they are compared."""
    statuses = {task.id: task.status for task in before}
    for task in now:
        if statuses.get(task.id) != task.status:
            kind: Kind = "blocker" if task.status == "blocked" else "task"
            heading = "Blocked" if task.status == "blocked" else f"Task {task.status}"
            is_trouble = task.status in ("blocked", "failed")
            words = f"{task.title}. {task.summary}" if is_trouble else task.title
            detail = {"task": task.id, "summary": task.summary}
            yield Told(kind, heading, words, "warning" if is_trouble else "info", task.session, task.agent, detail)


def _of_an_agent(payload: dict[str, Any]) -> Told | None:
    if not isinstance(data := payload.get("data"), dict):
        return None
    detail = {"run": payload.get("runId"), **data}
    match payload.get("stream"), data:
        case "tool", {"phase": "start"}:
            return Told("tool", "Tool called", f"{_text(data, 'name')} {_gist(data.get('args'))}", detail=detail)
        case "tool", {"phase": "result", "isError": True}:
            return Told("tool", "Tool failed", _text(data, "name"), "warning", detail=detail)
        case "tool", {"phase": "result"}:
            return Told("tool", "Tool finished", _text(data, "name"), detail=detail)
        case "lifecycle", {"phase": "start"}:
            return Told("run", "Run started", detail=detail)
        case "lifecycle", {"phase": "end" | "error"}:
            return _of_an_end(data)._replace(detail=detail)
    return None


def _of_an_end(data: dict[str, Any]) -> Told:
    if data.get("aborted"):
        return Told("run", ABORTED)
    if data["phase"] == "error":
        return Told("run", "Run failed", _text(data, "error"), "warning")
    if data.get("livenessState") == "blocked":
        return Told("blocker", "Run blocked", _text(data, "error", "stopReason"), "warning")
    return Told("run", "Run finished")


def _of_a_message(payload: dict[str, Any]) -> Told | None:
    match payload.get("message"):
        case {"role": "user" | "assistant" as role, "content": str() | list() as content}:
            parts = [content] if isinstance(content, str) else [_text(part, "text") for part in content]
            if text := "\n".join(filter(None, parts)):
                # 2026.9 passes on a schedule's prompt as the assistant's, and says where it came from.
                is_asked = role == "user" or "provenance" in payload["message"]
                return Told("message", "Asked" if is_asked else "Answered", text, detail={"text": text})
    return None


def _of_a_request(payload: dict[str, Any]) -> Told:
    return Told("approval", "Approval wanted", _text(payload.get("request"), "command", "title"), detail=payload)


def _of_a_decision(payload: dict[str, Any]) -> Told:
    heading = "Approved" if _text(payload, "decision").startswith("allow") else "Denied"
    return Told("approval", heading, _text(payload.get("request"), "command", "title"), detail=payload)


def _of_a_job(payload: dict[str, Any]) -> Told | None:
    action, name = _text(payload, "action"), _text(payload.get("job"), "name") or _text(payload, "jobId")
    detail = {key: each for key, each in payload.items() if key != "job"}
    if action == "finished" and payload.get("status") == "error":
        return Told("schedule", "Schedule failed", f"{name}. {_text(payload, 'error')}", "warning", detail=detail)
    if action == "finished" and payload.get("status") == "skipped":
        return Told("schedule", "Schedule skipped", name, detail=detail)
    is_news = action in ("added", "updated", "removed", "started", "finished")
    return Told("schedule", f"Schedule {action}", name, detail=detail) if is_news else None


def _of_a_pairing(payload: dict[str, Any]) -> Told:
    if decision := _text(payload, "decision"):
        return Told("other", "Pairing decided", decision, detail=payload)
    return Told("other", "A device wants to pair", _text(payload, "displayName", "platform"), detail=payload)


def _of_a_shutdown(payload: dict[str, Any]) -> Told:
    return Told("link", "The gateway is stopping", _text(payload, "reason"), "warning", detail=payload)


def _text(mapping: Any, *keys: str) -> str:
    """Under the first of the keys that has one."""
    values = map(mapping.get, keys) if isinstance(mapping, dict) else ()
    return next((each for each in values if each and isinstance(each, str)), "")


def _gist(arguments: Any) -> str:
    return _text(arguments, "command", "path", "query", "url", "action")


_TELLERS = {
    "agent": _of_an_agent,
    "session.tool": _of_an_agent,
    "session.message": _of_a_message,
    "cron": _of_a_job,
    "shutdown": _of_a_shutdown,
    **{f"{kind}.approval.requested": _of_a_request for kind in ("exec", "plugin")},
    **{f"{kind}.approval.resolved": _of_a_decision for kind in ("exec", "plugin")},
    **{f"{kind}.pair.{step}": _of_a_pairing for kind in ("device", "node") for step in ("requested", "resolved")},
}
