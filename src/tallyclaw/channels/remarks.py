"""What is said under an answer: its cautions, its notices, what it computed, and how its tables were read."""

import re
from itertools import dropwhile

from tallyclaw.channels.text import Block, Span
from tallyclaw.data.events import ResultMade
from tallyclaw.evidence.marks import WARNING
from tallyclaw.evidence.record import results_of
from tallyclaw.models.events import ModelChosen
from tallyclaw.outcome import Outcome
from tallyclaw.query.catalog import Catalog
from tallyclaw.store.events import Event, Notice
from tallyclaw.store.home import Records

MOST_NOTES = 8


def remarks_on(outcome: Outcome, records: Records, catalog: Catalog) -> list[Block]:
    events: list[Event] = records.events.of_run(outcome.run.id, Notice, ModelChosen)
    # Before the model is chosen come the notes on every table in the chat, which a phone has no room for.
    later = [*dropwhile(lambda event: not isinstance(event, ModelChosen), events)]
    notices = (each for each in events if isinstance(each, Notice) and (each.warning or each in later))
    lines = [
        *(f"{WARNING} {caution}" for caution in outcome.cautions),
        *(f"{WARNING} " * notice.warning + notice.text for notice in notices),
        *(f"Computed: {gist}." for gist in outcome.computed),
        *(f"Uses {definition}" for definition in outcome.definitions),
    ]
    notes = _how_read(outcome, records, catalog, " ".join([outcome.text, *lines]))
    return [*map(_with_code, dict.fromkeys([*lines, *["\n".join(notes[:MOST_NOTES])] * bool(notes)]))]


def _how_read(outcome: Outcome, records: Records, catalog: Catalog, said: str) -> list[str]:
    """Of the tables that the chat reads for the first time. With no query, as in filling forms, of those it names."""
    chat_id = outcome.run.chat_id
    earlier = {each.result_id for each in records.events.of_chat(chat_id, ResultMade, but_not_of=outcome.run.id)}
    known = {read for result in results_of(records, chat_id) if result.id in earlier for read in result.reads}
    names = {read.name for result in outcome.results for read in result.reads if read not in known}
    names |= set() if outcome.results else {*re.findall(r"[\w-]+", said)}
    tables = (table for table in catalog.tables if table.name in names)
    return [f"{table.name}: {note}" for table in tables for note in table.notes if note not in said]


def _with_code(text: str) -> Block:
    """A notice is no Markdown, but quotes cells in backticks."""
    pieces = enumerate(re.split(r"`([^`\n]+)`", text))
    return Block(spans=tuple(Span(text=piece, styles=("code",) if at % 2 else ()) for at, piece in pieces if piece))
