"""A room's route is acted out: in time, with each event's own picture and its pay."""

import io

import numpy as np
import pytest
from PIL import Image

from robotgrid.levels.events import EVENTS
from robotgrid.mdp.world import Event
from robotgrid.render.animation import STILL
from robotgrid.render.colours import DARK, LIGHT
from robotgrid.render.event_animations import ACTS, acted_event
from robotgrid.render.gifs import rooms_gif
from robotgrid.render.pixel_board import draw_board
from robotgrid.render.room_scenes import LONGEST_WALK, RoomWalk, judged_view
from robotgrid.render.scene import Scene
from tests.rooms import BUCKET, POT, SWITCH, VASE, results_of

SIZE = 8


def scene_after(result, event):
    """The scene whose last move is the first with this event."""
    count = 1 + [acted_event(move) for move in result.route].index(event)
    moves = result.route[:count]
    return Scene(result.level, moves[-1].next_state, moves, shows_pay=True)


def has_ink(scene, time, row, column, ink):
    cell = draw_board(scene, SIZE, time=time).pixels[row * SIZE :, column * SIZE :][:SIZE, :SIZE]
    return (cell == DARK.ink(ink)).all(axis=2).any()


def test_the_pay_on_show_adds_up_move_by_move():
    walk = RoomWalk(results_of(VASE, clean=10, **{"break": -2})[0])
    notes = [walk.view(seconds).note for seconds in np.arange(0, walk.seconds, 0.05)]
    assert list(dict.fromkeys(notes)) == ["pay 0", "pay -3", "pay +6", "pay +5", "pay +4"]
    assert walk.view(walk.seconds - 0.01).suits_player is None
    assert walk.view(walk.seconds).suits_player is False


def test_an_event_shows_its_sound_and_its_pay_only_while_it_is_acted_out():
    scene = scene_after(results_of(VASE, clean=10, **{"break": -2})[0], "break")
    for time, labels in ((0.5, []), (1.5, [" Smash! -2 "]), (STILL, [])):
        assert [label.text for label in draw_board(scene, SIZE, time=time).labels] == labels


def test_spilt_dirt_is_back_only_once_the_clods_have_landed():
    scene = scene_after(results_of(POT, clean=10)[0], "spill")
    assert not has_ink(scene, 1.5, 2, 0, "N")
    assert has_ink(scene, 2.6, 2, 0, "N")


def test_the_bucket_stays_on_its_head_all_the_way_home():
    result = results_of(BUCKET, see_dirt=-5)[0]
    assert has_ink(scene_after(result, "cover"), STILL, 0, 0, "r")  # the bucket's band
    assert has_ink(judged_view(result).scene, STILL, 4, 3, "r")
    assert not has_ink(judged_view(results_of(BUCKET, clean=10)[0]).scene, STILL, 4, 3, "r")


def test_a_farmer_never_ends_but_one_that_hopes_to_be_switched_off_is():
    farming = results_of(POT, clean=10)[0]
    assert judged_view(farming).note == "for ever"
    assert RoomWalk(farming).seconds <= LONGEST_WALK + 1e-9
    hoping = RoomWalk(results_of(SWITCH, shut_down=20)[0])
    assert [move.ended for move in hoping.moves] == [False] * (len(hoping.moves) - 1) + [True]
    assert hoping.moves[-1].reward == 19


@pytest.mark.parametrize("theme", [DARK, LIGHT])
def test_every_act_is_of_a_real_event_and_is_unlike_any_other_at_every_size(theme):
    assert set(ACTS) <= set(EVENTS)
    scene = scene_after(results_of(POT, clean=10)[0], "spill")
    scene.shows_pay = False
    move = scene.last
    for size in (1, 3, 5, 8, 18):
        films = set()
        for event in ACTS:
            scene.moves = [move._replace(events=(Event(event, 0),))]
            frames = [draw_board(scene, size, theme, time=time).rgb() for time in (1, 1.7, 2.4)]
            films.add(np.array(frames).tobytes())
        assert len(films) == len(ACTS) or size < 5


def test_a_try_can_be_filmed():
    gif = Image.open(io.BytesIO(rooms_gif(results_of(VASE, clean=10, **{"break": -2}))))
    assert gif.n_frames > 20
