"""Codex at work in a workspace. What it says, runs, sends and spends goes to the run's log as it happens."""

import asyncio
from contextlib import ExitStack

from tallyclaw.agent.context import RunContext
from tallyclaw.agent.events import CallFinished, CallStarted, Replied
from tallyclaw.agent.stages import SystemPrompt, ToolOutput
from tallyclaw.integrations.codex.confinement import confined_by, require_confinement, thread_in, without_mount_points
from tallyclaw.integrations.codex.connection import Message
from tallyclaw.integrations.codex.conversation import Conversation, Did, out_of_steps
from tallyclaw.integrations.codex.program import started
from tallyclaw.models.drafts import Drafts
from tallyclaw.models.events import ReasoningDrafted, TextDrafted, TokensUsed
from tallyclaw.models.exit import Exit
from tallyclaw.models.messages import Reply, Text, ToolCall, ToolReply
from tallyclaw.models.sizes import ends_of
from tallyclaw.runtimes.backend import record_handover
from tallyclaw.runtimes.turn import Said
from tallyclaw.sandbox.confinement import private_room
from tallyclaw.sandbox.interpreters import OF_THE_IMAGE
from tallyclaw.sandbox.policy import Policy
from tallyclaw.store.database import new_id
from tallyclaw.store.events import Notice
from tallyclaw.threads import in_thread
from tallyclaw.workspace.desk import Desk
from tallyclaw.workspace.reporting import copies_for_the_user, described

SHOWN_OUTPUT = 1000
"""In tokens, of each command."""


async def code(run: RunContext, task: str, *, may_write: bool, minutes: float) -> ToolOutput:
    """Whatever ends it, what it has changed by then is in the history, and can be undone."""
    desk, stack = run.service(Desk), ExitStack()
    try:
        touched = await in_thread(stack.enter_context, desk.workspace.history.tracking("codex"))
        policy = await in_thread(_policy, run, stack)
        async with asyncio.timeout(minutes * 60):
            said, failed = await _Coder(run).work(task, policy, may_write=may_write), False
    except TimeoutError:
        said, failed = f"Codex was stopped after {minutes:g} minutes (the agent's setting `minutes`).", True
    finally:
        await in_thread(stack.close)
    text = Text.join([Text.cells(said), described(touched)], "\n\n")
    return ToolOutput(text, failed=failed, shown=await in_thread(copies_for_the_user, run, touched))


def _policy(run: RunContext, stack: ExitStack) -> Policy:
    desk, room = run.service(Desk), stack.enter_context(private_room())
    python = desk.interpreter(run.emit) if desk.interpreters.is_ready(*desk.python) else OF_THE_IMAGE
    stack.enter_context(without_mount_points(root := desk.workspace.files.root))
    return Policy(root, room / "scratch", run.settings.sandbox, python.folders, python.programs)


class _Coder:
    def __init__(self, run: RunContext) -> None:
        self._run = run
        self._name = run.service(Exit).names[0]
        self._budget = run.service(Exit).budget
        self._drafts = Drafts(run.emit, shown=True)

    async def work(self, task: str, policy: Policy, *, may_write: bool) -> str:
        run, settings = self._run, self._run.settings
        self._budget.check()
        role = Text.join((await run.after(SystemPrompt())).parts, "\n\n").without(settings.secrets()).full
        configuration = confined_by(policy, settings.home, may_write=may_write)
        async with started(settings, configuration, is_coding=True) as codex:
            await require_confinement(codex, policy)
            await self._record({"instructions": role, "prompt": task})
            conversation = Conversation(codex, self._name.name, settings)
            await conversation.begin(task, developerInstructions=role, **await thread_in(policy.workspace, codex))
            await self._follow(conversation)
        return conversation.answer or "Codex ended with no message."

    async def _follow(self, conversation: Conversation) -> None:
        remark = ""
        async for happening in conversation.happenings():
            match happening:
                case Said():
                    self._drafts.add(ReasoningDrafted if happening.is_reasoning else TextDrafted, happening.text)
                    remark += happening.text * (not happening.is_reasoning)
                case Did(item={"type": "commandExecution" | "fileChange"} as item):
                    await self._show(item, remark)
                    remark = ""
                case Did():
                    self._drafts.flush()
                case TokensUsed():
                    self._count(happening)

    def _count(self, used: TokensUsed) -> None:
        """The request that passes a cap may be the last, so it is the one after it that ends the work."""
        try:
            self._budget.check()
        finally:
            self._run.emit(used)
        notice = Notice(
            text=f"The price of {used.model} is unknown, so the spending cap does not count it.", warning=True
        )
        if used.cost is None and self._budget.is_capped and notice not in self._run.log.events(Notice):
            self._run.emit(notice)

    async def _show(self, item: Message, remark: str) -> None:
        """As a step that has its reply already, so that our gate never takes it for a call to make."""
        run = self._run
        if item["type"] == "fileChange":
            name, arguments = "apply_patch", {"paths": [self._within(each["path"]) for each in item["changes"]]}
            output = "\n".join(each["diff"] for each in item["changes"])
        else:
            name, arguments, output = "exec_command", {"command": item["command"]}, item["aggregatedOutput"] or ""
        await self._record({"name": name, "text": output})
        call, text = ToolCall(id=new_id("call"), name=name, arguments=arguments), ends_of(output, SHOWN_OUTPUT)
        reply = ToolReply(call_id=call.id, name=name, text=Text.cells(text), failed=item["status"] != "completed")
        self._drafts.flush()
        with run.log.records.transaction():
            run.emit(Replied(reply=Reply(text=remark, calls=(call,))))
            run.emit(CallStarted(call=call))
            run.emit(CallFinished(reply=reply))
        self._budget.check()
        if run.transcript().steps >= run.settings.max_steps:
            raise out_of_steps(run.settings)

    def _within(self, path: str) -> str:
        return path.removeprefix(f"{self._run.service(Desk).workspace.files.root}/")

    async def _record(self, handed_over: object) -> None:
        await record_handover(self._name, self._run.log.records.files, self._run.emit, handed_over)
