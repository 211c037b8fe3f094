"""Asks each question of a suite in a chat of its own."""

import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import median
from typing import Literal

from tallyclaw.agent.events import CallFinished
from tallyclaw.app import App
from tallyclaw.errors import SourceError, UsageError
from tallyclaw.evals.scoring import is_right
from tallyclaw.evals.suites import Case
from tallyclaw.evidence.figures.figure import Status
from tallyclaw.store.events import Emit

MOST_ROWS = 100_000
Verdict = Literal["right", "wrong", "declined"]
"""A question is declined if no query answered it, whether by choice or by failure."""


@dataclass(frozen=True)
class Score:
    id: str
    question: str
    right: bool
    status: str
    answer: str
    """Or why there is none."""
    sql: str | None = None
    unverified: int = 0
    seconds: float = 0
    run_id: str | None = None
    runtime: str = "native"
    calls: int = 0
    input_tokens: int = 0
    output_tokens: int = 0

    @property
    def verdict(self) -> Verdict:
        return "right" if self.right else "wrong" if self.sql else "declined"


async def score(app: App, case: Case, suite: Path, listener: Emit | None = None) -> Score:
    began, runtime = time.monotonic(), app.settings.runtime
    try:
        outcome = await app.ask(case.question, case.sources_beside(suite), listener=listener)
    except (SourceError, UsageError) as error:
        return Score(case.id, case.question, right=False, status="failed", answer=str(error), runtime=runtime)
    last = outcome.results[-1] if outcome.results and outcome.text else None
    return Score(
        id=case.id,
        question=case.question,
        right=last is not None and is_right(case.type, case.answer, last.rows(MOST_ROWS)),
        status=outcome.run.status,
        answer=outcome.text or outcome.cause,
        sql=last.code if last else None,
        unverified=sum(figure.status is Status.UNVERIFIED for figure in outcome.figures),
        seconds=round(time.monotonic() - began, 1),
        run_id=outcome.run.id,
        runtime=runtime,
        calls=len(app.records.events.of_run(outcome.run.id, CallFinished)),
        input_tokens=sum(each.input_tokens for each in outcome.usage),
        output_tokens=sum(each.output_tokens for each in outcome.usage),
    )


def summary_of(scores: Sequence[Score]) -> dict[str, float]:
    """The median, because a runtime's first question also starts it."""
    summed = ("right", "unverified", "calls", "input_tokens", "output_tokens")
    return {
        "total": len(scores),
        **{name: sum(getattr(each, name) for each in scores) for name in summed},
        **{verdict: sum(each.verdict == verdict for each in scores) for verdict in ("wrong", "declined")},
        "failed": sum(each.status != "completed" for each in scores),
        "median_seconds": round(median(each.seconds for each in scores), 1),
    }
