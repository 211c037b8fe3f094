"""The only place where parts are wired. Every surface is a thin layer over `App`."""

import shutil
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from copy import copy
from pathlib import Path

from tallyclaw.agent.afterthought import is_due
from tallyclaw.agent.context import RunLog
from tallyclaw.agent.events import AfterthoughtDue, ApprovalRequested, RunEnded
from tallyclaw.agent.lifecycle import PROCESS_ENDED, STOPPED, end, make_way, settle
from tallyclaw.agent.tools import Toolset
from tallyclaw.data_app import DataApp
from tallyclaw.errors import Conflict, StoreError, UsageError
from tallyclaw.evidence.record import Evidence
from tallyclaw.evidence.saving import check_target
from tallyclaw.extensions.toolbox import Toolbox
from tallyclaw.findings.ledger import Ledger
from tallyclaw.integrations.browser.browsers import Browsers
from tallyclaw.integrations.mcp.servers import Servers
from tallyclaw.integrations.mcp.tools import toolsets_of
from tallyclaw.meaning import Encoders
from tallyclaw.memory.index import Indexes
from tallyclaw.memory.recollection import Recollection
from tallyclaw.models.messages import ToolSpec
from tallyclaw.notebooks.exporting import export_chat
from tallyclaw.notebooks.lab import Lab
from tallyclaw.notebooks.pool import Kernels
from tallyclaw.outcome import Outcome, outcome_of
from tallyclaw.projects.checking import checked_project
from tallyclaw.query.catalog import Catalog
from tallyclaw.redaction import redacted
from tallyclaw.reports.artifacts import Artifacts, Receipt
from tallyclaw.reports.studio import Studio
from tallyclaw.runner import Aside, Runner
from tallyclaw.runtimes.registry import Runtimes
from tallyclaw.sandbox.confinement import Sandbox
from tallyclaw.sandbox.interpreters import Interpreters
from tallyclaw.settings import Settings
from tallyclaw.skills.cabinet import Cabinet
from tallyclaw.skills.kit import Kit
from tallyclaw.sources.finding import Source
from tallyclaw.store.approvals import Approval
from tallyclaw.store.chats import Chat, Modes
from tallyclaw.store.database import new_id
from tallyclaw.store.events import Emit
from tallyclaw.store.files import written_whole
from tallyclaw.store.home import OWNER, Principal
from tallyclaw.store.projects import Project
from tallyclaw.store.runs import Run, RunStatus
from tallyclaw.teams.roster import Roster
from tallyclaw.teams.types import AgentType
from tallyclaw.threads import in_thread
from tallyclaw.wishes import NO_WISHES, Wishes, chosen_models, configuration_for
from tallyclaw.workspace.desk import Desk
from tallyclaw.workspace.folders import Workspace, workspace_of

LONGEST_QUESTION = 100_000
LONGEST_LINE = 100


class App(DataApp):
    def __init__(
        self, settings: Settings, toolsets: Sequence[Toolset] = (), agent_types: Sequence[AgentType] = ()
    ) -> None:
        super().__init__(settings)
        self.mcp = Servers(self.store)
        self.toolbox = Toolbox(self.records.files, toolsets, agent_types, mcp=lambda _: toolsets_of(self.mcp))
        self.sandbox = Sandbox(settings.home)
        self.interpreters = Interpreters()
        self.kernels = Kernels(self.sandbox)
        self.browsers = Browsers()
        self.encoders = Encoders()
        self.runtimes = Runtimes(self.every_tool)
        self._indexes = Indexes()

    def of(self, principal: Principal) -> "App":
        """The owner's app as a guest or a group sees it, with the settings that are in force now."""
        if principal == self.records.principal:
            return self
        theirs = copy(self)
        theirs.records = self.store.of(principal)
        theirs.library = self.library.lent_to(theirs.records)
        return theirs

    @property
    def is_the_owners(self) -> bool:
        return self.records.principal == OWNER

    def __exit__(self, *_: object) -> None:
        self.runtimes.close()
        self.mcp.close()
        self.browsers.close()
        self.kernels.close()
        super().__exit__()

    def desk(self, chat_id: str, settings: Settings | None = None) -> Desk:
        def skill_files(name: str) -> Mapping[str, bytes]:
            return Kit.of(self.cabinet(), chat_id).files(name)

        return Desk(self.records, chat_id, settings or self.settings, self.sandbox, self.interpreters, skill_files)

    def cabinet(self) -> Cabinet:
        return Cabinet(self.settings, self.records)

    def roster(self, chat_id: str | None = None) -> Roster:
        """With a chat, only the agents that it and its project allow."""
        roster = self.toolbox.roster(self.settings, is_the_owners=self.is_the_owners)
        if chat_id is None:
            return roster
        desk = self.desk(chat_id)
        return roster.within(desk.chat.modes.agents, project.agents if (project := desk.project) else None)

    def every_tool(self) -> list[ToolSpec]:
        return self.toolbox.every_tool(self.settings, self.cabinet())

    def lab(self, chat_id: str, listener: Emit) -> Lab:
        """For cells that a person runs."""
        catalog = self.catalog([*map(Source.restored, self.records.chats.get(chat_id).scope)], listener)
        return Lab(self.desk(chat_id), self.kernels, self.evidence(catalog, chat_id), listener)

    @contextmanager
    def spare_lab(self, chat_id: str, catalog: Catalog) -> Iterator[Lab]:
        """With no result, no variable and no file of the chat's. It leaves nothing behind."""
        spare = self.records.chats.aside(self.records.chats.get(chat_id), "Trial")
        try:
            self.records.chats.set_packages(spare.id, (*self.desk(chat_id).python[1],))
            yield Lab(self.desk(spare.id), self.kernels, self.evidence(catalog, spare.id), lambda _: None)
        finally:
            self.delete_chat(spare.id)

    def memory(self, project_id: str | None = None) -> Recollection:
        return Recollection(self.settings, self.records, project_id, self._indexes, self.encoders)

    def studio(self, chat_id: str, within: Run | None = None) -> Studio:
        """`within` is the run whose models, privacy and budget its reviewer shares."""
        chat = self.records.chats.get(chat_id)

        def evidence() -> Evidence:
            scope = self.records.chats.get(chat_id).scope
            return self.evidence(self.library.catalog_of_what_is_left([*map(Source.restored, scope)]), chat_id)

        async def apart(question: str, toolsets: Sequence[Toolset]) -> str:
            # Read now, since the router may have moved the run to other models.
            ours = within and self.records.runs.get(within.id).configuration
            configuration = ours or configuration_for(self.settings, Modes(), {})
            configuration = configuration | {"settings": configuration["settings"] | {"guided": "never"}}
            configuration |= {"within": within.id} if within else {}
            aside = self.records.chats.aside(self.records.chats.get(chat_id), question)
            run = Run(new_id("run"), aside.id, RunStatus.RUNNING, aside.scope, configuration, question)
            with self.records.runs.owning(run.id):
                self.records.runs.create(run)
                runner = Runner(self, RunLog(self.records, run.id), Aside(chat_id, toolsets))
                await runner.work(await in_thread(lambda: evidence().catalog))
            return "".join(each.cause for each in self.records.events.of_run(run.id, RunEnded))

        return Studio(Ledger(self.records, chat_id), workspace_of(self.settings.home, chat), evidence, apart)

    def export_published(self, receipt: Receipt, path: Path) -> None:
        """Only its HTML outlives its chat, whose results the other formats are drawn from."""
        if receipt.draft and receipt.chat_id and self.records.chats.find(receipt.chat_id):
            studio = self.studio(receipt.chat_id)
            studio.export(studio.report(receipt.artifact_id, receipt.draft), path, receipt)
            return
        check_target(path, (".html", ".htm"), "this page")
        with written_whole(path) as draft:
            draft.write_bytes(Artifacts(self.records).page(receipt))

    def open_chat(
        self,
        chat_id: str | None,
        title: str,
        scope: Sequence[Source],
        project: Project | None = None,
        wishes: Wishes = NO_WISHES,
    ) -> Chat:
        stored = [source.stored() for source in scope]
        with self.records.transaction():
            chat = self.records.chats.save(chat_id, self.redacted(title), stored, project.id if project else None)
            if project and chat.project_id != project.id:
                raise Conflict(f'That chat is not in the project "{project.name}". Start a new one.')
            self.records.chats.change_modes(chat.id, wishes.modes)
            return self.records.chats.get(chat.id)

    async def ask(
        self,
        question: str,
        sources: Sequence[Source] = (),
        *,
        chat_id: str | None = None,
        project: Project | None = None,
        approves_workspace: bool = False,
        wishes: Wishes = NO_WISHES,
        listener: Emit | None = None,
    ) -> Outcome:
        """In a chat that waits on a question of its own, this is the answer to that."""
        question = self.checked_question(question)
        adds_nothing = self.scope_of(chat_id, sources) == self.scope_of(chat_id)
        if chat_id and adds_nothing and not wishes.commission and (asked := self.open_question(chat_id)):
            return await self.decide(asked.id, approve=True, feedback=question, listener=listener)
        scope = self.scope_of(chat_id, sources, project)
        catalog = await in_thread(self.catalog, scope, listener)
        wished = wishes.stored() | await chosen_models(self.settings)
        chat = self.open_chat(chat_id, question, scope, project, wishes)
        configuration = configuration_for(self.settings, chat.modes, wished, approves_workspace=approves_workspace)
        make_way(self.records, chat.id)
        run = Run(new_id("run"), chat.id, RunStatus.RUNNING, chat.scope, configuration, question)
        with self.records.runs.owning(run.id):
            self.records.runs.create(run)
            await Runner(self, RunLog(self.records, run.id, listener)).work(catalog)
        return await in_thread(outcome_of, self.records, run.id)

    async def decide(
        self, approval_id: str, *, approve: bool, feedback: str = "", listener: Emit | None = None
    ) -> Outcome:
        """Settles what a run waits for, and takes the run up in this process."""
        run = self.records.runs.get(self.records.approvals.get(approval_id).run_id)
        catalog = await in_thread(self.catalog, [Source.restored(stored) for stored in run.scope], listener)
        with self.records.runs.owning(run.id):
            log = RunLog(self.records, run.id, listener)
            with self.records.transaction():
                settle(log, approval_id, approve=approve, feedback=self.redacted(feedback))
                self.records.runs.set_served(run.id, False)
            if self.records.runs.get(run.id).status is RunStatus.RUNNING:
                await Runner(self, log).work(catalog)
        return await in_thread(outcome_of, self.records, run.id)

    def enqueue(
        self,
        question: str,
        chat_id: str,
        scope: Sequence[Source],
        run_id: str | None = None,
        project: Project | None = None,
        wishes: Wishes = NO_WISHES,
    ) -> Run:
        """Puts a question at the end of a chat's line, for a server to take up."""
        question = self.checked_question(question)
        with self.records.transaction():
            if len(self.records.runs.open(chat_id)) > LONGEST_LINE:
                raise Conflict(f"{LONGEST_LINE} questions already wait in this chat, which is the most that may.")
            chat = self.open_chat(chat_id, question, scope, project, wishes)
            wished = wishes.stored()
            run = Run(run_id or new_id("run"), chat.id, RunStatus.QUEUED, chat.scope, wished, question, is_served=True)
            self.records.runs.create(run)
        return run

    async def take_up(self, log: RunLog) -> None:
        """Begins a queued run, or carries on one that has no process. Raises `ChatBusy` if it has one."""
        runs, run_id = self.records.runs, log.run_id
        with runs.owning(run_id):
            if queued := runs.find(run_id):
                modes = self.records.chats.get(queued.chat_id).modes
                runs.begin(run_id, configuration_for(self.settings, modes, queued.configuration))
            match runs.find(run_id):
                case Run(status=RunStatus.STOPPING):
                    end(log, RunStatus.CANCELLED, STOPPED)
                case Run(status=RunStatus.RUNNING, is_served=False):
                    end(log, RunStatus.FAILED, PROCESS_ENDED)
                case Run(status=RunStatus.RUNNING):
                    await Runner(self, log).work()

    async def think_over(self, log: RunLog) -> None:
        """A surface calls this once it has delivered an answer. For most runs there is nothing to do."""
        if is_due(self.records, log.run_id):
            await Runner(self, log).think_over()

    async def rate(self, log: RunLog, rating: int) -> None:
        """1 confirms an answer, -1 rejects it, and 0 takes either back."""
        self.records.runs.rate(log.run_id, rating)
        if (run := self.records.runs.get(log.run_id)).status is RunStatus.COMPLETED and not run.assistant:
            log.emit(AfterthoughtDue())
            await self.think_over(log)

    def delete_chat(self, chat_id: str) -> None:
        """With its results, its files and the record of what it sent. Its sources stay, as do a project's files."""
        with self.records.transaction():
            runs = self.records.runs.of_chat((chat := self.records.chats.get(chat_id)).id)
            if any(run.status in (RunStatus.RUNNING, RunStatus.STOPPING) for run in runs):
                raise Conflict("This chat is still answering. Stop it first.")
            files = self.store.files_of(chat_id)
            self.records.chats.delete(chat_id)
        self.store.remove_unused(files)
        self.kernels.end(chat_id)
        self.browsers.end(chat_id)
        if runs:
            # A memory that cannot be read must not keep a chat from being deleted.
            with suppress(StoreError):
                self.memory(chat.project_id).let_go_of({run.id for run in runs})
        if not chat.project_id:
            workspace_of(self.settings.home, chat).remove()
        for run in runs:
            shutil.rmtree(self.settings.home / "outputs" / run.id, ignore_errors=True)

    def save_project(self, project: Project) -> Project:
        # One that a project already names may be gone for now, such as a broken plugin's.
        named = [name for each in self.records.projects.all() for name in each.toolsets or ()]
        project = checked_project(project, self.settings.home, dict.fromkeys([*self.optional_toolsets, *named]))
        self.records.projects.save(project)
        return project

    @property
    def optional_toolsets(self) -> list[str]:
        return self.toolbox.stock(self.settings).optional

    def export_notebook(self, chat_id: str, folder: Path) -> None:
        catalog = self.catalog([*map(Source.restored, self.records.chats.get(chat_id).scope)])
        export_chat(self.desk(chat_id), self.evidence(catalog, chat_id), folder)

    def delete_project(self, project: Project) -> None:
        """With its chats, its files, its memory and its experiments."""
        for chat in self.records.chats.of_project(project.id):
            self.delete_chat(chat.id)
        self.memory(project.id).clear()
        self.records.projects.delete(project.id)
        Workspace(self.settings.home, project.id).remove()

    def open_question(self, chat_id: str) -> Approval | None:
        active = self.records.runs.active_in(chat_id)
        pending = self.records.approvals.pending(active.id) if active else []
        return next((approval for approval in pending if approval.kind == "question"), None)

    def needs_the_owner(self, approval: Approval) -> bool:
        """Guests answer questions, approve their plans, and allow changes to their files. The rest is the owner's."""
        requests = self.records.events.of_run(approval.run_id, ApprovalRequested)
        is_contained = any(each.approval_id == approval.id and each.stays_in_the_workspace for each in requests)
        is_theirs = approval.kind in ("question", "plan") or (is_contained and self.settings.sandbox.ask != "always")
        return self.is_the_owners or not is_theirs or self.records.runs.get(approval.run_id).is_a_firing

    def redacted(self, text: str) -> str:
        return redacted(text, self.store.secrets)

    def checked_question(self, question: str) -> str:
        if not question.strip():
            raise UsageError("The question is empty.")
        if len(question) > LONGEST_QUESTION:
            raise UsageError(f"The question is longer than {LONGEST_QUESTION:,} characters. Give long text as a file.")
        if any("\ud800" <= char <= "\udfff" for char in question):
            raise UsageError("The question is not valid UTF-8. Check the terminal's encoding.")
        return self.redacted(question)
