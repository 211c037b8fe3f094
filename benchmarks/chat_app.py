"""A table and a sentence go to a Matrix room, and findings, charts and a PDF come back. How long does it take?

python run.py tool python benchmarks/chat_app.py taxis.csv [FOLDER to keep what came]

It starts Synapse, which .ci/servers installs, and a server with an empty home. The embedded model is loaded first.
The baseline is `tallyclaw report` on the same table, in the same run.
"""

import json
import os
import sqlite3
import subprocess
import sys
import tempfile
import time
from contextlib import closing
from pathlib import Path

import httpx2

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
from platforms.matrix import Person
from served import Process, until
from servers import synapse

from tallyclaw.models.embedded.launcher import running_servers

REQUEST = "Where do the big tips come from? Make me a report with charts"
QUESTION = "What is the average tip for each payment?"


def timed_command(*arguments: object, home: Path) -> float:
    began = time.monotonic()
    command = [sys.executable, "-m", "tallyclaw", *map(str, arguments)]
    subprocess.run(command, env=os.environ | {"TALLYCLAW_HOME": str(home)}, check=True, capture_output=True)
    return time.monotonic() - began


def model_requests(home: Path) -> list[tuple[float, int]]:
    """The seconds of each, from the event before it, and the tokens that it wrote."""
    sql = "SELECT at - lag(at) OVER (PARTITION BY run ORDER BY id), kind, payload FROM events ORDER BY id"
    with closing(sqlite3.connect(home / "tallyclaw.db")) as database:
        rows = database.execute(sql).fetchall()
    return [(took, json.loads(payload)["output_tokens"]) for took, kind, payload in rows if kind == "tokens_used"]


def writing_speed() -> float:
    """In tokens a second, as llama.cpp itself counts."""
    server = json.loads(max(running_servers(), key=lambda card: card.stat().st_mtime).read_text())
    body = {"prompt": "Once upon a time", "n_predict": 64, "ignore_eos": True}
    headers = {"authorization": f"Bearer {server['key']}"}
    reply = httpx2.post(f"{server['url']}/completion", json=body, headers=headers, timeout=120)
    return reply.json()["timings"]["predicted_per_second"]


def main(table: Path, kept: Path | None) -> None:
    os.environ["TALLYCLAW_MODEL"] = "local"
    with tempfile.TemporaryDirectory() as scratch, synapse() as homeserver:
        home, bot, person = Path(scratch, "home"), Person(homeserver, "bot"), Person(homeserver, "analyst")
        timed_command("ask", "What is the total fare?", table, home=Path(scratch, "warming"))
        baseline = timed_command(
            "report", table, "--ask", REQUEST, "--out", f"{scratch}/r.pdf", home=Path(scratch, "b")
        )
        environment = {
            "TALLYCLAW_HOME": str(home),
            "TALLYCLAW_MATRIX__HOMESERVER": homeserver,
            "TALLYCLAW_MATRIX__ALLOW": json.dumps([person.id]),
            "MATRIX_ACCESS_TOKEN": bot.token,
        }
        with Process("serve", "--no-browser", program=("-m", "tallyclaw"), **environment):
            room = person.room_with(bot)
            until(lambda: bot.id in person.members(room))

            def seconds_until(ending: str, began: float) -> float:
                earlier = len(person.heard(room, bot))
                while not any(each["body"].endswith(ending) for each in person.heard(room, bot)[earlier:]):
                    time.sleep(0.25)
                return time.monotonic() - began

            began = time.monotonic()
            person.send_file(room, table.name, table.read_bytes(), REQUEST)
            took, in_the_model = seconds_until(".pdf", began), sum(seconds for seconds, _ in model_requests(home))
            print(
                f"report: {took:.1f} s, {took / baseline:.2f} times the command's; the model took {in_the_model:.1f} s"
            )
            began = time.monotonic()
            person.say(room, QUESTION)
            took, (seconds, tokens) = seconds_until(".png", began), model_requests(home)[-1]
            print(
                f"question: {took:.1f} s; the model took {seconds:.1f} s to read its prompt and write {tokens} tokens"
            )
            print(f"the model writes {writing_speed():.1f} tokens a second")
            for content in person.heard(room, bot) if kept else ():
                print(f"--- {content['body']}")
                if "url" in content:
                    (kept / content["body"]).write_bytes(person.download(content))


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve(), Path(sys.argv[2]) if sys.argv[2:] else None)
