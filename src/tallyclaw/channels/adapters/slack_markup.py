"""Slack's rich text, in which no character means anything, and the markup in which its messages arrive."""

import re
from collections.abc import Sequence
from itertools import groupby
from typing import Any
from xml.sax.saxutils import escape, unescape

from tallyclaw.channels.protocol import Button
from tallyclaw.channels.text import Block, Part, Span, plain

Json = dict[str, Any]
NOTIFICATION_LENGTH = 300


def as_blocks(part: Part, buttons: Sequence[Button] = ()) -> list[Json]:
    elements: list[Json] = []
    for is_code, run in groupby((block for block in part if block.text), key=lambda block: block.is_code):
        alike = list(run)
        elements += map(_preformatted, alike) if is_code else [_section(alike)]
    blocks: list[Json] = [{"type": "rich_text", "elements": elements}]
    if buttons:
        blocks.append({"type": "actions", "elements": [_button(*each) for each in enumerate(buttons)]})
    return blocks


def as_notification(part: Part) -> str:
    """What a phone shows beside the blocks. Slack looks for mentions in it too."""
    return escape(plain(part).strip()[:NOTIFICATION_LENGTH])


def as_typed(text: str) -> str:
    return unescape(re.sub(r"<([^<>|]+)(?:\|([^<>]*))?>", _reference, text))


def _reference(found: re.Match[str]) -> str:
    target, label = found[1], found[2]
    if target[0] == "#":
        return f"#{label or target[1:]}"
    if target[0] in "@!":
        return label or f"@{target[1:]}"
    # Slack makes a link of whatever looks like an address, even of orders.total.
    return (label if target.endswith(label) else f"{label} ({target})") if label else target


def _section(paragraphs: list[Block]) -> Json:
    """One for them all, since Slack leaves no blank line between two sections."""
    spans = [span for block in paragraphs for span in (Span(text="\n\n"), *block.spans) if span.text]
    return {"type": "rich_text_section", "elements": [*map(_text, spans[1:])]}


def _preformatted(block: Block) -> Json:
    return {"type": "rich_text_preformatted", "elements": [_text(Span(text=block.text))]}


def _text(span: Span) -> Json:
    return {"type": "text", "text": span.text, **({"style": dict.fromkeys(span.styles, True)} if span.styles else {})}


def _button(index: int, button: Button) -> Json:
    label = {"type": "plain_text", "text": button.label, "emoji": False}
    return {"type": "button", "action_id": f"choice-{index}", "text": label, "value": button.value}
