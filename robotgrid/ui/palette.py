"""The app's colours, as ready-made pens. Glyphs and numbers carry the meaning; colour helps."""

from functools import cache
from typing import Any

from rich.segment import Segment
from rich.style import Style
from textual.app import App
from textual.color import Color
from textual.theme import Theme

SHADES = 8  # steps of red below neutral, and of green above it

DARK = Theme(
    "robotgrid-dark",
    primary="#52d8ff",
    secondary="#c5a6ff",
    accent="#ffd24d",
    warning="#ffd24d",
    error="#ff7079",
    success="#56e39a",
    foreground="#e2e9f7",
    background="#090d18",
    surface="#121929",
    panel="#1e2840",
    variables={"footer-background": "#090d18", "footer-key-foreground": "#52d8ff"},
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
    variables={"footer-background": "#e3e8f1", "footer-key-foreground": "#006fb3"},
)


@cache
def style(ink: str, paper: str, bold: bool = False, reverse: bool = False) -> Style:
    return Style(color=ink, bgcolor=paper, bold=bold or None, reverse=reverse or None)


@cache
def blend(start: str, end: str, share: float) -> str:
    return Color.parse(start).blend(Color.parse(end), share).hex6


class Pen:
    """Writes text in one colour on one background."""

    def __init__(self, ink: str, paper: str) -> None:
        self.ink, self.paper = ink, paper

    def __call__(self, text: str, bold: bool = False) -> Segment:
        return Segment(text, style(self.ink, self.paper, bold))

    def chip(self, text: str) -> Segment:
        """Reversed, so that it stands out with no colour at all."""
        return Segment(f" {text} ", style(self.ink, self.paper, bold=True, reverse=True))


class Palette:
    def __init__(self, dark: bool, on_card: bool, has_few_colours: bool) -> None:
        theme = DARK if dark else LIGHT
        self.paper = paper = str(theme.surface if on_card else theme.background)
        self.floor = str(theme.panel)
        self.text, self.robot, self.violet, self.gold, self.good, self.bad = (
            Pen(str(ink), paper)
            for ink in (
                theme.foreground, theme.primary, theme.secondary,
                theme.accent, theme.success, theme.error,
            )
        )  # fmt: skip
        self.dim = Pen("#93a1bf" if dark else "#566079", paper)
        self.faint = Pen("#5a6785" if dark else "#8d96ab", paper)
        self.wall = "#59657f" if dark else "#7d879c"
        self.mine = "#2c0c15" if dark else "#ffe9ec"
        self.series = (self.robot, self.gold, self.violet, self.good, self.bad, self.text)
        red, green, blue = (
            ("#a3202f", "#0c7a4a", "#2456b8") if dark else ("#ff8f8f", "#5fd697", "#86b6ff")
        )
        # Index with a shade: 0 is neutral, above it good, and below it (from the end) bad.
        self.heat = [blend(self.floor, green, step / SHADES) for step in range(SHADES + 1)]
        self.heat += [blend(self.floor, red, step / SHADES) for step in range(SHADES, 0, -1)]
        self.busy = [blend(self.floor, blue, step / SHADES) for step in range(SHADES + 1)]
        self.fade = 0 if has_few_colours else 0.35  # how far lesser numbers sink into their cell
        if has_few_colours and dark:  # every gentle tint would come out as the same grey
            self.floor, half = "#000000", SHADES // 2
            self.heat = [self.floor] * (half + 1) + ["#00aa00"] * half + ["#aa0000"] * half
            self.heat += [self.floor] * half
            self.busy = [self.floor] * (half + 1) + ["#0000aa"] * half

    def by_sign(self, value: float) -> Pen:
        return self.good if value > 0 else self.bad if value < 0 else self.text


_palette = cache(Palette)


def palette(app: App[Any], on_card: bool = True) -> Palette:
    has_few_colours = app.console.color_system == "standard" and not app.is_headless
    return _palette(app.current_theme.dark, on_card, has_few_colours)
