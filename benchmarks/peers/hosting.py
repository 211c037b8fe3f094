"""Runs a peer in an environment of its own, in the sandbox, with no network. It asks us to ask the model."""

import json
import shutil
import socket
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TextIO

from endpoint import Endpoint
from openai import BadRequestError

from tallyclaw.sandbox.confinement import Sandbox, private_room
from tallyclaw.sandbox.interpreters import Interpreters
from tallyclaw.sandbox.policy import Policy
from tallyclaw.settings import Settings

MOST_TOKENS = 1000
"""That the model may write for one question. A limit of time would differ from machine to machine."""
SECONDS_FOR_CODE = 120
SCRIPTS = Path(__file__).resolve().with_name("confined")
NO_TELEMETRY = {"DO_NOT_TRACK": "true", "SCARF_NO_ANALYTICS": "true", "HF_HUB_DISABLE_TELEMETRY": "1"}

_interpreters = Interpreters()


@dataclass
class Given:
    value: Any = None
    failure: str = ""
    seconds: float = 0
    tokens: int = 0


def answer_of(
    script: str, packages: list[str], question: str, files: list[Path], endpoint: Endpoint, settings: Settings
) -> Given:
    sandbox, python = Sandbox(settings.home), _interpreters.get("managed", packages, lambda _: None)
    if not (level := sandbox.level(settings.sandbox)).confines:
        raise SystemExit(f"A peer runs what the model writes, and nothing here confines it: {level.detail}.")
    with private_room() as room, socket.socket(socket.AF_UNIX) as listener:
        (data := room / "data").mkdir()
        copies = [str(shutil.copy(file, data)) for file in files]
        listener.bind(address := str(room / "scratch" / "host"))
        listener.listen()
        listener.settimeout(SECONDS_FOR_CODE)
        readable = (*python.folders, SCRIPTS, data)
        policy = Policy(room / "scratch", room / "scratch", settings.sandbox, readable, variables=NO_TELEMETRY)
        process = sandbox.start(policy, [python.executable, str(SCRIPTS / script), address, question, *copies])
        try:
            connection, _ = listener.accept()
            connection.settimeout(SECONDS_FOR_CODE)
            with connection, connection.makefile("rw", encoding="utf-8") as line:
                return _served(line, endpoint)
        except TimeoutError:
            raise SystemExit(f"{script} did not start:\n{process.end().output}") from None
        finally:
            process.end()


def _served(line: TextIO, endpoint: Endpoint) -> Given:
    """The peer connects once it has its imports and its tables, so those are not timed."""
    began, given = time.monotonic(), Given()
    try:
        while "messages" in (said := json.loads(line.readline() or '{"failure": "Its process ended."}')):
            if given.tokens >= MOST_TOKENS:
                said = {"failure": f"It had no answer after {MOST_TOKENS} tokens."}
                break
            reply = endpoint.complete(said["messages"], MOST_TOKENS - given.tokens, said["stop"])
            given.tokens += reply.tokens
            print(json.dumps(reply.text), file=line, flush=True)
    except (BadRequestError, TimeoutError) as error:
        said = {"failure": str(error)}
    return Given(said.get("value"), said.get("failure", ""), time.monotonic() - began, given.tokens)
