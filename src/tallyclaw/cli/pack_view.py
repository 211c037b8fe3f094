"""Packs in a terminal, and the reading of a draft before it is promoted."""

import asyncio
import shlex
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path

from tallyclaw.app import App
from tallyclaw.cli import screen
from tallyclaw.errors import UsageError
from tallyclaw.skills.packs.characters import revealed
from tallyclaw.skills.packs.exporting import chosen_skills, write_pack
from tallyclaw.skills.packs.importing import import_from
from tallyclaw.skills.packs.reviewing import shown_files
from tallyclaw.skills.packs.scan import Flag, scan
from tallyclaw.skills.skill import Skill
from tallyclaw.wording import counted, listed


def export_pack(app: App, names: Sequence[str], least_score: float, out: Path, *, as_json: bool) -> None:
    if out.suffix.lower() != ".zip":
        raise UsageError("A pack is a zip, so its name must end in .zip.")
    skills = chosen_skills(app.cabinet(), names, least_score)
    checksum, packed = write_pack(skills, out), [skill.name for skill in skills]
    if as_json:
        screen.print_json({"file": str(out), "sha256": checksum, "skills": packed})
    else:
        screen.note(f"Packed {listed(packed, 20)}.")
        print(f"{checksum}  {out}")


def import_pack(app: App, source: str, sha256: str, *, as_json: bool) -> None:
    imported = asyncio.run(import_from(source, app.cabinet(), app.settings, sha256))
    scanned = {each.name: scan(each.skill.files) for each in imported.drafts}
    if as_json:
        drafts = [{"name": name, "flags": [*map(asdict, flags)]} for name, flags in scanned.items()]
        screen.print_json({"drafts": drafts, "notes": imported.notes})
        return
    for note in imported.notes:
        screen.note(revealed(note))
    for name, flags in scanned.items():
        warnings = [flag for flag in flags if flag.is_warning]
        screen.out().print(screen.plain(f"{name}: a draft, with {counted(len(warnings), 'warning')}"))
        _show_flags(warnings)
    if scanned:
        name = shlex.quote(next(iter(scanned))) if len(scanned) == 1 else "NAME"
        screen.note(f"No model sees a draft until you have read it: tallyclaw skills promote {name}")


def show_whole(skill: Skill) -> None:
    """Each line has its number in front, so that none can pass for a heading or a verdict of ours."""
    for file in shown_files(skill):
        screen.out().print(screen.plain(f"{revealed(file.path)} ({counted(file.size, 'byte')})", "bold"))
        lines = [] if file.text is None else (file.revealed or file.text).removesuffix("\n").split("\n")
        print(*(screen.spelled(f"{number:5} | {line}\n") for number, line in enumerate(lines, 1)), sep="", flush=True)
    _show_flags(flags := scan(skill.files))
    if not any(flag.is_warning for flag in flags):
        screen.note("The scan has no warning. It knows only common tricks, so judge by what you read.")


def _show_flags(flags: Sequence[Flag]) -> None:
    for flag in flags:
        place = f"{flag.file}:{flag.line}" if flag.line else flag.file
        (screen.warn if flag.is_warning else screen.note)(revealed(f"{place}: {flag.reason}."))
