"""Chats."""

import asyncio
from pathlib import Path
from typing import Annotated, Literal

from ag_ui import core as ui
from fastapi import APIRouter, Query, Request
from pydantic import Field

from tallyclaw.data.events import FileSaved
from tallyclaw.demo.scenarios import SCENARIOS
from tallyclaw.errors import NotFound
from tallyclaw.evidence.record import results_of
from tallyclaw.server.questions import put_question
from tallyclaw.server.services import Given, Input, Services, View, while_wanted
from tallyclaw.server.translation import messages_of
from tallyclaw.server.views import DatasetSummary, ResultView, RunSummary
from tallyclaw.sources.finding import Source
from tallyclaw.store.database import new_id
from tallyclaw.store.projects import Project
from tallyclaw.store.runs import RunStatus
from tallyclaw.threads import in_thread
from tallyclaw.wishes import Wishes

STOPPING_SECONDS = 5

router = APIRouter(tags=["sessions"])
DatasetIds = Annotated[list[str], Field(max_length=1000)]
Name = Annotated[str, Field(max_length=100)]


class SessionSummary(View):
    id: str
    title: str
    updated_at: float
    project_id: str | None
    activity: Literal["idle", "working", "waiting", "held"]


class Sessions(View):
    sessions: list[SessionSummary]


class ModesView(View):
    plan: bool
    auto: bool
    agent: str | None
    team: str | None
    agents: list[str] | None


class ModesChange(Input):
    """What is left out stays as it is."""

    plan: bool = False
    """Nothing runs until a plan is approved."""
    auto: bool = False
    """It carries on by itself, and approves its own plans."""
    agent: Name | None = None
    """The named agent that answers."""
    team: Name | None = None
    """The team that answers."""
    agents: Annotated[list[Name], Field(max_length=1000)] | None = None
    """Those that it may hand work to. null allows all."""


class Session(View):
    id: str
    title: str
    is_held: bool
    project_id: str | None
    modes: ModesView
    datasets: list[DatasetSummary]
    """All that it may see."""
    runs: list[RunSummary]
    """In the order in which they began, then those that wait in line."""
    messages: list[ui.Message]


class SessionChange(Input):
    title: Annotated[str, Field(pattern=r"\S", max_length=1000)] | None = None
    is_held: bool | None = None
    modes: ModesChange = Field(default_factory=ModesChange)
    datasets: DatasetIds | None = None


class Question(Input):
    text: str
    datasets: DatasetIds | None = None
    """What the chat may see from now on. By default what it saw so far, or what a new chat gets."""
    project: str | None = None
    """For a new chat: the id or the name of its project."""
    effort: Literal["none", "low", "medium", "high"] | None = None
    """How hard the model reasons on this one question."""
    modes: ModesChange = Field(default_factory=ModesChange)
    """For the chat, from now on."""
    attended: bool = False
    """A person is there, so guided mode may ask which of two columns or values they mean."""


class NewSession(Input):
    title: Annotated[str, Field(pattern=r"\S", max_length=1000)]
    datasets: DatasetIds
    project: str | None = None


class Sql(Input):
    sql: Annotated[str, Field(max_length=100_000)]


class Output(View):
    run_id: str
    name: str


class Made(View):
    files: list[Output]
    results: list[ResultView]
    """The latest 50."""


class Demo(View):
    name: str
    about: str
    questions: list[str]


@router.get("/sessions")
def list_sessions(services: Given, search: str = "", limit: Annotated[int, Query(ge=1, le=5000)] = 100) -> Sessions:
    """The latest first. `search` looks in titles, questions and answers."""
    open_runs = services.records.runs.open()
    summaries = []
    for chat in services.records.chats.recent(limit, search):
        states = {run.status for run in open_runs if run.chat_id == chat.id}
        activity = "idle" if not states else "held" if chat.is_held and states == {RunStatus.QUEUED} else "working"
        activity = "waiting" if RunStatus.WAITING_APPROVAL in states else activity
        summaries.append(SessionSummary.model_validate({**vars(chat), "activity": activity}))
    return Sessions(sessions=summaries)


@router.post("/sessions", status_code=201)
def start_session(given: NewSession, services: Given) -> Session:
    """A chat with no question yet, such as one that begins in its notebook."""
    scope, project = _sources(services, given.datasets) or [], _project(services, given.project)
    return get_session(services.app.open_chat(None, given.title, scope, project).id, services)


@router.get("/sessions/{session_id}")
def get_session(session_id: str, services: Given, messages: bool = True) -> Session:
    """With `messages=false` it leaves those out, which is quicker."""
    records = services.records
    chat = records.chats.get(session_id)
    runs = [run for run in records.runs.of_chat(chat.id) if not run.was_dropped]
    return Session(
        id=chat.id,
        title=chat.title,
        is_held=chat.is_held,
        project_id=chat.project_id,
        modes=ModesView.model_validate(chat.modes),
        datasets=[DatasetSummary.of(Source.restored(stored), services.shelf) for stored in chat.scope],
        runs=[*map(RunSummary.model_validate, runs)],
        messages=messages_of(records, runs) if messages else [],
    )


@router.patch("/sessions/{session_id}", status_code=204)
async def change_session(session_id: str, change: SessionChange, services: Given) -> None:
    """While it is held, no question leaves its line."""
    scope = _sources(services, change.datasets)
    services.records.chats.change(
        services.records.chats.get(session_id).id,
        title=change.title and services.app.redacted(change.title),
        scope=None if scope is None else [source.stored() for source in scope],
        is_held=change.is_held,
    )
    services.records.chats.change_modes(session_id, change.modes.model_dump(exclude_unset=True))
    services.supervisor.wake()


@router.delete("/sessions/{session_id}", status_code=204)
async def delete_session(session_id: str, services: Given) -> None:
    """Stops it, and removes it with its results and files."""
    runs = services.records.runs
    for run in runs.open(session_id):
        services.supervisor.stop(run.id)
    for _ in range(STOPPING_SECONDS * 20):
        if not runs.active_in(session_id):
            break
        await asyncio.sleep(0.05)
    await in_thread(services.app.delete_chat, session_id)


@router.post("/sessions/{session_id}/questions", status_code=202)
async def ask(session_id: str, question: Question, services: Given) -> RunSummary:
    """As `/api/agent`, but it replies at once. The chat is made if it is new."""
    scope, project = _sources(services, question.datasets), _project(services, question.project)
    modes = question.modes.model_dump(exclude_unset=True)
    wishes = Wishes(effort=question.effort, modes=modes, modes_for_once={"attended": question.attended})
    run = put_question(services, session_id, question.text, scope=scope, project=project, wishes=wishes)
    return RunSummary.model_validate(run)


@router.post("/sessions/{session_id}/queries", status_code=201)
async def run_sql(session_id: str, given: Sql, services: Given, request: Request) -> ResultView:
    """Runs a query over what the chat may see, with no model. The result becomes one of the chat's."""
    scope = [*map(Source.restored, services.records.chats.get(session_id).scope)]
    return ResultView.of(await while_wanted(request, services.app.sql, given.sql, scope, session_id))


@router.get("/sessions/{session_id}/made")
def list_made(session_id: str, services: Given) -> Made:
    """The files and the results that its runs have made."""
    records = services.records
    saved = records.events.entries_of_chat(records.chats.get(session_id).id, FileSaved)
    files = [
        Output(run_id=each.run_id, name=Path(file.path).name) for each in saved if (file := each.as_one_of(FileSaved))
    ]
    return Made(files=files, results=[*map(ResultView.of, results_of(records, session_id)[-50:])])


@router.get("/demos")
async def list_demos() -> list[Demo]:
    return [Demo(name=name, about=each.about, questions=[*each.questions]) for name, each in SCENARIOS.items()]


@router.post("/demos/{name}", status_code=202)
async def play_demo(name: str, services: Given) -> RunSummary:
    """Starts a chat over made-up tables, with the scenario's questions in its line."""
    if name not in SCENARIOS:
        raise NotFound(f"There is no such demo. They are {', '.join(SCENARIOS)}.")
    paths = await in_thread(SCENARIOS[name].write, services.app.settings.home / "demo")
    scope = [Source(str(path)) for path in paths]
    chat = services.app.open_chat(new_id("chat"), SCENARIOS[name].about, scope)
    runs = [put_question(services, chat.id, question) for question in SCENARIOS[name].questions]
    return RunSummary.model_validate(runs[0])


def _project(services: Services, named: str | None) -> Project | None:
    return services.records.projects.get(named) if named else None


def _sources(services: Services, ids: list[str] | None) -> list[Source] | None:
    return None if ids is None else [services.shelf.get(each) for each in dict.fromkeys(ids)]
