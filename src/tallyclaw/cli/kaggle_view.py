"""Kaggle in a terminal. Its calls are made in the main thread, where Ctrl-C ends even one that hangs."""

import asyncio
from collections.abc import Callable
from contextlib import AbstractContextManager
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Any

import typer

from tallyclaw.app import App
from tallyclaw.cli import screen
from tallyclaw.cli.grids import show_rows
from tallyclaw.cli.opening import can_ask
from tallyclaw.cli.steps import Steps
from tallyclaw.errors import UsageError
from tallyclaw.integrations.kaggle.account import signed_in
from tallyclaw.integrations.kaggle.downloads import download
from tallyclaw.integrations.kaggle.entries import set_aside
from tallyclaw.integrations.kaggle.references import competition_in, reference_in
from tallyclaw.query.tables import Column, how_read
from tallyclaw.settings import load_settings
from tallyclaw.store.files import private_folder
from tallyclaw.threads import in_thread
from tallyclaw.wording import counted

if TYPE_CHECKING:
    from tallyclaw.integrations.kaggle.client import Kaggle, Listing


def show_listing(title: str, question: Callable[["Kaggle"], "Listing"], *, as_json: bool) -> None:
    with _spinner("Asking Kaggle"), signed_in(load_settings()) as kaggle:
        found = question(kaggle)
    if as_json:
        screen.print_json({title: found.rows, "truncated": found.truncated})
        return
    _show(found.rows)
    if found.truncated:
        screen.note(f"These are the first {len(found.rows):,}. --limit gives more.")


def show_details(name: str, *, as_json: bool) -> None:
    with _spinner("Asking Kaggle"), signed_in(load_settings()) as kaggle:
        details = kaggle.details(competition_in(name))
    if as_json:
        screen.print_json(details)
        return
    files, truncated = details.pop("files"), details.pop("truncated")
    screen.out().print(screen.plain(details.pop("title"), "bold"))
    for key, value in details.items():
        if value not in (None, ""):
            shown = ("yes" if value else "no") if isinstance(value, bool) else " ".join(str(value).split())
            screen.out().print(screen.plain(f"{key.replace('_', ' '):<18}", "dim"), screen.plain(shown), soft_wrap=True)
    screen.out().print()
    if files is None:
        screen.note("Kaggle shows its files once you have accepted its rules.")
    else:
        _show(files)
    if truncated:
        screen.note("It has more files.")


def show_download(app: App, name: str, *, as_json: bool) -> None:
    with (steps := Steps()).shown():
        fetched = asyncio.run(in_thread(download, reference_in(name), app.settings, app.library, steps))
    source, notes = fetched.source, [*fetched.notes, *how_read(fetched.tables)]
    tables = [{"name": table.name, "row_count": table.row_count} for table in fetched.tables]
    if as_json:
        screen.print_json({"name": source.dataset, "folder": source.location, "tables": tables, "notes": notes})
        return
    _show(tables)
    for note in (*notes, f"{source.dataset} now stands for {source.location}"):
        screen.note(note)


def submit_if_approved(name: str, file: Path, message: str, *, as_json: bool) -> None:
    competition, settings = competition_in(name), load_settings()
    if not can_ask():
        raise UsageError("Nothing was sent. A submission needs your approval, so run this at a terminal.")
    with (
        signed_in(settings) as kaggle,
        file.open("rb") as content,
        set_aside(content, file.name, private_folder(settings.home)) as entry,
    ):
        screen.note(f"{file}: {counted(entry.size, 'byte')}, SHA-256 {entry.sha256}")
        if not typer.confirm(f"Submit it to {competition}", err=True):
            raise UsageError("Nothing was sent.")
        with _spinner("Uploading"):
            receipt = kaggle.submit(competition, entry.copy, message)
    if as_json:
        screen.print_json(asdict(receipt) | {"sha256": entry.sha256})
    else:
        screen.out().print(screen.plain(receipt.message), soft_wrap=True)
        screen.note(f"Its score will be in: tallyclaw kaggle submissions {competition.slug}")


def _spinner(label: str) -> AbstractContextManager[object]:
    return screen.err().status(screen.plain(label, "dim"))


def _show(rows: list[dict[str, Any]]) -> None:
    if not rows:
        screen.note("Kaggle lists none.")
        return
    filled = [key for key in rows[0] if any(row[key] not in (None, "") for row in rows)]
    columns = [Column(key, "BIGINT" if type(rows[0][key]) is int else "VARCHAR") for key in filled]
    cells = [[row[key] for key in filled] for row in rows]
    show_rows(columns, cells, len(rows), wraps_last=not columns[-1].is_numeric)
