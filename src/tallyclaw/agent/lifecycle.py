"""How a run begins, waits and ends. The caller holds the run's lock throughout."""

import asyncio
from collections.abc import Awaitable
from contextlib import suppress

from tallyclaw.agent.context import RunContext, RunLog
from tallyclaw.agent.events import Asked, CallFinished, RunEnded
from tallyclaw.agent.gate import Waiting
from tallyclaw.agent.loop import run_loop
from tallyclaw.agent.stages import Query
from tallyclaw.agent.transcript import Transcript
from tallyclaw.errors import StoreError, TallyclawError
from tallyclaw.models.messages import Text, ToolReply
from tallyclaw.store.home import Records
from tallyclaw.store.runs import ACTIVE, RunStatus


async def answer(run: RunContext, question: str) -> None:
    run.emit(Asked(question=(await run.after(Query(question))).text))
    await run_loop(run)


async def see_through(log: RunLog, work: Awaitable[None]) -> None:
    """However the work ends, the log says so and the chat can go on."""
    try:
        await work
    except Waiting:
        log.records.runs.move(log.run_id, RunStatus.WAITING_APPROVAL, expected=(RunStatus.RUNNING,))
    except (asyncio.CancelledError, KeyboardInterrupt):
        end(log, RunStatus.CANCELLED, "Stopped.")
        raise
    except StoreError as error:
        with suppress(StoreError):
            end(log, RunStatus.FAILED, str(error))
        raise
    except TallyclawError as error:
        end(log, RunStatus.FAILED, str(error))
    except Exception as error:
        end(log, RunStatus.FAILED, f"{type(error).__name__}: {error}")
        raise
    else:
        end(log, RunStatus.COMPLETED)


def end(log: RunLog, status: RunStatus, cause: str = "") -> None:
    records = log.records
    with records.transaction():
        # No provider accepts a chat in which a call has no reply.
        for call in Transcript.of(records, records.runs.get(log.run_id).chat_id).open_calls:
            text = Text.plain("The run ended before this call did.")
            log.emit(CallFinished(reply=ToolReply(call_id=call.id, name=call.name, text=text, failed=True)))
        records.approvals.expire(log.run_id)
        records.runs.move(log.run_id, status, expected=ACTIVE)
        log.emit(RunEnded(status=status, cause=cause))


def make_way(records: Records, chat_id: str) -> None:
    """Ends the run that a chat is waiting on, or that a dead process left. Raises `ChatBusy` if one is alive."""
    if active := records.runs.active_in(chat_id):
        with records.runs.owning(active.id):
            if records.runs.get(active.id).status is RunStatus.WAITING_APPROVAL:
                end(RunLog(records, active.id), RunStatus.CANCELLED, "A new question took its place.")
            elif records.runs.get(active.id).status in ACTIVE:
                end(RunLog(records, active.id), RunStatus.FAILED, "Its process ended.")
