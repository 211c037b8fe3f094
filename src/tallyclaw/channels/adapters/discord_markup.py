"""Discord's Markdown, written so that it shows every character of the text."""

import re
from itertools import groupby

from tallyclaw.channels.text import Block, Part, Style

GAP = "\u200b"
"""A space of no width, for where a backslash does not work."""

_MARKS: dict[Style, str] = {"italic": "*", "bold": "**", "strike": "~~"}
_SPECIAL = re.compile(
    r"""(?P<address> https?://[^\s<>*~`|\\]*[^\s<>*~`|\\.,:;!?"')\]] )
    | [\\*_~`|<\[] | @(?=everyone|here) | :(?=//|[\w+-]+:)""",
    re.VERBOSE,
)
_LINE_START = re.compile(r"^[ \t*~]*(?=[>#+-])|^[ \t*~]*\d+(?=\.\s)", re.MULTILINE)


def as_markdown(part: Part) -> str:
    return _kept_whole("\n\n".join(_code(block.text) if block.is_code else _prose(block) for block in part))


def _kept_whole(text: str) -> str:
    """Discord trims a message."""
    return GAP * text[:1].isspace() + text + GAP * text[-1:].isspace()


def _code(text: str) -> str:
    text = re.sub(r"(?<=`)(?=`)|\A(?=\n|\Z)|(?<=\n)\Z", GAP, text)
    return f"```\n{text}\n```"


def _prose(block: Block) -> str:
    written = ""
    for styles, spans in groupby((span for span in block.spans if span.text), key=lambda span: set(span.styles)):
        run = _run("".join(span.text for span in spans), styles)
        # Side by side, the marks of two runs would be read as one.
        written += GAP * (written.endswith(("*", "~", "`")) and run.startswith(("*", "~", "`"))) + run
    return _LINE_START.sub(r"\g<0>\\", written)


def _run(text: str, styles: set[Style]) -> str:
    """Line by line, with the marks inside any spaces, where alone they count."""
    return re.sub(r"\S(?:.*\S)?", lambda line: _styled(line[0], styles), text)


def _styled(line: str, styles: set[Style]) -> str:
    if "code" in styles:
        return f"``{line.replace('`', f'{GAP}`{GAP}')}``" if "`" in line else f"`{line}`"
    # A backslash would become part of an address, so that goes in angle brackets.
    line = _SPECIAL.sub(lambda found: f"<{found[0]}>" if found["address"] else f"\\{found[0]}", line)
    if styles:  # what stands between marks is read as a line of its own
        line = _LINE_START.sub(r"\g<0>\\", line)
    if "strike" in styles:
        line = line.replace("~", f"~{GAP}")
    for style, mark in _MARKS.items():
        if style in styles:
            line = f"{mark}{line}{mark}"
    return line
