"""Giving an agent the global random generators to itself."""

import random
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np


def seeded_random_state(seed: int) -> list[Any]:
    """States for Python's global generator and for NumPy's, in that order."""
    return [random.Random(seed).getstate(), np.random.RandomState(seed % 2**32).get_state()]


@contextmanager
def own_random_state(states: list[Any]) -> Iterator[None]:
    """Put the global generators in these states inside this block, and keep `states` up to date.

    Most agents draw from the global generators. This way a seed still fixes an agent's run, even
    beside another's in a race.
    """
    outer_python_state = random.getstate()
    outer_numpy_state = np.random.get_state()
    python_state, numpy_state = states
    random.setstate(python_state)
    np.random.set_state(numpy_state)
    try:
        yield
    finally:
        states[:] = [random.getstate(), np.random.get_state()]
        random.setstate(outer_python_state)
        np.random.set_state(outer_numpy_state)
