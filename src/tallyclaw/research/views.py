"""Research as programs and the console get it."""

from contextlib import suppress
from typing import Literal

from pydantic import ConfigDict

from tallyclaw.agent.events import RunEnded
from tallyclaw.documented import Documented
from tallyclaw.errors import NotFound
from tallyclaw.findings.ledger import Ledger
from tallyclaw.research.records import History, Reason, Study, Verdict
from tallyclaw.research.task import Allowance, Task
from tallyclaw.store.home import Records
from tallyclaw.store.runs import OPEN, ChatBusy, Run, RunStatus


class _View(Documented):
    model_config = ConfigDict(json_schema_serialization_defaults_required=True)


class TryView(_View):
    number: int
    """The baseline is 0."""
    description: str
    code: str
    verdict: Verdict
    score: float | None
    """On the validation rows."""
    cause: str


class StudyView(_View):
    id: str
    session_id: str
    run_id: str | None
    """The latest that worked on it."""
    at: float
    status: Literal["running", "waiting_approval", "stopped", "finished"]
    ended_by: Reason | None
    cause: str
    """Why its latest run failed, or its best code on the final rows."""
    task: Task
    metric: str
    higher_is_better: bool
    budget: Allowance
    spent: Allowance
    tries: list[TryView]
    best_try: int | None
    final_score: float | None
    final_interval: list[float] | None
    """Its two ends, at 95%."""
    final_looks: int
    """Above 1, the final rows are no longer untouched."""
    report_id: str | None


def history_of(records: Records, study_id: str) -> tuple[str, History]:
    """With its chat's id."""
    with suppress(NotFound):
        chat_id = records.ledger.chat_of(study_id)
        return chat_id, History.of(Ledger(records, chat_id), study_id)
    raise NotFound(f'There is no research "{study_id}".')


def studies_in(records: Records, project_id: str | None = None) -> list[StudyView]:
    """The latest first. With no project, all of them."""
    chats = [
        each
        for each in records.ledger.chats_with(Study.kind)
        if project_id in (None, records.chats.get(each).project_id)
    ]
    studies = (each for chat_id in chats for each in Ledger(records, chat_id).all(Study))
    return [view_of(records, each.id) for each in sorted(studies, key=lambda each: -each.at)]


def view_of(records: Records, study_id: str) -> StudyView:
    # Here, so that the server starts without NumPy.
    from tallyclaw.research.metrics import METRICS

    chat_id, history = history_of(records, study_id)
    task, closing = history.study.task, history.closing
    final = history.final if closing else None
    run = next((each for each in reversed(records.runs.of_chat(chat_id)) if _works_on(each, history)), None)
    is_open = run and _is_open(records, run) and not (closing and history.sittings[-1].run_id == run.id)
    failures = [each for each in records.events.of_run(run.id, RunEnded) if each.status == "failed"] if run else []
    waits = run and run.status is RunStatus.WAITING_APPROVAL
    metric = METRICS[task.metric or "rmse"]
    return StudyView(
        id=study_id,
        session_id=chat_id,
        run_id=run.id if run else None,
        at=history.study.at,
        status=("waiting_approval" if waits else "running") if is_open else "finished" if closing else "stopped",
        ended_by=closing.reason if closing else None,
        cause=failures[0].cause if failures else final.cause if final else "",
        task=task,
        metric=metric.title,
        higher_is_better=metric.higher_is_better,
        budget=history.allowance,
        spent=Allowance(tries=history.tries_made, minutes=history.minutes, dollars=history.dollars),
        tries=[
            TryView(
                number=trial.number,
                description=proposal.description.full,
                code=proposal.code.full,
                verdict=trial.verdict,
                score=trial.score,
                cause=trial.cause.full,
            )
            for proposal, trial in history.tries
        ],
        best_try=history.best.number if history.best else None,
        final_score=final.score if final else None,
        final_interval=[*final.interval] if final and final.interval else None,
        final_looks=history.looks,
        report_id=closing.report_id if closing else None,
    )


def _works_on(run: Run, history: History) -> bool:
    """One that waits in line has no sitting yet."""
    wanted = run.configuration.get("commission", {}).get("arguments", {}).get("study")
    return wanted == history.study.id or any(each.run_id == run.id for each in history.sittings)


def _is_open(records: Records, run: Run) -> bool:
    """A command that was killed leaves its run marked as running, and only the lock can tell."""
    if run.status in (RunStatus.RUNNING, RunStatus.STOPPING) and not run.is_served:
        with suppress(ChatBusy), records.runs.owning(run.id):
            return False
    return run.status in OPEN
