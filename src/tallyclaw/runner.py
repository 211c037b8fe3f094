"""Gives a run its model, its tools and their services, and works on it."""

import asyncio
from collections.abc import AsyncIterator, Sequence
from contextlib import AbstractContextManager, asynccontextmanager
from dataclasses import dataclass, replace
from typing import Protocol

from tallyclaw.agent.afterthought import think_over
from tallyclaw.agent.commission import Commission, Commissioned
from tallyclaw.agent.context import RunContext, RunLog
from tallyclaw.agent.lifecycle import answer, see_through
from tallyclaw.agent.stages import Beginning
from tallyclaw.agent.tools import Toolset
from tallyclaw.autopilots.tools import asks_for_an_autopilot
from tallyclaw.data.scope import Scope
from tallyclaw.errors import TallyclawError
from tallyclaw.evidence.record import Evidence
from tallyclaw.extensions.stock import Stock
from tallyclaw.extensions.switches import Off
from tallyclaw.extensions.toolbox import Toolbox
from tallyclaw.findings.ledger import Ledger
from tallyclaw.guided.turn import Guiding
from tallyclaw.integrations.browser.browsers import Browsers
from tallyclaw.meaning import Encoders
from tallyclaw.memory.recollection import Recollection
from tallyclaw.models.budget import Budget
from tallyclaw.models.events import ModelChosen, TokensUsed
from tallyclaw.models.exit import Exit
from tallyclaw.models.names import ModelName
from tallyclaw.models.protocol import Model
from tallyclaw.notebooks.lab import Lab, SpareLabs
from tallyclaw.notebooks.pool import Kernels
from tallyclaw.query.catalog import Catalog
from tallyclaw.query.library import Library
from tallyclaw.query.tables import how_read
from tallyclaw.reports.studio import Studio
from tallyclaw.runtimes.registry import InARuntime, Runtimes
from tallyclaw.settings import Settings
from tallyclaw.skills.cabinet import Cabinet
from tallyclaw.skills.kit import Kit
from tallyclaw.sources.finding import Source
from tallyclaw.store.chats import Modes
from tallyclaw.store.database import start_of_today
from tallyclaw.store.events import Notice
from tallyclaw.store.home import OWNER, Records, Store
from tallyclaw.store.runs import OPEN, Run
from tallyclaw.teams.children import unrouted
from tallyclaw.teams.giving import Charge
from tallyclaw.teams.roster import Roster
from tallyclaw.threads import in_thread
from tallyclaw.wishes import as_it_began, chosen_models
from tallyclaw.workspace.desk import Desk
from tallyclaw.workspace.folders import Workspace

_CUSTOM_TOOLS = "custom_tools"
"""In a run's configuration: the versions that it began with."""


class Parts(Protocol):
    """The app, as one principal sees it."""

    settings: Settings
    store: Store
    records: Records
    library: Library
    kernels: Kernels
    browsers: Browsers
    encoders: Encoders
    runtimes: Runtimes
    toolbox: Toolbox

    def desk(self, chat_id: str, settings: Settings | None = None) -> Desk: ...

    def studio(self, chat_id: str, within: Run | None = None) -> Studio: ...

    def roster(self, chat_id: str | None = None) -> Roster: ...

    def memory(self, project_id: str | None = None) -> Recollection: ...

    def spare_lab(self, chat_id: str, catalog: Catalog) -> AbstractContextManager[Lab]: ...


@dataclass(frozen=True)
class Aside:
    """A run that works on another chat's results, with tools of its own."""

    parent: str
    toolsets: Sequence[Toolset]


class Runner:
    def __init__(self, parts: Parts, log: RunLog, aside: Aside | None = None) -> None:
        self._parts = parts
        self._settings = parts.settings
        self._log = log
        self._aside = aside

    async def work(self, opened: Catalog | None = None) -> None:
        """Until the run ends or waits. The caller holds its lock."""
        log, runs = self._log, self._parts.records.runs

        async def work_in_time() -> None:
            run = runs.get(log.run_id)
            async with _within(self._settings.autopilots.run_minutes if run.is_a_firing else None):
                await work(run)

        async def work(run: Run) -> None:
            if "replay" in run.configuration:
                await in_thread(self._replay, run)
                return
            if _CUSTOM_TOOLS not in run.configuration:
                versions = await in_thread(self._parts.toolbox.versions, self._settings)
                run = replace(run, configuration=run.configuration | {_CUSTOM_TOOLS: versions})
                runs.configure(run.id, run.configuration)
            charge = await in_thread(self._charge, run)
            models = charge.models or ({} if "models" in run.configuration else await chosen_models(self._settings))
            if models:
                run = replace(run, configuration=run.configuration | models)
                runs.configure(run.id, run.configuration)
            catalog = opened or await in_thread(self._parts.library.catalog, _sources(run), log.emit)
            async with self._context(run, catalog, charge) as context:
                await context.after(Beginning())
                if not log.events(ModelChosen):
                    await self._introduce(run, context, catalog)
                await answer(context, run.question)

        await see_through(log, work_in_time)

    async def think_over(self) -> None:
        run = self._parts.records.runs.get(self._log.run_id)
        catalog = await in_thread(self._parts.library.catalog_of_what_is_left, _sources(run))
        async with self._context(run, catalog, Charge()) as context:
            await think_over(context)

    def _replay(self, run: Run) -> None:
        from tallyclaw.autopilots.replaying import replay_as_run

        parts, chat_id = self._parts, run.chat_id
        autopilot_id = run.configuration["replay"]
        replay_as_run(self._log, autopilot_id, parts.library, parts.desk(chat_id), parts.kernels, parts.studio(chat_id))

    def _charge(self, run: Run) -> Charge:
        if self._aside:
            return Charge()
        if commission := run.configuration.get("commission"):
            return Charge(commission=Commission(**commission))
        charge = Charge.of(_modes(run), run.question, self._parts.roster(run.chat_id))
        # A team would take "Send me this every Monday" for its task.
        return Charge() if charge.commission and asks_for_an_autopilot(run) else charge

    async def _introduce(self, run: Run, context: RunContext, catalog: Catalog) -> None:
        earlier = self._parts.records.runs.before(run)
        notices = [Notice(text=warning, warning=True) for warning in catalog.warnings]
        if earlier is None or earlier.scope != run.scope:
            notices += [Notice(text=note) for note in how_read(catalog.tables)]
        has_new_tools = not earlier or earlier.configuration.get(_CUSTOM_TOOLS) != run.configuration[_CUSTOM_TOOLS]
        if has_new_tools and self._parts.records.principal == OWNER:
            notices += [Notice(text=str(fault), warning=True) for fault in context.service(Stock).faults]
        told = context.log.events(Notice)
        for notice in (each for each in notices if each not in told):
            context.emit(notice)
        traits, reason = await context.model.traits(), run.configuration.get("reason", "")
        reason = "" if isinstance(context.model, InARuntime) else reason
        context.emit(ModelChosen(model=traits.name, reason=reason, sees=traits.sees, window=traits.window))

    @asynccontextmanager
    async def _context(self, run: Run, catalog: Catalog, charge: Charge) -> AsyncIterator[RunContext]:
        # Here, because the commands that use no model would start a fifth slower for it.
        from tallyclaw.guided.model import GuidedModel
        from tallyclaw.learning.orders import NoModel, Order
        from tallyclaw.learning.running import obey

        parts, log, aside, settings = self._parts, self._log, self._aside, as_it_began(run, self._settings)
        model_exit = self._exit(run, settings)
        evidence = Evidence(catalog, parts.records, aside.parent if aside else run.chat_id)
        kit = await in_thread(Kit.of, cabinet := Cabinet(settings, parts.records), run.chat_id)
        desk, studio = replace(parts.desk(run.chat_id, settings), skill_files=kit.files), parts.studio(run.chat_id, run)
        project = desk.project
        stock = await in_thread(parts.toolbox.stock, settings, kit, run.configuration.get(_CUSTOM_TOOLS))
        services: dict[type, object] = {
            Stock: stock,
            Exit: model_exit,
            Encoders: parts.encoders,
            Browsers: parts.browsers,
            Evidence: evidence,
            Scope: Scope(parts.library, log, evidence),
            Desk: desk,
            Workspace: desk.workspace,
            Lab: Lab(desk, parts.kernels, evidence, log.emit),
            SpareLabs: SpareLabs(lambda: parts.spare_lab(run.chat_id, evidence.catalog)),
            Ledger: studio.ledger,
            Studio: studio,
            Cabinet: cabinet,
            Kit: kit,
            Roster: parts.roster(run.chat_id),
            Recollection: parts.memory(project.id if project else None),
        }
        off = Off.in_project(project, stock.optional) | Off.in_chat(desk.chat.modes)
        toolsets: Sequence[Toolset] = off.applied_to(stock.toolsets(parts.records.principal))
        order = Order.within(run.question, kit)

        async def guide(stage: Guiding) -> Guiding:
            return await (obey(context, order, stage) if order else context.after(stage))

        model: Model = GuidedModel(
            NoModel() if order else model_exit, evidence, log.emit, "always" if order else settings.guided, guide
        )
        toolsets = charge.toolsets([each for each in toolsets if each.is_available(settings)])
        utility = model_exit.to(ModelName.parse(settings.utility_model)) if settings.utility_model else None
        runtime = None
        if charge.commission:
            model = Commissioned(charge.commission, model_exit)
        elif settings.runtime != "native" and not (order or aside or charge.models):
            runtime, toolsets = model_exit.to(ModelName(settings.runtime, "")), unrouted(toolsets)
            model = InARuntime(runtime, utility := utility or model_exit)
        context: RunContext = RunContext(
            chat_id=run.chat_id,
            log=log,
            settings=settings,
            model=model,
            toolsets=[*stock.hooks_on_calls, *aside.toolsets] if aside else toolsets,
            services=services,
            approves_workspace=run.configuration["approves_workspace"],
            is_unattended=run.is_a_firing,
            modes=replace(_modes(run), plan=False) if order else _modes(run),
            utility_model=utility,
        )
        try:
            yield context
        finally:
            for each in filter(None, (model_exit, utility, runtime)):
                await each.close()

    def _exit(self, run: Run, settings: Settings) -> Exit:
        log, store, midnight = self._log, self._parts.store, start_of_today()
        budget = Budget(
            settings.budget,
            lambda: log.records.events.of_run_and_its_asides(run.configuration.get("within", run.id), TokensUsed),
            lambda: store.everyones_events(midnight, TokensUsed),
            is_an_autopilots=run.is_a_firing,
        )
        names = [ModelName.parse(name) for name in run.configuration["models"]]
        connector = self._parts.runtimes.connector(
            lambda: bool((now := log.records.runs.find(run.id)) and now.status in OPEN)
        )
        return Exit(settings, names, emit=log.emit, files=log.records.files, budget=budget, connector=connector)


@asynccontextmanager
async def _within(minutes: float | None) -> AsyncIterator[None]:
    """Nobody is there to stop a firing that hangs, and it would have every later slot skipped."""
    try:
        async with asyncio.timeout(minutes and minutes * 60) as limit:
            yield
    except TimeoutError as error:
        if not limit.expired():
            raise
        raise TallyclawError(f"It took more than autopilots.run_minutes ({minutes:g}), and was stopped.") from error


def _modes(run: Run) -> Modes:
    return Modes(**run.configuration.get("modes", {}))


def _sources(run: Run) -> list[Source]:
    return [*map(Source.restored, run.scope)]
