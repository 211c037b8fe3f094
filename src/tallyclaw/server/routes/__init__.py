"""A feature adds its router here. A route that changes anything is no GET, so read-only mode leaves it out."""

from tallyclaw.server.routes import agent, approvals, datasets, results, runs, sessions, settings, status, tables

ROUTERS = [module.router for module in (status, agent, sessions, runs, approvals, results, datasets, tables, settings)]
