"""The one output boundary. Whatever the cockpit stores, streams or shows has passed it."""

import json
import math
import re
from collections.abc import Collection, Iterator, Mapping
from functools import lru_cache, reduce
from itertools import islice
from typing import Any, TypeVar
from urllib.parse import quote

from pydantic import BaseModel

from tallyclaw.cockpit.spotting import NAMING, Holds, held_under, looks_random, secrets_in
from tallyclaw.redaction import SHORTEST_SECRET, redacted

LEVELS, ITEMS, VALUES, CHARACTERS = 8, 50, 1_000, 10_000
HIDDEN, CUT = "[redacted]", "…"
LONGEST_KEY = 200
_MARGIN = 4_000
"""How far past the cut a secret is looked for, so that one which straddles it is still told by its end."""
_REMEMBERED = 400
"""A picture repeats its short texts at every look."""
_NAMING = [spelt(key) for key in NAMING for spelt in (str.lower, str.title, str.upper)]
_COLOURS = re.compile(r"(?:\x1b|(?<!\\)\\++u001b)\[[0-9;]*+[mK]")
_ELLIPSIS = re.compile(r"(…|\.\.\.)")
_UNSTORABLE = re.compile("[\0\ud800-\udfff]")

M = TypeVar("M", bound=BaseModel)


class Boundary:
    def __init__(self, secrets: Collection[str]) -> None:
        """`secrets` are those that we know, such as `Store.secrets`. They may grow."""
        self._secrets = secrets
        self._spelt: tuple[int, list[str]] = (0, [])
        self._remembered = lru_cache(16_384)(self._text)

    def text(self, text: str, longest: int = CHARACTERS) -> str:
        return (self._remembered if len(text) <= _REMEMBERED else self._text)(text, longest, len(self._secrets))

    def value(self, value: Any, characters: int = VALUES * CHARACTERS) -> Any:
        """As plain JSON. `characters` is for all of its texts together."""
        return _Walk(self, characters).through(value, 1, "nothing")

    def shown(self, model: M) -> M:
        """Every text and every free-form field of one of our own types. Its lists are ours, and stay whole."""
        fields = vars(model).items()
        changed = {name: clean for name, field in fields if field and (clean := self._field(field)) != field}
        return model.model_copy(update=changed) if changed else model

    def _text(self, text: str, longest: int, _secrets_known: int) -> str:
        known = self._spellings()
        text = redacted(_COLOURS.sub("", text), known)[: longest + _MARGIN]
        return _hidden(reduce(_without_a_part_of, known, text), longest)

    def _field(self, field: Any) -> Any:
        if isinstance(field, str):
            return self.text(field)
        if isinstance(field, float):
            return field if math.isfinite(field) else 0.0
        if isinstance(field, BaseModel):
            return self.shown(field)
        if isinstance(field, tuple):
            return tuple(map(self._field, field))
        return self.value(field)

    def _spellings(self) -> list[str]:
        """As JSON and URLs write them too. The longest come first, since one may begin with another."""
        if self._spelt[0] != len(secrets := [*self._secrets]):
            long = (each for each in map(str.strip, secrets) if len(each) >= SHORTEST_SECRET)
            ways = {way for each in long for way in (each, json.dumps(each)[1:-1], quote(each, "", errors="replace"))}
            self._spelt = len(secrets), sorted(ways, key=len, reverse=True)
        return self._spelt[1]


class _Walk:
    def __init__(self, boundary: Boundary, characters: int) -> None:
        self._boundary = boundary
        self._values, self._characters = VALUES, characters

    def through(self, value: Any, level: int, holds: Holds) -> Any:
        self._values -= 1
        if value is None or isinstance(value, bool):
            return value
        if holds == "secret":
            return HIDDEN if value != "" else ""
        if isinstance(value, int | float):
            return self._number(value)
        if isinstance(value, BaseModel):
            value = dict(value)
        if not isinstance(value, Mapping | list | tuple):
            text = str(value)
            is_secret = holds == "counts" or (holds == "maybe" and looks_random(text))
            return HIDDEN if is_secret else self._text(text, CHARACTERS)
        if level > LEVELS:
            return CUT
        within: Holds = "counts" if holds == "counts" else "nothing"
        if isinstance(value, Mapping):
            return self._mapping(value, level, within)
        return self._list(value, level, within)

    def _mapping(self, mapping: Mapping[Any, Any], level: int, within: Holds) -> dict[str, Any]:
        kept: dict[str, Any] = {}
        names_a_secret = any(_names_a_secret(mapping.get(key)) for key in _NAMING)
        for key in self._as_many_as_fit(mapping):
            holds = "secret" if names_a_secret and str(key).lower() == "value" else held_under(str(key))
            holds = within if holds == "nothing" else holds
            name = self._text(str(key), LONGEST_KEY)
            kept[f"{name} {len(kept)}" if name in kept else name] = self.through(mapping[key], level + 1, holds)
        return kept | {CUT: self._rest(len(mapping) - len(kept))} if len(kept) < len(mapping) else kept

    def _list(self, items: Collection[Any], level: int, within: Holds) -> list[Any]:
        kept, before = [], None
        for item in self._as_many_as_fit(items):
            # As in ["--token", "..."] and ["Authorization", "..."].
            is_named = _names_a_secret(before) and (len(items) == 2 or str(before).startswith("-"))
            kept.append(self.through(item, level + 1, "secret" if is_named else within))
            before = item
        return [*kept, f"{CUT} {self._rest(len(items) - len(kept))}"] if len(kept) < len(items) else kept

    def _as_many_as_fit(self, items: Collection[Any]) -> Iterator[Any]:
        """Room is left for saying what was cut, at every level."""
        for item in islice(items, ITEMS - (len(items) > ITEMS)):
            if self._values <= LEVELS or self._characters <= 0:
                return
            yield item

    def _rest(self, count: int) -> str:
        self._values -= 1
        return f"{count:,} more"

    def _text(self, text: str, longest: int) -> str:
        text = self._boundary.text(text, max(1, min(longest, self._characters)))
        self._characters -= len(text)
        return text

    def _number(self, number: float) -> float | str | None:
        if not abs(number) < 1e308:
            return None
        is_secret = abs(number) >= 10 ** (SHORTEST_SECRET - 1) and self._boundary.text(str(number)) != str(number)
        return HIDDEN if is_secret else number


def _names_a_secret(name: object) -> bool:
    return isinstance(name, str) and " " not in name and "=" not in name and held_under(name) == "secret"


def _without_a_part_of(text: str, secret: str) -> str:
    """A gateway shortens its titles and summaries before we see them, and may do so in the middle of a secret."""
    if (head := secret[:SHORTEST_SECRET]) not in text:
        return text
    *pieces, last = _ELLIPSIS.split(text)
    for index, piece in enumerate(pieces):
        if (at := piece.find(head, -len(secret))) >= 0 and secret.startswith(piece[at:]):
            pieces[index] = piece[:at] + HIDDEN
    return "".join([*pieces, last])


def _hidden(text: str, longest: int) -> str:
    """Nothing from past the cut moves up into view: the secrets there were not all seen whole."""
    pieces, at = [], 0
    for start, end in secrets_in(text):
        if at <= start < longest:
            pieces += [text[at:start], HIDDEN]
        if start < longest:
            at = max(at, end)
    clean = _UNSTORABLE.sub("\ufffd", "".join([*pieces, text[at:longest]]))
    return clean[: longest - 1] + CUT if max(len(text), len(clean)) > longest else clean
