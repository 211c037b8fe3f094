"""The server for the console's browser tests, with a model that replies by what it is asked."""

import os
import time
from pathlib import Path

import served
from wire import Turn, Wire, call, query, say

HOME = Path(os.environ["TALLYCLAW_HOME"])


def wait_for(name):
    while not (HOME / name).exists():
        time.sleep(0.02)


def reply(body):
    messages = body["messages"]
    asked = next(
        each for each in reversed(messages) if each["role"] == "user" and "figure check" not in each["content"]
    )
    question, is_first = asked["content"], asked is messages[-1]
    if "by borough" in question:
        return (
            query("SELECT borough, sum(fare) AS fare FROM rides GROUP BY 1 ORDER BY 2 DESC")
            if is_first
            else say("**Manhattan** has the highest fare, 1,168.25. Queens has 54.50. Brooklyn has 77.")
        )
    if question == "Quote the notes":
        return (
            query("FROM notes")
            if is_first
            else say("\n\n".join(messages[-1]["content"].split("\n")[2:]).replace("|", " "))
        )
    if question == "Mail Ada" and is_first:
        return call("send_mail", to="ada\u202e", text="Here are the fares.")
    if question.startswith("Wait for "):
        return Turn("The first words, and the rest.", midway=lambda: wait_for(question.split()[-1]))
    return say(f"You said: {messages[-1]['content']}")


if __name__ == "__main__":
    wire = Wire()
    wire.script(reply)
    (HOME / "settings.toml").write_text('model = "compatible:scripted"\n')
    os.environ |= {"OPENAI_BASE_URL": f"{wire.url}/v1", "ANTHROPIC_BASE_URL": wire.url, "OLLAMA_HOST": wire.url}
    served.main([])
