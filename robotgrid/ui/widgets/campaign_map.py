"""The campaign's map on screen: the part of the landscape in view, the names, and the robot."""

import math
from typing import NamedTuple

import numpy as np
from rich.cells import cell_len
from textual import events
from textual.geometry import Offset, Region
from textual.message import Message

from robotgrid.render.campaign_map.as_characters import as_blocks, backdrop
from robotgrid.render.campaign_map.landscape import LEAST_HEIGHT, Landscape
from robotgrid.render.campaign_map.layout import LONGEST_NAME, Lane, MapLayout
from robotgrid.render.canvas import Canvas
from robotgrid.render.colours import DARK, nearest_of_256
from robotgrid.render.sprites import ROBOT, sprite, stamp
from robotgrid.ui.colour_palette import Pen
from robotgrid.ui.widgets.panel import Line, Panel, clipped, split_line, width_of
from robotgrid.ui.widgets.pixels_as_text import canvas_as_lines

FRAME_SECONDS = 1 / 30
FRAMES_PER_HOP = 7
HOP_HEIGHT = 3  # pixels
SCROLL_MARGIN = 18  # columns kept in view beyond the robot's stop
ARROW_WIDTH = 3  # of the button at each side, which scrolls the map


class Chosen(Message):
    """A stop was clicked or scrolled to."""

    def __init__(self, number: int, is_click: bool = False) -> None:
        super().__init__()
        self.number = number
        self.is_click = is_click


class View(NamedTuple):
    """What moves when the robot hops from one stop to another."""

    left: float  # the first column of the landscape that is in view
    robot_x: float
    robot_y: float  # of its feet


class CampaignMap(Panel):
    MARGIN = 0

    layout_of_map: MapLayout | None = None
    here = 0  # the number of the robot's stop
    _landscape: Landscape | None = None
    _painted_for: object = None
    _left: int | None = None  # where the view comes to rest
    _is_following = True  # the view keeps the robot in sight. The mouse can look elsewhere
    _shown: View | None = None  # in the latest frame
    _hop_from: View | None = None
    _frames_left = 0
    _top_row = 0  # of the landscape. It is 0 unless the terminal is too short for all three lanes

    def show(self, layout: MapLayout, here: int, keeps_still: bool = False) -> None:
        """With `keeps_still`, the view does not follow the robot to a new stop."""
        if here != self.here:
            self._is_following = not keeps_still
            self._begin_hop()
        self.layout_of_map = layout
        self.here = here
        self.redraw()

    # Moving the robot and the view

    def on_mount(self) -> None:
        self._timer = self.set_interval(FRAME_SECONDS, self._next_frame, pause=True)

    def _begin_hop(self) -> None:
        if self._shown is not None:
            self._hop_from = self._shown
            self._frames_left = FRAMES_PER_HOP - 1
            self._timer.resume()

    def _next_frame(self) -> None:
        self._frames_left = max(0, self._frames_left - 1)
        if not self._frames_left:
            self._timer.pause()
        self.redraw()

    def _resting_view(self, landscape: Landscape, width: int) -> View:
        """The robot beside its stop. The view moves no further than it must to show it."""
        spot = landscape.layout.spots[self.here]
        left = spot.x - width // 2 if self._left is None else self._left
        if self._is_following:
            reach = min(spot.width // 2 + SCROLL_MARGIN, width // 2)
            left = min(max(left, spot.x + reach - width), spot.x - reach)
            if self.here == landscape.layout.lands[0].stops[0]:  # the first landmark is in view too
                left = min(left, spot.x + spot.width // 2 - width)
        self._left = max(0, min(left, landscape.layout.width - width))
        size = landscape.robot_size(spot.lane)
        robot_x = spot.x - landscape.emblem_size(spot.lane) // 2 - size - 2
        return View(self._left, robot_x, landscape.road_top(spot.lane, robot_x + size // 2))

    def _view_now(self, landscape: Landscape, width: int) -> View:
        rest = self._resting_view(landscape, width)
        if not self._frames_left or self._hop_from is None:
            return rest
        to_go = self._frames_left / FRAMES_PER_HOP
        pairs = zip(self._hop_from, rest, strict=True)
        view = View(*(end + (start - end) * to_go**2 for start, end in pairs))
        if self._hop_from.robot_x == rest.robot_x:  # only the view is moving
            return view
        return view._replace(robot_y=view.robot_y - HOP_HEIGHT * math.sin(math.pi * to_go))

    # Drawing

    def draw(self, width: int, height: int) -> list[Line]:
        if self.layout_of_map is None:
            return []
        landscape = self._painted(self.layout_of_map, max(LEAST_HEIGHT, 2 * height))
        view = self._view_now(landscape, width)
        self._shown = view
        left = round(view.left)

        lane = landscape.layout.spots[self.here].lane
        mood = "glad" if landscape.layout.stops[self.here].is_done else "calm"
        robot = sprite(ROBOT[mood], landscape.robot_size(lane), landscape.theme)
        in_view = slice(left, left + width)
        pixels = (landscape.pixels if self.colours.art else landscape.landmarks)[:, in_view].copy()
        stamp(pixels, robot, view.robot_y - len(robot), view.robot_x - left)
        if self.colours.art:
            lines = canvas_as_lines(Canvas(pixels, landscape.theme, size=1))
        else:
            figures = as_blocks(pixels)
            rows = np.where(figures == " ", backdrop(landscape)[:, in_view], figures)
            lines = [[self.colours.dim("".join(row))] for row in rows.tolist()]

        self._write_chapters(lines, landscape, left)
        self._write_names(lines, landscape, left)
        self._write_arrows(lines, landscape, left, width)
        lowest_row = landscape.label_row(lane, landscape.layout.spots[self.here].x, 1) + 1
        self._top_row = max(0, min(lowest_row + 1, len(lines)) - height)
        return lines[self._top_row :]

    def _painted(self, layout: MapLayout, height: int) -> Landscape:
        """The landscape is painted again only if it would differ. Without colour, it is night."""
        art = self.colours.art
        is_night = art is None or self.app.current_theme.dark
        wanted = (layout.stops, height, art, is_night)
        if self._landscape is None or self._painted_for != wanted:
            self._landscape = Landscape(layout, height, art or DARK, is_night, winds=bool(art))
            self._painted_for = wanted
        return self._landscape

    def _on_ground(self, pen: Pen, landscape: Landscape, x: int) -> Pen:
        """The same pen, with the land's colour behind it."""
        if not self.colours.art:
            return pen
        ground = int(landscape.ground_at(x).removeprefix("#"), 16)
        if landscape.theme.is_stepped:
            ground = nearest_of_256(ground)
        return Pen(pen.ink, f"#{ground:06x}")

    def _write_chapters(self, lines: list[Line], landscape: Landscape, left: int) -> None:
        for road in landscape.layout.roads:
            pen = self.colours.robot if road.lane == Lane.MAIN else self.colours.violet
            pen = self._on_ground(pen, landscape, road.sign_x)
            row = landscape.label_row(road.lane, road.sign_x, cell_len(road.chapter))
            _write(lines, row, road.sign_x - left, [pen(road.chapter, bold=True)])

    def _write_names(self, lines: list[Line], landscape: Landscape, left: int) -> None:
        """On the main road a stop's stars go under its name, and on a side path after it."""
        colours = self.colours
        for number, spot in landscape.layout.spots.items():
            stop = landscape.layout.stops[number]
            title = clipped(stop.title, LONGEST_NAME).rstrip()
            if number == self.here:
                name = colours.robot.chip(title)
            else:
                name = self._on_ground(colours.text, landscape, spot.x)(title)
            pen = self._on_ground(colours.gold if stop.is_done else colours.dim, landscape, spot.x)
            row = landscape.label_row(spot.lane, spot.x, spot.width)
            if spot.lane != Lane.MAIN:
                _write(lines, row, spot.x - left, [name, pen(f" {stop.mark}")])
            elif _write(lines, row, spot.x - left, [name]):
                _write(lines, row + 1, spot.x - left, [pen(stop.mark)])

    def _write_arrows(self, lines: list[Line], landscape: Landscape, left: int, width: int) -> None:
        """A button at each side that has more of the country beyond it."""
        row = landscape.heights.roads[Lane.MAIN] // 2
        if left > 0:
            _write(lines, row, ARROW_WIDTH // 2, [self.colours.text.chip("◄")])
        if left + width < landscape.layout.width:
            _write(lines, row, width - 1 - ARROW_WIDTH // 2, [self.colours.text.chip("►")])

    # The mouse

    def is_stepper_at(self, offset: Offset) -> bool:
        """One click selects a stop and the next opens it, so a double click does both."""
        return True

    def on_click(self, event: events.Click) -> None:
        landscape = self._landscape
        if landscape is None or self._shown is None:
            return
        if event.x < ARROW_WIDTH:
            self._look_further(-1)
        elif event.x >= self.size.width - ARROW_WIDTH:
            self._look_further(1)
        else:
            x = event.x + round(self._shown.left)
            for number in landscape.layout.spots:
                if _area_of(number, landscape).contains(x, event.y + self._top_row):
                    self.post_message(Chosen(number, is_click=True))
                    return

    def _look_further(self, step: int) -> None:
        """Scroll by half a screen, so that every name is whole in one view or the next."""
        self._is_following = False
        self._left = (self._left or 0) + step * self.size.width // 2
        self._begin_hop()
        self.redraw()

    def on_mouse_scroll_down(self) -> None:
        self._walk(1)

    def on_mouse_scroll_up(self) -> None:
        self._walk(-1)

    def _walk(self, step: int) -> None:
        if self.layout_of_map:
            self.post_message(Chosen(self.layout_of_map.along(self.here, step)))


def _area_of(number: int, landscape: Landscape) -> Region:
    """The columns and rows of a stop's emblem, name and stars."""
    spot = landscape.layout.spots[number]
    top = (landscape.road_top(spot.lane, spot.x) - landscape.emblem_size(spot.lane) + 1) // 2
    rows_of_text = 2 if spot.lane == Lane.MAIN else 1
    bottom = landscape.label_row(spot.lane, spot.x, spot.width) + rows_of_text
    return Region(spot.x - spot.width // 2, top, spot.width, bottom - top)


def _write(lines: list[Line], row: int, middle: int, words: Line) -> bool:
    """Write over a line, if the words fit whole. Returns whether they did."""
    length = width_of(words)
    start = middle - length // 2
    if row >= len(lines) or start < 0 or start + length > width_of(lines[row]):
        return False
    before, _, after = split_line(lines[row], start, start + length)
    lines[row] = [*before, *words, *after]
    return True
