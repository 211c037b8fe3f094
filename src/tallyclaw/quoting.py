"""Text made safe for where it goes: into SQL or Markdown, or onto a terminal."""

import re

_CONTROLS = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


def quote_name(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


def quote_text(text: str) -> str:
    return "'" + text.replace("'", "''") + "'"


def quote_markdown(text: str, also: str = "") -> str:
    """So that no part of a line is read as a style, a link or a table. `also` is a pattern of more to escape."""
    return _escaped(text, r"[\\`*_<\[\]|~&$]", also)


def without_embeds(markdown: str, also: str = "") -> str:
    """It keeps its styles, but whatever shows it fetches no picture, and runs no HTML, that came from a cell."""
    return _escaped(markdown, r"[<\[\\]", also)


def inert(text: str) -> str:
    """Without the control characters by which a cell could command a terminal, or reorder a line."""
    return _CONTROLS.sub("\ufffd", text.replace("\r\n", "\n"))


def inert_json(document: str) -> str:
    """The same value, with those characters escaped. JSON itself escapes only the first 32."""
    return _CONTROLS.sub(lambda found: f"\\u{ord(found[0]):04x}", document)


def _escaped(text: str, *patterns: str) -> str:
    return re.sub("|".join(filter(None, patterns)), r"\\\g<0>", text)
