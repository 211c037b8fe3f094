"""What an autopilot does when it fires, and what it must keep to be able to. Every function here blocks."""

import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path, PurePath
from typing import NamedTuple

from tallyclaw.app import App
from tallyclaw.autopilots.definition import Ask, Definition, OnThreshold, Replay, UseSkill
from tallyclaw.autopilots.figures import Figures, figures_of, figures_of_report
from tallyclaw.autopilots.original import OwnCopy, place_of
from tallyclaw.autopilots.seen import Seen, uses_of
from tallyclaw.autopilots.supply import Use, facts_of, kinds_of
from tallyclaw.autopilots.thresholds import watched_by
from tallyclaw.charts.events import ChartMade
from tallyclaw.cleaning.again import not_given
from tallyclaw.errors import NotFound, SourceError, TallyclawError, UsageError
from tallyclaw.evidence.record import Evidence
from tallyclaw.learning import PROCEDURE_FILE
from tallyclaw.learning.orders import Order
from tallyclaw.procedures import question_for
from tallyclaw.query.catalog import Catalog
from tallyclaw.replay.sources import sources_for
from tallyclaw.replays import Original, original_of
from tallyclaw.scheduler.folders import check_folders, is_a_delivery
from tallyclaw.skills.kit import why_withheld
from tallyclaw.sources.finding import Source, find_files
from tallyclaw.store.chats import Modes
from tallyclaw.store.projects import Project
from tallyclaw.teams.giving import Charge
from tallyclaw.wishes import Wishes

LARGEST_FILES = 20 * 1024**2
"""In all, of the workspace's files that a replay's Python names."""


class Kept(NamedTuple):
    original: str | None
    seen: str | None


@dataclass(frozen=True)
class Job:
    question: str
    scope: list[Source]
    project: Project | None
    wishes: Wishes


def prepare(
    app: App, definition: Definition, before: Definition | None = None, kept: Sequence[str | None] | None = None
) -> Kept:
    """Says now what would otherwise fail at night. An edit opens no data unless it changes what is read."""
    original, stored = kept if before and kept and before.work == definition.work else (None, None)
    seen, work = Seen.of(stored), definition.work
    reads_the_same = bool(before and stored and _reading(before) == _reading(definition))
    if not reads_the_same:
        seen = Seen(told=seen.told, untold=seen.untold)
    if not isinstance(work, Replay):
        _check(app, definition, opens_data=not reads_the_same)
    elif original is None:
        original, seen = _copied(app, definition, work)
    elif not reads_the_same:
        original = _with_sources(app, OwnCopy.model_validate_json(original), definition).model_dump_json()
    is_new = not (before and stored and before.condition == definition.condition)
    if isinstance(definition.condition, OnThreshold) and is_new and isinstance(work, Replay) and seen.latest:
        watched_by(definition.condition, seen.latest)
    check_folders(app, definition, sources := sources_of(app, definition, original))
    if definition.stale_after_hours and not seen.tables:
        seen = _with_every_file(app, seen, sources)
    return Kept(original, seen.model_dump_json())


def sources_of(app: App, definition: Definition, original: str | None) -> list[Source]:
    if original and isinstance(definition.work, Replay):
        return OwnCopy.model_validate_json(original).sources
    given = [*map(Source.restored, definition.scope)]
    return given if isinstance(definition.work, Replay) else app.scope_of(None, given, _project(app, definition))


def watched_files(app: App, definition: Definition, original: str | None) -> list[Path]:
    """With the logs in which SQLite and DuckDB keep their newest rows, and without what any autopilot delivered."""
    files: list[Path] = []
    for source in sources_of(app, definition, original):
        with suppress(SourceError, OSError):
            files += (each for each in find_files(source) if not is_a_delivery(each))
    logs = (each.with_name(each.name + suffix) for each in files for suffix in ("-wal", ".wal"))
    return [*dict.fromkeys([*files, *filter(_has_content, logs)])]


def job_for(app: App, autopilot_id: str, definition: Definition, original: str | None) -> Job:
    """It opens no data."""
    scope = sources_of(app, definition, original)
    match definition.work:
        case Replay() if original:
            return Job(OwnCopy.model_validate_json(original).title, scope, None, Wishes(replay=autopilot_id))
        case Replay():
            raise UsageError("The autopilot has no copy of what it replays.")
        case UseSkill() as work:
            return Job(_order_for(app, work), scope, _project(app, definition), Wishes())
        case Ask() as work:
            modes = {name: value for name, value in (("agent", work.agent), ("team", work.team)) if value}
            return Job(work.prompt, scope, _project(app, definition), Wishes(modes=modes))


def figures_in(app: App, named: str) -> dict[str, float]:
    """Those of an answer or a report that a threshold can watch, by their labels."""
    original = _original(app, named)
    if not original.chat_id:
        return {}
    return _first_figures(app, original, named, app.evidence(app.catalog([]), original.chat_id)).by_label()


def _with_every_file(app: App, seen: Seen, sources: Sequence[Source]) -> Seen:
    """Until a firing has shown which tables it uses. If they never changed again, there might be no firing."""
    catalog, now = _opened(app, [each for each in sources if not each.is_live]), time.time()
    tables = facts_of(catalog, {each.name: Use() for each in catalog.tables}, {}, now, now)
    return seen.model_copy(update={"tables": tables, "looked_at": now})


def _reading(definition: Definition) -> object:
    return definition.scope, definition.project_id


def _project(app: App, definition: Definition) -> Project | None:
    return app.records.projects.get(definition.project_id) if definition.project_id else None


def _check(app: App, definition: Definition, *, opens_data: bool) -> None:
    job, work = job_for(app, "", definition, None), definition.work
    Charge.of(Modes(**job.wishes.modes), app.checked_question(job.question), app.roster())
    if opens_data:
        _opened(app, job.scope)
        if isinstance(work, UseSkill) and PROCEDURE_FILE in app.cabinet().get(work.name).skill.files:
            question_for(app, work.name, work.arguments, job.scope)


def _opened(app: App, sources: Sequence[Source]) -> Catalog:
    try:
        return app.catalog(sources)
    except SourceError as error:
        raise UsageError(str(error)) from error


def _order_for(app: App, work: UseSkill) -> str:
    """The same words run a procedure with no model, and ask a model for any other skill."""
    standing = app.cabinet().get(work.name)
    if standing.state == "deleted":
        raise NotFound(f'The skill "{standing.name}" is deleted. Restore it first.')
    if standing.awaits_review:
        raise UsageError(why_withheld(standing))
    return str(Order(standing.name, work.arguments))


def _original(app: App, named: str) -> Original:
    if not app.is_the_owners and not app.records.runs.find(named):
        # Any other name would be tried as a path.
        app.records.ledger.chat_of(named)
    return original_of(app, named)


def _copied(app: App, definition: Definition, work: Replay) -> tuple[str, Seen]:
    """With the original's own figures, which the first firing is compared with."""
    original = _original(app, work.of)
    if not original.recipe.tables:
        raise UsageError("That answer read no table, so a replay would never have anything new to say.")
    steps = {step.id for step in original.recipe.steps}
    charts = [] if original.report else [each.chart for each in app.records.events.of_run(work.of, ChartMade)]
    copy = OwnCopy(
        title=(original.report.title.text if original.report else original.question).strip() or definition.name,
        recipe=original.recipe,
        report=original.report,
        charts=tuple(each for each in charts if each.result_id in steps),
        former_scope=tuple(each.stored() for each in original.scope),
        cleanings=original.cleanings,
    )
    copy = _with_sources(app, _with_workspace(app, copy, original.chat_id), definition)
    if not original.chat_id:
        return copy.model_dump_json(), Seen()
    made = {each.name for each in not_given(copy.cleanings, copy.sources)}
    cleaned = [each for each in original.scope if each.name in made]
    evidence, now = app.evidence(copy.catalog(app.library, cleaned), original.chat_id), time.time()
    tables = facts_of(evidence.catalog, uses_of([*steps], evidence), {}, now, now)
    for name, read in copy.recipe.tables.items():
        table = evidence.catalog.by_name[name]
        if read.columns and read.columns != table.columns and not table.parts:
            tables[name] = tables[name].model_copy(update={"columns": kinds_of(read.columns)})
    figures = _first_figures(app, original, work.of, evidence)
    return copy.model_dump_json(), Seen(told=figures, tables=tables, looked_at=now)


def _first_figures(app: App, original: Original, named: str, evidence: Evidence) -> Figures:
    passages, report = original.recipe.passages, original.report
    if report:
        return figures_of_report(report, evidence, report.at)
    return figures_of(passages, passages[0].result_ids, evidence, app.records.runs.get(named).created_at)


def _with_sources(app: App, copy: OwnCopy, definition: Definition) -> OwnCopy:
    """Only those that it needs, so that nothing else can break it."""
    given, former = ([*map(Source.restored, each)] for each in (definition.scope, copy.former_scope))
    # The chat's own cleaned table would never change, so it stands for the raw one.
    given = [each for each in given if each not in former or all(each.name != made.name for made in copy.cleanings)]
    needed = copy.needs(given)
    if not (replacing := [each for each in given if each not in former]) and given:
        former = given
    named = [each for each in replacing if not needed.keys().isdisjoint(_opened(app, [each]).by_name)]
    covers = bool(named) and needed.keys() <= _opened(app, named).by_name.keys()
    # Files that are named one by one may make a table only together.
    is_stacked = len(whole := given or former) > 1 and _is_stacked(app, whole, [*needed])
    sources = whole if is_stacked else sources_for(needed, named if covers else replacing, former, app.library)
    places = {name: place_of(table) for name, table in _opened(app, sources).by_name.items()}
    return copy.model_copy(update={"scope": tuple(each.stored() for each in sources), "places": places})


def _is_stacked(app: App, sources: Sequence[Source], names: Sequence[str]) -> bool:
    """Or numbered, as two files of one name are."""
    catalog = app.library.catalog_of_what_is_left
    alone = {name for each in sources for name in catalog([each]).by_name}
    return {*names} <= catalog(sources).by_name.keys() and not {*names} <= alone


def _with_workspace(app: App, copy: OwnCopy, chat_id: str | None) -> OwnCopy:
    code = "\n".join(cell.code for step in copy.recipe.steps for cell in step.cells)
    if not (code and chat_id):
        return copy
    desk = app.desk(chat_id)
    files = desk.workspace.files
    named = [each for each in files.entries() if PurePath(each.path).stem in code]
    if sum(each.size for each in named) > LARGEST_FILES:
        raise UsageError(
            f"Its Python uses more than {LARGEST_FILES // 1024**2} MB of the chat's files, which is the most that an "
            "autopilot keeps. Give large data as a source."
        )
    kept = {}
    for entry in named:
        with suppress(TallyclawError):
            kept[entry.path] = files.content(entry.path, LARGEST_FILES)
    return copy.model_copy(update={"files": kept, "packages": (*desk.python[1],)})


def _has_content(path: Path) -> bool:
    with suppress(OSError):
        return path.stat().st_size > 0
    return False
