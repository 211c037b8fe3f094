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
LEAST_SHARE = 0.5
LEAST_SURPRISE = 0.1
"""By how much their share of the movement must pass their share of the figure."""
_NOISE = 1e-12


@dataclass(frozen=True)
class Account:
    """With no segments if none stands out."""

    by: str
    segments: tuple[Segment, ...]
    rest: float


def add_up_to(parts: Parts, figure: float, rounding: float) -> bool:
    return abs(fsum(parts.values()) - figure) <= rounding + fsum(map(abs, parts.values())) * 1e-10


def account_for(change: float, before: Mapping[str, Parts], after: Mapping[str, Parts]) -> Account | None:
    """Both are by column. The one is chosen in which a few segments moved most beyond their size.

    The segments and the rest always add up to the change. None if no column has two segments that can be compared.
    """
    shared = [by for by in after if by in before and len({*before[by], *after[by]}) > 1]
    accounts = [found for by in shared if (found := _by_one(by, change, before[by], after[by]))]
    if not accounts:
        return Account("", (), change) if shared else None
    return max(accounts, key=lambda each: each[0])[1]


def _by_one(by: str, change: float, before: Parts, after: Parts) -> tuple[float, Account] | None:
    """None unless some stand out. The largest three of forty that all fell alike account for nothing."""
    size = fsum(map(abs, before.values()))
    noise = max(size, fsum(map(abs, after.values()))) * _NOISE
    changes = {label: after.get(label, 0) - before.get(label, 0) for label in sorted({*before, *after})}
    moved = sorted((label for label in changes if abs(changes[label]) > noise), key=lambda label: -abs(changes[label]))
    if not moved:
        return None
    gross = fsum(abs(changes[label]) for label in moved)
    shares = [*accumulate(abs(changes[label]) / gross for label in moved[:MOST_NAMED])]
    named = moved[: next((count for count, share in enumerate(shares, 1) if share >= ENOUGH), MOST_NAMED)]
    sizes = accumulate(abs(before.get(label, 0)) / (size or 1) for label in named)
    surprise = max(share - of_before for share, of_before in zip(shares, sizes, strict=False))
    is_alike = len({changes[label] > 0 for label in moved}) == 1 and surprise < LEAST_SURPRISE
    if shares[-1] < LEAST_SHARE or (is_alike and len(moved) > 1):
        return None
    segments = tuple(Segment(label=label, change=_tidy(changes[label], noise)) for label in named)
    return round(surprise, 9), Account(by, segments, _tidy(change - fsum(each.change for each in segments), noise))


def _tidy(difference: float, noise: float) -> float:
    """Without the digits that only subtracting floats gave it."""
    rounded = (round(difference, places) for places in range(16))
    return next((each for each in rounded if abs(each - difference) <= noise / 100), difference) + 0.0
