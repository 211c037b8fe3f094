"""Finding files by name, and lines by what they hold."""

import re
from collections.abc import Iterator
from contextlib import suppress
from fnmatch import fnmatchcase

from tallyclaw.errors import TallyclawError, UsageError
from tallyclaw.threads import checkpoint
from tallyclaw.workspace.editing import lines_of
from tallyclaw.workspace.files import Entry, Files

LONGEST_LINE = 300


def matching(files: Files, glob: str) -> list[Entry]:
    """As in .gitignore: a pattern with no slash matches at any depth, and a folder stands for all that is in it."""
    name = "**" if glob.strip("./") == "" and ".." not in glob else files.name_of(glob)
    pattern = re.sub(r"(\*\*/)+", "**/", name if "/" in name else f"**/{name}").split("/")
    return [entry for entry in files.entries() if _fits(entry.path.split("/"), pattern)]


def grep(files: Files, pattern: str, glob: str, *, ignore_case: bool) -> Iterator[str]:
    """With RE2, which no pattern can keep busy."""
    import pyarrow
    import pyarrow.compute

    def places(lines: list[str]) -> list[int]:
        found = pyarrow.compute.match_substring_regex(pyarrow.array(lines, "string"), pattern, ignore_case=ignore_case)
        return list(pyarrow.compute.indices_nonzero(found).to_pylist())

    try:
        places([""])
    except pyarrow.ArrowInvalid as error:
        raise UsageError(f"{error}. The pattern is read by RE2, which has no look-arounds.") from error
    for entry in matching(files, glob):
        checkpoint()
        with suppress(TallyclawError):
            if lines := lines_of(files.text(entry.path)):
                yield from (f"{entry.path}:{at + 1}: {lines[at][:LONGEST_LINE]}" for at in places(lines))


def _fits(parts: list[str], pattern: list[str]) -> bool:
    reached = {0}
    for wanted in pattern:
        if wanted == "**":
            reached = {*range(min(reached, default=len(parts) + 1), len(parts) + 1)}
        else:
            reached = {at + 1 for at in reached if at < len(parts) and fnmatchcase(parts[at], wanted)}
    return bool(reached)
