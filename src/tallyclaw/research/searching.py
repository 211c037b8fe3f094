"""Propose, run, judge. Each step is taken from the ledger, so the same code starts research and resumes it."""

import ast
import hashlib
import time

from tallyclaw.agent.context import RunContext
from tallyclaw.agent.events import Replied
from tallyclaw.agent.stages import ToolOutput
from tallyclaw.errors import Conflict, ModelError, TallyclawError
from tallyclaw.evidence.record import Evidence
from tallyclaw.experiments.tracking import Entry, Tracking, is_installed
from tallyclaw.extras import advice_for
from tallyclaw.findings.ledger import Ledger
from tallyclaw.models.budget import OverBudget
from tallyclaw.models.events import TokensUsed
from tallyclaw.models.messages import Text
from tallyclaw.reports.studio import Studio
from tallyclaw.research.proposing import ROLE, baseline_for, briefing, read_reply
from tallyclaw.research.records import Closing, Final, History, Proposal, Reason, Sitting, Study, Trial, Verdict
from tallyclaw.research.reporting import write_up
from tallyclaw.research.splitting import Split, split_for
from tallyclaw.research.task import Allowance, Task
from tallyclaw.research.trespass import Bounds
from tallyclaw.research.trials import Bench, Failure, Trespass, parsed
from tallyclaw.store.events import Notice, Progress
from tallyclaw.teams.children import Assignment, as_written_by_the_caller, delegate
from tallyclaw.teams.events import ChildLog
from tallyclaw.threads import in_thread
from tallyclaw.workspace.desk import Desk

UNKNOWN_PRICE = "The model's price is unknown, so the budget in dollars does not count it."


async def start(run: RunContext, task: Task, allowance: Allowance, notes: str) -> ToolOutput:
    ledger, study_id = run.service(Ledger), _id_of_the_call(run, "study")
    if any(each.id == study_id for each in ledger.all(Study)):
        return await resume(run, study_id, None, None, None)
    split = await in_thread(split_for, task, run.service(Evidence))
    told = as_written_by_the_caller(run, notes) if notes else Text.plain("")
    ledger.add(Study(id=study_id, task=split.task, allowance=allowance, notes=told, digest=split.digest))
    return await _sit(run, History.of(ledger, study_id), split, allowance)


async def resume(
    run: RunContext, study_id: str | None, tries: int | None, minutes: float | None, dollars: float | None
) -> ToolOutput:
    history = History.of(run.service(Ledger), study_id)
    allowance = history.allowance if _is_sitting(run, history) else history.extended(tries, minutes, dollars)
    split = await in_thread(split_for, history.study.task, run.service(Evidence))
    if split.digest != history.study.digest:
        raise Conflict(
            f"{split.task.table} has changed since this research began, so its scores cannot be compared "
            "and its held-out rows would be others. Put the old data back, or start new research."
        )
    return await _sit(run, history, split, allowance)


def _id_of_the_call(run: RunContext, prefix: str) -> str:
    return f"{prefix}_{hashlib.sha256(f'{run.log.run_id} {run.call_id}'.encode()).hexdigest()[:12]}"


def _is_sitting(run: RunContext, history: History) -> bool:
    return any(each.id == _id_of_the_call(run, "sitting") for each in history.sittings)


async def _sit(run: RunContext, history: History, split: Split, allowance: Allowance) -> ToolOutput:
    ledger, study_id, sitting_id = run.service(Ledger), history.study.id, _id_of_the_call(run, "sitting")
    if not _is_sitting(run, history):
        run_id, first_try = run.log.run_id, len(history.trials)
        ledger.add(Sitting(id=sitting_id, study=study_id, run_id=run_id, allowance=allowance, first_try=first_try))
    desk = run.service(Desk)
    bounds = Bounds.of(run.settings.home, run.service(Evidence).catalog)
    bench = Bench(desk, await in_thread(desk.interpreter, run.emit), split, bounds)
    search = _Search(run, study_id, bench)
    reason = await search.until_spent()
    await search.score_on_the_final_rows()
    run.emit(Progress(label="Writing the report"))
    report, output = await in_thread(write_up, run, search.history, split, reason)
    # Last of all, so that research which is stopped while its files are written can still be resumed.
    with ledger.records.transaction():
        run.service(Studio).save(report)
        ledger.add(Closing(study=study_id, sitting=sitting_id, reason=reason, report_id=report.report_id))
    return output


class _Search:
    def __init__(self, run: RunContext, study_id: str, bench: Bench) -> None:
        self._run = run
        self._ledger = run.service(Ledger)
        self._study = study_id
        self._bench = bench
        self._split = bench.split

    @property
    def history(self) -> History:
        return History.of(self._ledger, self._study)

    async def until_spent(self) -> Reason:
        if left_out := [f"{name} ({why})" for name, why in self._split.left_out.items()]:
            self._say_once(f"Code does not get {', '.join(left_out)}.")
        while True:
            history = self.history
            if history.trials:
                # Here, so that one that a crash kept out of MLflow gets there too.
                await in_thread(self._log_experiment, history.study, *history.tries[-1])
            if history.pending or not history.trials:
                await self._try(history.pending or self._baseline(), history)
            elif reason := history.reason_to_end:
                return reason
            else:
                try:
                    await self._propose(history)
                except OverBudget as error:
                    self._say_once(str(error), warning=True)
                    return "cap"

    async def score_on_the_final_rows(self) -> None:
        history, split = self.history, self._split
        assert history.best
        if history.final and history.final.score is not None:
            return
        self._run.emit(Progress(label="Scoring the best code on the final rows"))
        number, part = history.best.number, split.final
        try:
            # Twice the time, so that code which only just made it does not fail now by chance.
            code, seconds = history.proposals[number].code.full, self._bench.seconds * 2
            score, predicted = await in_thread(self._bench.scored, code, part, seconds)
        except Failure as failure:
            self._ledger.add(Final(study=self._study, number=number, cause=failure.cause.full))
            return
        interval = await in_thread(split.metric.interval, part.truth, predicted, part.groups, split.task.seed)
        self._ledger.add(Final(study=self._study, number=number, score=score, interval=interval))

    def _baseline(self) -> Proposal:
        description, code = map(Text.plain, baseline_for(self._split))
        return self._ledger.add(Proposal(study=self._study, number=0, description=description, code=code))

    async def _propose(self, history: History) -> None:
        run, bench, number = self._run, self._bench, len(history.trials)
        began, earlier = time.monotonic(), len(run.log.events(TokensUsed))
        instructions = project.instructions if (project := bench.desk.project) else ""
        task = briefing(history, self._split, instructions, bench.python.versions, bench.seconds)
        ended = await delegate(run, Assignment(f"try {number}", f"Try {number}", ROLE, task, max_steps=2))
        if ended.failure and not ChildLog(run.log.records, run.log.run_id, child=ended.child).events(Replied):
            # A model that cannot be reached costs no try.
            raise ModelError(ended.failure.full, without_values=ended.failure.under_aggregates)
        costs = [each.cost for each in run.log.events(TokensUsed)[earlier:]]
        description, code = read_reply(ended.answer)
        spent = {"seconds": time.monotonic() - began, "dollars": sum(filter(None, costs))}
        fields = {"study": self._study, "number": number, "description": description, "code": code}
        self._ledger.add(Proposal.model_validate(fields | spent))
        if None in costs and history.allowance.dollars:
            self._say_once(UNKNOWN_PRICE, warning=True)

    async def _try(self, proposal: Proposal, history: History) -> None:
        number, began = proposal.number, time.monotonic()
        name = f"Try {number} of {history.allowance.tries}" if number else "The baseline"
        self._run.emit(Progress(label=f"Running {name.lower()}"))
        verdict, score, cause = await self._judged(proposal, history)
        if not number and score is None:
            raise TallyclawError(f"The baseline failed. {cause.full}")
        seconds = time.monotonic() - began
        facts = verdict * bool(number), "" if score is None else f"{self._split.metric.title} {score:.5g}"
        words = f"{name}: {', '.join(filter(None, facts))}. {proposal.description.full} {cause.full}"
        with self._ledger.records.transaction():
            trial = Trial(study=self._study, number=number, verdict=verdict, score=score, cause=cause, seconds=seconds)
            self._ledger.add(trial)
            self._run.emit(Notice(text=words.strip()))

    async def _judged(self, proposal: Proposal, history: History) -> tuple[Verdict, float | None, Text]:
        try:
            _check_is_new(proposal, history)
            score = await in_thread(self._bench.validation_score, proposal.code.full)
        except Failure as failure:
            return "rejected" if isinstance(failure, Trespass) else "failed", None, failure.cause
        if not (best := history.best) or best.score is None:
            return "baseline", score, Text.plain("")
        if self._split.metric.improves(score, best.score):
            return "kept", score, Text.plain("")
        return "rejected", score, Text.plain("It is no better than the best so far.")

    def _log_experiment(self, study: Study, proposal: Proposal, trial: Trial) -> None:
        if not is_installed():
            self._say_once(f"The tries are kept in this chat only, for want of MLflow. {advice_for('mlflow')}.")
            return
        facts = {"verdict": trial.verdict, "description": proposal.description.full, "cause": trial.cause.full}
        entry = Entry(
            name=f"{study.task.target[:100]}, try {trial.number}",
            params={"study": study.id, **{name: text for name, text in facts.items() if text}},
            metrics={} if trial.score is None else {str(study.task.metric): trial.score},
            artifacts=[],
        )
        tracking, texts = Tracking(self._bench.desk.workspace), {"model.py": proposal.code.full}
        try:
            tracking.log(entry, [self._split.read], key=trial.id, texts=texts)
        except TallyclawError as error:
            self._say_once(f"A try is not among the experiments. {error}", warning=True)

    def _say_once(self, text: str, *, warning: bool = False) -> None:
        if (notice := Notice(text=text, warning=warning)) not in self._run.log.events(Notice):
            self._run.emit(notice)


def _check_is_new(proposal: Proposal, history: History) -> None:
    """Only of code that got a score: what ran out of time may fit now."""
    shape = ast.dump(parsed(proposal.code.full))
    for earlier, trial in history.tries:
        if trial.score is not None and ast.dump(parsed(earlier.code.full)) == shape:
            raise Failure(f"It is the code of try {trial.number} again.")
