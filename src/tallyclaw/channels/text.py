"""A message as styled runs of text, which knows no platform's markup."""

from collections.abc import Iterable
from typing import Literal

from pydantic import BaseModel, ConfigDict

Style = Literal["bold", "italic", "strike", "code"]


class Span(BaseModel):
    model_config = ConfigDict(frozen=True)

    text: str
    styles: tuple[Style, ...] = ()


class Block(BaseModel):
    """Lines of prose, or of code. A link is its address in plain text, so that nothing hides where it leads."""

    model_config = ConfigDict(frozen=True)

    spans: tuple[Span, ...]
    is_code: bool = False

    @property
    def text(self) -> str:
        return "".join(span.text for span in self.spans)


Part = tuple[Block, ...]
"""What one message holds. A blank line stands between its blocks."""


def prose(text: str, *styles: Style) -> Block:
    return Block(spans=(Span(text=text, styles=styles),))


def code(text: str) -> Block:
    return Block(spans=(Span(text=text),), is_code=True)


def plain(blocks: Iterable[Block]) -> str:
    return "\n\n".join(block.text for block in blocks)


def length(text: str) -> int:
    """In UTF-16 units, the strictest way in which a platform counts characters."""
    return len(text.encode("utf-16-le", "replace")) // 2
