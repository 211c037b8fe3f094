"""The only place where parts are wired. Every surface is a thin layer over `App`."""

from collections.abc import AsyncIterator, Awaitable, Callable, Sequence
from contextlib import asynccontextmanager
from datetime import date, datetime, time
from typing import Self

from tallyclaw import plugins
from tallyclaw.agent.context import RunContext, RunLog
from tallyclaw.agent.lifecycle import answer, make_way, see_through
from tallyclaw.agent.loop import run_loop
from tallyclaw.agent.tools import Toolset
from tallyclaw.errors import UsageError
from tallyclaw.evidence.record import Evidence
from tallyclaw.evidence.results import Result
from tallyclaw.models.budget import Budget
from tallyclaw.models.choice import choose_models
from tallyclaw.models.events import ModelChosen, TokensUsed
from tallyclaw.models.exit import Exit
from tallyclaw.models.names import ModelName
from tallyclaw.outcome import Outcome, outcome_of
from tallyclaw.query.catalog import Catalog
from tallyclaw.query.library import Library
from tallyclaw.query.tables import how_read
from tallyclaw.settings import Privacy, Settings
from tallyclaw.sources.finding import Source
from tallyclaw.store.chats import Chat
from tallyclaw.store.database import new_id
from tallyclaw.store.events import Emit, Notice
from tallyclaw.store.home import OWNER, Store
from tallyclaw.store.runs import ChatBusy, Run, RunStatus
from tallyclaw.threads import in_thread

LONGEST_QUESTION = 100_000


class App:
    def __init__(self, settings: Settings, toolsets: Sequence[Toolset] = ()) -> None:
        self.settings = settings
        self.store = Store(settings.home)
        self.records = self.store.of(OWNER)
        self._toolsets = plugins.toolsets(toolsets)
        self.library = Library(settings, self.records)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.library.close()
        self.store.close()

    def catalog(self, sources: Sequence[Source], listener: Emit | None = None) -> Catalog:
        return self.library.catalog(sources, listener)

    def evidence(self, catalog: Catalog, chat_id: str | None = None) -> Evidence:
        if chat_id and self.records.chats.find(chat_id) is None:
            raise UsageError(f'There is no chat "{chat_id}".')
        return Evidence(catalog, self.records, chat_id)

    def sql(self, query: str, sources: Sequence[Source], chat_id: str | None = None) -> Result:
        return self.evidence(self.catalog(sources), chat_id).query(query)

    def scope_of(self, chat_id: str | None, added: Sequence[Source] = ()) -> list[Source]:
        """A chat's sources. One that is added takes the place of one with its name, or of itself read another way.

        With none at all, they are the named datasets.
        """
        for source in added:
            self.library.keep_secrets_of(source)
        chat = self.records.chats.find(chat_id) if chat_id else None
        names = {source.name for source in added if source.name}
        again = {(source.location, source.name) for source in added}
        stored = map(Source.restored, chat.scope if chat else ())
        kept = [
            each for each in stored if each in added or not (each.name in names or (each.location, each.name) in again)
        ]
        return list(dict.fromkeys([*kept, *added])) or self.library.named_sources()

    def open_chat(self, chat_id: str | None, title: str, scope: Sequence[Source]) -> Chat:
        return self.records.chats.save(chat_id, title, [source.stored() for source in scope])

    async def ask(
        self,
        question: str,
        sources: Sequence[Source] = (),
        *,
        chat_id: str | None = None,
        approves_workspace: bool = False,
        listener: Emit | None = None,
    ) -> Outcome:
        """In a chat that waits on a question of its own, this is the answer to that."""
        _check_question(question)
        adds_nothing = self.scope_of(chat_id, sources) == self.scope_of(chat_id)
        if chat_id and adds_nothing and (asked := self._open_question(chat_id)):
            return await self.decide(asked, approve=True, feedback=question, listener=listener)
        scope = self.scope_of(chat_id, sources)
        catalog = await in_thread(self.catalog, scope, listener)
        choice = await choose_models(self.settings)
        is_new = not (chat_id and adds_nothing and self.records.chats.find(chat_id))
        chat = self.open_chat(chat_id, question, scope)
        make_way(self.records, chat.id)
        configuration = {
            "models": [str(name) for name in choice.names],
            "privacy": self.settings.privacy,
            "approves_workspace": approves_workspace,
        }
        run = Run(new_id("run"), chat.id, RunStatus.RUNNING, chat.scope, configuration)

        async def begin(context: RunContext) -> None:
            for warning in catalog.warnings:
                context.emit(Notice(text=warning, warning=True))
            for note in how_read(catalog.tables) if is_new else ():
                context.emit(Notice(text=note))
            traits = await context.model.traits()
            context.emit(ModelChosen(model=traits.name, reason=choice.reason, sees=traits.sees))
            await answer(context, question)

        with self.records.runs.owning(run.id):
            self.records.runs.create(run)
            return await self._carry_out(run, catalog, listener, begin)

    async def decide(
        self, approval_id: str, *, approve: bool, feedback: str = "", listener: Emit | None = None
    ) -> Outcome:
        """Settles what a run waits for, and takes the run up again."""
        run = self.records.runs.get(self.records.approvals.get(approval_id).run_id)
        catalog = await in_thread(self.catalog, [Source.restored(stored) for stored in run.scope], listener)
        with self.records.runs.owning(run.id):
            with self.records.transaction():
                self.records.approvals.decide(approval_id, approve=approve, feedback=feedback)
                if not self.records.runs.move(run.id, RunStatus.RUNNING, expected=(RunStatus.WAITING_APPROVAL,)):
                    raise ChatBusy
            return await self._carry_out(run, catalog, listener, run_loop)

    async def _carry_out(
        self, run: Run, catalog: Catalog, listener: Emit | None, work: Callable[[RunContext], Awaitable[None]]
    ) -> Outcome:
        log = RunLog(self.records, run.id, listener)
        async with self._context(run, log, catalog) as context:
            await see_through(log, work(context))
        return await in_thread(outcome_of, self.records, run.id)

    @asynccontextmanager
    async def _context(self, run: Run, log: RunLog, catalog: Catalog) -> AsyncIterator[RunContext]:
        # Here, because the commands that use no model would start a fifth slower for it.
        from tallyclaw.guided.model import GuidedModel

        began_with = Privacy(run.configuration["privacy"])
        stricter = began_with if self.settings.privacy.covers(began_with) else self.settings.privacy
        settings = self.settings.model_copy(update={"privacy": stricter})
        midnight = datetime.combine(date.today(), time.min).timestamp()
        budget = Budget(
            settings.budget, lambda: log.events(TokensUsed), lambda: self.records.events.since(midnight, TokensUsed)
        )
        names = [ModelName.parse(name) for name in run.configuration["models"]]
        model_exit = Exit(settings, names, emit=log.emit, files=self.records.files, budget=budget)
        evidence = Evidence(catalog, self.records, run.chat_id)
        try:
            yield RunContext(
                chat_id=run.chat_id,
                log=log,
                settings=settings,
                model=GuidedModel(model_exit, evidence, log.emit, settings.guided),
                toolsets=self._toolsets,
                services={Catalog: catalog, Evidence: evidence},
                approves_workspace=run.configuration["approves_workspace"],
            )
        finally:
            await model_exit.close()

    def _open_question(self, chat_id: str) -> str | None:
        active = self.records.runs.active_in(chat_id)
        pending = self.records.approvals.pending(active.id) if active else []
        return next((approval.id for approval in pending if approval.kind == "question"), None)


def _check_question(question: str) -> None:
    if not question.strip():
        raise UsageError("The question is empty.")
    if len(question) > LONGEST_QUESTION:
        raise UsageError(f"The question is longer than {LONGEST_QUESTION:,} characters. Give long text as a file.")
    if any("\ud800" <= char <= "\udfff" for char in question):
        raise UsageError("The question is not valid UTF-8. Check the terminal's encoding.")
