"""Changes to a text: by line numbers, or by a unified diff. Each keeps the text's own line endings."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from tallyclaw.errors import UsageError

_HUNK = re.compile(r"@@(?: -(\d+)(?:,(\d+))? \+\d+(?:,(\d+))? @@)?")


@dataclass
class Hunk:
    start: int | None
    """The line at which it expects to stand. Models miscount, so it only settles between places that match."""
    old: list[str] = field(default_factory=list)
    new: list[str] = field(default_factory=list)
    ends_bare: bool | None = None
    """Whether the new text lacks a last line ending, if the diff says."""


@dataclass
class FilePatch:
    old_path: str | None
    new_path: str | None
    hunks: list[Hunk] = field(default_factory=list)


def lines_of(text: str) -> list[str]:
    """Only a line feed ends a line, unlike in `str.splitlines`."""
    return [line.removesuffix("\r") for line in text.removesuffix("\n").split("\n")] if text else []


def with_lines_replaced(text: str, first: int, last: int, replacement: str) -> str:
    lines = lines_of(text)
    if not 1 <= first <= last + 1 <= len(lines) + 1:
        raise UsageError(f"The file has {len(lines)} lines. To insert before a line, give `last` as `first` - 1.")
    return _joined([*lines[: first - 1], *lines_of(replacement), *lines[last:]], like=text)


def parse_patch(diff: str) -> list[FilePatch]:
    patches: list[FilePatch] = []
    lines, at = lines_of(diff), 0
    while at < len(lines):
        if _is_header(lines, at):
            patches.append(FilePatch(*_paths(lines[at], lines[at + 1])))
            at += 2
        elif patches and (found := _HUNK.match(lines[at])):
            body = [*_body(lines, at + 1, promised=int(found[2] or 1) if found[1] else 0)]
            patches[-1].hunks.append(_hunk(int(found[1]) if found[1] else None, body))
            at += 1 + len(body)
        else:
            at += 1
    if not patches or not all(each.hunks and (each.old_path or each.new_path) for each in patches):
        raise UsageError("That is no unified diff. Each file needs a `--- old` line, a `+++ new` line and `@@` hunks.")
    return patches


def patched(text: str, patch: FilePatch) -> str:
    lines, done, ends_bare = lines_of(text), 0, None
    result: list[str] = []
    for number, hunk in enumerate(patch.hunks, 1):
        size = len(hunk.old)
        places = [at for at in range(done, len(lines) - size + 1) if lines[at : at + size] == hunk.old]
        expected = None if hunk.start is None else hunk.start - bool(size)
        if not places or (len(places) > 1 and expected not in places):
            fault = "matches several places" if places else "does not match"
            raise UsageError(f'Hunk {number} {fault} in "{patch.old_path}". Nothing was changed. Read the file again.')
        place = expected if expected in places else places[0]
        result += [*lines[done:place], *hunk.new]
        done, ends_bare = place + size, hunk.ends_bare
    return _joined([*result, *lines[done:]], like=text, ends_bare=ends_bare)


def _is_header(lines: list[str], at: int) -> bool:
    return [line[:2] for line in lines[at : at + 3]] == ["--", "++", "@@"] and lines[at].startswith("--- ")


def _body(lines: list[str], start: int, promised: int) -> Iterator[str]:
    """A removed line may look like a header, so the count of old lines settles which it is."""
    for at in range(start, len(lines)):
        if lines[at][:1] not in " +-\\" or (_is_header(lines, at) and (promised != 1 or "/" in lines[at][4:6])):
            return
        promised -= lines[at][:1] in " -"
        yield lines[at]


def _hunk(start: int | None, body: list[str]) -> Hunk:
    hunk, last = Hunk(start), ""
    while body and not body[-1]:
        body = body[:-1]
    for line in body:
        if line.startswith("\\"):
            hunk.ends_bare = last != "-"
            continue
        last = line[:1] or " "
        hunk.old += [line[1:]] * (last in " -")
        hunk.new += [line[1:]] * (last in " +")
    return hunk


def _paths(*headers: str) -> tuple[str | None, str | None]:
    old, new = (line[4:].partition("\t")[0].strip().strip('"') for line in headers)
    if old.startswith(("a/", "/dev/null")) and new.startswith(("b/", "/dev/null")):
        old, new = old.removeprefix("a/"), new.removeprefix("b/")
    return None if old == "/dev/null" else old, None if new == "/dev/null" else new


def _joined(lines: list[str], *, like: str, ends_bare: bool | None = None) -> str:
    ending = "\r\n" if "\r\n" in like else "\n"
    is_bare = bool(like) and not like.endswith("\n") if ends_bare is None else ends_bare
    return ending.join(lines) + ending * bool(lines and not is_bare)
