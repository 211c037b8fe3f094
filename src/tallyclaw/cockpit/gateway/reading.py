"""Asks a gateway for each section of its side."""

import time
from collections.abc import Awaitable, Callable
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from tallyclaw.cockpit.boundary import Boundary
from tallyclaw.cockpit.gateway import rows, shapes
from tallyclaw.cockpit.gateway.pages import MOST_ROWS, PAGE, Ask, every_page
from tallyclaw.cockpit.picture import Cost, Line, Section, TaskNow
from tallyclaw.integrations.openclaw.connection import Declined

PREVIEWS, PREVIEW_LINES, LONGEST_LINE = 40, 3, 300
COMPLETED_TASKS, LOG_LINES = 50, 100
_ASKED_OF_A_LINE = 2_000
"""We cut it ourselves, after redacting: half a secret could no longer be told."""


@dataclass(frozen=True)
class Read:
    content: Any
    """As the section's field of `Side` holds it."""
    troubles: tuple[TaskNow, ...] = ()
    """Of sessions. They are shown among the tasks."""
    is_whole: bool = True


class Reader:
    def __init__(self, ask: Ask, boundary: Boundary) -> None:
        self._ask = ask
        self._boundary = boundary
        self._heard_at: dict[str, float] = {}
        self.sections: dict[Section, Callable[[], Awaitable[Read]]] = {
            "agents": self._agents,
            "sessions": self._sessions,
            "tasks": self._tasks,
            "approvals": self._approvals,
            "schedules": self._schedules,
            "nodes": self._nodes,
            "health": self._health,
            "log": self._log,
            "cost": self._cost,
        }

    def note_activity(self, session_key: str) -> None:
        """A session's own time stands still during a run, so a busy one would pass for silent."""
        if len(self._heard_at) >= MOST_ROWS:
            self._heard_at.clear()
        self._heard_at[session_key] = time.time()

    async def _agents(self) -> Read:
        listed = (await self._ask("agents.list", {}))["agents"]
        return Read(tuple(rows.agent(shapes.AgentRow.model_validate(each)) for each in listed))

    async def _sessions(self) -> Read:
        # For a title the gateway opens the transcript.
        listing = await every_page(self._ask, "sessions.list", "sessions", "key", {}, {"includeDerivedTitles": True})
        listed = sorted(map(shapes.SessionRow.model_validate, listing.rows), key=lambda row: not row.has_active_run)
        previews = await self._previews([row.key for row in listed[:PREVIEWS]])
        sessions = []
        for row in listed:
            heard_at = self._heard_at.get(row.key, 0) * row.has_active_run
            more = {"preview": previews.get(row.key, ()), "updated_at": max(heard_at, row.updated_at or 0) or None}
            sessions.append(rows.session(row).model_copy(update=more))
        return Read(tuple(sessions), tuple(filter(None, map(rows.trouble_of, listed))), listing.is_whole)

    async def _previews(self, keys: list[str]) -> dict[str, tuple[Line, ...]]:
        previews = {}
        with suppress(Declined):
            wish = {"keys": keys, "limit": PREVIEW_LINES, "maxChars": _ASKED_OF_A_LINE}
            listed = (await self._ask("sessions.preview", wish))["previews"] if keys else []
            for preview in map(shapes.Preview.model_validate, listed):
                lines = (Line(role=each.role, text=self._short(each.text)) for each in preview.items)
                previews[preview.key] = tuple(lines)
        return previews

    async def _tasks(self) -> Read:
        """A schedule's task that has ended is shown among its runs."""
        listing = await every_page(self._ask, "tasks.list", "tasks", "id", {})
        listed = map(shapes.TaskRow.model_validate, listing.rows)
        tasks = [rows.task(row) for row in listed if not (row.runtime == "cron" and row.ended_at)]
        completed = [each for each in tasks if each.status in ("completed", "cancelled")]
        completed.sort(key=lambda each: each.ended_at or 0, reverse=True)
        others = [each for each in tasks if each.status not in ("completed", "cancelled")]
        return Read((*others, *completed[:COMPLETED_TASKS]), is_whole=listing.is_whole)

    async def _approvals(self) -> Read:
        approvals = [
            rows.approval(shapes.ApprovalRow.model_validate(each), f"{kind}.approval.resolve")
            for kind in ("exec", "plugin")
            for each in await self._ask(f"{kind}.approval.list", {})
        ]
        return Read(tuple(approvals[:MOST_ROWS]), is_whole=len(approvals) <= MOST_ROWS)

    async def _schedules(self) -> Read:
        listing = await every_page(self._ask, "cron.list", "jobs", "id", {"includeDisabled": True})
        entries = (await self._ask("cron.runs", {"scope": "all", "limit": PAGE}))["entries"]
        history = [*map(shapes.JobRun.model_validate, entries)]
        for run in history:
            run.summary = self._short(run.summary)
        jobs = map(shapes.JobRow.model_validate, listing.rows)
        return Read(tuple(rows.schedule(job, history) for job in jobs), is_whole=listing.is_whole)

    async def _nodes(self) -> Read:
        listed = (await self._ask("node.list", {}))["nodes"]
        return Read(tuple(rows.node(shapes.NodeRow.model_validate(each)) for each in listed))

    async def _health(self) -> Read:
        return Read(tuple(rows.checks(shapes.Health.model_validate(await self._ask("health", {})))))

    async def _log(self) -> Read:
        """It logs its slower replies, which are mostly to us."""
        lines = map(rows.log_line, (await self._ask("logs.tail", {"limit": 3 * LOG_LINES}))["lines"])
        return Read(tuple(line for line in lines if not line.text.startswith("⇄ res ✓"))[-LOG_LINES:])

    async def _cost(self) -> Read:
        now = datetime.now().astimezone()
        offset = f"{now:%z}"
        wish = {"days": 30, "agentScope": "all", "mode": "specific", "utcOffset": f"UTC{offset[:3]}:{offset[3:5]}"}
        usage = shapes.Usage.model_validate(await self._ask("usage.cost", wish))
        totals = usage.totals
        if usage.cache_status.pending_files and not totals.total_tokens:
            raise Declined("The gateway is still adding it up.")
        today = sum(day.total_cost for day in usage.daily if day.date == now.date().isoformat())
        is_partial = totals.missing_cost_entries > 0
        return Read(
            Cost(today=today, last_30_days=totals.total_cost, tokens=totals.total_tokens, is_partial=is_partial)
        )

    def _short(self, text: str) -> str:
        return self._boundary.text(text, LONGEST_LINE)
