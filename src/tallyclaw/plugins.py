"""The toolsets that a run gets."""

from collections.abc import Sequence

from tallyclaw.agent import core
from tallyclaw.agent.tools import Toolset
from tallyclaw.charts import tools as charts
from tallyclaw.data import checking
from tallyclaw.data import tools as data


def toolsets(extra: Sequence[Toolset] = ()) -> tuple[Toolset, ...]:
    """The figure check comes last, so that no hook can change an answer after it."""
    return core.tools, data.tools, charts.tools, *extra, checking.tools
