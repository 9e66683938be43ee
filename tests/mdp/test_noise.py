"""Noise on rewards, and a new problem for each seed."""

import numpy as np
import pytest
from pytest import approx
from scipy import stats

import robotgrid
from robotgrid.errors import InputError
from robotgrid.evaluation.judge import Judge
from robotgrid.game.manual_play import ManualGame
from robotgrid.game.play_medals import PlayPar
from robotgrid.levels.reward_spread import drawn_rewards
from robotgrid.storage.saved_runs import load_run, save_run
from robotgrid.training.episode_history import RETURN
from robotgrid.training.jit.compiled_driver import cache_key
from robotgrid.training.timeline import Timeline
from robotgrid.ui.precompile import recipe_of, tiny_run
from robotgrid.ui.run_session import RunSession
from tests.helpers import RIGHT, TABLE, level, trainer

COIN = f"end: won lost\n{TABLE}s,toss,won,0.25,1000\ns,toss,lost,0.75,0\n"


def test_noise_is_gaussian_and_does_not_depend_on_the_outcome():
    run = trainer(COIN, reward_noise=2)
    run.advance(20_000)
    rewards = run.history.means(RETURN)
    has_won = rewards > 500
    assert has_won.mean() == approx(0.25, abs=0.01)
    for noise in (rewards[has_won] - 1000, rewards[~has_won]):
        assert stats.kstest(noise, stats.norm(0, 2).cdf).pvalue > 0.01
        assert abs(np.corrcoef(noise[1:], noise[:-1])[0, 1]) < 0.04


@pytest.mark.parametrize("name", ["way-home", "frozen-lake", "market"])
def test_the_answer_key_is_that_of_the_level_without_noise(name):
    assert str(robotgrid.solve(name, reward_noise=5)) == str(robotgrid.solve(name))


def test_only_noise_that_is_there_changes_a_fingerprint():
    assert level("cliff", reward_noise=0).fingerprint == level("cliff").fingerprint
    assert level("cliff", reward_noise=1).fingerprint != level("cliff").fingerprint
    assert "noise" not in level("cliff").standalone_text()


def test_a_model_keeps_the_mean_of_noisy_rewards():
    run = trainer(f"end: z\n{TABLE}s,go,z,1,3\n", reward_noise=1, planning=1)
    run.advance(500)
    assert run.learner.model.size == 1
    assert run.learner.model.reward[0] == approx(run.history.means(RETURN).mean())


def test_a_player_meets_the_noise_but_is_marked_without_it():
    noisy = level("S..G", reward_noise=50)
    game = ManualGame(noisy, seed=1)
    for _ in range(3):
        game.move(RIGHT)
    first_two = game.moves[:2]
    assert all(abs(move.reward - -1) > 1 for move in first_two)
    assert PlayPar.of(noisy).award(game)[:2] == ("gold", 98)
    game.undo()
    assert game.moves == first_two


def test_rewinding_repeats_the_noise():
    line = Timeline(trainer("way-home", 1, reward_noise=2))
    line.advance(40, trace=1)
    then = line.trainer.q.tolist(), line.trainer.recent(1)[0].move
    line.advance(500, trace=1)
    list(line.seek(step=40))
    assert (line.trainer.q.tolist(), line.trainer.recent(1)[0].move) == then
    assert then[1].reward % 1


@pytest.mark.parametrize("name", ["way-home", "cliff", "frozen-lake", "testbed"])
def test_the_app_compiles_the_right_code_for_a_noisy_run(name):
    run = trainer(name, reward_noise=1)
    runs = [run, tiny_run(recipe_of(run))]
    assert len({cache_key(one.driver_parts(is_compiled=True)) for one in runs}) == 1


def test_a_new_seed_in_the_app_gets_a_new_judge():
    session = RunSession(trainer("testbed", 3))
    session.background_judge.judge = Judge.of(session.run.world, session.run.settings)
    assert session.restarted(session.level, 3).background_judge.judge is not None
    assert session.restarted(session.level, 4).background_judge.judge is None


def test_true_values_are_standard_normal_and_unrelated():
    values = drawn_rewards(level("testbed").written_world, 1, range(2000))
    assert stats.kstest(values.ravel(), "norm").pvalue > 0.01
    assert values.max(axis=1).mean() == approx(1.539, abs=0.04)  # the mean best of ten normals


def test_a_run_meets_its_seeds_problem_unless_one_is_named(tmp_path):
    third = level("testbed", problem=3).world.reward
    run = trainer("testbed", 3)
    assert (run.world.reward == third).all()
    assert (trainer("testbed", 4).world.reward != third).all()
    assert (trainer("testbed", 4, problem=3).world.reward == third).all()
    assert (run.restarted(run.level, 4).world.reward == trainer("testbed", 4).world.reward).all()
    assert (run.level.changed({"reward-noise": 2}).world.reward == third).all()
    save_run(run, tmp_path / "run.npz")
    assert (load_run(tmp_path / "run.npz").world.reward == third).all()


@pytest.mark.parametrize(
    ("name", "flags", "complaint"),
    [
        ("cliff", {"reward_noise": -1}, "reward-noise"),
        ("cliff", {"reward_spread": 1}, "does not apply to a map"),
        ("market", {"problem": 2}, "without reward-spread"),
    ],
)
def test_senseless_noise_is_refused(name, flags, complaint):
    with pytest.raises(InputError, match=complaint):
        level(name, **flags)


def test_gymnasium_gets_the_noise_and_the_seeds_problem():
    pytest.importorskip("gymnasium")
    from robotgrid.gym import RobotGridEnv

    env = RobotGridEnv("testbed")
    assert env.P[0][2][0][2] == level("testbed", problem=0).world.reward[2]
    env.reset(seed=5)
    rewards = []
    for _ in range(2000):
        rewards.append(env.step(2)[1])
        env.reset()
    true_value = level("testbed", problem=5).world.reward[2]
    assert env.P[0][2][0][2] == true_value
    assert (np.mean(rewards), np.std(rewards)) == approx((true_value, 1), abs=0.07)
