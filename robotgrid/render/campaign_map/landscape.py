"""The campaign's map in pixels: sky, lands, rivers, roads, landmarks and an emblem at each stop.

A `Landscape` paints the whole country once, from the back to the front. The screen then shows a
part of it, with the robot and the names on top. It is night in the dark theme, and day in the light
one. Positions are in pixels, of which a character has one across and two down.
"""

import random
from typing import NamedTuple

import numpy as np
from rich.cells import cell_len

from robotgrid.mdp.world import Ints
from robotgrid.render.campaign_map import land_looks
from robotgrid.render.campaign_map.land_looks import LANDS, Skyline
from robotgrid.render.campaign_map.layout import Lane, MapLayout, Road
from robotgrid.render.colours import Pixels, Theme, rgb
from robotgrid.render.sprites import fill, sprite, stamp, tint

LEAST_HEIGHT = 34  # for three lanes and a little sky
LEAST_HEIGHT_FOR_LARGE_EMBLEMS = 44
LARGE_EMBLEM = 8
SMALL_EMBLEM = 5
TALLEST_DRAWING = 12
MAIN_ROAD_THICKNESS = 3
SIDE_PATH_THICKNESS = 2
RIVER_WIDTH = 4
LOWEST_SKY_WITH_CLOUDS = 9
# For each skyline: the pixels of country for each try at placing scenery. Towns are barer.
PIXELS_PER_TRY = {"hills": 16, "peaks": 12, "roofs": 70}
SCENERY_OPACITY = 0.6  # so that the stops stand out from it


class Light(NamedTuple):
    """The colours that change between night and day."""

    zenith: str
    horizon: str
    far_hills: str
    near_hills: str
    water: str
    ripple: str
    sand: str
    road: str
    road_edge: str
    snow: str
    window: str


NIGHT = Light(
    zenith="#0e1422",
    horizon="#282d5c",
    far_hills="#343b6e",
    near_hills="#181f3c",
    water="#12345e",
    ripple="#3d74b5",
    sand="#4f4a36",
    road="#8a7550",
    road_edge="#4d4130",
    snow="#8497c4",
    window="#8a7a45",
)
DAY = Light(
    zenith="#9fd4f7",
    horizon="#eaf6ff",
    far_hills="#b3c8e6",
    near_hills="#8fb4c9",
    water="#7cc2f0",
    ripple="#e3f4ff",
    sand="#f3e3b0",
    road="#d9b679",
    road_edge="#b08d55",
    snow="#ffffff",
    window="#e3f4ff",
)


class Heights(NamedTuple):
    """Where things lie from top to bottom. A taller map has more sky, more land and some sea."""

    horizon: int
    roads: dict[Lane, int]  # the row of each road's top edge, before it is made to wind
    winding: float  # how far a road strays up and down
    shore: int
    is_roomy: bool  # there is room for large sprites

    @classmethod
    def of(cls, height: int) -> "Heights":
        spare = height - LEAST_HEIGHT
        winding = min(spare // 14, 2)
        between_roads = 11 + min(spare // 6, 8)
        horizon = 4 + 3 * spare // 10
        upper = horizon + 4 + spare // 10
        main = upper + between_roads
        lower = main + between_roads
        roads = {Lane.UPPER: upper, Lane.MAIN: main, Lane.LOWER: lower}
        shore = lower + 7 + winding
        return cls(horizon, roads, winding, shore, height >= LEAST_HEIGHT_FOR_LARGE_EMBLEMS)


class Landscape:
    def __init__(
        self, layout: MapLayout, height: int, theme: Theme, is_night: bool, winds: bool = True
    ) -> None:
        """Without `winds`, the roads are straight."""
        self.layout = layout
        self.theme = theme
        self.is_night = is_night
        self.light = NIGHT if is_night else DAY
        self.heights = Heights.of(height)
        self.pixels: Pixels = np.zeros((height, layout.width, 3), np.float32)
        self._x = np.arange(layout.width)
        self._y = np.arange(height)[:, None]
        self._is_taken = np.zeros((height, layout.width), bool)  # no scenery may go there
        # The same country in parts, to be drawn in one colour.
        self.is_water = np.zeros((height, layout.width), bool)
        self.is_skyline = np.zeros((height, layout.width), bool)
        self.is_scenery = np.zeros((height, layout.width), bool)
        self.landmarks: Pixels = np.zeros((height, layout.width, 4), np.float32)
        self._road_tops = {lane: self._lay_road(lane, winds) for lane in Lane}
        self._dice = random.Random(0)  # the country is the same every time

        self._paint_sky()
        for land in layout.lands:
            self._paint_skyline(land)
        self._paint_ground()
        self._paint_water()
        for road in sorted(layout.roads, key=lambda road: road.lane == Lane.MAIN):
            self._paint_road(road)
        self._keep_room_for_stops()
        for land in layout.lands:
            self._scatter_scenery(land)
        self._paint_landmarks_and_emblems()

    # Where things are

    def road_top(self, lane: Lane, x: int) -> int:
        return int(self._road_tops[lane][min(max(x, 0), self.layout.width - 1)])

    def _lay_road(self, lane: Lane, winds: bool) -> Ints:
        """The top of a road in each column. It is level under each stop.

        The lanes wind together, so that they keep their distance.
        """
        winding = self.heights.winding if winds else 0
        strayed = winding * np.sin(self._x / 19)
        tops = np.asarray(self.heights.roads[lane] + strayed.round(), np.int64)
        for spot in self.layout.spots.values():
            if spot.lane == lane:
                tops[spot.x - 5 : spot.x + 5] = tops[spot.x]
        return tops

    def road_end(self, road: Road) -> int:
        """A road runs on to the next land, or else just past its last stop."""
        if road.lane == Lane.MAIN and road is not self.layout.lands[-1]:
            return road.east
        return self.layout.spots[road.stops[-1]].x + 4

    def label_row(self, lane: Lane, x: int, width: int) -> int:
        """The first row of text that is clear of the road, for a label with its middle at x."""
        tops = self._road_tops[lane][max(0, x - width // 2) : x + width // 2 + 1]
        return (int(tops.max()) + _thickness(lane) + 1) // 2

    def emblem_size(self, lane: Lane) -> int:
        return LARGE_EMBLEM if lane == Lane.MAIN and self.heights.is_roomy else SMALL_EMBLEM

    def robot_size(self, lane: Lane) -> int:
        return LARGE_EMBLEM if lane == Lane.MAIN or self.heights.is_roomy else SMALL_EMBLEM

    def ground_at(self, x: int) -> str:
        land = LANDS[self.layout.land_at(x).chapter]
        return land.by_night if self.is_night else land.by_day

    # The sky

    def _paint_sky(self) -> None:
        horizon = self.heights.horizon
        zenith = rgb(self.light.zenith)
        shares = np.linspace(0, 1, horizon)[:, None, None]
        self.pixels[:horizon] = zenith + (rgb(self.light.horizon) - zenith) * shares
        if self.is_night:
            for _ in range(horizon * self.layout.width // 90):
                y = self._dice.randrange(horizon)
                x = self._dice.randrange(self.layout.width)
                tint(self.pixels[y, x], self.theme.ink("w"), self._dice.uniform(0.15, 0.7))
        if horizon < LOWEST_SKY_WITH_CLOUDS:  # the hills would hide them
            return
        for x in range(50, self.layout.width, 260):
            stamp(
                self.pixels, self._image(land_looks.MOON if self.is_night else land_looks.SUN), 1, x
            )
        for x in range(8, self.layout.width, 37):
            y = self._dice.randrange(1, horizon // 2)
            opacity = 0.1 if self.is_night else 0.85
            stamp(
                self.pixels, self._image(land_looks.CLOUD), y, x + self._dice.randrange(16), opacity
            )

    def _paint_skyline(self, land: Road) -> None:
        """Two ranges, one behind the other, which sink to the horizon at the land's borders."""
        skyline = LANDS[land.chapter].skyline
        horizon = self.heights.horizon
        east = self.layout.coast if land is self.layout.lands[-1] else land.east
        x = self._x[land.west : east]
        from_border = np.minimum(x - land.west, east - x)
        for colour, share in ((self.light.far_hills, 0.95), (self.light.near_hills, 0.5)):
            rise = share * horizon * _outline(skyline, x + self._dice.randrange(100))
            if skyline != "roofs":
                rise = np.minimum(rise, 0.6 * from_border)
            depth = self._y[:horizon] - (horizon - rise.round())  # below the outline
            view = self.pixels[:horizon, land.west : east]
            view[depth >= 0] = rgb(colour)
            self.is_skyline[:horizon, land.west : east] |= depth >= 0
            if skyline == "peaks":
                is_high = self._y[:horizon] + x % 2 < 0.45 * horizon
                view[(depth >= 0) & is_high] = rgb(self.light.snow)
            elif skyline == "roofs":
                is_window = (depth > 0) & (self._y[:horizon] % 2 == 0) & (x % 2 == 0)
                is_lit = (x * 7 + self._y[:horizon] * 13) % 11 < 3
                view[is_window & is_lit] = rgb(self.light.window)

    # The ground

    def _river_banks(self, border: int) -> Ints:
        """For each row: the west bank of the river that winds along a border."""
        bends = 2 * np.sin(self._y / 4 + border)
        return np.asarray(border + bends.round(), np.int64)

    def _paint_ground(self) -> None:
        """Each land's colour, with darker and lighter tufts. The next one paints over its east."""
        is_ground = self._y >= self.heights.horizon
        for land in self.layout.lands:
            is_east = self._x >= (self._river_banks(land.west) if land.west else 0)
            self.pixels[is_ground & is_east] = rgb(self.ground_at(land.west))
        self._is_taken[: self.heights.horizon - 2] = True
        height, width = self._is_taken.shape
        for _ in range(height * width // 45):
            y = self._dice.randrange(self.heights.horizon, height)
            x = self._dice.randrange(width)
            tint(self.pixels[y, x : x + 2], self.theme.ink(self._dice.choice("kw")), 0.06)

    def _paint_water(self) -> None:
        """The sea to the south and the east, and a river between each land and the next."""
        shore = self.heights.shore + (1.2 * np.sin(self._x / 6) + np.sin(self._x / 17)).round()
        coast = self._river_banks(self.layout.coast + 2)
        is_ground = self._y >= self.heights.horizon
        is_beach = is_ground & ((self._y >= shore - 1) | (self._x >= coast - 2))
        self.pixels[is_beach] = rgb(self.light.sand)

        is_water = (self._y > shore) | (self._x >= coast)
        for land in self.layout.lands[1:]:
            bank = self._river_banks(land.west)
            is_water |= (self._x >= bank) & (self._x < bank + RIVER_WIDTH)
        self.is_water = is_water & is_ground
        self._is_taken |= self.is_water | is_beach
        self.pixels[self.is_water] = rgb(self.light.water)
        is_ripple = ((self._x + 5 * self._y**2) % 13 < 2) & (self._y % 2 == 1)
        self.pixels[self.is_water & is_ripple] = rgb(self.light.ripple)

        boat = self._image(land_looks.BOAT)
        stamp(self.pixels, boat, self.heights.roads[Lane.MAIN] - 2, self.layout.coast + 8)
        if len(self.pixels) - self.heights.shore > len(boat):
            for x in range(70, self.layout.width, 130):
                stamp(self.pixels, boat, len(self.pixels) - len(boat) - 1, x)

    def _paint_road(self, road: Road) -> None:
        """A side path has an upright stretch too, which joins it to the main road."""
        is_main = road.lane == Lane.MAIN
        east = self.road_end(road)
        tops = self._road_tops[road.lane]
        is_along = (self._x >= road.west) & (self._x < east)
        is_road = is_along & (self._y >= tops) & (self._y < tops + _thickness(road.lane))
        is_edge = is_along & (self._y == tops + _thickness(road.lane) - 1)
        if not is_main:
            top, bottom = sorted([tops[road.west], self.road_top(Lane.MAIN, road.west)])
            is_road[top : bottom + 1, road.west : road.west + 2] = True
            is_edge[top : bottom + 1, road.west : road.west + 2] = False

        self.pixels[is_road] = rgb(self.light.road)
        self.pixels[is_edge] = rgb(self.light.road_edge)
        is_bridge = is_road & self.is_water
        self.pixels[is_bridge] = self.theme.ink("n")
        self.pixels[is_bridge & (self._x % 2 == 0)] = self.theme.ink("N")
        self._is_taken |= is_road

    # What stands on it

    def _image(self, drawing: str) -> Pixels:
        return sprite((drawing,), TALLEST_DRAWING, self.theme)

    def _keep_room_for_stops(self) -> None:
        """No scenery goes behind a name, an emblem, a landmark, or where the robot will stand."""
        for road in self.layout.roads:
            is_main = road.lane == Lane.MAIN
            sign_height = TALLEST_DRAWING if is_main else SMALL_EMBLEM
            self._keep_room(road.lane, road.sign_x, 20 if is_main else 6, sign_height)
            self._keep_label_clear(road.lane, road.sign_x, cell_len(road.chapter) + 2)
        for spot in self.layout.spots.values():
            size = self.robot_size(spot.lane)
            self._keep_room(spot.lane, spot.x - size // 2, 2 * size + 2, size)
            self._keep_label_clear(spot.lane, spot.x, spot.width)
            if spot.lane == Lane.MAIN:
                row = self.label_row(spot.lane, spot.x, spot.width)
                self._is_taken[2 * row : 2 * row + 4, spot.x - 3 : spot.x + 3] = True

    def _keep_room(self, lane: Lane, x: int, width: int, height: int) -> None:
        top = self.road_top(lane, x)
        self._is_taken[max(0, top - height) : top + 1, x - width // 2 : x + width // 2] = True

    def _keep_label_clear(self, lane: Lane, x: int, width: int) -> None:
        row = self.label_row(lane, x, width)
        self._is_taken[2 * row - 1 : 2 * row + 2, x - width // 2 : x + width // 2] = True

    def _scatter_scenery(self, land: Road) -> None:
        """Try the land's drawings at random places, and keep those that touch nothing else."""
        look = LANDS[land.chapter]
        height = len(self.pixels)
        for _ in range(height * (land.east - land.west) // PIXELS_PER_TRY[look.skyline]):
            y = self._dice.randrange(height)
            x = self._dice.randrange(land.west, land.east)
            if self._is_taken[y, x]:
                continue
            image = self._image(self._dice.choice(look.scenery))
            bottom = y + len(image)
            room = self._is_taken[y : bottom + 1, max(0, x - 1) : x + image.shape[1] + 1]
            if self.heights.horizon + 2 < bottom <= height and not room.any():
                room[:] = True
                stamp(self.pixels, image, y, x, SCENERY_OPACITY)
                self.is_scenery[y:bottom, x : x + image.shape[1]] = image[..., 3] > 0

    def _paint_landmarks_and_emblems(self) -> None:
        for road in self.layout.roads:
            if road.lane == Lane.MAIN:
                landmark = self._image(LANDS[road.chapter].landmark)
                self._stand(self.pixels, landmark, road.lane, road.sign_x)
                self._stand(self.landmarks, landmark, road.lane, road.sign_x)
            else:
                self._stand(self.pixels, self._image(land_looks.SIGNPOST), road.lane, road.sign_x)
        for number, spot in self.layout.spots.items():
            stop = self.layout.stops[number]
            size = self.emblem_size(spot.lane)
            top = self.road_top(spot.lane, spot.x)
            left = spot.x - size // 2
            plinth, shadow = ("y", "o") if stop.is_done else ("g", "G")
            fill(self.pixels, top, left - 1, 1, size + 2, self.theme.ink(plinth))
            fill(self.pixels, top + 1, left, 1, size, self.theme.ink(shadow))
            self._stand(self.pixels, sprite(stop.emblem, size, self.theme), spot.lane, spot.x)

    def _stand(self, picture: Pixels, image: Pixels, lane: Lane, x: int) -> None:
        """Stand a sprite on a road, with its middle at x."""
        stamp(picture, image, self.road_top(lane, x) - len(image), x - image.shape[1] // 2)


def _thickness(lane: Lane) -> int:
    return MAIN_ROAD_THICKNESS if lane == Lane.MAIN else SIDE_PATH_THICKNESS


def _outline(skyline: Skyline, x: Ints) -> np.ndarray:
    """For each column, how high the skyline rises, from 0 to 1."""
    if skyline == "hills":
        return np.asarray(0.5 + 0.2 * np.sin(x / 9) + 0.2 * np.sin(x / 23))
    if skyline == "peaks":
        return np.asarray(0.25 + 0.5 * abs(x % 26 - 13) / 13 + 0.25 * abs(x % 44 - 22) / 22)
    block = x // 7
    return np.asarray(0.3 + 0.65 * (block * block * 37 % 11) / 10)
