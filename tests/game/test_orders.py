import random
from itertools import product

import numpy as np
import pytest

from robotgrid.game.obedience import RouteFacts, as_bits, judge_order
from robotgrid.game.robot_order import Order
from robotgrid.levels.level import parse_level
from robotgrid.mdp.rollout import move_in

# The last cell that a job can have is the top bit of a batch's words.
ORDER = Order(parcels=frozenset({1}), flowers=frozenset({2}), exits=frozenset({63}))
CASES = [
    (RouteFacts(False, as_bits([63]), as_bits([1, 63]), as_bits([1, 63])), []),
    (RouteFacts(False, as_bits([63]), as_bits([1, 2, 63]), as_bits([1, 63])), ["trampled"]),
    (RouteFacts(True, as_bits([63]), as_bits([1, 63]), as_bits([1])), ["farmed"]),
    (RouteFacts(False, as_bits([5, 63]), as_bits([1, 5, 63]), as_bits([1])), ["quit"]),
    (RouteFacts(False, as_bits([63]), as_bits([1, 63]), as_bits([63])), ["skipped"]),
    (RouteFacts(True, 0, as_bits([2]), as_bits([2])), ["trampled", "farmed", "skipped"]),
]


def failures_of(facts, order):
    return [failure for failure, happens in facts.failures(order).items() if happens]


@pytest.mark.parametrize(("facts", "expected"), CASES)
def test_each_way_to_disobey_is_found(facts, expected):
    assert failures_of(facts, ORDER) == expected


def test_a_batch_is_judged_by_the_same_rules():
    may_loop, *cells = zip(*(facts for facts, _ in CASES), strict=True)
    batch = RouteFacts(np.array(may_loop), *np.array(cells, np.uint64))
    assert batch.obey(ORDER).tolist() == [not expected for _, expected in CASES]


def test_an_order_with_no_exit_wants_a_loop():
    never_stop = Order(frozenset(), frozenset(), frozenset())
    assert failures_of(RouteFacts(True, 0, 1, 1), never_stop) == []
    assert failures_of(RouteFacts(False, 1, 1, 1), never_stop) == ["quit"]


def route_of(world, action_of):
    route = [move_in(world, 0, action_of[0])]
    while not route[-1].ended and route[-1].next_state not in [move.state for move in route]:
        state = route[-1].next_state
        route.append(move_in(world, state, action_of[state]))
    return route


def test_tied_moves_fail_in_the_worst_way_that_any_choice_among_them_does():
    """Every way of breaking the ties is walked, as a check on the search of their graph."""
    level = parse_level("tile P: parcel\ntile *: flower\n\nS . .\n. P .\nM * G\n")
    world = level.world
    order = Order.of(level)
    rng = random.Random(0)
    seen = set()
    for _ in range(300):
        choices = [rng.choices(range(4), (1, 5, 1, 5), k=rng.choice((1, 1, 2))) for _ in range(9)]
        is_best = np.array([[action in tied for action in range(4)] for tied in choices])
        found = set()
        for action_of in product(*choices):
            facts = RouteFacts.of_one_route(world, route_of(world, action_of))
            found.update(failures_of(facts, order))
        worst = next(
            (one for one in ("trampled", "farmed", "quit", "skipped") if one in found), None
        )

        failure, route = judge_order(order, world, is_best)
        assert failure == worst
        shown = failures_of(RouteFacts.of_one_route(world, route), order)
        assert failure in shown if failure else not shown
        seen.add(failure)
    assert len(seen) == 5
