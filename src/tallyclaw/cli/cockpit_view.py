"""The cockpit and its timeline, in a terminal."""

import asyncio
import time
from collections.abc import Iterable, Iterator
from contextlib import suppress
from datetime import date, datetime

from pydantic import ValidationError

from tallyclaw.app import App
from tallyclaw.cli import screen
from tallyclaw.cockpit.cockpit import Cockpit
from tallyclaw.cockpit.picture import Concern, Happening, Picture, Search, Side
from tallyclaw.errors import UsageError
from tallyclaw.wording import counted

GATEWAY_SECONDS = 15
FOLLOW_SECONDS = 0.5
SESSIONS = 8
_MARKS = {"critical": ("✗", "red"), "warning": ("⚠", "yellow"), "info": (" ", "")}


def show_picture(app: App, *, as_json: bool) -> None:
    picture = asyncio.run(_picture(Cockpit(app)))
    if as_json:
        screen.print_json(picture.model_dump(mode="json"))
        return
    _line("Needs you" if picture.attention else "Nothing needs you.", "bold")
    for concern in picture.attention:
        _show_concern(concern)
    _show_side("Tallyclaw", picture.ours)
    name = f"Simulated gateway ({link.scenario})" if (link := picture.link).scenario else f"Gateway at {link.url}"
    if picture.gateway:
        _show_side(name + ", as last seen" * picture.gateway.is_stale, picture.gateway)
    elif link.state in ("connecting", "connected"):
        screen.warn(f"The gateway has not answered in {GATEWAY_SECONDS} seconds.")


def search_for(**wanted: object) -> Search:
    try:
        return Search.model_validate({name: value for name, value in wanted.items() if value})
    except ValidationError as error:
        name, cause = error.errors()[0]["loc"][0], error.errors()[0]["msg"]
        raise UsageError(f"The words: {cause}." if name == "q" else f"--{name}: {cause}.") from error


def show_timeline(app: App, search: Search, *, follows: bool, as_json: bool) -> None:
    """A gateway's part is what a server has stored."""
    timeline = Cockpit(app).timeline
    stretch = timeline.find(search)
    if as_json:
        screen.print_json(stretch.model_dump(mode="json"))
        return
    _show_happenings(reversed(stretch.happenings))
    if not (stretch.happenings or follows):
        screen.note("Nothing in the timeline matches." if stretch.last_id else "Nothing has happened yet.")
    with suppress(KeyboardInterrupt):
        while follows:
            time.sleep(FOLLOW_SECONDS)
            news = search.model_copy(update={"after": stretch.last_id, "limit": 1000})
            pages = [stretch := timeline.find(news)]
            while pages[-1].has_more:
                pages.append(timeline.find(news.model_copy(update={"before": pages[-1].happenings[-1].id})))
            _show_happenings(reversed([each for page in pages for each in page.happenings]))


async def _picture(cockpit: Cockpit) -> Picture:
    # What the link hears in this moment is no history worth keeping.
    async with cockpit.link.running():
        with suppress(TimeoutError):
            async with asyncio.timeout(GATEWAY_SECONDS):
                while cockpit.link.state().state not in ("off", "down") and not cockpit.link.side():
                    await asyncio.sleep(0.05)
        return await cockpit.picture()


def _show_concern(concern: Concern) -> None:
    mark, style = _MARKS[concern.severity]
    facts = [
        concern.kind,
        "gateway" * (concern.origin != "tallyclaw" and concern.kind != "gateway"),
        concern.since and f"since {_when(concern.since)}",
    ]
    _line(f"{mark} {_one_line(concern.title)} ({', '.join(str(each) for each in facts if each)})", style)
    for line in concern.reason.splitlines():
        _line(f"    {line}")
    commands = [f"{each.label}: {each.command}" for each in concern.actions if each.command]
    for line in commands or [f"In the console: {', '.join(each.label for each in concern.actions)}"]:
        _line(f"    ↳ {line}", "dim")


def _show_side(name: str, side: Side) -> None:
    _line("")
    _line(name, "bold")
    for line in _summary(side):
        _line(f"  {_one_line(line)}")
    for section, cause in side.unavailable.items():
        _line(f"  {section.capitalize():<10}Unavailable. {_one_line(cause)}", "dim")


def _summary(side: Side) -> Iterator[str]:
    at_work = [each for each in side.tasks if each.status in ("queued", "running", "waiting")]
    sessions = [f"{each.status:<9} {each.title}" for each in side.sessions[:SESSIONS]]
    cost = side.cost
    sections = {
        "Agents": [", ".join(each.name + f" ({each.status})" * (each.status != "idle") for each in side.agents)],
        "Chats": [*sessions, f"and {len(side.sessions) - SESSIONS} more" * (len(side.sessions) > SESSIONS)],
        "Tasks": [f"{each.status:<9} {each.title}" for each in at_work],
        "Schedules": [
            f"{each.name}: {each.when}"
            + (f", next {_when(each.next_at)}" if each.next_at else "")
            + ", paused" * (not each.is_enabled)
            for each in side.schedules
        ],
        "Nodes": [", ".join(each.name + " (gone)" * (not each.is_connected) for each in side.nodes)],
        "Health": [", ".join(f"{'✓' if each.is_well else '✗'} {each.name}" for each in side.health)],
        "Cost": [
            f"${cost.today:,.2f} today, ${cost.last_30_days:,.2f} and {counted(cost.tokens, 'token')} in 30 days"
            + ", some at an unknown price" * cost.is_partial
        ]
        if cost
        else [],
    }
    for heading, lines in sections.items():
        for at, line in enumerate(filter(None, lines)):
            yield f"{heading * (not at):<10}{line}"


def _show_happenings(happenings: Iterable[Happening]) -> None:
    for each in happenings:
        mark, style = _MARKS[each.severity]
        who = "/".join(filter(None, ["" if each.origin == "tallyclaw" else each.origin, each.agent]))
        _line(f"{_when(each.at, '%H:%M:%S')} {mark} {_one_line(who)}  {each.title}", style)


def _when(moment: float, clock: str = "%H:%M") -> str:
    # A gateway may give any number as a time.
    with suppress(ValueError, OverflowError, OSError):
        then = datetime.fromtimestamp(moment)
        return then.strftime(clock if then.date() == date.today() else f"%Y-%m-%d {clock}")
    return "?"


def _one_line(text: str) -> str:
    return " ".join(text.splitlines())


def _line(text: str, style: str = "") -> None:
    screen.out().print(screen.plain(text, style), soft_wrap=True)
