"""The tools and hooks that every run has."""

from importlib.resources import files

from tallyclaw.agent.context import RunContext
from tallyclaw.agent.events import CallStarted, Replied
from tallyclaw.agent.recovery import remind_to_act
from tallyclaw.agent.stages import FinalMessage, SystemPrompt, ToolChoice, ToolOutput
from tallyclaw.agent.tools import Toolset
from tallyclaw.errors import UsageError
from tallyclaw.models.messages import Text
from tallyclaw.settings import Privacy

MOST_LISTED = 120
"""OpenAI takes 128 tools."""

tools = Toolset("core")
tools.after(FinalMessage)(remind_to_act)


@tools.after(SystemPrompt)
async def introduce(run: RunContext, prompt: SystemPrompt) -> None:
    prompt.parts.append(Text.plain(files("tallyclaw.agent").joinpath("prompt.md").read_text("utf-8").strip()))
    index = [f"- {toolset.name}: {toolset.about}" for toolset in run.toolsets if toolset.about]
    if index and not await _gets_all_at_once(run):
        prompt.parts.append(Text.join(["More tools, which tools_load lists:", *index]))


@tools.after(ToolChoice)
async def list_what_was_wanted(run: RunContext, choice: ToolChoice) -> None:
    calls = [each.call for each in (*run.earlier_calls, *run.log.events(CallStarted))]
    used = {call.name for call in calls}
    loaded = {
        call.arguments.get("toolset")
        for call in calls
        if call.name == "tools_load" and isinstance(call.arguments, dict)
    }
    waiting = [each for each in run.toolsets if each.about and each.name not in loaded and used.isdisjoint(each.tools)]
    can_wait = waiting and not await _gets_all_at_once(run)
    unlisted = {name for toolset in waiting for name in toolset.tools} if can_wait else {"tools_load"}
    unlisted |= {"ask_user"} if run.is_unattended else set()
    choice.tools = [tool for tool in choice.tools if tool.name not in unlisted]


async def _gets_all_at_once(run: RunContext) -> bool:
    return len(run.tools) <= MOST_LISTED and (await run.model.traits()).takes_tools_once


@tools.add(effect="read")
async def tools_load(run: RunContext, toolset: str) -> ToolOutput:
    """Load one of the further toolsets."""
    further = {each.name: each for each in run.toolsets if each.about}
    if toolset not in further:
        raise UsageError(f'There is no toolset "{toolset}". They are {", ".join(further)}.')
    return ToolOutput(Text.plain(f"You now have {', '.join(further[toolset].tools)}."))


@tools.add(effect="question")
async def ask_user(run: RunContext, question: str, options: tuple[str, ...] | None = ()) -> ToolOutput:
    """Ask the user one question in their language, with 2 to 4 options if there are any."""
    asked = run.log.records.approvals.answered(run.log.run_id)[-1]
    if not asked.choice:
        return ToolOutput(Text.plain(f"The user answered: {asked.feedback.strip() or '(nothing)'}"))
    # An option may quote cells that its writer saw.
    saw, blind = run.log.events(Replied)[-1].reply.saw, f"option {asked.choice}"
    answer = asked.answer if asked.answer.strip() == asked.feedback.strip() else f"{blind}, {asked.answer}"
    return ToolOutput(
        Text.of({each: f"The user answered: {answer if each.covers(saw) else blind}" for each in Privacy})
    )
