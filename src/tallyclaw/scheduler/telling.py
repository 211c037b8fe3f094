"""The news of a firing, and whether its owner is to hear it."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import tzinfo
from zoneinfo import ZoneInfo

from tallyclaw.app import App
from tallyclaw.autopilots.definition import Always, Definition, OnChange, OnThreshold, Schedule
from tallyclaw.autopilots.figures import Figures, figures_of, figures_of_report
from tallyclaw.autopilots.moves import (
    MOST_MOVES,
    OTHER_QUERY,
    Changes,
    changes_between,
    counterpart,
    leading_figure,
    move_of,
)
from tallyclaw.autopilots.news import Move, News, Trouble
from tallyclaw.autopilots.original import OwnCopy
from tallyclaw.autopilots.seen import Seen, uses_of
from tallyclaw.autopilots.supply import Facts, facts_of, freshness, lasting_troubles, lost_tables, new_troubles
from tallyclaw.autopilots.thresholds import crossings, is_beyond, watched_by
from tallyclaw.autopilots.wording import as_a_sentence, lines_of, when
from tallyclaw.errors import TallyclawError, UsageError
from tallyclaw.evidence.cells import show_number
from tallyclaw.outcome import Outcome, outcome_of
from tallyclaw.query.catalog import Catalog
from tallyclaw.query.stacks import series_name
from tallyclaw.replays import answer_of
from tallyclaw.reports.document import Report
from tallyclaw.reports.tools import ReportDrafted
from tallyclaw.sources.finding import Source
from tallyclaw.store.runs import Run, RunStatus
from tallyclaw.wording import counted

DAY = 86_400
REMINDS_AFTER = 20 * 3600
"""A trouble that lasts is told again about daily, also by a daily schedule on the day that the clocks go forward."""
MOST_TROUBLES = 12
FIRST_LOOK = "This is the first look, so there is nothing to compare with."
_HEADINGS = {
    "missing": "Data is missing",
    "shape": "The data has changed shape",
    "stale": "The data is stale",
    "failed": "It failed",
}


def news_of(
    app: App, definition: Definition, seen: str | None, run_id: str | None, *, now: float, cause: str = ""
) -> tuple[News, str]:
    """With what to remember next. It blocks, and writes nothing."""
    teller = _Teller(app, definition, Seen.of(seen), now)
    outcome = outcome_of(app.records, run_id) if run_id else None
    if outcome and outcome.run.status is RunStatus.COMPLETED:
        news, next_seen = teller.of_an_answer(outcome)
    else:
        cause = cause or (outcome.cause if outcome else "") or "It gave no answer."
        news, next_seen = teller.of_a_failure(outcome.run if outcome else None, app.redacted(cause))
    return news, next_seen.model_dump_json()


def cause_of(app: App, error: Exception) -> str:
    return app.redacted(str(error) if isinstance(error, TallyclawError) else f"{type(error).__name__}: {error}")


def stale_at(definition: Definition, seen: str | None) -> float | None:
    """When a firing would next find a source stale. One that waits for a file would otherwise never notice."""
    known = Seen.of(seen)
    times = [at for *_, at in freshness(known.tables, definition.stale_after_hours) if at]
    return min((at if at > known.fired_at else known.fired_at + DAY for at in times), default=None)


def zone_of(definition: Definition) -> tzinfo | None:
    return ZoneInfo(definition.trigger.zone) if isinstance(definition.trigger, Schedule) else None


def report_of(app: App, run: Run) -> Report | None:
    """The one that it wrote, or replayed."""
    drafted = app.records.events.of_run(run.id, ReportDrafted)
    return app.studio(run.chat_id).report(drafted[-1].report_id, drafted[-1].version) if drafted else None


def _in_brief(figures: Figures) -> str:
    """Empty for an answer that rests on no result."""
    if leading := leading_figure(figures):
        series, row = leading
        return f"{series.label(row)} is {show_number(series.as_written(series.values[row]))}{'%' * series.is_percent}."
    counts = [int(each.values[""]) for each in figures.series if each.kind == "rows"]
    return f"The answer has {counted(counts[-1], 'row')}." if counts else ""


@dataclass
class _Verdict:
    """Of the autopilot's condition."""

    headline: str
    is_met: bool
    moves: Sequence[Move] = ()
    notes: list[str] = field(default_factory=list)


class _Teller:
    def __init__(self, app: App, definition: Definition, seen: Seen, now: float) -> None:
        self._app = app
        self._definition = definition
        self._seen = seen
        self._now = now
        self._zone = zone_of(definition)

    def of_an_answer(self, outcome: Outcome) -> tuple[News, Seen]:
        seen, now = self._seen, self._now
        catalog, lasting = self._opened(outcome.run)
        evidence = self._app.evidence(catalog, outcome.run.chat_id)
        report = report_of(self._app, outcome.run)
        if report:
            result_ids, figures = report.result_ids, figures_of_report(report, evidence, now)
        else:
            answer = answer_of(self._app.records, outcome)
            result_ids, figures = [*answer.result_ids], figures_of([answer], answer.result_ids, evidence, now)
        figures = figures.following(seen.latest)
        # A model that finds a table empty may well query nothing.
        uses = uses_of(result_ids, evidence) or seen.uses
        facts = facts_of(catalog, uses, seen.tables, seen.looked_at, now)
        lasting += [*lasting_troubles(catalog, facts), *self._stale(facts)]
        verdict = self._judged(figures, facts, lasting)
        # An export with a date in its name has a new one each time.
        series = {*map(series_name, facts)}
        lost = [name for name in seen.tables if name not in catalog.by_name and series_name(name) not in series]
        passing = [*lost_tables(lost), *new_troubles(seen.tables, facts)]
        is_mended = bool(seen.troubles) and not (lasting or passing)
        verdict.notes += ["The trouble that was reported last is over."] * is_mended
        is_due = any(now - seen.troubles.get(each.text, -REMINDS_AFTER) >= REMINDS_AFTER for each in lasting)
        is_told = verdict.is_met or is_due or is_mended or bool(passing)
        return self._news(verdict, [*lasting, *passing], is_told=is_told), Seen(
            told=figures if is_told else seen.told,
            untold=None if is_told else figures,
            tables=facts,
            looked_at=now,
            fired_at=now,
            troubles={each.text: now if is_told else seen.troubles[each.text] for each in lasting},
        )

    def of_a_failure(self, run: Run | None, cause: str) -> tuple[News, Seen]:
        """It leaves the figures and the tables as they were last seen, for the next firing to be compared with."""
        seen, found = self._seen, list[Trouble]()
        if run:
            catalog, found = self._opened(run)
            facts = facts_of(catalog, seen.uses, seen.tables, seen.looked_at, self._now)
            found = found or lost_tables(seen.tables.keys() - facts.keys())
            found += [*lasting_troubles(catalog, facts), *new_troubles(seen.tables, facts)]
        kind = next((each.kind for each in found if each.text in cause), "failed")
        troubles = [Trouble(kind=kind, text=cause), *(each for each in found if each.text not in cause)]
        troubles.sort(key=lambda each: each.kind == "failed")
        remembered = seen.model_copy(update={"fired_at": self._now, "troubles": {cause: self._now}})
        return self._news(_Verdict("", is_met=False), troubles, is_told=True), remembered

    def _opened(self, run: Run) -> tuple[Catalog, list[Trouble]]:
        """As the run saw it. If a source cannot be read by now, what is left."""
        app, sources = self._app, [*map(Source.restored, run.scope)]
        try:
            if (replayed := run.configuration.get("replay")) and (own := app.records.autopilots.get(replayed).original):
                copy = OwnCopy.model_validate_json(own)
                return copy.catalog(app.library, copy.cleaned(app.library, app.settings.home, run.id)), []
            return app.catalog(sources), []
        except TallyclawError as error:
            trouble = Trouble(kind="missing", text=app.redacted(str(error)))
            return app.library.catalog_of_what_is_left(sources), [trouble]

    def _stale(self, facts: dict[str, Facts]) -> list[Trouble]:
        return [
            Trouble(kind="stale", text=f"Nothing has changed in {title} since {when(changed_at, self._zone)}.")
            for title, changed_at, at in freshness(facts, self._definition.stale_after_hours)
            if at and at <= self._now
        ]

    def _judged(self, figures: Figures, facts: dict[str, Facts], troubles: list[Trouble]) -> _Verdict:
        """A threshold whose figure cannot be found is added to the `troubles`."""
        condition, told = self._definition.condition, self._seen.told
        changes = changes_between(told, figures) if told else Changes()
        is_met = isinstance(condition, Always) or (isinstance(condition, OnChange) and (bool(changes) or not told))
        if told:
            verdict = _Verdict(self._headline(changes, told, facts), is_met, changes.moves, [*changes.notes])
        else:
            headline = _in_brief(figures)
            verdict = _Verdict(headline or FIRST_LOOK, is_met, notes=[FIRST_LOOK] * bool(headline))
        if isinstance(condition, OnThreshold):
            try:
                return self._against(condition, figures, verdict)
            except UsageError as error:
                troubles.append(Trouble(kind="missing", text=f"The threshold cannot be checked. {error}"))
        return verdict

    def _headline(self, changes: Changes, told: Figures, facts: dict[str, Facts]) -> str:
        if changes.moves:
            more = f", and {counted(changes.count - 1, 'more figure')} moved" * (changes.count > 1)
            return f"{as_a_sentence(changes.moves[0], is_brief=True)}{more}."
        if changes.other:
            return changes.other
        last = max((each.changes[-1] for each in facts.values()), default=None)
        if last is not None and last <= told.at and facts.keys() <= self._seen.tables.keys():
            return f"No new data since {when(last, self._zone)}, so the figures are the same."
        return f"No figure has changed since {when(told.at, self._zone)}."

    def _against(self, threshold: OnThreshold, figures: Figures, usual: _Verdict) -> _Verdict:
        """A crossing is told against the last look, and all else against the last message."""
        latest = self._seen.latest
        series, rows = watched = watched_by(threshold, figures, latest)
        unit = "%" * series.is_percent
        line = f"{threshold.direction} {show_number(threshold.value)}{unit}"

        def standing(row: str) -> str:
            return f"at {show_number(series.as_written(series.values[row]))}{unit}"

        if not (crossed := crossings(threshold, watched, latest)):
            beyond = [row for row in rows if is_beyond(threshold, series, row)]
            if len(rows) == 1:
                headline = f"{series.label(rows[0])} is {'still' if beyond else 'not'} {line}, {standing(rows[0])}."
            elif beyond:
                headline = f"{series.name} is still {line} in {counted(len(beyond), 'row')}, and in no new one."
            else:
                headline = f"{series.name} is not {line} in any row."
            return _Verdict(headline, False, usual.moves, usual.notes)
        old = counterpart(series, latest) if latest else None
        moves = [move_of(old, series, row, latest.at) for row in crossed[:MOST_MOVES]] if latest and old else []
        more = f", as {'is' if len(crossed) == 2 else 'are'} {len(crossed) - 1:,} more" * (len(crossed) > 1)
        headline = f"{series.label(crossed[0])} is {'now ' * bool(old)}{line}, {standing(crossed[0])}{more}."
        said = {(each.label, each.before) for each in moves}
        others = [each for each in usual.moves if (each.label, each.before) not in said]
        notes = [*usual.notes, *[OTHER_QUERY] * bool(old and old.meaning != series.meaning)]
        return _Verdict(headline, True, [*moves, *others], [*dict.fromkeys(notes)])

    def _news(self, verdict: _Verdict, troubles: Sequence[Trouble], *, is_told: bool) -> News:
        """A trouble takes the headline, since it bears on all that follows."""
        troubles = [*dict.fromkeys(troubles)]
        notes = verdict.notes + [f"There are {len(troubles) - MOST_TROUBLES:,} more troubles."] * (
            len(troubles) > MOST_TROUBLES
        )
        troubles, headline = troubles[:MOST_TROUBLES], verdict.headline
        if troubles:
            is_crossing = verdict.is_met and isinstance(self._definition.condition, OnThreshold)
            notes = [headline] * (is_crossing or bool(headline and not verdict.moves)) + notes
            headline = f"{_HEADINGS[troubles[0].kind]}: {troubles[0].text}"
        lines = (*(each.text for each in troubles[1:]), *lines_of(verdict.moves, self._zone), *notes)
        return News(
            headline=headline,
            moves=(*verdict.moves,),
            troubles=(*troubles,),
            notes=(*notes,),
            lines=lines,
            is_told=is_told,
        )
