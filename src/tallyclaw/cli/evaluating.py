"""A suite's run, case by case."""

import asyncio
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path

from tallyclaw.app import App
from tallyclaw.cli import screen
from tallyclaw.cli.steps import Steps
from tallyclaw.errors import ModelError, UsageError
from tallyclaw.evals.running import Score, score, summary_of
from tallyclaw.evals.suites import Case
from tallyclaw.models.events import ModelChosen
from tallyclaw.runtimes.registry import RUNTIMES
from tallyclaw.store.events import Event, Notice, Progress

GIVE_UP_AFTER = 5


def runtimes_named(typed: Sequence[str]) -> list[str]:
    known = ["native", *RUNTIMES]
    if unknown := {*typed} - {*known, "all"}:
        raise UsageError(f'There is no runtime "{min(unknown)}". They are {", ".join(known)}.')
    return [name for name in known if name in typed or "all" in typed]


def run_suite(app: App, cases: Sequence[Case], suite: Path, runtimes: Sequence[str], *, as_json: bool) -> None:
    by_runtime = {}
    for runtime in runtimes or [app.settings.runtime]:
        app.use(app.settings.for_a_trial().model_copy(update={"runtime": runtime}))
        if runtimes:
            screen.note(f"Runtime: {runtime}")
        by_runtime[runtime] = scores = _scores(app, cases, suite)
        # Among several, one that cannot run is itself a result.
        if len(runtimes) < 2 and _fails_alike(scores):
            raise ModelError(scores[-1].answer)
    summaries = {runtime: summary_of(scores) for runtime, scores in by_runtime.items()}
    if as_json:
        every = [asdict(each) for scores in by_runtime.values() for each in scores]
        right = sum(each["right"] for each in every)
        screen.print_json({"total": len(every), "right": right, "cases": every, "runtimes": summaries})
        return
    for runtime, summary in summaries.items():
        line = f"{summary['right']} of {summary['total']} right ({summary['right'] / summary['total']:.1%})."
        line += f" {summary['wrong']} wrong, {summary['declined']} declined."
        more = f" Median {summary['median_seconds']} s, {summary['calls']} calls, {summary['failed']} failed."
        screen.out().print(screen.plain(f"{runtime}: {line}{more}" if runtimes else line))


def _scores(app: App, cases: Sequence[Case], suite: Path) -> list[Score]:
    steps, scores = Steps(), list[Score]()

    def show(event: Event) -> None:
        if isinstance(event, ModelChosen | Progress) or (isinstance(event, Notice) and not scores):
            steps(event)

    for number, case in enumerate(cases, 1):
        with steps.shown():
            scores.append(scored := asyncio.run(score(app, case, suite, show)))
        line = f"{number:>4}/{len(cases)} {'✓' if scored.right else '✗'} {' '.join(case.question.split())}"
        screen.err().print(screen.plain(line, "green" if scored.right else "red"), no_wrap=True, overflow="ellipsis")
        if number == GIVE_UP_AFTER and _fails_alike(scores):
            break
    return scores


def _fails_alike(scores: Sequence[Score]) -> bool:
    return len(scores) > 1 and {(each.status, each.answer) for each in scores} == {("failed", scores[0].answer)}
