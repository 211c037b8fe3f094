"""All that a custom tool or a plugin imports from Tallyclaw. See docs/tools.md and docs/plugins.md."""

from abc import ABC, abstractmethod
from collections.abc import AsyncIterator, Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, ClassVar, Literal, Protocol, TypeVar

from tallyclaw.declarations import Declarations, HookStage, Terms
from tallyclaw.errors import TallyclawError

__all__ = ["Channel", "Context", "MemoryStore", "Message", "Plugin", "tool"]

_F = TypeVar("_F", bound=Callable[..., Any])


def __dir__() -> list[str]:
    return __all__


class Context(Protocol):
    """A tool gets one for a parameter of this type, which the model does not see."""

    @property
    def chat_id(self) -> str: ...

    @property
    def guest(self) -> str | None:
        """The id of the guest or the group whose chat it is. None in the owner's."""

    @property
    def options(self) -> Mapping[str, Any]:
        """A plugin's own table in the settings."""

    def query(self, sql: str) -> list[dict[str, Any]]:
        """The rows of one read-only query over the chat's tables. It blocks."""


def tool(
    *,
    effect: Literal["read", "outside"] = "outside",
    approval: bool = True,
    roles: Sequence[str] | None = None,
    guests: bool | Sequence[str] = False,
) -> Callable[[_F], _F]:
    """Says on what terms a function is a tool. The function itself stays as it is.

    `effect` is `read` if it changes nothing, so that a call may be repeated. `roles` names the agents that may use it,
    or None for all. `guests` is True for all guests and groups, or their ids.
    """
    return Terms(effect, approval, roles, guests).mark


@dataclass(frozen=True, kw_only=True)
class Message:
    """One that a person sent to the bot."""

    id: str
    """The same if it is delivered again."""
    room: str
    sender: str
    text: str = ""
    sender_name: str = ""
    is_group: bool = False
    files: Sequence[Path] = ()
    """They are read later, so they must stay where they are."""


class Channel(ABC):
    """A chat app. Tallyclaw does the storing, pairing, splitting and trying again."""

    longest_message: ClassVar[int] = 4000

    def __init__(self, options: Mapping[str, Any]) -> None:
        self.options = options

    async def connect(self) -> None:
        """Tries the keys, and takes no message. A test of the channel calls only this and `close`."""
        return

    @abstractmethod
    def receive(self) -> AsyncIterator[Message]:
        """Yields messages until it is cancelled. By the time it resumes, the last one has been stored."""

    @abstractmethod
    async def send(self, room: str, text: str) -> None: ...

    async def send_file(self, room: str, path: Path) -> None:
        raise TallyclawError("This chat app takes no files.")

    async def close(self) -> None:
        return


class MemoryStore(ABC):
    """Keeps the owner's memory, which is a few pages of Markdown. Its methods may block."""

    def __init__(self, options: Mapping[str, Any]) -> None:
        self.options = options

    @abstractmethod
    def read(self, page: str) -> str:
        """Empty if there is no such page."""

    @abstractmethod
    def write(self, page: str, text: str) -> None:
        """Empty text means that the page is to be forgotten."""

    def search(self, words: str) -> Sequence[str]:
        """Whatever else it holds on this, the best first."""
        return ()


_C = TypeVar("_C", bound=type[Channel])
_M = TypeVar("_M", bound=type[MemoryStore])


class Plugin:
    """What an entry point in the group `tallyclaw` names. Each method is a decorator."""

    def __init__(self, about: str = "") -> None:
        """With `about`, the model sees only that line until it wants the plugin's tools."""
        self._declared = Declarations(about)

    def tool(
        self,
        *,
        effect: Literal["read", "outside"] = "outside",
        approval: bool = True,
        roles: Sequence[str] | None = None,
        guests: bool | Sequence[str] = False,
    ) -> Callable[[_F], _F]:
        """As `tool`."""
        terms = Terms(effect, approval, roles, guests)
        return lambda function: self._declared.add_tool(terms.mark(function))

    def hook(self, stage: HookStage) -> Callable[[_F], _F]:
        """The function takes, by name, what it wants of the stage. It returns text, or None to change nothing."""
        return lambda function: self._declared.add_hook(stage, function)

    def reader(self, *suffixes: str) -> Callable[[_F], _F]:
        """The function takes a path. It returns a table, or a dict of tables by name."""
        return lambda function: self._declared.add_reader(suffixes, function)

    def agent_type(self, function: _F) -> _F:
        """The function takes `task`, and returns the answer. Its docstring says what it is for."""
        self._declared.agent_types.append(function)
        return function

    def routes(self, function: _F) -> _F:
        """The function takes the options, and returns a `fastapi.APIRouter`."""
        self._declared.routes = function
        return function

    def compaction(self, function: _F) -> _F:
        """The function takes the `text` of a chat's old turns, and returns what is to stand for them."""
        self._declared.compaction = function
        return function

    def channel(self, kind: _C) -> _C:
        self._declared.channel = Declarations.whole(kind, Channel)
        return kind

    def memory(self, kind: _M) -> _M:
        self._declared.memory = Declarations.whole(kind, MemoryStore)
        return kind
