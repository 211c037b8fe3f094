"""The tools that make, list, pause and delete autopilots from a chat.

Each imports what it needs, so that a run which has no use for them does not pay for it.
"""

import re
from typing import TYPE_CHECKING, Annotated, Any, Literal

from pydantic import Field

from tallyclaw.agent.context import RunContext
from tallyclaw.agent.stages import BeforeTool, ToolChoice, ToolOutput
from tallyclaw.agent.tools import Effect, Toolset
from tallyclaw.errors import UsageError
from tallyclaw.guided.turn import Guiding
from tallyclaw.models.messages import Text
from tallyclaw.store.home import OWNER
from tallyclaw.store.runs import Run
from tallyclaw.threads import in_thread

if TYPE_CHECKING:
    from tallyclaw.autopilots.standing import Autopilot

Words = Annotated[str, Field(max_length=200)]

_SPEAKS_OF_THEM = re.compile(
    r"\b(?:autopilots?|stop sending|(?:alert|notify|warn) (?:me|us)|let (?:me|us) know)\b|\bevery\b.*\bsend\b|"
    r"\bsend\b.*\b(?:every|whenever|(?:hour|dai|week|month)ly)\b|每.{0,30}(?:发|推送|通知|提醒)|定时|(?:通知|提醒)我",
    re.IGNORECASE,
)
_LONGEST_LOOK = 1000

tools = Toolset("autopilots", "send on a schedule; alerts", for_children=False)


@tools.add(effect="own")
async def autopilot_add(
    run: RunContext,
    cron: Words = "",
    zone: Words = "",
    prompt: Annotated[str, Field(max_length=2000)] = "",
    tell: Literal["always", "on_change", "above", "below"] = "always",
    value: Annotated[float | None, Field(allow_inf_nan=False)] = None,
    figure: Words = "",
    name: Words = "",
) -> ToolOutput:
    """Send the user something again and again, here. It asks them to confirm. With no `prompt` it replays the last
    answer or report on new data, for free: prefer that. `cron` has five fields; with none, it runs when a file changes.
    Give an IANA `zone` only if the user named one. To tell only above or below a `value`, `figure` has words of
    its label.
    """
    from tallyclaw.autopilots.definition import Always, FileChange, OnChange, OnThreshold, Schedule
    from tallyclaw.autopilots.proposing import confirmed
    from tallyclaw.autopilots.terms import standing_of
    from tallyclaw.autopilots.timetable import local_zone

    condition: Always | OnChange | OnThreshold
    if tell == "above" or tell == "below":
        if value is None:
            raise UsageError(f"Give the `value` that it is to be {tell}.")
        condition = OnThreshold(figure=figure, direction=tell, value=value)
    else:
        condition = OnChange() if tell == "on_change" else Always()
    trigger = Schedule(cron=cron, zone=zone or local_zone()) if cron.strip() else FileChange()
    made = await in_thread(confirmed, run, name.strip(), trigger, prompt.strip(), condition)
    return _told(run, f'The autopilot "{made.name}" is on. {standing_of(made)}', f"It is on. {standing_of(made)}")


@tools.add(effect="read")
async def autopilot_list(run: RunContext) -> ToolOutput:
    """List the user's autopilots."""
    from tallyclaw.autopilots.register import Register
    from tallyclaw.autopilots.terms import standing_of

    known = Register(run.log.records).all()
    lines = "\n".join(f'- "{each.name}": {standing_of(each)}' for each in known)
    blind = "\n".join(f"- {each.id}" + " (paused)" * each.state.is_paused for each in known)
    return _told(run, lines or "There is no autopilot.", blind or "There is no autopilot.")


async def _pauses(run: RunContext, arguments: dict[str, Any]) -> Effect:
    """What the owner has paused, a guest cannot resume. Nor does a cell that a model read silence an alert."""
    if arguments["resume"] and run.log.records.principal != OWNER:
        return "outside"
    this = run.log.records.runs.get(run.log.run_id)
    return "own" if re.search(r"(?i)autopilot|stop sending", this.question) and not this.is_a_firing else "workspace"


@tools.add(effect=_pauses)
async def autopilot_pause(run: RunContext, name: Words, resume: bool = False) -> ToolOutput:
    """Pause an autopilot, or resume it."""
    from tallyclaw.autopilots.register import Register
    from tallyclaw.autopilots.terms import standing_of

    register, found = Register(run.log.records), _named(run, name)
    if resume:
        return _told(run, f'"{found.name}" is on. {standing_of(register.resume(found.id))}', "It is on.")
    if not found.state.is_paused:
        register.pause(found.id)
    return _told(run, f'"{found.name}" is paused.', "It is paused.")


@tools.add(effect="workspace")
async def autopilot_delete(run: RunContext, name: Words) -> ToolOutput:
    """Delete an autopilot, with its history."""
    from tallyclaw.autopilots.register import Register

    Register(run.log.records).delete((found := _named(run, name)).id)
    return _told(run, f'"{found.name}" is deleted.', "It is deleted.")


@tools.after(BeforeTool)
async def name_it_in_full(run: RunContext, before: BeforeTool) -> None:
    """So that an approval says which is meant, and holds for no other."""
    if before.tool in (autopilot_pause.__name__, autopilot_delete.__name__):
        before.arguments["name"] = _named(run, before.arguments["name"]).name


@tools.after(ToolChoice)
async def list_when_spoken_of(run: RunContext, choice: ToolChoice) -> None:
    this = run.log.records.runs.get(run.log.run_id)
    if _SPEAKS_OF_THEM.search(this.question[:_LONGEST_LOOK]) and not this.is_a_firing:
        choice.tools += [tool.spec for tool in tools.tools.values() if tool.spec not in choice.tools]


@tools.after(Guiding)
async def read_the_request(run: RunContext, guiding: Guiding) -> None:
    if not guiding.steps and not run.log.records.runs.get(run.log.run_id).is_a_firing:
        from tallyclaw.autopilots.guiding import steps_for

        guiding.steps = steps_for(run, guiding.turn.questions[-1])


def asks_for_an_autopilot(run: Run) -> bool:
    """In words that code can read, even if only to refuse them."""
    from tallyclaw.autopilots.phrases import wish_in

    try:
        return not run.is_a_firing and bool(wish_in(run.question))
    except UsageError:
        return True


def spare_the_check(run: RunContext, text: str) -> None:
    """The numbers in an autopilot's name and times are the user's own, and no figures of the data."""
    run.recalled_words += re.split(r"\. |\n", text)


def _named(run: RunContext, name: str) -> "Autopilot":
    from tallyclaw.autopilots.register import Register
    from tallyclaw.autopilots.terms import named_among

    return named_among(Register(run.log.records).all(), name)


def _told(run: RunContext, text: str, without_names: str) -> ToolOutput:
    """A name may be a report's title, and hold a cell."""
    spare_the_check(run, text)
    return ToolOutput(Text.cells(text, without_names))
