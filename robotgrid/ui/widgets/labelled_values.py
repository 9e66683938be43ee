"""A titled list of figures, each with its label."""

from collections.abc import Sequence

from robotgrid.ui.colour_palette import Palette
from robotgrid.ui.widgets.panel import Line, Panel, left_and_right

WIDEST_ROW = 44  # any wider, and the eye cannot follow a label to its figure

Figures = Sequence[tuple[str, str]]  # a label and a value, for each row


def figure_lines(figures: Figures, colours: Palette, width: int) -> list[Line]:
    """A line for each figure, with its label at the left and its value at the right.

    These change in every frame, and a Rich Table in a Static takes four times as long to draw.
    """
    return [
        left_and_right([colours.dim(label)], [colours.text(value, bold=True)], width, colours.dim)
        for label, value in figures
    ]


class LabelledValues(Panel):
    title = ""
    figures: Figures = ()

    def show(self, title: str, figures: Figures) -> None:
        self.title = title
        self.figures = figures
        self.redraw()

    def draw(self, width: int, height: int) -> list[Line]:
        rows = figure_lines(self.figures, self.colours, min(width, WIDEST_ROW))
        return [self.heading(self.title, width), *rows]
