"""Starting the server, and ending it."""

import gc
import logging
import os
import socket
import sys
import threading
import webbrowser
from collections.abc import Sequence
from contextlib import suppress

import uvicorn

from tallyclaw.addresses import is_loopback
from tallyclaw.app import App
from tallyclaw.cockpit.logs import start_logging
from tallyclaw.errors import SettingsError
from tallyclaw.server import console
from tallyclaw.server.access import Access, token_for
from tallyclaw.server.application import application
from tallyclaw.server.guard import Guard
from tallyclaw.server.services import Services
from tallyclaw.sources.finding import Source, find_files
from tallyclaw.store.ownership import MODES_PROTECT_FILES

CLOSING_SECONDS = 3

logger = logging.getLogger(__name__)


class _Server(uvicorn.Server):
    def __init__(self, config: uvicorn.Config, services: Services) -> None:
        super().__init__(config)
        self._services = services

    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        self._services.supervisor.let_followers_go()
        await super().shutdown(sockets)


def serve(app: App, sources: Sequence[Source], *, opens_browser: bool, with_console: bool = True) -> None:
    """Returns after Ctrl-C. Runs that were under way go on when a server next starts."""
    for source in sources:
        find_files(source)
    if not MODES_PROTECT_FILES:
        _say(f"On Windows, file modes do not protect the keys in {app.settings.home}. The server stays on loopback.")
        app.use(app.settings.model_copy(update={"host": "127.0.0.1"}))
    if exposure := app.store.exposure:
        if not is_loopback(app.settings.host):
            raise SettingsError(f"Other machines could reach {app.settings.host}, so the server stops here. {exposure}")
        _say(exposure)
    access = Access(token_for(app.settings))
    app.store.keep_secret(access.token)
    with _listening(app.settings.host, app.settings.port) as listener:
        app.use(app.settings.model_copy(update={"port": listener.getsockname()[1]}))
        start_logging(app.settings.home, app.store.secrets)
        services = Services(app, access, sources)
        guarded = Guard(application(services, with_console=with_console), access, lambda: app.settings)
        _announce(services, opens_browser=opens_browser, with_console=with_console)
        config = uvicorn.Config(
            guarded,
            lifespan="on",
            ws="none",
            log_config=None,
            access_log=False,
            server_header=False,
            proxy_headers=False,
            timeout_graceful_shutdown=CLOSING_SECONDS,
        )
        _collect_in_short_pauses()
        with suppress(KeyboardInterrupt):
            _Server(config, services).run([listener])


def _collect_in_short_pauses() -> None:
    """Every request waits for the garbage collector, so it takes little at a time, and nothing that the start made."""
    gc.freeze()
    gc.set_threshold(50_000, 20, 20)


def _listening(host: str, port: int) -> socket.socket:
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        return socket.create_server((host, port), family=family, backlog=2048)
    except OSError as error:
        raise SettingsError(
            f"Cannot listen on {host}, port {port}: {os.strerror(error.errno or 0).lower()}. "
            f"If Tallyclaw is running already, open {_url(host, port)}. If not, choose another --port."
        ) from error


def _announce(services: Services, *, opens_browser: bool, with_console: bool) -> None:
    settings = services.app.settings
    url = _url(settings.host, settings.port)
    logger.info("Listening", extra={"facts": {"url": url, "read_only": settings.read_only}})
    _say(f"Tallyclaw is at {url}{', read-only' * settings.read_only}. Ctrl-C ends it.")
    _say("To sign in from another browser or a program, use the token that `tallyclaw token` prints.")
    if not is_loopback(settings.host):
        _say("Other machines can reach it, and it speaks plain HTTP. Put a proxy with TLS in front.")
    if with_console and not console.is_built():
        _say(console.UNBUILT)
    elif with_console and opens_browser:
        link = f"{url}/#ticket={services.access.new_ticket()}"
        threading.Thread(target=webbrowser.open, args=(link,), daemon=True).start()


def _url(host: str, port: int) -> str:
    reachable = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(host, host)
    return f"http://{f'[{reachable}]' if ':' in reachable else reachable}:{port}"


def _say(line: str) -> None:
    print(line, file=sys.stderr, flush=True)
