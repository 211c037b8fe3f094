"""One WebSocket to a gateway: the handshake, calls and their replies, and what it pushes."""

import asyncio
import json
import logging
import re
import sys
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from importlib.metadata import version
from itertools import count
from typing import Any, Self

from pydantic import BaseModel, Field, ValidationError
from websockets.asyncio.client import ClientConnection, connect
from websockets.exceptions import WebSocketException

from tallyclaw.errors import ModelError
from tallyclaw.integrations.openclaw.address import Address
from tallyclaw.integrations.openclaw.device import Device
from tallyclaw.models.backend import Transient
from tallyclaw.redaction import redacted

ADMIN, WRITE, READ = "operator.admin", "operator.write", "operator.read"
ANSWERS_APPROVALS = "exec-approvals"
"""With no client that declares this, 2026.9 denies a command at once instead of asking."""
LARGEST_FRAME = 25 * 1024**2
HANDSHAKE_SECONDS = 60
_ROLE = "operator"
_LONGEST_FAILURE = 600
_AN_EVENT = re.compile(r'\{\s*"type"\s*:\s*"event"')

# At the level DEBUG it logs every frame, and the first holds the token.
_quiet = logging.getLogger(f"{__name__}.frames")
_quiet.setLevel(logging.CRITICAL)


class Disconnected(Transient):
    """A call that was on its way may or may not have been carried out."""


class Declined(ModelError):
    """The gateway answered, and said no."""

    def __init__(self, message: str, code: str = "", wait: float = 0, *, may_pass: bool = False) -> None:
        super().__init__(message)
        self.code = code
        self.wait = wait
        """The seconds after which it would take the call, if it says so."""
        self.may_pass = may_pass
        """It says that the same call may succeed later."""


@dataclass(frozen=True)
class Pushed:
    name: str
    payload: Any = None


MISSED = Pushed("missed")
"""Stands for events that were lost, in a gap or while there was no connection. What they told must be asked anew."""
Hear = Callable[[Pushed], None]


@dataclass(frozen=True)
class Hello:
    version: str
    methods: frozenset[str]
    scopes: tuple[str, ...]
    """Those that it granted."""
    auth_mode: str
    """`none` if it lets anyone in. Empty if it does not say."""


class _Failure(BaseModel):
    code: str = ""
    message: str = ""
    details: Any = None
    retryable: bool = False
    wait_milliseconds: float = Field(default=0, alias="retryAfterMs")


class _Frame(BaseModel):
    type: str
    id: str = ""
    ok: bool = False
    event: str = ""
    seq: int | None = None
    payload: Any = None
    error: _Failure = Field(default_factory=_Failure)


class _WithoutRedirects(connect):
    """The address was checked before the token is sent to it, and another would not be."""

    def process_redirect(self, exc: Exception) -> Exception:
        return exc


class Connection:
    hello: Hello

    def __init__(self, socket: ClientConnection, address: Address, hear: Hear) -> None:
        self._socket = socket
        self._address = address
        self._hear = hear
        self._ids = count(1)
        self._replies: dict[str, asyncio.Future[_Frame | None]] = {}
        self._challenge: asyncio.Future[_Frame | None] = asyncio.get_running_loop().create_future()
        self._last_number: int | None = None
        self.reading = asyncio.create_task(self._read())
        """It ends when the connection does."""

    @classmethod
    async def opened(
        cls, address: Address, device: Device, scopes: Sequence[str], hear: Hear, capabilities: Sequence[str] = ()
    ) -> Self:
        try:
            socket = await _WithoutRedirects(
                address.url,
                proxy=None if address.is_on_loopback else True,
                compression=None,
                max_size=LARGEST_FRAME,
                open_timeout=HANDSHAKE_SECONDS,
                ping_timeout=2 * HANDSHAKE_SECONDS,  # a gateway can be busy for a long time
                close_timeout=1,
                logger=_quiet,
            )
        except (OSError, WebSocketException) as error:
            cause = "nothing listens there" if isinstance(error, ConnectionRefusedError) else str(error) or "no reply"
            raise Disconnected(f"OpenClaw's gateway at {address.url} cannot be reached: {cause}.") from error
        connection = cls(socket, address, hear)
        try:
            await connection._greet(device, scopes, capabilities)
        except BaseException:
            await connection.close()
            raise
        return connection

    async def call(self, method: str, params: dict[str, Any]) -> Any:
        name = str(next(self._ids))
        request = json.dumps({"type": "req", "id": name, "method": method, "params": params}, ensure_ascii=False)
        if len(raw := request.encode(errors="replace")) > LARGEST_FRAME:
            raise Declined(f"OpenClaw takes at most {LARGEST_FRAME:,} bytes at once.")
        self._replies[name] = reply = asyncio.get_running_loop().create_future()
        try:
            await self._socket.send(raw, text=True)
            frame = None if self.reading.done() and not reply.done() else await reply
        except WebSocketException as error:
            raise self._broken() from error
        finally:
            del self._replies[name]
        if frame is None:
            raise self._broken()
        if not frame.ok:
            raise self._explained(method, frame.error)
        return frame.payload

    async def close(self) -> None:
        await self._socket.close()
        await self.reading

    async def _greet(self, device: Device, scopes: Sequence[str], capabilities: Sequence[str]) -> None:
        address = self._address
        # Ids and modes are closed lists, with no place for our name.
        client = {"id": "cli", "mode": "cli", "version": version("tallyclaw"), "platform": sys.platform}
        secrets = {"token": address.token, "password": address.password}
        wish = {
            "minProtocol": 3,
            "maxProtocol": 4,
            "role": _ROLE,
            "scopes": [*scopes],
            "caps": [*capabilities],
            "client": client | {"displayName": "Tallyclaw"},
            "auth": {name: value for name, value in secrets.items() if value},
        }
        try:
            async with asyncio.timeout(HANDSHAKE_SECONDS):
                if (challenge := await self._challenge) is None:
                    raise self._broken()
                proof = device.proof(client, _ROLE, scopes, address.token, challenge.payload["nonce"])
                hello = await self.call("connect", wish | {"device": proof})
            granted = {*hello["auth"]["scopes"]}
            methods, mode = frozenset(hello["features"]["methods"]), hello.get("snapshot", {}).get("authMode", "")
            self.hello = Hello(str(hello["server"]["version"]), methods, tuple(sorted(granted)), str(mode))
        except (TimeoutError, KeyError, TypeError, AttributeError) as error:
            raise Disconnected(f"What listens at {address.url} does not answer as OpenClaw's gateway does.") from error
        # A gateway may welcome a client, and grant it nothing.
        if ADMIN not in granted and (withheld := {*scopes} - granted - {READ if WRITE in granted else None}):
            raise Declined(f"OpenClaw does not grant {min(withheld)}. Approve it: see `openclaw devices list`.")

    async def _read(self) -> None:
        try:
            async for raw in self._socket:
                self._take_in(raw)
        except (WebSocketException, ValueError, RecursionError):
            await self._socket.close()
        finally:
            for waiting in (self._challenge, *self._replies.values()):
                _settle(waiting, None)

    def _take_in(self, raw: str | bytes) -> None:
        """An event that cannot be read is only lost. Anything else may be a reply that a call would wait for."""
        try:
            frame = _frame_in(raw)
        except (ValueError, RecursionError):
            if not (isinstance(raw, str) and _AN_EVENT.match(raw)):
                raise
            self._last_number = None
            self._hear(MISSED)
        else:
            self._take(frame)

    def _take(self, frame: _Frame) -> None:
        if frame.type == "res":
            _settle(self._replies.get(frame.id), frame)
        elif frame.event == "connect.challenge":
            _settle(self._challenge, frame)
        elif frame.type == "event":
            # An event that is meant for one client alone may have no number.
            if frame.seq is not None:
                if self._last_number is not None and frame.seq > self._last_number + 1:
                    self._hear(MISSED)
                self._last_number = frame.seq
            self._hear(Pushed(frame.event, frame.payload))

    def _broken(self) -> Disconnected:
        return Disconnected("The connection to OpenClaw's gateway broke off.")

    def _explained(self, method: str, failure: _Failure) -> ModelError:
        details = failure.details if isinstance(failure.details, dict) else {}
        code = str(details.get("code") or failure.code)
        words = " ".join(redacted(failure.message, [self._address.token, self._address.password]).split())
        words = words[:_LONGEST_FAILURE] + "…" * (len(words) > _LONGEST_FAILURE)
        if method != "connect":
            wait = failure.wait_milliseconds / 1000
            return Declined(f"OpenClaw declined {method}: {words}", code, wait, may_pass=failure.retryable)
        if code == "PAIRING_REQUIRED":
            command = f"openclaw devices approve {details.get('requestId', '--latest')}"
            return Declined(f"OpenClaw does not know this device yet. On its machine, run `{command}`.", code)
        if code.startswith("AUTH_"):
            advice = "Check OPENCLAW_GATEWAY_TOKEN, or OPENCLAW_GATEWAY_PASSWORD."
            return Declined(f"OpenClaw's gateway does not let us in ({code}). {advice}", code)
        if failure.retryable:
            return Disconnected(f"OpenClaw's gateway is not ready: {words}")
        return Declined(f"OpenClaw's gateway does not let us in: {words}", code)


def _frame_in(raw: str | bytes) -> _Frame:
    try:
        return _Frame.model_validate_json(raw)
    except ValidationError:
        # JavaScript may cut a text in the middle of an emoji, and a tool's result may be nested very deep.
        whole = json.dumps(json.loads(raw), ensure_ascii=False).encode(errors="replace")
        return _Frame.model_validate(json.loads(whole))


def _settle(waiting: asyncio.Future[_Frame | None] | None, frame: _Frame | None) -> None:
    if waiting and not waiting.done():
        waiting.set_result(frame)
