"""Which segments account for a figure's change. It is subtraction, and claims no cause."""

from collections.abc import Mapping
from dataclasses import dataclass
from itertools import accumulate
from math import fsum

from tallyclaw.autopilots.news import Segment

Parts = dict[str, float]
"""What each segment gives to a figure."""

MOST_NAMED = 3
ENOUGH = 0.9
"""Of all movement, up or down. Once the segments named have so much, the others are "the rest"."""
_NOISE = 1e-12


@dataclass(frozen=True)
class Account:
    by: str
    segments: tuple[Segment, ...]
    rest: float


def add_up_to(parts: Parts, figure: float, rounding: float) -> bool:
    return abs(fsum(parts.values()) - figure) <= rounding + fsum(map(abs, parts.values())) * 1e-10


def account_for(change: float, before: Mapping[str, Parts], after: Mapping[str, Parts]) -> Account | None:
    """Both are by column. The one is chosen in which a few segments moved most beyond their size.

    The segments and the rest always add up to the change.
    """
    accounts = [found for by in after if by in before and (found := _by_one(by, change, before[by], after[by]))]
    return max(accounts, key=lambda each: each[0])[1] if accounts else None


def _by_one(by: str, change: float, before: Parts, after: Parts) -> tuple[float, Account] | None:
    labels = sorted({*before, *after})
    size = fsum(map(abs, before.values()))
    noise = max(size, fsum(map(abs, after.values()))) * _NOISE
    changes = {label: after.get(label, 0) - before.get(label, 0) for label in labels}
    moved = sorted((label for label in labels if abs(changes[label]) > noise), key=lambda label: -abs(changes[label]))
    if len(labels) < 2 or not moved:
        return None
    gross = fsum(abs(changes[label]) for label in moved)
    shares = [*accumulate(abs(changes[label]) / gross for label in moved[:MOST_NAMED])]
    named = moved[: next((count for count, share in enumerate(shares, 1) if share >= ENOUGH), MOST_NAMED)]
    sizes = accumulate(abs(before.get(label, 0)) / (size or 1) for label in named)
    surprise = max(share - of_before for share, of_before in zip(shares, sizes, strict=False))
    segments = tuple(Segment(label=label, change=_tidy(changes[label], noise)) for label in named)
    return round(surprise, 9), Account(by, segments, _tidy(change - fsum(each.change for each in segments), noise))


def _tidy(difference: float, noise: float) -> float:
    """Without the digits that only subtracting floats gave it."""
    rounded = (round(difference, places) for places in range(16))
    return next((each for each in rounded if abs(each - difference) <= noise / 100), difference) + 0.0
