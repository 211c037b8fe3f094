"""What one firing found, beside the one before it."""

from typing import Literal

from tallyclaw.autopilots.definition import Part


class Segment(Part):
    label: str
    change: float
    """Its part of the figure's change."""


class Move(Part):
    label: str
    before: float | None
    after: float | None
    segments: tuple[Segment, ...] = ()


class Trouble(Part):
    """It is always told, whatever the condition."""

    kind: Literal["missing", "stale", "shape"]
    text: str


class News(Part):
    headline: str
    moves: tuple[Move, ...] = ()
    troubles: tuple[Trouble, ...] = ()
    lines: tuple[str, ...] = ()
    """The message under the headline, as plain text."""
    is_told: bool = True
    """False if its condition held it back."""


class Receipt(Part):
    """Of one delivery. One to the console stays unread until its owner has looked."""

    kind: Literal["console", "channel", "folder"]
    where: str = ""
    """The channel's name, or the file that was written."""
    failure: str = ""
