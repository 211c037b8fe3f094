"""Autopilots for a model that calls no tools. Code reads the request, and no model is asked."""

import re

from tallyclaw.agent.context import RunContext
from tallyclaw.autopilots.phrases import Wish, amended, wish_in
from tallyclaw.autopilots.tools import spare_the_check
from tallyclaw.errors import UsageError
from tallyclaw.guided.turn import Steps, call
from tallyclaw.models.messages import Reply
from tallyclaw.settings import Privacy

_POLITELY = r"(?:(?:please|can you|could you) )*"
_LISTS = re.compile(
    rf"{_POLITELY}(?:(?:list|show(?: me)?|what are) (?:all )?(?:my |the |our )?autopilots|"
    r"(?:what|which) autopilots .*)",
    re.IGNORECASE,
)
_CHANGES = re.compile(
    rf"{_POLITELY}(?:(?P<verb>pause|stop|resume|restart|delete|remove|cancel) (?:(?:the|my|our|this|that) )?"
    r"(?:autopilot\b:? ?(?P<name>.*)|(?P<first>.+) autopilot)|stop sending (?:me |us )?(?:this|that|it))",
    re.IGNORECASE,
)


def steps_for(run: RunContext, message: str) -> Steps | None:
    text = message.strip().rstrip(".!?")
    if _LISTS.fullmatch(text):
        return _passed_on(run, "autopilot_list")
    if found := _CHANGES.fullmatch(text):
        verb, name = (found["verb"] or "stop").lower(), found["name"] or found["first"] or ""
        if verb in ("delete", "remove", "cancel"):
            return _passed_on(run, "autopilot_delete", name=name)
        return _passed_on(run, "autopilot_pause", name=name, resume=verb in ("resume", "restart"))
    try:
        return _added(run, wish) if (wish := wish_in(message)) else None
    except UsageError as error:
        return _said(run, str(error))


async def _passed_on(run: RunContext, tool: str, **arguments: object) -> Steps:
    reply = yield call(tool, Privacy.SCHEMA, **arguments)
    yield _words(run, reply.text.full)


async def _said(run: RunContext, text: str) -> Steps:
    yield _words(run, text)


async def _added(run: RunContext, first: Wish) -> Steps:
    """Terms that are denied with a change, as in "Make it Tuesday", are put again."""
    wish: Wish | None = first
    try:
        while wish:
            reply = yield call("autopilot_add", Privacy.SCHEMA, **wish.arguments)
            approvals = run.log.records.approvals.of_run(run.log.run_id)
            denial = next(
                (each for each in approvals if (each.call_id, each.status) == (reply.call_id, "denied")), None
            )
            wish = amended(wish, denial.feedback) if denial else None
        text = "No autopilot was made." if denial else reply.text.full
    except UsageError as error:
        text = f"No autopilot was made. {error}"
    yield _words(run, text)


def _words(run: RunContext, text: str) -> Reply:
    spare_the_check(run, text)
    return Reply(text=text)
