"""The routes, put together behind the guard."""

import asyncio
from collections.abc import AsyncIterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import asynccontextmanager, nullcontext
from importlib.metadata import version

from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from starlette.requests import ClientDisconnect
from starlette.responses import JSONResponse
from starlette.routing import Route

from tallyclaw.errors import Conflict, NotFound, StoreError, TallyclawError
from tallyclaw.server import webhooks
from tallyclaw.server.console import add_console
from tallyclaw.server.mcp_endpoint import McpEndpoint
from tallyclaw.server.on_demand import OnDemand
from tallyclaw.server.services import Services
from tallyclaw.server.views import Problem

THREADS = 32
"""Most of them wait for DuckDB or for a database, and a few long imports must not take them all."""
_STATUSES = {NotFound: 404, Conflict: 409, StoreError: 507}


def application(services: Services, *, with_console: bool = True) -> FastAPI:
    """It has no guard of its own: `serve` puts that in front."""
    read_only, mcp = services.app.settings.read_only, McpEndpoint(services)

    @asynccontextmanager
    async def lifespan(_: FastAPI) -> AsyncIterator[None]:
        asyncio.get_running_loop().set_default_executor(ThreadPoolExecutor(THREADS))
        async with (
            services.supervisor.running(takes_up_runs=not read_only),
            nullcontext() if read_only else services.channels.running(),
            nullcontext() if read_only else services.scheduler.running(),
            services.cockpit.running(),
            mcp.running(),
        ):
            yield
            services.close_terminal()

    api = OnDemand(
        read_only=read_only,
        title="Tallyclaw",
        version=version("tallyclaw"),
        description="Every route but `/api/health` needs `Authorization: Bearer TOKEN`.",
        lifespan=lifespan,
        telemetry={"tracing": False, "metrics": False, "logs": False, "auto_configure": False},
        docs_url=None,
        redoc_url=None,
        redirect_slashes=False,
        generate_unique_id_function=lambda route: route.name,
        responses={"4XX": {"model": Problem, "description": "The cause, in one line"}},
    )
    api.state.services = services
    for plugin, router in services.app.toolbox.routers(services.app.settings).items():
        api.include_router(api.allowed(router), prefix=f"/api/plugins/{plugin}", include_in_schema=False)
    if not read_only:
        api.include_router(webhooks.router)
        api.router.routes.append(Route("/mcp", mcp, include_in_schema=False))
    if with_console:
        add_console(api)
    for kind in (TallyclawError, RequestValidationError, UnicodeEncodeError, ClientDisconnect, Exception):
        api.add_exception_handler(kind, _explained)
    return api


async def _explained(request: Request, error: Exception) -> JSONResponse:
    match error:
        case TallyclawError():
            status, cause = next((code for kind, code in _STATUSES.items() if isinstance(error, kind)), 400), str(error)
        case RequestValidationError():
            # FastAPI's own reply repeats the input, which may be a key.
            first = error.errors()[0]
            status, cause = 422, f"{'.'.join(map(str, first['loc']))[:200]}: {first['msg'][:300]}."
        case UnicodeEncodeError():
            status, cause = 400, "The request holds text that is not valid Unicode."
        case ClientDisconnect():
            status, cause = 400, "The request was broken off."
        case _:
            status, cause = 500, "Something went wrong in Tallyclaw. The server's log has the details."
    cause = request.app.state.services.app.redacted(cause)
    return JSONResponse({"detail": cause.encode(errors="replace").decode()}, status)
