"""A procedure in a chat: as the steps of a turn that has no model, or within one call of a model's."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from tallyclaw.agent.context import RunContext
from tallyclaw.agent.events import CallFinished, Replied
from tallyclaw.agent.gate import ToolGate
from tallyclaw.agent.stages import ToolOutput
from tallyclaw.data.events import ResultMade
from tallyclaw.errors import StoreError, TallyclawError, UsageError
from tallyclaw.evidence.record import Evidence
from tallyclaw.evidence.results import Result
from tallyclaw.guided.sentences import wordings
from tallyclaw.guided.turn import Guiding, Steps, Turn, call
from tallyclaw.learning.binding import Binding, bound
from tallyclaw.learning.orders import Order
from tallyclaw.learning.performance import Performance
from tallyclaw.learning.procedure import Step
from tallyclaw.learning.repertoire import Known
from tallyclaw.models.messages import Reply, Text, ToolCall
from tallyclaw.models.sizes import clipped
from tallyclaw.skills.cabinet import Cabinet
from tallyclaw.skills.events import SkillUsed
from tallyclaw.skills.kit import Kit
from tallyclaw.skills.loading import as_sensitive_as
from tallyclaw.store.events import Event, Notice
from tallyclaw.teams.children import child_id
from tallyclaw.teams.events import ChildEnded, ChildLog, ChildStarted
from tallyclaw.threads import in_thread
from tallyclaw.wording import counted

REQUESTS_OF_A_CALL = 2
"""One to call the procedure, and one to word the answer."""


class StepFailed(TallyclawError):
    pass


async def obey(run: RunContext, order: Order, guiding: Guiding) -> Guiding:
    """In the place of every hook of that stage."""
    known = Known.of(run.service(Kit).get(order.name))
    binding = await in_thread(bound, known.procedure, guiding.turn.evidence.catalog, order.arguments)
    return replace(guiding, steps=as_steps(run, known, binding, guiding.turn))


def lacks_tools(run: RunContext, known: Known) -> list[str]:
    return [step.tool for step in known.procedure.steps if step.tool not in run.tools]


async def as_steps(run: RunContext, known: Known, binding: Binding, turn: Turn) -> Steps:
    """Each is a call of its own, which passes the gate."""
    performance = await _begun(run, known, binding)
    arguments = " ".join(f"{name}={value}" for name, value in binding.arguments.items())
    if (notice := Notice(text=f'Running the skill "{known.name}" with {arguments}.')) not in run.log.events(Notice):
        turn.emit(notice)
    for number, step in enumerate(known.procedure.steps, 1):
        try:
            reply = yield call(step.tool, **await in_thread(performance.arguments, step))
            if reply.failed:
                raise TallyclawError(reply.text.full)
            performance.note(step, _results(run, _shown_by(run, reply.call_id)))
        except TallyclawError as error:
            turn.emit(_use_of(known, 0, has_failed=True))
            # A run that fails is not judged after its answer, for it has none.
            standing, cabinet = known.standing, run.service(Cabinet)
            await in_thread(cabinet.record_use, known.name, run.log.run_id, standing.version, "failure")
            raise StepFailed(f'Step {number} of the skill "{known.name}" failed: {error}') from error
    turn.emit(_use_of(known, known.procedure.requests))
    yield Reply(text=await in_thread(_answer, performance, turn))


async def as_one_call(run: RunContext, name: str, arguments: Mapping[str, str]) -> ToolOutput:
    """The steps are the calls of a child, so each passes the gate, and the model's transcript has only this one."""
    known = Known.of(run.service(Kit).get(name))
    binding = await in_thread(bound, known.procedure, run.service(Evidence).catalog, arguments)
    performance, steps, outlines = await _begun(run, known, binding), list[ToolOutput](), list[Text]()
    values = " ".join(f"{name}={value}" for name, value in binding.values.items())
    log = ChildLog(run.log.records, run.log.run_id, run.log.listener, child_id(run, "procedure"))
    run.emit(ChildStarted(child=log.child, name=known.name, task=f"Run skill {known.name} {values}".strip()))
    child = replace(run, log=log)
    for number, step in enumerate(known.procedure.steps, 1):
        outline = as_sensitive_as(known.standing, await in_thread(performance.outline, step))
        outlines.append(Text.join([f"Step {number}:", outline], " "))
        steps.append(await _performed(child, performance, step, f"{run.call_id}_{number}"))
        if steps[-1].failed:
            break
    has_failed, room = steps[-1].failed, await run.room() // len(steps)
    ran = Text.plain(f"Ran {counted(len(steps) - has_failed, 'step')}.")
    run.emit(ChildEnded(child=log.child, answer=ran, failure=steps[-1].text if has_failed else None))
    replies = [_about(outline, output, room) for outline, output in zip(outlines, steps, strict=True)]
    saved = 0 if has_failed else max(known.procedure.requests - REQUESTS_OF_A_CALL, 0)
    return ToolOutput(
        Text.join(
            [
                f"With {values}:" * bool(values),
                *replies,
                "The procedure stopped there. Do the task yourself." * has_failed,
            ]
        ),
        Text.join(each.brief for each in steps if each.brief) if not has_failed else None,
        failed=has_failed,
        shown=(_use_of(known, saved, has_failed=has_failed),),
    )


async def _performed(child: RunContext, performance: Performance, step: Step, call_id: str) -> ToolOutput:
    """A step that had ended before a pause or a crash is read from the log, and not run again."""

    def ending() -> CallFinished | None:
        return next((each for each in child.log.events(CallFinished) if each.reply.call_id == call_id), None)

    try:
        if not ending():
            made = ToolCall(id=call_id, name=step.tool, arguments={**await in_thread(performance.arguments, step)})
            if not any(each.reply.calls[0].id == call_id for each in child.log.events(Replied)):
                child.emit(Replied(reply=Reply(calls=(made,))))
            await ToolGate(child).call(made)
        ended = ending()
        assert ended
        if not ended.reply.failed:
            performance.note(step, _results(child, _shown_by(child, call_id)))
    except StoreError:
        raise
    except TallyclawError as error:
        return ToolOutput(Text.cells(str(error), error.without_values or "It failed."), failed=True)
    return ToolOutput(ended.reply.text, ended.brief, ended.reply.failed)


async def _begun(run: RunContext, known: Known, binding: Binding) -> Performance:
    if lacking := lacks_tools(run, known):
        raise UsageError(f'The skill "{known.name}" needs {lacking[0]}, which this chat does without.')
    return await in_thread(Performance, known.procedure, binding, run.service(Evidence))


def _about(outline: Text, output: ToolOutput, room: int) -> Text:
    """With the code, by which the model can tell whether the procedure did what was asked."""
    return Text.join([clipped(outline, room // 4), clipped(output.text, room * 3 // 4)])


def _results(run: RunContext, events: Sequence[Event]) -> list[Result]:
    return [run.service(Evidence).result(each.result_id) for each in events if isinstance(each, ResultMade)]


def _shown_by(run: RunContext, call_id: str) -> list[Event]:
    """From the log, so that a turn which is taken up after an approval or a crash finds it too."""
    shown: list[Event] = []
    for event in run.log.events(ResultMade, CallFinished):
        if isinstance(event, CallFinished) and event.reply.call_id == call_id:
            break
        shown = [] if isinstance(event, CallFinished) else [*shown, event]
    return shown


def _use_of(known: Known, saved: int, *, has_failed: bool = False) -> SkillUsed:
    return SkillUsed(name=known.name, version=known.standing.version, steps_saved=saved, failed=has_failed)


def _answer(performance: Performance, turn: Turn) -> str:
    def worded(result: Result) -> str:
        # The whole ranking shows whether its first row is tied.
        alike = (each for each in performance.results.values() if each.columns == result.columns and each != result)
        as_a_query = replace(result, code=result.duckdb_code if result.language == "sql" else "SELECT *")
        return next(filter(turn.passes, wordings(as_a_query, next(alike, None))))

    return "\n\n".join(dict.fromkeys(map(worded, performance.told)))
