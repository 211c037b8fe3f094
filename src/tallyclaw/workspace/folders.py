"""Where workspaces are: one for each project, and one for each chat that is in none."""

import hashlib
import tempfile
from pathlib import Path

from tallyclaw.store.chats import Chat
from tallyclaw.workspace.files import Files
from tallyclaw.workspace.history import History

WORKSPACES = "workspaces"


class Workspace:
    """Code sees only `files`. What is beside them, such as their history, is out of its reach."""

    def __init__(self, home: Path, name: str) -> None:
        self.folder = home.resolve() / WORKSPACES / name
        self.files = Files(self.folder / "files")
        self.history = History(self.files, self.folder / "history")

    def remove(self) -> None:
        if self.folder.exists():
            # This removes even folders that code has made unreadable, and follows no link.
            with tempfile.TemporaryDirectory(prefix=".unfinished-", dir=self.folder.parent) as leaving:
                self.folder.rename(Path(leaving, "workspace"))


def workspace_of(home: Path, chat: Chat) -> Workspace:
    # A chat's id is its client's choice, and could be anything.
    return Workspace(home, chat.project_id or f"chat_{hashlib.sha256(chat.id.encode()).hexdigest()[:24]}")
