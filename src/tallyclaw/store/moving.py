"""Rows hold the paths of files in the home. When the home turns up somewhere else, they follow it."""

import json
from contextlib import suppress
from pathlib import Path

from tallyclaw.store.database import Database
from tallyclaw.store.named_datasets import dataset_id

_HOLD_PATHS = (
    ("chats", "scope"),
    ("runs", "scope"),
    ("named_datasets", "record"),
    ("results", "record"),
    ("cells", "record"),
    ("events", "payload"),
    ("approvals", "arguments"),
    ("projects", "record"),
    ("autopilots", "definition"),
    ("autopilots", "original"),
    ("autopilots", "seen"),
    ("firings", "record"),
    ("letters", "content"),
    ("outbox", "content"),
)
_HOLD_DATASET_IDS = (("members", "shared"), ("invitations", "shared"), ("memos", "value"))
_SOURCES = """
    SELECT json_extract(record, '$.source.location'), json_extract(record, '$.source.name') FROM named_datasets UNION
    SELECT json_extract(value, '$.location'), json_extract(value, '$.name') FROM chats, json_each(scope)
"""


def follow(database: Database, home: Path) -> None:
    """If it has been moved or copied since it was last opened. Another path to the same folder is no move."""
    if _is_at(_last_place(database), home):
        return
    with database.transaction():
        # Read again under the write lock: another process may have got here first.
        move(database, _last_place(database) or str(home), str(home))


def move(database: Database, old_home: str, home: str) -> None:
    database.rows("DELETE FROM whereabouts")
    database.rows("INSERT INTO whereabouts VALUES (?)", json.dumps(home))
    if old_home == home:
        return
    separator = "\\" if "\\" in old_home else "/"
    old, new = old_home + separator, home + separator
    # A dataset's id comes from its path, and a guest must keep what was shared.
    for location, name in database.rows(_SOURCES):
        if location.startswith(old):
            moved = new + location.removeprefix(old)
            _replace(database, _HOLD_DATASET_IDS, dataset_id(location, name), dataset_id(moved, name))
    for only_ascii in (True,) if old.isascii() else (True, False):
        # With its opening quote, so that only a string which begins with it is changed.
        _replace(database, _HOLD_PATHS, *(json.dumps(each, ensure_ascii=only_ascii)[:-1] for each in (old, new)))


def _last_place(database: Database) -> str:
    row = database.row("SELECT home FROM whereabouts")
    return str(json.loads(row[0])) if row else ""


def _is_at(place: str, home: Path) -> bool:
    with suppress(OSError):
        return place == str(home) or (bool(place) and home.samefile(place))
    return False


def _replace(database: Database, columns: tuple[tuple[str, str], ...], old: str, new: str) -> None:
    for table, column in columns:
        database.rows(f"UPDATE {table} SET {column} = replace({column}, ?1, ?2) WHERE instr({column}, ?1)", old, new)
