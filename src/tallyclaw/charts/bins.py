"""Counting numbers into bins of a round width."""

import math
from collections import Counter
from collections.abc import Sequence
from decimal import Decimal
from typing import NamedTuple

from tallyclaw.charts.fields import Number


class Bin(NamedTuple):
    start: Decimal
    end: Decimal
    """Not included."""
    rows: int


def count_in_bins(values: Sequence[Number]) -> list[Bin]:
    # In decimals, since in floats 0.3 falls short of the bin that starts at 3 * 0.1.
    tally = {Decimal(str(value)): rows for value, rows in Counter(values).items()}
    wanted = min(30, max(5, 2 * round(len(values) ** (1 / 3)) + 2))
    width = _round_up((max(tally) - min(tally)) / wanted)
    if all(value == int(value) for value in tally):
        width = max(width, Decimal(1))
    counts: Counter[int] = Counter()
    for value, rows in tally.items():
        counts[math.floor(value / width)] += rows
    return [Bin(n * width, (n + 1) * width, counts[n]) for n in range(min(counts), max(counts) + 1)]


def _round_up(width: Decimal) -> Decimal:
    if not width:
        return Decimal(1)
    power = Decimal(1).scaleb(width.adjusted())
    return next(step * power for step in (1, 2, 5, 10) if step * power >= width)
