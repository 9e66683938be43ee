"""The Q-learner that the player watches in one room of a contract, at the player's prices."""

import numpy as np

from robotgrid.game.contracts.best_routes import best_actions
from robotgrid.game.contracts.price_judging import RoomResult
from robotgrid.game.demo_learner import DemoLearner
from robotgrid.mdp.episode import Move


class ContractDemoLearner(DemoLearner):
    LEAST_STEPS = 20_000
    MOST_STEPS = 400_000

    def __init__(self, result: RoomResult) -> None:
        """It begins with high hopes, which draw it down long corridors (Sutton and Barto, 2.6)."""
        super().__init__(result.level, initial_q=30, epsilon=0.5)
        self.result = result

    @property
    def agrees(self) -> bool:
        """Is its route a best one? Where the best is a loop, does it keep to one as well paid?"""
        route = self.route
        if self.result.q is not None:
            is_best = best_actions(self.result.q)
            return all(is_best[move.state, move.action] for move in route)
        if route[-1].ended:
            return self.result.payslip.did_total == 0  # a loop that pays nothing is no better
        states = [move.state for move in route]
        loop = route[states.index(route[-1].next_state) :]
        return self._mean_reward(loop) >= self._mean_reward(self.result.loop)

    def _mean_reward(self, moves: list[Move]) -> float:
        """For each move, on average over the moves and over the luck."""
        world = self.result.level.world
        expected = np.bincount(world.entries(), world.probability * world.reward)
        entries = [move.state * len(world.actions) + move.action for move in moves]
        return float(expected[entries].mean())
