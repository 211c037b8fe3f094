"""A project's instructions, and the tool that adds packages to a chat's Python."""

import re
from dataclasses import replace

from tallyclaw.agent.context import RunContext
from tallyclaw.agent.stages import SystemPrompt, ToolOutput
from tallyclaw.agent.tools import Effect, Toolset
from tallyclaw.errors import UsageError
from tallyclaw.models.messages import Text
from tallyclaw.models.sizes import clipped
from tallyclaw.sandbox.interpreters import checked_packages
from tallyclaw.threads import in_thread
from tallyclaw.workspace.desk import Desk

instructions = Toolset("project")
packages = Toolset("packages", "install more Python packages")


@instructions.after(SystemPrompt)
async def add_instructions(run: RunContext, prompt: SystemPrompt) -> None:
    if (project := run.service(Desk).project) and project.instructions.strip():
        text = f'The user\'s instructions for the project "{project.name}":\n{project.instructions.strip()}'
        prompt.parts.append(clipped(Text.plain(text), await run.room()))


async def _installs(run: RunContext, arguments: dict[str, list[str]]) -> Effect:
    """What is bound to fail is refused before anyone is asked."""
    desk = run.service(Desk)
    if not checked_packages(arguments["names"]):
        raise UsageError("Name a package.")
    if desk.python[0] != "managed" or await in_thread(lambda: desk.level.is_container):
        raise UsageError("This Python is the user's own, so only they can install into it.")
    return "outside"


@packages.add(effect=_installs)
async def package_install(run: RunContext, names: list[str]) -> ToolOutput:
    """Install packages, such as `seaborn` or `xgboost>=2`. Python then restarts, without its variables."""
    desk = run.service(Desk)
    by_name = {re.split(r"[^\w.-]", each)[0].lower(): each for each in (*desk.python[1], *checked_packages(names))}
    wanted = checked_packages([*by_name.values()])
    interpreter = await in_thread(desk.interpreters.get, "managed", wanted, run.emit)
    if project := desk.project:
        desk.records.projects.save(replace(project, packages=wanted))
    else:
        desk.records.chats.set_packages(run.chat_id, tuple(wanted))
    return ToolOutput(Text.plain(f"Installed. Python now has {', '.join(interpreter.versions)}."))
