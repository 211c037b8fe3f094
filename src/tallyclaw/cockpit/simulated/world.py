"""What the simulated gateway holds, in the protocol's own shapes, and the things that can happen in it."""

import json
import time
import uuid
from collections import deque
from datetime import UTC, datetime
from typing import Any, Protocol

Row = dict[str, Any]
APPROVAL_MINUTES = 30
TOKENS_A_RUN, DOLLARS_A_TOKEN = 2_400, 4e-6
MODEL = "simulated/model"
_KEPT = 200


def minutes_ago(minutes: float = 0) -> int:
    """In milliseconds since 1970, as the protocol counts."""
    return round((time.time() - minutes * 60) * 1000)


class Wire(Protocol):
    def push(self, event: str, payload: Row) -> None: ...

    def lose_an_event(self) -> None: ...

    def restart(self, seconds: float = ...) -> None: ...


class World:
    def __init__(self, wire: Wire) -> None:
        self.push, self.lose_an_event, self.restart = wire.push, wire.lose_an_event, wire.restart
        self.agents: dict[str, str] = {"main": "Main"}
        self.sessions: dict[str, Row] = {}
        self.transcripts: dict[str, deque[Row]] = {}
        self.tasks: dict[str, Row] = {}
        self.approvals: dict[str, Row] = {}
        self.jobs: dict[str, Row] = {}
        self.job_runs: deque[Row] = deque(maxlen=_KEPT)
        self.nodes: list[Row] = []
        self.channels: dict[str, Row] = {}
        self.lines: deque[str] = deque(maxlen=_KEPT)
        self.tokens = 0
        self.delay_milliseconds = 12
        self.auth_mode = "token"
        self.broken: dict[str, str] = {}
        """Methods that fail, each with its message."""
        self.configuration: Row = {"gateway": {"mode": "local", "bind": "loopback"}, "logging": {"level": "info"}}
        self._runs: dict[str, str] = {}
        self._outcomes: dict[str, Row] = {}
        self.log("This gateway is simulated. Nothing that it shows has happened.")

    def log(self, message: str, level: str = "INFO") -> None:
        entry = {"time": datetime.now(UTC).isoformat(), "message": message, "_meta": {"logLevelName": level}}
        self.lines.append(json.dumps(entry))

    def session(self, name: str, agent: str = "main", minutes: float = 0, **more: Any) -> str:
        key = f"agent:{agent}:{name}"
        self.agents.setdefault(agent, agent.capitalize())
        self.sessions.setdefault(key, {"key": key, "kind": "direct", "hasActiveRun": False})
        self.transcripts.setdefault(key, deque(maxlen=_KEPT))
        self.change(key, updatedAt=minutes_ago(minutes), **more)
        return key

    def change(self, key: str, **fields: Any) -> None:
        self.sessions[key] |= fields
        self.push("sessions.changed", {"sessionKey": key, "ts": minutes_ago()})

    def begin_run(self, key: str, question: str, minutes: float = 0) -> None:
        self._runs[key] = str(uuid.uuid4())
        self._say(key, "user", question)
        self._stream("agent", key, "lifecycle", phase="start", startedAt=minutes_ago(minutes))
        self.change(key, hasActiveRun=True, status="running", updatedAt=minutes_ago(minutes))

    def is_running(self, key: str) -> bool:
        return key in self._runs

    def use_tool(self, key: str, name: str, result: str, *, is_error: bool = False, **arguments: Any) -> None:
        if self.is_running(key):
            call = {"name": name, "toolCallId": str(uuid.uuid4())}
            self._stream("session.tool", key, "tool", phase="start", args=arguments, **call)
            content = {"content": [{"type": "text", "text": result}]}
            self._stream("session.tool", key, "tool", phase="result", isError=is_error, result=content, **call)

    def answer(self, key: str, text: str, minutes: float = 0) -> None:
        if self.is_running(key):
            self._say(key, "assistant", text)
            self._end_run(key, "done", minutes, phase="end", stopReason="stop", aborted=False)

    def fail(self, key: str, error: str) -> None:
        if self.is_running(key):
            self.log(f"{key} failed: {error}", "ERROR")
            self.sessions[key]["lastRunError"] = error
            self._end_run(key, "failed", phase="error", error=error)

    def abort(self, key: str) -> str | None:
        if run := self._runs.get(key):
            self.approvals = {name: row for name, row in self.approvals.items() if row["request"]["sessionKey"] != key}
            self._end_run(key, "killed", phase="end", stopReason="aborted", aborted=True)
        return run

    def talk(self, key: str, question: str, answer: str, minutes: float = 0) -> None:
        self.begin_run(key, question, minutes)
        self.answer(key, answer, minutes)

    def report_blocker(self, key: str, objective: str, note: str) -> None:
        goal = {"objective": objective, "status": "blocked", "lastStatusNote": note, "updatedAt": minutes_ago()}
        self.change(key, goal=goal)

    def ask_approval(self, key: str, command: str, minutes: float = 0) -> None:
        where = {"cwd": "/simulated/workspace", "host": "gateway", "agentId": key.split(":")[1], "sessionKey": key}
        request = {"command": command, "allowedDecisions": ["allow-once", "deny"], **where}
        times = {"createdAtMs": minutes_ago(minutes), "expiresAtMs": minutes_ago(minutes - APPROVAL_MINUTES)}
        name = str(uuid.uuid4())
        self.approvals[name] = {"id": name, "request": request, **times}
        self.push("exec.approval.requested", self.approvals[name])

    def resolve(self, name: str, decision: str) -> None:
        request = self.approvals.pop(name)["request"]
        self.push("exec.approval.resolved", {"id": name, "decision": decision, "ts": minutes_ago(), "request": request})
        is_denied, key = decision == "deny", request["sessionKey"]
        outcome = "The command was denied." if is_denied else "The command is taken as done. Nothing was run."
        self.use_tool(key, "exec", outcome, is_error=is_denied, command=request["command"])
        self.answer(key, outcome)

    def expire_approvals(self) -> None:
        for name in [name for name, row in self.approvals.items() if row["expiresAtMs"] < minutes_ago()]:
            self.resolve(name, "deny")

    def task(self, title: str, key: str = "", minutes: float = 0, status: str = "running", **more: Any) -> str:
        name, owner = str(uuid.uuid4()), {"agentId": key.split(":")[1]} if key else {}
        self.tasks[name] = {"id": name, "runtime": "subagent", "title": title, "sessionKey": key, **owner}
        self.move_task(name, status, startedAt=minutes_ago(minutes), **more)
        if len(self.tasks) > _KEPT and (ended := [each for each, row in self.tasks.items() if "endedAt" in row]):
            del self.tasks[ended[0]]
        return name

    def move_task(self, name: str, status: str, **more: Any) -> None:
        """One that has ended stays as it is."""
        if (row := self.tasks.get(name)) and "endedAt" not in row:
            row |= {"status": status, **({} if status in ("queued", "running") else {"endedAt": minutes_ago()}), **more}
            self.push("task", {"action": "upserted", "task": row})

    def job(self, name: str, schedule: Row, next_minutes: float = 60, **outcome: str) -> str:
        """`outcome` is each run's `summary` or `error`. With neither, a run never ends."""
        job_id, state = str(uuid.uuid4()), {"nextRunAtMs": minutes_ago(-next_minutes)}
        self.jobs[job_id] = {"id": job_id, "name": name, "enabled": True, "schedule": schedule, "state": state}
        self._outcomes[job_id] = outcome
        self.tell_of_job(job_id, "added")
        return job_id

    def run_job(self, job_id: str, minutes: float = 0) -> None:
        job, outcome, at = self.jobs[job_id], self._outcomes[job_id], minutes_ago(minutes)
        self.tell_of_job(job_id, "started", runAtMs=at)
        task = self.task(job["name"], minutes=minutes, runtime="cron", sourceId=job_id)
        if outcome:
            status = "error" if "error" in outcome else "ok"
            self.move_task(task, "failed" if "error" in outcome else "completed")
            job["state"] |= {"lastRunAtMs": at, "lastRunStatus": status, "lastError": outcome.get("error")}
            self.job_runs.appendleft({"ts": at, "jobId": job_id, "runAtMs": at, "status": status, **outcome})
            self.tell_of_job(job_id, "finished", **self.job_runs[0])

    def tell_of_job(self, job_id: str, action: str, **more: Any) -> None:
        self.push("cron", {"jobId": job_id, "action": action, "job": self.jobs[job_id], **more})

    def node(self, name: str, platform: str, minutes_gone: float = 0) -> None:
        seen = {"connected": not minutes_gone, "lastSeenAtMs": minutes_ago(minutes_gone)}
        self.nodes.append(
            {"nodeId": uuid.uuid4().hex, "displayName": name, "platform": platform, "paired": True, **seen}
        )

    def channel(self, name: str, error: str | None = None) -> None:
        account = {"enabled": True, "configured": True, "running": True, "connected": not error, "lastError": error}
        self.channels[name] = account | {"accounts": {"default": account}}
        self.log(f"{name}: {error or 'connected'}", "WARN" if error else "INFO")

    def _say(self, key: str, role: str, text: str) -> None:
        message = {"role": role, "content": [{"type": "text", "text": text}], "timestamp": minutes_ago()}
        self.transcripts[key].append(message)
        self.push("session.message", {"sessionKey": key, "message": message})

    def _stream(self, event: str, key: str, stream: str, **data: Any) -> None:
        self.push(event, {"runId": self._runs[key], "sessionKey": key, "stream": stream, "data": data})

    def _end_run(self, key: str, status: str, minutes: float = 0, **data: Any) -> None:
        self._stream("agent", key, "lifecycle", **data)
        del self._runs[key]
        self.tokens += TOKENS_A_RUN
        self.log(f"run of {key} ended: {status}")
        self.change(key, hasActiveRun=False, status=status, updatedAt=minutes_ago(minutes))
