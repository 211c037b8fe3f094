"""Autopilots, their histories and their logs in a terminal. A time is shown in its autopilot's zone."""

import shlex
from datetime import datetime
from typing import Any

from tallyclaw.app import App
from tallyclaw.autopilots.definition import Ask, Delivery, Replay, ToChannel, ToFolder, UseSkill
from tallyclaw.autopilots.standing import Firing
from tallyclaw.autopilots.terms import telling_of
from tallyclaw.channels.platforms import platforms
from tallyclaw.cli import screen
from tallyclaw.cli.answer_view import show_answer
from tallyclaw.cli.grids import show_rows
from tallyclaw.errors import NotFound, TallyclawError
from tallyclaw.outcome import outcome_of
from tallyclaw.query.tables import Column
from tallyclaw.scheduler.diary import diary_of
from tallyclaw.scheduler.duty import is_anyone_on_duty
from tallyclaw.scheduler.overview import Listed, everyones, listed
from tallyclaw.scheduler.work import sources_of
from tallyclaw.wording import counted

NEXT_TIMES = 3
NO_SERVER = "No server is running, so nothing fires by itself. Start one: tallyclaw serve"
_STYLES = {"info": "", "warning": "yellow", "error": "red"}


def show_autopilots(app: App, *, as_json: bool) -> None:
    found = everyones(app)
    if as_json:
        screen.print_json(
            {"autopilots": [*map(_as_json, found)], "is_server_running": is_anyone_on_duty(app.settings.home)}
        )
        return
    for each in found:
        screen.out().print(screen.plain(each.autopilot.name, "bold"), screen.plain(each.words), soft_wrap=True)
        _say("  " + " ".join(f"{name}: {text.rstrip('.')}." for name, text in _standing(each, 1).items()), "dim")
    if not found:
        screen.note('There is no autopilot. Make one: tallyclaw autopilot add NAME --cron "0 9 * * MON" --ask TEXT')
    _warn_if_unserved(app, found)


def show_autopilot(app: App, id_or_name: str, *, as_json: bool, with_news: bool = False) -> None:
    found = listed(app, id_or_name)
    definition = found.autopilot.definition
    if as_json:
        screen.print_json(_as_json(found))
    else:
        rows = {
            "When": found.words,
            "Runs": _work_in_words(definition.work),
            "Reads": ", ".join(_locations(found)),
            "Tells": telling_of(definition.condition),
            "Goes to": ", ".join(map(_place_in_words, definition.deliveries)),
            "Budget": "" if definition.budget is None else f"${definition.budget:g} a run",
            "Stale": f"After {definition.stale_after_hours:g} hours" if definition.stale_after_hours else "",
        }
        _say(definition.name, "bold")
        for name, text in (rows | _standing(found, NEXT_TIMES)).items():
            if text:
                _say(f"  {name:<8} {text}")
        if with_news:
            _show_news_of(found)
    for to in definition.deliveries:
        if isinstance(to, ToChannel) and (platform := platforms().get(to.channel)) and platform.missing(app.settings):
            screen.warn(f"{platform.title} is not set up, so what goes there will wait.")
    _warn_if_unserved(app, [found])


def show_history(found: Listed, limit: int | None, *, as_json: bool) -> None:
    firings = found.register.firings(found.autopilot.id, limit or -1)
    if as_json:
        screen.print_json({"runs": [_firing_as_json(found, each) for each in firings]})
    elif firings:
        columns = [Column(name, "VARCHAR") for name in ("Due", "Status", "Cost", "Firing", "What came of it")]
        rows = [
            [
                _shown(found, each.scheduled_for),
                _status(each),
                f"${each.cost:.4f}" * bool(each.cost),
                each.id,
                _gist(each),
            ]
            for each in firings
        ]
        show_rows(columns, rows, len(rows), wraps_last=True)
    else:
        screen.note("It has not fired yet.")
    _warn_if_unserved(found.app, [found])


def show_log(found: Listed, firing_id: str | None, *, as_json: bool) -> None:
    if not (firing := found.firing(firing_id) if firing_id else found.last_firing):
        raise NotFound(f'"{found.autopilot.name}" has not fired yet.')
    lines = diary_of(found.app, firing)
    if as_json:
        dated = [each._asdict() | {"at": _iso(found, each.at)} for each in lines]
        screen.print_json({"firing_id": firing.id, "lines": dated})
        return
    for each in lines:
        _say(f"{_local(found, each.at):%Y-%m-%d %H:%M:%S}  {' '.join(each.text.split())}", _STYLES[each.level])


def finish_with(found: Listed, firing: Firing, *, as_json: bool) -> None:
    """Ends a command with what came of a firing."""
    found.app.records.autopilots.set_unread(firing.id, False)
    if as_json:
        screen.print_json(_firing_as_json(found, firing))
    else:
        _show_news(firing)
        if firing.status == "completed" and firing.run_id:
            screen.out().print()
            show_answer(outcome_of(found.app.records, firing.run_id))
        for proposal in found.register.proposals(firing):
            _say(proposal.request)
            screen.note(f"It waits for you: tallyclaw approvals --approve {proposal.id}")
        if firing.news and not firing.news.is_told:
            screen.note("Its condition was not met, so nothing was delivered.")
        for receipt in firing.receipts:
            if receipt.failure:
                screen.warn(f"Not delivered to {receipt.where}: {receipt.failure}")
            elif receipt.where:
                screen.note(f"{'Saved as' if receipt.kind == 'folder' else 'A server posts it to'} {receipt.where}")
    if not firing.is_open and firing.status != "completed":
        raise TallyclawError(firing.cause)


def _show_news_of(found: Listed) -> None:
    """All that is unread, the oldest first, or else the latest."""
    for firing in found.register.unread(found.autopilot.id) or filter(None, [found.last_firing]):
        if firing.news:
            _say(f"\n{_shown(found, firing.scheduled_for)}", "dim")
            _show_news(firing)
    found.register.mark_read(found.autopilot.id)


def _show_news(firing: Firing) -> None:
    if firing.news:
        _say(firing.news.headline, "bold")
        for line in firing.news.lines:
            _say(line)


def _standing(found: Listed, next_times: int) -> dict[str, str]:
    state, last, until = found.autopilot.state, found.last_firing, found.backs_off_until
    resuming = f"tallyclaw autopilot resume {shlex.quote(found.autopilot.name)}"
    rows = {
        "Made by": found.guest or "",
        "Paused": f"{state.pause_reason} To go on: {resuming}".strip() * state.is_paused,
        "Next": "; ".join(_shown(found, each) for each in found.upcoming(next_times)),
        "Last": f"{_status(last)}, {_shown(found, last.scheduled_for)}. {last.cause}".strip() if last else "",
        "Resting": f"Until {_shown(found, until)}, after {counted(state.failures, 'failure')}" if until else "",
        "Unread": str(found.unread or ""),
        "Proposes": "; ".join(f"{each.tool} ({each.id})" for each in found.proposals),
        "Problem": found.problem,
    }
    return {name: text for name, text in rows.items() if text}


def _warn_if_unserved(app: App, found: list[Listed]) -> None:
    if any(not each.autopilot.state.is_paused for each in found) and not is_anyone_on_duty(app.settings.home):
        screen.warn(NO_SERVER)


def _locations(found: Listed) -> list[str]:
    """What it would read now, which may be its original's sources, its project's or the named datasets."""
    definition, original = found.autopilot.definition, found.app.records.autopilots.get(found.autopilot.id).original
    try:
        return [each.location for each in sources_of(found.app, definition, original)]
    except NotFound:
        return [each["location"] for each in definition.scope]


def _work_in_words(work: Ask | UseSkill | Replay) -> str:
    match work:
        case Ask():
            whom = f" the agent {work.agent}" if work.agent else f" the team {work.team}" if work.team else ""
            return f"Asks{whom}: {' '.join(work.prompt.split())}"
        case UseSkill():
            return " ".join([f"The skill {work.name}", *(f"{name}={value}" for name, value in work.arguments.items())])
        case Replay():
            return f"A replay of {work.of}, with no model"


def _place_in_words(to: Delivery) -> str:
    if isinstance(to, ToChannel):
        return f"{to.channel} {to.room}".strip()
    return f"{to.path} ({to.format})" if isinstance(to, ToFolder) else "the console"


def _status(firing: Firing) -> str:
    return firing.status.replace("_", " ") + f" ({firing.slots:,} slots)" * (firing.slots > 1)


def _gist(firing: Firing) -> str:
    return firing.cause or (firing.news.headline + " (not told)" * (not firing.news.is_told) if firing.news else "")


def _as_json(found: Listed) -> dict[str, Any]:
    definition, state, last = found.autopilot.definition, found.autopilot.state, found.last_firing
    return {
        "id": found.autopilot.id,
        **definition.model_dump(mode="json", exclude={"scope"}),
        "sources": _locations(found),
        "guest": found.guest,
        "words": found.words,
        "next": [_iso(found, each) for each in found.upcoming(NEXT_TIMES)],
        **state.model_dump(include={"is_paused", "pause_reason", "failures"}),
        "problem": found.problem,
        "unread": found.unread,
        "last_run": last and _firing_as_json(found, last),
    }


def _firing_as_json(found: Listed, firing: Firing) -> dict[str, Any]:
    times = {name: getattr(firing, name) for name in ("scheduled_for", "last_slot", "started_at", "ended_at")}
    proposals = [
        {"id": each.id, "tool": each.tool, "arguments": each.arguments, "expires_at": _iso(found, each.expires_at)}
        for each in found.register.proposals(firing)
    ]
    return (
        firing.model_dump(mode="json", exclude={"autopilot_id", "proposed", "chat_id"})
        | {name: _iso(found, moment) for name, moment in times.items()}
        | {"session_id": firing.chat_id, "proposals": proposals}
    )


def _local(found: Listed, moment: float) -> datetime:
    return datetime.fromtimestamp(moment).astimezone(found.timetable.zone if found.timetable else None)


def _iso(found: Listed, moment: float | None) -> str | None:
    return None if moment is None else _local(found, moment).isoformat(timespec="seconds")


def _shown(found: Listed, moment: float) -> str:
    return f"{_local(found, moment):%a %Y-%m-%d %H:%M %Z}"


def _say(text: str, style: str = "") -> None:
    screen.out().print(screen.plain(text, style), soft_wrap=True)
