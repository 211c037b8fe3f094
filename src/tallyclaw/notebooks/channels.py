"""Jupyter's messages to and from one kernel, over sockets that are files where the system has those."""

import os
import secrets
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

LARGEST_MESSAGE = 64 * 1024**2

Message = dict[str, Any]


class Channels:
    def __init__(self, folder: Path) -> None:
        import zmq
        from jupyter_client.connect import write_connection_file
        from jupyter_client.session import Session

        key = secrets.token_hex(16).encode()
        transport, place = ("tcp", "127.0.0.1") if os.name == "nt" else ("ipc", str(folder / "kernel"))
        self.file, ports = write_connection_file(str(folder / "kernel.json"), ip=place, key=key, transport=transport)
        self._session = Session(key=key, username="tallyclaw")
        self._poller = zmq.Poller()
        self._sockets: dict[str, zmq.Socket[bytes]] = {}
        for name, kind in {"iopub": zmq.SUB, "stdin": zmq.DEALER, "shell": zmq.DEALER, "control": zmq.DEALER}.items():
            socket: zmq.Socket[bytes] = zmq.Context.instance().socket(kind)
            self._sockets[name] = socket
            socket.linger, socket.reconnect_ivl, socket.maxmsgsize = 0, 10, LARGEST_MESSAGE
            socket.setsockopt(*((zmq.SUBSCRIBE, b"") if kind == zmq.SUB else (zmq.IDENTITY, self._session.bsession)))
            socket.rcvhwm, socket.sndtimeo = 16, 2000
            socket.connect(f"{transport}://{place}{':' if transport == 'tcp' else '-'}{dict(ports)[f'{name}_port']}")
            self._poller.register(socket, zmq.POLLIN)

    def send(self, channel: str, kind: str, **content: Any) -> str:
        import zmq

        message = self._session.msg(kind, content)
        # A kernel that takes nothing any more is noticed by its silence.
        with suppress(zmq.Again):
            self._session.send(self._sockets[channel], message)
        return str(message["msg_id"])

    def arrived(self, seconds: float) -> Iterator[tuple[Message, int]]:
        """At most one message of each channel, with its size. Code can send anything, and nonsense is dropped."""
        for socket, _ in self._poller.poll(round(seconds * 1000)):
            frames = socket.recv_multipart()
            try:
                message = self._session.deserialize(self._session.feed_identities(frames)[1])
            except (ValueError, TypeError, LookupError, AttributeError, RecursionError):
                continue
            if isinstance(message["content"], dict) and isinstance(message["parent_header"], dict):
                yield message, sum(map(len, frames))

    def close(self) -> None:
        for socket in self._sockets.values():
            socket.close()
