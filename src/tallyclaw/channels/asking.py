"""How what a run waits for is put to a person."""

import json

from tallyclaw.channels.planning import decisions_on, plan_offered
from tallyclaw.channels.protocol import Button
from tallyclaw.channels.text import Block, code, prose
from tallyclaw.store.approvals import Approval


def request_in(approval: Approval, question: str) -> list[Block]:
    """With exactly what would run."""
    if approval.kind == "question":
        return [prose(approval.arguments["question"].strip() or "?")]
    if approval.kind == "plan":
        return plan_offered(approval)
    if approval.kind == "risk":
        return [prose(question), prose(approval.request)]
    if approval.kind == "autopilot":
        terms = (f"{name}: {_spelled_out(value)}" for name, value in approval.arguments["terms"].items())
        asked = question.replace("do this", "make this autopilot", 1)
        return [
            prose(asked),
            prose("\n".join(terms)),
            *(prose(each, "italic") for each in approval.arguments["cautions"]),
        ]
    if approval.kind == "outcome_unknown":
        question = f"This was cut off, and may have taken effect. {question.replace('this', 'it again', 1)}"
    lines = [f"{name}: {_spelled_out(value)}" for name, value in approval.arguments.items()]
    return [prose(question), code("\n".join([approval.tool, *lines]))]


def choices_for(approval: Approval) -> list[Button]:
    if approval.kind != "question":
        return decisions_on(approval)
    return [Button(label=each, value=f"/choose {approval.id} {at}") for at, each in enumerate(approval.options, 1)]


def _spelled_out(value: object) -> str:
    """No character of it is invisible, and no line of it can pass for another argument."""
    text = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
    return "".join(each if each.isprintable() else "\n    " if each == "\n" else ascii(each)[1:-1] for each in text)
