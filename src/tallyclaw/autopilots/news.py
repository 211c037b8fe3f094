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
    by: str = ""
    """The column whose values the segments are."""
    rest: float = 0
    """What the segments that are not listed come to."""
    is_spread: bool = False
    """It was broken down, and no segment stands out."""
    unit: Literal["", "%"] = ""
    since: float | None = None
    """When it was `before`."""


class Trouble(Part):
    """It is told whatever the condition."""

    kind: Literal["missing", "stale", "shape", "failed"]
    text: str


class News(Part):
    headline: str
    moves: tuple[Move, ...] = ()
    troubles: tuple[Trouble, ...] = ()
    notes: tuple[str, ...] = ()
    lines: tuple[str, ...] = ()
    """The message under the headline, as plain text: all of the above."""
    is_told: bool = True
    """False if its condition held it back."""


class DeliveryReceipt(Part):
    """Of one delivery. One to the console stays unread until its owner has looked."""

    kind: Literal["console", "channel", "folder"]
    where: str = ""
    """The channel's name, or the file that was written."""
    failure: str = ""
