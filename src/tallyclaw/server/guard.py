"""The one guard. It stands before the router, so a new route is closed until it is named here."""

import asyncio
import ipaddress
import logging
import secrets
import time
from collections.abc import Callable
from contextlib import suppress
from urllib.parse import urlsplit

from starlette.datastructures import Headers, MutableHeaders
from starlette.exceptions import HTTPException
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from tallyclaw.server.access import Access
from tallyclaw.settings import Settings

LARGEST_BODY = 16 * 1024**2
UPLOADS = "/api/uploads"
WEBHOOKS = "/webhooks/"
SIGN_IN = "/api/sign-in"
_PUBLIC = ("/", "/frame", "/api/health")
_PUBLIC_FOLDER = "/assets/"
_POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self' 'nonce-{nonce}'; img-src 'self' blob: data:; "
    "font-src 'self'; connect-src 'self'; frame-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
)
_HEADERS = {
    "x-content-type-options": "nosniff",
    "referrer-policy": "no-referrer",
    "cross-origin-opener-policy": "same-origin",
    "cross-origin-resource-policy": "same-origin",
    "cache-control": "no-store",
}

logger = logging.getLogger(__name__)


class Guard:
    def __init__(self, inner: ASGIApp, access: Access, settings: Callable[[], Settings]) -> None:
        self._inner = inner
        self._access = access
        self._settings = settings

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan":
            await self._inner(scope, receive, send)
            return
        if scope["type"] != "http":
            await send({"type": "websocket.close"})
            return
        headers, send = Headers(scope=scope), _dressed(scope, send)
        limit = self._settings().server.max_upload if scope["path"] == UPLOADS else LARGEST_BODY
        try:
            # A platform reaches these by a public name, and signs what it sends.
            if not scope["path"].startswith(WEBHOOKS):
                self._check_names(headers)
                await self._check_token(scope, headers)
            _check_size(int(headers.get("content-length", 0)), limit, scope)
        except HTTPException as refusal:
            await JSONResponse({"detail": refusal.detail}, refusal.status_code, refusal.headers)(scope, receive, send)
            return
        await self._inner(scope, _counted(receive, limit, scope), send)

    def _check_names(self, headers: Headers) -> None:
        """Another site's page can reach this port by pointing a name of its own at it, but not by an address."""
        settings = self._settings()
        allowed = {_host_in(f"//{name}") for name in settings.server.allowed_hosts} - {""}
        host = headers.get("host", "")
        name = _host_in(f"//{host}")
        if not (name in {"localhost", settings.host.lower(), *allowed} or _is_address(name)):
            raise HTTPException(403, "The server is not known by that name. Add it to server.allowed_hosts.")
        origin = headers.get("origin")
        if origin is not None and origin.partition("://")[2] != host and _host_in(origin) not in allowed:
            raise HTTPException(403, "Pages of other sites may not use this server.")

    async def _check_token(self, scope: Scope, headers: Headers) -> None:
        path = scope["path"]
        if scope["method"] in ("GET", "HEAD") and (path in _PUBLIC or path.startswith(_PUBLIC_FOLDER)):
            return
        scheme, _, offered = headers.get("authorization", "").partition(" ")
        offered = offered.strip() if scheme.lower() == "bearer" else ""
        if self._access.accepts(offered) or (path == SIGN_IN and self._access.redeems(offered)):
            return
        if offered:
            await asyncio.sleep(self._access.delay_for_wrong_token())
        cause = "The token is wrong." if offered else "This needs the token, as `Authorization: Bearer TOKEN`."
        raise HTTPException(401, f"{cause} `tallyclaw token` prints it.", {"www-authenticate": "Bearer"})


def _dressed(scope: Scope, send: Send) -> Send:
    """Adds the headers that every reply has. Of what only reads, just the failures are logged."""
    scope["nonce"], began = secrets.token_urlsafe(16), time.monotonic()

    async def dressed(message: Message) -> None:
        if message["type"] == "http.response.start":
            headers = MutableHeaders(scope=message)
            for name, value in {**_HEADERS, "content-security-policy": _POLICY.format(nonce=scope["nonce"])}.items():
                headers.setdefault(name, value)
            if scope["method"] != "GET" or message["status"] >= 400:
                facts = {"status": message["status"], "ms": round((time.monotonic() - began) * 1000)}
                logger.info("%s %s", scope["method"], scope["path"][:200], extra={"facts": facts})
        await send(message)

    return dressed


def _counted(receive: Receive, limit: int, scope: Scope) -> Receive:
    """A body that comes in chunks states no length."""
    size = 0

    async def counted() -> Message:
        nonlocal size
        message = await receive()
        _check_size(size := size + len(message.get("body", b"")), limit, scope)
        return message

    return counted


def _check_size(size: int, limit: int, scope: Scope) -> None:
    if size > limit:
        advice = " (the setting server.max_upload). Add it by its path instead" * (scope["path"] == UPLOADS)
        raise HTTPException(413, f"This is larger than the limit of {limit:,} bytes{advice}.")


def _host_in(url: str) -> str:
    with suppress(ValueError):
        return urlsplit(url).hostname or ""
    return ""


def _is_address(name: str) -> bool:
    with suppress(ValueError):
        return bool(ipaddress.ip_address(name))
    return False
