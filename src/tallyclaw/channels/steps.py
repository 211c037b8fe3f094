"""A run's steps, in words for someone who has never seen a tool's name."""

import json
from collections.abc import Iterable
from dataclasses import dataclass

from tallyclaw.agent.events import CallFinished, CallStarted, SentBack
from tallyclaw.data.events import ResultMade
from tallyclaw.store.events import Entry, Event, Progress
from tallyclaw.wording import counted

LONGEST_DETAIL = 600
_DOINGS = {
    "data_query": "Querying the data",
    "data": "Looking at the data",
    "document_search": "Searching the documents",
    "document": "Writing the document",
    "chart": "Drawing a chart",
    "result": "Saving the table",
    "report": "Writing the report",
    "finding": "Checking a finding",
    "clean": "Cleaning the table",
    "workbook": "Working on the workbook",
    "form": "Working on the form",
    "python": "Running Python",
    "cell": "Working on the notebook",
    "file": "Working on a file",
    "web": "Looking on the web",
    "memory_search": "Looking in my memory",
    "memory": "Updating my memory",
    "skill": "Following a skill",
    "plan_propose": "Planning",
    "delegate": "Asking a sub-agent",
    "team": "The team is at work",
    "research": "Researching",
    "autopilot": "",
    "plan": "",
    "list": "",
    "tools": "",
    "ask": "",
}
"""By a tool's name, or by its first word."""


@dataclass
class Step:
    words: str
    detail: str = ""
    """The query, or the call's arguments."""
    outcome: str = ""


def steps_in(entries: Iterable[Entry], earlier: Iterable[Step] = ()) -> list[Step]:
    steps = [*earlier]
    for entry in entries:
        event: Event | None = entry.as_one_of(CallStarted, CallFinished, ResultMade, SentBack, Progress)
        match event:
            case CallStarted(call=call):
                words = _DOINGS.get(call.name, _DOINGS.get(call.name.partition("_")[0], f"Using {call.name}"))
                steps += [Step(words, _detail(call.arguments))] * bool(words)
            case Progress(label=label) if not (steps and steps[-1].words == label):
                steps.append(Step(label))
            case SentBack(reason="figures"):
                steps.append(Step("Correcting a figure that did not match its query"))
            case SentBack(reason="last_pass"):
                steps.append(Step("Checking that all of the request is met"))
            case ResultMade() if steps:
                steps[-1].outcome = counted(event.row_count, "row")
            case CallFinished(reply=reply) if steps and reply.failed:
                steps[-1].outcome = "it failed"
    return steps


def _detail(arguments: dict[str, object] | str) -> str:
    only = [*arguments.values()] if isinstance(arguments, dict) else [arguments]
    text = only[0] if len(only) == 1 and isinstance(only[0], str) else json.dumps(arguments, ensure_ascii=False)
    return text if len(text) <= LONGEST_DETAIL else f"{text[:LONGEST_DETAIL]}…"
