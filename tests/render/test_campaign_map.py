"""Where the stops of the campaign's map lie, and getting from one to another."""

import random
from itertools import pairwise

import pytest
from rich.cells import cell_len

from robotgrid.game.campaign import campaign
from robotgrid.levels.tile_kinds import TileKind
from robotgrid.render.campaign_map.as_characters import backdrop
from robotgrid.render.campaign_map.emblems import emblems_of
from robotgrid.render.campaign_map.land_looks import COG, DIE
from robotgrid.render.campaign_map.landscape import Landscape
from robotgrid.render.campaign_map.layout import Lane, MapLayout, Stop
from robotgrid.render.colours import DARK
from robotgrid.ui.screens.campaign import LANDS


def random_layout(seed):
    """Every land has stops. A side path has up to nine, and may have none."""
    rng = random.Random(seed)
    stops = []
    for land, side_paths in LANDS.items():
        for chapter in (land, *side_paths):
            for _ in range(rng.randint(2 if chapter == land else 0, 9)):
                title = rng.choice("x世") * rng.randint(1, 28)
                stops.append(Stop(chapter, title, "☆☆☆", False, DIE))
    return MapLayout(stops, LANDS)


@pytest.mark.parametrize("seed", range(5))
def test_every_stop_has_room_for_its_name_and_the_arrows_reach_them_all(seed):
    layout = random_layout(seed)
    for lane in Lane:
        in_lane = sorted((spot, n) for n, spot in layout.spots.items() if spot.lane == lane)
        for (west, one), (east, other) in pairwise(in_lane):
            names = cell_len(layout.stops[one].title) + cell_len(layout.stops[other].title)
            assert east.x - west.x > names / 2

    reached = {0}
    waiting = [0]
    while waiting:
        here = waiting.pop()
        beside = {move(here, step) for move in (layout.along, layout.across) for step in (-1, 1)}
        waiting += beside - reached
        reached |= beside
    assert reached == set(range(len(layout.stops)))


def test_a_side_path_leads_back_to_the_main_road_at_either_end():
    chapters = ["School"] * 3 + ["Night School"] + ["Village"]
    layout = MapLayout([Stop(chapter, "x", "", False, DIE) for chapter in chapters], LANDS)
    assert [layout.along(3, step) for step in (-1, 1)] == [0, 1]
    assert [layout.along(number, 1) for number in (0, 1, 2, 4)] == [1, 2, 4, 4]
    assert [layout.across(0, step) for step in (-1, 1)] == [0, 3]
    assert [layout.first_in_next_land(3, step) for step in (-1, 1)] == [3, 4]


@pytest.mark.parametrize("height", [34, 36, 44, 50, 64, 110])
def test_at_any_height_the_names_are_in_the_picture_and_clear_of_the_lane_below(height):
    layout = random_layout(height)
    landscape = Landscape(layout, height, DARK, is_night=True)
    assert backdrop(landscape).shape == (height // 2, layout.width)
    for spot in layout.spots.values():
        rows_of_text = 2 if spot.lane == Lane.MAIN else 1
        below_text = 2 * (landscape.label_row(spot.lane, spot.x, spot.width) + rows_of_text)
        assert below_text <= height
        if spot.lane != Lane.LOWER:
            next_lane = Lane(spot.lane + 1)
            assert below_text <= landscape.road_top(next_lane, spot.x) - 3


def test_a_stage_shows_what_is_special_to_it():
    stages = campaign()
    emblems = dict(zip((stage.level.name for stage in stages), emblems_of(stages), strict=True))
    assert emblems["free-refills"] == TileKind.CHARGER.spec.sprites
    assert emblems["short-cut"] == TileKind.PORTAL.spec.sprites
    assert emblems["mind-the-vase"] == TileKind.VASE.spec.sprites
    assert emblems["ripples"] == COG
