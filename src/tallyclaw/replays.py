"""Replaying an answer, a report, or a report's file from elsewhere."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, replace
from pathlib import Path

from tallyclaw.app import App
from tallyclaw.cleaning.again import Cleaning, cleaned_again, cleanings_in, not_given, raw_tables, read_as_proved
from tallyclaw.cleaning.events import TableCleaned
from tallyclaw.errors import NotFound, TallyclawError, UsageError
from tallyclaw.evidence.passages import Passage
from tallyclaw.evidence.record import Evidence
from tallyclaw.notebooks.lab import Lab
from tallyclaw.outcome import Outcome, outcome_of
from tallyclaw.replay.recipe import Recipe, recipe_of
from tallyclaw.replay.running import Replayed, replay
from tallyclaw.replay.sources import TableMissing, sources_for
from tallyclaw.reports.bundles import read_bundle
from tallyclaw.reports.document import Report
from tallyclaw.reports.drafting import of_an_answer
from tallyclaw.reports.refreshing import reads_other_files, refreshed
from tallyclaw.sources.finding import Source
from tallyclaw.store.events import Emit, Event, Notice
from tallyclaw.store.files import private_folder, scratch_folder
from tallyclaw.store.home import Records
from tallyclaw.teams.events import TablesCompared


@dataclass(frozen=True)
class Original:
    recipe: Recipe
    scope: list[Source]
    chat_id: str | None
    report: Report | None = None
    question: str = ""
    cleanings: tuple[Cleaning, ...] = ()
    """Those of its chat that made a table which it reads."""


def original_of(app: App, named: str) -> Original:
    """By the id of a run or a report, or the path of an exported report."""
    found = _found(app, named)
    if not (found.chat_id and (events := app.records.events.of_chat(found.chat_id, TableCleaned))):
        return found
    cleanings = cleanings_in(found.scope, events, app.library.catalog_of_what_is_left(found.scope))
    used = tuple(each for each in cleanings if each.name in found.recipe.tables)
    return replace(found, scope=[read_as_proved(each, used) for each in found.scope], cleanings=used)


def _found(app: App, named: str) -> Original:
    records = app.records
    if run := records.runs.find(named):
        if not (outcome := outcome_of(records, run.id)).text or not outcome.results:
            raise UsageError("That run has no answer that rests on a query, so there is nothing to replay.")
        recipe = recipe_of([answer_of(records, outcome)], (), app.evidence(app.catalog([]), run.chat_id), records)
        return Original(recipe, [*map(Source.restored, run.scope)], run.chat_id, question=run.question)
    with suppress(NotFound):
        report = app.studio(chat_id := records.ledger.chat_of(named)).report(named)
        recipe = recipe_of(report.passages, report.result_ids, app.evidence(app.catalog([]), chat_id), records)
        return Original(recipe, [*map(Source.restored, records.chats.get(chat_id).scope)], chat_id, report)
    if named.isprintable() and len(named) < 1000 and Path(named).is_file():
        return Original((bundle := read_bundle(Path(named))).recipe, [], None, bundle.report)
    raise NotFound(f'"{named[:200]}" is no run, no report and no file.')


def answer_of(records: Records, outcome: Outcome) -> Passage:
    """With only the results that it rests on, and not those of the way there."""
    cited = {
        *(each.id for each in outcome.grounds),
        *(result.id for _, result in outcome.charts),
        *(result for each in records.events.of_run(outcome.run.id, TablesCompared) for result in each.result_ids),
    }
    result_ids = tuple(each.id for each in outcome.results if each.id in cited)
    return Passage(text=outcome.text, figures=outcome.figures, result_ids=result_ids, by_model=True)


@dataclass(frozen=True)
class Again:
    replayed: Replayed
    original: Original
    evidence: Evidence | None = None
    chat_id: str = ""
    scope: Sequence[Source] = ()

    @property
    def is_of_other_files(self) -> bool:
        return bool(self.evidence and reads_other_files(self.original.recipe, self.evidence))

    def chat_scope(self, app: App) -> list[Source]:
        """The original's sources, with the new ones in the place of those whose tables they took."""
        taken = self.evidence.catalog.by_name.keys() if self.evidence else set[str]()
        kept = (
            each
            for each in self.original.scope
            if taken.isdisjoint(app.library.catalog_of_what_is_left([each]).by_name)
        )
        return [*self.scope, *(each for each in kept if app.library.catalog_of_what_is_left([each]).by_name)]

    def report(self) -> Report:
        """With the new figures, and a flag beside each sentence that they may have made false."""
        replayed, old, evidence = self.replayed, self.original.report, self.evidence
        if replayed.faults or evidence is None:
            raise UsageError(" ".join(replayed.faults))
        if old is None:
            [answer] = replayed.passages
            shown = [(None, evidence.result(answer.result_ids[-1]))]
            report = of_an_answer(self.original.question, answer.text, answer.figures, shown, evidence)
            return report.model_copy(update={"summary": answer})
        return refreshed(old, self.original.recipe, replayed, evidence)


@contextmanager
def replayed(
    app: App, original: Original, given: Sequence[Source], listener: Emit, *, in_its_chat: bool = False
) -> Iterator[Again]:
    """Unless it is in its own chat, it leaves nothing behind once the block ends."""
    cleanings, home, warnings = not_given(original.cleanings, given), app.settings.home, list[str]()

    def hear(event: Event) -> None:
        if isinstance(event, Notice) and event.warning:
            warnings.append(event.text)
        else:
            listener(event)

    with ExitStack() as stack:
        try:
            scope = sources_for(raw_tables(original.recipe.tables, cleanings), given, original.scope, app.library)
            for each in cleanings:
                scratch = scratch_folder(private_folder(home / "scratch"))
                folder = Path(each.folder) if in_its_chat else stack.enter_context(scratch)
                scope.insert(0, cleaned_again(each, app.catalog(scope), home, folder, hear))
        except TableMissing as error:
            yield Again(Replayed({}, (), (), (), (str(error),)), original)
            return
        again = stack.enter_context(_replayed_on(app, original, scope, listener, in_its_chat=in_its_chat))
        yield replace(again, replayed=replace(again.replayed, doubts=(*warnings, *again.replayed.doubts)))


@contextmanager
def _replayed_on(
    app: App, original: Original, scope: Sequence[Source], listener: Emit, *, in_its_chat: bool
) -> Iterator[Again]:
    chat = (
        app.records.chats.aside(app.records.chats.get(original.chat_id), "Replay")
        if original.chat_id
        else app.open_chat(None, "Replay", scope)
    )
    try:
        app.records.chats.change(chat.id, scope=[each.stored() for each in scope])
        holder = original.chat_id if in_its_chat and original.chat_id else chat.id
        evidence, desk = app.evidence(app.catalog(scope, listener), holder), app.desk(holder)
        if original.chat_id and holder == chat.id and any(step.cells for step in original.recipe.steps):
            _copy_workspace(app, original.chat_id, chat.id)
        yield Again(
            replay(original.recipe, evidence, Lab(desk, app.kernels, evidence, listener)),
            original,
            evidence,
            holder,
            scope,
        )
    finally:
        app.delete_chat(chat.id)


def _copy_workspace(app: App, source: str, target: str) -> None:
    """Its cells may read its files, and must not change them."""
    old = app.desk(source)
    app.records.chats.set_packages(target, (*old.python[1],))
    for entry in old.workspace.files.entries():
        with suppress(TallyclawError), old.workspace.files.opened(entry.path) as file:
            app.desk(target).workspace.files.write(entry.path, file)
