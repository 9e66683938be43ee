"""Means over seeds, how sure they are, and whether two differ by more than luck."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
from scipy.special import bdtr, stdtr, stdtrit

from robotgrid.worlds.world import Floats


def margin(variance: Floats | float, count: int) -> Floats:
    """Half the width of a mean's 95% confidence interval, by Student's t. NaN for one sample."""
    return np.asarray(stdtrit(count - 1, 0.975) * np.sqrt(variance / np.float64(max(count, 1))))


@dataclass
class RunningCurve:
    """The mean and spread of curves over their common length, by Welford's method."""

    count: int = 0
    mean: Floats = field(default_factory=lambda: np.zeros(0))
    squares: Floats = field(default_factory=lambda: np.zeros(0))

    def add(self, curve: Floats) -> None:
        if not self.count:
            self.mean = self.squares = np.zeros(len(curve))
        size = min(len(curve), len(self.mean))
        gap = curve[:size] - self.mean[:size]
        self.count += 1
        self.mean = self.mean[:size] + gap / self.count
        self.squares = self.squares[:size] + gap * (curve[:size] - self.mean)

    @property
    def band(self) -> Floats:
        return margin(self.squares / max(1, self.count - 1), self.count)


def mean_and_margin(values: Sequence[float]) -> tuple[float | None, float | None]:
    if len(values) < 2:
        return (values[0] if values else None), None
    return float(np.mean(values)), float(margin(float(np.var(values, ddof=1)), len(values)))


def is_constant(values: Sequence[float] | Floats) -> bool:
    """Are they all the same, but for rounding?"""
    return len(values) == 0 or bool(np.ptp(values) <= 1e-9 * np.abs(values).max())


def chance_of_luck(first: Sequence[float], second: Sequence[float]) -> float:
    """Welch's two-sided p-value for two means being equal."""
    if min(len(first), len(second)) < 2:
        return 1.0
    gap = abs(float(np.mean(first) - np.mean(second)))
    if gap <= 1e-9 * abs(np.mean(first)):
        return 1.0
    a, b = (float(np.var(values, ddof=1)) / len(values) for values in (first, second))
    if math.sqrt(a + b) <= 1e-9 * gap:  # no spread at all: only the count of seeds is evidence
        return 2 / math.comb(min(len(first), 50) + min(len(second), 50), min(len(first), 50))
    freedom = (a + b) ** 2 / (a**2 / (len(first) - 1) + b**2 / (len(second) - 1))
    return float(2 * stdtr(freedom, -gap / math.sqrt(a + b)))


def chance_of_lucky_wins(first: Sequence[float], second: Sequence[float]) -> float:
    """McNemar's exact p-value for two yes-or-no results, paired by seed."""
    differences = [a > b for a, b in zip(first, second, strict=False) if a != b]
    fewer = min(sum(differences), len(differences) - sum(differences))
    return min(1.0, 2 * float(bdtr(fewer, len(differences), 0.5))) if differences else 1.0


def binned(curve: Floats, most: int) -> tuple[Floats, Floats]:
    """At most this many means of a curve, and the episode in the middle of each."""
    count = min(most, len(curve))
    if count == len(curve):
        return np.arange(1.0, count + 1), curve
    edges = np.arange(count + 1) * len(curve) // count
    starts, ends = edges[:-1], edges[1:]
    return (starts + ends + 1) / 2, np.add.reduceat(curve, starts) / (ends - starts)
