"""Why a world's solution may be of no use for judging policies, in words for the user."""

import math

import numpy as np

from robotgrid.evaluation.policy_routes import Route
from robotgrid.formatting import short_number
from robotgrid.mdp.world import Ints
from robotgrid.solving.solution import Solution
from robotgrid.solving.sparse_model import NEARLY_UNDISCOUNTED


def why_unusable(solution: Solution, best_route: Route | None) -> str:
    """Why no policy can be called optimal or not, or "" if the solution is sound.

    Rounding only matters in the states that the best route passes through. A random world has no
    one route, so there we look at the starts.
    """
    world = solution.world
    gamma = solution.model.gamma
    passed = np.array([move.state for move in best_route.moves]) if best_route else world.starts
    if solution.start_value == math.inf:
        return "The value is unbounded: a loop pays for ever. Use a gamma below 1."
    if not solution.totals.is_accurate[world.starts].all():
        return (
            "The value cannot be computed: the best policy takes so many steps that rounding "
            "swamps their total. Use a gamma further below 1."
        )
    if not math.isfinite(solution.start_value) or _can_reach_unsettled_total(solution):
        return "The total reward never settles to a number. Use a gamma below 1."
    if solution.too_small_to_tell[passed].any():
        return (
            f"At gamma {short_number(gamma, 6)} the far rewards fade below rounding, so the best "
            "route cannot be told from others. Use a gamma nearer 1."
        )
    if gamma > NEARLY_UNDISCOUNTED and _rounding_hides_a_reward(solution, passed):
        return (
            "The smallest rewards are lost in the rounding of the largest, so the best "
            "route cannot be told from others. Bring them closer in size."
        )
    return ""


def _can_reach_unsettled_total(solution: Solution) -> bool:
    """Can any policy get to a state whose total goes up and down for ever?"""
    world = solution.world
    leads_there = np.isnan(solution.totals.total[world.next_state]) & ~world.ends
    if not leads_there.any():  # which is usual, and saves a search of the world
        return False
    return bool((leads_there & world.can_happen()).any())


def _rounding_hides_a_reward(solution: Solution, states: Ints) -> bool:
    rewards = solution.world.reward
    smallest = abs(rewards[rewards != 0]).min(initial=math.inf)
    return bool(smallest < 4 * solution.totals.rounding[states].max())
