"""What the workspace's tools show to people."""

from typing import Literal

from pydantic import BaseModel

from tallyclaw.store.events import Event


class Todo(BaseModel, frozen=True, defer_build=True):
    text: str
    state: Literal["open", "doing", "done"] = "open"


class TodosChanged(Event):
    kind = "todos_changed"
    todos: tuple[Todo, ...]


class Blocked(Event):
    """The agent cannot go on without something from a person."""

    kind = "blocked"
    obstacle: str
    needs: str
