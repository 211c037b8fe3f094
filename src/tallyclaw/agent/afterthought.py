"""Work on a run that has ended, such as learning from it. The user has the answer by then."""

from tallyclaw.agent.context import RunContext
from tallyclaw.agent.events import AfterthoughtDone, AfterthoughtDue, Announced
from tallyclaw.agent.stages import AfterAnswer, Afterthought, Ending
from tallyclaw.errors import TallyclawError
from tallyclaw.store.events import Event
from tallyclaw.store.home import Records


async def wind_up(run: RunContext) -> None:
    await _each_by_itself(run, stage := AfterAnswer())
    # An autopilot asks the same again and again, and nobody has looked at its answer yet.
    if stage.wants_afterthought and not run.is_unattended:
        run.emit(AfterthoughtDue())


def is_due(records: Records, run_id: str) -> bool:
    marks: list[Event] = records.events.of_run(run_id, AfterthoughtDue, AfterthoughtDone)
    return bool(marks) and isinstance(marks[-1], AfterthoughtDue)


async def think_over(run: RunContext) -> None:
    try:
        await _each_by_itself(run, Afterthought())
    finally:
        run.emit(AfterthoughtDone())


async def _each_by_itself(run: RunContext, stage: Ending) -> None:
    """An answer stands whatever becomes of these hooks, and one that fails does not hold up the next."""
    for toolset in run.toolsets:
        for hook in (hook for kind, hook in toolset.hooks if kind is type(stage)):
            try:
                await hook(run, stage)
            except Exception as error:  # noqa: BLE001  (it is reported)
                cause = str(error) if isinstance(error, TallyclawError) else f"{type(error).__name__}: {error}"
                run.emit(Announced(text=f"Nothing was kept of this turn by {toolset.name}: {cause}"))
