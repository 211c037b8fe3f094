"""The process that keeps a model loaded between commands. It ends when its card is stale or gone."""

import json
import os
import secrets
import socket
import sys
import time
from contextlib import suppress
from pathlib import Path

from tallyclaw.store.files import written_whole

PROMPT_CACHE_MIB = 2048


def serve(card: Path, weights: str, window: int, threads: int, idle_seconds: float) -> None:
    import xllamacpp

    key = secrets.token_urlsafe(32)
    parameters = xllamacpp.CommonParams()
    parameters.model.path = weights
    parameters.n_ctx = window
    parameters.n_parallel = 1
    parameters.cache_ram_mib = PROMPT_CACHE_MIB
    parameters.hostnames = ["127.0.0.1"]
    parameters.port = _free_port()
    parameters.api_keys = [key]
    parameters.ui = False
    parameters.endpoint_slots = False
    parameters.verbosity = 1
    if threads:
        parameters.cpuparams.n_threads = parameters.cpuparams_batch.n_threads = threads
    server = xllamacpp.Server(parameters)
    with written_whole(card, private=True) as draft:
        draft.write_text(json.dumps({"url": server.listening_address, "key": key}))
    with suppress(FileNotFoundError):
        while key in card.read_text():
            if time.time() - card.stat().st_mtime > idle_seconds:
                card.unlink()
            time.sleep(0.5)
    # llama.cpp's threads would keep the process alive.
    os._exit(0)


def _free_port() -> int:
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return int(probe.getsockname()[1])


if __name__ == "__main__":
    serve(Path(sys.argv[1]), **json.loads(sys.argv[2]))
