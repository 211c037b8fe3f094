"""What a reader should look at before trusting a skill. It points; the reader decides."""

import base64
import binascii
import re
from bisect import bisect_right
from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import PurePosixPath
from typing import Literal

from tallyclaw.skills.packs.addresses import addresses
from tallyclaw.skills.packs.characters import as_read, look_alikes, revealed, spelled_by, unseen
from tallyclaw.skills.packs.instructions import orders
from tallyclaw.wording import counted, quoted

Kind = Literal["invisible", "look-alike", "instruction", "address", "unreadable"]

MOST_OF_A_KIND = 10
"""In one file. The rest are counted, so that a flood of one kind cannot bury another."""
MOST_SCANNED = 2_000_000
"""Characters of one skill."""
_BASE64 = re.compile(r"[A-Za-z0-9+/]{32,}={0,2}")
_ONLY_LOOKED_AT = {".png", ".jpg", ".jpeg", ".gif", ".webp", ".ico", ".ttf", ".otf", ".woff", ".woff2"}


@dataclass(frozen=True)
class Flag:
    kind: Kind
    file: str
    line: int
    """0 for the file as a whole."""
    reason: str
    is_warning: bool = True
    """Otherwise it is only worth knowing."""


def scan(files: Mapping[str, bytes]) -> list[Flag]:
    """Warnings first. A host is noted once, where it is first named."""
    flags: list[Flag] = []
    hosts: set[str] = set()
    room = MOST_SCANNED
    for path in in_reading_order(files):
        flags += _in_name(path)
        if (text := text_in(files[path])) is None:
            is_warning = PurePosixPath(path).suffix.lower() not in _ONLY_LOOKED_AT
            flags.append(
                Flag("unreadable", path, 0, "It is not UTF-8 text, so it is neither scanned nor shown", is_warning)
            )
        elif len(text) > room:
            reason = f"It is not scanned: the scan reads {MOST_SCANNED:,} characters of a skill"
            flags.append(Flag("unreadable", path, 0, reason))
        else:
            room -= len(text)
            flags += _thinned([*_in_text(path, text, hosts)])
    return sorted(flags, key=lambda flag: not flag.is_warning)


def in_reading_order(files: Mapping[str, bytes]) -> list[str]:
    return sorted(files, key=lambda path: (path != "SKILL.md", path.count("/"), path))


def text_in(content: bytes) -> str | None:
    """None for a picture or the like. A stray byte must not turn a script into something that nobody is shown."""
    text = content.decode("utf-8-sig", errors="replace").replace("\r\n", "\n")
    return None if "\0" in text and "\ufffd" in text else text


def _in_name(path: str) -> Iterator[Flag]:
    for word in look_alikes(path):
        yield Flag("look-alike", path, 0, f"In the file's name, {_passing(word)}")


def _in_text(path: str, text: str, hosts: set[str]) -> Iterator[Flag]:
    yield from _in_characters(path, text)
    yield from _in_meaning(path, text, hosts)
    for number, line in enumerate(text.split("\n"), 1):
        for decoded in filter(None, map(_decoded, _BASE64.findall(line))):
            for flag in _in_meaning(path, decoded, hosts):
                yield Flag(flag.kind, path, number, f"{flag.reason} (in Base64: {quoted(revealed(decoded), 120)})")


def _in_characters(path: str, text: str) -> Iterator[Flag]:
    for number, line in enumerate(text.split("\n"), 1):
        if hidden := "".join(found[0] for found in unseen(line)):
            message = spelled_by(hidden)
            what = f"which spell {quoted(message, 200)}" if message else f"from U+{ord(hidden[0]):04X}"
            yield Flag("invisible", path, number, f"{counted(len(hidden), 'invisible character')}, {what}")
        for word in look_alikes(line):
            yield Flag("look-alike", path, number, _passing(word))


def _in_meaning(path: str, text: str, hosts: set[str]) -> Iterator[Flag]:
    read = as_read(text)
    line_at = _Lines(read)
    for place, reason in orders(read):
        yield Flag("instruction", path, line_at(place), reason)
    # As it is written, for a name that passes for another, and as it is read, for one that is broken up or hidden.
    for version in dict.fromkeys((text, read)):
        line_at = _Lines(version)
        for address in addresses(version):
            if address.danger or address.host not in hosts:
                reason = address.danger or f"It names {address.host}"
                yield Flag("address", path, line_at(address.place), revealed(reason), bool(address.danger))
            hosts.add(address.host)


class _Lines:
    def __init__(self, text: str) -> None:
        self._starts = [0, *(found.end() for found in re.finditer("\n", text))]

    def __call__(self, place: int) -> int:
        return bisect_right(self._starts, place)


def _passing(word: str) -> str:
    odd = next(each for each in word if not each.isascii())
    return f"{quoted(word)} passes for {quoted(as_read(word))}, and has U+{ord(odd):04X} in it"


def _decoded(word: str) -> str | None:
    try:
        return base64.b64decode(f"{word}==").decode()
    except (binascii.Error, UnicodeDecodeError):
        return None


def _thinned(flags: list[Flag]) -> Iterator[Flag]:
    counts: Counter[tuple[Kind, bool]] = Counter()
    for flag in sorted(dict.fromkeys(flags), key=lambda flag: flag.line):
        counts[flag.kind, flag.is_warning] += 1
        if counts[flag.kind, flag.is_warning] <= MOST_OF_A_KIND:
            yield flag
    for (kind, is_warning), count in counts.items():
        if count > MOST_OF_A_KIND:
            yield Flag(kind, flags[0].file, 0, f"And {count - MOST_OF_A_KIND:,} more of this kind", is_warning)
