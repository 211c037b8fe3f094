"""What a run carries: the models, tools and hooks that it began with, and the services that its tools look up."""

from collections.abc import Mapping, Sequence
from contextvars import ContextVar
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, TypeVar

from tallyclaw.agent.events import CallStarted
from tallyclaw.agent.tools import Tool, Toolset
from tallyclaw.agent.transcript import SPOKEN, Transcript
from tallyclaw.models.protocol import Model
from tallyclaw.settings import Settings
from tallyclaw.store.chats import Modes
from tallyclaw.store.events import Emit, Event
from tallyclaw.store.home import Records

T = TypeVar("T")

LONGEST_TOOL_REPLY = 4000
"""In tokens."""

CALL_ID: ContextVar[str] = ContextVar("call_id")


@dataclass(frozen=True)
class RunLog:
    """Events are stored before anyone sees them."""

    records: Records
    run_id: str
    listener: Emit | None = None

    def emit(self, event: Event) -> None:
        """Logs the event, unless it may happen only once and has happened."""
        if self.records.events.append(self.run_id, event) and self.listener:
            self.listener(event)

    def events(self, *kinds: type[Any]) -> list[Any]:
        return self.records.events.of_run(self.run_id, *kinds)

    def earlier(self, chat_id: str, *kinds: type[Any]) -> list[Any]:
        """Of the turns that this one follows on."""
        return self.records.events.of_chat(chat_id, *kinds, but_not_of=self.run_id)

    def key_of(self, call_id: str) -> str:
        """What no other call of the run goes by."""
        return call_id


@dataclass
class RunContext:
    chat_id: str
    log: RunLog
    settings: Settings
    model: Model
    toolsets: Sequence[Toolset]
    services: Mapping[type, object] = field(default_factory=dict)
    approves_workspace: bool = False
    is_unattended: bool = False
    """An autopilot started it, so nobody sees what it does, and nobody answers a question."""
    modes: Modes = field(default_factory=Modes)
    utility_model: Model | None = None
    recalled_words: list[str] = field(default_factory=list)
    """What the user asked to have remembered, and this run was told."""
    window_cap: int | None = None
    """Set when the model turns out to have a smaller window than we believed."""

    @cached_property
    def tools(self) -> dict[str, Tool]:
        return {name: tool for toolset in self.toolsets for name, tool in toolset.tools.items()}

    @property
    def call_id(self) -> str:
        """Of the call that the asking tool is answering."""
        return CALL_ID.get()

    @property
    def utility(self) -> Model:
        """For chores, such as a summary."""
        return self.utility_model or self.model

    @cached_property
    def _earlier(self) -> list[Event]:
        return self.log.earlier(self.chat_id, *SPOKEN)

    @cached_property
    def earlier_calls(self) -> list[CallStarted]:
        return self.log.earlier(self.chat_id, CallStarted)

    def transcript(self) -> Transcript:
        return Transcript.of([*self._earlier, *self.log.events(*SPOKEN)])

    def emit(self, event: Event) -> None:
        self.log.emit(event)

    def service(self, kind: type[T]) -> T:
        service = self.services[kind]
        assert isinstance(service, kind)
        return service

    async def after(self, stage: T) -> T:
        for toolset in self.toolsets:
            for kind, hook in toolset.hooks:
                if type(stage) is kind and not getattr(stage, "send_back", None):
                    await hook(self, stage)
        return stage

    async def window(self) -> int:
        return self.window_cap or (await self.model.traits()).window

    async def room(self) -> int:
        """The tokens that one tool reply, or one part of the prompt, may take."""
        return min(await self.window() // 5, LONGEST_TOOL_REPLY)
