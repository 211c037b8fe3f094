"""The owner's memory, and the model of them."""

from collections.abc import Sequence
from contextlib import suppress
from typing import Annotated, Literal

from fastapi import APIRouter, Query

from tallyclaw.errors import ModelError
from tallyclaw.memory.archiving import archive_chat
from tallyclaw.memory.entries import Entry, Kind
from tallyclaw.memory.listing import listed
from tallyclaw.memory.recollection import Recollection
from tallyclaw.memory.statements import kind_of
from tallyclaw.server.services import Given, Input, Services, View

router = APIRouter(tags=["memory"])
MOST_HITS = 20


class MemoryView(View):
    id: str
    """It changes with the text."""
    kind: Kind
    text: str
    topic: str
    project_id: str | None
    date: str
    chat_id: str | None
    times: int
    doubt: str
    """Why a finding may no longer hold."""


class Memories(View):
    memories: list[MemoryView]
    place: str
    """Where the three files are."""


class MemoryChange(Input):
    text: str


class NewMemory(MemoryChange):
    kind: Literal["preference", "persona", "instruction", "user", "knowledge", "dataset"] | None = None
    """Told from its wording, if it is not given."""


class PortraitView(View):
    version: int
    at: float
    reason: str
    style: Literal["brief", "thorough", ""]
    expertise: Literal["expert", "newcomer", ""]
    corrections: list[str]


class Portraits(View):
    is_on: bool
    versions: list[PortraitView]


class Reversion(Input):
    version: int


@router.get("/memory")
def list_memory(
    services: Given, project: str | None = None, words: Annotated[str, Query(max_length=1000)] = ""
) -> Memories:
    """With `words`, the best matches, old chats among them. A project's come with the general ones."""
    memory = _memory(services, project)
    if not words.strip():
        entries = memory.entries()
    else:
        with suppress(ModelError):
            memory.fetch_model()
        entries = [hit.entry for hit in memory.search_widely(words)[:MOST_HITS]]
    return Memories(memories=_views(entries, services), place=memory.store.place(memory.project_id))


@router.post("/memory", status_code=201)
def add_memory(given: NewMemory, services: Given, project: str | None = None) -> MemoryView:
    entry = _memory(services, project).add(Kind(given.kind) if given.kind else kind_of(given.text), given.text)
    return _views([entry], services)[0]


@router.delete("/memory", status_code=204)
def clear_memory(services: Given, project: str | None = None) -> None:
    """A project's own, or else the general one. Its chats stay, but are no longer searched."""
    _memory(services, project).clear()


@router.put("/memory/{memory_id}")
def change_memory(memory_id: str, given: MemoryChange, services: Given, project: str | None = None) -> MemoryView:
    return _views([_memory(services, project).edit(memory_id, given.text)], services)[0]


@router.delete("/memory/{memory_id}", status_code=204)
def forget_memory(memory_id: str, services: Given, project: str | None = None) -> None:
    memory = _memory(services, project)
    memory.forget([memory.entry(memory_id)])


@router.post("/sessions/{session_id}/archive", status_code=204)
def archive_session(session_id: str, services: Given) -> None:
    """Its messages so far leave its requests. Memory still finds them."""
    archive_chat(services.records, session_id)


@router.get("/user-model")
def get_user_model(services: Given) -> Portraits:
    """The model of you, with its versions."""
    memory = services.app.memory()
    versions = [PortraitView.model_validate(each.summary) for each in memory.portraits.versions()]
    return Portraits(is_on=memory.settings.user_model, versions=versions)


@router.post("/user-model/revert", status_code=204)
def revert_user_model(given: Reversion, services: Given) -> None:
    services.app.memory().portraits.revert(given.version)


def _memory(services: Services, project: str | None) -> Recollection:
    return services.app.memory(services.records.projects.get(project).id if project else None)


def _views(entries: Sequence[Entry], services: Services) -> list[MemoryView]:
    return [*map(MemoryView.model_validate, listed(entries, services.records, services.app.library))]
