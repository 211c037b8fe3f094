"""Plans for a model that calls no tools. The request's parts are the steps, and each is answered as a question."""

import re
from dataclasses import replace

from tallyclaw.agent.context import RunContext
from tallyclaw.guided.reading import CannotAnswer, quoted
from tallyclaw.guided.recipes import recipe_for
from tallyclaw.guided.turn import Guiding, Steps, Turn, call
from tallyclaw.models.messages import Reply
from tallyclaw.plans.modes import book_of, must_plan
from tallyclaw.plans.plan import Plan, Step
from tallyclaw.settings import Privacy
from tallyclaw.wording import capitalised, cut

_LONGEST_NOTE = 10_000
_BEGINS_A_PART = r"what|which|who|how|show|list|find|give|count|compute|compare|chart|plot|draw|save|export|write|make"
_BETWEEN_PARTS = re.compile(
    r"\n+|[;；]\s*|(?<=[?!])\s+|(?<=[^\W\d]{2}\.)(?<!\b(?:vs|st|mt|mr|ms|dr)\.)\s+(?=(?-i:[A-Z]))|(?<=\d\.)\s+(?=(?-i:[A-Z]))"
    rf"|(?:,| and|, and) (?:then|after that|finally),? |(?:,? and|,)(?: also)? (?=(?:{_BEGINS_A_PART})\b(?! of\b))",
    re.IGNORECASE,
)
_QUOTED = re.compile(r'"[^"\n]*"|“[^”\n]*”')
_MARKER = re.compile(r"^[ \t]*(?:\d{1,2}[.)]|[-*•])[ \t]+", re.MULTILINE)
_OPENER = re.compile(r"^(?:(?:first|then|next|finally|also|and then|after that)(?:,? |$))+", re.IGNORECASE)
_EXPLORE = re.compile(r"^(?:explore|investigate)\b", re.IGNORECASE)
_ADDS = re.compile(r"(?:please )?(?:also|add(?: a step)?|and)\b[ :,]*", re.IGNORECASE)
_DROPS = re.compile(r"(?:please )?(?:drop|remove|delete|skip)(?: steps?)? (\d[\d, and]*)\.?", re.IGNORECASE)


def guide(run: RunContext, guiding: Guiding) -> None:
    if must_plan(run) or book_of(run).of_run(run.log.run_id) or len(parts_of(guiding.turn.questions[-1])) > 1:
        guiding.steps = _planned(run, guiding.turn)


def parts_of(request: str) -> list[str]:
    text = _MARKER.sub("", request.strip())
    unquoted = _QUOTED.sub(lambda found: "x" * len(found[0]), text)
    cuts = [0, *(at for found in _BETWEEN_PARTS.finditer(unquoted) for at in found.span()), len(text)]
    parts = (_OPENER.sub("", text[start:end].strip()) for start, end in zip(cuts[::2], cuts[1::2], strict=True))
    # A line that ends in a colon only leads in to the others.
    return [capitalised(each) for each in parts if re.search(r"\w", each) and each[-1] != ":"] or [text]


def _revised(plan: Plan, feedback: str) -> list[str]:
    steps = [each.text for each in plan.steps]
    if adds := _ADDS.match(feedback):
        return [*steps, *parts_of(feedback[adds.end() :] or feedback)]
    if drops := _DROPS.fullmatch(feedback):
        return [each for at, each in enumerate(steps, 1) if str(at) not in re.findall(r"\d+", drops[1])]
    return parts_of(feedback)


async def _planned(run: RunContext, turn: Turn) -> Steps:
    """It goes by the stored plan, so after a pause it begins at the step that was under way."""
    book, request = book_of(run), turn.questions[-1]
    while not (plan := book.of_run(run.log.run_id)) or book.decision(plan) != "approved":
        feedback = approval.feedback.strip() if plan and (approval := book.approval(plan)) else ""
        if not (steps := parts_of(request) if not plan else feedback and _revised(plan, feedback)):
            yield Reply(text="The plan is denied, so nothing was run.")
            return
        title = cut(request, 80)
        reply = yield call("plan_propose", Privacy.SCHEMA, title=title, steps=steps)
        if reply.failed and book.of_run(run.log.run_id) == plan:
            raise CannotAnswer(re.sub(r"\b\d[\d,]* to \d[\d,]*", "only so many", reply.text.full))
    for at, step in enumerate(plan.steps):
        if step.state == "open":
            questions = [*turn.questions[:-1], *(_EXPLORE.sub("Show", each.text) for each in plan.steps[: at + 1])]
            steps_of_it = _one_step(run, replace(turn, questions=questions), step)
            action = await anext(steps_of_it)
            while action.calls:
                action = await steps_of_it.asend((yield action))
        if turn.may_ask and book.get(plan.plan_id).step(step.id).state == "blocked":
            yield call("plan_waive", Privacy.SCHEMA, step=step.id)
    answers = (each.note for each in book.get(plan.plan_id).steps)
    yield Reply(text="\n\n".join(filter(None, answers)) or "No step could be done.")


async def _one_step(run: RunContext, turn: Turn, step: Step) -> Steps:
    guiding = await run.after(Guiding(turn, is_a_step=True))
    steps = guiding.steps or recipe_for(replace(guiding.turn, notes=guiding.notes))
    try:
        action = await anext(steps)
        while action.calls:
            action = await steps.asend((yield action))
        state, note = "done", action.text[:_LONGEST_NOTE]
    except CannotAnswer as reason:
        state, note = "skipped", f"I cannot do {quoted(step.text)}. {reason}"
    if (yield call("plan_update", step=step.id, state=state, note=note)).failed:
        yield call("plan_update", step=step.id, state="skipped", note=note)
    yield Reply()
