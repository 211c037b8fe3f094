"""The Admin page's calls: checked, confirmed if they write, audited whatever comes of them."""

import json
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from tallyclaw.app import App
from tallyclaw.cockpit.boundary import HIDDEN, Boundary
from tallyclaw.cockpit.gateway.calls import CALLS, Call
from tallyclaw.cockpit.gateway.confirmations import Confirmation, Confirmations
from tallyclaw.cockpit.link import Link
from tallyclaw.errors import Conflict, ModelError, NotFound, UsageError
from tallyclaw.models.backend import Transient
from tallyclaw.store.audit import Audit, AuditEntry, Outcome
from tallyclaw.store.files import sha256_of_json
from tallyclaw.threads import in_thread

if TYPE_CHECKING:
    from tallyclaw.cockpit.gateway.watch import Watch

LARGEST_PARAMS, DEEPEST_PARAMS = 1024**2, 32
AUDITED_CHARACTERS = 4_000
_MARKS = (HIDDEN, "[key]")
"""What a result shows for a secret."""
_LONGEST_METHOD, _LONGEST_REASON = 100, 1_000


@dataclass(frozen=True)
class Answer:
    method: str
    result: Any
    milliseconds: int
    is_simulated: bool


class Admin:
    def __init__(self, app: App, link: Link) -> None:
        self._link = link
        self._is_read_only = app.settings.read_only
        self._boundary = Boundary(app.store.secrets)
        self.confirmations = Confirmations()
        self.audit = Audit(app.store.database)

    def why_unavailable(self, call: Call) -> str:
        if self._is_read_only and call.is_write:
            return "The server is read-only."
        if watch := self._link.watch:
            return self._boundary.text(watch.why_unavailable(call))
        return "No gateway is connected."

    async def read(self, method: str, written: str) -> Answer:
        """`written` is the parameters as JSON."""
        try:
            params = json.loads(written)
        except (ValueError, RecursionError):
            params = written
        with self._refusals_audited(method, params, tab=""):
            watch = self._checked(method, params)
            if CALLS[method].is_write:
                raise UsageError(f"{method} executes or configures, so it needs a POST and your confirmation.")
        return await self._sent(watch, method, params, tab="")

    def confirm(self, method: str, params: dict[str, Any], tab: str) -> Confirmation:
        with self._refusals_audited(method, params, tab):
            given = self.confirmations.give(tab, self._checked(method, params).name, method, params)
        self.audit.add(self._entry(method, params, tab, "confirmed"))
        return given

    async def run(self, method: str, params: dict[str, Any], confirmation: str, tab: str) -> Answer:
        with self._refusals_audited(method, params, tab):
            watch = self._checked(method, params)
            if CALLS[method].is_write:
                self.confirmations.spend(confirmation, tab, watch.name, method, params)
        return await self._sent(watch, method, params, tab)

    def _checked(self, method: str, params: Any) -> "Watch":
        if (call := CALLS.get(method)) is None:
            raise NotFound(f'"{self._boundary.text(method, _LONGEST_METHOD)}" is not on the allow-list.')
        written = _as_json(params)
        if method.startswith("config.") and (mark := next((each for each in _MARKS if each in written), None)):
            raise UsageError(f'The parameters hold "{mark}", which would be written in the place of a secret.')
        if (reason := self.why_unavailable(call)) or not (watch := self._link.watch):
            raise Conflict(reason)
        return watch

    async def _sent(self, watch: "Watch", method: str, params: dict[str, Any], tab: str) -> Answer:
        """It is in the trail before it leaves, so nothing is done that could not be recorded."""
        entry = self._entry(method, params, tab, "sent")
        number, began = self.audit.add(entry), time.monotonic()

        def conclude(outcome: Outcome, reason: str) -> int:
            reason, milliseconds = self._boundary.text(reason, _LONGEST_REASON), (time.monotonic() - began) * 1000
            self.audit.conclude(number, outcome, reason, round(milliseconds))
            if entry.is_write:
                watch.note_write(entry.model_copy(update={"outcome": outcome, "reason": reason}))
            return round(milliseconds)

        try:
            result = await watch.call(method, params)
        except ModelError as error:
            is_in_doubt = entry.is_write and isinstance(error, Transient)
            reason = f"{error}{' It may or may not have been carried out.' * is_in_doubt}"
            conclude("sent" if is_in_doubt else "failed", reason)
            raise Conflict(self._boundary.text(reason, _LONGEST_REASON)) from None
        failure = _failure_in(result) if entry.is_write else ""
        milliseconds = conclude("failed" if failure else "done", failure)
        if failure:
            raise Conflict(self._boundary.text(f"OpenClaw did not carry out {method}: {failure}", _LONGEST_REASON))
        return Answer(method, await in_thread(self._boundary.value, result), milliseconds, entry.is_simulated)

    @contextmanager
    def _refusals_audited(self, method: str, params: Any, tab: str) -> Iterator[None]:
        try:
            yield
        except UsageError as refusal:
            self.audit.add(self._entry(method, params, tab, "refused", str(refusal)))
            raise

    def _entry(self, method: str, params: Any, tab: str, outcome: Outcome, reason: str = "") -> AuditEntry:
        state = self._link.state()
        return AuditEntry(
            method=self._boundary.text(method, _LONGEST_METHOD),
            outcome=outcome,
            params=self._boundary.value(params, AUDITED_CHARACTERS),
            is_write=method in CALLS and CALLS[method].is_write,
            reason=self._boundary.text(reason, _LONGEST_REASON),
            gateway=self._boundary.text(state.url),
            is_simulated=state.scenario is not None,
            tab=tab and sha256_of_json(tab)[:8],
        )


def _as_json(params: Any) -> str:
    if not isinstance(params, dict):
        raise UsageError('The parameters must be a JSON object, such as {"limit": 20}.')
    level: list[Any] = [params]
    for _ in range(DEEPEST_PARAMS):
        inner = (each for outer in level for each in (outer.values() if isinstance(outer, dict) else outer))
        level = [each for each in inner if isinstance(each, dict | list)]
    if level:
        raise UsageError(f"The parameters are nested more than {DEEPEST_PARAMS} deep.")
    try:
        written = json.dumps(params, ensure_ascii=False, allow_nan=False)
        size = len(written.encode())
    except ValueError:
        raise UsageError("The parameters hold a number or a character that JSON cannot carry.") from None
    if size > LARGEST_PARAMS:
        raise UsageError(f"The parameters are larger than the limit of {LARGEST_PARAMS:,} bytes.")
    return written


def _failure_in(result: Any) -> str:
    """Several calls report a failure inside a reply that says that all went well."""
    match result:
        case {"ok": False, "error": {"message": str(words)}} | {"ok": False, "error": str(words)}:
            return words
        case {"ok": False} | {"ran": False} | {"cancelled": False}:
            return str(result.get("reason") or "it gave no reason.")
    return ""
