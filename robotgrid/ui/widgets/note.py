"""A titled panel of wrapped text, as tall as it needs to be."""

from collections.abc import Sequence
from typing import NamedTuple

from textual.geometry import Size

from robotgrid.ui.widgets.panel import Line, Panel, Pressed, wrapped

WIDEST = 130  # longer lines are hard to read


class Paragraph(NamedTuple):
    text: str
    pen: str = "text"  # the name of one of the palette's
    bold: bool = False
    key: str = ""  # what a click on the note presses


class Note(Panel):
    title = aside = ""
    paragraphs: Sequence[Paragraph] = ()

    def show(self, title: str, *paragraphs: Paragraph | str, aside: str = "") -> None:
        items = [Paragraph(item) if isinstance(item, str) else item for item in paragraphs]
        if (title, items, aside) != (self.title, self.paragraphs, self.aside):
            self.title, self.paragraphs, self.aside = title, items, aside
            self.redraw()
            self.refresh(layout=True)

    def draw(self, width: int, height: int) -> list[Line]:
        lines = [self.heading(self.title, width, self.aside)] if self.title else []
        for text, pen, bold, _ in self.paragraphs:
            lines += wrapped(text[:3000], min(width, WIDEST), getattr(self.colours, pen), bold) or [
                []
            ]
        return lines

    def on_click(self) -> None:
        if key := next((item.key for item in self.paragraphs if item.key), ""):
            self.post_message(Pressed(key))

    def get_content_height(self, container: Size, viewport: Size, width: int) -> int:
        return len(self.draw(width - 2 * self.MARGIN, 0))
