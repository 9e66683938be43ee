"""Deciding what each cell of a grid shows."""

from rich.segment import Segment

from robotgrid.api.pictures import ARROWS, ROUTE_ARROWS
from robotgrid.text import fitted, signed
from robotgrid.ui.palette import DARK, Palette, blend
from robotgrid.ui.scene import Row, Scene
from robotgrid.ui.widgets.cell_art import (
    NO_MARK,
    Look,
    Mark,
    cell_art,
    has_room_for_sides,
    inner_width,
)
from robotgrid.worlds.tiles import Kind
from robotgrid.worlds.world import Event

MINE, LIGHTNING, GOAL, PORTAL, CLIFF, WALL = "✸", "ϟ", "★", "◎", "≈", "▒"
TRAIL, TIE, UNTRIED, WRONG, LOOP, GHOST = "•", "+", "·", "✗", "↻", "◌"
FACES = {  # wide and narrow
    Event.MINE: ("(x_x)", "X"),
    Event.CLIFF: ("(>_<)", "!"),
    Event.GOAL: ("(^_^)", "★"),
    Event.LIGHTNING: ("(*_*)", "◉"),
    Event.BUMP: ("(>_o)", "◉"),
}
PLAIN_FACE = ("(o_o)", "◉")
TRAIL_LENGTH = 14


class GridPainter:
    def __init__(self, scene: Scene, colours: Palette, width: int, height: int) -> None:
        assert scene.level.grid
        self.scene, self.grid, self.colours = scene, scene.level.grid, colours
        self.width, self.height = inner_width(width, height), height
        self.sides = has_room_for_sides(width, height)
        places, bolts = scene.level.places, self.grid.bonus_cells
        self.robot = None if scene.robot is None else scene.robot % places
        self.ghost = None if scene.ghost is None else scene.ghost % places
        self.trail = {move.state % places for move in scene.trail[-TRAIL_LENGTH:]}
        self.route = {(move.state % places, move.action) for move in scene.route[:3000]}
        self.cycle = {move.state % places for move in scene.cycle[:3000]}
        known = [bonus for bonus in range(scene.layer.bit_length()) if scene.layer >> bonus & 1]
        self.gone = {bolts.item(bonus) for bonus in (*scene.gone, *known)}
        self.special = {self.robot, self.ghost, scene.selected} | self.trail | self.cycle
        self.special.update(self.gone, (place for place, _ in self.route))
        self.size = width, height
        self.drawn: dict[object, tuple[list[Segment], ...]] = {}

    def art(self, cell: int, row: Row | None) -> tuple[list[Segment], ...]:
        """A large map has a thousand cells in view but few kinds of them, so draw each once."""
        kind: object = cell
        if self.width <= 4 and cell not in self.special and self.scene.seen is None:
            is_odd = sum(divmod(cell, self.grid.columns)) % 2
            values = row and (row.shade, row.is_wrong, any(row.tried), *row.best)
            kind = self.grid.tiles[cell], is_odd, values
        if kind not in self.drawn:
            self.drawn[kind] = cell_art(self.look(cell, row), *self.size, self.colours.paper)
        return self.drawn[kind]

    def look(self, cell: int, row: Row | None) -> Look:
        colours, seen = self.colours, self.scene.seen
        if seen is not None and cell not in seen:
            look = Look(colours.paper, fill=("░", colours.faint.ink, False))
        else:
            look = self._tile(cell, row)
        if cell == self.robot:
            look = self._robot(look)
        elif cell == self.ghost:
            face = f"({GHOST}_{GHOST})" if self.width >= 5 else GHOST
            look = look._replace(icon=(face, colours.violet.ink, True), arrow=NO_MARK)
        if cell in self.cycle:
            paper = look.paper if look.solid else blend(colours.violet.ink, colours.paper, 0.5)
            mark = LOOP, colours.paper if look.solid else colours.text.ink, True
            look = look._replace(paper=paper, left=mark)
        if cell == self.scene.selected:
            ink = colours.paper if look.solid else colours.text.ink
            closing = "]" if self.width > 2 else ""
            look = look._replace(left=("[", ink, True), right=(closing, ink, True))
        return look

    def _tile(self, cell: int, row: Row | None) -> Look:
        colours, kind = self.colours, self.grid.tiles[cell].kind
        if kind is Kind.WALL:
            return Look(colours.wall, fill=(WALL, colours.faint.ink, False))
        event, icon = self.grid.events.item(cell), NO_MARK
        if event >= Event.CLIFF:
            return self._ending(cell, kind, event)
        look = Look(self._checkered(colours.floor, cell))
        if kind is Kind.LIGHTNING and cell not in self.gone:
            icon = (LIGHTNING, colours.gold.ink, True)
            look = look._replace(caption=(self._reward(cell), colours.gold.ink, False))
        elif kind is Kind.PORTAL:
            icon = (PORTAL, colours.violet.ink, True)
            target = "→{},{}".format(*self.grid.tiles[cell].target or ())
            look = look._replace(caption=(target, colours.violet.ink, False))
        if row and self.scene.sheet:
            paper = self._checkered(self.scene.sheet.paper(colours, row.shade), cell)
            look = self._with_values(look._replace(paper=paper), cell, row)
        else:
            taken = [action for action in range(4) if (cell, action) in self.route]
            if taken:
                look = look._replace(arrow=(ROUTE_ARROWS[taken[0]], colours.gold.ink, True))
            elif not icon[0]:
                look = look._replace(arrow=(UNTRIED, colours.faint.ink, False))
        return look._replace(icon=icon, **self._corners(cell, kind, row))  # type: ignore[arg-type]

    def _checkered(self, paper: str, cell: int) -> str:
        """Cells that touch are told apart by a slight change of tone."""
        is_odd = sum(divmod(cell, self.grid.columns)) % 2
        return blend(paper, self.colours.text.ink, 0.05) if is_odd and self.height < 4 else paper

    def _reward(self, cell: int) -> str:
        reward = self.grid.rewards.item(cell)
        text = signed(reward)
        return text if len(text) <= self.width else fitted(reward, self.width)

    def _ending(self, cell: int, kind: Kind, event: int) -> Look:
        colours = self.colours
        is_good = event == Event.GOAL
        ink = str(DARK.background) if is_good else colours.bad.ink
        icon = GOAL if is_good else CLIFF * 3 if event == Event.CLIFF else MINE
        caption = self._reward(cell) if self.width > 4 else ""
        if kind is Kind.EXIT:
            icon, caption = self._reward(cell), "exit" * (self.width > 4)
        paper = str(DARK.accent) if is_good else colours.mine
        return Look(paper, (icon[: self.width], ink, True), caption=(caption, ink, False))

    def _with_values(self, look: Look, cell: int, row: Row) -> Look:
        colours, sheet = self.colours, self.scene.sheet
        assert sheet
        best = [action for action in range(4) if row.best[action]]
        if not any(row.tried):
            return look._replace(arrow=(UNTRIED, colours.faint.ink, False))
        taken = [action for action in best if (cell, action) in self.route]
        if taken:
            arrow = (ROUTE_ARROWS[taken[0]], colours.gold.ink, True)
        elif len(best) == 1:
            arrow = (ARROWS[best[0]], colours.text.ink, True)
        else:
            arrow = (TIE, colours.dim.ink, False)
        if not self.sides:
            value = sheet.written(row.summary, 5 if self.width > 6 else 4) if self.width > 4 else ""
            return look._replace(arrow=arrow, caption=(value, colours.text.ink, False))
        room, soft = 5 if self.width >= 17 else 4, blend(colours.text.ink, look.paper, colours.fade)
        sides = tuple(
            (
                sheet.written(number, room, 1) if tried else UNTRIED,
                colours.text.ink if top else soft,
                top,
            )
            for number, tried, top in zip(row.numbers, row.tried, row.best, strict=True)
        )
        return look._replace(arrow=arrow, sides=sides)

    def _corners(self, cell: int, kind: Kind, row: Row | None) -> dict[str, Mark]:
        colours, corners = self.colours, {}
        if cell in self.trail:
            corners["left"] = (TRAIL, colours.robot.ink, True)
        elif kind is Kind.START:
            corners["left"] = ("S", colours.text.ink, False)
        if row and row.is_wrong:
            corners["right" if self.width > 2 else "left"] = (WRONG, colours.text.ink, True)
        return corners

    def _robot(self, under: Look) -> Look:
        colours, last = self.colours, self.scene.last
        event = last.event if last else Event.MOVE
        moods = {Event.MINE: colours.bad, Event.CLIFF: colours.bad, Event.GOAL: colours.good}
        wide, narrow = FACES.get(event, PLAIN_FACE)
        sides = max((len(side[0]) + (self.width >= 15) for side in under.sides[2:]), default=0)
        room = self.width - 2 * sides
        room -= 2 * bool(sides)
        face = wide if room >= 5 else wide[1:-1] if room >= 3 else narrow
        ink, caption = colours.paper, under.caption[0]
        if event in (Event.MINE, Event.GOAL) and self.width > 4:
            caption = "BOOM" if event == Event.MINE else "HOME"
        elif under.arrow[0] not in ("", UNTRIED, TIE) and len(caption) < self.width:
            caption = under.arrow[0] + caption
        return Look(
            moods.get(event, colours.robot).ink,
            icon=(face, ink, True),
            caption=(caption, ink, False),
            sides=tuple((text, ink, bold) for text, _, bold in under.sides),
            fill=(" ", ink, False),
            solid=True,
        )
