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
        """It starts with optimistic values, which lead it to try even long corridors.

        See Sutton and Barto, section 2.6. `result` is the exact judgement of the same room.
        """
        super().__init__(result.level, initial_q=30, epsilon=0.5)
        self.result = result

    @property
    def agrees(self) -> bool:
        """Does its greedy route pay as well as the judged one?"""
        if self.result.q is None:
            return self._matches_judged_loop()
        is_best = best_actions(self.result.q)
        return all(is_best[move.state, move.action] for move in self.route)

    def _matches_judged_loop(self) -> bool:
        """Where a loop is best there are no finite values, so we compare the pay for each move."""
        route = self.route
        if route[-1].ended:
            # Ending the episode is as good as the loop only if a lap of that pays nothing.
            return self.result.payslip.did_total == 0
        states = [move.state for move in route]
        loop_start = states.index(route[-1].next_state)
        return self._mean_reward(route[loop_start:]) >= self._mean_reward(self.result.loop)

    def _mean_reward(self, moves: list[Move]) -> float:
        """The expected reward of a move, averaged over these moves."""
        world = self.result.level.world
        rewards = []
        for move in moves:
            outcomes = world.outcomes_of(move.state, move.action)
            rewards.append(sum(world.probability[one] * world.reward[one] for one in outcomes))
        return float(np.mean(rewards))
