"""The cockpit on a full timeline, and under a flood of events: `python benchmarks/cockpit.py [SECONDS]`."""

import asyncio
import json
import os
import sqlite3
import statistics
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from contextlib import closing
from multiprocessing import get_context
from pathlib import Path
from typing import Any

import psutil
from serving import TOKEN, fetch, megabytes, started, timed
from websockets.asyncio.server import ServerConnection, broadcast, serve
from websockets.sync.client import connect

from tallyclaw.agent.events import Answered, Asked, CallFinished, CallStarted, RunEnded
from tallyclaw.cockpit.simulated.server import Simulator, simulated
from tallyclaw.models.events import TokensUsed
from tallyclaw.models.messages import Text, ToolCall, ToolReply
from tallyclaw.store.home import OWNER, Store
from tallyclaw.store.runs import Run, RunStatus
from tallyclaw.store.timeline import MOST_ROWS

RATE = 1_000
CANARY = "c4nary0Xq7Zt2Lw9Vb3"
SERVER = ("-m", "tallyclaw", "serve", "--no-browser", "--port")
PATHS = {
    "the cockpit": "/api/cockpit",
    "the newest 100 rows": "/api/cockpit/timeline",
    "a search that finds nothing": "/api/cockpit/timeline?q=zanzibar",
    "a filter that finds nothing": "/api/cockpit/timeline?kind=admin",
}


def event(number: int) -> dict[str, Any]:
    """No two have the same text, so nothing is remembered from one to the next."""
    output = "\n".join(f"2026-01-{day:02} order {number}-{day} left the warehouse for region {day}" for day in range(8))
    arguments = {"command": f"report --order {number} --token {CANARY}", "env": {"Api_Key": CANARY}, "input": output}
    data = {"phase": "start", "name": "exec", "toolCallId": f"call-{number}", "args": arguments}
    return {"runId": f"run-{number // 20}", "sessionKey": "agent:main:flood", "stream": "tool", "data": data}


async def flood(push: Callable[[dict[str, Any]], None], numbers: range) -> None:
    """On time, whether or not the other end keeps up."""
    began = time.monotonic()
    for at, number in enumerate(numbers):
        push(event(number))
        if at % 10 == 9:
            await asyncio.sleep(began + (at + 1) / RATE - time.monotonic())


def store_barely(url: str, path: Path) -> float:
    """The least that a client could do: decode, and insert in batches. Gives its seconds of CPU."""
    with connect(url, proxy=None) as socket, closing(sqlite3.connect(path)) as database:
        database.executescript("PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL; CREATE TABLE events (text)")
        began = time.process_time()
        for count, frame in enumerate(socket):
            database.execute("INSERT INTO events VALUES (?)", [json.dumps(json.loads(frame)["payload"])])
            if count % 100 == 0:
                database.commit()
        return time.process_time() - began


async def bare_client(folder: Path, count: int) -> float:
    async def send(socket: ServerConnection) -> None:
        await flood(lambda each: broadcast([socket], json.dumps({"type": "event", "payload": each})), range(count))

    async with serve(send, "127.0.0.1", 0, compression=None) as server:
        url = f"ws://127.0.0.1:{server.sockets[0].getsockname()[1]}"
        with ProcessPoolExecutor(1, get_context("spawn")) as pool:
            return await asyncio.wrap_future(pool.submit(store_barely, url, folder / "bare.db")) / count


def store_runs(home: Path) -> None:
    """As many as fill our part of the timeline."""
    table = Text.cells("\n".join(f"2026-01-{day:02} | Queens | card | 30.50" for day in range(1, 29)))
    with closing(Store(home)) as store, (records := store.of(OWNER)).transaction():
        for number in range(MOST_ROWS // 5):
            question, name = f"What were the fares of week {number}?", f"run{number}"
            chat = records.chats.save(f"chat{number // 4}", question, [])
            records.runs.create(Run(name, chat.id, RunStatus.COMPLETED, [], {}, question))
            call = ToolCall(id="1", name="data_query", arguments={"sql": f"FROM rides WHERE week = {number}"})
            used = TokensUsed(model="scripted", input_tokens=2000, output_tokens=100, cost=0.01)
            for each in (
                *(Asked(question=question), used, CallStarted(call=call)),
                *(CallFinished(reply=ToolReply(call_id="1", name=call.name, text=table)), used),
                *(Answered(text=f"They came to {number:,}."), RunEnded(status=RunStatus.COMPLETED)),
            ):
                records.events.append(name, each)


def latencies(port: int) -> dict[str, list[float]]:
    return {name: sorted([timed(port, path) for _ in range(21)][1:]) for name, path in PATHS.items()}


class Follower:
    """Reads every new row through the API, as a live page would."""

    def __init__(self, port: int) -> None:
        self._port, self._after = port, 0
        self.seen: Counter[str] = Counter()

    def catch_up(self) -> None:
        path = f"/api/cockpit/timeline?session=agent:main:flood&limit=1000&after={self._after}"
        pages = [json.loads(fetch(self._port, "GET", path))]
        while pages[-1]["has_more"]:
            pages.append(json.loads(fetch(self._port, "GET", f"{path}&before={pages[-1]['happenings'][-1]['id']}")))
        self._after = pages[0]["last_id"]
        self.seen.update(row["detail"]["toolCallId"] for page in pages for row in page["happenings"])


async def under_a_flood(simulator: Simulator, port: int, pid: int, seconds: int) -> None:
    def push(payload: dict[str, Any]) -> None:
        simulator.push("session.tool", payload)

    def cpu() -> float:
        return float(sum(psutil.Process(pid).cpu_times()[:2]))

    # With nobody looking, which also fills the gateway's part of the timeline.
    before = cpu()
    await flood(push, range(MOST_ROWS))
    follower = Follower(port)
    await asyncio.to_thread(fetch, port, "GET", "/api/cockpit/timeline?limit=1")
    ours, bare = (cpu() - before) / MOST_ROWS, await bare_client(Path(os.environ["TALLYCLAW_HOME"]).parent, MOST_ROWS)
    print(f"an event takes {ours * 1000:.2f} ms of CPU, {ours / bare:.1f} of a client that only inserts it")

    await asyncio.to_thread(follower.catch_up)
    numbers, memory, waits = range(MOST_ROWS, MOST_ROWS + seconds * RATE), [], []
    flooding = asyncio.create_task(flood(push, numbers))
    began = time.monotonic()
    while not flooding.done():
        await asyncio.to_thread(follower.catch_up)
        waits.append(await asyncio.to_thread(timed, port, "/api/cockpit"))
        memory.append(await asyncio.to_thread(megabytes, pid))
        await asyncio.wait([flooding], timeout=1)
    ended = time.monotonic()
    while f"call-{numbers[-1]}" not in follower.seen and time.monotonic() < ended + 60:
        await asyncio.to_thread(follower.catch_up)
    counts = Counter(min(follower.seen[f"call-{number}"], 2) for number in numbers)
    print(f"{len(numbers):,} events in {ended - began:.0f} s: {counts[0]} lost, {counts[2]} twice")
    print(f"the last was read {time.monotonic() - ended:.1f} s after the flood")
    quarter = max(1, len(memory) // 4)
    first, last = statistics.median(memory[:quarter]), statistics.median(memory[-quarter:])
    print(f"memory {first:.0f} MB in the first quarter, {last:.0f} MB in the last: {last / first:.2f}")
    print(f"meanwhile the cockpit answered in {statistics.median(waits):.3f} s, {max(waits):.3f} s at most")


async def main(folder: Path, seconds: int) -> None:
    async def connected(port: int) -> None:
        while not json.loads(await asyncio.to_thread(fetch, port, "GET", "/api/cockpit"))["gateway"]:
            await asyncio.sleep(0.2)

    async with simulated("pages") as simulator:
        os.environ |= {
            "TALLYCLAW_HOME": str(home := folder / "home"),
            "TALLYCLAW_TOKEN": TOKEN,
            "OPENCLAW_GATEWAY_URL": simulator.address.url,
            "OPENCLAW_GATEWAY_TOKEN": simulator.token,
        }
        with started(*SERVER) as (port, _, pid):
            await connected(port)
            empty = await asyncio.to_thread(latencies, port)
            await asyncio.to_thread(store_runs, home)
            taken = await asyncio.to_thread(timed, port, "/api/cockpit/timeline")
            print(f"the first look after {MOST_ROWS // 5:,} runs that nobody watched: {taken:.1f} s")
            await under_a_flood(simulator, port, pid, seconds)
            for name, full in (await asyncio.to_thread(latencies, port)).items():
                median, ratio = statistics.median(full), statistics.median(full) / statistics.median(empty[name])
                print(f"{name}: {median:.3f} s, {full[-1]:.3f} s at most; {ratio:.1f} of that on an empty timeline")
            files = [path for path in home.rglob("*") if path.is_file()]
            leaks = [path.name for path in files if CANARY.lower().encode() in path.read_bytes().lower()]
            print(f"the home holds {sum(path.stat().st_size for path in files) / 1e6:.0f} MB; secrets in: {leaks}")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        asyncio.run(main(Path(scratch), int(sys.argv[1]) if sys.argv[1:] else 60))
