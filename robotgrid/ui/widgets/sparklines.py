"""Sparklines: small bar charts of how a run has gone, each with its title and scale."""

import sys
from collections.abc import Callable, Sequence
from functools import partial
from itertools import compress, groupby
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from robotgrid.formatting import fitted, short_number
from robotgrid.mdp.world import Floats
from robotgrid.render.plain_text import bars
from robotgrid.training.episode_history import ENDING, EPSILON, LENGTH, RETURN
from robotgrid.training.run import Run
from robotgrid.ui.colour_palette import Palette, Pen
from robotgrid.ui.widgets.panel import Line, Panel, blank_lines, left_and_right, padded

if TYPE_CHECKING:
    from robotgrid.evaluation.judge import Judge

ALL_POINTS = sys.maxsize
GAP = 2  # columns between two charts
NARROW_CHART = 24  # up to this width, a chart's scale gets 4 columns and not 5
WIDEST_BAR = 3
BEFORE_ANY_EPISODE = "A bar for each try, or episode"
SMALLEST_SPAN = 0.2  # of a scale, as a share of its top, or the least noise would look like hills


class SparklineSeries(NamedTuple):
    """What one sparkline shows."""

    title: str
    means: Callable[[int], Floats]  # given n, it averages the series down to at most n points
    pen: str  # the name of one of the palette's pens
    weight: int = 1  # its share of the panel's width
    note: str = ""  # shown at the right of the title
    low: float | None = None  # the ends of the scale; with None, the values decide
    high: float | None = None
    endings: Callable[[int], Floats] | None = None  # like `means`: 1 at home, and -1 in a crash
    reach: float = -np.inf  # with no `high`, the scale goes at least this high
    ending_names: tuple[str, str] = ("got home", "crashed")
    while_empty: str = ""  # shown in place of the bars, until there is one


# Which sparklines a run has


def sparklines_for_run(run: Run, judge: "Judge | None") -> list[SparklineSeries]:
    """Its reward, its ε if that matters, and its error if that is measured."""
    curves = [_reward_series(run)]
    if run.uses_epsilon and run.world.has_choices:
        curves.append(_epsilon_series(run))
    errors = judge.largest_errors(run) if judge else None  # only a table world is learned whole
    if errors:
        curves.append(_error_series(np.array(list(errors.values()))))
    return curves


def _reward_series(run: Run) -> SparklineSeries:
    """Reward per episode. If every episode pays alike, only the steps show any learning."""
    history = run.history
    all_pay_alike = history.episodes > 1 and np.ptp(history.means(RETURN, 64)) < 1e-9
    if all_pay_alike and run.position.goals:
        title = "Steps per episode"
        means = partial(history.means, LENGTH)
    else:
        title = "Reward per episode"
        means = partial(history.means, RETURN)
    series = SparklineSeries(title, means, pen="good", weight=8, while_empty=BEFORE_ANY_EPISODE)
    if run.world.has_goal and not run.world.is_bandit:  # every pull of a bandit ends alike
        series = series._replace(endings=partial(history.means, ENDING))
        if not run.position.goals:  # or else the least bad crash would fill the chart
            series = series._replace(reach=run.world.largest_reward)
        if not run.level.has_map:
            series = series._replace(ending_names=("good end", "bad end"))
    return series


def _epsilon_series(run: Run) -> SparklineSeries:
    return SparklineSeries(
        "Exploring ε",
        partial(run.history.means, EPSILON),
        pen="violet",
        weight=3 if run.level.grid else 4,
        note=short_number(run.epsilon, 2),
        low=0,
        reach=0.5,
    )


def _error_series(errors: Floats) -> SparklineSeries:
    """A bar is one measurement, and not a mean. The later ones are more episodes apart."""

    def evenly_chosen(most: int) -> Floats:
        # Counting back from the end means that the latest is kept, even if it is the only one.
        positions = np.linspace(len(errors) - 1, 0, min(most, len(errors)))[::-1]
        return np.take(errors, positions.round().astype(int))

    latest = short_number(errors[-1], 2)
    return SparklineSeries("Error |Q−Q*|", evenly_chosen, pen="gold", weight=5, note=latest, low=0)


# Drawing one


def sparkline(curve: SparklineSeries, colours: Palette, width: int, height: int) -> list[Line]:
    """A title, and then `height` lines of bars. Every line is exactly `width` wide.

    A bar is the mean of its episodes, and not the best of them, so that crashes cannot hide.
    """
    pen: Pen = getattr(colours, curve.pen)
    scale_width = 5 if width > NARROW_CHART else 4
    room = max(1, width - scale_width - 1)
    values = curve.means(room)
    is_known = np.isfinite(values)
    values = values[is_known]
    bar_width = max(1, min(WIDEST_BAR, room // max(1, len(values))))  # a few episodes spread out

    scale = [""] * height
    rows = [""] * height
    if values.size and height:
        low, high = _scale_ends(curve, values)
        scale = _scale_labels(low, high, scale_width, height)
        rows = bars(values.repeat(bar_width), low, high, height)

    if curve.endings:
        pens = list(compress(_ending_pens(curve.endings(ALL_POINTS), room, colours), is_known))
    else:
        pens = _value_pens(values, pen, colours)
    stripes = _stripes(pens, bar_width, colours)

    lines = []
    for label, row in zip(scale, rows, strict=True):
        axis = [colours.dim(label.rjust(scale_width)), colours.faint("┤" if label else "│")]
        lines.append(axis + [stripe_pen(row[columns]) for stripe_pen, columns in stripes])
    if height and not values.size and len(curve.while_empty) < room:
        lines[height // 2].append(colours.faint(f" {curve.while_empty}"))
    title = [colours.robot(curve.title, bold=True)]
    lines.insert(0, left_and_right(title, _note_or_legend(curve, colours), width, pen))
    return [padded(line, width, pen) for line in lines]


def _note_or_legend(curve: SparklineSeries, colours: Palette) -> Line:
    if curve.note or not curve.endings or not colours.art:
        return [colours.text(curve.note)]
    good_name, bad_name = curve.ending_names
    legend = []
    for pen, name in [(colours.good, good_name), (colours.bad, bad_name), (colours.dim, "other")]:
        legend += [colours.for_bars(pen)("■"), pen(f" {name}  ")]
    return legend


def _scale_ends(curve: SparklineSeries, values: Floats) -> tuple[float, float]:
    """The lowest and the highest value on the scale."""
    high = curve.high
    if high is None:
        high = max(float(values.max()), curve.reach)
    low = curve.low
    if low is None:
        low = min(float(values.min()), high - SMALLEST_SPAN * abs(high))
    return low, high


def _scale_labels(low: float, high: float, width: int, height: int) -> list[str]:
    """For each line from the top, the number beside the axis. Most lines have none."""
    labels = [""] * height
    if low == high:
        labels[height // 2] = _scale_label(low, width)
    else:
        labels[-1] = _scale_label(low, width)
        labels[0] = _scale_label(high, width)
    return labels


def _scale_label(value: float, width: int) -> str:
    """A whole number is written as 16, and not as 16.0."""
    return fitted(value, width, 1).removesuffix(".0").removesuffix(".")


def _value_pens(values: Floats, pen: Pen, colours: Palette) -> list[Pen]:
    """A pen for each bar. Green means that things went well, so only a gain may have it."""
    if pen is not colours.good:
        return [pen] * len(values)
    return [colours.good if value > 0 else colours.dim for value in values.tolist()]


def _ending_pens(endings: Floats, most_bars: int, colours: Palette) -> list[Pen]:
    """A pen for each bar: green if at least half got home, and red if more crashed than that.

    The two are counted apart, as in a mean of endings each crash would cancel an arrival. That
    does happen within one point of a very long history, where the share got home is a lower bound.
    """
    count = min(most_bars, len(endings))
    if not count:
        return []
    starts = np.arange(count) * len(endings) // count  # as History.means divides them
    sizes = np.diff(starts, append=len(endings)).tolist()
    arrivals = np.add.reduceat(np.maximum(endings, 0), starts).tolist()  # a sum for each bar
    crashes = np.add.reduceat(np.maximum(-endings, 0), starts).tolist()
    pens = []
    for size, arrived, crashed in zip(sizes, arrivals, crashes, strict=True):
        if crashed > arrived:
            pens.append(colours.bad)
        elif arrived > crashed and arrived >= size / 2:
            pens.append(colours.good)
        else:
            pens.append(colours.dim)
    return pens


def _stripes(pens: list[Pen], bar_width: int, colours: Palette) -> list[tuple[Pen, slice]]:
    """Each stretch of bars that share a pen, with its columns. Fewer segments draw faster."""
    stripes = []
    start = 0
    for pen, alike in groupby(pens):
        end = start + bar_width * len(list(alike))
        stripes.append((colours.for_bars(pen), slice(start, end)))
        start = end
    return stripes


class CurvesPanel(Panel):
    """Sparklines side by side, sharing the width by their weights."""

    curves: Sequence[SparklineSeries] = ()

    def show(self, *curves: SparklineSeries) -> None:
        self.curves = curves
        self.redraw()

    def draw(self, width: int, height: int) -> list[Line]:
        colours = self.colours
        lines = blank_lines(height)
        total_weight = sum(curve.weight for curve in self.curves)
        for curve in self.curves:
            # Each share includes a gap, and the last one's lies beyond the edge.
            share = (width + GAP) * curve.weight // total_weight
            chart = sparkline(curve, colours, share - GAP, height - 1)
            for line, chart_line in zip(lines, chart, strict=True):
                line += [*chart_line, colours.text(" " * GAP)]
        return lines
