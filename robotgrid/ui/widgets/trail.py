"""The campaign's map: one path that winds through the chapters, with the stars at each stop."""

from collections.abc import Sequence
from typing import NamedTuple

from textual import events
from textual.message import Message

from robotgrid.ui.widgets.panel import Line, Panel, clipped, padded, scrolled

ACROSS, LABEL = 4, 12  # stops to a row; columns for a chapter's name


class Chosen(Message):
    def __init__(self, number: int, is_click: bool = False) -> None:
        super().__init__()
        self.number, self.is_click = number, is_click


class Stop(NamedTuple):
    chapter: str
    mark: str  # three characters
    is_done: bool
    title: str


def rows_of(stops: Sequence[Stop]) -> list[list[int]]:
    """A chapter starts a row."""
    rows: list[list[int]] = []
    for number, stop in enumerate(stops):
        if not rows or len(rows[-1]) == ACROSS or stops[number - 1].chapter != stop.chapter:
            rows.append([])
        rows[-1].append(number)
    return rows


class Trail(Panel):
    stops: Sequence[Stop] = ()
    here = _top = 0
    _tall = _wide = 1

    def show(self, stops: Sequence[Stop], here: int) -> None:
        self.stops, self.here = stops, here
        self.redraw()

    def draw(self, width: int, height: int) -> list[Line]:
        colours, rows, lines = self.colours, rows_of(self.stops), []
        self._wide = wide = max(7, (width - LABEL) // ACROSS)
        self._tall = 3 if wide > 12 else 2 if 2 * len(rows) - 1 <= height + 6 else 1
        shown = (height + min(1, self._tall - 1)) // self._tall
        current = next((at for at, row in enumerate(rows) if self.here in row), 0)
        self._top = scrolled(self._top, current, shown, len(rows))
        for row in rows[self._top : self._top + shown]:
            chapter = self.stops[row[0]].chapter
            is_first = row[0] == 0 or self.stops[row[0] - 1].chapter != chapter
            line = [colours.robot(clipped(chapter * is_first, LABEL), True)]
            names = padded([], LABEL + 1, colours.text)
            for number in row:
                _, mark, is_done, title = self.stops[number]
                pen = colours.gold if is_done else colours.dim
                is_here, is_last = number == self.here, number == len(self.stops) - 1
                line.append(colours.robot.chip(mark) if is_here else pen(f" {mark} "))
                road = colours.gold if is_done else colours.faint
                line.append(road("─" * (wide - 6) + "─╮"[number == row[-1]] if not is_last else ""))
                name = clipped(title, wide - 2 + (number != row[-1]))
                names.append((colours.text if is_here else colours.dim)(name, is_here))
                names.append(road("│" if number == row[-1] and not is_last else " "))
            lines += [line, *[names] * (self._tall > 2)]
            if self._tall > 1 and row is not rows[-1]:
                back = "╭" + "─" * (wide * len(row) - 4) + "╯"
                lines.append([*padded([], LABEL + 2, colours.text), road(back)])
        return lines

    def on_click(self, event: events.Click) -> None:
        rows, column = (
            rows_of(self.stops)[self._top :],
            (event.x - self.MARGIN - LABEL) // self._wide,
        )
        if event.y // self._tall < len(rows) and 0 <= column < len(
            row := rows[event.y // self._tall]
        ):
            self.post_message(Chosen(row[column], is_click=True))

    def on_mouse_scroll_down(self) -> None:
        self.post_message(Chosen(min(self.here + 1, len(self.stops) - 1)))

    def on_mouse_scroll_up(self) -> None:
        self.post_message(Chosen(max(self.here - 1, 0)))
