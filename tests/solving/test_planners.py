"""The book's planners: their values, their counts, and what they say when they cannot converge."""

import numpy as np
import pytest
from pytest import approx

import robotgrid
from robotgrid import InputError
from robotgrid.learning.planning.model import Model, Outcome
from robotgrid.learning.planning.value_iteration import value_iteration
from robotgrid.results import planning_result
from robotgrid.solving import planning_run
from tests.helpers import TABLE, command, command_json, level, random_map

BOTH_FORMS = pytest.mark.parametrize("in_place", [False, True])
OPTIMISERS = pytest.mark.parametrize("method", ["value-iteration", "policy-iteration"])


def table(*rows):
    return level("gamma: 1\nend: z\n" + TABLE + "\n".join(rows))


def test_value_iteration_needs_only_plain_lists():
    model = Model([{0: [Outcome(1, 0, 1, False)]}, {0: [Outcome(1, 8, 0, True)]}], 1, gamma=0.5)
    v = [0.0, 0.0]
    assert [sweep.delta for sweep in value_iteration(model, v, theta=0.1)] == [8, 4, 0]
    assert v == [4, 8]


def test_value_spreads_one_cell_a_sweep_unless_the_sweep_is_in_place():
    corridor = level("G..S", step_reward=0, bump_reward=0, gamma=0.5)
    result = robotgrid.solve(corridor, method="value-iteration")
    assert (result.residuals, result.sweeps, result.rounds) == ([100, 50, 25, 0], 4, 0)
    assert result.updates == 4 * 3 * 4  # sweeps, states and actions
    assert result.route == ["left"] * 3
    assert robotgrid.solve(corridor, method="value-iteration", in_place=True).residuals == [100, 0]


@pytest.mark.parametrize(
    ("sweeps", "top_rows"),
    [
        (1, [0, -1, -1, -1, -1, -1, -1, -1]),
        (2, [0, -1.75, -2, -2, -1.75, -2, -2, -2]),
        (3, [0, -2.4, -2.9, -3.0, -2.4, -2.9, -3.0, -2.9]),
        (10, [0, -6.1, -8.4, -9.0, -6.1, -7.7, -8.4, -8.4]),
        (1000, [0, -14, -20, -22, -14, -18, -20, -20]),
    ],
)
def test_policy_evaluation_gives_each_step_of_figure_4_1(sweeps, top_rows):
    result = robotgrid.solve("small-grid", method="policy-evaluation", max_sweeps=sweeps)
    assert result.values[:8] == approx(top_rows, abs=0.05)
    assert result.optimal is (sweeps >= 3)  # as the figure says of its greedy policies
    assert result.converged is (sweeps == 1000)


# From pymdptoolbox 4.0b3, at γ 0.9, until the largest change is under 1e-6: its Bellman operator,
# its ValueIterationGS, and its iterative evaluation of always going right.
@pytest.mark.parametrize(
    ("name", "counts"),
    [
        ("frozen-lake", [78, 60, 27]),
        ("frozen-lake-8x8", [86, 63, 83]),
        ("four-by-three", [21, 15, 60]),
        ("cliff", [15, 15, 176]),
    ],
)
def test_the_sweeps_are_as_many_as_an_independent_solver_makes(name, counts):
    world = level(name, gamma=0.9)
    always_right = ["right"] * len(world.world.states)
    ways = [
        {"method": "value-iteration"},
        {"method": "value-iteration", "in_place": True},
        {"method": "policy-evaluation", "policy": always_right},
    ]
    assert [robotgrid.solve(world, tolerance=1e-6, **way).sweeps for way in ways] == counts


def test_with_no_ties_the_rounds_are_as_many_as_pymdptoolbox_takes():
    rounds = []
    for seed in range(4):
        random = np.random.default_rng(seed)
        arrays = random.dirichlet(np.full(12, 0.1), (12, 3)), random.normal(size=(12, 3))
        result = robotgrid.solve(arrays, gamma=0.9, method="policy-iteration", policy=[0] * 12)
        rounds.append(result.rounds)
    assert rounds == [3, 4, 4, 4]


@pytest.mark.parametrize("method", ["value-iteration", "policy-evaluation", "policy-iteration"])
def test_a_large_world_gets_a_bound_in_place_of_a_check(method, monkeypatch):
    """Staying pays 1 for ever, which is worth 2. Three sweeps find 1 + 1/2 + 1/4 of that."""
    monkeypatch.setattr(planning_result, "MOST_STATES_CHECKED", 0)
    result = robotgrid.solve(TABLE + "a,stay,a,1,1", gamma=0.5, method=method, max_sweeps=3)
    assert (result.error_bound, result.error, result.optimal) == (0.25, None, None)
    assert "No value can be off by more than 0.25" in str(result)


@BOTH_FORMS
def test_policy_iteration_counts_each_policy_that_it_values(in_place):
    """Quitting pays 1 in a and in b, and b can win 8. So b improves first, and a only then."""
    world = table("a,quit,z,1,1", "a,on,b,1,-1", "b,quit,z,1,1", "b,on,z,1,8")
    first = {"a": "quit", "b": "quit"}
    result = robotgrid.solve(world, method="policy-iteration", policy=first, in_place=in_place)
    assert (result.rounds, result.sweeps_by_round) == (3, [2, 2, 2])
    assert result.residuals == [1, 0, 7, 0, 6, 0]
    assert result.updates == 6 * 2 + 3 * 4  # a sweep takes 2 entries, and an improvement all 4
    assert (result.start_value, result.best_actions) == (7, {"a": ["on"], "b": ["on"]})


@BOTH_FORMS
@OPTIMISERS
def test_planners_agree_with_the_exact_solver_on_random_maps(method, in_place):
    for seed in range(6):
        world = level("\n".join(random_map(seed, most=4)), slip=0.2 * (seed % 2), gamma=0.7)
        result = robotgrid.solve(world, method=method, in_place=in_place)
        assert result.values == approx(robotgrid.solve(world).values, abs=1e-7)
        assert result.converged and result.error < 1e-7


def test_a_limit_that_is_just_enough_converges_and_one_less_does_not():
    first_round, _ = robotgrid.solve("small-grid", method="policy-iteration").sweeps_by_round
    cut = robotgrid.solve("small-grid", method="policy-iteration", max_sweeps=first_round)
    assert (cut.sweeps, cut.rounds, cut.values[1]) == (first_round, 1, approx(-14))
    assert cut.problem == f"Not converged: max-sweeps stopped it after {first_round} sweeps."
    assert robotgrid.solve("small-grid", method="value-iteration", max_sweeps=4).converged
    assert not robotgrid.solve("small-grid", method="value-iteration", max_sweeps=3).converged


# The gambler


def test_the_gambler_has_the_books_values_and_every_tied_stake():
    exact = robotgrid.solve("gambler")
    swept = robotgrid.solve("gambler", method="value-iteration")
    assert swept.best_actions == exact.best_actions
    for result in (exact, swept):
        assert result.values[[25, 50, 75]] == approx([0.16, 0.4, 0.64])
        assert result.best_actions["51"] == ["1", "49"]
        assert result.best_actions["64"] == ["11", "14", "36"]
        assert "11, 14, 36" in str(result)


def test_with_a_kind_coin_the_gambler_stakes_1():
    result = robotgrid.solve("gambler", heads=0.55)
    assert result.values[50] == approx(0.99996, abs=5e-6)
    assert set(map(tuple, result.best_actions.values())) == {("1",)}


def test_the_gamblers_figure_has_a_dot_for_every_best_stake_at_its_capital():
    figure = robotgrid.solve("gambler", method="value-iteration").plot()
    (dots,) = figure.findobj(lambda artist: artist.get_gid() == "policy")
    assert (dots.axes.get_xlabel(), dots.axes.get_ylabel()) == ("capital", "best stake")
    assert [stake for capital, stake in dots.get_xydata() if capital == 64] == [11, 14, 36]


# Where they cannot converge


@BOTH_FORMS
@OPTIMISERS
@pytest.mark.parametrize(
    ("rows", "words"),
    [
        (["a,stay,a,1,1", "a,go,z,1,0"], "gains without limit"),
        (["a,go,z,1,0", "b,stay,b,1,-1"], 'from "b"'),
        (["a,on,b,1,5", "b,on,a,1,-1", "b,go,z,1,0"], "gains without limit"),
    ],
)
def test_an_endless_loop_is_named(rows, words, method, in_place):
    result = robotgrid.solve(table(*rows), method=method, in_place=in_place)
    assert not result.converged and result.sweeps < 400
    assert words in result.problem and "Use a gamma below 1" in result.problem
    assert result.to_dict()["error"] is None


def test_a_gain_under_the_tolerance_is_not_taken_for_convergence():
    result = robotgrid.solve(table("a,stay,a,1,1e-12", "a,go,z,1,0"), method="value-iteration")
    assert result.sweeps == 1 and "gains without limit" in result.problem


def test_an_improper_first_policy_is_blamed_and_the_world_is_not():
    result = robotgrid.solve("small-grid", method="policy-iteration", policy=["up"] * 16)
    assert 'from "0,1", the first policy can go round a loop for ever, and loses' in result.problem
    assert "Use value iteration" in result.problem


def test_a_loop_that_costs_nothing_is_no_obstacle():
    always_up = robotgrid.solve("frozen-lake", gamma=1, method="policy-iteration", policy=[0] * 16)
    assert always_up.converged
    assert always_up.start_value == approx(14 / 17, abs=1e-6)


def test_values_that_swing_for_ever_are_noticed():
    world = table("c,go,z,1,0", "a,on,b,1,1", "b,on,a,1,-1")
    result = robotgrid.solve(world, method="value-iteration")
    assert "the values repeat every 2 sweeps" in result.problem


@pytest.mark.parametrize("method", ["value-iteration", "policy-evaluation"])
def test_sweeps_that_settle_where_the_total_does_not_have_not_converged(method):
    world = table("c,go,z,1,0", "a,on,b,1,1", "b,on,a,1,-1")
    result = robotgrid.solve(world, method=method, in_place=True)
    assert not result.converged and '"a" has no true value' in result.problem


def test_values_that_settle_on_a_false_optimum_are_not_called_optimal():
    """The bet looks like 5 after one sweep, and waiting then keeps that 5 for ever."""
    world = table("a,wait,a,1,0", "a,bet,z,0.5,10", "a,bet,b,0.5,0", "b,pay,z,1,-20")
    result = robotgrid.solve(world, method="value-iteration")
    assert not result.converged
    assert '"a" is worth 0, and not 5' in result.problem


def test_progress_is_told_and_can_stop_it(monkeypatch):
    monkeypatch.setattr(planning_run, "SECONDS_BETWEEN_REPORTS", -1)
    shares = []
    robotgrid.solve("frozen-lake", method="value-iteration", progress=shares.append)
    assert 0.3 < shares[len(shares) // 2] < 0.7 and shares[-1] == 1
    stopped = robotgrid.solve("frozen-lake", method="value-iteration", progress=lambda done: False)
    assert stopped.problem == "Not converged: it was stopped after 1 sweep."


@pytest.mark.parametrize(
    ("asked", "words"),
    [
        ({"method": "q-learning"}, "Use one of value-iteration"),
        ({"tolerance": 0.1}, "need a method"),
        ({"method": "value-iteration", "tolerance": 0}, "out of range"),
        ({"method": "value-iteration", "tolerance": np.nan}, "not a finite number"),
        ({"method": "value-iteration", "max_sweeps": 0}, "out of range"),
        ({"method": "value-iteration", "policy": "random"}, "takes no policy"),
        ({"method": "policy-evaluation", "policy": "best"}, "needs a policy"),
    ],
)
def test_what_makes_no_sense_is_refused(asked, words):
    with pytest.raises(InputError, match=words):
        robotgrid.solve("small-grid", **asked)


def test_too_large_a_world_is_not_swept_in_place(monkeypatch):
    monkeypatch.setattr(planning_run, "MOST_OUTCOMES_IN_PLACE", 55)
    with pytest.raises(InputError, match=r"at most 55 outcomes\. This world has 56"):
        robotgrid.solve("small-grid", method="value-iteration", in_place=True)


def test_the_command_reports_the_work(capsys):
    words = ["solve", "small-grid", "--method", "value-iteration", "--tolerance", "0.5"]
    found = command_json(capsys, *words)
    assert (found["sweeps"], found["rounds"], found["residuals"]) == (4, 0, [1, 1, 1, 0])
    assert (found["values"]["0,3"], found["policy"]["0,1"]) == (-3, "left")
    assert "Converged after 4 sweeps (224 updates)." in command(capsys, *words)[1]
