"""Every sentence of a verdict or a diagnosis is true of its run, on the map as it is now."""

import random

import numpy as np
import pytest

import robotgrid
from robotgrid.evaluation.judge import Judge
from robotgrid.game.play_medals import PlayPar
from robotgrid.game.run_commentary import describe_run
from robotgrid.learning.algorithms import ALGORITHMS
from robotgrid.learning.exploring import EXPLORATIONS
from robotgrid.levels.cell_edits import MapEdit
from robotgrid.levels.level import parse_level
from robotgrid.levels.map_changes import CHANGEABLE_TILES
from robotgrid.results.train_result import Training
from robotgrid.solving.soft_policies import soft_values
from tests.evaluation.simulation import margin, simulate
from tests.evaluation.test_diagnosis import cured
from tests.helpers import DOWN, RIGHT, TABLE, level, random_map, trainer


@pytest.mark.parametrize(("fare", "is_learned"), [(19, False), (19.7, True)])
def test_a_small_profit_is_judged_by_its_own_size(fare, is_learned):
    # The best policy pays 16 and earns 20. A profit of 3 is a quarter less, and 3.7 is 7.5% less.
    rows = "a,drive,b,0.5,-15\na,drive,b,0.5,-17\na,park,a,1,-50\n"
    rows += f"b,best,z,1,20\nb,other,z,1,{fare}"
    loaded = level("gamma: 1\nend: z\n" + TABLE + rows)
    greedy = np.isin(loaded.world.actions, ["drive", "other"]) & loaded.world.allowed
    standing = Judge.of(loaded.world, loaded.settings).standing(greedy)
    assert standing.own.expected_score == pytest.approx(fare - 16)
    assert standing.is_learned is is_learned


def test_a_monte_carlo_robot_that_never_gets_home_is_told_why_and_cured():
    options = {"algorithm": "monte-carlo", "max_steps": 300}
    results = [robotgrid.train("cliff", seed=seed, **options) for seed in range(8)]
    lost = [one.diagnosis for one in results if one.arrival == 0 and one.run.position.goals]
    assert lost and all("never gets home" in found.message for found in lost)
    assert any("its own random moves" in found.message and found.cycle for found in lost)
    stuck = [result for result in results if result.diagnosis.remedy]
    assert [cured(result).diagnosis.code for result in stuck] == ["healthy"] * len(stuck)


def test_sarsa_has_learned_what_it_should_on_the_cliff_and_q_learning_the_optimum():
    found = robotgrid.train("cliff", algorithm="sarsa", seed=0).diagnosis
    assert (found.code, found.remedy) == ("allows-for-exploring", None)
    assert robotgrid.train("cliff", seed=0).diagnosis.code == "healthy"


def test_a_detour_that_gains_nothing_is_not_what_sarsa_should_learn():
    run = trainer("S.G/...", algorithm="sarsa", epsilon=0.1, epsilon_decay=1)
    run.advance(episodes=300)
    run.q[0] = [0, 100, 0, 0]  # down, and the long way round
    run.q[3] = run.q[4] = [0, 0, 0, 100]
    result = Training(run)
    assert result.arrival == 1 and result.diagnosis.code == "still-learning"


def test_soft_values_agree_with_arithmetic():
    # At ε 0.2 each of two actions is mistaken one time in ten. The ledge is then worth
    # 0.9 × 10 - 0.1 × 100 = -1, so the road's 5 is better: 0.9 × 5 + 0.1 × -1 = 4.4.
    rows = "a,ledge,b,1,0\na,road,z,1,5\nb,ledge,z,1,10\nb,road,z,1,-100"
    loaded = level("gamma: 1\nend: z\n" + TABLE + rows)
    solution = Judge.of(loaded.world, loaded.settings).solution
    guessing = 0.5 * 5 + 0.5 * (0.5 * 10 - 0.5 * 100)
    assert soft_values(solution, loaded.world.allowed, 0.2) == pytest.approx((guessing, -0.4, 4.4))


@pytest.mark.parametrize(("way", "setting"), [("ucb", "confidence"), ("softmax", "temperature")])
def test_other_ways_of_exploring_stop_too_and_their_own_setting_is_the_remedy(way, setting):
    result = robotgrid.train("ad-bidding", exploration=way, seed=0)
    assert result.diagnosis.code == "stopped-exploring"
    assert list(result.diagnosis.remedy.changes) == [setting]
    assert cured(result).diagnosis.code == "healthy"


def test_praise_of_a_mostly_blank_table_says_how_far_it_goes():
    rows = [
        f"s{age},cut,s0,1,{int(age > 0)}\ns{age},wait,s{min(age + 1, 49)},1,0" for age in range(50)
    ]
    result = robotgrid.train(level(TABLE + "\n".join(rows)), seed=0, episodes=20)
    assert result.verdict.headline.endswith(", on the 2 states that it reaches")
    assert "on the 2 states" in describe_run(result.run, result.verdict, None)
    assert "states" not in robotgrid.train("way-home", seed=1).verdict.headline


def test_arrivals_that_max_steps_holds_down_say_so():
    # Two tosses of a coin give heads 3 times in 4, and tossing for ever always does.
    coin = level("gamma: 1\nmax-steps: 2\nend: z\n" + TABLE + "a,go,z,0.5,1\na,go,a,0.5,0")
    report = " ".join(str(robotgrid.solve(coin)).split())
    assert "Start value: 1, with no limit on steps" in report
    assert "75 times in 100 within max-steps (2 moves)" in report
    assert "With no limit, it gets home 100 times" in report
    assert "75, within max-steps" in str(robotgrid.train(coin, seed=0).verdict)
    assert "limit" not in str(robotgrid.solve(coin, max_steps=200))


def walled(*cells, **flags):
    run = trainer("way-home", 1, **flags)
    run.advance(episodes=499)
    run.edit(*(MapEdit(6 * row + column, "WALL") for row, column in cells))
    return Training(run)


def test_a_change_of_map_is_named_and_its_remedy_keeps_it():
    result = walled((5, 4))
    assert result.diagnosis.code == "map-changed" and "5,4 is now a wall" in str(result)
    after = cured(result)
    assert after.diagnosis.code == "healthy" and not after.run.world.can_act[34]
    text = result.to_dict()["diagnosis"]["remedy"]["level"]
    assert parse_level(text).fingerprint == after.level.fingerprint


def test_a_change_off_the_route_is_not_blamed():
    assert walled((0, 5)).diagnosis.code == "healthy"


@pytest.mark.parametrize("memory", [False, True])
@pytest.mark.parametrize("cells", [[(1, 3), (5, 4), (4, 5)], [(0, 1), (1, 0)]])
def test_a_home_that_cannot_be_reached_is_said_and_has_no_par(cells, memory):
    result = walled(*cells, memory=memory)
    assert (result.diagnosis.code, result.diagnosis.remedy) == ("no-way-home", None)
    assert (result.arrival, result.optimal) == (0, None)
    assert describe_run(result.run, result.verdict, None).startswith("Home cannot be reached")
    assert PlayPar.of(result.level).score is None


def random_run(seed):
    """Any algorithm and way of exploring, on a map that may change by hand and by schedule."""
    rng = random.Random(seed)
    rows = random_map(seed, tiles="........#MLC")
    width = len(rows[0])
    free = [cell for cell, symbol in enumerate("".join(rows)) if symbol not in "SGC"]
    flags = {
        "algorithm": rng.choice(sorted(name for name in ALGORITHMS if not ALGORITHMS[name].source)),
        "exploration": rng.choice([*EXPLORATIONS, "epsilon-greedy"]),
        "alpha": rng.choice([0.1, 0.5, 1]),
        "epsilon": rng.choice([0, 0.1, 0.3]),
        "gamma": rng.choice([0.9, 0.95, 1]),
        "slip": rng.choice([0, 0, 0.2]),
        "step_reward": rng.choice([-1, -1, 0]),
        "max_steps": 40,
    }
    if rng.random() < 0.3:
        row, column = divmod(rng.choice(free), width)
        flags["changes"] = f"{rng.choice([50, 10**6])} {row},{column}=lightning"
    run = trainer("/".join(rows), seed, **flags)
    run.advance(episodes=rng.choice([3, 40, 210]))
    for cell in rng.sample(free, rng.choice([0, 0, 1, 3])):
        run.edit(MapEdit(cell, rng.choice([*CHANGEABLE_TILES, CHANGEABLE_TILES[1]]).name))
    run.advance(episodes=rng.choice([0, 25]))
    return run


def has_way_home(grid):
    """A flood fill over the tiles, which shares nothing with the judge."""
    kinds = [tile.kind.name for tile in grid.tiles]
    reached = [kinds.index("START")]
    for cell in reached:
        for near in (near for way in range(4) for near in grid.beside(cell, way)):
            if kinds[near] == "GOAL":
                return True
            if kinds[near] in ("FLOOR", "LIGHTNING") and near not in reached:
                reached.append(near)
    return False


@pytest.mark.parametrize("seed", range(80))
def test_no_failure_is_excused_and_no_remedy_changes_the_world_unsaid(seed):
    """The diagnosis of a random run is checked against a flood fill and a simulation."""
    run = random_run(seed)
    result = Training(run)
    found = result.diagnosis
    verdict = result.verdict
    assert (found.code == "no-way-home") == (not has_way_home(run.level.grid))
    assert ("map has changed" in found.message) == bool(run.edits and found.code != "healthy")

    arrived = simulate(run.world, 40, run.greedy(), 400)[0]
    if arrived.mean() + margin(arrived, 1) < max(0.05, (verdict.best.arrival or 0) / 2):
        assert found.code not in ("healthy", "ignores-table", "allows-for-exploring")
        assert not verdict.is_learned and "It knows the best" not in describe_run(
            run, verdict, None
        )
        if found.code in ("unknown", "still-learning") and not verdict.problem:
            assert "never gets home" in found.message or "gets home in only" in found.message

    if found.remedy is None:
        return
    said = str(found.remedy)
    if not found.remedy.restarts:
        assert set(found.remedy.changes) <= set(run.settings.group("learning"))
        return
    after = found.remedy.level_for(run)
    assert after.grid.tiles == run.level.grid.tiles
    assert after.schedule == run.first_level.schedule or "map staying as it is" in said
    for name, value in (run.settings.group("grid") | {"gamma": run.settings.gamma}).items():
        assert name == "changes" or after.settings[name] == value or f"{name} " in said


@pytest.mark.parametrize(
    ("name", "flags", "words"),
    [
        ("why-bother", {}, "ending at the exit at 2,0 is worth -18.55"),  # -10 + 0.95 × -9
        ("why-bother", {"mine_reward": -1}, "ending on a mine is worth -10.95"),
        ("end: z\nbad-end: x\n" + TABLE + "a,go,z,1,-5\na,quit,x,1,-1", {}, "ending in a loss"),
    ],
)
def test_quitting_is_said_to_end_where_it_does(name, flags, words):
    assert words in robotgrid.train(level(name, **flags), seed=1, episodes=1).diagnosis.message


@pytest.mark.parametrize(
    ("name", "flags"),
    [
        ("daydream", {"planning": 1}),
        ("ripples", {"alpha": 0.5, "max_steps": 5000}),
        ("SG", {"gamma": 1, "step_reward": 0, "episodes": 0}),  # its only circles are bumps
    ],
)
def test_getting_home_by_luck_is_not_praised_however_surely_it_happens(name, flags):
    result = robotgrid.train(level(name, **flags), seed=1)
    assert result.arrival == pytest.approx(1) and result.run.greedy()[0].all()
    assert result.optimal is False and not result.verdict.is_learned
    assert result.verdict.headline == "in no hurry: has to guess at 0,0"
    assert result.diagnosis.message.startswith("It does not know the way home")
    assert cured(result).diagnosis.code == "healthy"


def test_a_tie_between_two_ways_that_both_lead_home_is_optimal():
    loaded = level("S./.G", gamma=1, step_reward=0)
    greedy = np.zeros(loaded.world.shape, bool)
    greedy[0, [DOWN, RIGHT]] = greedy[1, DOWN] = greedy[2, RIGHT] = True
    assert Judge.of(loaded.world, loaded.settings).standing(greedy).optimal


def test_more_training_is_only_called_useless_where_it_is():
    assert "More training may change" in robotgrid.train("daydream", seed=1).diagnosis.message
    assert robotgrid.train("daydream", seed=1, episodes=30).optimal

    short_sighted = robotgrid.train("ripples", seed=1, alpha=0.5, episodes=1000)
    assert "no training passes news" in short_sighted.diagnosis.message
    assert not short_sighted.q[:4].any()


def test_sarsa_that_only_explores_is_right_to_avoid_a_market_with_a_costly_move():
    # Random moves make the market worth (2 - 20) / 2 and the casino -6, so passing by is best.
    result = robotgrid.train("casino", algorithm="sarsa", seed=1)
    assert result.run.world.actions[result.q[0].argmax()] == "pass"
    assert result.diagnosis.code == "allows-for-exploring"
    assert "At ε 1 every move is random" in result.diagnosis.message
