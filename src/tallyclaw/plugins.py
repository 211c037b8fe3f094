"""The toolsets that a run gets."""

from collections.abc import Collection, Sequence

from tallyclaw.agent import core
from tallyclaw.agent.tools import Toolset
from tallyclaw.charts import tools as charts
from tallyclaw.cleaning import tools as cleaning
from tallyclaw.data import checking
from tallyclaw.data import tools as data
from tallyclaw.documents import tools as documents
from tallyclaw.experiments import tools as experiments
from tallyclaw.findings import tools as findings
from tallyclaw.forms import tools as forms
from tallyclaw.network import tools as network
from tallyclaw.notebooks import tools as notebooks
from tallyclaw.projects import tools as projects
from tallyclaw.reports import tools as reports
from tallyclaw.workbooks import tools as workbooks
from tallyclaw.workspace import shell, todos
from tallyclaw.workspace import tools as files

OPTIONAL = (
    charts.tools,
    findings.tools,
    reports.tools,
    cleaning.tools,
    workbooks.tools,
    forms.tools,
    documents.tools,
    notebooks.python,
    notebooks.tools,
    files.tools,
    shell.tools,
    todos.tools,
    projects.packages,
    experiments.tools,
    network.tools,
)
"""A project may do without any of these."""


def toolsets(extra: Sequence[Toolset] = (), allowed: Collection[str] | None = None) -> tuple[Toolset, ...]:
    """The figure check comes last, so that no hook can change an answer after it."""
    optional = (each for each in (*OPTIONAL, *extra) if allowed is None or each.name in allowed)
    return core.tools, data.tools, *optional, projects.instructions, checking.tools
