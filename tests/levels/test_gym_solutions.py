"""An environment's solution is right, or there is none."""

import random

import gymnasium
import numpy as np
import pytest
from gymnasium.envs.toy_text.frozen_lake import generate_random_map
from gymnasium.spaces import Discrete
from gymnasium.wrappers import StickyAction, TimeLimit, TransformReward

import robotgrid
from robotgrid.errors import InputError
from robotgrid.levels.gym_import import env_explorer, sampled_table, table_check


@pytest.fixture(autouse=True)
def fewer_steps(monkeypatch):
    """These worlds are small, so a tenth of the usual steps will do."""
    monkeypatch.setattr(env_explorer, "LONGEST_EPISODE", 1000)
    monkeypatch.setattr(table_check, "PATIENCE", 10_000)
    monkeypatch.setattr(sampled_table, "PLAYING_STEPS", 2500)
    for module in (table_check, sampled_table):
        monkeypatch.setattr(module, "LEAST_STEPS", 8000)
        monkeypatch.setattr(module, "MOST_STEPS", 50_000)


class Corridor(gymnasium.Env):
    """Eight cells, at -1 a step. It may keep its own clock, and slips if `draw()` is low."""

    observation_space = Discrete(8)
    action_space = Discrete(2)

    def __init__(self, clock=None, draw=lambda: 1):
        self.clock = clock
        self.draw = draw

    def reset(self, *, seed=None, options=None):
        self.position = 0
        self.time = 0
        return 0, {}

    def step(self, action):
        self.time += 1
        if self.draw() >= 0.3:
            self.position = max(0, self.position + (1 if action else -1))
        return self.position, -1.0, self.position == 7, self.time == self.clock, {}


class Drawn(gymnasium.Env):
    """Draws its steps from one table, and may show another as its `P`."""

    def __init__(self, real, shown=None):
        self.real = real
        self.P = shown
        self.observation_space = Discrete(len(real))
        self.action_space = Discrete(len(real[0]))

    def reset(self, *, seed=None, options=None):
        if seed is not None:
            self.rng = random.Random(seed)
        self.position = 0
        return 0, {}

    def step(self, action):
        outcomes = self.real[self.position][action]
        chances = [chance for chance, *_ in outcomes]
        _, self.position, reward, ends = self.rng.choices(outcomes, chances)[0]
        return self.position, reward, ends, False, {}


def lock(chance=1.0, prize=1.0, last_state=0):
    """Twenty-four right choices in a row win the prize. Each works with some chance."""
    fail = (1.0, 0, 0.0, True)
    table = [
        [[fail], [(chance, state + 1, 0.0, False), (1 - chance, 0, 0.0, True)]]
        for state in range(23)
    ]
    return [*table, [[fail], [(1.0, last_state, prize, True)]]]


def coin(heads):
    return [[[(heads, 0, 1.0, True), (1 - heads, 0, 0.0, True)]]]


def random_table(seed):
    rng = np.random.default_rng(seed)

    def outcomes():
        states = rng.permutation(6)[:3].tolist()
        chances = rng.dirichlet([4, 4, 4]).tolist()
        return [
            (chance, state, float(rng.integers(1, 5)), state == 5)
            for chance, state in zip(chances, states, strict=True)
        ]

    return [[outcomes(), outcomes()] for _ in range(6)]


def start_value(table, gamma):
    """State 0's best value, by plain value iteration."""

    def q(outcomes, values):
        total = 0.0
        for chance, next_state, reward, ends in outcomes:
            later = 0.0 if ends else values[next_state]
            total += chance * (reward + gamma * later)
        return total

    values = [0.0] * len(table)
    for _ in range(300):
        values = [max(q(outcomes, values) for outcomes in row) for row in table]
    return values[0]


def lake(name="FrozenLake-v1", **keywords):
    return gymnasium.make(name, **keywords)


# Checking P


def test_a_lake_that_pays_ten_times_as_much_is_worth_ten_times_as_much(monkeypatch):
    monkeypatch.setattr(table_check, "MOST_STEPS", 500_000)
    answer = robotgrid.solve(TransformReward(lake("FrozenLake8x8-v1"), lambda r: 10 * r))
    assert answer.start_value == pytest.approx(4.1464, abs=1e-4)
    assert answer.arrival == pytest.approx(robotgrid.solve("gym:FrozenLake8x8-v1").arrival)


def test_a_changed_reward_that_random_steps_never_meet_is_found():
    env = TransformReward(lake("FrozenLake8x8-v1", is_slippery=False), lambda r: 100 * r)
    answer = robotgrid.solve(env, gamma=1)
    assert answer.start_value == 100
    assert "with the rewards that step() pays" in str(answer)


def test_fining_the_goal_does_not_make_a_hole_into_home():
    answer = robotgrid.solve(TransformReward(lake(is_slippery=False), lambda r: -r))
    assert (answer.start_value, answer.arrival) == (0, 0)
    assert answer.q[14, 2] == -1


def test_a_table_that_is_wrong_only_at_the_far_end_gives_no_solution():
    level = robotgrid.load(Drawn(lock(last_state=5), shown=lock()))
    with pytest.raises(InputError, match="action 1 in state 23 led to state 5"):
        robotgrid.compare(level)


def test_other_chances_for_the_same_outcomes_give_no_solution():
    assert "other chances" in robotgrid.load(Drawn(coin(0.6), shown=coin(0.5))).world.why_no_table


def test_an_outcome_that_never_comes_gives_no_solution():
    assert "other chances" in robotgrid.load(Drawn(coin(1.0), shown=coin(0.9))).world.why_no_table


@pytest.mark.parametrize("seed", range(5))
def test_a_true_table_gives_its_exact_value(seed):
    table = random_table(seed)
    level = robotgrid.load(Drawn(table, shown=table), gamma=0.9)
    assert not level.world.why_no_table
    assert robotgrid.solve(level).start_value == pytest.approx(start_value(table, 0.9))


def test_outcomes_out_of_reach_are_trusted_only_on_request():
    env = Drawn(lock(0.5), shown=lock(0.5))
    with pytest.raises(InputError, match=r"did not reach \d+ outcomes.*did not cover it"):
        robotgrid.solve(env)
    env.trust_table = True
    answer = robotgrid.solve(env, gamma=1)
    assert answer.start_value == pytest.approx(0.5**23)
    assert "taken on trust" in answer.level.title


def test_gymnasiums_own_lake_has_a_solution_however_large():
    assert not robotgrid.load(lake(desc=generate_random_map(20, seed=1))).world.why_no_table


def test_a_lake_with_its_step_replaced_is_checked_in_full():
    env = lake("FrozenLake8x8-v1", is_slippery=False).unwrapped
    step = env.step

    def doubled(action):
        state, reward, *rest = step(action)
        return state, 2 * reward, *rest

    env.step = doubled
    assert robotgrid.solve(env, gamma=1).start_value == 2


def test_a_wrapper_that_fixes_the_start_outranks_the_declared_starts():
    class AlwaysTheSame(gymnasium.Wrapper):
        def reset(self):  # with no seed, as many are written
            self.env.reset()
            self.env.unwrapped.s = 2
            return 2, {}

    env = AlwaysTheSame(lake(desc=["SFSG"], is_slippery=False))
    assert robotgrid.solve(env, gamma=0.5).start_value == 1


# Estimates


def test_an_estimate_steers_to_a_reward_that_random_steps_never_meet():
    answer = robotgrid.solve(Drawn(lock()), gamma=1)
    assert answer.start_value == 1
    assert "estimated" in answer.level.title


@pytest.mark.parametrize("seed", range(5))
def test_an_estimate_is_near_the_true_value(seed):
    table = random_table(seed)
    answer = robotgrid.solve(Drawn(table), gamma=0.9)
    assert answer.start_value == pytest.approx(start_value(table, 0.9), rel=0.05)
    assert "score ±" in answer.level.title


def test_no_estimate_is_given_of_a_world_that_the_steps_did_not_cover():
    with pytest.raises(InputError, match="did not cover it"):
        robotgrid.solve(Drawn(lock(0.5)))


def test_no_estimate_is_given_if_the_observation_is_not_the_state():
    with pytest.raises(InputError, match=r"not its whole state.*the action before it"):
        robotgrid.solve(StickyAction(lake(is_slippery=False), 0.25))
    with pytest.raises(InputError, match="not its whole state"):  # its lightning pays only once
        robotgrid.solve(gymnasium.make("robotgrid.gym:RobotGrid-v0", level="way-home"))


# Time limits


def test_an_environments_own_clock_is_a_time_limit_and_not_an_ending():
    answer = robotgrid.solve(Corridor(clock=10), gamma=1)
    assert (answer.start_value, answer.level.settings.max_steps) == (-7, 10)


def test_training_looks_past_a_truncation():
    class Flaky(gymnasium.Wrapper):
        """Truncates at state 3, unless it comes there by the shortest way."""

        def step(self, action):
            state, reward, ends, _, info = self.env.step(action)
            return state, reward, ends, state == 3 and self.env.time > 3, info

    env = Flaky(Corridor())
    result = robotgrid.train(env, seed=1, gamma=1, alpha=1, episodes=2000)
    assert result.q[:3, 1].tolist() == [-7, -6, -5]
    assert result.run.position.cuts > 0
    with pytest.raises(InputError, match="which no time limit explains"):
        robotgrid.solve(env)


def test_the_shortest_of_nested_time_limits_counts():
    answer = robotgrid.solve(TimeLimit(lake(max_episode_steps=10), 500))
    assert answer.level.settings.max_steps == 10
    assert answer.arrival == pytest.approx(0.035, abs=0.01)


@pytest.mark.parametrize("wrap", [lambda env: env, gymnasium.Wrapper])
def test_our_own_environment_keeps_its_max_steps(wrap):
    env = wrap(gymnasium.make("robotgrid.gym:RobotGrid-v0", level="frozen-lake"))
    assert robotgrid.load(env).settings.max_steps == 200


def test_a_clock_that_random_steps_never_meet_is_found():
    class Clocked(gymnasium.Wrapper):
        def reset(self, **keywords):
            self.time = 0
            return self.env.reset(**keywords)

        def step(self, action):
            self.time += 1
            state, reward, ends, _, info = self.env.step(action)
            return state, reward, ends, self.time == 300, info

    assert robotgrid.load(Clocked(lake().unwrapped)).settings.max_steps == 300


def test_an_endless_environment_is_cut_at_a_stated_cap():
    result = robotgrid.train(Drawn([[[(1.0, 0, 1.0, False)]]]), seed=1, episodes=1)
    assert result.steps == 1000
    assert "cuts episodes at 1,000" in str(result)
    assert result.arrival is None


def test_max_steps_beyond_a_live_environments_own_limit_is_refused():
    with pytest.raises(InputError, match="cuts each episode at 10 steps itself"):
        robotgrid.load(TimeLimit(Corridor(), 10), max_steps=50)


# Arrival


def test_a_goal_that_costs_is_still_a_goal():
    cliff = TransformReward(gymnasium.make("CliffWalking-v1"), lambda r: r / 10)
    assert robotgrid.train(cliff, seed=1, episodes=500, alpha=0.5).arrival == 1
    assert robotgrid.train(Corridor(), seed=1).arrival == 1


def test_the_only_ending_that_a_robot_found_need_not_be_the_goal():
    result = robotgrid.train(Drawn(lock()), seed=1, episodes=10)
    assert (result.expected_score, result.arrival) == (0, 0)


def test_arrival_is_unknown_if_a_better_ending_may_lie_out_of_reach():
    assert robotgrid.train(Drawn(lock(0.5)), seed=1, episodes=10).arrival is None


# Seeds, and what cannot be loaded


@pytest.mark.parametrize("module", [np.random, random])
def test_a_seed_fixes_an_environment_that_uses_global_random_numbers(module):
    level = robotgrid.load(Corridor(draw=module.random))
    module.seed(5)
    expected = module.random()
    module.seed(5)
    runs = [robotgrid.train(level, seed=seed, episodes=10).returns.tolist() for seed in (1, 1, 2)]
    assert runs[0] == runs[1] != runs[2]
    assert module.random() == expected


def test_an_environment_that_no_seed_fixes_is_warned_of():
    with pytest.warns(UserWarning, match="will not repeat"):
        robotgrid.train(Corridor(draw=random.Random(0).random), seed=1, episodes=1)


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: TransformReward(lake(), lambda r: np.array([r, -1])), "reward is 2 numbers"),
        (lambda: TransformReward(lake(), lambda r: None), "must be a finite number"),
        (lambda: TransformReward(lake(), lambda r: np.nan), "must be a finite number"),
        (lambda: gymnasium.make_vec("FrozenLake-v1", 2), "vector environment"),
    ],
)
def test_what_cannot_be_learned_is_refused_for_the_true_reason(make, message):
    with pytest.raises(InputError, match=message):
        robotgrid.load(make())


def test_loading_does_not_draw_each_step():
    env = lake(render_mode="human")
    env.unwrapped.render = lambda: pytest.fail("it was drawn")
    robotgrid.load(env)
    assert env.render_mode == "human"
