"""The simulated gateway's socket: on loopback, behind a token of its own, with the real handshake and numbering."""

import asyncio
import base64
import hashlib
import hmac
import json
import logging
import secrets
import time
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass, field
from typing import Any

from cryptography.exceptions import InvalidSignature
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PublicKey
from websockets.asyncio.server import ServerConnection, broadcast, serve
from websockets.exceptions import ConnectionClosed

from tallyclaw.cockpit.simulated import methods
from tallyclaw.cockpit.simulated.methods import APPROVALS, Refusal
from tallyclaw.cockpit.simulated.scenarios import SCENARIOS
from tallyclaw.cockpit.simulated.world import Row, World, minutes_ago
from tallyclaw.integrations.openclaw.address import Address
from tallyclaw.integrations.openclaw.connection import ADMIN, LARGEST_FRAME

VERSION, PROTOCOL = "(simulated)", 4
RESTART_SECONDS = 3.0

_quiet = logging.getLogger(f"{__name__}.frames")
_quiet.setLevel(logging.CRITICAL)


@dataclass(eq=False)
class _Client:
    socket: ServerConnection
    nonce: str = field(default_factory=secrets.token_urlsafe)
    scopes: list[str] | None = None
    """None until it has signed in."""
    is_subscribed: bool = False
    last_number: int = 0

    def may_hear(self, event: str) -> bool:
        if self.scopes is None or (event.startswith("session") and not self.is_subscribed):
            return False
        return ".approval." not in event or bool({ADMIN, APPROVALS} & {*self.scopes})

    def send(self, **frame: Any) -> None:
        broadcast([self.socket], json.dumps(frame))


class Simulator:
    address: Address

    def __init__(self) -> None:
        self.token = secrets.token_urlsafe(32)
        self._clients: set[_Client] = set()
        self._closing: set[asyncio.Task[None]] = set()
        self._back_at = 0.0
        self.world = World(self)

    def push(self, event: str, payload: Row) -> None:
        for client in self._clients:
            if client.may_hear(event):
                client.last_number += 1
                client.send(type="event", event=event, payload=payload, seq=client.last_number)

    def lose_an_event(self) -> None:
        self.push("tick", {"ts": minutes_ago()})
        for client in self._clients:
            client.last_number += 1
        self.push("tick", {"ts": minutes_ago()})

    def restart(self, seconds: float | None = None) -> None:
        self._back_at = time.monotonic() + (seconds or RESTART_SECONDS)
        self.push("shutdown", {"reason": "gateway restarting"})
        self._closing = {asyncio.create_task(client.socket.close(1012)) for client in self._clients}

    async def serve(self, socket: ServerConnection) -> None:
        self._clients.add(client := _Client(socket))
        client.send(type="event", event="connect.challenge", payload={"nonce": client.nonce, "ts": minutes_ago()})
        try:
            with suppress(ConnectionClosed, ValueError, KeyError, TypeError, RecursionError):
                async for raw in socket:
                    self._reply(client, json.loads(raw))
                    if client.scopes is None:
                        break
        finally:
            self._clients.remove(client)

    def _reply(self, client: _Client, request: Row) -> None:
        method, params = request["method"], {**request.get("params", {})}
        try:
            if client.scopes is None:
                payload = self._welcome(client, method, params)
            else:
                payload = methods.answer(self.world, method, params, client.scopes)
                client.is_subscribed |= method == "sessions.subscribe"
            client.send(type="res", id=request["id"], ok=True, payload=payload)
        except Refusal as refusal:
            client.send(type="res", id=request["id"], ok=False, error=refusal.error)

    def _welcome(self, client: _Client, method: str, wish: Row) -> Row:
        if time.monotonic() < self._back_at:
            raise Refusal("gateway starting; retry shortly", "UNAVAILABLE", retryable=True, retryAfterMs=500)
        if method != "connect" or not wish["minProtocol"] <= PROTOCOL <= wish["maxProtocol"]:
            raise Refusal("protocol mismatch", details={"code": "PROTOCOL_MISMATCH"})
        if not hmac.compare_digest(json.dumps(wish["auth"].get("token")), json.dumps(self.token)):
            raise Refusal("unauthorized: gateway token mismatch", details={"code": "AUTH_TOKEN_MISMATCH"})
        if not _is_signed(wish, client.nonce):
            raise Refusal("device signature invalid", details={"code": "DEVICE_AUTH_SIGNATURE_INVALID"})
        client.scopes = wish["scopes"]
        return {
            "type": "hello-ok",
            "protocol": PROTOCOL,
            "server": {"version": VERSION},
            "features": {"methods": methods.names()},
            "snapshot": {"authMode": self.world.auth_mode},
            "auth": {"role": wish["role"], "scopes": client.scopes},
        }


@asynccontextmanager
async def simulated(scenario: str) -> AsyncIterator[Simulator]:
    simulator = Simulator()
    steps = SCENARIOS[scenario](simulator.world)
    playing = asyncio.create_task(_play(next(steps, 0), steps))
    options: Row = {"origins": [None], "compression": None, "max_size": LARGEST_FRAME, "logger": _quiet}
    try:
        async with serve(simulator.serve, "127.0.0.1", 0, close_timeout=1, **options) as server:
            port = next(iter(server.sockets)).getsockname()[1]
            simulator.address = Address(f"ws://127.0.0.1:{port}", simulator.token)
            yield simulator
    finally:
        playing.cancel()


async def _play(first_pause: float, steps: Iterator[float]) -> None:
    await asyncio.sleep(first_pause)
    for pause in steps:
        await asyncio.sleep(pause)


def _is_signed(wish: Row, nonce: str) -> bool:
    device, client = wish["device"], wish["client"]
    public, signature = (base64.urlsafe_b64decode(device[part] + "==") for part in ("publicKey", "signature"))
    asked = (client["id"], client["mode"], wish["role"], ",".join(wish["scopes"]), str(device["signedAt"]))
    signed = ["v3", hashlib.sha256(public).hexdigest(), *asked, wish["auth"]["token"], nonce, client["platform"], ""]
    try:
        Ed25519PublicKey.from_public_bytes(public).verify(signature, "|".join(signed).encode())
    except InvalidSignature:
        return False
    return True
