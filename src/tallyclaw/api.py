"""What stands behind `tallyclaw.ask`. Programs import it from `tallyclaw`."""

import asyncio
import os
import sys
from collections.abc import Coroutine, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import replace
from typing import Any, TypeVar

from tallyclaw.agent.context import RunLog
from tallyclaw.agent.events import Announced
from tallyclaw.answers import Answer, Figure, Result, answer_from
from tallyclaw.app import App
from tallyclaw.errors import ModelError
from tallyclaw.settings import load_settings
from tallyclaw.sources.finding import Source, table_name
from tallyclaw.sources.frames import frame_source
from tallyclaw.store.events import Event, Notice
from tallyclaw.store.runs import RunStatus

__all__ = ["Answer", "Figure", "Result", "ask"]

T = TypeVar("T")


def ask(question: str, *sources: Any, session: str | None = None, model: str | None = None) -> Answer:
    """Answer a question about some data, and check each figure in the answer.

    A source is a file, a folder, a glob, a database URL or a named dataset; a pandas, Polars or Arrow table; or a
    mapping from names to any of these.
    `session` goes on with an earlier answer's chat. Raises `TallyclawError` if there is no answer.
    """
    with App(load_settings(model=model)) as app:
        scope = _as_sources(sources, app)
        outcome = _run(app.ask(question, scope, chat_id=session, listener=_show_notice))
        _run(app.think_over(RunLog(app.records, outcome.run.id, _show_notice)))
    if outcome.run.status in (RunStatus.FAILED, RunStatus.CANCELLED):
        raise ModelError(outcome.cause)
    return answer_from(outcome)


def _as_sources(given: Sequence[Any], app: App) -> list[Source]:
    pairs = [pair for each in given for pair in (each.items() if isinstance(each, Mapping) else [(None, each)])]
    sources: list[Source] = []
    unnamed = 0
    for name, source in pairs:
        if isinstance(source, str | os.PathLike):
            parsed = app.library.source(os.fspath(source))
            sources.append(replace(parsed, name=table_name(name)) if name else parsed)
        else:
            unnamed += name is None
            sources.append(
                frame_source(source, name or f"data{f'_{unnamed}' * (unnamed > 1)}", app.settings.home / "frames")
            )
    return sources


def _show_notice(event: Event) -> None:
    if isinstance(event, Notice | Announced):
        print(event.text, file=sys.stderr)


def _run(work: Coroutine[Any, Any, T]) -> T:
    """In a thread, because a notebook's own event loop is running in this one. An interrupt stops the run."""
    loop = asyncio.new_event_loop()
    task = loop.create_task(work)
    with closing(loop), ThreadPoolExecutor(1) as thread:
        running = thread.submit(loop.run_until_complete, task)
        try:
            return running.result()
        except KeyboardInterrupt:
            loop.call_soon_threadsafe(task.cancel)
            raise
        finally:
            thread.submit(lambda: loop.run_until_complete(loop.shutdown_asyncgens()))
