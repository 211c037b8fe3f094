"""Skills in a terminal."""

import re
import time
from dataclasses import asdict
from typing import Any

from tallyclaw.cli import screen
from tallyclaw.cli.grids import show_rows
from tallyclaw.errors import UsageError
from tallyclaw.query.tables import Column
from tallyclaw.skills.cabinet import Cabinet
from tallyclaw.skills.calling import tool_name
from tallyclaw.skills.growth import growth
from tallyclaw.skills.packs.characters import revealed
from tallyclaw.skills.standing import Standing
from tallyclaw.wording import counted

_COLOURS = {"+": "green", "-": "red", "@": "cyan"}


def show_skills(cabinet: Cabinet, *, as_json: bool) -> None:
    listing, deleted, days = cabinet.listing(), cabinet.deleted(), growth(cabinet)
    if as_json:
        screen.print_json(
            {
                "skills": [*map(_fields, listing.skills)],
                "deleted": [*map(_fields, deleted)],
                "broken": [{"name": each.name, "cause": each.cause} for each in listing.broken],
                "growth": [asdict(each) | {"day": each.day.isoformat()} for each in days],
            }
        )
        return
    rows = [
        (each.name, each.origin, _state(each), f"{each.score:.2f}", str(each.uses), _gist(each))
        for each in listing.skills
    ]
    columns = [Column(name, "VARCHAR") for name in ("name", "origin", "state", "score", "uses", "description")]
    show_rows(columns, rows, len(rows), wraps_last=True)
    for fault in listing.broken:
        screen.warn(str(fault))
    if deleted:
        screen.note(f"Deleted, and can be restored: {', '.join(each.name for each in deleted)}.")
    for today in (each for each in days[-1:] if each.skills):
        subjects, steps = counted(len(today.subjects), "subject"), counted(today.steps_saved, "step")
        screen.note(f"Yours cover {subjects}, and have saved {steps}.")
    screen.note(f"To add one, put its folder in {cabinet.folder}")


def show_skill(cabinet: Cabinet, name: str, *, as_json: bool) -> None:
    skill = (standing := cabinet.get(name)).skill
    versions = [] if standing.origin == "library" else cabinet.versions(name)
    if as_json:
        history = [{"number": each.number, "at": each.at, "reason": each.reason} for each in versions]
        screen.print_json(_fields(standing) | {"body": skill.body, "files": [*skill.files], "versions": history})
        return
    facts = {"Triggers": "; ".join(skill.triggers), "Files": ", ".join(skill.files), "Tool": _tool(standing)}
    lines = [skill.description, *(f"{label}: {fact}" for label, fact in facts.items() if fact), "", skill.body, ""]
    screen.out().print(screen.plain(summary_of(standing), "bold"))
    screen.out().print(screen.plain(revealed("\n".join(lines))), soft_wrap=True)
    for each in versions:
        when = time.strftime("%Y-%m-%d %H:%M", time.localtime(each.at))
        screen.out().print(screen.plain(f"Version {each.number} · {when} · {each.reason}", "dim"))
    for warning in skill.warnings:
        screen.warn(warning)


def show_diff(cabinet: Cabinet, name: str, old: int | None, new: int | None) -> None:
    if len(versions := cabinet.versions(name)) < 2:
        raise UsageError(f'The skill "{name}" has never been changed.')
    new = versions[-1].number if new is None else new
    for line in (cabinet.diff(name, new - 1 if old is None else old, new) or "They are the same.").split("\n"):
        screen.out().print(screen.plain(revealed(line), _COLOURS.get(line[:1], "")), soft_wrap=True)


def summary_of(standing: Standing) -> str:
    own = [f"score {standing.score:.2f}", f"version {standing.version}"] * (standing.origin != "library")
    record = f"{standing.successes} of {counted(standing.uses, 'use')} worked" if standing.uses else "never used"
    return " · ".join([standing.name, standing.origin, _state(standing), *own, record])


def _state(standing: Standing) -> str:
    return standing.state + ", pinned" * standing.is_pinned


def _gist(standing: Standing) -> str:
    """The first sentence. The rest tells a model when to use it."""
    return revealed(re.split(r"(?<=[a-z)]\.) (?=[A-Z])|(?<=。)", standing.skill.description)[0])


def _tool(standing: Standing) -> str | None:
    return tool_name(standing.name) if standing.skill.tool else None


def _fields(standing: Standing) -> dict[str, Any]:
    skill = standing.skill
    facts = ("origin", "state", "version", "score", "is_pinned", "uses", "successes", "steps_saved", "last_used")
    return {
        "name": skill.name,
        "description": skill.description,
        "triggers": skill.triggers,
        "tool": _tool(standing),
        "warnings": skill.warnings,
        **{fact: getattr(standing, fact) for fact in facts},
    }
