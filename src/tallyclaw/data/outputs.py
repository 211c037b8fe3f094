"""Where a chat's files go."""

import re
from itertools import count
from pathlib import Path

from tallyclaw.agent.context import RunContext
from tallyclaw.data.events import FileSaved
from tallyclaw.store.files import private_folder


def handed_over(path: Path) -> FileSaved:
    path.chmod(0o600)
    return FileSaved(path=str(path))


def new_output(run: RunContext, wanted: str, suffix: str) -> Path:
    """A path of this run's own that no file has yet, whatever name a model asks for."""
    return output_in(run.settings.home / "outputs" / run.log.run_id, wanted, suffix)


def output_in(folder: Path, wanted: str, suffix: str) -> Path:
    private_folder(folder)
    stem = re.sub(r"\W+", "-", wanted.removesuffix(suffix)).strip("-")[:60].lower() or "output"
    paths = (folder / f"{stem}{f'-{number}' * (number > 1)}{suffix}" for number in count(1))
    return next(path for path in paths if not path.exists())
