"""The folders that autopilots deliver to, and the names of the files there."""

import hashlib
import re
from collections.abc import Sequence
from datetime import datetime
from fnmatch import fnmatch
from os import W_OK, X_OK, access
from pathlib import Path

from tallyclaw.app import App
from tallyclaw.autopilots.definition import Definition, ToFolder
from tallyclaw.errors import UsageError
from tallyclaw.sources.finding import Source
from tallyclaw.sources.formats import is_data_name

LONGEST_STEM = 120
"""In bytes, which is what a file system counts."""
_DELIVERED = re.compile(r".*-\d{4}-\d\d-\d\d-\d{4}-autopilot-[0-9a-f]{6}\.\w+")


def file_name(name: str, firing_id: str, at: datetime, file_format: str) -> str:
    """It sorts by time, is the same each time that a firing is delivered, and is never another firing's."""
    stem = re.sub(r"[\W_]+", "-", name.lower()).encode()[:LONGEST_STEM].decode(errors="ignore").strip("-") or "news"
    return f"{stem}-{at:%Y-%m-%d-%H%M}-autopilot-{hashlib.sha256(firing_id.encode()).hexdigest()[:6]}.{file_format}"


def is_a_delivery(path: Path) -> bool:
    return _DELIVERED.fullmatch(path.name) is not None


def check_folders(app: App, definition: Definition, sources: Sequence[Source]) -> None:
    for to in (each for each in definition.deliveries if isinstance(each, ToFolder)):
        folder = checked_folder(app, to)
        would_be = folder / file_name(definition.name, "", datetime(2000, 1, 1), to.format)
        if source := next((each for each in sources if _would_read(each, would_be)), None):
            raise UsageError(
                f"A .{to.format} file in {folder} would be read as data of {source.location}. Choose another folder."
            )


def checked_folder(app: App, to: ToFolder) -> Path:
    """It need not be there yet, but its parent must: a drive that is not mounted is not made up for."""
    if not app.is_the_owners:
        raise UsageError("Only the owner's autopilots can deliver to a folder.")
    try:
        if not (path := Path(to.path).expanduser()).is_absolute():
            raise UsageError(f'Give the whole path of the folder "{to.path[:200]}".')
        folder = path.resolve()
        nearest = folder if folder.exists() else folder.parent
        if not nearest.is_dir():
            raise UsageError(f"{nearest} is not a folder." if nearest.exists() else f"There is no folder {nearest}.")
    except (OSError, ValueError, RuntimeError) as error:
        raise UsageError(f"{to.path[:200]!r} cannot be a folder: {getattr(error, 'strerror', error)}.") from error
    if folder.is_relative_to(app.settings.home.resolve()):
        raise UsageError(f"{folder} is inside Tallyclaw's home. Choose a folder of your own.")
    if not access(nearest, W_OK | X_OK):
        raise UsageError(f"{nearest} cannot be written to.")
    return folder


def _would_read(source: Source, path: Path) -> bool:
    if source.is_live:
        return False
    if (location := Path(source.location).resolve()).is_dir():
        return is_data_name(path.name) and path.is_relative_to(location)
    pattern = str(location)
    # To `fnmatch`, a star also matches across folders, as only two do in a glob.
    matches = fnmatch(str(path), pattern.replace("**/", "*")) if "**" in pattern else path.match(pattern)
    return matches and (is_data_name(path.name) or location.suffix == path.suffix)
