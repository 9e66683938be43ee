"""What each state is worth to a robot that chooses at random."""

import numpy as np

from robotgrid.mdp.world import Floats, World


def random_policy_values(world: World, q: Floats) -> Floats:
    """Per state: the mean of its allowed actions' Q-values, or 0 if it has no actions.

    `q` may lack the later states. This is v(s) = Σ π(a|s) q(s, a), with every action as likely as
    the next (Sutton and Barto, section 3.5).
    """
    allowed = world.allowed[: len(q)]
    totals = np.where(allowed, q, 0).sum(axis=1)
    return np.asarray(totals / allowed.sum(axis=1).clip(min=1))
