"""Ending a step: what it made, and whether it may count as done."""

from collections.abc import Sequence
from itertools import takewhile
from typing import Literal

from tallyclaw.agent.context import RunContext
from tallyclaw.agent.events import CallFinished
from tallyclaw.agent.gate import Waiting, put_to_the_user
from tallyclaw.agent.stages import ToolOutput
from tallyclaw.data.events import ResultMade
from tallyclaw.errors import UsageError
from tallyclaw.evidence.record import Evidence
from tallyclaw.experiments.tracking import Tracking, is_installed
from tallyclaw.findings.ledger import Ledger
from tallyclaw.models.messages import Text, ToolCall
from tallyclaw.notebooks.cells import CellRan
from tallyclaw.plans.checks import checked
from tallyclaw.plans.modes import book_of
from tallyclaw.plans.plan import Plan, Step
from tallyclaw.store.events import Event, Notice
from tallyclaw.threads import in_thread
from tallyclaw.workspace.folders import Workspace

_HELD = (
    "Mend it and call plan_update again, or answer a reviewer's warning with review_resolve (subject: chat). "
    "If you cannot, plan_waive asks the user to accept the risk."
)


async def end_step(
    run: RunContext, name: str, state: Literal["done", "skipped"], note: str, results: Sequence[str]
) -> ToolOutput:
    plan = _approved(run)
    if (step := plan.step(name)).state == "done":
        return ToolOutput(plan.told())
    step, hindrance = step.but(state=state, note=note.strip()), Text.plain("")
    if state == "done":
        step = await in_thread(_with_its_work, run, step, results)
        if step.needs_review:
            step, hindrance = await checked(run, step)
    plan = book_of(run).change_step(plan.plan_id, step, run.log.run_id)
    verdict = Text.join([f"{step.id} is not done:", hindrance, _HELD] if step.state == "blocked" else [])
    return ToolOutput(Text.join([verdict, plan.told()]), Text.plain("plan_get has the plan."), shown=_news(plan, step))


def waive(run: RunContext, name: str) -> ToolOutput:
    """Neither auto mode nor `--yes` has a say in this."""
    plan = _approved(run)
    if (step := plan.step(name)).state == "done":
        return ToolOutput(plan.told())
    if step.state != "blocked":
        raise UsageError(f"Nothing holds {step.id} back. Do it, and call plan_update.")
    if run.is_unattended:
        raise UsageError(f"Nobody is there to accept the risk, so {step.id} is not done. Say so in your answer.")
    call = ToolCall(id=run.call_id, name="plan_waive", arguments={"step": step.text, "obstacles": [*step.obstacles]})
    if (approval := put_to_the_user(run.log, "risk", call)).status == "pending":
        raise Waiting
    if approval.status != "approved":
        raise UsageError(f"The user does not accept the risk, so {step.id} is not done. {approval.feedback}".strip())
    plan = book_of(run).accept_risk(plan.plan_id, step.id, approval.feedback)
    text = Text.join(["The user accepts the risk. Name it in your answer.", plan.told()])
    return ToolOutput(text, shown=_news(plan, plan.step(step.id)))


def _approved(run: RunContext) -> Plan:
    book = book_of(run)
    if approved := [each for each in book.all() if book.decision(each) == "approved"]:
        return approved[-1]
    raise UsageError("No plan is approved. Call plan_propose.")


def _with_its_work(run: RunContext, step: Step, named: Sequence[str]) -> Step:
    """What was made since the last step ended, unless the model names the results."""
    log = reversed(run.log.events(CallFinished, ResultMade, CellRan))
    work = [*takewhile(lambda each: not _ends_a_step(each), log)][::-1]
    names = named or [each.name for each in work if isinstance(each, ResultMade)] or step.results
    results = [*map(run.service(Evidence).result, dict.fromkeys(names))]
    cells = {each.cell_id for each in (*work, *results) if not isinstance(each, CallFinished | ResultMade)} - {None}
    logged = Tracking(run.service(Workspace)).all() if cells and is_installed() else []
    standing, ids = run.service(Ledger).findings(), {each.id for each in results}
    return step.but(
        results=tuple(each.name for each in results),
        experiments=step.experiments | {each.id: each.name for each in reversed(logged) if each.cell_id in cells},
        findings=tuple(
            name for name, each in standing.items() if name in step.findings or ids & {*each.claim.result_ids}
        ),
    )


def _ends_a_step(event: Event) -> bool:
    return (
        isinstance(event, CallFinished)
        and event.reply.name in ("plan_propose", "plan_update")
        and not event.reply.failed
    )


def _news(plan: Plan, step: Step) -> tuple[Notice]:
    state = "held back" if step.state == "blocked" else step.state
    return (Notice(text=f"Step {plan.steps.index(step) + 1} of {len(plan.steps)} is {state}: {step.text}"),)
