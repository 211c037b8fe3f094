"""The one way to skills. The folders are the truth, and each look at them notes what was changed by hand."""

import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from filelock import FileLock

from tallyclaw.errors import Conflict, NotFound, UsageError
from tallyclaw.settings import Settings
from tallyclaw.skills import comparing
from tallyclaw.skills.folders import (
    SKILLS,
    library_names,
    library_skill,
    names_in,
    read_skill,
    set_aside,
    strays_in,
    write_files,
)
from tallyclaw.skills.skill import BrokenSkill, Skill
from tallyclaw.skills.standing import Standing, score_of
from tallyclaw.store.files import private_folder
from tallyclaw.store.home import OWNER, Records
from tallyclaw.store.skills import Holder, Origin, Use, Verdict, Version

MOST_SKILLS = 500


@dataclass(frozen=True)
class Listing:
    skills: list[Standing]
    """The owner's, and those of the library whose place none of them takes."""
    broken: list[BrokenSkill]


class Cabinet:
    """A guest's holds only the library, and cannot be changed. All of it blocks."""

    def __init__(self, settings: Settings, records: Records, clock: Callable[[], float] = time.time) -> None:
        self.folder = settings.home / SKILLS
        self._rates = settings.skills
        self._records = records
        self._rows = records.skills
        self._clock = clock
        self._is_the_owners = records.principal == OWNER
        self._lock = FileLock(private_folder(settings.home / "locks") / "skills", mode=0o600)

    def listing(self) -> Listing:
        with self._lock:
            mine, newest = self._my_names(), self._rows.newest()
            for gone in newest.keys() - {*mine}:
                self._note_removal(newest[gone])
            found = [self._read(self.folder / name, newest.get(name)) for name in mine[:MOST_SKILLS]]
        found += [BrokenSkill(name, f"there are more than {MOST_SKILLS} skills") for name in mine[MOST_SKILLS:]]
        found += strays_in(self.folder) if self._is_the_owners else []
        taken = {each.name for each in found if isinstance(each, Standing)}
        found += [self._of_the_library(name) for name in library_names() if name not in taken]
        return Listing(
            [each for each in found if isinstance(each, Standing)],
            [each for each in found if isinstance(each, BrokenSkill)],
        )

    def all(self) -> list[Standing]:
        return self.listing().skills

    def deleted(self) -> list[Standing]:
        mine = self._my_names()
        return [self._remembered(last) for name, last in self._rows.newest().items() if name not in mine]

    def library(self) -> list[Skill]:
        """Also those that were installed."""
        return [library_skill(name) for name in library_names()]

    def get(self, name: str) -> Standing:
        """The owner's, or else the library's, or else a deleted one. Raises `NotFound` or `BrokenSkill`."""
        with self._lock:
            last = self._rows.newest(name).get(name)
            if name in self._my_names():
                return _unless_broken(self._read(self.folder / name, last))
            last = last and self._note_removal(last)
        if name in library_names():
            return self._of_the_library(name)
        if last:
            return self._remembered(last)
        raise NotFound(f'There is no skill "{name}".')

    def is_taken(self, name: str) -> bool:
        """By any skill, even a broken or a deleted one."""
        names = (*self._my_names(), *library_names(), *self._rows.newest())
        return name.casefold() in map(str.casefold, names)

    def save(
        self,
        skill: Skill,
        reason: str,
        *,
        origin: Origin | None = None,
        is_draft: bool | None = None,
        replaces: Sequence[str] | None = None,
    ) -> Standing:
        """As a new skill or a new version. What is not given stays as it was; a new skill is the owner's, and active.

        Only a learned draft is tried before it is promoted. Those that a draft `replaces` are then deleted.
        """
        given = {"origin": origin, "is_draft": is_draft, "replaces": None if replaces is None else [*replaces]}
        changes: dict[str, Any] = {key: value for key, value in given.items() if value is not None}
        with self._changing(skill.name) as last:
            is_new = last is None or last.is_deleted
            if last and not is_new and last.files == skill.digests and replace(last, **changes) == last:
                return self._put(skill, None)
            fresh = self._fresh(skill, last, reason) if last is None or is_new else self._edited(skill, last, reason)
            if is_new and origin == "learned":
                changes["score"] = self._rates.start_score
            return self._put(skill, replace(fresh, **changes))

    def install(self, name: str) -> Standing:
        """Copies one of the library's into the owner's folder, where it takes that one's place."""
        if name not in library_names():
            raise NotFound(f'The library has no skill "{name}".')
        if name in self._my_names():
            raise Conflict(f'You have a skill "{name}" already.')
        return self.save(library_skill(name), "Installed from the library")

    def promote(self, name: str, reason: str = "Promoted") -> Standing:
        with self._changing(name):
            if not (last := self._live(name)).is_draft:
                raise Conflict(f'The skill "{name}" is no draft.')
            self._note(last, reason, is_draft=False, score=max(self._score(last), self._rates.start_score))
            for older in {*last.replaces} & {*self._my_names()} - {name}:
                self.delete(older, f"Replaced by {name}")
            return self.get(name)

    def pin(self, name: str, is_pinned: bool = True) -> Standing:
        with self._changing(name):
            if (last := self._live(name)).is_pinned != is_pinned:
                self._note(last, "Pinned" if is_pinned else "Unpinned", is_pinned=is_pinned)
            return self.get(name)

    def boost(self, name: str) -> Standing:
        with self._changing(name):
            last = self._live(name)
            raised = max(self._score(last) + self._rates.boost, self._rates.start_score)
            self._note(last, "Boosted", score=min(raised, 1.0))
            return self.get(name)

    def delete(self, name: str, reason: str = "Deleted") -> Path:
        """Returns where its folder went. One that was never whole has no version, and is only there."""
        with self._changing(name) as last:
            if name not in self._my_names():
                self._live(name)
            kept = set_aside(self.folder / name)
            if last and not last.is_deleted:
                self._note(last, reason, is_deleted=True)
            return kept

    def restore(self, name: str) -> Standing:
        with self._changing(name) as last:
            if last is None or not last.is_deleted:
                raise NotFound(f'There is no deleted skill "{name}".')
            score = max(last.score, self._rates.start_score)
            return self._put(self._skill(last), self._next(last, "Restored", is_deleted=False, score=score))

    def versions(self, name: str | None = None) -> list[Version]:
        """The oldest first. With no name, those of every skill."""
        with self._lock:
            if name is None:
                self.listing()
            elif not self._caught_up(name):
                self.get(name)
            return self._rows.versions(name)

    def diff(self, name: str, old: int, new: int) -> str:
        """What changed in its standing, and then a unified diff of its files."""
        before, after = self._version(name, old), self._version(name, new)
        files = comparing.changes_of_files(self._rows.contents(before), self._rows.contents(after))
        return "\n".join([*comparing.changes_of_standing(before, after), *files])

    def revert(self, name: str, number: int) -> Standing:
        """Makes a new version, with the files and the standing of an earlier one."""
        with self._changing(name) as last:
            old = self._version(name, number)
            assert last is not None
            if old.is_deleted:
                raise UsageError(f'In version {number}, "{name}" was deleted. Choose another.')
            new = self._edited(skill := self._skill(old), last, f"Reverted to version {number}")
            return self._put(skill, replace(old, number=new.number, at=new.at, reason=new.reason, written=new.written))

    def record_use(self, name: str, run_id: str, version: int, verdict: Verdict, steps_saved: int = 0) -> Standing:
        """Again for the same run, it only changes the verdict. It promotes a learned draft that has proved itself."""
        with self._changing(name):
            self._rows.record(Use(name, run_id, version, verdict, steps_saved, self._clock()))
            now = self.get(name)
            if now.state == "draft" and not now.awaits_review and now.net_successes >= self._rates.promote_after:
                return self.promote(name, f"Promoted after {now.net_successes} successes")
            return now

    def uses(self, name: str | None = None) -> list[Use]:
        """The oldest first. They outlive their chats."""
        return self._rows.uses(name)

    def choice(self, holder: Holder, holder_id: str) -> list[str] | None:
        """The names that a chat or a project has chosen. None is no choice, and allows all."""
        return self._rows.choice(holder, self._holder_id(holder, holder_id))

    def choose(self, holder: Holder, holder_id: str, names: Sequence[str] | None) -> None:
        if unknown := [name for name in names or () if name not in (*self._my_names(), *library_names())]:
            raise NotFound(f'There is no skill "{unknown[0]}".')
        self._rows.choose(holder, self._holder_id(holder, holder_id), None if names is None else sorted({*names}))

    def usable(self, chat_id: str, among: Sequence[Standing] | None = None) -> list[Standing]:
        """What both the chat and its project allow. Dormant ones are included, since only a use revives them."""
        project_id = self._records.chats.get(chat_id).project_id
        choices = [self._rows.choice("chat", chat_id), self._rows.choice("project", project_id or "")]
        return [
            each
            for each in (self.all() if among is None else among)
            if not each.awaits_review
            and all(chosen is None or not {each.name, *each.replaces}.isdisjoint(chosen) for chosen in choices)
        ]

    def _my_names(self) -> list[str]:
        return names_in(self.folder) if self._is_the_owners else []

    def _holder_id(self, holder: Holder, given: str) -> str:
        return (self._records.chats.get(given) if holder == "chat" else self._records.projects.get(given)).id

    @contextmanager
    def _changing(self, name: str) -> Iterator[Version | None]:
        if not self._is_the_owners:
            raise UsageError("Only the owner can change skills.")
        with self._lock:
            yield self._caught_up(name)

    def _caught_up(self, name: str) -> Version | None:
        """The newest version, once any change by hand is one."""
        last = self._rows.newest(name).get(name)
        if name not in self._my_names():
            return last and self._note_removal(last)
        self._read(self.folder / name, last)
        return self._rows.newest(name).get(name)

    def _of_the_library(self, name: str) -> Standing:
        return self._standing(library_skill(name), Version(name, 0, 0, "", {}, 0, "library", 1.0))

    def _read(self, folder: Path, last: Version | None) -> Standing | BrokenSkill:
        try:
            skill = read_skill(folder)
        except BrokenSkill as fault:
            return fault
        if last and last.files == skill.digests:
            if last.is_deleted:
                last = self._note(last, "Put back by hand", is_deleted=False)
            return self._standing(skill, last)
        if last and not last.is_deleted:
            version = self._edited(skill, last, "Edited by hand")
        else:
            version = self._fresh(skill, last, "Added by hand")
        self._rows.add(version, skill.files)
        return self._standing(skill, version)

    def _put(self, skill: Skill, version: Version | None) -> Standing:
        folder, others = self.folder / skill.name, [each for each in self._my_names() if each != skill.name]
        if skill.name.casefold() in map(str.casefold, others):
            raise Conflict(f'You have a skill whose name differs from "{skill.name}" only in capitals.')
        if len(others) >= MOST_SKILLS:
            raise Conflict(f"You have {MOST_SKILLS} skills, which is the most. Delete one first.")
        try:
            before = read_skill(folder).files
        except BrokenSkill:
            before = {}
            set_aside(folder)
        # The row goes first, so that no crash can leave an import looking like the owner's own work.
        if version:
            self._rows.add(version, skill.files)
        write_files(folder, skill.files, before)
        return self.get(skill.name)

    def _live(self, name: str) -> Version:
        standing = self.get(name)
        if standing.origin == "library":
            raise Conflict(f'"{name}" is the library\'s, which never changes. Install it first.')
        if standing.state == "deleted":
            raise Conflict(f'The skill "{name}" is deleted. Restore it first.')
        return self._rows.newest(name)[name]

    def _version(self, name: str, number: int) -> Version:
        if found := [each for each in self.versions(name) if each.number == number]:
            return found[0]
        raise NotFound(f'The skill "{name}" has no version {number}.')

    def _fresh(self, skill: Skill, last: Version | None, reason: str) -> Version:
        number = last.number + 1 if last else 1
        return Version(skill.name, number, self._clock(), reason, skill.digests, number, "mine", 1.0)

    def _edited(self, skill: Skill, last: Version, reason: str) -> Version:
        written = last.written if last.files == skill.digests else last.number + 1
        score = max(self._score(last), self._rates.start_score)
        return self._next(last, reason, files=skill.digests, written=written, score=score)

    def _next(self, last: Version, reason: str, **changes: Any) -> Version:
        carried = replace(last, number=last.number + 1, at=self._clock(), reason=reason, score=self._score(last))
        return replace(carried, **changes)

    def _note(self, last: Version, reason: str, **changes: Any) -> Version:
        self._rows.add(version := self._next(last, reason, **changes), {})
        return version

    def _note_removal(self, last: Version) -> Version:
        return last if last.is_deleted else self._note(last, "Removed by hand", is_deleted=True)

    def _score(self, last: Version) -> float:
        return score_of(last, self._rows.uses(last.name), self._rates, self._clock())

    def _skill(self, version: Version) -> Skill:
        return Skill.of(self._rows.contents(version), version.name)

    def _remembered(self, last: Version) -> Standing:
        return self._standing(self._skill(last), replace(last, is_deleted=True))

    def _standing(self, skill: Skill, version: Version) -> Standing:
        return Standing.of(skill, version, self._rows.uses(skill.name), self._rates, self._clock())


def _unless_broken(found: Standing | BrokenSkill) -> Standing:
    if isinstance(found, BrokenSkill):
        raise found
    return found
