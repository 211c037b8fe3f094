"""Our own side. It is read from the home, so it holds the runs of every process and every principal."""

import shlex
import shutil
import sqlite3
import time
from collections.abc import Iterator, Sequence
from datetime import datetime
from functools import lru_cache
from urllib.parse import quote

from tallyclaw.app import App
from tallyclaw.cockpit import logs
from tallyclaw.cockpit.attention import BLOCKED_SECONDS
from tallyclaw.cockpit.boundary import Boundary
from tallyclaw.cockpit.picture import (
    APPROVE,
    OUR_AGENT,
    Action,
    AgentNow,
    Approval,
    Cost,
    HealthCheck,
    Line,
    SessionNow,
    Side,
    Status,
    TailLine,
    TaskNow,
)
from tallyclaw.cockpit.schedules import schedules_of
from tallyclaw.plans.book import PlanBook
from tallyclaw.store import approvals as stored
from tallyclaw.store.database import start_of_today
from tallyclaw.store.home import LEAST_FREE, OWNER
from tallyclaw.store.overview import Overview
from tallyclaw.store.runs import OPEN
from tallyclaw.teams import definitions
from tallyclaw.workspace.events import Blocked

RECENT, LOG_LINES, COST_DAYS = 30, 50, 30
LONGEST_TITLE, LONGEST_PREVIEW = 120, 400
SLOW_SECONDS = 10
"""What takes long to read and seldom changes is read again after this."""
_STATUSES: dict[str, Status] = {"waiting_approval": "waiting", "stopping": "running"}
_GUESTS = Action(label="Open", page="/channels/activity")


class OurSide:
    def __init__(self, app: App, boundary: Boundary) -> None:
        self._app = app
        self._boundary = boundary
        self._overview = Overview(app.store.database)
        self._roster = lru_cache(1)(self._read_roster)
        self._spent_before = lru_cache(1)(self._read_spending)

    def side(self, checks: Sequence[HealthCheck] = ()) -> Side:
        """`checks` are those that only a server can make."""
        now, period = time.time(), time.monotonic() // SLOW_SECONDS
        runs = self._overview.runs(RECENT, now - BLOCKED_SECONDS)
        tasks = [*map(self._task, runs)]
        named, faults = self._roster(period)
        cost = self._cost(period)
        return Side(
            origin="tallyclaw",
            taken_at=now,
            agents=(*self._agents(named, runs, tasks),),
            sessions=(*self._sessions(runs, tasks),),
            tasks=(*tasks,),
            approvals=(*self._approvals({row["id"]: row for row in runs}),),
            schedules=(*schedules_of(self._app.store, now),),
            health=(*checks, *self._health(cost, faults)),
            log=(*self._log(),),
            cost=cost,
        )

    def _task(self, row: sqlite3.Row) -> TaskNow:
        status, summary = self._standing(row)
        is_ours, is_open = row["principal"] == OWNER.id, row["status"] in OPEN
        stop = Action(label="Stop", route=f"/api/runs/{quote(row['id'], safe='')}/stop")
        return TaskNow(
            id=row["id"],
            title=self._title(row["question"]),
            status=status,
            agent=_agent(row),
            session=row["session"],
            started_at=row["taken_up_at"] or row["created_at"],
            ended_at=row["ended_at"],
            summary=self._boundary.text(summary, LONGEST_PREVIEW),
            is_followed_up=not is_open
            and bool(row["is_followed_up"] or row["assistant"] or (row["autopilot"] and status == "failed")),
            actions=(_way_to(row), *[stop] * (is_open and is_ours)),
        )

    def _standing(self, row: sqlite3.Row) -> tuple[Status, str]:
        if row["status"] == "queued" and row["is_held"]:
            return "waiting", "Its chat's line is held."
        if row["status"] == "completed" and row["blocker"]:
            blocked = Blocked.model_validate_json(row["blocker"])
            return "blocked", f"{blocked.obstacle}\nIt needs: {blocked.needs}"
        if row["status"] == "completed" and row["had_a_held_plan"]:
            plan = PlanBook(self._app.records, row["chat"]).of_run(row["id"])
            if steps := plan and plan.in_state("blocked"):
                return "blocked", "\n".join(
                    " ".join([f'The step "{s.text}" is held back.', *s.obstacles]) for s in steps
                )
        return _STATUSES.get(row["status"], row["status"]), row["cause"] or ""

    def _sessions(self, runs: Sequence[sqlite3.Row], tasks: Sequence[TaskNow]) -> list[SessionNow]:
        """A chat stands as its active run does, or else its last. An autopilot's is listed while it works."""
        speaking: dict[str, tuple[sqlite3.Row, TaskNow]] = {}
        for row, task in zip(runs, tasks, strict=True):
            is_active = row["status"] in OPEN and row["status"] != "queued"
            if is_active or not (row["session"] in speaking or row["autopilot"]):
                speaking[row["session"]] = row, task
        sessions = [
            SessionNow(
                id=task.session,
                title=self._title(row["title"]),
                agent=task.agent,
                channel=row["channel"] or "",
                status="idle" if task.status in ("completed", "cancelled") else task.status,
                updated_at=row["active_at"] or row["created_at"],
                preview=tuple(
                    Line(role=role, text=self._boundary.text(text, LONGEST_PREVIEW))
                    for role, text in (("user", row["question"]), ("assistant", row["answer"]))
                    if text
                ),
                actions=task.actions,
            )
            for row, task in speaking.values()
        ]
        return sorted(sessions, key=lambda each: -(each.updated_at or 0))

    def _title(self, words: str) -> str:
        return " ".join(self._boundary.text(words, LONGEST_TITLE).split())

    def _approvals(self, runs: dict[str, sqlite3.Row]) -> Iterator[Approval]:
        asked_at = self._overview.asked_at()
        for app in map(self._app.of, self._app.store.principals_with_open_runs()):
            for each in app.records.approvals.pending():
                if (row := runs.get(each.run_id)) and (app.is_the_owners or app.needs_the_owner(each)):
                    yield Approval(
                        id=each.id,
                        request=each.request,
                        agent=row["autopilots_name"] or _agent(row),
                        session=row["session"],
                        created_at=asked_at.get(each.id),
                        expires_at=each.expires_at,
                        actions=(*self._decisions(each, row), _way_to(row)),
                    )

    def _decisions(self, approval: stored.Approval, row: sqlite3.Row) -> Iterator[Action]:
        route, is_for_a_terminal = f"/api/approvals/{approval.id}", row["principal"] == OWNER.id or row["autopilot"]
        command = f"tallyclaw approvals --{{}} {approval.id}" if is_for_a_terminal else ""
        if approval.kind == "approval":
            yield Action(label=APPROVE, route=route, params={"approve": True}, command=command.format("approve"))
        yield Action(label="Deny", route=route, params={"approve": False}, command=command.format("deny"))

    def _agents(
        self, named: dict[str, str], runs: Sequence[sqlite3.Row], tasks: Sequence[TaskNow]
    ) -> Iterator[AgentNow]:
        last_used = next((row["model"] for row in runs if row["model"] and not row["agent"]), "")
        models = {OUR_AGENT: self._app.settings.model or last_used} | named
        for name in dict.fromkeys([*models, *(each.agent for each in tasks if not each.ended_at)]):
            statuses = {each.status for each in tasks if each.agent == name}
            status: Status = "running" if "running" in statuses else "waiting" if "waiting" in statuses else "idle"
            yield AgentNow(id=name, name=name, model=models.get(name, ""), status=status)

    def _read_roster(self, _period: float) -> tuple[dict[str, str], list[str]]:
        """The owner's own agents and teams, with their models, and what is wrong with the files of others."""
        roster = self._app.roster()
        (agents, faults), (teams, more) = roster.listing(definitions.Agent), roster.listing(definitions.Team)
        named = {each.name: each.model or "" for each in agents if roster.is_the_users(each)}
        return named | {each.name: "" for each in teams if roster.is_the_users(each)}, [*faults, *more]

    def _cost(self, period: float) -> Cost:
        midnight = start_of_today()
        dollars, tokens, is_partial = self._overview.spent(midnight, float("inf"))
        earlier = self._spent_before(midnight, period)
        return Cost(
            today=dollars,
            last_30_days=dollars + earlier[0],
            tokens=tokens + earlier[1],
            is_partial=is_partial or earlier[2],
        )

    def _read_spending(self, midnight: float, _period: float) -> tuple[float, int, bool]:
        return self._overview.spent(midnight - (COST_DAYS - 1) * 86_400, midnight)

    def _health(self, cost: Cost, faults: Sequence[str]) -> Iterator[HealthCheck]:
        settings = self._app.settings
        free = shutil.disk_usage(settings.home).free
        detail = f"{free / 1e9:.1f} GB free" if free >= LEAST_FREE else f"Only {free / 1e6:.0f} MB are free. Free some."
        yield HealthCheck(name="Disk", is_well=free >= LEAST_FREE, detail=detail, actions=_page("/settings/status"))
        exposure = self._app.store.exposure
        yield HealthCheck(name="Home", is_well=not exposure, detail=exposure or "Owner-only", severity="warning")
        if limit := settings.budget.per_day:
            detail = f"${cost.today:.2f} of today's ${limit:.2f} is spent."
            yield HealthCheck(
                name="Budget", is_well=cost.today < limit, detail=detail, actions=_page("/settings/spending")
            )
        if faults:
            detail = "\n".join(faults)
            yield HealthCheck(name="Agents", is_well=False, detail=detail, severity="warning", actions=_page("/agents"))

    def _log(self) -> Iterator[TailLine]:
        for line in reversed(logs.newest_lines(self._app.settings.home, LOG_LINES)):
            text = " ".join([line["message"], *(f"{name}={value}" for name, value in line["facts"].items())])
            yield TailLine(at=datetime.fromisoformat(line["time"]).timestamp(), level=line["level"], text=text)


def _agent(row: sqlite3.Row) -> str:
    return str(row["assistant"] or row["agent"] or OUR_AGENT)


def _way_to(row: sqlite3.Row) -> Action:
    if row["principal"] != OWNER.id:
        return _GUESTS
    command = f"tallyclaw chat --session {shlex.quote(row['session'])}"
    return Action(label="Open", page=f"/chats/{quote(row['session'], safe='')}", command=command)


def _page(page: str) -> tuple[Action]:
    return (Action(label="Open", page=page),)
