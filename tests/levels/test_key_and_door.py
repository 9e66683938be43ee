"""A world with state: a key and a door, through every part that must know nothing about them."""

import io
import random
from collections import Counter
from dataclasses import replace
from pathlib import Path

import gymnasium
import numpy as np
import pytest
from PIL import Image

import robotgrid
from robotgrid.errors import InputError
from robotgrid.game.jobs.job import Job
from robotgrid.game.jobs.par_search import batches, find_par
from robotgrid.game.jobs.placement_result import PlacementResult
from robotgrid.game.jobs.placement_solver import PlacementSolver
from robotgrid.game.manual_play import ManualGame
from robotgrid.game.play_medals import PlayPar
from robotgrid.levels.cell_edits import MapEdit
from robotgrid.mdp.episode import Episode
from robotgrid.render.pixel_board import draw_board
from robotgrid.render.scene import Scene
from tests.helpers import (
    DOWN,
    LEFT,
    RIGHT,
    command,
    command_json,
    level,
    needs_numba,
    random_map,
    trainer,
)
from tests.ui.driving import opened

LEGEND = "tile K: key\ntile D: door\n"
CORRIDOR = LEGEND + "K S D G"
WAY = ["left", "right", "right", "right"]  # three steps at -1, and then 100
STEPS = (-1, 0), (1, 0), (0, -1), (0, 1)


def value_by_hand(rows, gamma, slip):
    """Value iteration on dictionaries. A state is a cell, a held key, and the lightning taken."""

    def result(state, step):
        (row, column), has_key, taken = state
        to = row + step[0], column + step[1]
        is_inside = 0 <= to[0] < len(rows) and 0 <= to[1] < len(rows[0])
        tile = rows[to[0]][to[1]] if is_inside else "#"
        if tile == "#" or (tile == "D" and not has_key):
            return state, -1
        if tile in "GM":
            return None, 100 if tile == "G" else -100
        if tile == "L" and to not in taken:
            return (to, has_key, taken | {to}), 5
        return (to, has_key or tile == "K", taken), -1

    def worth(state, step):
        ways = [(step, 1 - slip), (step[::-1], slip / 2), ((-step[1], -step[0]), slip / 2)]
        results = [(*result(state, way), chance) for way, chance in ways]
        return sum(chance * (reward + gamma * values[after]) for after, reward, chance in results)

    start = (0, 0), False, frozenset()
    values = {None: 0.0}
    waiting = [start]
    while waiting:
        state = waiting.pop()
        if state not in values:
            values[state] = 0.0
            waiting += [result(state, step)[0] for step in STEPS]
    for _ in range(150):  # at γ 0.8, what is left is below 1e-12
        for state in filter(None, values):
            values[state] = max(worth(state, step) for step in STEPS)
    return values[start]


@pytest.mark.parametrize("seed", range(25))
def test_the_solver_agrees_with_an_independent_one_on_random_maps_with_keys(seed):
    rng = random.Random(seed)
    rows = random_map(seed, 4, "...#MLKKDD")
    if any("K" in row for row in rows[1:2]):  # a key beside the top row can be fetched
        rows[0] = rows[0][:-1] + "D" if "K" in rows[1][:-1] else rows[0]
    slip = rng.choice([0, 0.2])
    text = LEGEND + "\n".join(rows)
    answer = robotgrid.solve(text, gamma=0.8, slip=slip, memory=rng.random() < 0.5)
    assert answer.start_value == pytest.approx(value_by_hand(rows, 0.8, slip), abs=1e-8)


def test_only_the_sets_of_objects_that_the_rules_allow_get_states():
    states = list(level(CORRIDOR).world.states)
    assert len(states) == 3 * 4  # the door is never used without the key
    assert states[1::4] == ["0,1", "0,1 K1", "0,1 K1 D1"]


def test_a_door_with_no_key_is_a_wall():
    with pytest.raises(InputError, match="the goal cannot be reached"):
        level(LEGEND + "S D G")


def test_too_many_keys_are_refused():
    with pytest.raises(InputError, match="40 key tiles make over 2,000,000 states"):
        level(LEGEND + "S" + "K" * 40 + "G")


def test_a_move_tells_its_events_and_a_new_price_changes_only_the_rewards():
    world = level(CORRIDOR).world.with_prices({"unlock": 7, "step": -2})
    episode = Episode(world, 99, np.random.default_rng(0))
    moves = [episode.step(action) for action in (RIGHT, LEFT, RIGHT, RIGHT, LEFT, RIGHT, RIGHT)]
    names = ["bump", "pick-up", "step", "unlock", "step", "step", "home"]
    assert [event.name for move in moves for event in move.events] == names
    assert [move.reward for move in moves] == [-1, -1, -2, 7, -2, -2, 100]


def test_a_new_price_reaches_the_lightning_that_the_robot_cannot_see():
    priced = level("S L G").world.with_prices({"lightning": 9})
    assert priced.bonus_reward.tolist() == [9]
    assert Counter(priced.with_memory().reward.tolist())[9] == 1


def test_the_trainer_learns_to_fetch_the_key():
    result = robotgrid.train(CORRIDOR, seed=1)
    assert result.optimal and result.route == WAY and result.expected_score == 97
    assert "After using the key at 0,0" in str(result)


def test_solve_gives_each_state_its_own_best_action():
    best = robotgrid.solve(CORRIDOR).best_actions
    assert (best["0,1"], best["0,1 K1"]) == (["left"], ["right"])


def test_the_shipped_level_is_learned_and_takes_twelve_moves():
    results = [robotgrid.train("key-and-door", seed=seed) for seed in range(5)]
    assert all(result.optimal and len(result.route) == 12 for result in results)


@needs_numba
def test_compiled_code_learns_the_same():
    plain = trainer("key-and-door")
    plain.advance(3000)
    compiled = trainer("key-and-door")
    compiled.compile()
    compiled.advance(3000)
    assert compiled.is_compiled and (plain.q == compiled.q).all()


def test_a_player_is_stopped_by_the_door_and_earns_gold_with_the_key():
    loaded = level(CORRIDOR)
    game = ManualGame(loaded, 0)
    game.move(RIGHT)
    assert loaded.world.states[game.episode.state] == "0,1"
    game.retry()
    for action in (LEFT, RIGHT, RIGHT, RIGHT):
        game.move(action)
    assert PlayPar.of(loaded).award(game).medal == "gold"


JOB = LEGEND + "tile P: parcel\ntray: lightning puddle\n\nK . P\n. # .\nS . .\nD # #\nG . ."


def test_a_jobs_robot_fetches_the_key_and_par_matches_judging_each_placement(capsys):
    job = Job.of(level(JOB))
    assert PlacementResult.of(job, {}).failure == "skipped"
    survey = PlacementSolver(job)
    gamma, order = job.robots[0]
    for batch in (batch for size in (1, 2) for batch in batches(job, size)):
        one_by_one = [not PlacementResult.of(job, placement).failure for placement in batch]
        assert survey.routes(batch, gamma).obey(order).tolist() == one_by_one
    solution = job.written(find_par(job).solutions[0])
    Path("job.txt").write_text(JOB)
    graded = command_json(capsys, "grade", "job.txt", *(f"--place={one}" for one in solution))
    assert graded["stars"] == 3
    assert graded["route"].index("0,0") < graded["route"].index("3,0")


def test_a_changed_map_keeps_the_key_in_hand_and_a_saved_run_goes_on_the_same():
    result = robotgrid.train(LEGEND + "K S D G\n. . # .", seed=1, steps=0)
    run = result.run
    for action in (LEFT, DOWN):
        run.force(action)
        run.advance(1)
    run.edit(MapEdit(5, "WALL"))
    assert run.world.states[run.position.state] == "1,0 K1"
    with pytest.raises(InputError, match="Only floor"):
        run.edit(MapEdit(2, "FLOOR"))
    result.save("key.rgrun")
    resumed = robotgrid.train(resume="key.rgrun", steps=3000)
    run.advance(3000)
    assert (resumed.run.q == run.q).all() and resumed.route == WAY


def test_the_board_draws_a_used_key_as_floor():
    with_key = level(CORRIDOR)
    holding = with_key.world.states.index("0,1 K1")
    scene = Scene(with_key, holding)
    never_there = Scene(level(LEGEND + ". S D G\n. . . ."), 1)
    key_cell = np.s_[:9, :9]
    drawn = draw_board(scene, 10).rgb()[key_cell]
    assert (drawn == draw_board(never_there, 10).rgb()[key_cell]).all()
    assert (drawn != draw_board(replace(scene, robot=1), 10).rgb()[key_cell]).any()


def test_a_gif_ends_with_the_door_gone(capsys):
    Path("key.txt").write_text(CORRIDOR)
    assert command(capsys, "train", "key.txt", "--seed", 1, "--gif", "key.gif")[0] == 0
    gif = Image.open(io.BytesIO(Path("key.gif").read_bytes()))

    def wood_in_door_cell(frame):
        gif.seek(frame)
        pixels = np.asarray(gif.convert("RGB"), int)
        door = pixels[8:100, gif.width // 2 : 3 * gif.width // 4]
        return (abs(door - (0x9A, 0x6A, 0x42)).sum(axis=2) < 20).sum()

    assert wood_in_door_cell(0) > 1000 and wood_in_door_cell(gif.n_frames - 1) == 0


def test_gymnasium_sees_the_key_in_its_observations_and_its_table():
    env = gymnasium.make("robotgrid.gym:RobotGrid-v0", level=CORRIDOR, render_mode="ansi")
    env.reset(seed=0)
    assert env.render() == "K R D G\n"
    assert env.step(RIGHT)[:3] == (1, -1, False)
    assert env.step(LEFT)[:3] == (4, -1, False)
    env.step(RIGHT)
    assert env.render() == ". R D G\n"
    assert env.unwrapped.P[5][RIGHT] == [(1.0, 10, -1.0, False)]


async def test_the_app_says_that_the_key_was_picked_up_and_shows_its_rows():
    async with opened(CORRIDOR, size=(120, 40)) as app:
        await app.press("o", "left")
        await app.see("picked up the key", "0,1 K1")
