"""What goes to a model and what comes back, in no provider's terms. These are stored in the event log."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass
from typing import Any, Self

from pydantic import BaseModel, ConfigDict

from tallyclaw.redaction import redacted
from tallyclaw.settings import Privacy

WITHHELD = "[withheld by the privacy setting]"


class Frozen(BaseModel):
    model_config = ConfigDict(frozen=True, defer_build=True)


class Text(Frozen):
    """Text for a model, with what stands in for it at each stricter privacy level. None means "as above"."""

    full: str
    under_aggregates: str | None = None
    under_schema: str | None = None

    @classmethod
    def plain(cls, text: str) -> Self:
        """Text that holds no cell value."""
        return cls(full=text)

    @classmethod
    def cells(cls, text: str, otherwise: str = WITHHELD) -> Self:
        """Text that may hold cell values."""
        return cls(full=text, under_aggregates=otherwise)

    @classmethod
    def written_at(cls, level: Privacy, text: str) -> Self:
        """What a model wrote is as sensitive as what it was shown."""
        return cls.of({each: text if each.covers(level) else WITHHELD for each in Privacy})

    @classmethod
    def of(cls, texts: dict[Privacy, str]) -> Self:
        full, aggregates, schema = texts[Privacy.RESULTS], texts[Privacy.AGGREGATES], texts[Privacy.SCHEMA]
        return cls(
            full=full,
            under_aggregates=None if aggregates == full else aggregates,
            under_schema=None if schema == aggregates else schema,
        )

    @classmethod
    def join(cls, parts: Iterable["Text | str"], separator: str = "\n") -> Self:
        """A bare string is taken as plain. A part that is empty at some level is left out there."""
        texts = [cls.plain(part) if isinstance(part, str) else part for part in parts]
        return cls.of({level: separator.join(filter(None, (text.at(level) for text in texts))) for level in Privacy})

    def without(self, secrets: Collection[str]) -> "Text":
        return Text.of({level: redacted(self.at(level), secrets) for level in Privacy})

    def at(self, level: Privacy) -> str:
        if level is Privacy.SCHEMA and self.under_schema is not None:
            return self.under_schema
        if level is not Privacy.RESULTS and self.under_aggregates is not None:
            return self.under_aggregates
        return self.full


class UserMessage(Frozen):
    text: Text
    from_code: bool = False
    """It stands in the user's place, but the user did not write it."""


class ToolCall(Frozen):
    id: str
    name: str
    arguments: dict[str, Any] | str
    """A string is what the model sent when that was no JSON object."""


class Reply(Frozen):
    text: str = ""
    calls: tuple[ToolCall, ...] = ()
    saw: Privacy = Privacy.RESULTS
    """The most that its author was shown. A model that may see less gets neither its text nor its arguments."""
    cut_short: bool = False
    """It ended at the limit on output tokens."""
    provider_state: dict[str, Any] | None = None
    """What the same model needs back with this reply, such as signed reasoning."""


class ToolReply(Frozen):
    call_id: str
    name: str
    text: Text
    failed: bool = False


Message = UserMessage | Reply | ToolReply


@dataclass(frozen=True)
class ToolSpec:
    name: str
    description: str
    parameters: dict[str, Any]


@dataclass(frozen=True)
class Request:
    instructions: Text
    messages: tuple[Message, ...]
    tools: tuple[ToolSpec, ...] = ()
    grammar: str | None = None
    """GBNF. It may hold cell values, so only the embedded model gets it; others reply freely."""
    max_tokens: int | None = None
    temperature: float | None = None
    draft: bool = True
    """Whether the reply streams to the user as the draft of an answer."""
