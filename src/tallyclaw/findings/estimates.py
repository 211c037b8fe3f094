"""Estimates with their errors, by Student's t. It is all the statistics that validation needs, so SciPy is not."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

Numbers = np.ndarray[Any, Any]
"""Or truth values, which choose among rows."""

ALPHA = 0.05
FEWEST = 3


@dataclass(frozen=True)
class Estimate:
    value: float
    error: float
    freedom: float
    effect: float = 0
    """Cohen's d for a difference, and r for a slope."""

    @property
    def p(self) -> float:
        return p_of(self.value / self.error, self.freedom) if self.error else float(self.value == 0)

    @property
    def interval(self) -> tuple[float, float]:
        low, high = 1.9, 13.0
        while high - low > 1e-4:
            middle = (low + high) / 2
            low, high = (middle, high) if p_of(middle, self.freedom) > ALPHA else (low, middle)
        return self.value - high * self.error, self.value + high * self.error


def p_of(t: float, freedom: float) -> float:
    """Two-sided. With t as the tangent of an angle, the density is a power of its cosine."""
    if freedom > 5000:
        return math.erfc(abs(t) / math.sqrt(2))
    angles = np.linspace(math.atan(abs(t) / math.sqrt(freedom)), math.pi / 2, 4000)
    whole = math.sqrt(math.pi) / 2 * math.exp(math.lgamma(freedom / 2) - math.lgamma((freedom + 1) / 2))
    return min(float(np.trapezoid(np.cos(angles) ** max(freedom - 1, 0), angles)) / whole, 1)


def mean_of(values: Numbers) -> Estimate | None:
    if len(values) < FEWEST:
        return None
    return Estimate(float(values.mean()), float(values.std(ddof=1)) / math.sqrt(len(values)), len(values) - 1)


def difference_of(values: Numbers, is_first: Numbers) -> Estimate | None:
    """Welch's, of the rows that are marked with 1 less the others."""
    one, other = mean_of(values[is_first == 1]), mean_of(values[is_first == 0])
    if not (one and other):
        return None
    variance, gap = one.error**2 + other.error**2, one.value - other.value
    spread = math.sqrt(
        sum(each.error**2 * (each.freedom + 1) * each.freedom for each in (one, other)) / (len(values) - 2)
    )
    freedom = variance**2 / sum(each.error**4 / each.freedom for each in (one, other)) if variance else len(values) - 2
    return Estimate(
        gap, math.sqrt(variance), freedom, gap / spread if spread else math.copysign(math.inf, gap) if gap else 0
    )


def slope_of(values: Numbers, along: Numbers) -> Estimate | None:
    if len(values) <= FEWEST or not (values.std() and along.std()):
        return None
    r, scale, freedom = float(np.corrcoef(values, along)[0, 1]), float(values.std() / along.std()), len(values) - 2
    return Estimate(r * scale, scale * math.sqrt(max(1 - r * r, 0) / freedom), freedom, r)


def pooled(estimates: Sequence[Estimate]) -> Estimate:
    """What holds within the parts, each weighed by its rows."""
    total = sum(each.freedom for each in estimates)
    error = math.sqrt(sum((each.error * each.freedom / total) ** 2 for each in estimates))
    return Estimate(sum(each.value * each.freedom for each in estimates) / total, error, total)
