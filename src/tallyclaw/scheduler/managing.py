"""Adding and editing an autopilot, with all the checks that need its sources. These block."""

from tallyclaw.app import App
from tallyclaw.autopilots.definition import Ask, Definition, FileChange, UseSkill
from tallyclaw.autopilots.register import Register
from tallyclaw.autopilots.standing import Autopilot
from tallyclaw.errors import UsageError
from tallyclaw.scheduler import work
from tallyclaw.scheduler.watching import digest_of, has_changed_since
from tallyclaw.sources.finding import Source

_WATCHING = {"trigger", "scope", "project_id", "work"}


def add(app: App, definition: Definition) -> Autopilot:
    register = Register(app.records)
    definition = register.checked(_without_secrets(app, definition))
    kept = work.prepare(app, definition)
    files = _watched(app, definition, kept)
    with app.records.transaction():
        return _with_its_copies(register, register.add(definition), kept, files)


def edit(app: App, autopilot: Autopilot, definition: Definition) -> Autopilot:
    if not app.is_the_owners:
        raise UsageError(f'"{autopilot.name}" is a guest\'s. You can pause it or delete it, but not edit it.')
    register = Register(app.records)
    definition = register.checked(_without_secrets(app, definition), autopilot.id)
    if autopilot.state.is_prepared:
        before = work.Kept(*app.records.autopilots.get(autopilot.id))
        kept = work.prepare(app, definition, autopilot.definition, before)
    else:
        kept = work.prepare(app, definition)
    files = _watched(app, definition, kept)
    # A change that has not started a firing yet must outlast a new name.
    if definition.model_dump(include=_WATCHING) == autopilot.definition.model_dump(include=_WATCHING):
        files = register.get(autopilot.id).state.files
    with app.records.transaction():
        return _with_its_copies(register, register.edit(autopilot.id, definition), kept, files)


def prepare(app: App, autopilot: Autopilot) -> Autopilot:
    """For one that a chat made, which cannot do this itself."""
    kept = work.prepare(app, autopilot.definition)
    files, register = _watched(app, autopilot.definition, kept), Register(app.records)
    # No server may have been running since it was made.
    if files and has_changed_since(
        work.watched_files(app, autopilot.definition, kept.original), autopilot.state.created_at
    ):
        files = None
    with app.records.transaction():
        if (now := register.get(autopilot.id)).state.is_prepared:
            return now
        return _with_its_copies(register, now, kept, files)


def renew(app: App, autopilot: Autopilot, sources: list[Source]) -> None:
    """With newer uploads in the place of older ones. To one that watches its files, that is a change."""
    register, before = Register(app.records), autopilot.definition
    definition = before.model_copy(update={"scope": tuple(each.stored() for each in sources)})
    kept = work.prepare(app, definition, before, work.Kept(*app.records.autopilots.get(autopilot.id)))
    with app.records.transaction():
        edited = register.edit(autopilot.id, definition)
        _with_its_copies(register, edited, kept, edited.state.files)


def _without_secrets(app: App, definition: Definition) -> Definition:
    changes: dict[str, object] = {}
    match given := definition.work:
        case Ask():
            changes["prompt"] = app.checked_question(given.prompt)
        case UseSkill():
            changes["arguments"] = {name: app.redacted(value) for name, value in given.arguments.items()}
    return definition.model_copy(update={"work": given.model_copy(update=changes)})


def _watched(app: App, definition: Definition, kept: work.Kept) -> str | None:
    if not isinstance(definition.trigger, FileChange):
        return None
    if all(source.is_live for source in work.sources_of(app, definition, kept.original)):
        raise UsageError("It has no file to watch. Give it a file, a folder or a glob, or else a schedule.")
    return digest_of(work.watched_files(app, definition, kept.original))


def _with_its_copies(register: Register, autopilot: Autopilot, kept: work.Kept, files: str | None) -> Autopilot:
    register.records.autopilots.keep(autopilot.id, kept.original, kept.seen)
    return register.change(autopilot.id, is_prepared=True, files=files)
