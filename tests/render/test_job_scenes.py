"""What a job's board and checklist show once the robots have walked."""

import numpy as np
import pytest

from robotgrid.game.campaign import campaign
from robotgrid.game.jobs.job import Job
from robotgrid.game.jobs.placement_result import PlacementResult
from robotgrid.render.colours import DARK, DARK_256, GLOWS, LIGHT, LIGHT_256
from robotgrid.render.gifs import job_frames
from robotgrid.render.job_scenes import explained_scene, judged_scene, playback_of, unpaid_scene
from robotgrid.render.pixel_board import draw_board
from robotgrid.ui.widgets.job_order_panel import demands
from tests.game.test_jobs import job

# Blue walks right to the far door, past the parcel. Violet, at γ 0.1, takes the near one.
TWO_DOORS = "tile A: goal +10\nmust-reach: 0,5\nsecond-must-reach: 0,0\nsecond-gamma: 0.1\n"


def job_for_two():
    return job("puddle", "AS.P.G", TWO_DOORS)


def judged(a_job, placement):
    result = PlacementResult.of(a_job, placement)
    playback = playback_of(result)
    playback.skip_to_end()
    return judged_scene(a_job, result, playback)


def has_ink(pixels, letter):
    return (pixels == DARK.ink(letter)).all(axis=2).any()


@pytest.mark.parametrize(("rows", "is_won"), [("S.G/P..", False), ("SPG/...", True)])
def test_only_a_job_that_is_done_throws_confetti(rows, is_won):
    scene = judged(job("puddle", rows), {})
    assert has_ink(draw_board(scene, 10, time=1.5).pixels, "p") == is_won


def test_a_collected_parcel_is_gone_and_a_missed_one_and_the_pieces_stay():
    scene = judged(job("lightning", "S.P*G/P...."), {1: "lightning"})
    assert scene.gone_cells == {2}


def test_a_parcel_stays_while_one_robot_of_two_has_missed_it():
    assert judged(job_for_two(), {}).gone_cells == set()


def test_the_checklist_names_the_robot_that_failed():
    two_doors = job_for_two()
    assert demands(two_doors, PlacementResult.of(two_doors, {}).robot_results) == [
        ("Violet: collect the parcel", False),
        ("Blue ends at door 1", True),
        ("Violet ends at door 2", True),
    ]


def test_the_unpaid_scene_has_each_robots_route():
    two_doors = job_for_two()
    scene = unpaid_scene(two_doors, PlacementResult.of(two_doors, {}))
    assert [move.next_state for move in scene.route] == [2, 3, 4, 5]
    assert [move.next_state for move in scene.cycle] == [0]


def test_why_marks_the_cell_where_the_routes_part():
    forked = job("puddle", "S..G/#.#./#.P.")
    robot = PlacementResult.of(forked, {}).main_result
    assert explained_scene(forked, robot).signs == {1: "◆"}


def test_each_robot_keeps_its_colour_when_asked_why():
    two_doors = job_for_two()
    blue, violet = (
        draw_board(explained_scene(two_doors, robot), 10).pixels
        for robot in PlacementResult.of(two_doors, {}).robot_results
    )
    assert has_ink(blue[:, 20:30], "c")
    assert not has_ink(blue, "v")
    assert has_ink(violet, "v")
    assert not has_ink(violet, "c")


def test_each_robot_keeps_its_colour_in_a_gif():
    scene, _, caption = list(job_frames(PlacementResult.of(job_for_two(), {})))[-1]
    assert (scene.robot, scene.other_robots, caption) == (5, [0], "Violet: The Skipper")
    assert not scene.celebrates


def test_every_judged_floor_runs_from_no_light_to_full_light():
    for stage in campaign():
        if stage.kind == "job":
            value_table = judged(Job.of(stage.level), {}).value_table
            values = np.unique(value_table.q.max(axis=1))[1:]  # the lowest is a wall's or a door's
            glows = value_table.glow(values)
            assert (glows[0], glows[-1]) == (0, GLOWS), stage.level.name
            assert np.diff(glows).min() >= 0
            assert len(set(glows)) == min(len(values), GLOWS + 1), stage.level.name


@pytest.mark.parametrize("theme", [DARK, LIGHT, DARK_256, LIGHT_256])
def test_the_best_cell_is_the_same_green_on_ice(theme):
    def beside_home(header):
        scene = judged(job("puddle", "S...G", header), {})
        return draw_board(scene, 10, theme).rgb()[7, 31].tolist()

    red, green, blue = beside_home("slip: 0.2\n")
    assert green > max(red, blue)
    assert [red, green, blue] == beside_home("")
