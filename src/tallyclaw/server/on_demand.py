"""Routes that are built when a request first needs them. Building them all would be a third of the server's start."""

import asyncio
from collections import deque
from typing import Any

from fastapi import APIRouter, FastAPI
from fastapi.routing import APIRoute
from starlette.types import Receive, Scope, Send

from tallyclaw.server.routes import MODULES, router_of

PREFIX = "/api"


class OnDemand(FastAPI):
    """It takes the modules in order until one has the request's route, and so answers as if it had them all."""

    def __init__(self, *, read_only: bool, **options: Any) -> None:
        super().__init__(**options)
        self._read_only = read_only
        self._waiting = deque(MODULES)
        self._taken: list[APIRoute] = []
        self._taking = asyncio.Lock()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        while self._lacks_a_route_for(scope):
            async with self._taking:
                if self._lacks_a_route_for(scope):
                    # Imported in a thread, so that streams go on meanwhile.
                    await asyncio.to_thread(router_of, self._waiting[0])
                    self._take_the_next()
        await super().__call__(scope, receive, send)

    def openapi(self) -> dict[str, Any]:
        while self._waiting:
            self._take_the_next()
        return super().openapi()

    def allowed(self, router: APIRouter) -> APIRouter:
        """Read-only mode keeps only the GETs."""
        if not self._read_only:
            return router
        return APIRouter(routes=[each for each in _routes_of(router) if each.methods == {"GET"}])

    def _lacks_a_route_for(self, scope: Scope) -> bool:
        if not self._waiting or scope["type"] != "http":
            return False
        if not scope["path"].startswith(PREFIX):
            return bool(scope["path"] == self.openapi_url)
        method, path = scope["method"], scope["path"].removeprefix(PREFIX)
        return not any(method in (each.methods or ()) and each.path_regex.match(path) for each in self._taken)

    def _take_the_next(self) -> None:
        router = self.allowed(router_of(self._waiting[0]))
        self.include_router(router, prefix=PREFIX)
        self._taken += _routes_of(router)
        self._waiting.popleft()


def _routes_of(router: APIRouter) -> list[APIRoute]:
    return [each for each in router.routes if isinstance(each, APIRoute)]
