"""A home as one zip file, and back. Both are safe while other processes use the home."""

import json
import shutil
import time
import zipfile
import zlib
from contextlib import closing, suppress
from pathlib import Path, PurePosixPath

from tallyclaw.errors import Conflict, StoreError, UsageError
from tallyclaw.skills.folders import make_way_for
from tallyclaw.store.autopilots import pause_all
from tallyclaw.store.database import Database, to_json
from tallyclaw.store.files import explained_write, private_folder, scratch_folder, written_whole
from tallyclaw.store.home import DATABASE_FILE, KEY_FILES, OWNER, Store
from tallyclaw.store.mail import forget_what_was_under_way
from tallyclaw.store.moving import move
from tallyclaw.store.runs import ChatBusy
from tallyclaw.workspace.folders import WORKSPACES

MANIFEST = "backup.json"
_LEFT_OUT = ("backups", "datasets", "indexes", "locks", "logs", "runtimes", "scratch", MANIFEST)
"""Imports, indexes and runtimes are made again, and the rest belongs to a running process."""


def back_up(store: Store, target: Path | None = None, *, with_keys: bool = False) -> Path:
    target = target or private_folder(store.home / "backups") / time.strftime("tallyclaw-%Y%m%d-%H%M%S.zip")
    if target.exists():
        raise UsageError(f"{target} exists already. Choose another name.")
    with (
        written_whole(target, private=True) as draft,
        scratch_folder(store.home) as scratch,
        zipfile.ZipFile(draft, "w", zipfile.ZIP_DEFLATED, compresslevel=1, strict_timestamps=False) as archive,
    ):
        archive.writestr(MANIFEST, to_json({"home": str(store.home), "format": store.version}))
        # The rows go first. Files are written before the rows that name them, so each is there by now.
        store.database.rows("VACUUM INTO ?", str(scratch / DATABASE_FILE))
        archive.write(scratch / DATABASE_FILE, DATABASE_FILE)
        home = store.home.resolve()
        for path in sorted(store.home.rglob("*")):
            name = path.relative_to(store.home).as_posix()
            # Code in a workspace can make a link to any file.
            if (
                path.is_file()
                and path.resolve() == home / name
                and _is_kept(name)
                and (with_keys or name not in KEY_FILES)
            ):
                with suppress(FileNotFoundError):
                    archive.write(path, name)
    return target


def restore(store: Store, backup: Path) -> Path | None:
    """Returns the backup that it first makes of what it replaces, if there was anything."""
    _refuse_if_busy(store)
    with scratch_folder(store.home) as scratch:
        old_home = _unpack(backup, scratch)
        with closing(Database(scratch / DATABASE_FILE)) as restored:
            _settle_in(restored, old_home, str(store.home))
            records, earlier = store.of(OWNER), None
            is_in_use = records.chats.recent(1) or records.named_datasets.all() or records.autopilots.all()
            if is_in_use or (store.home / "settings.toml").exists():
                name = f"before-restore-{time.strftime('%Y%m%d-%H%M%S')}-{scratch.name[-4:]}.zip"
                earlier = back_up(store, private_folder(store.home / "backups") / name, with_keys=True)
            _refuse_if_busy(store)
            make_way_for(scratch, store.home, records.skills)
            for link in [path for path in (store.home / WORKSPACES).rglob("*") if path.is_symlink()]:
                link.unlink()
            for path in [path for path in scratch.rglob("*") if path.is_file()]:
                if _is_kept(name := path.relative_to(scratch).as_posix()):
                    with explained_write(target := store.home / name):
                        path.replace(private_folder(target.parent) / target.name)
            restored.copy_over(store.database)
    return earlier


def _is_kept(name: str) -> bool:
    parts = PurePosixPath(name).parts
    is_unfinished = any(part.startswith(".unfinished-") for part in parts)
    return not (parts[0] in _LEFT_OUT or parts[0].startswith(DATABASE_FILE) or is_unfinished)


def _refuse_if_busy(store: Store) -> None:
    try:
        for runs in (store.of(principal).runs for principal in store.principals_with_open_runs()):
            for run in runs.open():
                with runs.owning(run.id):
                    pass
    except ChatBusy as error:
        raise Conflict("A question is being answered. Wait for it or stop it, and then restore.") from error


def _unpack(backup: Path, folder: Path) -> str:
    """Returns where the home was."""
    try:
        with zipfile.ZipFile(backup) as archive:
            old_home = str(json.loads(archive.read(MANIFEST))["home"])
            archive.getinfo(DATABASE_FILE)
            if sum(each.file_size for each in archive.infolist()) > shutil.disk_usage(folder).free:
                raise StoreError(f"The disk that holds {folder.parent} has no room for what {backup.name} holds.")
            for member in (each for each in archive.infolist() if not each.is_dir()):
                Path(archive.extract(member, folder)).chmod(0o600)
    except (zipfile.BadZipFile, zlib.error, KeyError, ValueError, TypeError, EOFError, RuntimeError) as error:
        raise UsageError(f"{backup} is damaged, or is no backup of Tallyclaw. Nothing was changed.") from error
    except OSError as error:
        raise StoreError(f"Cannot restore {backup}: {error.strerror}. Nothing was changed.") from error
    return old_home


def _settle_in(database: Database, old_home: str, home: str) -> None:
    """Nothing starts by itself: what was under way has probably happened since, and must not happen twice."""
    with database.transaction():
        pause_all(database)
        database.rows("UPDATE runs SET is_served = 0 WHERE status = 'running'")
        database.rows("UPDATE chats SET is_held = 1 WHERE id IN (SELECT chat FROM runs WHERE status = 'queued')")
        forget_what_was_under_way(database)
        move(database, old_home, home)
