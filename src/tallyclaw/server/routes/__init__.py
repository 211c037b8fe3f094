"""A feature adds its module here. A route that changes anything is no GET, so read-only mode leaves it out."""

from importlib import import_module

from fastapi import APIRouter

MODULES = (
    "status",
    "agent",
    "sessions",
    "runs",
    "runtimes",
    "openclaw",
    "codex",
    "approvals",
    "results",
    "datasets",
    "tables",
    "workspaces",
    "notebooks",
    "projects",
    "findings",
    "reports",
    "replayable",
    "provider_sign_in",
    "published",
    "channels",
    "memory",
    "skills",
    "packs",
    "learning",
    "plans",
    "agents",
    "tools",
    "research",
    "routing",
    "autopilots",
    "mcp_servers",
    "admin",
    "settings",
    "cockpit",
)
"""A request imports all up to its own, so those that a chat needs come first."""


def router_of(module: str) -> APIRouter:
    router: APIRouter = import_module(f"{__name__}.{module}").router
    return router


def routers() -> list[APIRouter]:
    return [*map(router_of, MODULES)]
