"""A feature adds its router here. A route that changes anything is no GET, so read-only mode leaves it out."""

from tallyclaw.server.routes import (
    agent,
    approvals,
    channels,
    datasets,
    findings,
    notebooks,
    projects,
    published,
    reports,
    results,
    runs,
    sessions,
    settings,
    status,
    tables,
    workspaces,
)

_MODULES = (
    status,
    agent,
    sessions,
    runs,
    approvals,
    results,
    datasets,
    tables,
    workspaces,
    notebooks,
    projects,
    findings,
    reports,
    published,
    channels,
    settings,
)
ROUTERS = [module.router for module in _MODULES]
