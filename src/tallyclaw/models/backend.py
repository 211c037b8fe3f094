"""What the exit needs of one model."""

from dataclasses import dataclass
from typing import Protocol

from tallyclaw.errors import ModelError
from tallyclaw.models.events import TokensUsed
from tallyclaw.models.messages import Reply, Request
from tallyclaw.models.protocol import Traits


class Transient(ModelError):
    """The same request may work in a moment."""

    def __init__(self, message: str, *, wait: float | None = None) -> None:
        super().__init__(message)
        self.wait = wait


@dataclass(frozen=True)
class Completion:
    reply: Reply
    used: TokensUsed


class Backend(Protocol):
    async def traits(self) -> Traits: ...

    async def complete(self, request: Request) -> Completion:
        """One attempt, at a request that is already rendered for this model."""

    async def close(self) -> None: ...
