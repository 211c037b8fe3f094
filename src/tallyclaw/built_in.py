"""The toolsets and the types of agent that are built in."""

from collections.abc import Sequence

from tallyclaw.agent import core
from tallyclaw.agent.tools import Toolset
from tallyclaw.autopilots import tools as autopilots
from tallyclaw.charts import tools as charts
from tallyclaw.cleaning import tools as cleaning
from tallyclaw.data import checking
from tallyclaw.data import tools as data
from tallyclaw.documents import tools as documents
from tallyclaw.experiments import tools as experiments
from tallyclaw.findings import tools as findings
from tallyclaw.forms import tools as forms
from tallyclaw.integrations.browser import tools as browser
from tallyclaw.integrations.browser.agent import BROWSER
from tallyclaw.integrations.codex.agent import CODEX
from tallyclaw.integrations.kaggle import tools as kaggle
from tallyclaw.learning import tools as learning
from tallyclaw.memory import tools as memory
from tallyclaw.network import tools as network
from tallyclaw.notebooks import tools as notebooks
from tallyclaw.plans import tools as plans
from tallyclaw.projects import tools as projects
from tallyclaw.reports import tools as reports
from tallyclaw.research import tools as research
from tallyclaw.routing import tools as routing
from tallyclaw.skills import tools as skills
from tallyclaw.teams import tools as teams
from tallyclaw.teams.types import GENERAL, READER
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
    autopilots.tools,
    memory.tools,
    skills.tools,
    learning.tools,
    projects.packages,
    teams.tools,
    research.tools,
    experiments.tools,
    network.tools,
    browser.tools,
    kaggle.tools,
)
"""A project may do without any of these."""
AGENT_TYPES = (GENERAL, READER, BROWSER, CODEX)
_THE_OWNERS_ALONE = (
    shell.tools,
    projects.packages,
    experiments.tools,
    research.tools,
    network.tools,
    browser.tools,
    kaggle.tools,
)
"""Some carry the owner's secrets, and the rest give more of the machine than a question needs."""


def toolsets(extra: Sequence[Toolset] = (), *, for_a_guest: bool = False) -> tuple[Toolset, ...]:
    """The figure check comes last, so that no hook can change an answer after it."""
    optional = (each for each in (*OPTIONAL, *extra) if not (for_a_guest and each in _THE_OWNERS_ALONE))
    return routing.tools, core.tools, data.tools, *optional, plans.tools, projects.instructions, checking.tools
