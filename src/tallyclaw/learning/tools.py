"""The tool that runs a procedure, and the hooks that offer procedures and learn them.

Each imports what it needs, so that the commands with no run do not pay for it.
"""

from tallyclaw.agent.context import RunContext
from tallyclaw.agent.stages import AfterAnswer, Afterthought, Skills, ToolChoice, ToolOutput
from tallyclaw.agent.tools import Toolset
from tallyclaw.guided.turn import Guiding
from tallyclaw.learning import PROCEDURE_FILE
from tallyclaw.skills.kit import Kit
from tallyclaw.threads import in_thread

tools = Toolset("learning", for_children=False)


@tools.add(effect="own")
async def procedure_run(run: RunContext, name: str, arguments: dict[str, str] | None = None) -> ToolOutput:
    """Run all the steps of a skill that has a procedure. Give the tables, columns and values that differ."""
    from tallyclaw.learning.running import as_one_call

    return await as_one_call(run, name, arguments or {})


@tools.after(Skills)
async def offer_those_that_fit(run: RunContext, prompt: Skills) -> None:
    if _has_procedures(run):
        from tallyclaw.learning.offering import offer

        prompt.parts.append(await in_thread(offer, run))


@tools.after(ToolChoice)
async def list_it_if_there_are_any(run: RunContext, choice: ToolChoice) -> None:
    if not _has_procedures(run):
        choice.tools = [tool for tool in choice.tools if tool.name != procedure_run.__name__]


@tools.after(Guiding)
async def run_the_one_that_is_asked_for(run: RunContext, guiding: Guiding) -> None:
    if not guiding.steps and _has_procedures(run):
        from tallyclaw.learning.offering import steps_for

        guiding.steps = await in_thread(steps_for, run, guiding.turn)


@tools.after(AfterAnswer)
async def ask_for_time(run: RunContext, stage: AfterAnswer) -> None:
    if _may_learn(run):
        from tallyclaw.learning.reflecting import has_work

        stage.wants_afterthought |= await in_thread(has_work, run)


@tools.after(Afterthought)
async def learn_from_it(run: RunContext, _stage: Afterthought) -> None:
    if _may_learn(run):
        from tallyclaw.learning.reflecting import reflect

        await reflect(run)


def _has_procedures(run: RunContext) -> bool:
    return any(PROCEDURE_FILE in each.skill.files for each in run.service(Kit).skills)


def _may_learn(run: RunContext) -> bool:
    return run.settings.skills.learn and run.log.records.principal.kind == "owner"
