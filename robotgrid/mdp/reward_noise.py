"""Gaussian noise for rewards, made from the same luck that picks a step's outcome.

A luck has 53 binary digits, and only the first 32 can decide the outcome. The next 16 pick one of
65,536 evenly spaced quantiles of the normal distribution. So noise needs no random number of its
own, and no logarithm or cosine, which Python, NumPy and compiled code might round differently.
"""

from functools import cache
from typing import Any

import numpy as np

from robotgrid.mdp.world import Floats

QUANTILES = 2**16
NOISE_DIGITS = 2.0**48  # times this, a luck's whole part ends with the digits that pick the noise


@cache
def normal_quantiles() -> Floats:
    """They come in opposite pairs, so their mean is exactly 0. The largest is 4.3."""
    from statistics import NormalDist  # imported late, as few levels have noise

    inverse = NormalDist().inv_cdf
    lower = np.array([inverse((index + 0.5) / QUANTILES) for index in range(QUANTILES // 2)])
    return np.concatenate([lower, -lower[::-1]])


def quantile_picked_by(luck: float) -> int:
    return int(luck * NOISE_DIGITS) % QUANTILES


def standard_normal(luck: Any) -> Any:
    """The noise, with a standard deviation of 1, that a luck stands for. It takes an array too."""
    return normal_quantiles().take(np.int64(luck * NOISE_DIGITS) & (QUANTILES - 1))
