"""A job's margin: by how much a winning placement beats the best route that disobeys.

With a margin of 11, whoever has the idea wins with room to spare. With one of 0.1, the job turns on
a rounding, and a player with the right idea may well lose.

A move's *loss* is how much less it is worth than the best move from its state. A route is worth the
best that the robot could do, less its moves' discounted losses. So the margin is the least loss of
any route that disobeys. Each way to disobey is a small world of its own, in which the robot is
forbidden to obey, and loses as little as it can.
"""

import math
from collections.abc import Iterable

import numpy as np

from robotgrid.game.jobs.job import Job, Placement
from robotgrid.game.jobs.placement_result import PlacementResult, RobotResult
from robotgrid.game.jobs.undiscounted_placement_solver import (
    ROUNDING,
    CertainMoves,
    best_value,
    undiscounted_q,
)
from robotgrid.mdp.world import Floats

LEAST_FAIR_MARGIN = 2  # of a job on the main path, and of a generated one
DECIMALS = 6
NEGLIGIBLE_WEIGHT = 1e-10


def widest_margin(job: Job, solutions: Iterable[Placement]) -> float | None:
    """The largest margin of these placements. None if there are none, or if it is infinite."""
    widest = max((margin_of(job, placement) for placement in solutions), default=math.inf)
    return widest if math.isfinite(widest) else None


def margin_of(job: Job, placement: Placement) -> float:
    """The margin of whichever robot is nearest to disobeying. It is 0 if one does disobey.

    It is 0 too for a robot that must never stop, which can put off stopping until it costs nothing.
    """
    result = PlacementResult.of(job, placement)
    if result.failure:
        return 0.0
    return round(min(_least_loss_to_disobey(robot) for robot in result.robot_results), DECIMALS)


def _least_loss_to_disobey(robot: RobotResult) -> float:
    moves = _worlds_of_disobeying(robot)
    start = int(robot.world.starts[0])
    if robot.gamma == 1:
        return -float(undiscounted_q(moves)[:, start].max())
    return -_best_discounted_value(moves, start, robot.gamma)


def _worlds_of_disobeying(robot: RobotResult) -> CertainMoves:
    """A world for each way to disobey. A move pays minus its loss, or minus infinity if forbidden.

    In the first world, the robot may not end at an exit. It must loop for ever, end elsewhere, or
    enter a flower, after which it has disobeyed and need lose no more. Then comes a world for each
    parcel, which it may not enter.
    """
    world = robot.world
    order = robot.order
    # These are by state and action. The world has no chance in it, so an action has one outcome.
    outcomes = world.first_outcomes()
    next_state = world.next_state[outcomes]
    cell_entered = world.place_of(next_state)
    ends = world.ends[outcomes]
    ends_at_exit = ends & np.isin(cell_entered, list(order.exits))
    tramples = np.isin(cell_entered, list(order.flowers))
    goes_on = ~ends & ~tramples

    # These are by world, state and action.
    is_forbidden = [ends_at_exit, *(cell_entered == parcel for parcel in order.parcels)]
    rewards = np.where(is_forbidden, -np.inf, _minus_losses(robot.q))
    return CertainMoves(next_state, rewards, goes_on)


def _minus_losses(q: Floats) -> Floats:
    """By state and action: 0 for a best move, less for a worse one, and -inf for no move."""
    with np.errstate(invalid="ignore"):  # infinity less infinity, where no move is possible
        below_best = np.where(np.isfinite(q), q - best_value(q)[:, None], -np.inf)
    below_best[below_best > -ROUNDING] = 0
    return below_best


def _best_discounted_value(moves: CertainMoves, start: int, gamma: float) -> float:
    """The start's value in whichever world it is highest, by value iteration from both sides.

    No move pays more than 0, so sweeps from 0 stay at or above the true values. Sweeps from minus
    infinity count only routes that end, and stay at or below. If the best route ends, the two soon
    meet. If it loops, the sweeps go on for as long as a later loss still counts.
    """
    at_most = np.zeros(moves.reward.shape[:2])  # by world and state
    at_least = at_most - np.inf
    weight = 1.0  # of a loss that is as many moves away as there have been sweeps
    while weight > NEGLIGIBLE_WEIGHT and at_most[:, start].max() > at_least[:, start].max():
        at_most = best_value(moves.backup(at_most, gamma))
        at_least = best_value(moves.backup(at_least, gamma))
        weight *= gamma
    return float(at_most[:, start].max())
