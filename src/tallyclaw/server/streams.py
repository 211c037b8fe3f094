"""A run's events as server-sent events. An event's id is its place among them, from 1."""

import time
from collections.abc import AsyncGenerator
from contextlib import aclosing
from typing import Any

from ag_ui import core as ui
from starlette.responses import StreamingResponse

from tallyclaw.server.services import Services
from tallyclaw.server.translation import Translator
from tallyclaw.store.runs import Run

KEEP_ALIVE_SECONDS = 10
EVENTS: dict[int | str, dict[str, Any]] = {
    200: {
        "description": "An AG-UI event in each `data`",
        "content": {"text/event-stream": {"schema": {"type": "object"}}},
    }
}
_ENDS = (ui.RunFinishedEvent, ui.RunErrorEvent)


class EventStream(StreamingResponse):
    media_type = "text/event-stream"


def stream_of(
    services: Services, run: Run, *, after_entry: int = -1, after_event: int = 0, one_segment: bool = False
) -> EventStream:
    """It ends when the run does, or waits for a person."""
    lines = _lines(services, run, after_entry, after_event, one_segment)
    # The header keeps a proxy from holding events back.
    return EventStream(lines, headers={"x-accel-buffering": "no"})


async def _lines(
    services: Services, run: Run, after_entry: int, after_event: int, one_segment: bool
) -> AsyncGenerator[str]:
    translator = Translator(services.records, run)
    pending, number, has_ended, last_sent = [(0, translator.opening())], 0, False, time.monotonic()
    async with aclosing(services.supervisor.follow(run.id)) as batches:
        async for entries in batches:
            pending += [(entry.id, event) for entry in entries for event in translator.events(entry)]
            lines = []
            for entry_id, event in pending:
                number, has_ended = number + 1, isinstance(event, _ENDS)
                if entry_id > after_entry and number > after_event:
                    lines.append(f"id: {number}\ndata: {_one_line(event)}\n\n")
                    if has_ended and one_segment:
                        break
            pending = []
            if lines or time.monotonic() - last_sent > KEEP_ALIVE_SECONDS:
                last_sent = time.monotonic()
                yield "".join(lines) or ":\n\n"
            if has_ended:
                return


def _one_line(event: ui.BaseEvent) -> str:
    """Some clients split lines at more characters than the standard does."""
    text = event.model_dump_json(by_alias=True)
    return text.replace("\u2028", "\\u2028").replace("\u2029", "\\u2029").replace("\x85", "\\u0085")
