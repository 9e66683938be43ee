"""A bandit by hand: who wins, what earns a medal, and what is kept."""

import json
import random

import pytest
from pytest import approx

from robotgrid.errors import InputError
from robotgrid.game.bandit_game import BanditGame
from robotgrid.game.bandit_match import BanditMatch
from robotgrid.training.episode_history import RETURN
from tests.helpers import TABLE, level, trainer

# Noise a hundred times the gap between the arms, so the totals say nothing of the choices.
TWO_ARMS = f"end: z\nreward-noise: 100\n{TABLE}s,poor,z,1,1\ns,good,z,1,2\n"


def play(game, *arms):
    """Pull these arms, and then the last of them until the game is over."""
    for arm in [*arms, *[arms[-1]] * 50]:
        game.pull(arm)


def best_arm(game):
    return game.is_best.index(True)


def test_the_robot_is_an_ordinary_run_on_the_same_problem():
    game = BanditGame(level("testbed"), seed=3, robot="ε-greedy")
    game.pull(0)
    assert len(game.robot_rewards) == 1
    play(game, 0)
    run = trainer("testbed", 3)
    run.advance(50)
    assert len(game.rewards) == 50
    assert game.robot_rewards == run.history.means(RETURN).tolist()
    assert game.true_values == run.world.reward.tolist()


def test_the_better_choices_win_whatever_the_totals():
    robot_took_more = 0
    for seed in range(8):
        game = BanditGame(level(TWO_ARMS), seed, "UCB")
        play(game, 0, 1)
        assert game.result.worth == 1 + 49 * 2
        assert game.result.robot_worth == 50 + game.robot_arms.count(1)
        assert game.result.lead == (1 if game.robot_arms.count(0) > 1 else 0)
        robot_took_more += sum(game.robot_rewards) > sum(game.rewards)
    assert robot_took_more


def test_guessing_the_best_arm_earns_nothing():
    match = BanditMatch(level("testbed"), seed=3)
    play(match, best_arm(match.game))
    assert match.game.result.share_beaten > 0.9
    assert (match.game.result.medal, match.wins) == ("", 0)
    assert "only 1 of 10" in match.game.doubt


def test_sound_play_earns_medals_and_random_play_none():
    rng = random.Random(0)
    medals = {"sound": 0, "random": 0}
    for seed in range(12):
        sound = BanditGame(level("testbed"), seed, "greedy")
        careless = BanditGame(level("testbed"), seed, "greedy")
        for arm in range(10):
            sound.pull(arm)
        while not careless.is_over:
            means = [sum(paid) / len(paid) for paid in map(sound.paid_by, range(10))]
            sound.pull(means.index(max(means)))
            careless.pull(rng.randrange(10))
        medals["sound"] += bool(sound.result.medal)
        medals["random"] += bool(careless.result.medal)
    assert medals["sound"] >= 6 and medals["random"] == 0


def test_a_problem_that_was_played_or_watched_is_only_practice():
    first = BanditMatch(level("testbed"), seed=3)
    play(first, 0, 1, 2, 3, best_arm(first.game))
    assert (first.wins, first.game.result.medal) == (1, "gold")
    again = BanditMatch(level("testbed"), seed=3)
    play(again, 0, 1, 2, 3, best_arm(again.game))
    assert (again.wins, again.game.result.medal) == (1, "")
    assert not BanditMatch(level("testbed"), seed=4).game.is_known
    assert BanditMatch(level("testbed"), seed=4, watched_seed=4).game.is_known


def test_a_game_that_was_left_comes_back_before_the_one_asked_for():
    left = BanditMatch(level("testbed"), seed=3)
    left.next_robot()
    for arm in (4, 4, 9):
        left.pull(arm)
    with pytest.raises(InputError, match="Finish this game"):
        left.next_robot()
    back = BanditMatch(level("testbed"), seed=8)
    assert (back.game.robot, back.game.arms) == ("UCB", [4, 4, 9])
    assert back.game.rewards == approx(left.game.rewards)
    back.next_game()
    assert (back.game.seed, back.game.arms) == (8, [])


@pytest.mark.parametrize("damage", [{"arms": "12"}, {"seed": -4}, {"known": 3}, {"arms": [0.5]}])
def test_a_damaged_game_is_left_alone(damage):
    match = BanditMatch(level("testbed"), seed=3)
    match.pull(1)
    document = json.loads(match.saved.path.read_text())
    document["work"] |= damage
    match.saved.path.write_text(json.dumps(document))
    back = BanditMatch(level("testbed"), seed=3)
    back.pull(2)
    assert "damaged" in back.saved.problem
    assert json.loads(match.saved.path.read_text()) == document
