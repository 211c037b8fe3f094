"""The time from one model request to the next, beside a bare loop: `python benchmarks/steps.py`.

The scripted model replies at once and keeps the time, so both sides are measured alike, and in turns.
"""

import json
import os
import statistics
import tempfile
import time
from itertools import pairwise
from multiprocessing import Process, SimpleQueue
from pathlib import Path

import duckdb
import openai
from large_files import write_clean
from serving import QUERIES, chat, environment, free_port, scripted_model, server, started

CHATS = 40
PARAMETERS = {"type": "object", "properties": {"sql": {"type": "string"}}, "required": ["sql"]}
TOOL = {"type": "function", "function": {"name": "data_query", "parameters": PARAMETERS}}


def bare_chat(client: openai.OpenAI, database: duckdb.DuckDBPyConnection, question: str) -> None:
    messages = [{"role": "user", "content": question}]
    while True:
        [chunk] = client.chat.completions.create(model="scripted", messages=messages, tools=[TOOL], stream=True)
        if not (calls := chunk.choices[0].delta.tool_calls):
            return
        rows = database.sql(json.loads(calls[0].function.arguments)["sql"]).fetchall()
        messages.append({"role": "assistant", "tool_calls": [calls[0].model_dump(exclude={"index"})]})
        messages.append({"role": "tool", "tool_call_id": calls[0].id, "content": str(rows)})


def mean_step(arrivals: SimpleQueue) -> float:
    times = [arrivals.get() for _ in range(len(QUERIES) + 1)]
    return statistics.mean(later - earlier for earlier, later in pairwise(times))


def main(folder: Path) -> None:
    arrivals, model_port = SimpleQueue(), free_port()
    Process(target=scripted_model, args=(model_port, lambda _: arrivals.put(time.monotonic())), daemon=True).start()
    os.environ |= environment(str(folder), model_port)
    write_clean(folder / "sales.csv", 6000)
    client, database, bare, ours = openai.OpenAI(api_key="none"), duckdb.connect(), [], []
    database.execute("CREATE TABLE sales AS FROM read_csv(?)", [str(folder / "sales.csv")])
    with started(*server(folder)) as (port, _, _):
        for number in range(CHATS):
            question = f"{number} {len(QUERIES)} 0"
            chat(port, f"chat{number}", question)
            ours.append(mean_step(arrivals))
            # The server learns from a chat after its answer, which must not slow the baseline.
            time.sleep(0.2)
            bare_chat(client, database, question)
            bare.append(mean_step(arrivals))
    step, baseline = statistics.median(ours), statistics.median(bare)
    print(f"a step takes {step * 1000:.1f} ms, {step / baseline:.1f} times a bare loop's {baseline * 1000:.1f} ms")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch))
