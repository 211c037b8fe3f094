"""What a tool says of the files that it changed, and when it asks first."""

from contextlib import suppress
from pathlib import PurePosixPath
from typing import Any

from tallyclaw.agent.context import RunContext
from tallyclaw.agent.tools import Effect
from tallyclaw.data.events import FileSaved
from tallyclaw.data.outputs import handed_over, new_output
from tallyclaw.errors import TallyclawError
from tallyclaw.models.messages import Text
from tallyclaw.workspace.folders import Workspace
from tallyclaw.workspace.history import LARGEST_KEPT, Touched

MOST_NAMED = 10


async def changes_files(run: RunContext, _arguments: dict[str, Any]) -> Effect:
    return "own" if run.settings.sandbox.ask == "never" else "workspace"


def described(touched: Touched) -> Text:
    """Code may name a file after a cell."""
    lines = [
        f"{verb} {', '.join(paths[:MOST_NAMED])}{f' and {len(paths) - MOST_NAMED} more' * (len(paths) > MOST_NAMED)}."
        for verb, paths in (("Wrote", touched.written), ("Deleted", touched.deleted))
        if paths
    ]
    return Text.cells(" ".join(lines), "Files were changed." * bool(lines))


def copies_for_the_user(run: RunContext, touched: Touched) -> tuple[FileSaved, ...]:
    """The answer keeps its files as they were, whatever becomes of the workspace."""
    saved = []
    for path in map(PurePosixPath, touched.written if len(touched.written) <= MOST_NAMED else ()):
        with suppress(TallyclawError):
            content = run.service(Workspace).files.content(str(path), LARGEST_KEPT)
            suffix = path.suffix if path.suffix[1:].isalnum() and len(path.suffix) < 12 else ""
            (copy := new_output(run, path.name, suffix)).write_bytes(content)
            saved.append(handed_over(copy))
    return tuple(saved)
