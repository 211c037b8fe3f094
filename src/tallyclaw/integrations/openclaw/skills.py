"""Copying the owner's skills to OpenClaw's folder. What was written or edited there stays as it is."""

import json
import os
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from hashlib import sha256
from pathlib import Path

from filelock import FileLock

from tallyclaw.integrations.openclaw.runtime import host_of
from tallyclaw.settings import Settings
from tallyclaw.skills.cabinet import Cabinet
from tallyclaw.skills.folders import names_in, read_files, write_files
from tallyclaw.skills.skill import BrokenSkill, Skill
from tallyclaw.store.files import private_folder, sha256_of_json, written_whole
from tallyclaw.threads import in_thread

LEDGER = ".tallyclaw.json"
"""The digest of each skill as we last wrote it."""


@dataclass(frozen=True)
class Synced:
    folder: str
    added: list[str] = field(default_factory=list)
    updated: list[str] = field(default_factory=list)
    removed: list[str] = field(default_factory=list)
    kept: list[str] = field(default_factory=list)
    """They differ from ours, and not by our hand."""


async def sync_skills(cabinet: Cabinet, settings: Settings) -> Synced:
    """As in an export, drafts stay here. So does the library, whose skills need our kernel."""
    skills = [each.skill for each in await in_thread(cabinet.all) if each.origin != "library" and not each.is_draft]
    return await in_thread(sync_to, await host_of(settings).skills_folder(), skills)


def sync_to(shelf: Path, skills: Sequence[Skill]) -> Synced:
    synced, ours = Synced(str(shelf)), {skill.name: skill.files for skill in skills}
    with FileLock(private_folder(shelf) / f"{LEDGER}.lock", mode=0o600):
        written = _ledger_of(shelf)
        for name in sorted({*ours, *written.keys() & {*names_in(shelf)}}):
            wanted, there = ours.get(name, {}), _files_in(shelf / name)
            if there is None or (there and there != wanted and _digest(there) != written.get(name)):
                synced.kept.append(name)
                continue
            if there != wanted:
                write_files(shelf / name, wanted, there)
                (synced.removed if not wanted else synced.updated if there else synced.added).append(name)
            if not wanted:
                with suppress(OSError):
                    (shelf / name).rmdir()
            # After each, so that a sync which is cut short does not take its own work for an edit.
            written[name] = _digest(wanted)
            with written_whole(shelf / LEDGER) as draft:
                draft.write_text(json.dumps(written))
    return synced


def _ledger_of(shelf: Path) -> dict[str, str]:
    with suppress(OSError, ValueError, TypeError):
        return {**json.loads((shelf / LEDGER).read_bytes())}
    return {}


def _files_in(folder: Path) -> dict[str, bytes] | None:
    """None for what we cannot have written, such as a link."""
    if not os.path.lexists(folder):
        return {}
    with suppress(BrokenSkill):
        files, left_out = read_files(folder)
        return None if left_out or folder.is_symlink() else files
    return None


def _digest(files: Mapping[str, bytes]) -> str:
    return sha256_of_json({path: sha256(content).hexdigest() for path, content in files.items()})
