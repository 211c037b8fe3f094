"""Asks each question of a suite in a chat of its own."""

import time
from dataclasses import dataclass
from pathlib import Path

from tallyclaw.app import App
from tallyclaw.errors import SourceError, UsageError
from tallyclaw.evals.scoring import is_right
from tallyclaw.evals.suites import Case
from tallyclaw.evidence.figures.figure import Status
from tallyclaw.store.events import Emit

MOST_ROWS = 100_000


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


async def score(app: App, case: Case, suite: Path, listener: Emit | None = None) -> Score:
    began = time.monotonic()
    try:
        outcome = await app.ask(case.question, case.sources_beside(suite), listener=listener)
    except (SourceError, UsageError) as error:
        return Score(case.id, case.question, right=False, status="failed", answer=str(error))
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
    )
