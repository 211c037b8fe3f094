"""A user's yes: good once, for five minutes, in one browser, for one call of one gateway with its very arguments."""

import hmac
import secrets
import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from tallyclaw.errors import UsageError
from tallyclaw.store.files import sha256_of_json

LIFETIME_SECONDS = 300
MOST_REMEMBERED = 1_000
SHORTEST_TAB, LONGEST_TAB = 32, 200


@dataclass(frozen=True)
class Confirmation:
    confirmation: str
    expires_at: float


@dataclass
class _Yes:
    tab: str
    gateway: str
    call: str
    given_at: float
    is_spent: bool = False


class Confirmations:
    """They are in memory alone, so none outlasts the server or can be read from the home."""

    def __init__(self, clock: Callable[[], float] = time.time) -> None:
        """The wall clock, because a monotonic one stands still while a laptop sleeps."""
        self._clock = clock
        self._given: dict[str, _Yes] = {}

    def give(self, tab: str, gateway: str, method: str, params: dict[str, Any]) -> Confirmation:
        if not SHORTEST_TAB <= len(tab) <= LONGEST_TAB:
            length = f"{SHORTEST_TAB} to {LONGEST_TAB} characters"
            raise UsageError(f"The header X-Tallyclaw-Tab must hold a random secret of {length}.")
        if len(self._given) >= MOST_REMEMBERED:
            del self._given[next(iter(self._given))]
        word, now = secrets.token_urlsafe(32), self._clock()
        self._given[sha256_of_json(word)] = _Yes(sha256_of_json(tab), gateway, sha256_of_json([method, params]), now)
        return Confirmation(word, now + LIFETIME_SECONDS)

    def spend(self, word: str, tab: str, gateway: str, method: str, params: dict[str, Any]) -> None:
        """A try that is refused spends it too."""
        if not word:
            raise UsageError(f"{method} executes or configures, so it needs your confirmation.")
        if (yes := self._given.get(sha256_of_json(word))) is None:
            raise UsageError("This server gave no such confirmation. Confirm the call again.")
        was_spent, yes.is_spent = yes.is_spent, True
        faults = {
            "has been used": was_spent,
            "has expired": not 0 <= self._clock() - yes.given_at < LIFETIME_SECONDS,
            "was given in another browser": not hmac.compare_digest(yes.tab, sha256_of_json(tab)),
            "was given for another gateway": yes.gateway != gateway,
            "was given for another call or other parameters": yes.call != sha256_of_json([method, params]),
        }
        if fault := next((words for words, is_so in faults.items() if is_so), None):
            raise UsageError(f"The confirmation {fault}. Confirm the call again.")
