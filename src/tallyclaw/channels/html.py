"""The few HTML tags that both Telegram and Matrix show."""

from html import escape

from tallyclaw.channels.text import Block, Part, Span

_TAGS = {"bold": "b", "italic": "i", "strike": "s", "code": "code"}


def as_html(part: Part, line_end: str = "\n") -> str:
    return (line_end * 2).join(_block(block, line_end) for block in part)


def _block(block: Block, line_end: str) -> str:
    if block.is_code:
        return f"<pre>{escape(block.text, quote=False)}</pre>"
    return "".join(map(_span, block.spans)).replace("\n", line_end)


def _span(span: Span) -> str:
    text = escape(span.text, quote=False)
    # Telegram allows no other style on code.
    for style in ["code"] if "code" in span.styles else span.styles:
        text = f"<{_TAGS[style]}>{text}</{_TAGS[style]}>"
    return text
