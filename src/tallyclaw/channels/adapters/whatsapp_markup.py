"""WhatsApp's markup, which has no escape, and shows a marker as it is wherever it cannot take effect."""

import re
from unicodedata import category

from tallyclaw.channels.text import Block, Part, Span, length, plain

_MARKERS = {"bold": "*", "italic": "_", "strike": "~", "code": "`"}
_JOINER, _HAIR_SPACE = "\u2060", "\u200a"
_MIGHT_OPEN = re.compile(r"[*~`](?!\s)|(?<![A-Za-z0-9])_(?!\s)")
"""An underscore inside a name opens nothing, and is left alone so that the name can be copied."""
_LIST_OR_QUOTE = re.compile(r"^(?= *[-*>] )", re.MULTILINE)


def as_markup(part: Part) -> str:
    return "\n\n".join(_code(block.text) if block.is_code else _prose(block) for block in part)


def most_length(part: Part) -> int:
    """No less than the markup's length, which itself may shrink as text is added."""
    text = plain(part)
    styles = sum(len(span.styles) * (span.text.count("\n") + 1) for block in part for span in block.spans)
    markers = styles + sum(map(text.count, _MARKERS.values())) + 3 * sum(block.is_code for block in part)
    return length(text) + 2 * markers + len(_LIST_OR_QUOTE.findall(text))


def _code(text: str) -> str:
    return f"```{text.replace('`', f'{_JOINER}`{_JOINER}')}```" if text.strip() else text


def _prose(block: Block) -> str:
    text, written, end = block.text, "", 0
    for span in block.spans:
        # A style ends with its line, and cannot begin or end with a space.
        for piece in re.findall(r"\S(?:[^\n]*\S)?|\s+", span.text):
            end += len(piece)
            stands_apart = piece.strip() and _is_gap(written[-1:]) and _is_gap(text[end : end + 1])
            written += _styled(piece, span) if stands_apart else _inert(piece)
    return _LIST_OR_QUOTE.sub(_JOINER, written)


def _styled(text: str, span: Span) -> str:
    if "code" in span.styles and "`" not in text:
        return f"`{text}`"
    if text[-1] in _MARKERS.values():
        return _inert(text)
    markers = "".join(_MARKERS[style] for style in span.styles if _MARKERS[style] not in text)
    return markers + _inert(text) + markers[::-1]


def _inert(text: str) -> str:
    """A marker that a space follows opens nothing, however thin the space."""
    return _MIGHT_OPEN.sub(rf"{_JOINER}\g<0>{_HAIR_SPACE}", text)


def _is_gap(character: str) -> bool:
    return not character.strip() or (category(character)[0] == "P" and character not in _MARKERS.values())
