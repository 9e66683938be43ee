"""A table and a neural network learn the same market, while seeing features that are only noise.

Only the price matters in the market. The agents are shown a vector of features instead: the first
is the price, and the rest are random numbers. The table needs a row for each mix of features, so
with much noise it hardly ever meets a row twice. The network can learn to ignore the noise. This is
the case for function approximation, which opens Part II of Sutton and Barto.
"""

from typing import Any

import numpy as np

from robotgrid.formatting import abbreviated
from robotgrid.learning.algorithm import Learner
from robotgrid.learning.binned_table import BINS, MOST_ROWS, BinnedTable
from robotgrid.learning.deep_q_network import LEARNING_RATE, DeepQ
from robotgrid.levels.level import Level
from robotgrid.levels.loading import load_level
from robotgrid.mdp.random_stream import first_position
from robotgrid.mdp.simulator import simulator_for
from robotgrid.mdp.world import Floats, Ints
from robotgrid.setting_values import SettingSpec
from robotgrid.training.driver import EpisodeRecords, RunLimits, RunPosition
from robotgrid.training.episode_history import History
from robotgrid.training.interpreted_driver import DriverParts, interpreted_engine
from robotgrid.training.run import FOREVER
from robotgrid.training.step_log import StepLog

FEATURES = SettingSpec(27, "the price, and the rest noise", "run", 1, 27, name="features")
RATE = SettingSpec(LEARNING_RATE, "the network's step size", "run", 0, 1e6, name="learning-rate")
STEPS = 30_000
STEPS_BETWEEN_TESTS = 500
TESTS_PER_PRICE = 100  # each with other noise
TABLE, NETWORK, LOSS = range(3)  # the series of TableVsNetwork.history


def _with_price(noise: Floats, price: Ints | int, prices: int) -> Floats:
    """Turn uniform noise into an observation, in place: the first feature becomes the price.

    The price is one of the market's `prices` states, and is scaled to lie between 0 and 1.
    """
    noise[..., 0] = (price + 0.5) / prices
    return noise


class Trader(Learner):
    """One agent in its own copy of the market.

    To the driver this is an ordinary learner. It hands each call on to the agent, with an
    observation (the price and some noise) in place of each state.
    """

    def __init__(self, level: Level, agent: BinnedTable | DeepQ, features: int, seed: int) -> None:
        self.level = level
        self.agent = agent
        self.features = features
        self.rng = np.random.default_rng(seed)
        self.parts = DriverParts(simulator_for(level.world), self, EpisodeRecords(), StepLog())
        self.visits = np.zeros(level.world.shape, np.int64)
        self.rolls = first_position(seed)
        self.epsilon = level.settings.epsilon
        self.epsilon_decay = level.settings.epsilon_decay
        self.epsilon_min = level.settings.epsilon_min
        self.position = RunPosition(self.parts.simulator.start(self.rng.random(), 0))
        # The noise is drawn once for each visit, so choosing and learning see the same features.
        self.observation: Floats | None = None

    def _observe(self, state: int) -> Floats:
        return _with_price(self.rng.random(self.features), state, self.level.places)

    def choose(self, state: int) -> int:
        if self.observation is None:
            self.observation = self._observe(state)
        return self.agent.choose(self.observation)

    def learn(self, state: int, action: int, reward: float, next_state: int, ended: bool) -> None:
        assert self.observation is not None
        next_observation = self._observe(next_state)
        self.agent.learn(self.observation, action, reward, next_observation, ended)
        self.observation = next_observation

    def finish_episode(self) -> None:
        self.observation = None
        self.agent.epsilon = self.epsilon
        self.parts.records.count = 0  # nobody reads the records, and they must not fill up

    def advance(self, steps: int) -> None:
        limits = RunLimits(self.position.steps + steps, FOREVER, self.level.settings.max_steps)
        with interpreted_engine(self.parts) as engine:
            reached = engine.drive(self.position, limits)
        # The engine works on a copy of this object, and writes every attribute back as it closes.
        self.position = reached


class TableVsNetwork:
    """Both agents, trained side by side, and tested now and then on noise that is new to them."""

    def __init__(self, features: int, seed: int, learning_rate: float = LEARNING_RATE) -> None:
        level = load_level("market")
        self.level = level
        self.features = features
        self.seed = seed
        self.steps = 0
        prices, actions = level.world.shape
        table_rng, network_rng, test_rng = np.random.default_rng(seed).spawn(3)
        self.table = BinnedTable(actions, level.settings, table_rng)
        self.network = DeepQ(features, actions, level.settings, network_rng, learning_rate)
        self.traders = [
            Trader(level, self.table, features, seed),
            Trader(level, self.network, features, seed),
        ]
        self.history = History.of(3, most_points=1024)

        noise = test_rng.random((prices, TESTS_PER_PRICE, features))
        every_price = np.arange(prices)[:, None]
        self.test_observations = _with_price(noise, every_price, prices).reshape(-1, features)
        self.payoff = _expected_rewards(level)
        self.occupancy = _share_of_time_at_each_price(level)

    def advance(self, steps: int) -> None:
        """Train both agents for this many more steps, testing them whenever that is due."""
        last_step = self.steps + steps
        while self.steps < last_step:
            until_test = STEPS_BETWEEN_TESTS - self.steps % STEPS_BETWEEN_TESTS
            batch = min(last_step - self.steps, until_test)
            for trader in self.traders:
                trader.advance(batch)
            self.steps += batch
            if batch == until_test:
                self._record_test()

    def _record_test(self) -> None:
        table_share = self.share_of_optimal(self.table)
        network_share = self.share_of_optimal(self.network)
        self.history.extend(np.array([[table_share], [network_share], [self.network.loss]]))

    def fresh_q(self, agent: BinnedTable | DeepQ) -> Floats:
        """Q-values by price, test and action. Neither agent ever trains on the tests' noise."""
        if isinstance(agent, DeepQ):
            q = agent.q_values(self.test_observations)
        else:
            q = np.array([agent.q_values(observation) for observation in self.test_observations])
        prices, actions = self.payoff.shape
        return q.reshape(prices, TESTS_PER_PRICE, actions)

    def share_of_optimal(self, agent: BinnedTable | DeepQ) -> float:
        """The greedy policy's expected reward per step, divided by the optimal policy's."""
        q = self.fresh_q(agent)
        is_greedy = q == q.max(axis=2, keepdims=True)
        policy_in_each_test = is_greedy / is_greedy.sum(axis=2, keepdims=True)  # ties share
        policy = policy_in_each_test.mean(axis=1)  # the chance of each action at each price
        earned = (policy * self.payoff).sum(axis=1)
        # Trading does not move the price, so the best policy takes the best reward now.
        best = self.payoff.max(axis=1)
        return float(earned @ self.occupancy / (best @ self.occupancy))

    def to_dict(self) -> dict[str, Any]:
        """What `deep --json` prints."""
        return {
            "seed": self.seed,
            "features": self.features,
            "steps": self.steps,
            "table": {
                "share_of_optimal": self.share_of_optimal(self.table),
                "rows_possible": BINS**self.features,
                "rows_seen": len(self.table.rows),
                "new_row_share": self.table.new_rows / max(1, self.steps),
                "memory_bytes": self.table.memory,
                "full": len(self.table.rows) >= MOST_ROWS,
            },
            "network": {
                "share_of_optimal": self.share_of_optimal(self.network),
                "weights": len(self.network.network.weights),
                "loss": self.network.loss,
                "diverged": self.network.has_diverged,
            },
        }

    def facts(self) -> dict[str, list[tuple[str, str]]]:
        """The same numbers for people to read: each agent's labels and values."""
        fields = self.to_dict()
        table = fields["table"]
        network = fields["network"]
        rows_seen = f"{table['rows_seen']:,}"
        if table["full"]:
            rows_seen += " (full)"
        return {
            "Table": [
                ("share of optimal", f"{table['share_of_optimal']:.2f}"),
                ("rows possible", f"10^{self.features}"),
                ("rows seen", rows_seen),
                ("steps on a new row", f"{table['new_row_share']:.1%}"),
                ("memory", f"{abbreviated(table['memory_bytes'])}B"),
            ],
            "Network": [
                ("share of optimal", f"{network['share_of_optimal']:.2f}"),
                ("weights", f"{network['weights']:,}"),
                ("loss", "diverged" if network["diverged"] else f"{network['loss']:.3f}"),
            ],
        }


def _expected_rewards(level: Level) -> Floats:
    """The expected reward of each action at each price."""
    world = level.world
    by_entry = np.bincount(world.entries(), weights=world.probability * world.reward)
    return by_entry.astype(float).reshape(world.shape)


def _share_of_time_at_each_price(level: Level) -> Floats:
    """The share of an episode's steps that are spent at each price, whatever the agent does."""
    world = level.world
    prices, actions = world.shape
    price_of_outcome = world.entries() // actions
    transitions = np.zeros((prices, prices))  # the chance of going from one price to another
    np.add.at(transitions, (price_of_outcome, world.next_state), world.probability / actions)

    chances_now = np.zeros(prices)
    chances_now[world.starts] = world.start_probability
    expected_visits = np.zeros(prices)
    for _ in range(level.settings.max_steps):
        expected_visits += chances_now
        chances_now = chances_now @ transitions
    shares: Floats = expected_visits / expected_visits.sum()
    return shares
