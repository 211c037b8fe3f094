"""What came of a run, as a view of its log."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path

from tallyclaw.agent.events import Answered, CallFinished, RunEnded
from tallyclaw.charts.chart import Chart
from tallyclaw.charts.choice import suggest_chart
from tallyclaw.charts.events import ChartMade
from tallyclaw.data.events import FiguresChecked, FileSaved, QueryDisplay, ResultMade, Tailored
from tallyclaw.evidence.figures.figure import Figure, Status
from tallyclaw.evidence.lineage import typed_in_columns
from tallyclaw.evidence.record import results_of
from tallyclaw.evidence.results import Result
from tallyclaw.models.events import TokensUsed
from tallyclaw.store.approvals import Approval
from tallyclaw.store.events import Notice
from tallyclaw.store.home import Records
from tallyclaw.store.runs import Run

MOST_QUERIES_IN_WORDS = 3


@dataclass(frozen=True)
class Outcome:
    run: Run
    text: str
    figures: tuple[Figure, ...]
    results: tuple[Result, ...]
    """The one that the answer rests on comes last."""
    charts: tuple[tuple[Chart, Result], ...]
    """Those that were asked for, or else one that helps."""
    files: tuple[Path, ...]
    usage: tuple[TokensUsed, ...]
    warnings: tuple[str, ...]
    waiting_on: Approval | None
    cause: str
    """Why there is no answer."""
    query_display: QueryDisplay = "usual"
    is_in_a_models_words: bool = False

    @property
    def request(self) -> str:
        """What the run waits for, in words."""
        return self.waiting_on.request if self.waiting_on else ""

    @property
    def grounds(self) -> list[Result]:
        cited = {figure.result_id for figure in self.figures}
        return [result for result in self.results if result.id in cited or result is self.results[-1]]

    @property
    def cautions(self) -> list[str]:
        """Why a figure is unverified, and what may be wrong with the queries behind the answer."""
        unverified = (each for each in self.figures if each.status is Status.UNVERIFIED)
        traps = (each for result in self.grounds for each in result.warnings if each not in self.warnings)
        return [*(f"{each.text} is unverified: {each.reason}." for each in unverified), *dict.fromkeys(traps)]

    @property
    def definitions(self) -> list[str]:
        return [*dict.fromkeys(each for result in self.grounds for each in result.definitions)]

    @property
    def computed(self) -> list[str]:
        """What each query behind the answer computed, if all have words. An answer that code wrote says so itself."""
        if not (self.is_in_a_models_words and 0 < len(grounds := self.grounds) <= MOST_QUERIES_IN_WORDS):
            return []
        from tallyclaw.guided.gist import gist_of

        gists = [*filter(None, map(gist_of, grounds))]
        return [*dict.fromkeys(gists)] if len(gists) == len(grounds) else []


def outcome_of(records: Records, run_id: str) -> Outcome:
    run, log = records.runs.get(run_id), records.events
    known = {result.id: result for result in results_of(records, run.chat_id)}
    figures = figures_of(records, run_id)
    results = _in_order([known[event.result_id] for event in log.of_run(run_id, ResultMade)], figures, known)
    asked_for = tuple((event.chart, known[event.chart.result_id]) for event in log.of_run(run_id, ChartMade))
    tailored = next(iter(log.of_run(run_id, Tailored)), Tailored())
    return Outcome(
        run=run,
        text="".join(event.text for event in log.of_run(run_id, Answered)),
        figures=figures,
        results=results,
        charts=asked_for or _helpful_chart(results * tailored.suggests_charts, figures, list(known.values())),
        files=tuple(Path(event.path) for event in log.of_run(run_id, FileSaved)),
        usage=tuple(log.of_run(run_id, TokensUsed)),
        warnings=tuple(event.text for event in log.of_run(run_id, Notice) if event.warning),
        waiting_on=next(iter(records.approvals.pending(run_id)), None),
        cause="".join(event.cause for event in log.of_run(run_id, RunEnded)),
        query_display=tailored.query,
        is_in_a_models_words=_ends_with_a_models_reply(records, run_id),
    )


def figures_of(records: Records, run_id: str) -> tuple[Figure, ...]:
    """Of its answer, which was checked last."""
    return next((event.figures for event in reversed(records.events.of_run(run_id, FiguresChecked))), ())


def _ends_with_a_models_reply(records: Records, run_id: str) -> bool:
    """Code that words an answer asks no model after its last call."""
    kinds = records.events.kinds_of_run(run_id, CallFinished, TokensUsed, Answered)
    return (TokensUsed.kind, Answered.kind) in pairwise(kinds)


def _in_order(made: list[Result], figures: Sequence[Figure], known: dict[str, Result]) -> tuple[Result, ...]:
    """With the earlier results that the answer cites."""
    cited = Counter(figure.result_id for figure in figures if figure.result_id in known)
    results = [*(result for result in known.values() if result.id in cited and result not in made), *made]
    if cited and results[-1].id not in cited and not _is_verdict(results[-1]):
        results.sort(key=lambda result: result.id == cited.most_common(1)[0][0])
    return tuple(results)


def _is_verdict(result: Result) -> bool:
    return result.row_count == 1 and [column.type for column in result.columns] == ["BOOLEAN"]


def _helpful_chart(
    results: Sequence[Result], figures: Sequence[Figure], known: list[Result]
) -> tuple[tuple[Chart, Result], ...]:
    """Of the last result, or of one that the answer cites or that has the same columns, such as the whole ranking."""
    cited = {figure.result_id for figure in figures}
    for result in reversed(results):
        bears_on_answer = result.id in cited or result.columns == results[-1].columns
        # Python draws its own.
        if (
            bears_on_answer
            and result.language == "sql"
            and (chart := suggest_chart(result, typed_in=typed_in_columns(result, known)))
        ):
            return ((chart, result),)
    return ()
