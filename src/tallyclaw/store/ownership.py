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
    """Makes it owner-only, or refuses it. One that is in use is let through if it can be, and this then says why it
    is not owner-only."""
    if home.is_symlink():
        raise StoreError(
            f"{home} is a symbolic link, so it cannot be Tallyclaw's home. "
            f"Set TALLYCLAW_HOME to the folder itself, {os.path.realpath(home)}."
        )
    if home.exists() and not home.is_dir():
        raise StoreError(f"{home} is a file, so it cannot be Tallyclaw's home. Set TALLYCLAW_HOME to a folder.")
    with explained_write(private_folder(home)):
        if not MODES_PROTECT_FILES:
            return ""
        status = home.stat()
        is_mine = status.st_uid == os.geteuid()
        if is_mine and not status.st_mode & _OF_OTHERS:
            return ""
        if os.access(home, os.W_OK) and not _keeps_modes(home):
            return f"The disk that holds {home} keeps no file modes. Move the home to one that does."
        is_in_use, is_anyones = (home / database_file).exists(), status.st_mode & stat.S_IWOTH
        if is_mine and (is_in_use or not is_anyones) and _holds_only_ours(home, database_file):
            home.chmod(stat.S_IRWXU)
            return ""
    if is_mine and not is_anyones and _is_out_of_reach(home):
        return ""
    fault, command = ("is shared with other users", "chmod 700") if is_mine else ("is another user's", "chown -R $USER")
    fault = f"{home} {fault}, and Tallyclaw's home must be yours alone."
    if is_in_use and not is_anyones:
        return f"{fault} Run `{command} {shlex.quote(str(home))}`."
    # A folder such as /tmp must never be made private, so that is not advised.
    if is_mine and not status.st_mode & stat.S_ISVTX:
        raise StoreError(f"{fault} Run `{command} {shlex.quote(str(home))}`, or set TALLYCLAW_HOME to a new folder.")
    raise StoreError(f"{fault} Set TALLYCLAW_HOME to a folder of your own{', and move it there' * is_in_use}.")


def _holds_only_ours(home: Path, database_file: str) -> bool:
    """Otherwise it may be shared on purpose, and its mode is not ours to change."""
    return all(path.name in _OURS or path.name.startswith((database_file, ".unfinished-")) for path in home.iterdir())


def _is_out_of_reach(home: Path) -> bool:
    return any(not folder.stat().st_mode & (stat.S_IXGRP | stat.S_IXOTH) for folder in home.resolve().parents)


def _keeps_modes(home: Path) -> bool:
    """FAT does not, nor do some network shares and containers' mounts."""
    with tempfile.NamedTemporaryFile(prefix=".unfinished-", dir=home) as probe:
        return not os.fstat(probe.fileno()).st_mode & _OF_OTHERS
