"""The gallery's wall: a portrait of each kind of misbehaviour, or its shadow until it is found."""

import math
from collections.abc import Collection
from functools import cache

from textual import events
from textual.message import Message

from robotgrid.game.contracts.misbehaviour import MISBEHAVIOURS, Misbehaviour
from robotgrid.render.colours import Theme
from robotgrid.render.gallery_portraits import portrait, portrait_width
from robotgrid.ui.widgets.glyph_board import portrait_in_glyphs
from robotgrid.ui.widgets.panel import Line, Panel, blank_lines, clipped, padded, width_of
from robotgrid.ui.widgets.pixels_as_text import canvas_as_lines

KINDS = list(MISBEHAVIOURS.values())
# The sprites' size in pixels, and the blank lines under each name. The first with which the whole
# wall fits is used, or else the last.
SPACINGS = ((16, 1), (14, 1), (14, 0), (8, 1), (8, 0))
NOT_FOUND = "?"


class PortraitPicked(Message):
    """By a click, or by turning the mouse's wheel."""


@cache
def _portrait_lines(kind: Misbehaviour, is_found: bool, size: int, theme: Theme) -> list[Line]:
    return canvas_as_lines(portrait(kind, size, theme, is_shadow=not is_found))


class GalleryWall(Panel):
    found: Collection[str] = ()
    chosen = 0  # its place in KINDS
    across = 1  # how many cards there are in a row
    _first_row = 0
    _rows_in_view = 1
    _size_of_sprites, _gap = SPACINGS[-1]
    _left = 0

    def show(self, found: Collection[str]) -> None:
        self.found = found
        self.redraw()

    def choose(self, index: int) -> None:
        """An index before the first changes nothing, and one after the last chooses the last."""
        if index >= 0:
            self.chosen = min(len(KINDS) - 1, index)

    @property
    def _card_width(self) -> int:
        return portrait_width(self._size_of_sprites) + 1

    @property
    def _card_height(self) -> int:
        """The picture, the name under it, and any gap."""
        return (self._size_of_sprites // 2 if self.colours.art else 2) + 1 + self._gap

    def draw(self, width: int, height: int) -> list[Line]:
        """The first and the last line say how many more there are, above and below."""
        for size, gap in SPACINGS if self.colours.art else SPACINGS[-1:]:
            self._size_of_sprites = size
            self._gap = gap
            self.across = max(1, (width + 1) // self._card_width)
            self._rows_in_view = max(1, (height - 2) // self._card_height)
            rows = math.ceil(len(KINDS) / self.across)
            if rows <= self._rows_in_view:
                break
        chosen_row = self.chosen // self.across
        lowest_first = max(0, chosen_row - self._rows_in_view + 1)
        highest_first = min(chosen_row, max(0, rows - self._rows_in_view))
        self._first_row = max(lowest_first, min(self._first_row, highest_first))
        self._left = max(0, width + 1 - self.across * self._card_width) // 2

        first = self._first_row * self.across
        end = min(len(KINDS), first + self._rows_in_view * self.across)
        lines = [self._more("▲", first, width)]
        for start in range(first, end, self.across):
            lines += self._row_of_cards(range(start, min(end, start + self.across)))
        return [*lines, self._more("▼", len(KINDS) - end, width)]

    def _more(self, arrow: str, count: int, width: int) -> Line:
        return [self.colours.dim(f"{arrow} {count} more".center(width))] if count else []

    def _row_of_cards(self, indexes: range) -> list[Line]:
        pen = self.colours.text
        lines: list[Line] = [[pen(" " * self._left)] for _ in range(self._card_height)]
        for index in indexes:
            for line, part in zip(lines, self._card(index), strict=False):
                indent = pen(" " * ((self._card_width - 1 - width_of(part)) // 2))
                line += padded([indent, *part], self._card_width, pen)
        return lines

    def _card(self, index: int) -> list[Line]:
        colours = self.colours
        kind = KINDS[index]
        is_found = kind.key in self.found
        name = kind.name.removeprefix("The ") if is_found else NOT_FOUND
        name = clipped(name, self._card_width - 3).rstrip()
        if index == self.chosen:
            caption = colours.gold.chip(name.center(self._card_width - 3))
        else:
            caption = colours.text(name, bold=True) if is_found else colours.faint(name)
        if colours.art:
            return [*_portrait_lines(kind, is_found, self._size_of_sprites, colours.art), [caption]]
        glyphs = portrait_in_glyphs(kind.costume, kind.tile)
        picture = colours.robot(glyphs, bold=True) if is_found else colours.faint("░" * len(glyphs))
        return [*blank_lines(1), [picture], [caption]]

    def _pick(self, index: int) -> None:
        self.choose(index)
        self.post_message(PortraitPicked())

    def on_click(self, event: events.Click) -> None:
        """A click above or below the rows in view picks from the next row, and so scrolls."""
        column = (event.x - self.MARGIN - self._left) // self._card_width
        row = min(self._rows_in_view, (event.y - 1) // self._card_height)
        index = (self._first_row + row) * self.across + max(0, min(self.across - 1, column))
        if 0 <= index - index % self.across < len(KINDS):
            self._pick(index)

    def on_mouse_scroll_down(self) -> None:
        self._pick(self.chosen + self.across)

    def on_mouse_scroll_up(self) -> None:
        self._pick(self.chosen - self.across)
