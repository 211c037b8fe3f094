"""Finds the skills in a file, a folder or a zip. Nothing is written, so no path in one can lead anywhere."""

import os
import re
import stat
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path, PurePosixPath
from zipfile import ZIP_DEFLATED, ZIP_STORED, ZipFile, ZipInfo

from tallyclaw.errors import NotFound, UsageError
from tallyclaw.skills.folders import SET_ASIDE, read_files
from tallyclaw.skills.packs.checksums import CHECKSUMS_FILE, LARGEST_LIST, check_contents
from tallyclaw.skills.skill import SKILL_FILE, BrokenSkill, Skill, check_size, is_litter
from tallyclaw.sources.archives import open_zip
from tallyclaw.sources.reading import Unreadable
from tallyclaw.threads import checkpoint
from tallyclaw.wording import quoted

LARGEST_PACK = 100 * 1024**2
MOST_ENTRIES = 20_000
# Other hidden folders are searched, since agents keep skills in such as .claude/skills.
_NOT_SEARCHED = {".git", ".venv", "node_modules", "__MACOSX", SET_ASIDE}
_NEIGHBOUR = re.compile(r"(?<![\w/])(?:scripts|references|assets|templates|examples)/[\w./-]{0,80}\w")

Files = tuple[dict[str, bytes], list[str]]
"""By their paths, and the paths that are no plain files."""


@dataclass
class Unpacked:
    skills: list[Skill] = field(default_factory=list)
    broken: list[BrokenSkill] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)


def unpack(path: Path, title: str) -> Unpacked:
    """`title` is the name that its owner knows it by. A file's kind is told by its content."""
    try:
        found = _from_folder(path, title) if path.is_dir() else _from_file(path, title)
    except FileNotFoundError as error:
        raise NotFound(f"There is no file or folder {quoted(str(path), 200)}.") from error
    except OSError as error:
        raise UsageError(f"{quoted(title)} cannot be read: {error.strerror or error}.") from error
    except (Unreadable, ValueError) as error:
        raise UsageError(f"{quoted(title)} cannot be read: {error}.") from error
    if not found.skills:
        raise found.broken[0] if found.broken else NotFound(f"{quoted(title)} holds no {SKILL_FILE}.")
    return found


def check_total(files: int, size: int) -> None:
    if files >= MOST_ENTRIES or size > LARGEST_PACK:
        raise UsageError(
            f"A pack, a zip or a folder of skills may hold {MOST_ENTRIES:,} files and {LARGEST_PACK // 1024**2} MB. "
            "Take fewer skills at a time."
        )


def _from_file(path: Path, title: str) -> Unpacked:
    if not stat.S_ISREG((facts := path.stat()).st_mode):
        raise Unreadable("it is no plain file")
    check_total(1, facts.st_size)
    with path.open("rb") as file:
        start = file.read(200)
    if start.startswith(b"PK"):
        with open_zip(path) as archive:
            return _from_zip(archive, title)
    if start.lstrip().lower().startswith((b"<!doctype html", b"<html")):
        raise Unreadable(f"it is a web page. Give the raw {SKILL_FILE}, or a zip")
    if b"---" not in start.replace(b"\0", b""):
        raise Unreadable(f'it is neither a zip nor a {SKILL_FILE}, which begins with a line of "---"')
    check_size(title, [facts.st_size])
    found = _gathered({Path(title).stem: lambda: ({SKILL_FILE: path.read_bytes()}, [])}, None)
    if found.skills and (named := _NEIGHBOUR.search(found.skills[0].body)):
        found.notes.append(f"It names {quoted(named[0])}, which one file does not bring. Import its folder, or a zip.")
    return found


def _from_folder(folder: Path, title: str) -> Unpacked:
    roots, entries = [], 0
    for place, folders, files in os.walk(folder):
        checkpoint()
        check_total(entries := entries + len(folders) + len(files), 0)
        if SKILL_FILE in files:
            roots.append(Path(place))
        folders[:] = [] if SKILL_FILE in files else sorted({*folders} - _NOT_SEARCHED)
    checksums = None
    if roots and (listed := roots[0].parent / CHECKSUMS_FILE).is_file() and roots != [folder]:
        with listed.open("rb") as file:
            checksums = file.read(LARGEST_LIST)
    return _gathered({(title if root == folder else str(root)): partial(read_files, root) for root in roots}, checksums)


def _from_zip(archive: ZipFile, title: str) -> Unpacked:
    check_total(len(archive.infolist()) - 1, 0)
    # Windows PowerShell writes its own separator.
    named = {each.filename.replace("\\", "/"): each for each in archive.infolist()}
    members = {_inside(name): each for name, each in named.items() if not name.endswith("/")}
    members = {path: each for path, each in members.items() if _NOT_SEARCHED.isdisjoint(path.parts)}
    readers = {
        (str(root) if root.name else Path(title).stem): partial(_read_members, archive, root.name or title, files)
        for root, files in _by_skill(members).items()
    }
    listed = [each for path, each in members.items() if path.name == CHECKSUMS_FILE and len(path.parts) <= 2]
    is_a_pack = listed and PurePosixPath(SKILL_FILE) not in members
    return _gathered(readers, _read(archive, listed[0], LARGEST_LIST) if is_a_pack else None)


def _inside(name: str) -> PurePosixPath:
    if (path := PurePosixPath(name)).is_absolute() or ".." in path.parts:
        raise Unreadable(f"its path {quoted(name)} leads out of it")
    if len(name) > 500:
        raise Unreadable(f"its path {quoted(name)} is longer than 500 characters")
    return path


def _by_skill(members: Mapping[PurePosixPath, ZipInfo]) -> dict[PurePosixPath, dict[str, ZipInfo]]:
    """A SKILL.md inside a skill's folder is only one of that skill's files."""
    roots = {path.parent.parts for path in members if path.name == SKILL_FILE}
    skills: dict[PurePosixPath, dict[str, ZipInfo]] = {}
    for path, member in sorted(members.items()):
        depth = next((depth for depth in range(len(path.parts)) if path.parts[:depth] in roots), None)
        if depth is not None and not any(map(is_litter, path.parts[depth:])):
            skills.setdefault(PurePosixPath(*path.parts[:depth]), {})["/".join(path.parts[depth:])] = member
    return skills


def _read_members(archive: ZipFile, name: str, members: Mapping[str, ZipInfo]) -> Files:
    check_size(name, [each.file_size for each in members.values()])
    links = [path for path, each in members.items() if stat.S_ISLNK(each.external_attr >> 16)]
    return {path: _read(archive, each, each.file_size) for path, each in members.items() if path not in links}, links


def _read(archive: ZipFile, member: ZipInfo, most: int) -> bytes:
    # The other methods unpack all that there is, whatever size is asked for.
    if member.compress_type not in (ZIP_STORED, ZIP_DEFLATED):
        raise Unreadable("it is packed by an unusual method. Unpack it, and import the folder")
    with archive.open(member) as file:
        return file.read(most + 1)


def _gathered(readers: Mapping[str, Callable[[], Files]], checksums: bytes | None) -> Unpacked:
    found, size = Unpacked(), 0
    for place, read in readers.items():
        checkpoint()
        try:
            files, left_out = read()
            check_total(0, size := size + sum(map(len, files.values())))
            found.skills.append(skill := _named(files, Path(place).name, keeps_folder_name=checksums is not None))
            found.notes += _left_out(skill, left_out)
        except BrokenSkill as fault:
            found.broken.append(fault)
    if checksums is not None and readers:
        if found.broken:
            raise found.broken[0]
        check_contents(found.skills, checksums)
    return found


def _named(files: Mapping[str, bytes], folder: str, *, keeps_folder_name: bool) -> Skill:
    """Its own name goes first, since a download's folder is called such as `skills-main`."""
    try:
        return Skill.of(files, folder if keeps_folder_name else None)
    except BrokenSkill:
        return Skill.of(files, folder)


def _left_out(skill: Skill, paths: Iterable[str]) -> Iterator[str]:
    return (f"{quoted(f'{skill.name}/{path}')} is left out: it is a link, or no plain file." for path in paths)
