"""Putting what a run waits for to the person at the terminal."""

import sys

import typer

from tallyclaw.app import App
from tallyclaw.cli import screen
from tallyclaw.errors import NotFound, UsageError
from tallyclaw.plans import typed
from tallyclaw.plans.book import PlanBook
from tallyclaw.store.approvals import Approval

_PROMPTS = {
    "question": "Your answer",
    "plan": "Approve it? y, n, e to edit, or say what to change",
    "autopilot": "Make it? y, n, or say what to change",
}


def decision_on(approval: Approval, app: App) -> tuple[bool, str]:
    """Whether it is approved, and the user's words."""
    screen.err().print(screen.plain(approval.request, "bold"))
    if approval.kind not in _PROMPTS:
        return typer.confirm("Accept it" if approval.kind == "risk" else "Allow it", err=True), ""
    words = typer.prompt(_PROMPTS[approval.kind] + " (a number, or your own words)" * bool(approval.options), err=True)
    if approval.kind == "question":
        return True, words
    match words.strip().lower():
        case "y" | "yes" | "ok":
            return True, ""
        case "n" | "no":
            return False, ""
        case "e" | "edit" if approval.kind == "plan":
            _edit(approval, app)
            return decision_on(app.records.approvals.get(approval.id), app)
    return False, words


def _edit(approval: Approval, app: App) -> None:
    from prompt_toolkit import PromptSession
    from prompt_toolkit.output import create_output

    book, plan = PlanBook.waiting_on(app.records, approval)
    screen.note(f"{typed.HOW} Press Esc, then Enter, when you are done.")
    session, text = PromptSession[str](multiline=True, output=create_output(sys.stderr)), typed.as_text(plan)
    while True:
        text = session.prompt(default=text)
        try:
            book.edit(plan.plan_id, plan.version, typed.wanted_in(app.redacted(text), plan))
            return
        except (NotFound, UsageError) as error:
            screen.warn(str(error))
            if book.get(plan.plan_id) != plan or book.decision(plan) != "pending":
                return
