import pytest

import robotgrid
from robotgrid.results.train_result import Training
from tests.helpers import TABLE, level, trained

CASES = {
    "loop-is-optimal": ("way-home", {"recharge": True, "gamma": 0.99}),
    "quitting-is-optimal": ("why-bother", {}),
    "needs-memory": ("there-and-back", {}),
    "step-cap-too-short": ("way-home", {"max_steps": 8}),
    "reward-loop": ("way-home", {"recharge": True}),
    "goal-never-reached": (
        "S" + "." * 30 + "G",
        {"step_reward": 0, "max_steps": 40, "episodes": 30},
    ),
    "stopped-exploring": ("+1 S . . . . . +10", {"epsilon": 0, "step_reward": 0}),
    "alpha-too-high": ("thin-ice", {"slip": 0.4}),
    "still-learning": ("windy", {"episodes": 25}),
}


def cured(result):
    """The result of carrying out its diagnosis's remedy."""
    remedy = result.diagnosis.remedy
    run = result.run
    if remedy.restarts:
        return robotgrid.train(remedy.level_for(run), seed=run.seed, episodes=remedy.episodes)
    run.tune(remedy.changes)
    run.advance(episodes=remedy.episodes)
    return Training(run)


@pytest.mark.parametrize("code", CASES)
def test_each_fault_is_named_and_its_remedy_cures_it(code):
    name, flags = CASES[code]
    results = [Training(trained(name, seed, **flags)) for seed in range(8)]
    named = [result for result in results if result.diagnosis.code == code]
    assert len(named) >= 6, [result.diagnosis.code for result in results]
    assert [cured(result).diagnosis.code for result in named] == ["healthy"] * len(named)


@pytest.mark.parametrize("name", ["way-home", "market", "portals", "frozen-lake", "ad-bidding"])
def test_a_learned_level_is_healthy(name):
    assert robotgrid.train(name, seed=1).diagnosis.code == "healthy"


def test_a_world_with_no_goal_gets_no_code_about_goals_or_loops():
    for name in ("market", "portals"):
        assert robotgrid.train(name, seed=1, episodes=0).diagnosis.code == "still-learning"


def test_a_table_can_prefer_a_loop_too():
    loaded = level("end: z\n" + TABLE + "a,stay,a,1,1\na,leave,z,1,5")
    result = robotgrid.train(loaded, seed=0, episodes=20)
    assert result.diagnosis.code == "loop-is-optimal"
    assert result.diagnosis.remedy.changes["gamma"] < 0.81  # 1 / (1 - γ) must not beat 5


def test_a_reward_loop_is_drawn():
    cycle = robotgrid.train("way-home", seed=1, recharge=True).diagnosis.cycle
    assert len(cycle) == 2 and sorted(move.reward for move in cycle) == [-1, 5]


def test_no_cause_is_invented_where_nothing_can_be_judged():
    assert robotgrid.train("market", seed=0, gamma=1, episodes=5).diagnosis.code == "unknown"


def test_avoiding_disaster_is_not_yet_learning():
    result = robotgrid.train("cliff", seed=1, slip=0.1, gamma=0.95, max_steps=200, episodes=1)
    assert result.verdict.share > 0.9 and result.diagnosis.code == "goal-never-reached"


def test_a_good_gamble_is_not_quitting():
    rows = "a,safe,win,1,1\na,bet,win,0.4,100\na,bet,lose,0.6,-10"
    gamble = level("end: win\nbad-end: lose\n" + TABLE + rows)
    results = [robotgrid.train(gamble, seed=seed) for seed in range(5)]
    assert {one.diagnosis.code for one in results if one.q[0].argmax() == 1} == {"healthy"}


def test_a_discount_that_hides_the_goal_is_the_levels_fault():
    assert robotgrid.train("way-home", seed=1, gamma=0).diagnosis.code == "loop-is-optimal"


def test_memory_is_missed_on_ice_too():
    result = robotgrid.train(level("L.S..G", lightning_reward=50, slip=0.1), seed=1)
    assert result.diagnosis.code == "needs-memory"


def test_the_remedy_for_noisy_rewards_works_as_it_is_worded():
    result = robotgrid.train("cliff", seed=1, reward_noise=2)
    assert "alpha-decay 0.6" in str(result.diagnosis.remedy)
    assert cured(result).diagnosis.code == "healthy"


def test_values_that_blow_up_are_named():
    result = robotgrid.train("cliff", seed=1, reward_noise=10, episodes=30, max_steps=5000)
    assert result.q.max() > 2000  # every true value is below 0
    assert result.diagnosis.code == "values-blew-up"
    after = cured(result)
    assert after.q.max() < 100 and after.arrival == 1
