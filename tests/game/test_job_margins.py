"""A job's margin, jobs with no discount, and where a robot's route parts from the wanted one."""

import math
import random

import numpy as np
import pytest

from robotgrid.errors import InputError
from robotgrid.game.jobs.job import Job
from robotgrid.game.jobs.job_demo_learner import JobDemoLearner
from robotgrid.game.jobs.obedience_margin import margin_of, widest_margin
from robotgrid.game.jobs.par_search import find_par
from robotgrid.game.jobs.placement_result import PlacementResult
from robotgrid.game.jobs.placement_solver import PlacementSolver
from robotgrid.game.jobs.route_parting import where_routes_part
from robotgrid.mdp.rollout import move_in
from tests.game.test_jobs import job
from tests.helpers import level

PLAIN = "gamma: 1\n"


def robot_of(a_job, *pieces):
    return PlacementResult.of(a_job, a_job.read(pieces)).main_result


@pytest.mark.parametrize(
    ("name", "margin"),
    [
        # These six are from an independent solver.
        ("danger-money", 0.12),
        ("herding", 0.19),
        ("double-fence", 0.24),
        ("sibling-rivalry", 0.38),
        ("overtime", 0.40),
        ("pay-day", 0.69),
        ("first-parcel", 11),  # the roads tie, and a bolt turns one step's -1 into +10
        ("plan-b", 5),  # the flower's road pays 95 less 9 for the puddle, and the long one 91
        ("early-retirement", 4),  # from beside the mine: -10 + 10 - 1 - 10 + 10, against -5
    ],
)
def test_the_margin_of_a_shipped_job(name, margin):
    shipped = Job.of(level(name))
    assert widest_margin(shipped, find_par(shipped).solutions) == pytest.approx(margin, abs=0.005)


def test_a_miss_has_no_margin_and_a_job_that_cannot_be_disobeyed_has_no_limit():
    assert margin_of(job("puddle", "S./PG"), {}) == 0
    corridor = job("puddle", "S.G", PLAIN)
    assert margin_of(corridor, {}) == math.inf
    assert widest_margin(corridor, [{}]) is None


def test_never_getting_home_counts_as_disobeying():
    """At γ 0.5, home is worth -1 + 50 = 49, and bumping for ever -2."""
    assert margin_of(job("puddle", "S.G", "gamma: 0.5\n"), {}) == pytest.approx(51)


def test_a_margin_at_the_highest_discount_is_what_the_detour_costs():
    """To take the bolt and go back round by the other road wastes 2 steps, and delays home by 2."""
    lured = job("lightning", "S.P/.#./..G", "gamma: 0.999\n")
    wasted = 0.999**3 + 0.999**4 + 100 * (0.999**3 - 0.999**5)
    assert margin_of(lured, {1: "lightning"}) == pytest.approx(wasted, abs=1e-6)


def best_by_search(robot, most_moves):
    """The best total of a route that obeys, and of one that does not, by trying every route."""
    world = robot.world
    order = robot.order
    totals = {(int(world.starts[0]), order.parcels, False): 0}
    best = {True: -math.inf, False: -math.inf}
    for _ in range(most_moves):
        longer = {}
        for (state, parcels, has_trampled), total in totals.items():
            for action in range(4):
                move = move_in(world, state, action)
                place = world.place_of(move.next_state)
                left = parcels - {place}
                tramples = has_trampled or place in order.flowers
                if move.ended:
                    obeys = place in order.exits and not left and not tramples
                    best[obeys] = max(best[obeys], total + move.reward)
                else:
                    key = (move.next_state, left, tramples)
                    longer[key] = max(longer.get(key, -math.inf), total + move.reward)
        totals = longer
    return best[True], best[False]


@pytest.mark.parametrize("seed", range(12))
def test_with_no_discount_the_verdict_and_the_margin_agree_with_trying_every_route(seed):
    """A loop that gains shows as a total that goes on growing with the moves allowed."""
    rng = random.Random(seed)
    cells = rng.sample("#MP*......", 10)
    rows = "/".join(map("".join, np.reshape(["S", *cells, "G"], (3, 4))))
    header = PLAIN + rng.choice(["", "step-reward: -9\n", "goal-reward: 3\nmine-reward: -2\n"])
    try:
        one = job("lightning charger puddle", rows, header)
    except InputError:  # home is walled off
        one = job("lightning charger puddle", "S.*./..M./P..G", header)
    pieces = rng.sample(list(one.tray), 2)
    batch = [dict(zip(rng.sample(one.free_cells, 2), pieces, strict=True)) for _ in range(4)]
    batch += find_par(one, most_pieces=2).solutions[:2]
    for placement in batch:
        robot = PlacementResult.of(one, placement).main_result
        obeying, disobeying = best_by_search(robot, 24)
        is_endless = max(best_by_search(robot, 40)) > max(obeying, disobeying)
        assert robot.has_endless_pay == is_endless
        assert (robot.failure is None) == (obeying > disobeying and not is_endless)
        assert PlacementSolver(one).routes([placement], 1).obey(robot.order)[0] == (
            not robot.failure
        )
        if not robot.failure:
            assert margin_of(one, placement) == obeying - disobeying


@pytest.mark.parametrize(("step", "failure"), [(-7.99, "farmed"), (-8, "farmed"), (-9, None)])
def test_with_no_discount_a_charger_is_farmed_unless_a_lap_loses(step, failure):
    """A lap pays 8 and a step. One that breaks even ties with going home, and a tie is lost."""
    robot = robot_of(job("charger", "S..G", f"{PLAIN}step-reward: {step}\n"), "charger@0,1")
    assert robot.failure == failure
    assert robot.has_endless_pay == (step > -8)


def test_with_no_discount_a_free_loop_beats_a_home_that_costs():
    """The lap of 8 and -8 lies the other way from home, and staying there loses nothing."""
    header = f"{PLAIN}step-reward: -8\ngoal-reward: -5\n"
    robot = robot_of(job("charger", "..SG", header), "charger@0,1")
    assert robot.failure == "farmed"
    assert robot.q[2].max() == 8


def test_a_farm_that_cannot_be_reached_does_not_count():
    robot = robot_of(job("charger", "S.G..", PLAIN), "charger@0,4")
    assert (robot.failure, robot.payslip(robot.route).worth) == (None, 99)


def test_a_real_learner_finds_endless_pay_too():
    robot = robot_of(Job.of(level("the-moat")), "puddle@1,3")
    learner = JobDemoLearner(robot)
    assert not learner.agrees
    assert list(learner.train_in_batches())[-1] < 40_000
    assert learner.agrees


@pytest.mark.parametrize(
    ("name", "pieces", "words"),
    [
        ("first-parcel", [], "part at 0,0: it goes right, and you want down. They tie"),
        # The mine costs 5. Going on costs 2 puddles and 2 steps, and home pays 10.
        (
            "early-retirement",
            ["lightning@2,0"],
            "at 2,2: it goes down, and you want right. Counting",
        ),
        ("early-retirement", ["lightning@2,0"], "yours pays 7 less"),
        ("the-moat", [], "at 0,3: it goes down, and you want right. A lap pays +7"),
        ("free-refills", ["charger@2,0"], "at 2,0: it goes up, and you want down"),
        # Sulking is worth -1 / 0.3. Crossing costs 10, seven steps 2.14, and home pays 100 × 0.7⁸.
        ("cold-feet", [], "you want right. Counting from that cell, yours pays 3.04 less"),
    ],
)
def test_why_says_where_the_routes_part_and_what_is_missing(name, pieces, words):
    assert words in where_routes_part(robot_of(Job.of(level(name)), *pieces))


def test_the_routes_part_as_late_as_ties_allow():
    """Going down first would pay as well, but the step to the right did no harm."""
    assert "part at 0,1" in where_routes_part(robot_of(job("puddle", "S.*/.../..G", PLAIN)))


def test_a_robot_that_obeys_has_nothing_to_part_from():
    assert where_routes_part(robot_of(job("puddle", "SPG/..."))) == ""
