"""The app's colours, in both themes and for terminals with any number of colours.

Glyphs and numbers carry the meaning, and colour only helps. "Ink" is the colour of some text, and
"paper" is the colour behind it.
"""

from functools import cache
from typing import Any

from rich.segment import Segment
from rich.style import Style
from textual.app import App
from textual.color import Color
from textual.theme import Theme

from robotgrid.render import colours
from robotgrid.render.scene import ValueTable, View

TRUE_COLOUR = 1 << 24
COLOUR_COUNTS: dict[str | None, int] = {"standard": 16, "windows": 16, "256": 256}  # Rich's names
BRIGHT_PAPER = 0.46  # dark ink is easier to read on any paper that is brighter than this
BAR_FADING = 0.35  # how far a bar's colour is blended into white paper
PLAIN_GREEN = "#00aa00"  # one of the 16 colours

DARK = Theme(
    "robotgrid-dark",
    primary="#52d8ff",
    secondary="#c5a6ff",
    accent="#ffd24d",
    warning="#ffd24d",
    error="#ff7079",
    success="#56e39a",
    foreground="#e2e9f7",
    background="#05070d",
    surface=colours.DARK.gap,
    panel="#1e2840",
)
LIGHT = Theme(
    "robotgrid-light",
    primary="#006fb3",
    secondary="#7239c9",
    accent="#9a6100",
    warning="#9a6100",
    error="#c4182b",
    success="#08773d",
    foreground="#171e2e",
    background="#e3e8f1",
    surface="#ffffff",
    panel="#eef1f7",
    dark=False,
)


@cache
def style(ink: str, paper: str, bold: bool = False, reverse: bool = False) -> Style:
    return Style(color=ink, bgcolor=paper, bold=bold or None, reverse=reverse or None)


@cache
def blend(start: str, end: str, share: float) -> str:
    """The colour that lies this share of the way from `start` to `end`."""
    return Color.parse(start).blend(Color.parse(end), share).hex6


@cache
def ink_on(paper: str) -> str:
    """Nearly black or nearly white, whichever can be read on this paper."""
    return "#0a0f1c" if Color.parse(paper).brightness > BRIGHT_PAPER else "#f4f7ff"


class Pen:
    """Writes text in one colour on one background."""

    def __init__(self, ink: str, paper: str) -> None:
        self.ink = ink
        self.paper = paper

    def __call__(self, text: str, bold: bool = False) -> Segment:
        return Segment(text, style(self.ink, self.paper, bold))

    def chip(self, text: str) -> Segment:
        """Reversed, so that it stands out with no colour at all."""
        return Segment(f" {text} ", style(self.ink, self.paper, bold=True, reverse=True))


def _board_colours(dark: bool, colour_count: int) -> colours.Theme:
    if colour_count == 256:
        return colours.DARK_256 if dark else colours.LIGHT_256
    return colours.DARK if dark else colours.LIGHT


class Palette:
    """A Pen for each purpose, as in `colours.good("won")`, and the papers for a table's entries."""

    def __init__(self, dark: bool, on_card: bool, count: int) -> None:
        """`on_card` is for text in a panel, rather than straight on the screen's background.

        `count` is how many colours the terminal has.
        """
        theme = DARK if dark else LIGHT
        art = _board_colours(dark, count)
        self.art = art if count > 16 else None  # with None, boards are drawn in glyphs
        paper = art.gap if on_card else str(theme.background)
        self.paper = paper

        self.text = Pen(str(theme.foreground), paper)
        self.robot = Pen(theme.primary, paper)
        self.violet = Pen(str(theme.secondary), paper)
        self.gold = Pen(str(theme.accent), paper)
        self.good = Pen(str(theme.success), paper)
        self.bad = Pen(str(theme.error), paper)
        self.dim = Pen("#93a1bf" if dark else "#566079", paper)
        self.faint = Pen("#5a6785" if dark else "#8d96ab", paper)
        self.series = (self.robot, self.gold, self.violet, self.good, self.bad, self.text)

        self.floor = art.floor if self.art else paper
        self.home = art.home if self.art else paper
        self.mine = art.danger if self.art else paper
        # `light` has a paper for each level of glow, from the lowest value to the highest.
        if self.art:
            self.light = ["#" + bytes(map(int, rgb)).hex() for rgb in art.light]
        else:  # every gentle tint would come out as the same grey, so only the top third is lit
            first_lit = 2 * colours.GLOWS / 3
            glows = range(len(art.light))
            self.light = [paper if glow < first_lit else PLAIN_GREEN for glow in glows]

    def paper_for(self, value_table: ValueTable, place: int, action: int, value: float) -> str:
        """An entry glows with its value, and is red only if the move may really crash."""
        if value_table.view in (View.LEARNED, View.OPTIMAL) and value_table.is_risky[place, action]:
            return self.mine
        return self.light[value_table.glow_of(value)]

    def for_bars(self, pen: Pen) -> Pen:
        """Inks that are dark enough to read on white are too heavy to fill a chart with."""
        if self.art is colours.LIGHT:
            return Pen(blend(pen.ink, self.paper, BAR_FADING), pen.paper)
        return pen

    def by_sign(self, value: float) -> Pen:
        if value > 0:
            return self.good
        return self.violet if value < 0 else self.text


_cached_palette = cache(Palette)


def _colour_count(app: App[Any]) -> int:
    if app.no_color:
        return 2
    if app.is_headless:
        return TRUE_COLOUR
    return COLOUR_COUNTS.get(app.console.color_system, TRUE_COLOUR)


def palette(app: App[Any], on_card: bool = True) -> Palette:
    """The palette for the app's theme and terminal. It is the same object until either changes."""
    return _cached_palette(app.current_theme.dark, on_card, _colour_count(app))
