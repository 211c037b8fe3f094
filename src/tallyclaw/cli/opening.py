"""Reading a command's sources in a terminal: progress, how they were read, and a question where one is in doubt."""

import asyncio
import sys
from collections.abc import Sequence

import typer

from tallyclaw.cli import screen
from tallyclaw.cli.activity import Activity
from tallyclaw.data_app import DataApp
from tallyclaw.query.catalog import Catalog
from tallyclaw.query.tables import Table
from tallyclaw.sources.finding import Source
from tallyclaw.sources.options import Doubt, ReadOptions
from tallyclaw.threads import in_thread


def sources_of(app: DataApp, typed: Sequence[str] | None, reading: ReadOptions) -> list[Source]:
    return [app.library.source(each, reading) for each in typed or ()]


def settled_sources(app: DataApp, typed: Sequence[str] | None, reading: ReadOptions) -> list[Source]:
    """For a command whose run will read them itself, once the user has answered what they raise."""
    sources = sources_of(app, typed, reading)
    if can_ask():
        opened(app, [source for source in sources if not source.is_live])
    return sources


def opened(app: DataApp, sources: Sequence[Source]) -> Catalog:
    """An answer is remembered for the table's columns, which is how the next reading comes to know it."""
    asked: set[Doubt] = set()
    while True:
        catalog = _read(app, sources)
        doubts = [(table, doubt) for table in catalog.tables for doubt in table.doubts if doubt not in asked]
        if not doubts or not can_ask():
            return catalog
        table, doubt = doubts[0]
        asked.add(doubt)
        if choice := _choice(table, doubt):
            app.library.remember(table, doubt, choice)


def can_ask() -> bool:
    return sys.stdin.isatty() and screen.err().is_terminal


def _read(app: DataApp, sources: Sequence[Source]) -> Catalog:
    with (activity := Activity()).shown():
        return asyncio.run(in_thread(app.catalog, sources, activity))


def _choice(table: Table, doubt: Doubt) -> str | None:
    screen.err().print(screen.plain(f"{table.title or table.name}: {doubt.question}.", "bold"))
    for number, (value, meaning) in enumerate(doubt.choices, 1):
        screen.err().print(screen.plain(f"{number}. {meaning} (--{doubt.option} {value})"))
    choices = {"": None} | {
        key: value for number, (value, _) in enumerate(doubt.choices, 1) for key in (str(number), value)
    }
    while (
        typed := typer.prompt("Which is it? Enter leaves it as text", "", show_default=False, err=True).strip()
    ) not in choices:
        screen.note(f"Type a number from 1 to {len(doubt.choices)}.")
    return choices[typed]
