"""Stays connected to one gateway, keeps its snapshot fresh, and passes on what it pushes."""

import asyncio
import logging
import time
from collections import deque
from collections.abc import Callable, Collection, Iterable
from contextlib import AbstractAsyncContextManager, AsyncExitStack
from functools import partial
from typing import Any

from tallyclaw.cockpit.boundary import Boundary
from tallyclaw.cockpit.gateway.calls import CALLS, Call
from tallyclaw.cockpit.gateway.happenings import ABORTED, Told, changes_among, told_by
from tallyclaw.cockpit.gateway.reading import Read, Reader
from tallyclaw.cockpit.gateway.snapshot import Snapshot
from tallyclaw.cockpit.picture import Happening, LinkState, Section
from tallyclaw.errors import TallyclawError
from tallyclaw.integrations.openclaw import connection
from tallyclaw.integrations.openclaw.address import Address, joined_address
from tallyclaw.integrations.openclaw.connection import MISSED, Connection, Declined, Disconnected, Pushed
from tallyclaw.integrations.openclaw.device import Device
from tallyclaw.integrations.openclaw.gateway import FIRST_WAIT, LONGEST_WAIT, growing_waits
from tallyclaw.settings import Settings
from tallyclaw.store.audit import AuditEntry
from tallyclaw.threads import alongside

POLL_SECONDS, COST_POLL_SECONDS = 10.0, 30.0
REST_SECONDS, REST_RATIO = 0.5, 3
"""However many events come, a section rests so long between two reads, and so many times what the last one took."""
READ_SECONDS, CALL_SECONDS = 20.0, 60.0
REFUSED_WAITS = 2.0, 30.0
"""A gateway locks out whoever fails to sign in too often."""
STEADY_SECONDS = 10
"""Only a connection that lasted this long starts the back-off afresh."""
LONGEST_WORDS = 200
HIDDEN_APPROVALS = "The server is read-only, and a gateway lists its approvals only for those who may answer them."
_TOUCHED: dict[str, tuple[Section, ...]] = {
    "sessions": ("sessions", "tasks"),
    "session": ("sessions",),
    "task": ("tasks",),
    "cron": ("schedules", "tasks"),
    "exec": ("approvals",),
    "plugin": ("approvals",),
    "node": ("nodes",),
    "presence": ("nodes",),
}
"""By the first word of an event's name."""

logger = logging.getLogger(__name__)


class Watch:
    def __init__(self, settings: Settings, secrets: Collection[str], hear: Callable[[Happening], None]) -> None:
        self._settings = settings
        self._hear = hear
        self._boundary = Boundary(secrets)
        self._connection: Connection | None = None
        self._reader = Reader(partial(self.call, seconds=READ_SECONDS), self._boundary)
        self._due = {section: asyncio.Event() for section in self._reader.sections}
        self._aborted: deque[object] = deque(maxlen=100)
        self.state = LinkState(state="connecting", since=time.time(), scenario=settings.cockpit.simulate)
        self.snapshot = Snapshot(is_read_only=settings.read_only)

    @property
    def name(self) -> str:
        """A simulated one has another each time that it is started."""
        return f"{self.state.scenario} {self.state.url}"

    def running(self) -> AbstractAsyncContextManager[None]:
        return alongside(self._watch())

    def why_unavailable(self, call: Call) -> str:
        if self._settings.read_only and call.needs_more_than_reading:
            return "The server is read-only." if call.is_write else HIDDEN_APPROVALS
        return "" if self._connection else f"The gateway is not connected. {self.state.problem}".strip()

    async def call(self, method: str, params: dict[str, Any], seconds: float = CALL_SECONDS) -> Any:
        """The only way to the gateway. It is sent once, and never waits for a connection."""
        if reason := self.why_unavailable(CALLS[method]):
            raise (Declined if self._connection else Disconnected)(reason)
        assert self._connection
        return await _within(seconds, self._connection, method, params)

    def note_write(self, entry: AuditEntry) -> None:
        heading = {"done": "Admin call", "sent": "Admin call unanswered"}.get(entry.outcome, "Admin call failed")
        severity: Any = "info" if entry.outcome == "done" else "warning"
        self._tell(Told("admin", heading, f"{entry.method} {entry.reason}", severity, detail=entry.params))
        self._read_soon(self._due)

    async def _watch(self) -> None:
        async with AsyncExitStack() as stack:
            try:
                address = await self._address(stack)
                device = Device(self._settings, only_reads=self._settings.read_only)
            except (TallyclawError, OSError) as error:
                self._go_down(str(error))
                return
            self.state = self.state.model_copy(update={"url": address.url})
            waits, refused_waits = growing_waits(FIRST_WAIT, LONGEST_WAIT), growing_waits(*REFUSED_WAITS)
            while True:
                began = time.monotonic()
                try:
                    await self._follow(address, device)
                except Exception as error:
                    if not isinstance(error, TallyclawError):
                        logger.exception("The link to the gateway failed")
                    if self.state.state == "connected" and time.monotonic() - began > STEADY_SECONDS:
                        waits = growing_waits(FIRST_WAIT, LONGEST_WAIT)
                    self._go_down(str(error))
                    await asyncio.sleep(next(refused_waits if isinstance(error, Declined) else waits))

    async def _address(self, stack: AsyncExitStack) -> Address:
        if scenario := self._settings.cockpit.simulate:
            from tallyclaw.cockpit.simulated.server import simulated

            return (await stack.enter_async_context(simulated(scenario))).address
        address = joined_address(self._settings)
        assert address
        return address

    async def _follow(self, address: Address, device: Device) -> None:
        """It raises when the connection ends."""
        is_read_only = self._settings.read_only
        scopes, capabilities = (
            ([connection.READ], []) if is_read_only else ([connection.ADMIN], [connection.ANSWERS_APPROVALS])
        )
        opened = await Connection.opened(address, device, scopes, self._take, capabilities)
        keeping: list[asyncio.Task[None]] = []
        try:
            await _within(READ_SECONDS, opened, "sessions.subscribe", {})
            self._come_up(opened)
            keeping += [asyncio.create_task(self._keep_fresh(section)) for section in self._due]
            ended, _ = await asyncio.wait([opened.reading, *keeping], return_when=asyncio.FIRST_COMPLETED)
            for task in ended:
                task.result()
            raise Disconnected("The connection to OpenClaw's gateway broke off.")
        finally:
            self._connection = None
            self.snapshot.doubt()
            for task in keeping:
                task.cancel()
            await asyncio.gather(*keeping, opened.close(), return_exceptions=True)

    async def _keep_fresh(self, section: Section) -> None:
        due = self._due[section]
        while True:
            due.clear()
            began = time.monotonic()
            await self._read(section)
            is_patient = section == "cost" and self.snapshot.last(section)
            poll = COST_POLL_SECONDS if is_patient else POLL_SECONDS
            alarm = asyncio.get_running_loop().call_later(poll, due.set)
            try:
                await asyncio.sleep(min(poll, max(REST_SECONDS, REST_RATIO * (time.monotonic() - began))))
                await due.wait()
            finally:
                alarm.cancel()

    async def _read(self, section: Section) -> None:
        """After a fault that may pass, what was read before stays and goes stale. Old cost would not show as such."""
        epoch, before = self.snapshot.epoch, self.snapshot.last(section)
        read: Read | str
        try:
            read = await self._reader.sections[section]()
        except (Disconnected, Declined) as error:
            may_pass = isinstance(error, Disconnected) or error.may_pass
            is_cut_off = not self._connection or self._connection.reading.done()
            if is_cut_off or (may_pass and before and section != "cost"):
                return
            read = str(error)
        except (ValueError, LookupError, TypeError, AttributeError, ArithmeticError):
            read = f"OpenClaw {self.state.version} describes this in a way that Tallyclaw does not know."
        self.snapshot.put(section, read, epoch)
        if before and isinstance(read, Read):
            # A run that fails is told by its own event.
            blockers = [each for each in read.troubles if each.status == "blocked"]
            tasks = (before.content, read.content) if section == "tasks" else (before.troubles, blockers)
            for told in changes_among(*tasks):
                self._tell(told)

    def _take(self, pushed: Pushed) -> None:
        if pushed is MISSED:
            self.snapshot.doubt()
            self._read_soon(self._due)
            self._tell(Told("link", "Some events were lost, so everything is read again", severity="warning"))
            return
        self._read_soon(_TOUCHED.get(pushed.name.partition(".")[0], ()))
        if isinstance(pushed.payload, dict) and isinstance(key := pushed.payload.get("sessionKey"), str):
            self._reader.note_activity(key)
        if (told := told_by(pushed.name, pushed.payload)) and not self._is_repeated(told):
            self._tell(told)

    def _is_repeated(self, told: Told) -> bool:
        """A gateway tells twice that a run was aborted."""
        if told.heading != ABORTED:
            return False
        self._aborted.append(run := told.detail["run"])
        return self._aborted.count(run) > 1

    def _read_soon(self, sections: Iterable[Section]) -> None:
        for section in sections:
            self._due[section].set()

    def _come_up(self, opened: Connection) -> None:
        hello, self._connection = opened.hello, opened
        facts = {"version": hello.version, "scopes": hello.scopes, "is_open_to_anyone": hello.auth_mode == "none"}
        self.state = self.state.model_copy(update={"state": "connected", "problem": "", "since": time.time(), **facts})
        self._tell(Told("link", "Connected to the gateway", f"OpenClaw {hello.version}"))

    def _go_down(self, problem: str) -> None:
        """An outage is told once, however many tries it takes."""
        if self.state.state != "down":
            self.state = self.state.model_copy(update={"state": "down", "since": time.time(), "scopes": ()})
            self._tell(Told("link", "The gateway is down", problem, "critical"))
        self.state = self.state.model_copy(update={"problem": problem})

    def _tell(self, told: Told) -> None:
        words = " ".join(self._boundary.text(told.words, LONGEST_WORDS).split())
        is_simulated = self.state.scenario is not None
        happening = Happening(
            at=time.time(),
            origin="simulated" if is_simulated else "gateway",
            kind=told.kind,
            severity=told.severity,
            title=": ".join(filter(None, ["Simulated" * is_simulated, told.heading, words])),
            agent=told.agent,
            session=told.session,
            detail=told.detail,
        )
        self._hear(happening)


async def _within(seconds: float, opened: Connection, method: str, params: dict[str, Any]) -> Any:
    try:
        async with asyncio.timeout(seconds):
            return await opened.call(method, params)
    except TimeoutError:
        raise Disconnected(f"OpenClaw did not answer {method} within {seconds:g} seconds.") from None
