"""Who may come in: the token, and the tickets by which a browser that we open gets it."""

import os
import secrets
import time
from contextlib import suppress

from tallyclaw.addresses import is_loopback
from tallyclaw.errors import SettingsError
from tallyclaw.settings import Settings
from tallyclaw.store.files import explained_write, scratch_folder
from tallyclaw.store.home import TOKEN_FILE

SHORTEST_PUBLIC_TOKEN = 32
TICKET_SECONDS = 600
FIRST_DELAY, LONGEST_DELAY = 0.1, 3.0
FORGIVEN_SECONDS = 60


class Access:
    def __init__(self, token: str) -> None:
        self.token = token
        self._tickets: dict[str, float] = {}
        self._wrong, self._last_wrong = 0, 0.0

    def accepts(self, offered: str) -> bool:
        return secrets.compare_digest(offered.encode(), self.token.encode())

    def new_ticket(self) -> str:
        """It goes on the browser's command line, where other users can see it, so it works only once."""
        self._tickets[ticket := secrets.token_urlsafe(24)] = time.monotonic() + TICKET_SECONDS
        return ticket

    def redeems(self, ticket: str) -> bool:
        return time.monotonic() < self._tickets.pop(ticket, 0)

    def delay_for_wrong_token(self) -> float:
        """It grows while wrong tokens keep coming. The right one never waits."""
        now = time.monotonic()
        self._wrong = min(self._wrong + 1, 10) if now - self._last_wrong < FORGIVEN_SECONDS else 0
        self._last_wrong = now
        return min(FIRST_DELAY * 2.0**self._wrong, LONGEST_DELAY)


def token_for(settings: Settings) -> str:
    given = settings.token.get_secret_value() if settings.token else ""
    if not is_loopback(settings.host) and len(given) < SHORTEST_PUBLIC_TOKEN:
        raise SettingsError(
            f"Other machines could reach {settings.host}, so TALLYCLAW_TOKEN must be set, "
            f"to {SHORTEST_PUBLIC_TOKEN} characters or more. `openssl rand -hex 32` makes one."
        )
    if not all("!" <= char <= "~" for char in given):
        raise SettingsError("TALLYCLAW_TOKEN may hold only letters, digits and punctuation of ASCII.")
    return given or _stored_token(settings)


def _stored_token(settings: Settings) -> str:
    """It outlives the server, so that a browser stays signed in."""
    path = settings.home / TOKEN_FILE
    with explained_write(path):
        if not path.exists():
            with scratch_folder(settings.home) as folder, suppress(FileExistsError):
                (draft := folder / TOKEN_FILE).write_text(secrets.token_urlsafe(32))
                draft.chmod(0o600)
                # Unlike a rename, this fails if another server has just made one.
                os.link(draft, path)
        token = path.read_text("latin-1").strip()
    if len(token) < SHORTEST_PUBLIC_TOKEN:
        raise SettingsError(f"{path} holds no usable token. Remove it, and a new one is made.")
    return token
