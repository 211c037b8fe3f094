"""The tools that list experiments and compare them."""

import json
from collections.abc import Sequence
from contextlib import suppress
from datetime import datetime

from tallyclaw.agent.context import RunContext
from tallyclaw.agent.stages import ToolOutput
from tallyclaw.agent.tools import Toolset
from tallyclaw.data.tools import announced
from tallyclaw.errors import NotFound, UsageError
from tallyclaw.evidence.record import Evidence
from tallyclaw.evidence.results import Computation, Read, Result
from tallyclaw.experiments.tracking import Experiment, Tracking, is_installed
from tallyclaw.models.messages import Text
from tallyclaw.sources.reading import distinct_names
from tallyclaw.threads import in_thread
from tallyclaw.workspace.folders import Workspace

tools = Toolset(
    "experiments",
    "list and compare what Python logged by tallyclaw_data.log_experiment(name, params, metrics, artifacts)",
    lambda _: is_installed(),
)
OTHER_DATA = "These experiments did not all read the same data, so their metrics may not be comparable."


@tools.add(effect="read")
async def experiment_list(run: RunContext) -> ToolOutput:
    """The experiments, the latest first."""
    lines = [
        f"{each.name} ({each.id[:8]}, {datetime.fromtimestamp(each.at):%Y-%m-%d %H:%M}): {each.params}, {each.metrics}"
        for each in await in_thread(Tracking(run.service(Workspace)).all)
    ]
    return ToolOutput(Text.cells("\n".join(lines) or "There is none.", f"There are {len(lines)}."))


@tools.add(effect="read")
async def experiment_compare(run: RunContext, names: list[str] | None = None) -> ToolOutput:
    """Put all experiments, or those with these names or ids, side by side in a result to quote figures from."""
    known = await in_thread(Tracking(run.service(Workspace)).all)
    chosen = [_found(known, name) for name in dict.fromkeys(names)] if names else known[::-1]
    if not chosen:
        raise UsageError("No experiment has been logged yet.")
    return await announced(run, await in_thread(_side_by_side, run, chosen))


def _found(known: Sequence[Experiment], name: str) -> Experiment:
    if found := next((each for each in known if name in (each.name, each.id, each.id[:8])), None):
        return found
    raise NotFound(f'There is no experiment "{name}".')


def _side_by_side(run: RunContext, chosen: Sequence[Experiment]) -> Result:
    import pyarrow

    metrics = {name: [each.metrics.get(name) for each in chosen] for one in chosen for name in one.metrics}
    params = {name: [each.params.get(name) for each in chosen] for one in chosen for name in one.params}
    columns = [("experiment", [each.name for each in chosen]), *params.items(), *metrics.items()]
    rows = pyarrow.table([cells for _, cells in columns], names=distinct_names([name for name, _ in columns]))
    reads = {
        name: Read(name, "source", fingerprint, ())
        for each in chosen
        for name, fingerprint in each.data.items()
        if all(other.data for other in chosen)
    }
    # A metric that was typed into the cell that logged it is no evidence.
    steps = []
    for cell_id in dict.fromkeys(each.cell_id for each in chosen if each.cell_id):
        with suppress(NotFound):
            steps.append(json.loads(run.log.records.cells.get(cell_id))["code"])
    warnings = (OTHER_DATA,) * any(each.data != chosen[0].data for each in chosen)
    code = "\n\n".join(["# The metrics that these cells logged", *steps])
    return run.service(Evidence).add_computed(rows, Computation(code, (*reads.values(),), (*steps,), warnings))
