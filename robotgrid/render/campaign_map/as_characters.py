"""The campaign's map in plain characters, for a terminal with too few colours for the landscape."""

import numpy as np

from robotgrid.render.campaign_map.landscape import Landscape
from robotgrid.render.campaign_map.layout import Lane
from robotgrid.render.colours import Pixels

BLOCKS = np.array(list(" ▄▀█"))  # by 2 × (is the upper pixel drawn) + (is the lower)
DARKEST_DRAWN = 125  # of a pixel's brightest channel. Darker ones are gaps, such as eyes and doors


def as_blocks(image: Pixels) -> np.ndarray:
    """A character for every two pixels of an image with an opacity channel."""
    is_drawn = (image[..., 3] > 0) & (image[..., :3].max(axis=2) >= DARKEST_DRAWN)
    return np.asarray(BLOCKS[2 * is_drawn[::2] + is_drawn[1::2]])


def backdrop(landscape: Landscape) -> np.ndarray:
    """By row and column: the hills, the water, the scenery, and the roads with their stops.

    The landscape's roads must be straight.
    """
    rows, columns = np.indices(landscape.is_water[::2].shape)
    characters = np.full(rows.shape, " ")
    characters[landscape.is_skyline[::2] | landscape.is_scenery[::2]] = "░"
    characters[landscape.is_water[::2] & ((rows + columns) % 2 == 0)] = "~"

    layout = landscape.layout
    row_of = {lane: (top + 1) // 2 for lane, top in landscape.heights.roads.items()}
    for road in layout.roads:
        stroke = "═" if road.lane == Lane.MAIN else "─"
        characters[row_of[road.lane], road.west : landscape.road_end(road)] = stroke
    for road in layout.roads:
        if road.lane != Lane.MAIN:
            top, bottom = sorted([row_of[road.lane], row_of[Lane.MAIN]])
            characters[top + 1 : bottom, road.west] = "│"
            characters[row_of[road.lane], road.west] = "╭" if road.lane == Lane.UPPER else "╰"
            characters[row_of[Lane.MAIN], road.west] = "╪"
    for number, spot in layout.spots.items():
        marker = "(●)" if layout.stops[number].is_done else "( )"
        characters[row_of[spot.lane], spot.x - 1 : spot.x + 2] = list(marker)
    return characters
