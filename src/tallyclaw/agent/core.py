"""The tools and hooks that every run has."""

from importlib.resources import files

from tallyclaw.agent.context import RunContext
from tallyclaw.agent.recovery import remind_to_act
from tallyclaw.agent.stages import FinalMessage, SystemPrompt, ToolOutput
from tallyclaw.agent.tools import Toolset
from tallyclaw.models.messages import Text

tools = Toolset("core")
tools.after(FinalMessage)(remind_to_act)


@tools.after(SystemPrompt)
async def introduce(run: RunContext, prompt: SystemPrompt) -> None:
    prompt.parts.append(Text.plain(files("tallyclaw.agent").joinpath("prompt.md").read_text("utf-8").strip()))


@tools.add(effect="question")
async def ask_user(run: RunContext, question: str, options: tuple[str, ...] = ()) -> ToolOutput:
    """Ask the user one question, with a few options if there are any, and wait for the answer."""
    answer = run.log.records.approvals.last_answer(run.log.run_id)
    if answer.strip().isdecimal() and answer.strip() not in options and 1 <= int(answer) <= len(options):
        # Options are shown numbered, and may quote cells that the model saw.
        answer = f"option {answer.strip()}"
    return ToolOutput(Text.plain(f"The user answered: {answer}"))
