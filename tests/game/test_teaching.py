import random

import pytest

from robotgrid.errors import InputError
from robotgrid.game.campaign import campaign
from robotgrid.game.teaching_by_hand import Teaching
from tests.helpers import DOWN, LEFT, RIGHT, UP, level, random_map

TAUGHT = [stage.level for stage in campaign() if stage.kind == "teach"]
PLAIN = {"step_reward": 0, "alpha": 1, "gamma": 0.8, "teach": 2}


def follow_the_advice(teaching, most_moves):
    for start in teaching.level.world.starts.tolist():
        while not teaching.gets_home(start):
            assert len(teaching.taught_moves) < most_moves
            move = teaching.helpful_move(start)
            teaching.carry(move.state)
            teaching.steer(move.action)


def test_two_equally_good_ways_home_do_not_leave_it_lost():
    teaching = Teaching(level("S./.G", **PLAIN), [(1, DOWN), (2, RIGHT), (0, RIGHT), (0, DOWN)])
    assert teaching.run.q[0].tolist() == [0, 80, 0, 80]
    assert [move.next_state for move in teaching.walk(0)] == [2, 3]
    assert teaching.stars == 1


def test_it_does_not_gamble_on_a_tie_that_may_end_on_a_mine():
    teaching = Teaching(level("MSG", **PLAIN | {"step_reward": -1}), [(1, UP), (1, DOWN)])
    assert teaching.run.greedy()[1].tolist() == [False, False, True, True]
    assert (teaching.walk(1), teaching.stars) == ([], 0)
    assert teaching.helpful_move(1)[:2] == (1, RIGHT)


def test_no_move_is_advised_where_none_would_help():
    """At γ 1 a step back is worth the full 100, so it ties with going on for good."""
    moves = [(1, RIGHT), (0, RIGHT), (1, LEFT)]
    teaching = Teaching(level("S.G", **PLAIN | {"gamma": 1}), moves)
    assert not teaching.gets_home(0)
    assert teaching.helpful_move(0) is None


def test_the_advice_joins_a_road_that_is_already_taught():
    long_way = [(5, UP), (4, RIGHT), (3, RIGHT)]
    teaching = Teaching(level("S.G/...", **PLAIN), long_way)
    assert teaching.helpful_move(0)[:2] == (0, DOWN)


@pytest.mark.parametrize("taught", TAUGHT, ids=lambda taught: taught.name)
def test_the_advice_wins_a_shipped_level_after_any_fumbling(taught):
    for seed in range(5):
        rng = random.Random(seed)
        teaching = Teaching(taught)
        for _ in range(40 * seed):
            teaching.steer(rng.randrange(4))
        follow_the_advice(teaching, most_moves=40 * seed + taught.places)
        assert teaching.stars


@pytest.mark.parametrize("seed", range(20))
def test_the_advice_wins_a_random_level(seed):
    rng = random.Random(seed)
    rules = {"step_reward": rng.choice([0, -1]), "alpha": rng.choice([0.5, 1])}
    rows = random_map(seed, most=4, tiles="....#M")
    teaching = Teaching(level("/".join(rows), **PLAIN | rules))
    for _ in range(30):
        teaching.steer(rng.randrange(4))
    follow_the_advice(teaching, most_moves=100)
    assert teaching.stars


def test_there_is_nothing_to_undo_at_first():
    with pytest.raises(InputError, match="no move to undo"):
        Teaching(level("baby-steps")).undo()


def test_no_level_tells_the_player_to_use_shift():
    assert not any("shift" in stage.level.text.lower() for stage in campaign())
