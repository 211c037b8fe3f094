"""A message as a person in a chat app sees it."""

from dataclasses import dataclass, field


@dataclass
class Seen:
    text: str = ""
    buttons: list[str] = field(default_factory=list)
    file: tuple[str, bytes] | None = None
    is_picture: bool = False
    edits: int = 0
    thread: str = ""
