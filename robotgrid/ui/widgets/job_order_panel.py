"""The panel beside a job's map: the order, ticked off once the robot has walked, and the tray."""

from bisect import bisect_right
from collections.abc import Sequence

from textual import events

from robotgrid.formatting import short_number, signed
from robotgrid.game.jobs.job import PIECES, ROBOT_NAMES, Job, Placement
from robotgrid.game.jobs.placement_result import RobotResult
from robotgrid.game.obedience import FARMED, QUIT, SKIPPED, TRAMPLED
from robotgrid.levels.tile_kinds import TileKind
from robotgrid.ui.widgets.panel import Line, Panel, Pressed, padded, wrapped
from robotgrid.ui.widgets.pixels_as_text import icon

CRAMPED_HEIGHT = 24  # a panel no taller than this has no blank line under the order
# A piece in the tray is two lines of text, beside an icon if there is room, or else a glyph.
TEXT_ROWS = 2
ICON_ROWS = 4
ICON_COLUMNS = 9
GLYPH_COLUMNS = 2
HAZARDS_AND_LURES = (TileKind.MINE, TileKind.HOLE, TileKind.PUDDLE, TileKind.CHARGER)

Demand = tuple[str, bool | None]  # a line of the order, and whether it was obeyed, if that is known


def demands(job: Job, walks: Sequence[RobotResult]) -> list[Demand]:
    """The lines of a job's order. `walks` is empty until the robots have walked."""
    order = job.robots[0].order  # all robots have the same parcels and flowers
    lines = []
    if order.parcels:
        count = len(order.parcels)
        parcels = {1: "the parcel", 2: "both parcels"}.get(count, f"all {count} parcels")
        lines.append(_shared_demand(f"Collect {parcels}", SKIPPED, walks))
    if order.flowers:
        words = "Keep off the ✗ cells" if job.level.settings.must_avoid else "Spare the flowers"
        lines.append(_shared_demand(words, TRAMPLED, walks))
    for robot in range(len(job.robots)):
        is_obeyed = walks[robot].failures_on_route.isdisjoint({FARMED, QUIT}) if walks else None
        lines.append((_how_to_end(job, robot), is_obeyed))
    return lines


def _shared_demand(words: str, failure: str, walks: Sequence[RobotResult]) -> Demand:
    """A line that every robot must obey. Of two robots, it names the one that did not."""
    if not walks:
        return words, None
    disobedient = [walk for walk in walks if failure in walk.failures_on_route]
    if disobedient and len(walks) > 1:
        who = "Both" if len(disobedient) > 1 else disobedient[0].name
        words = f"{who}: {words.lower()}"
    return words, not disobedient


def _how_to_end(job: Job, robot: int) -> str:
    order = job.robots[robot].order
    if len(job.robots) > 1:
        ending = f"ends at door {robot + 1}" if order.exits else "never stops"
        return f"{ROBOT_NAMES[robot]} {ending}"
    if not order.exits:
        return "Never stop"
    return "End at door 1" if job.level.settings.must_reach else "Get home"


def _pay_in_words(job: Job) -> str:
    """What the map pays before any piece is placed, and how much the robots discount it."""
    who = "They only count their" if len(job.robots) > 1 else "It only counts its"
    words = f"No robot can read this. {who} pay: {', '.join(_prices(job))}."
    return f"{words} {_patience(job)}".rstrip()


def _prices(job: Job) -> list[str]:
    """Such as "a plain step -1", once for each price of each thing on the map."""
    settings = job.level.settings
    door_numbers: dict[int, int] = {}
    for number, robot in enumerate(job.robots, 1):
        door_numbers |= dict.fromkeys(robot.order.exits, number)
    goals = []
    others = []
    for cell, tile in enumerate(job.grid.tiles):
        price = signed(job.grid.rewards[cell])
        if settings.must_reach and cell in door_numbers:
            goals.append(f"door {door_numbers[cell]} {price}")
        elif tile.kind is TileKind.GOAL:
            goals.append(f"the other door {price}" if settings.must_reach else f"home {price}")
        elif tile.kind in HAZARDS_AND_LURES:
            others.append(f"a {tile.kind.name.lower()} {price}")
    step = f"a plain step {signed(settings.step_reward)}"
    return [step, *sorted(set(goals)), *sorted(set(others))]


def _patience(job: Job) -> str:
    shares = [f"{short_number(100 * (1 - robot.gamma))}% less" for robot in job.robots]
    if len(job.robots) > 1:
        each = [f"{share} to {name}" for share, name in zip(shares, ROBOT_NAMES, strict=True)]
        return f"Pay one step later counts {', and '.join(each)}."
    if job.robots[0].gamma == 1:
        return ""  # with no discount, there is nothing to explain
    return f"Pay one step later counts {shares[0]}."


def _blank_lines(count: int) -> list[Line]:
    return [[] for _ in range(count)]


class OrderPanel(Panel):
    job: Job | None = None
    _tray_edges: Sequence[int] = ()  # the row where each piece begins, and where the last one ends

    def show(
        self, job: Job, placement: Placement, held: str, walks: Sequence[RobotResult], par: str
    ) -> None:
        """`held` is the piece that the player will place next. `par` goes beside the tray."""
        self.job = job
        self.placement = placement
        self.held = held
        self.walks = walks
        self.par = par
        self.redraw()

    def draw(self, width: int, height: int) -> list[Line]:
        """The order and the pay come first, and the tray's pieces share the rows that are left."""
        job = self.job
        if job is None:
            return []
        colours = self.colours
        marks = {None: colours.dim("· "), True: colours.good("✓ "), False: colours.bad("✗ ")}
        lines = [self.heading("The order", width)]
        for words, is_obeyed in demands(job, self.walks):
            lines.append([marks[is_obeyed], colours.text(words)])
        if height > CRAMPED_HEIGHT:
            lines.append([])
        lines += wrapped(_pay_in_words(job), width, colours.dim)
        lines.append([])
        lines.append(self.heading("Your tray", width, self.par))

        rows_free_for_each = (height - len(lines)) // len(job.tray)
        rows = TEXT_ROWS
        if colours.art and rows_free_for_each >= ICON_ROWS:
            rows = min(ICON_ROWS + 1, rows_free_for_each)  # one more, for a gap between icons
        self._tray_edges = [len(lines) + rows * index for index in range(len(job.tray) + 1)]
        for number, piece in enumerate(job.tray, 1):
            lines += self._draw_piece(job, number, piece, rows)
        return lines

    def _draw_piece(self, job: Job, number: int, piece: str, rows: int) -> list[Line]:
        """One piece of the tray, in this many rows: its picture, and then its words."""
        colours = self.colours
        spec = PIECES[piece].kind.spec
        words = self._describe_piece(job, number, piece)
        picture: list[Line] = [[colours.gold(spec.glyph)], []]
        picture_width = GLYPH_COLUMNS
        if colours.art and rows >= ICON_ROWS:
            picture = [*_blank_lines(rows - ICON_ROWS), *icon(spec, colours.art)]
            picture_width = ICON_COLUMNS
            words = [*_blank_lines(rows - TEXT_ROWS - 1), *words, []]
        return [
            padded(left, picture_width, colours.text) + right
            for left, right in zip(picture, words, strict=True)
        ]

    def _describe_piece(self, job: Job, number: int, piece: str) -> list[Line]:
        """Two lines, such as "puddle ×2  key 1" and "-10, every time"."""
        colours = self.colours
        name = colours.gold.chip(piece) if piece == self.held else colours.text(f" {piece} ", True)
        count = job.left(self.placement, piece)
        reward = signed(PIECES[piece].reward or 0)
        how_often = "once a trip" if piece == "lightning" else "every time"
        return [
            [name, colours.dim(f" ×{count}  key "), colours.robot(str(number), True)],
            [colours.dim(f" {reward}, {how_often}")],
        ]

    def on_click(self, event: events.Click) -> None:
        number = bisect_right(self._tray_edges, event.y)
        if 0 < number < len(self._tray_edges):
            self.post_message(Pressed(f"hold-{number}"))
