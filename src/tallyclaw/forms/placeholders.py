"""Text with {{placeholders}} in it, filled in and read back."""

import re
from collections.abc import Iterable, Mapping

from tallyclaw.forms.fields import Value

PLACEHOLDER = re.compile(r"\{\{\s*([^{}\s](?:[^{}\n]{0,200}[^{}\s])?)\s*\}\}")
LOST = "\0"
"""Stands for a text that could not be found in a copy."""


def text_for(found: re.Match[str], values: Mapping[str, Value]) -> str:
    """One with no value is left empty, since braces have no place in a finished letter."""
    return values.get(found[1], Value("")).text


def read_back(pairs: Iterable[tuple[str, str]]) -> dict[str, str | None] | None:
    """From pairs of a template's text and a copy's. None for a placeholder that no pair settles, or for a stranger."""
    held: dict[str, str | None] = {}
    pairs = [(template, text) for template, text in pairs if PLACEHOLDER.search(template)]
    misses = 0
    for template, text in pairs:
        pieces = PLACEHOLDER.split(template)
        names, fixed = pieces[1::2], pieces[::2]
        early, late = _between(fixed, text), _between([each[::-1] for each in fixed[::-1]], text[::-1])
        misses += early is None
        for at, name in enumerate(names):
            # "{{first}} {{last}}" can divide "Mary Ann Smith" in two ways.
            is_sure = early and late and early[at] == late[-1 - at][::-1]
            if held.get(name) is None:
                held[name] = PLACEHOLDER.sub("", early[at]) if early and is_sure else None
    return None if misses * 2 > len(pairs) else held


def _between(fixed: list[str], text: str) -> list[str] | None:
    """What lies between the fixed pieces, with each found as early as it can be."""
    first, *middle, last = fixed
    if text == LOST or not (text.startswith(first) and text[len(first) :].endswith(last)):
        return None
    rest, found = text[len(first) : len(text) - len(last)], []
    for piece in middle:
        if (at := rest.find(piece)) < 0:
            return None
        found.append(rest[:at])
        rest = rest[at + len(piece) :]
    return [*found, rest]
