"""Means over seeds, how sure they are, and whether two differ by more than luck."""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from scipy.special import bdtr, stdtr, stdtrit

from robotgrid.mdp.world import Floats, Ints

SIGNIFICANCE_LEVEL = 0.05  # how often a comparison of equals may name a winner, over all its tests
ROUNDING = 1e-9  # numbers that differ by no more than this share of their size count as equal
MOST_SEEDS_COUNTED = 50  # of each side, in an exact p-value, which is by then almost 0


def margin(variance: Floats | float, count: Ints | int) -> Floats:
    """Half the width of a mean's 95% confidence interval, by Student's t. NaN for one sample."""
    standard_error = np.sqrt(variance / np.maximum(count, 1))
    t = stdtrit(count - 1, 0.975)  # 2.5% of the distribution lies above this, and 2.5% below -t
    return np.asarray(t * standard_error)


def mean_and_margin(values: Sequence[float]) -> tuple[float | None, float | None]:
    """The mean and its `margin`. A mean needs one value and a margin two, or it is None."""
    if len(values) == 0:
        return None, None
    if len(values) == 1:
        return values[0], None
    variance = float(np.var(values, ddof=1))
    return float(np.mean(values)), float(margin(variance, len(values)))


def is_constant(values: Sequence[float] | Floats) -> bool:
    """Are they all the same, but for rounding?"""
    return len(values) == 0 or bool(np.ptp(values) <= ROUNDING * np.abs(values).max())


def means_of(totals: Floats, counts: Ints) -> Floats:
    """Each total divided by its count, with NaN where nothing was counted."""
    return np.asarray(totals / np.where(counts > 0, counts, np.nan))


def binned(curve: Floats, width: int) -> Floats:
    """The mean of each bin of `width` points, leaving out any NaN. The last bin may be shorter.

    With a width of 2, [1, 3, 5, NaN, 9] becomes [2, 5, 9].
    """
    if width == 1 or not curve.size:
        return curve
    starts = np.arange(0, len(curve), width)
    totals = np.add.reduceat(curve, starts)
    if len(curve) % width == 0 and not np.isnan(totals).any():  # as is usual
        return np.asarray(totals / width)
    is_measured = ~np.isnan(curve)
    totals = np.add.reduceat(np.where(is_measured, curve, 0), starts)
    counts = np.add.reduceat(is_measured, starts)
    return means_of(totals, counts)


class RunningCurve:
    """The mean and spread, at each point, of curves that arrive one at a time.

    The curves themselves are not kept: by Welford's method, each one updates a mean and a sum of
    squared deviations. Only the length that all the curves share is covered. A NaN in a curve is a
    point that was not measured, and counts for nothing.
    """

    def __init__(self) -> None:
        self.curves = 0
        self._has_gaps = False
        self.counts: Ints = np.zeros(0, np.int64)  # of the curves that have each point
        self._mean: Floats = np.zeros(0)
        self._squared_deviations: Floats = np.zeros(0)

    def add(self, curve: Floats) -> None:
        """Take one more curve into account."""
        if self.curves == 0:
            self.counts = np.zeros(len(curve), np.int64)
            self._mean = np.zeros(len(curve))
            self._squared_deviations = np.zeros(len(curve))
        self.curves += 1

        length = min(len(curve), len(self.counts))
        old_mean = self._mean[:length]
        values = curve[:length]
        is_missing = np.isnan(values)
        divisor: Any = self.curves  # dividing by one number is quicker, and comes to the same
        self._has_gaps = self._has_gaps or bool(np.count_nonzero(is_missing))
        if self._has_gaps:
            # A missing value is replaced by the mean, which changes neither mean nor spread.
            values = np.where(is_missing, old_mean, values)
            self.counts = self.counts[:length] + ~is_missing
            divisor = np.maximum(self.counts, 1)
        else:
            self.counts = self.counts[:length] + 1
        deviation = values - old_mean
        self._mean = old_mean + deviation / divisor
        increase = deviation * (values - self._mean)
        self._squared_deviations = self._squared_deviations[:length] + increase

    @property
    def mean(self) -> Floats:
        """NaN at a point that no curve has."""
        return np.where(self.counts > 0, self._mean, np.nan)

    @property
    def band(self) -> Floats:
        """Half the width of the 95% confidence interval at each point."""
        variance = self._squared_deviations / np.maximum(self.counts - 1, 1)
        return margin(variance, self.counts)


class SmoothedCurve:
    """A RunningCurve of at most `most_points` bins, each the mean of neighbouring points.

    Each curve is put into bins before it is added, since binning the band afterwards would not give
    the band of the binned mean. If the curves may differ in length, the width of bin that suits the
    shortest is not known until the last has come, so one RunningCurve is kept for each power of 2.
    """

    def __init__(self, most_points: int, lengths_differ: bool) -> None:
        self.most_points = most_points
        self.lengths_differ = lengths_differ
        self.by_width: dict[int, RunningCurve] = {}  # the narrowest first

    def add(self, curve: Floats) -> None:
        if not self.by_width:
            self.by_width = {width: RunningCurve() for width in self._widths_for(len(curve))}
        for width, running in self.by_width.items():
            end = len(curve)
            if self.lengths_differ:
                # A partly filled bin would be averaged with a longer curve's full one.
                end -= len(curve) % width
            running.add(binned(curve[:end], width))

    def _widths_for(self, first_length: int) -> list[int]:
        width = max(1, math.ceil(first_length / self.most_points))
        if self.lengths_differ:
            return [2**power for power in range(width.bit_length() + 1)]
        return [width]

    @property
    def width(self) -> int | None:
        """Of the narrowest bins that are few enough, if any curve has been added."""
        widths = (w for w, curve in self.by_width.items() if len(curve.counts) <= self.most_points)
        return next(widths, None)

    def at(self, x: Floats) -> tuple[Floats, RunningCurve]:
        """The middle of each bin of that width, and the bins' means.

        `x` is the episode or step of each point that all the curves have.
        """
        if self.width is None:
            return np.zeros(0), RunningCurve()
        running = self.by_width[self.width]
        return binned(x, self.width)[: len(running.counts)], running


def p_value(first: Sequence[float], second: Sequence[float]) -> float:
    """The chance that two samples' means would be this far apart, were the true means equal.

    This is Welch's two-sided t-test, which does not assume that the two spreads are the same.
    """
    if min(len(first), len(second)) < 2:
        return 1.0
    gap = abs(float(np.mean(first) - np.mean(second)))
    if gap <= ROUNDING * abs(np.mean(first)):
        return 1.0

    # These are the variances of the two means, not of the single values.
    first_variance = float(np.var(first, ddof=1)) / len(first)
    second_variance = float(np.var(second, ddof=1)) / len(second)
    standard_error = math.sqrt(first_variance + second_variance)
    if standard_error <= ROUNDING * gap:
        return _p_value_without_spread(len(first), len(second))

    degrees_of_freedom = (first_variance + second_variance) ** 2 / (
        first_variance**2 / (len(first) - 1) + second_variance**2 / (len(second) - 1)
    )
    return float(2 * stdtr(degrees_of_freedom, -gap / standard_error))


def _p_value_without_spread(first_count: int, second_count: int) -> float:
    """Where each side gave one value every time, only the number of seeds is evidence.

    Of all the ways to deal the values to the two sides, just two separate them completely.
    """
    first_count = min(first_count, MOST_SEEDS_COUNTED)
    second_count = min(second_count, MOST_SEEDS_COUNTED)
    return 2 / math.comb(first_count + second_count, first_count)


def p_value_of_wins(first: Sequence[float], second: Sequence[float]) -> float:
    """The same chance for yes-or-no results that are paired by seed: McNemar's exact test.

    Only the seeds on which the two differ count. Between equals, each is the toss of a coin.
    """
    pairs = list(zip(first, second, strict=False))
    wins = sum(a > b for a, b in pairs)
    losses = sum(a < b for a, b in pairs)
    if wins + losses == 0:
        return 1.0
    one_sided = float(bdtr(min(wins, losses), wins + losses, 0.5))
    return min(1.0, 2 * one_sided)


class Difference(NamedTuple):
    """A difference between two variants, which is one of several that are tested together."""

    chance: float  # of one so large coming by luck: its p-value
    share: float  # its part of SIGNIFICANCE_LEVEL. The shares of all the tests add up to 1 at most


def are_significant(differences: Sequence[Difference]) -> list[bool]:
    """Which differences are more than luck?

    Every test is another chance to be fooled, so they share one risk: the chance that any answer
    is wrongly True is at most SIGNIFICANCE_LEVEL. This is Holm's method with weights. It takes the
    differences in turn, the most convincing first, and stops at the first that could be luck. Once
    a difference is found to be real, the rest get its share.
    """
    is_real = [False] * len(differences)
    shares_left = 1.0
    weighted_chances = [difference.chance / difference.share for difference in differences]
    for index in np.argsort(weighted_chances, kind="stable").tolist():
        if weighted_chances[index] * shares_left >= SIGNIFICANCE_LEVEL:
            break
        is_real[index] = True
        shares_left -= differences[index].share
    return is_real
