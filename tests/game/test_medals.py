import random

import pytest

from robotgrid.evaluation.judge import Judge
from robotgrid.game.manual_play import ManualGame
from robotgrid.game.play_medals import PlayPar
from tests.evaluation.simulation import random_level
from tests.evaluation.test_judge import CAP, CAP_CHAIN
from tests.game.test_game import played
from tests.helpers import DOWN, LEFT, RIGHT, UP, level


def play_out(loaded, seed, choose):
    game = ManualGame(loaded, seed)
    while not game.is_over:
        game.move(choose(game))
    return game


@pytest.mark.parametrize(
    ("name", "flags", "action"), [("frozen-lake", {}, UP), ("way-home", {"slip": 0.1}, LEFT)]
)
def test_idling_earns_neither_a_medal_nor_a_record(name, flags, action):
    game = played(name, *[action] * 200, **flags)
    assert game.is_over and PlayPar.of(game.level).award(game) is None


def test_an_ending_that_costs_is_not_a_win():
    text = "state,action,next,probability,reward,ends\na,jump,dead,1,-100,yes\na,walk,home,1,10,yes"
    assert [played(text, action).has_won for action in (0, 1)] == [False, True]


def test_par_is_a_score_that_fits_in_the_cap():
    par = PlayPar.of(level(CAP))
    assert par.score == 98 and par.award(played(CAP, RIGHT, RIGHT, RIGHT)).medal == "gold"
    assert PlayPar.of(level(CAP, max_steps=7)).score == 125
    assert PlayPar.of(level(CAP_CHAIN)).score is None


def test_par_gets_home_even_where_quitting_pays_better():
    assert PlayPar.of(level("why-bother")).score == 7 * -10 + 20


@pytest.mark.parametrize(
    ("bumps", "medal"), [(0, "gold"), (1, "silver"), (2, "bronze"), (3, "")]
)  # par is 100 - 9 × 10, with 190 at stake, and a bump costs 17
def test_a_medal_is_for_coming_close_to_par(bumps, medal):
    game = played(
        "S.........G", *[UP] * bumps, *[RIGHT] * 10, step_reward=-10, bump_reward=-17, gamma=1
    )
    assert PlayPar.of(game.level).award(game).medal == medal


def test_luck_is_taken_out_of_the_score():
    # One wasted bump at the start costs a step, whichever way the ice then throws the player.
    loaded = level("S..G", slip=0.4)
    par = PlayPar.of(loaded)
    scores = set()
    for seed in range(20):
        game = play_out(loaded, seed, lambda game: RIGHT if game.moves else LEFT)
        assert par.award(game).score == pytest.approx(par.score - 1)
        scores.add(game.episode.score)
    assert par.score == pytest.approx(101 - 3 / 0.6) and len(scores) > 3


@pytest.mark.parametrize("flags", [{}, {"step_reward": 0}, {"goal_reward": 1e9}, {"slip": 0.2}])
def test_wandering_home_earns_no_medal(flags):
    loaded = level("S....../" + "......./" * 3 + "......G", **flags)
    rng = random.Random(0)
    par = PlayPar.of(loaded)
    awards = [par.award(play_out(loaded, n, lambda game: rng.randrange(4))) for n in range(60)]
    assert sum(map(bool, awards)) > 25 and not any(award and award.medal for award in awards)


def test_a_lucky_slide_across_the_lake_earns_no_medal():
    loaded = level("frozen-lake")
    par = PlayPar.of(loaded)
    awards = [par.award(play_out(loaded, seed, lambda game: DOWN)) for seed in range(300)]
    assert sum(map(bool, awards)) > 5 and not any(award and award.medal for award in awards)


@pytest.mark.parametrize("seed", range(60))
def test_a_medal_needs_an_arrival_and_the_best_policy_always_gets_gold(seed):
    """On a random level, played at random, by its last action, and by its solution."""
    loaded = random_level(seed)
    rng = random.Random(seed)
    par = PlayPar.of(loaded)
    judge = Judge.of(loaded.world, loaded.settings)
    for number in range(10):
        for choose in (lambda game: rng.choice(game.choices), lambda game: game.choices[-1]):
            game = play_out(loaded, number, choose)
            award = par.award(game)
            assert game.has_won or not loaded.world.has_goal or award is None
            if award and award.medal and not loaded.world.is_random:
                assert game.episode.score >= par.score - 0.25 * par.target.absolute_total

    def best(game):
        state = judge.solution.world.state_at(game.episode.state, game.episode.gone)
        return int(judge.solution.policy[state])

    if par.perfect_player and par.perfect_player.follows_solution and not judge.problem:
        games = [play_out(loaded, number, best) for number in range(10)]
        assert {par.award(game).medal for game in games if game.has_finished} <= {"gold"}
