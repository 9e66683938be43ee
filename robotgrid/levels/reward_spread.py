"""The `reward-spread` setting, which draws new rewards for each seed.

A table then stands for a whole family of worlds, as in the ten-armed testbed (Sutton and Barto,
section 2.3). In each *draw*, all the rewards of an entry are shifted by one amount, which comes
from a normal distribution and never changes. The book, and our users, call a draw a problem.
"""

from collections.abc import Sequence

import numpy as np

from robotgrid.mdp.random_stream import first_positions, uniform
from robotgrid.mdp.reward_noise import standard_normal
from robotgrid.mdp.world import Floats, World

# Runs read the stream of random numbers from below this position, so draws read it from above.
DRAWS_BEGIN = np.uint64(2**63)


def drawn_rewards(written: World, spread: float, draws: Sequence[int]) -> Floats:
    """A row for each of these draws, with the reward of each outcome of the table as written."""
    first = first_positions(draws) + DRAWS_BEGIN
    positions = first[:, None] + written.entries().astype(np.uint64)
    return np.asarray(written.reward + spread * standard_normal(uniform(positions)))
