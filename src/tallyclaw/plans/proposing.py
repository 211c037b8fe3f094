"""From a model's proposal to the user's decision."""

from collections.abc import Sequence

from tallyclaw.agent.context import RunContext
from tallyclaw.agent.events import Replied
from tallyclaw.agent.gate import Waiting, put_to_the_user
from tallyclaw.agent.stages import ToolOutput
from tallyclaw.errors import UsageError
from tallyclaw.models.messages import Text, ToolCall
from tallyclaw.plans.book import Wanted, steps_for
from tallyclaw.plans.modes import book_of, is_auto
from tallyclaw.plans.plan import Plan, one_line
from tallyclaw.store.database import new_id
from tallyclaw.store.events import Notice

_HOW = "Do the steps in order, and call plan_update as each ends. A later step reads an earlier one's results by name."


def propose(run: RunContext, title: str, wanted: Sequence[Wanted]) -> ToolOutput:
    """It is called again once the user has decided."""
    book = book_of(run)
    with book.records.transaction():
        plan = book.of_run(run.log.run_id)
        if not plan or plan.call_id != run.call_id:
            plan = _proposed(run, plan, title, wanted)
    approval = book.approval(plan)
    words = approval.feedback.strip() if approval else ""
    if approval and approval.status == "pending":
        raise Waiting
    if approval and approval.status != "approved":
        if not words:
            raise UsageError("The user denied the plan. Run nothing, and end your turn.")
        edits = Text.join(["They had edited it to:", plan.told()] if plan.is_edited else [])
        return ToolOutput(Text.join([f"The user wants another plan: {words}", edits, "Call plan_propose again."]))
    verdict = "The user edited the plan and approved it. Follow theirs:" if plan.is_edited else "It is approved:"
    text = Text.join([verdict, plan.told(), f"The user adds: {words}" * bool(words), _HOW])
    by = "The autopilot" if run.is_unattended else "Auto mode" if is_auto(run) else "--yes"
    steps = (f"{at}. {each.text}" for at, each in enumerate(plan.steps, 1))
    notice = Notice(text="\n".join([f"{by} approved the plan: {plan.title}", *steps]))
    return ToolOutput(text, shown=() if approval else (notice,))


def _proposed(run: RunContext, earlier: Plan | None, title: str, wanted: Sequence[Wanted]) -> Plan:
    """A run has one plan, so a second proposal revises the first."""
    book, saw = book_of(run), run.log.events(Replied)[-1].reply.saw
    plan = earlier or Plan(plan_id=new_id("plan"), title="", run_id=run.log.run_id)
    plan = plan.with_steps(steps_for(plan, wanted, saw)).but(title=one_line(title))
    if earlier and plan.steps == earlier.steps and book.decision(earlier) == "approved":
        return earlier
    call = ToolCall(id=run.call_id, name="plan_propose", arguments=plan.as_arguments())
    # Someone who has just turned a plan down means to see the next.
    was_denied = earlier and book.decision(earlier) == "denied"
    is_trusted = (run.approves_workspace or run.is_unattended or is_auto(run)) and not was_denied
    approval_id = None if is_trusted else put_to_the_user(run.log, "plan", call).id
    return book.save(plan.but(call_id=call.id, approval_id=approval_id, is_edited=False))
