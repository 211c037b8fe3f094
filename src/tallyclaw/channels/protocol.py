"""What an adapter does. Storing, pairing, splitting, pacing and trying again are not among it."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import ClassVar, Protocol

from pydantic import BaseModel, ConfigDict

from tallyclaw.channels.text import Part
from tallyclaw.errors import NotFound, TallyclawError


class Refused(TallyclawError):
    """The platform said no, and would again: a wrong token, a user who blocked the bot, a file that is too large."""


class Unreachable(TallyclawError):
    """It may work later."""


class RateLimited(Unreachable):
    def __init__(self, seconds: float) -> None:
        super().__init__(f"The platform asks for a pause of {seconds:g} s.")
        self.seconds = seconds


class Stored(BaseModel):
    model_config = ConfigDict(frozen=True)


class Place(Stored):
    room: str
    thread: str = ""
    """Each thread of a room is a chat of its own."""
    is_group: bool = False
    reply_to: str = ""
    """The message that is being answered, for platforms that quote in place of threading."""


class Attachment(Stored):
    name: str
    handle: str
    """Whatever `download` needs, even after a restart."""
    size: int | None = None


class Incoming(Stored):
    id: str
    """The same if the platform delivers it again."""
    place: Place
    sender: str
    sender_name: str = ""
    room_name: str = ""
    text: str = ""
    """As it was typed, less the mention of the bot. For a press of a button, the button's value."""
    attachments: tuple[Attachment, ...] = ()
    """With those of the message that it replies to, unless that is the bot's."""


class Button(Stored):
    label: str
    value: str
    """At most 64 ASCII characters."""


@dataclass(frozen=True)
class Account:
    name: str
    link: str = ""
    """Opens a chat with the bot. `{code}` stands for an invitation, where the platform can pass one on."""


@dataclass(frozen=True)
class Limits:
    text: int
    """As `Adapter.size` counts."""
    picture: int
    """In bytes, like the next two. A larger picture goes as a file."""
    file: int
    download: int
    buttons: int = 0
    """More choices than this are answered by number."""
    button_label: int = 0
    text_with_buttons: int | None = None
    edits: bool = True
    takes_zips: bool = True
    pause: float = 1
    """Seconds between two messages to one room."""
    pause_in_group: float = 1
    per_second: float = 25
    """To all rooms together."""


class Inbox(Protocol):
    cursor: str
    """Stored for the adapter, if its platform wants to be told where it had got to."""

    def accept(self, message: Incoming) -> None:
        """Once this returns, the message is stored and may be acknowledged. A second delivery is ignored."""


@dataclass(frozen=True)
class Webhook:
    method: str
    query: Mapping[str, str]
    headers: Mapping[str, str]
    """With names in lower case."""
    body: bytes


class Adapter(ABC):
    """Made from the settings. Every failure of a platform is a `Refused` or an `Unreachable` that names the cause."""

    limits: ClassVar[Limits]

    @abstractmethod
    def size(self, part: Part) -> int:
        """What the platform's limit would count of it, or more."""

    @abstractmethod
    async def connect(self) -> Account:
        """Tries the keys, and takes no message: a test of the connection calls only this and `close`."""

    @abstractmethod
    async def listen(self, inbox: Inbox) -> None:
        """Until it is cancelled or fails. In a group, only what mentions the bot or replies to it is accepted."""

    @abstractmethod
    async def download(self, attachment: Attachment, path: Path) -> None: ...

    @abstractmethod
    async def send(self, place: Place, part: Part, buttons: Sequence[Button], key: str) -> str:
        """Gives the message's id. `key` is the same at each try, for platforms that can drop a repeat."""

    @abstractmethod
    async def send_file(self, place: Place, path: Path, key: str, *, as_picture: bool) -> None: ...

    async def edit(self, place: Place, message_id: str, part: Part) -> None:
        raise Refused("Messages cannot be edited here.")

    async def answer_webhook(self, request: Webhook, inbox: Inbox) -> str:
        """The body of the reply. Raises `Refused` for a request that the platform did not sign."""
        raise NotFound("This chat app has no webhook.")

    @abstractmethod
    async def close(self) -> None: ...
