"""A comparison's table, and its heat map where two settings vary."""

from itertools import cycle
from typing import NamedTuple

from rich.console import Group, RenderableType
from rich.padding import Padding
from rich.segment import Segment
from rich.text import Text
from textual.widgets import Static

from robotgrid.formatting import short_number
from robotgrid.mdp.world import Floats
from robotgrid.render.colours import GLOWS
from robotgrid.render.plain_text import columns
from robotgrid.results.compare_result import MARKS_LEGEND, CompareResult
from robotgrid.setting_values import format_value
from robotgrid.ui.colour_palette import ink_on, palette, style
from robotgrid.ui.widgets.panel import Line, Panel, clipped, clipped_in_middle

MARKERS = "●▲■◆×+"  # so that curves differ by more than their hue
MOST_POINTS = 100  # of one curve
TITLE_ROWS = 2  # at the top of the table
AROUND_LABEL = 5  # columns for a variant's marker, and the gaps beside its label
LEFT_MARGIN = (0, 0, 0, Panel.MARGIN)  # as Rich takes it: top, right, bottom, left
RIGHT_MARGIN = (0, Panel.MARGIN, 0, 0)

HEAT_MAP_HEADER_LINES = 3
WIDEST_ROW_LABEL = 10
NARROWEST_CELL = 4
TALLEST_CELL = 3


class ComparisonSnapshot(NamedTuple):
    """A copy of what a comparison has so far, safe to draw while it goes on."""

    compared: CompareResult
    table: list[list[str]]
    curves: list[tuple[Floats, Floats, Floats]]  # episode, mean, half the band
    done: int  # how many runs have finished
    conclusion: str

    @classmethod
    def of(cls, compared: CompareResult, is_final: bool = False) -> "ComparisonSnapshot":
        """No winner is named before the end, as each look would be one more chance of luck."""
        lines = [line.measured().thinned(MOST_POINTS) for line in compared.lines()]
        curves = [(line.x, line.mean, line.band) for line in lines]
        conclusion = compared.conclusion() if is_final else ""
        return cls(compared, compared.table(), curves, compared.comparison.done, conclusion)


class ResultsTable(Static):
    """A row for each variant, marked like its curve, and then the conclusion.

    The columns are aligned by the function that aligns the printed report, so the two agree.
    """

    results: ComparisonSnapshot | None = None

    def show(self, results: ComparisonSnapshot) -> None:
        self.results = results
        self.refresh(layout=True)

    def render(self) -> RenderableType:
        """Textual calls this again when the size or the theme changes."""
        if self.results is None:
            return Group()
        colours = palette(self.app)
        rows = _aligned(self.results.table, self.size.width - 2 * Panel.MARGIN)
        texts: list[RenderableType] = []
        for titles in rows[:TITLE_ROWS]:
            texts.append(_one_line(colours.dim(f"  {titles}")))
        for row, marker, pen in zip(rows[TITLE_ROWS:], cycle(MARKERS), cycle(colours.series)):
            texts.append(_one_line(pen(f"{marker} "), colours.text(row)))
        texts.append(_one_line(colours.dim(MARKS_LEGEND)))
        if self.results.conclusion:
            conclusion = Text(self.results.conclusion, colours.gold.ink)
            texts.append(Padding(conclusion, RIGHT_MARGIN))  # the table may run into that margin
        return Padding(Group(*texts), LEFT_MARGIN, style=f"on {colours.paper}")


def _aligned(table: list[list[str]], width: int) -> list[str]:
    """The table's rows as text. Labels are cut short if the figures need the room.

    They are cut in the middle, as two often differ only in the value at their end.
    """
    figures = columns([row[1:] for row in table])
    label_width = width - max(map(len, figures)) - AROUND_LABEL
    rows = [[clipped_in_middle(label, label_width).rstrip(), *rest] for label, *rest in table]
    return columns(rows)


def _one_line(*segments: Segment) -> Text:
    """Text that is cut off at the edge, and never wrapped."""
    text = Text(no_wrap=True, overflow="crop")
    for segment in segments:
        text.append(segment.text, segment.style)
    return text


class HeatMap(Panel):
    """One setting down and the other across, with each pair's mean. The best is the brightest."""

    compared: CompareResult | None = None

    def show(self, compared: CompareResult) -> None:
        self.display = compared.comparison.is_grid
        self.compared = compared
        self.redraw()

    def draw(self, width: int, height: int) -> list[Line]:
        """The cells grow to fill the room, and each has its mean on its middle line."""
        compared = self.compared
        if compared is None or not compared.comparison.is_grid:
            return []
        dim = self.colours.dim
        vary = compared.comparison.vary
        row_setting, column_setting = vary
        row_labels = [format_value(value) for value in vary[row_setting]]
        column_labels = [format_value(value) for value in vary[column_setting]]
        label_width = min(WIDEST_ROW_LABEL, max(map(len, row_labels))) + 1
        cell_width = max(NARROWEST_CELL, (width - label_width) // len(column_labels))
        cell_height = max(1, min(TALLEST_CELL, (height - HEAT_MAP_HEADER_LINES) // len(row_labels)))

        titles = [label[: cell_width - 1].center(cell_width) for label in column_labels]
        lines = [
            self.heading(compared.measures[compared.plotted].title.capitalize(), width),
            [dim(f"↓ {row_setting}  → {column_setting}")],
            [dim(" " * label_width + "".join(titles))],
        ]
        for label, cells in zip(row_labels, compared.heat_map(), strict=True):
            for y in range(cell_height):
                is_middle = y == (cell_height - 1) // 2
                line = [dim(clipped(label if is_middle else "", label_width))]
                for mean, standing in cells:
                    line.append(self._cell(mean, standing, cell_width, is_middle))
                lines.append(line)
        return lines

    def _cell(self, mean: float | None, standing: float, width: int, has_text: bool) -> Segment:
        """One line of a cell. `standing` goes from 0 for the worst mean to 1 for the best."""
        text = short_number(mean, 3) if mean is not None and has_text else ""
        glow = 0 if mean is None else round(standing * GLOWS)
        paper = self.colours.light[glow]
        return Segment(text.center(width)[:width], style(ink_on(paper), paper))
