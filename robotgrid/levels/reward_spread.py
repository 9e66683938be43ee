"""A new problem for each seed, as in the ten-armed testbed (Sutton and Barto, section 2.3).

With `reward-spread`, a table stands for a whole family of problems. In each, all the rewards of
an entry are shifted by one amount, which is drawn from a normal distribution and never changes.
"""

from collections.abc import Sequence

import numpy as np

from robotgrid.mdp.random_stream import first_positions, uniform
from robotgrid.mdp.reward_noise import standard_normal
from robotgrid.mdp.world import Floats, World

# Runs read the stream of random numbers from below this position, so problems read it from above.
PROBLEMS_BEGIN = np.uint64(2**63)


def drawn_rewards(written: World, spread: float, problems: Sequence[int]) -> Floats:
    """A row for each of these problems, with the reward of each outcome of the table as written."""
    first = first_positions(problems) + PROBLEMS_BEGIN
    positions = first[:, None] + written.entries().astype(np.uint64)
    return np.asarray(written.reward + spread * standard_normal(uniform(positions)))
