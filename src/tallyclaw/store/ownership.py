"""Keeps the home to its owner. It holds keys, and code that is run."""

import os
import shlex
import stat
import tempfile
from pathlib import Path

from tallyclaw.errors import StoreError
from tallyclaw.store.files import explained_write, private_folder

MODES_PROTECT_FILES = os.name != "nt"
_OF_OTHERS = stat.S_IRWXG | stat.S_IRWXO
_OURS = {
    *(
        "settings.toml",
        ".env",
        "metrics.yaml",
        "token",
        "passwords.json",
        "mcp-servers.json",
        "lost+found",
        ".DS_Store",
    ),
    *("memory", "skills", "agents", "teams", "tools", "indexes", "datasets", "files", "outputs", "workspaces"),
    *("frames", "demo", "kaggle", "runtimes", "uploads", "logs", "backups", "locks", "scratch"),
}


def take_possession(home: Path, database_file: str) -> str:
    """Makes it owner-only, or refuses it. One that is in use keeps opening, and what is wrong with it is returned."""
    is_in_use = os.path.exists(home / database_file)  # noqa: PTH110 (false, too, where it may not be looked for)
    advice = f"Set TALLYCLAW_HOME to the folder itself, {os.path.realpath(home)}."
    link = f"{home} is a symbolic link, which Tallyclaw's home may not be. {advice}" * home.is_symlink()
    if link and not is_in_use:
        raise StoreError(link)
    if home.exists() and not home.is_dir():
        raise StoreError(f"{home} is a file, so it cannot be Tallyclaw's home. Set TALLYCLAW_HOME to a folder.")
    with explained_write(private_folder(home)):
        return (_closed_to_others(home, database_file, is_in_use=is_in_use) if MODES_PROTECT_FILES else "") or link


def _closed_to_others(home: Path, database_file: str, *, is_in_use: bool) -> str:
    status = home.stat()
    is_mine, is_anyones = status.st_uid == os.geteuid(), status.st_mode & stat.S_IWOTH
    if is_mine and not status.st_mode & _OF_OTHERS:
        return ""
    if os.access(home, os.W_OK) and not _keeps_modes(home):
        return f"The disk that holds {home} keeps no file modes. Move the home to one that does."
    if is_mine and (is_in_use or not is_anyones) and _holds_only_ours(home, database_file):
        home.chmod(stat.S_IRWXU)
        return ""
    if is_mine and not is_anyones and _is_out_of_reach(home):
        return ""
    fault = f"{home} {'is shared with other users' if is_mine else 'belongs to another user'}"
    mend = "Move what is Tallyclaw's to a folder of your own, and set TALLYCLAW_HOME to that."
    # A folder such as /tmp must never be made private.
    if is_mine and not status.st_mode & stat.S_ISVTX:
        mend = f"Run `chmod 700 {shlex.quote(str(home))}`{', or set TALLYCLAW_HOME to a new folder' * (not is_in_use)}."
    elif not is_in_use:
        mend = f"Set TALLYCLAW_HOME to a new folder, such as {home / 'tallyclaw'}."
    exposure = f"{fault}, and Tallyclaw's home must be yours alone. {mend}"
    # Anyone could put a tool there, and it would be run.
    if is_anyones or not is_in_use:
        raise StoreError(exposure)
    return exposure


def _holds_only_ours(home: Path, database_file: str) -> bool:
    """Otherwise it may be shared on purpose, and its mode is not ours to change."""
    return all(path.name in _OURS or path.name.startswith((database_file, ".unfinished-")) for path in home.iterdir())


def _is_out_of_reach(home: Path) -> bool:
    return any(not folder.stat().st_mode & (stat.S_IXGRP | stat.S_IXOTH) for folder in home.resolve().parents)


def _keeps_modes(home: Path) -> bool:
    """FAT does not, nor do some network shares and containers' mounts."""
    with tempfile.NamedTemporaryFile(prefix=".unfinished-", dir=home) as probe:
        return not os.fstat(probe.fileno()).st_mode & _OF_OTHERS
