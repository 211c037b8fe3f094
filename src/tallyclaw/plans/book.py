"""One chat's plans, and what a person may do to them."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, Self

from tallyclaw.errors import Conflict, NotFound, UsageError
from tallyclaw.findings.ledger import Entry, Ledger
from tallyclaw.plans.plan import LONGEST_STEP, MOST_STEPS, Plan, Step, one_line
from tallyclaw.settings import Privacy
from tallyclaw.store.approvals import Approval
from tallyclaw.store.home import Records

Decision = Literal["pending", "approved", "denied", "expired"]


@dataclass(frozen=True)
class Wanted:
    """A step as an edit has it. With no id, it is the step that has the same text, or else a new one."""

    text: str
    id: str | None = None
    is_risky: bool = False


class PlanBook:
    def __init__(self, records: Records, chat_id: str) -> None:
        self.records = records
        self.ledger = Ledger(records, chat_id)

    @classmethod
    def holding(cls, records: Records, plan_id: str) -> Self:
        return cls(records, records.ledger.chat_of(plan_id))

    @classmethod
    def waiting_on(cls, records: Records, approval: Approval) -> tuple[Self, Plan]:
        book = cls(records, records.runs.get(approval.run_id).chat_id)
        if plan := next((each for each in book.all() if each.approval_id == approval.id), None):
            return book, plan
        raise NotFound(f"{approval.id} is for no plan.")

    def all(self) -> list[Plan]:
        """Each as it stands now, the oldest first."""
        return [*{each.plan_id: each for each in self.ledger.all(Plan)}.values()]

    def get(self, plan_id: str | None = None) -> Plan:
        """By default the latest."""
        if found := [each for each in self.all() if plan_id in (None, each.plan_id)]:
            return found[-1]
        raise NotFound("This chat has no such plan.")

    def of_run(self, run_id: str) -> Plan | None:
        return next((each for each in reversed(self.all()) if each.run_id == run_id), None)

    def approval(self, plan: Plan) -> Approval | None:
        return self.records.approvals.get(plan.approval_id) if plan.approval_id else None

    def decision(self, plan: Plan) -> Decision:
        return approval.status if (approval := self.approval(plan)) else "approved"

    def in_words(self) -> list[str]:
        remarks = {"pending": " (it waits for you)", "denied": " (denied)", "expired": " (never approved)"}
        return [each.in_words(remarks.get(self.decision(each), "")) for each in self.all()]

    def save(self, plan: Plan) -> Plan:
        stamp = Entry(id=plan.plan_id) if plan.version == 0 else Entry()
        return self.ledger.add(plan.but(id=stamp.id, at=stamp.at, version=plan.version + 1))

    def change_step(self, plan_id: str, step: Step, run_id: str | None = None) -> Plan:
        with self.records.transaction():
            plan = self.get(plan_id)
            return self.save(plan.with_step(step).but(run_id=run_id or plan.run_id))

    def edit(self, plan_id: str, version: int, wanted: Sequence[Wanted], title: str | None = None) -> Plan:
        """Only while it waits. Its approval changes with it, so that what is approved is what was last shown."""
        with self.records.transaction():
            plan = self.get(plan_id)
            if not plan.approval_id or self.decision(plan) != "pending":
                raise Conflict("This plan no longer waits for you, so it cannot be edited. Ask for another.")
            if plan.version != version:
                raise Conflict("The plan has been edited elsewhere. Look at it again.")
            edited = plan.with_steps(steps_for(plan, wanted, None)).but(title=one_line(title or "") or plan.title)
            self.records.approvals.reword(plan.approval_id, edited.as_arguments())
            return plan if edited == plan else self.save(edited.but(is_edited=True))

    def accept_risk(self, plan_id: str, step_id: str, reason: str) -> Plan:
        """For a person's decision only. It lets the step pass, and leaves the review's remarks as they stand."""
        with self.records.transaction():
            if (step := self.get(plan_id).step(step_id)).state != "blocked":
                raise Conflict(f"{step.id} is {step.state}, so there is no risk to accept.")
            return self.change_step(plan_id, step.but(state="done", accepted_risk=reason.strip()))


def steps_for(plan: Plan, wanted: Sequence[Wanted], saw: Privacy | None) -> list[Step]:
    """`saw` is what the model that wrote them had been shown, and None for the user."""
    texts = [one_line(each.text) for each in wanted]
    if not 0 < len(texts) <= MOST_STEPS or not all(0 < len(text) <= LONGEST_STEP for text in texts):
        raise UsageError(f"A plan has 1 to {MOST_STEPS} steps, each of 1 to {LONGEST_STEP:,} characters.")
    named = [plan.step(each.id).id for each in wanted if each.id]
    if len({*named}) < len(named):
        raise UsageError("A step is there twice.")
    left, steps = [each for each in plan.steps if each.id not in named], []
    for each, text in zip(wanted, texts, strict=True):
        old = plan.step(each.id) if each.id else next((step for step in left if step.text == text), None)
        left = [step for step in left if step is not old]
        step = old or Step(id="", text="")
        if step.text != text:
            if step.state != "open":
                raise Conflict(f"{step.id} is {step.state}, so it cannot be rewritten. Add a step.")
            step = step.but(text=text, saw=saw or Privacy.SCHEMA, by_the_user=saw is None)
        # Only the user takes a mark away.
        is_risky = each.is_risky or (step.is_risky and saw is not None)
        steps.append(step.but(is_risky=is_risky) if step.state == "open" else step)
    return steps
