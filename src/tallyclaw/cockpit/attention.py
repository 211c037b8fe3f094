"""What is failed, blocked, stale or waiting, on either side. It follows from the picture and the time alone."""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple, get_args
from urllib.parse import urlencode

from tallyclaw.cockpit.picture import (
    Action,
    Concern,
    ConcernKind,
    LinkState,
    Origin,
    ScheduleNow,
    SessionNow,
    Severity,
    Side,
    TaskNow,
)
from tallyclaw.wording import duration

LONGEST_TASK = 30 * 60
LONGEST_SILENCE = 5 * 60
OLDEST_SNAPSHOT = 30
FAILED_SECONDS = 24 * 3600
BLOCKED_SECONDS = 7 * 24 * 3600

_SEVERITIES, _KINDS = get_args(Severity), get_args(ConcernKind)
_THE_LINK = Action(label="Check the link", page="/cockpit/gateway")
_LOOK = Action(label="Look", page="/cockpit/now")


class _Found(NamedTuple):
    kind: ConcernKind
    subject: str
    title: str
    reason: str
    since: float | None
    actions: Sequence[Action]
    severity: Severity = "warning"
    session: str = ""


def attention(ours: Side, gateway: Side | None, link: LinkState, now: float) -> tuple[Concern, ...]:
    """The worst first, and among equals the one that has waited longest."""
    concerns = [*_concerns("tallyclaw", _on(ours, now)), *_concerns("gateway", _of_the_link(link, gateway, now))]
    if gateway:
        # Nobody knows what has gone on since a stale snapshot, so its tasks do not grow old.
        then = gateway.taken_at if gateway.is_stale and gateway.taken_at else now
        concerns += _concerns("gateway", _on(gateway, then), " (as last seen)" * gateway.is_stale)
    return (*sorted(concerns, key=lambda c: (_SEVERITIES.index(c.severity), _KINDS.index(c.kind), c.since or now)),)


def _concerns(origin: Origin, found: Iterable[_Found], remark: str = "") -> Iterator[Concern]:
    for each in found:
        facts = each._asdict() | {"title": each.title + remark, "actions": each.actions or [_LOOK]}
        yield Concern(id=f"{origin}/{each.kind}/{facts.pop('subject')}", origin=origin, **facts)


def _of_the_link(link: LinkState, gateway: Side | None, now: float) -> Iterator[_Found]:
    if link.state == "down":
        yield _Found("gateway", "link", "The gateway is down", link.problem, link.since, [_THE_LINK], "critical")
    elif gateway and (gateway.is_stale or now - (gateway.taken_at or now) > OLDEST_SNAPSHOT):
        reason = link.problem or "It has not answered lately, so what is shown of it may have changed."
        yield _Found("stale", "link", "The gateway's data is stale", reason, gateway.taken_at, [_THE_LINK])
    if link.is_open_to_anyone:
        reason = "Whoever can reach it can command its agents. Set gateway.auth.mode to token, and restart it."
        yield _Found("authentication", "link", "The gateway asks for no token", reason, None, [_THE_LINK], "critical")


def _on(side: Side, now: float) -> Iterator[_Found]:
    for check in side.health:
        if not check.is_well:
            yield _Found("health", check.name, check.name, check.detail, None, check.actions, check.severity)
    for each in side.approvals:
        if each.expires_at is None or each.expires_at > now:
            title = f"{each.agent or 'An agent'} waits for you"
            yield _Found("approval", each.id, title, each.request, each.created_at, each.actions, session=each.session)
    waiting = {each.session for each in side.approvals} - {""}
    troubled = {each.session for each in side.tasks if each.status in ("failed", "blocked")}
    sessions = [
        found
        for each in side.sessions
        if each.id not in (troubled if each.status == "failed" else waiting)
        for found in _of_session(each, now)
    ]
    yield from sessions
    explained = waiting | {each.session for each in sessions}
    for task in side.tasks:
        yield from _of_task(task, now, is_explained=task.session in explained)
    for schedule in side.schedules:
        yield from _of_schedule(schedule)
    for node in side.nodes:
        if not node.is_connected:
            reason = "It is paired, but not connected. Start OpenClaw on that device, or unpair it."
            yield _Found("node", node.id, node.name, reason, node.seen_at, ())


def _of_session(session: SessionNow, now: float) -> Iterator[_Found]:
    def found(kind: ConcernKind, reason: str, actions: Sequence[Action]) -> _Found:
        return _Found(kind, session.id, session.title, reason, session.updated_at, actions, session=session.id)

    seconds = now - (session.updated_at or now)
    if session.status == "failed" and seconds < FAILED_SECONDS:
        history = Action(label="Look", page=f"/cockpit/timeline?{urlencode({'session': session.id})}")
        yield found("failed", "Its last run failed. The timeline has what was heard of it.", [history])
    elif session.status == "running" and seconds > LONGEST_SILENCE:
        yield found(
            "silent", f"It is running, and has done nothing for {duration(int(seconds // 60))}.", session.actions
        )


def _of_task(task: TaskNow, now: float, *, is_explained: bool) -> Iterator[_Found]:
    def found(kind: ConcernKind, reason: str, since: float | None) -> _Found:
        return _Found(kind, task.id, task.title, reason, since, task.actions, session=task.session)

    ended_at = task.ended_at or task.started_at
    if task.is_followed_up:
        return
    if task.status == "failed" and now - (ended_at or now) < FAILED_SECONDS:
        yield found("failed", task.summary or "It failed, and gave no cause.", ended_at)
    elif task.status == "blocked" and now - (task.ended_at or now) < BLOCKED_SECONDS:
        yield found("blocked", task.summary or "It cannot go on, and gave no cause.", ended_at)
    elif task.status in ("queued", "running") and not (task.agent or task.session):
        yield found("unowned", "No agent and no session owns it.", task.started_at)
    elif task.status == "running" and not is_explained and (seconds := now - (task.started_at or now)) > LONGEST_TASK:
        yield found("overlong", f"It has been running for {duration(int(seconds // 60))}.", task.started_at)


def _of_schedule(schedule: ScheduleNow) -> Iterator[_Found]:
    last = next((each for each in schedule.runs if each.status in ("completed", "failed")), None)
    has_failed = schedule.is_enabled and last is not None and last.status == "failed"
    reason = schedule.problem or (f"Its last run failed. {last.summary}".strip() if last and has_failed else "")
    if reason:
        yield _Found("schedule", schedule.id, schedule.name, reason, last.at if last else None, schedule.actions)
