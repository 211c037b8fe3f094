"""The interactive chat."""

import sys
from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict
from pathlib import Path

import typer

from tallyclaw.agent.events import Asked
from tallyclaw.charts.saving import CHART_SUFFIXES
from tallyclaw.cli import screen
from tallyclaw.cli.asking import Conversation, present
from tallyclaw.cli.exports import Exports
from tallyclaw.cli.grids import show_result, show_warnings
from tallyclaw.cli.opening import can_ask, opened
from tallyclaw.errors import TallyclawError, UsageError
from tallyclaw.evidence.marks import marked
from tallyclaw.evidence.record import results_of
from tallyclaw.outcome import outcome_of
from tallyclaw.plans.book import PlanBook
from tallyclaw.sources.finding import Source
from tallyclaw.store.database import new_id
from tallyclaw.wishes import Wishes

RECALLED_TURNS = 3


class Chat:
    def __init__(self, conversation: Conversation, sources: Sequence[Source], modes: Mapping[str, object]) -> None:
        self._conversation = conversation
        self._app = conversation.app
        self._sources = self._app.scope_of(conversation.chat_id, sources, conversation.project)
        self._names: list[str] = []
        self._wished: dict[str, object] = {}
        """The modes of a chat that has not begun."""
        self._change_modes(modes)
        self._commands: dict[str, Callable[[str], None]] = {
            "/add": self._add,
            "/tables": self._tables,
            "/sql": self._sql,
            "/save": self._save,
            "/plan": self._plan,
            "/auto": self._auto,
            "/plans": self._plans,
            "/agent": self._agent,
            "/team": self._team,
            "/chats": self._chats,
            "/open": self._open,
            "/new": self._new,
            "/help": self._help,
        }

    def run(self) -> None:
        self._tables("")
        self._recall()
        screen.note("Ask a question. /help lists the commands, Ctrl-C stops an answer, and Ctrl-D leaves.")
        read_line = self._line_reader()
        while True:
            try:
                line = read_line().strip()
                if line in ("/quit", "/exit"):
                    break
                self._handle(line)
            except (KeyboardInterrupt, typer.Abort):
                continue
            except EOFError:
                break
            except TallyclawError as error:
                screen.warn(str(error))
        if self._app.records.chats.find(self._conversation.chat_id):
            screen.note(f"Come back with: tallyclaw chat --session {self._conversation.chat_id}")

    def _line_reader(self) -> Callable[[], str]:
        if not (sys.stdin.isatty() and screen.out().is_terminal):
            return input
        from prompt_toolkit import PromptSession
        from prompt_toolkit.auto_suggest import AutoSuggestFromHistory
        from prompt_toolkit.completion import WordCompleter
        from prompt_toolkit.history import InMemoryHistory

        asked = [event.question for event in self._app.records.events.since(0, Asked)]
        session = PromptSession[str](
            "> ",
            history=InMemoryHistory(asked[-1000:]),
            auto_suggest=AutoSuggestFromHistory(),
            completer=WordCompleter(self._completions, WORD=True),
            complete_while_typing=False,
            reserve_space_for_menu=0,
        )
        return session.prompt

    def _completions(self) -> list[str]:
        return [*self._commands, "/quit", *self._names]

    def _handle(self, line: str) -> None:
        name, _, argument = line.partition(" ")
        if name in self._commands:
            self._commands[name](argument.strip())
        elif name.startswith("/"):
            raise UsageError(f"There is no command {name}. /help lists them.")
        elif line:
            self._change_modes({})
            wishes = Wishes(modes=self._wished, modes_for_once={"attended": can_ask()})
            present(outcome := self._conversation.ask(line, self._unsaved_sources(), wishes))
            self._conversation.think_over(outcome)

    def _change_modes(self, changes: Mapping[str, object]) -> None:
        chats, chat_id = self._app.records.chats, self._conversation.chat_id
        self._wished |= changes
        if chats.find(chat_id):
            chats.change_modes(chat_id, self._wished)
            self._wished = {}

    def _modes(self) -> dict[str, object]:
        chat = self._app.records.chats.find(self._conversation.chat_id)
        return (asdict(chat.modes) if chat else {}) | self._wished

    def _switch(self, mode: str, word: str) -> None:
        if word not in ("", "on", "off"):
            raise UsageError(f"Say /{mode} on, or /{mode} off.")
        is_on = word == "on" if word else not self._modes().get(mode)
        self._change_modes({mode: is_on})
        screen.note(f"{mode.title()} mode is {'on' if is_on else 'off'}.")

    def _unsaved_sources(self) -> list[Source]:
        saved = self._app.scope_of(self._conversation.chat_id)
        return [source for source in self._sources if source not in saved]

    def _recall(self) -> None:
        records = self._app.records
        for run in records.runs.of_chat(self._conversation.chat_id)[-RECALLED_TURNS:]:
            outcome = outcome_of(records, run.id)
            for asked in records.events.of_run(run.id, Asked):
                screen.note(
                    f"> {asked.question}\n{marked(outcome.text, outcome.figures) or outcome.cause or outcome.request}"
                )

    def _add(self, source: str) -> None:
        """SOURCE: bring a file, a folder, a database or a named dataset into the chat."""
        added = self._app.library.source(source.strip("'\""))
        sources = [*(each for each in self._sources if not added.name or each.name != added.name), added]
        opened(self._app, sources)
        self._sources = sources
        self._tables("")

    def _tables(self, _: str) -> None:
        """list the tables."""
        tables = screen.waiting("Reading", self._app.catalog, self._sources).tables
        self._names = sorted(
            {name for table in tables for name in (table.name, *(each.name for each in table.columns))}
        )
        for table in tables:
            names = ", ".join(column.name for column in table.columns)
            line = screen.plain(table.name, "bold") + screen.plain(f" ({table.size}): {names}", "not bold")
            screen.out().print(line, no_wrap=True, overflow="ellipsis")
        if not tables:
            screen.note("No table is in scope. Bring one in with /add FILE.")

    def _sql(self, query: str) -> None:
        """QUERY: run SQL over the tables and the chat's results (result_1, ...)."""
        chat = self._app.open_chat(self._conversation.chat_id, query, self._sources)
        result = screen.waiting("Running the query", self._app.sql, query, self._sources, chat.id)
        show_result(result, rows=40)
        show_warnings(result)
        screen.note(result.name)

    def _save(self, name: str) -> None:
        """FILE: save the last result (.csv, .parquet, .xlsx) or a chart of it (.png, .svg, .html)."""
        records, chat_id, path = self._app.records, self._conversation.chat_id, Path(name.strip("'\""))
        if not (results := results_of(records, chat_id)):
            raise UsageError("There is no result to save yet.")
        result, drawn = results[-1], None
        for run in records.runs.of_chat(chat_id)[-1:]:
            if result in (outcome := outcome_of(records, run.id)).results:
                result, drawn = outcome.results[-1], next(reversed(outcome.charts), None)
        table, chart = (None, path) if path.suffix.lower() in CHART_SUFFIXES else (path, None)
        screen.note(f"Saved {Exports(table, chart, self._sources).of_result(result, drawn)[0]}")

    def _plan(self, word: str) -> None:
        """on|off: run nothing until you have approved a plan."""
        self._switch("plan", word)

    def _auto(self, word: str) -> None:
        """on|off: approve plans, and carry on until they are done."""
        self._switch("auto", word)

    def _plans(self, _: str) -> None:
        """list this chat's plans."""
        plans = PlanBook(self._app.records, self._conversation.chat_id).in_words()
        screen.out().print(screen.plain("\n\n".join(plans) or "This chat has no plan."))

    def _agent(self, name: str) -> None:
        """NAME: give the chat to a named agent. With no name, take it back."""
        self._give_to(name or None, None)

    def _team(self, name: str) -> None:
        """NAME: give the chat to a team."""
        self._give_to(None, name or None)

    def _give_to(self, agent: str | None, team: str | None) -> None:
        self._change_modes(self._conversation.given_to(agent, team))
        screen.note(f"{agent or team or 'Tallyclaw'} answers from now on.")

    def _chats(self, _: str) -> None:
        """list recent chats."""
        for chat in self._app.records.chats.recent(15):
            screen.out().print(screen.plain(f"{chat.id}  {chat.title}"), no_wrap=True, overflow="ellipsis")

    def _open(self, chat_id: str) -> None:
        """ID: go on with an earlier chat."""
        if self._app.records.chats.find(chat_id) is None:
            raise UsageError(f'There is no chat "{chat_id}". /chats lists them.')
        self._conversation.project, self._wished = None, {}
        self._conversation.chat_id, self._sources = chat_id, self._app.scope_of(chat_id)
        self._tables("")
        self._recall()

    def _new(self, _: str) -> None:
        """start afresh, with the same tables and modes."""
        self._wished, self._conversation.chat_id = self._modes(), new_id("chat")
        screen.note("A new chat has begun.")

    def _help(self, _: str) -> None:
        """show this."""
        for name, command in self._commands.items():
            argument, _, meaning = (command.__doc__ or "").rpartition(": ")
            screen.out().print(screen.plain(f"{f'{name} {argument}':<14}{meaning}"))
