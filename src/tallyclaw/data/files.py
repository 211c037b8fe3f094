"""The files that a tool may open: those that a chat was given or has made, never a path of a model's."""

from collections.abc import Collection
from contextlib import suppress
from pathlib import Path

from tallyclaw.agent.context import RunContext
from tallyclaw.data.events import FileSaved
from tallyclaw.errors import SourceError, UsageError
from tallyclaw.query.tables import suggest
from tallyclaw.sources.finding import Source, find_files, table_name


def given_files(run: RunContext) -> list[Path]:
    """The latest last."""
    found: list[Path] = []
    for stored in run.log.records.runs.get(run.log.run_id).scope:
        with suppress(SourceError):
            found += find_files(Source.restored(stored))
    uploads = run.settings.home / "uploads"
    return sorted(found, key=lambda path: path.stat().st_mtime if path.is_relative_to(uploads) else 0)


def made_files(run: RunContext) -> list[Path]:
    """The latest last."""
    saved = (Path(each.path) for each in run.log.records.events.of_chat(run.chat_id, FileSaved))
    return [path for path in saved if path.is_file()]


def file_named(run: RunContext, name: str, suffixes: Collection[str]) -> Path:
    """By its own name or its table's. Of two with one name it is the latest; with no name, the only one."""
    files = [path for path in (*given_files(run), *made_files(run)) if path.suffix.lower() in suffixes]
    if not files:
        raise UsageError(f"This chat has no {' or '.join(suffixes)} file.")
    names = [*dict.fromkeys(path.name for path in files)]
    wanted = table_name(Path(name).name or (names[0] if len(names) == 1 else ""))
    for path in reversed(files):
        if wanted in (table_name(path.name), table_name(path.stem)):
            return path
    raise UsageError(f'This chat has no file "{name}". {suggest(name, names, noun="files")}')
