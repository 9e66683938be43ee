"""Comparing on a bandit: in lockstep or alone, each seed gives the numbers of an ordinary run."""

import numpy as np
import pytest
from pytest import approx

import robotgrid
from robotgrid.errors import InputError
from robotgrid.evaluation.bandit_judge import judge_pulls
from robotgrid.evaluation.comparison import parallel_runs
from robotgrid.evaluation.judge import Judge
from robotgrid.learning.algorithms import ALGORITHMS
from robotgrid.learning.exploring import EXPLORATIONS
from robotgrid.training.bandit_pulls import can_pull_together, pull_alone, pull_together
from robotgrid.training.episode_history import RETURN
from robotgrid.training.trainer import Trainer
from tests.helpers import TABLE, command, level

# Two arms tie for best, one has three outcomes, and the state is not the first. `fold` has no rows.
COINS = f"""start: here
end: won lost
epsilon-decay: 0.95
{TABLE}won,fold,won,1,0
here,a,won,0.5,1
here,a,lost,0.5,-1
here,b,won,0.25,4
here,b,lost,0.75,0
here,c,won,0.2,3
here,c,won,0.4,1
here,c,lost,0.4,0
"""
SURE = f"end: z\n{TABLE}s,a,z,1,1\ns,b,z,1,2\ns,c,z,1,2\n"
SEEDS = range(40, 52)
PULLS = 70


def together(bandit, pulls=PULLS):
    work = pull_together(bandit, SEEDS, pulls)
    while True:
        try:
            next(work)
        except StopIteration as stop:
            return stop.value


def test_which_algorithms_go_in_lockstep():
    ours = [name for name, algorithm in ALGORITHMS.items() if algorithm.source is None]
    able = {name for name in ours if can_pull_together(level("testbed", algorithm=name))}
    assert able == {"q-learning", "sarsa", "expected-sarsa"}
    assert not can_pull_together(level("testbed", planning=1))


@pytest.mark.parametrize("exploration", EXPLORATIONS)
@pytest.mark.parametrize(
    ("text", "flags"),
    [
        ("testbed", {}),
        ("testbed", {"algorithm": "sarsa", "alpha": 0.1, "initial_q": 5, "problem": 2}),
        (COINS, {"algorithm": "expected-sarsa", "alpha_decay": 0.7}),
        (COINS, {"reward_noise": 0.5, "reward_spread": 2}),
        (SURE, {"alpha": 1}),
    ],
)
def test_lockstep_gives_each_seed_its_own_run_to_the_last_bit(text, flags, exploration):
    bandit = level(text, exploration=exploration, **flags)
    many = together(bandit)
    for row, seed in enumerate(SEEDS):
        alone = pull_alone(Trainer(bandit, seed), PULLS, lambda done: None)
        assert many.arms[row].tolist() == alone.arms[0].tolist()
        assert many.rewards[row].tolist() == alone.rewards[0].tolist()
        assert many.greedy.keys() == alone.greedy.keys()
        assert all((many.greedy[pull][row] == alone.greedy[pull]).all() for pull in many.greedy)


@pytest.mark.parametrize("text", ["testbed", COINS, SURE])
@pytest.mark.parametrize("pulls", [2, 150])
def test_many_runs_are_judged_as_the_judge_would(text, pulls):
    bandit = level(text)
    many = together(bandit, pulls)
    standings = judge_pulls(bandit, SEEDS, many)
    for row, seed in enumerate(SEEDS[:6]):
        run = Trainer(bandit, seed)
        run.advance(pulls)
        assert run.history.means(RETURN).tolist() == many.rewards[row].tolist()
        judge = Judge.of(run.world, run.settings)
        verdict = judge.verdict(run)
        assert standings.greedy_value[row] == approx(verdict.own.value)
        assert standings.arrival[row] == approx(verdict.own.arrival)
        assert standings.is_optimal[row] == verdict.optimal
        assert standings.optimal_by[row] == (verdict.optimal_by or -1)
        assert standings.chose_best[row].sum() == run.visits[~judge.solution.is_wrong].sum()


@pytest.mark.parametrize(
    "asked", [{"episodes": 20}, {"steps": 20, "plot": "best", "over": "steps"}]
)
def test_a_comparison_is_the_same_in_lockstep_in_groups_or_alone(monkeypatch, asked):
    def compared():
        vary = {"epsilon": [0, 0.5]}
        return robotgrid.compare("testbed", vary, seeds=7, seed=3, workers=1, **asked).to_dict()

    alone = compared()
    monkeypatch.setattr(parallel_runs, "FEWEST_IN_LOCKSTEP", 1)
    monkeypatch.setattr(parallel_runs, "run_seed", None)  # so that it cannot be used
    assert compared() == alone
    monkeypatch.setattr(parallel_runs, "MOST_PULLS_HELD", 100)
    assert compared() == alone


def test_any_learner_is_measured_on_every_pull():
    """Optimism makes it try all three arms. After that, it keeps to the two best."""
    vary = {"algorithm": ["monte-carlo", "q-lambda"]}
    settings = {"alpha": 1, "epsilon": 0, "initial_q": 9, "episodes": 200}
    result = robotgrid.compare(level(SURE), vary, seeds=4, **settings)
    for variant in result.to_dict()["variants"]:
        assert sum(variant["best_shares"][:3]) == approx(2)
        assert variant["best_shares"][3:] == [1] * 197
        assert variant["best_share"] == approx(199 / 200)


class FirstArm:
    def __init__(self, states, actions):
        self.q = [[0.0] * actions for _ in range(states)]

    def choose(self, state):
        return 0

    def learn(self, state, action, reward, next_state, ended):
        self.q[state][action] = reward

    def q_values(self, state):
        return self.q[state]


def test_a_students_agent_meets_our_robot_on_a_bandit():
    result = robotgrid.compare(level(SURE), agent=FirstArm, seeds=2, episodes=30)
    ours, theirs = result.to_dict()["variants"]
    assert (theirs["training_return"], theirs["best_share"]) == (1, 0)
    assert ours["best_share"] > 0


@pytest.mark.parametrize("seeds", [2, 100])
def test_no_pulls_at_all_is_no_error(seeds):
    result = robotgrid.compare("testbed", seeds=seeds, episodes=0)
    assert "No average reward was measured" in str(result)


def test_settings_can_vary_together(capsys):
    result = robotgrid.compare("cliff", {"alpha:gamma": [(0.1, 0.9), "0.5:1"]}, seeds=1, episodes=2)
    pairs = [(one.level.settings.alpha, one.level.settings.gamma) for one in result.variants]
    assert pairs == [(0.1, 0.9), (0.5, 1)]
    assert np.loadtxt(result.csv().splitlines()[1:], delimiter=",", usecols=(0, 1)).shape == (4, 2)
    status, _, complaint = command(capsys, "compare", "cliff", "--vary", "alpha:gamma=0.1,0.5:1")
    assert status == 2 and "alpha:gamma needs 2 values at a time" in complaint


@pytest.mark.parametrize(
    ("vary", "over", "complaint"),
    [
        ({"alpha:gamma": ["0.1:1"], "gamma": [0.5]}, "episodes", "varied twice"),
        ({"alpha:alpha": ["0.1:1"]}, "episodes", "names a setting twice"),
        ({"alpha:gamma": ["0.1:1", "0.1:1.0"]}, "episodes", "lists a value twice"),
        ({"alpha:gamma": ["0.1:1"]}, "setting", "cannot be plotted over setting"),
    ],
)
def test_senseless_pairs_are_refused(vary, over, complaint):
    with pytest.raises(InputError, match=complaint):
        robotgrid.compare("cliff", vary, over=over)


@pytest.mark.parametrize("how", [{}, {"method": "value-iteration"}, {"policy": "random"}])
def test_solve_says_which_problem_it_shows(how):
    report = str(robotgrid.solve("testbed", **how))
    assert report.splitlines()[0].endswith("problem 0") and "--problem" in report
    report = str(robotgrid.solve("testbed", problem=3, **how))
    assert report.splitlines()[0].endswith("problem 3") and "--problem" not in report
