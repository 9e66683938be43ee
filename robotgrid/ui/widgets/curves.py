"""Sparklines with their scales, side by side."""

from collections.abc import Callable, Sequence
from itertools import groupby
from typing import NamedTuple

import numpy as np

from robotgrid.api.pictures import bars
from robotgrid.text import fitted
from robotgrid.ui.palette import Palette, Pen
from robotgrid.ui.widgets.panel import Line, Panel, padded, spread
from robotgrid.worlds.world import Floats


class Curve(NamedTuple):
    title: str
    means: Callable[[int], Floats]  # the series, squeezed to at most this many means
    pen: str  # the name of one of the palette's
    weight: int = 1  # its share of the width
    note: str = ""
    low: float | None = None
    high: float | None = None


def sparkline(curve: Curve, colours: Palette, width: int, height: int) -> list[Line]:
    """Means, not maxima, so that a run of crashes cannot hide."""
    pen: Pen = getattr(colours, curve.pen)
    label = 5 if width > 24 else 4
    room = max(1, width - label - 1)
    values = curve.means(room)
    values = values[np.isfinite(values)]
    title = spread([colours.robot(curve.title, True)], [colours.text(curve.note)], width, pen)
    scale, rows = [""] * height, [""] * height
    if values.size and height:
        low = float(values.min()) if curve.low is None else curve.low
        high = float(values.max()) if curve.high is None else curve.high
        scale[-1], scale[0] = fitted(low, label, 1), fitted(high, label, 1)
        if low == high:
            scale = [""] * height
            scale[height // 2] = fitted(low, label, 1)
        rows = bars(values, low, high, height)
    # Where a good thing can go below zero, and does not always, losses are drawn in red.
    is_mixed = pen is colours.good and values.size and values.min() < 0 < values.max()
    pens = [colours.bad if is_mixed and value < 0 else pen for value in values]
    runs = [(ink, len(list(run))) for ink, run in groupby(pens)]
    lines = []
    for text, row in zip(scale, rows, strict=True):
        line, at = [colours.dim(text.rjust(label)), colours.faint("┤" if text else "│")], 0
        for ink, count in runs:
            line.append(ink(row[at : at + count]))
            at += count
        lines.append(line)
    return [padded(line, width, pen) for line in [title, *lines]]


class CurvesPanel(Panel):
    curves: Sequence[Curve] = ()

    def show(self, *curves: Curve) -> None:
        self.curves = curves
        self.redraw()

    def draw(self, width: int, height: int) -> list[Line]:
        lines: list[Line] = [[] for _ in range(height)]
        total = sum(curve.weight for curve in self.curves)
        for curve in self.curves:
            share = (width + 1) * curve.weight // total - 1
            for line, part in zip(
                lines, sparkline(curve, self.colours, share, height - 1), strict=True
            ):
                line += [*part, self.colours.text(" ")]
        return lines
