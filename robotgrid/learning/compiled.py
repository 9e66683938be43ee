"""Having numba compile the learning loop, where the `fast` extra is installed.

The compiled loop gives the same results to the last bit, so a run may switch to it at any step.
"""

import os
from collections.abc import Callable
from functools import cache
from importlib.util import find_spec

from robotgrid.learning import loop
from robotgrid.learning.tables import Progress

Loop = Callable[..., Progress]

READY: dict[int, Loop] = {}  # by number of actions, as each gets its own machine code


def is_available() -> bool:
    return os.environ.get("ROBOTGRID_FAST") != "0" and find_spec("numba") is not None


@cache
def jitted() -> Loop:
    """The loop under numba. Its first call for a number of actions compiles, or loads a cache."""
    import numba
    from numba.extending import register_jitable

    # The loop allocates nothing, so it can do without reference counting (`_nrt`).
    options = {"error_model": "numpy", "_nrt": False}
    for helper in loop.HELPERS:
        register_jitable(forceinline=True, **options)(helper)
    fast: Loop = numba.njit(cache=True, nogil=True, **options)(loop.learn_specialised)
    return fast
