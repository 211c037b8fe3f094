"""The one gate. Every tool call passes `ToolGate.call`, whoever makes it."""

import asyncio
from collections.abc import Sequence
from itertools import groupby
from typing import Any

from pydantic_core import to_jsonable_python

from tallyclaw.agent.commission import Commissioned
from tallyclaw.agent.context import CALL_ID, RunContext, RunLog
from tallyclaw.agent.events import ApprovalRequested, CallFinished, CallStarted
from tallyclaw.agent.stages import AfterTool, BeforeTool, ToolOutput
from tallyclaw.agent.tools import Effect
from tallyclaw.errors import StoreError, TallyclawError, UsageError
from tallyclaw.models.messages import Text, ToolCall, ToolReply
from tallyclaw.models.sizes import clipped
from tallyclaw.store.approvals import Approval, ApprovalKind

OUTCOME_UNKNOWN = "Outcome unknown: this call was cut off, and may or may not have taken effect."
NOBODY_TO_ASK = "Nobody is there to ask. Take the likeliest reading, and say in your answer what you assumed."


class Waiting(Exception):
    """A call cannot go on until a person approves or answers it."""


class ToolGate:
    def __init__(self, run: RunContext) -> None:
        self._run = run

    async def call_all(self, calls: Sequence[ToolCall]) -> None:
        """Calls that only read run together. One that changes something runs alone, in its place."""
        for reads, group in groupby(calls, self._only_reads):
            if not reads:
                for call in group:
                    await self.call(call)
                continue
            for outcome in await asyncio.gather(*map(self.call, group), return_exceptions=True):
                if isinstance(outcome, BaseException):
                    raise outcome

    async def call(self, call: ToolCall) -> ToolReply:
        try:
            output = await self._output_of(call)
        except (Waiting, StoreError):
            raise
        except TallyclawError as error:
            output = _failure(str(error), error.without_values or "The call failed; its message may hold cell values.")
        except Exception as error:  # noqa: BLE001  (a fault in one tool is reported, and the run goes on)
            name = type(error).__name__
            output = _failure(f"{call.name} failed: {name}: {error}", f"{call.name} failed: {name}.")
        text = output.text.without(self._run.settings.secrets())
        # A commission's reply goes to the user, who has no window.
        text = text if isinstance(self._run.model, Commissioned) else clipped(text, await self._run.room())
        reply = ToolReply(call_id=call.id, name=call.name, text=text, failed=output.failed)
        with self._run.log.records.transaction():
            for event in (*output.shown, CallFinished(reply=reply, brief=output.brief)):
                self._run.emit(event)
        return reply

    async def _output_of(self, call: ToolCall) -> ToolOutput:
        run = self._run
        if (tool := run.tools.get(call.name)) is None:
            raise UsageError(f'There is no tool "{call.name}". The tools are {", ".join(run.tools)}.')
        before = await run.after(BeforeTool(tool.name, tool.validated(call.arguments)))
        if before.refusal:
            raise UsageError(f"Refused: {before.refusal}")
        arguments = before.arguments
        effect = await tool.effect(run, arguments) if callable(tool.effect) else tool.effect
        acts = effect in ("workspace", "outside")
        attempt = 1 + sum(each.call.id == call.id for each in run.log.events(CallStarted)) if acts else 1
        by_effect = effect not in ("read", "own") and not (effect == "workspace" and run.approves_workspace)
        must_wait = by_effect if tool.needs_approval is None else tool.needs_approval
        if run.is_unattended:
            if effect == "question":
                raise UsageError(NOBODY_TO_ASK)
            must_wait = must_wait or tool.reaches_out or effect == "outside"
        if attempt > 1:
            self._await_approval("outcome_unknown", call, arguments, effect, key=f"{call.id} {attempt}")
        elif must_wait or self._was_declined(call):
            kind: ApprovalKind = "question" if effect == "question" else "approval"
            self._await_approval(kind, call, arguments, effect, key=call.id)
        run.emit(CallStarted(call=call, acts=acts, attempt=attempt))
        token = CALL_ID.set(call.id)
        try:
            output = await tool.function(run, **arguments)
        finally:
            # A child's calls run inside its parent's.
            CALL_ID.reset(token)
        return (await run.after(AfterTool(tool.name, arguments, output))).output

    def _await_approval(
        self, kind: ApprovalKind, call: ToolCall, arguments: dict[str, Any], effect: Effect, *, key: str
    ) -> None:
        shown = ToolCall(id=call.id, name=call.name, arguments=to_jsonable_python(arguments))
        approval = put_to_the_user(self._run.log, kind, shown, key=key, stays_in_the_workspace=effect == "workspace")
        if approval.status == "pending":
            raise Waiting
        if approval.status != "approved":
            refusal = f"{OUTCOME_UNKNOWN} The user chose not to repeat it." if kind == "outcome_unknown" else ""
            raise UsageError(f"{refusal or 'The user denied it.'} {approval.feedback}".strip())
        if approval.arguments != shown.arguments:
            raise UsageError("The call changed after it was approved, so it was not run.")

    def _was_declined(self, call: ToolCall) -> bool:
        """That holds, even if the tool has come to need no approval while the call waited."""
        log = self._run.log
        return log.records.approvals.is_denied(log.run_id, log.key_of(call.id))

    def _only_reads(self, call: ToolCall) -> bool:
        tool = self._run.tools.get(call.name)
        return tool is None or (tool.effect == "read" and not tool.needs_approval)


def put_to_the_user(
    log: RunLog, kind: ApprovalKind, call: ToolCall, *, key: str = "", stays_in_the_workspace: bool = False
) -> Approval:
    """Asks once, and gives the approval as it stands. While that is pending, the caller raises `Waiting`."""
    assert isinstance(call.arguments, dict)
    with log.records.transaction():
        approval = log.records.approvals.request(
            log.run_id, log.key_of(key or call.id), kind, call.name, call.arguments
        )
        log.emit(
            ApprovalRequested(
                approval_id=approval.id,
                wants=kind,
                tool=call.name,
                arguments=call.arguments,
                call_id=log.key_of(call.id),
                stays_in_the_workspace=stays_in_the_workspace,
            )
        )
    return approval


def _failure(message: str, without_values: str) -> ToolOutput:
    return ToolOutput(Text.cells(message, without_values), failed=True)
