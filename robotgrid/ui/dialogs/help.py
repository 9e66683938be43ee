"""The help, which `?` opens: what you are seeing, every key of the screen, and every symbol."""

from collections.abc import Sequence

import numpy as np
from textual.app import ComposeResult
from textual.binding import Binding
from textual.containers import VerticalScroll
from textual.geometry import Size

from robotgrid.levels.tile_kinds import TileKind
from robotgrid.render.canvas import Canvas, Label
from robotgrid.render.colours import Theme, rgb
from robotgrid.render.sprites import ROBOT, sprite, stamp
from robotgrid.ui.dialogs.prompts_and_menus import Dialog
from robotgrid.ui.key_bindings import Key
from robotgrid.ui.widgets import glyph_board
from robotgrid.ui.widgets.panel import Line, Panel, padded, wrapped
from robotgrid.ui.widgets.pixels_as_text import canvas_as_lines

SIGN_WIDTH = 10  # columns for a key or a symbol, before its meaning
# The pictures of the tiles, in pixels. A character is one pixel wide and two tall.
TILE_SIZE = 10
SPRITE_SIZE = 8
NAME_HEIGHT = 2

SYMBOLS = {
    "On the board": {
        **{kind.spec.glyph: kind.spec.help for kind in TileKind if kind.spec.help},
        glyph_board.RING: "where a portal leads",
        "edges": "a gold edge is a number that just rose, and a violet one a number that fell",
        "→ ↘ + ·": "the best move; two that tie; more that tie; nothing tried yet",
        "►": "with few colours, the route",
        f"{glyph_board.WRONG} {glyph_board.LOOP}": (
            "the answer key calls this arrow wrong; a diagnosed loop"
        ),
        f"{glyph_board.GHOST} {glyph_board.FOG} ⇑2": (
            "a second robot, or the ghost; fog; wind, and how far it pushes"
        ),
    },
    "Words": {
        "Q(s, a)": "the Q-value of action a in state s. • marks a state's best. Red is a move "
        "that can crash",
        "α  γ  ε": "how far a number is nudged; how much a later reward counts; how often it "
        "explores, by moving at random",
        "surprise": "the TD error: this step's target, less the old number",
        "greedy": "always taking the table's best move, with no exploring",
        "score": "the plain total of an episode's rewards; its value counts later ones less",
        "▲ ▼ ─ ┊": "in a market: buy, sell, hold; an episode's end",
    },
}


def _tile_pictures(theme: Theme, width: int) -> list[Line]:
    """The robot and each kind of tile, with its name below, in as many rows as they need."""
    pictures: list[tuple[str, tuple[str, ...]]] = [("robot", ROBOT["calm"])]
    for kind in TileKind:
        if kind.spec.sprites:
            pictures.append((kind.written, kind.spec.sprites))
    per_row = max(1, width // TILE_SIZE)
    lines = []
    for first in range(0, len(pictures), per_row):
        lines += _picture_row(pictures[first : first + per_row], per_row, theme)
    return [*lines, []]


def _picture_row(
    pictures: Sequence[tuple[str, tuple[str, ...]]], per_row: int, theme: Theme
) -> list[Line]:
    background = np.tile(rgb(theme.gap), (TILE_SIZE + NAME_HEIGHT, TILE_SIZE * per_row, 1))
    canvas = Canvas(background, theme, TILE_SIZE)
    margin = (TILE_SIZE - SPRITE_SIZE) // 2
    for index, (name, drawings) in enumerate(pictures):
        left = TILE_SIZE * index
        canvas.pixels[:TILE_SIZE, left : left + TILE_SIZE] = rgb(theme.floor)
        stamp(canvas.pixels, sprite(drawings, SPRITE_SIZE, theme), margin, left + margin)
        canvas.labels.append(Label(TILE_SIZE, left + TILE_SIZE // 2, name, ""))
    return canvas_as_lines(canvas)


def _meaning_of(key: Key) -> str:
    """Such as "Step: take one step". A title that is a question needs no colon."""
    if key.title.endswith("?"):
        return f"{key.title} {key.tip}"
    return f"{key.title}: {key.tip[0].lower()}{key.tip[1:]}"


class HelpText(Panel):
    def __init__(self, introduction: str, keys: Sequence[Key], shows_tiles: bool) -> None:
        super().__init__()
        self.introduction = introduction
        self.keys = keys
        self.shows_tiles = shows_tiles

    def draw(self, width: int, height: int) -> list[Line]:
        """The screen's introduction, the tiles, and then a section each for keys and symbols."""
        colours = self.colours
        lines = [self.heading("What you are seeing", width, "↓ more, and keys · esc closes")]
        lines += wrapped(self.introduction, width, colours.text)
        lines.append([])
        if colours.art and self.shows_tiles:
            lines += _tile_pictures(colours.art, width)
        sections = {"Keys": {key.sign: _meaning_of(key) for key in self.keys}, **SYMBOLS}
        for title, meanings in sections.items():
            lines.append(self.heading(title, width))
            for sign, meaning in meanings.items():
                lines += self._definition(sign, meaning, width)
            lines.append([])
        lines.pop()  # the blank line after the last section
        return lines

    def _definition(self, sign: str, meaning: str, width: int) -> list[Line]:
        colours = self.colours
        lines = []
        for row, words in enumerate(wrapped(meaning, width - SIGN_WIDTH, colours.text)):
            label = colours.gold(sign if row == 0 else "", bold=True)
            lines.append(padded([label], SIGN_WIDTH, colours.text) + words)
        return lines

    def get_content_height(self, container: Size, viewport: Size, width: int) -> int:
        return len(self.draw(width - 2 * self.MARGIN, 0))


class HelpScreen(Dialog):
    BINDINGS = [Binding("question_mark", "close"), Binding("q", "app.quit")]

    def __init__(self, introduction: str, keys: Sequence[Key], shows_tiles: bool) -> None:
        super().__init__()
        self.introduction = introduction
        self.keys = keys
        self.shows_tiles = shows_tiles

    def compose(self) -> ComposeResult:
        with VerticalScroll():
            yield HelpText(self.introduction, self.keys, self.shows_tiles)
