"""The console's files, which hold no data and so need no token."""

from pathlib import Path

from fastapi import FastAPI, Request
from starlette.responses import HTMLResponse, Response
from starlette.staticfiles import StaticFiles
from starlette.types import Scope

STATIC = Path(__file__).parent / "static"
UNBUILT = "The console is not built. In a checkout, `npm ci && npm run build` in web/ builds it."


class _Assets(StaticFiles):
    async def get_response(self, path: str, scope: Scope) -> Response:
        response = await super().get_response(path, scope)
        # Each has its hash in its name.
        response.headers["cache-control"] = "max-age=31536000, immutable"
        return response


def is_built() -> bool:
    return (STATIC / "index.html").is_file()


def add_console(api: FastAPI) -> None:
    async def page(request: Request) -> Response:
        if not is_built():
            return Response(UNBUILT, 404, media_type="text/plain")
        return HTMLResponse((STATIC / "index.html").read_text("utf-8").replace("{nonce}", request.scope["nonce"]))

    api.add_route("/", page, ["GET"], include_in_schema=False)
    if is_built():
        api.mount("/assets", _Assets(directory=STATIC / "assets"))
