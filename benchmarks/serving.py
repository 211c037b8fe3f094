"""The server under load, with a scripted model: `python benchmarks/serving.py [start|chats|import|long|leaks]...`."""

import asyncio
import json
import os
import socket
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from http.client import HTTPConnection
from multiprocessing import Process
from pathlib import Path
from threading import Thread

import psutil
from large_files import BYTES_IN_A_ROW, write_clean

TOKEN = "benchmark"
EVENT_STREAM = "HTTP/1.1 200 OK\r\ncontent-type: text/event-stream\r\n"
QUERIES = [
    "SELECT sum(amount) AS amount FROM sales WHERE units > {n}",
    "SELECT region, avg(score) AS score FROM sales WHERE amount > {n} GROUP BY 1 ORDER BY 2 DESC",
    "SELECT product, count(*) AS orders FROM sales WHERE amount > {n} GROUP BY 1 ORDER BY 2 DESC LIMIT 5",
    "SELECT year(day) AS year, sum(units) AS units FROM sales WHERE amount > {n} GROUP BY 1 ORDER BY 1",
    "SELECT max(amount) AS largest FROM sales WHERE region = 'North' AND amount > {n}",
]
CELL = "import tallyclaw_data\ntallyclaw_data.sql('FROM sales WHERE amount > {n}').amount.describe()"
BARE = """
import fastapi, sys, uvicorn
app = fastapi.FastAPI()
app.get("/api/health")(lambda: {})
uvicorn.run(app, port=int(sys.argv[1]), log_level="error")
"""


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def scripted_model(port: int, on_request: Callable[[int], object] = lambda _step: None) -> None:
    """A question is "CHAT QUERIES SECONDS", and "python" after that asks for cells in the place of queries.

    No two chats get the same query. It is lean, since it shares the cores.
    """

    async def converse(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        while not reader.at_eof() and await reader.readline():
            head = (await reader.readuntil(b"\r\n\r\n")).lower()
            size = int(head.partition(b"content-length:")[2].split()[0])
            messages = json.loads(await reader.readexactly(size))["messages"]
            asked_at = max(at for at, each in enumerate(messages) if each["role"] == "user")
            chat, queries, seconds, *in_python = messages[asked_at]["content"].split()
            step, delta = (len(messages) - asked_at) // 2, {"role": "assistant", "content": "Here is what I found."}
            on_request(step)
            if step < int(queries):
                tool, argument, code = (
                    ("python_run", "code", CELL) if in_python else ("data_query", "sql", QUERIES[step])
                )
                call = {"name": tool, "arguments": json.dumps({argument: code.format(n=int(chat) / 100)})}
                delta = {"tool_calls": [{"index": 0, "id": f"c{chat}_{step}", "type": "function", "function": call}]}
            choice = {"index": 0, "delta": delta, "finish_reason": "stop"}
            chunk = {"id": "c", "object": "chat.completion.chunk", "created": 1, "model": "m", "choices": [choice]}
            body = f"data: {json.dumps(chunk)}\n\ndata: [DONE]\n\n"
            await asyncio.sleep(float(seconds))
            writer.write(f"{EVENT_STREAM}content-length: {len(body)}\r\n\r\n{body}".encode())

    async def listen() -> None:
        await (await asyncio.start_server(converse, "127.0.0.1", port, backlog=1024)).serve_forever()

    asyncio.run(listen())


def fetch(port: int, method: str, path: str, body: object = None) -> bytes:
    connection = HTTPConnection("127.0.0.1", port, blocksize=2**20)
    headers = {"authorization": f"Bearer {TOKEN}", "content-type": "application/json"}
    connection.request(method, path, json.dumps(body) if isinstance(body, dict) else body, headers)
    response = connection.getresponse()
    assert response.status < 300, response.read()
    return response.read()


def timed(port: int, path: str) -> float:
    began = time.perf_counter()
    fetch(port, "GET", path)
    return time.perf_counter() - began


@contextmanager
def started(*arguments: object) -> Iterator[tuple[int, float, int]]:
    """Its port, which is also its last argument; the seconds until it was healthy; its process id."""
    port, began = free_port(), time.perf_counter()
    with subprocess.Popen([sys.executable, *map(str, arguments), str(port)], stderr=subprocess.DEVNULL) as process:
        try:
            while process.poll() is None:
                try:
                    fetch(port, "GET", "/api/health")
                    break
                except ConnectionError:
                    time.sleep(0.005)
            yield port, time.perf_counter() - began, process.pid
        finally:
            process.terminate()


def server(folder: Path) -> list[object]:
    return ["-m", "tallyclaw", "serve", folder / "sales.csv", "--no-browser", "--port"]


def chat(port: int, thread: str, question: str) -> None:
    body = {"threadId": thread, "runId": "", "messages": [{"id": "m", "role": "user", "content": question}]}
    events = fetch(port, "POST", "/api/agent", body)
    assert events.count(b'"result_made"') == int(question.split()[1]) and b'"success"' in events, events[-600:]


def megabytes(pid: int) -> float:
    return psutil.Process(pid).memory_info().rss / 2**20


def cpu_seconds(pid: int) -> float:
    return sum(psutil.Process(pid).cpu_times()[:2])


def start(folder: Path) -> None:
    rounds, memory = [], 0.0
    for _ in range(7):
        with started("-c", BARE) as (_, bare, pid):
            bare_cpu = cpu_seconds(pid)
        with started(*server(folder)) as (_, ours, pid):
            rounds.append((bare, bare_cpu, ours, cpu_seconds(pid)))
            time.sleep(2)
            memory = max(memory, megabytes(pid))
    bare, bare_cpu, ours, our_cpu = map(statistics.median, zip(*rounds, strict=True))
    print(f"health after {ours:.2f} s, {ours / bare:.2f} of bare FastAPI; idle in {memory:.0f} MB")
    print(f"in CPU time: {our_cpu:.2f} s, {our_cpu / bare_cpu:.2f} of bare FastAPI")


def chats(folder: Path) -> None:
    with started(*server(folder)) as (port, _, pid):
        chat(port, "warm", "0 5 0")
        print(f"after one chat, {megabytes(pid):.0f} MB")
        for first, count, seconds in ((1, 50, 0.2), (100, 200, 1.0)):
            numbers = range(first, first + count)
            threads = [Thread(target=chat, args=(port, f"chat{n}", f"{n} 5 {seconds}")) for n in numbers]
            began, spent = time.perf_counter(), cpu_seconds(pid)
            for thread in threads:
                thread.start()
            for thread in threads:
                thread.join()
            taken, spent = time.perf_counter() - began, cpu_seconds(pid) - spent
            print(
                f"{count} chats at {seconds} s a reply: {taken:.2f} s,",
                f"{taken / (6 * seconds):.2f} of the model's time; {spent / (6 * count) * 1000:.1f} ms of CPU a step",
            )


def importing(folder: Path) -> None:
    write_clean(large := folder / "large.csv", int(1e9 / BYTES_IN_A_ROW))
    with started(*server(folder)) as (port, _, _), large.open("rb") as file:
        chat(port, "other", "0 1 0")
        paths = ["/api/health", "/api/sessions", "/api/sessions/other", "/api/datasets"]
        quiet = max(timed(port, path) for path in paths * 20)
        upload, waits = Thread(target=fetch, args=(port, "POST", "/api/uploads?name=large.csv", file)), []
        upload.start()
        while upload.is_alive():
            waits += [timed(port, path) for path in paths]
            time.sleep(0.02)
    print(f"while 1 GB is imported, the longest of {len(waits)} waits: {max(waits):.3f} s ({quiet:.3f} s idle)")


def long(folder: Path) -> None:
    """What the console fetches to open a chat."""

    def opening(thread: str) -> float:
        path = f"/api/sessions/{thread}?messages=false"
        runs = json.loads(fetch(port, "GET", path))["runs"][-8:]
        return timed(port, path) + sum(timed(port, f"/api/runs/{run['id']}") for run in runs)

    with started(*server(folder)) as (port, _, _):
        for thread, questions in (("short", 8), ("long", 500)):
            for number in range(questions):
                chat(port, thread, f"{number} 1 0")
        short, longer = (statistics.median(opening(thread) for _ in range(5)) for thread in ("short", "long"))
    print(f"a chat of 1,000 messages opens in {longer:.2f} s, {longer / short:.1f} of one with 16")


def leaks(folder: Path) -> None:
    """1,000 turns, 25 to a chat. One in five runs Python, so each chat starts a kernel."""

    def held() -> str:
        kernels = len(process.children())
        return f"{megabytes(pid):.0f} MB, {process.num_threads()} threads, {process.num_fds()} files, {kernels} kernels"

    os.environ["TALLYCLAW_SANDBOX__IDLE_MINUTES"] = "0.25"
    with started(*server(folder)) as (port, _, pid):
        process = psutil.Process(pid)
        for turn in range(1000):
            chat(port, f"chat{turn // 25}", f"{turn} 1 0 python" if turn % 5 == 4 else f"{turn} 2 0")
            if turn % 100 == 99:
                print(f"after {turn + 1:>4} turns: {held()}")
        time.sleep(20)
        print(f"once kernels are idle: {held()}")


def environment(scratch: str, model_port: int) -> dict[str, str]:
    return {
        "TALLYCLAW_HOME": f"{scratch}/home",
        "TALLYCLAW_TOKEN": TOKEN,
        "TALLYCLAW_MODEL": "compatible:scripted",
        "TALLYCLAW_CONTEXT_WINDOW": "1000000",
        "OPENAI_BASE_URL": f"http://127.0.0.1:{model_port}/v1",
    }


if __name__ == "__main__":
    parts = {"start": start, "chats": chats, "import": importing, "long": long, "leaks": leaks}
    model = Process(target=scripted_model, args=(model_port := free_port(),), daemon=True)
    model.start()
    for name in sys.argv[1:] or parts:
        with tempfile.TemporaryDirectory() as scratch:
            os.environ |= environment(scratch, model_port)
            write_clean(Path(scratch, "sales.csv"), 6000)
            parts[name](Path(scratch))
