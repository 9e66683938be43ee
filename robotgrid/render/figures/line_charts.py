"""Charts of lines: curves in their bands, and the curve of one run."""

import math
from collections.abc import Sequence
from itertools import cycle, product
from typing import Any, NamedTuple

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, MaxNLocator, PercentFormatter

from robotgrid.formatting import abbreviated
from robotgrid.mdp.world import Floats
from robotgrid.render.figures.axis_names import name_columns
from robotgrid.render.figures.slide import (
    SMALLEST_TEXT,
    SOFT_INK,
    TEXT_SIZE,
    add_key,
    add_legend_under_heading,
    escaped,
    shortened,
    slide,
)

# After Okabe and Ito, whose colours can be told apart by colour-blind readers.
LINE_COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#333333")
DASHES = ("-", "--", "-.", ":")
MARKERS = {"-": "o", "--": "s", "-.": "^", ":": "D"}

MOST_IN_LEGEND = 12
MOST_ABOVE_CHART = 3  # a longer legend goes beside the chart
LONGEST_LEGEND_ABOVE = 64  # characters, of all its labels
LONGEST_UNBROKEN_LABEL = 24
LONGEST_LABEL = 56
MOST_MAP_CHANGES = 25
FEW_POINTS = 25  # a line with fewer has a dot at each
MANY_POINTS = 250  # a mean over seeds with more is jagged, so its line is thin and unbroken

MOST_UNSMOOTHED = 30  # episodes
MOST_DOTS = 2000
MOST_MEANS = 400


class Series(NamedTuple):
    """One line of a chart."""

    label: str
    x: Sequence[object] | Floats
    mean: Floats
    band: Floats | None = None  # how far the shading reaches on each side of the mean
    bounds: tuple[float, float] = (-np.inf, np.inf)  # of what is measured, and so of its band
    is_sparse: bool = False  # only its points were measured, and not what lies between them


class RunCurve(NamedTuple):
    """Something that was measured in every episode of one run."""

    label: str
    points: Floats
    episodes_per_point: int = 1  # each point is the mean of this many


class Panel(NamedTuple):
    """One chart of a figure."""

    series: Sequence[Series]
    y_label: str
    y_limits: tuple[float, float] | None = None
    is_share: bool = False  # its numbers are from 0 to 1, and are written as percentages


def curves_figure(
    title: str,
    how: str,
    panels: Sequence[Panel],
    x_label: str,
    group_size: int = 1,
    map_changes: Sequence[int] = (),
    notes: Sequence[str] = (),
) -> Figure:
    """Charts of the same curves side by side, with a line at each step when the map changes.

    Each `group_size` curves in a row belong together, and share a colour.
    """
    with slide(title, how) as figure:
        add_key(figure, *notes)
        for axes, panel in zip(
            figure.subplots(1, len(panels), squeeze=False)[0], panels, strict=True
        ):
            draw_chart(axes, panel.series, x_label, panel.y_label, group_size, has_legend=False)
            _scale_y(figure, axes, panel)
            for step in map_changes[:MOST_MAP_CHANGES]:
                axes.axvline(step, color=SOFT_INK, lw=1.2)
            if map_changes:
                _label_upright_line(axes, map_changes[0], " the map changes ")
        _add_legend(figure.axes[-1], panels[-1].series, is_shared=len(panels) > 1)
        for axes, panel in zip(figure.axes, panels, strict=True):
            if _has_names(panel.series[0]):
                axes.set_xlim(-0.5, len(panel.series[0].x) - 0.5)
                name_columns(axes, [str(name) for name in panel.series[0].x])
    return figure


def _has_names(series: Series) -> bool:
    """Are its x values words, such as the names of algorithms?"""
    return len(series.x) > 0 and isinstance(series.x[0], str)


def _scale_y(figure: Figure, axes: Axes, panel: Panel) -> None:
    if panel.is_share:
        axes.set_ylim(-0.02, 1.02)
        axes.yaxis.set_major_formatter(PercentFormatter(1))
    elif panel.y_limits:
        low, high = panel.y_limits
        axes.set_ylim(low, high)
        if any(((one.mean < low) | (one.mean > high)).any() for one in panel.series):
            add_key(figure, "the worst points are off the scale")


def _label_upright_line(axes: Axes, x: float, text: str) -> None:
    """Write at the top of the line, on the side that has more room."""
    side = "left" if x < np.mean(axes.get_xlim()) else "right"
    transform = axes.get_xaxis_transform()  # y is then a share of the chart's height
    axes.text(x, 0.98, text, transform=transform, ha=side, va="top", color=SOFT_INK)


def draw_chart(
    axes: Axes,
    series: Sequence[Series],
    x_label: str,
    y_label: str,
    group_size: int = 1,
    has_legend: bool = True,
) -> None:
    """Each series as a line in its shaded band, with a legend if they have labels."""
    opacity = min(0.16, 0.7 / len(series))  # bands that overlap must not hide the lines
    looks = _colours_and_dashes(len(series), group_size)
    for number, one in enumerate(series):
        colour, dash = looks[number]
        x = np.asarray(one.x)
        options = _line_options(one, dash)
        if _has_names(one):  # nothing lies between two names, so no line joins them
            x = np.arange(len(x)) + 0.4 * ((number + 0.5) / len(series) - 0.5)
            options |= {"linestyle": "", "marker": MARKERS[dash], "markersize": 10}
        axes.plot(x, one.mean, color=colour, **options)
        if one.band is not None:
            low = np.clip(one.mean - one.band, *one.bounds)
            high = np.clip(one.mean + one.band, *one.bounds)
            if _has_names(one):
                axes.vlines(x, low, high, color=colour, alpha=0.3, lw=8)
            else:
                axes.fill_between(x, low, high, color=colour, alpha=opacity, lw=0)
    if has_legend:
        _add_legend(axes, series)
    axes.set_xlabel(escaped(x_label))
    axes.set_ylabel(y_label)
    axes.grid()
    every_x = np.concatenate([np.asarray(one.x) for one in series])
    if every_x.dtype.kind in "fi":
        is_whole = (every_x % 1 == 0).all()
        is_long_count = (every_x % 0.5 == 0).all() and (every_x > 10).any()  # as bins' middles are
        if is_whole or is_long_count:
            count_along_x(axes)


def count_along_x(axes: Axes) -> None:
    """Mark the x axis only at whole numbers, and write large ones short."""
    axes.xaxis.set_major_locator(MaxNLocator("auto", steps=[1, 2, 5, 10], integer=True))

    def written(count: float, _: int) -> str:
        is_short_enough = axes.get_xlim()[1] < 20_000
        is_round = float(f"{count:.3g}") == count
        return abbreviated(count) if is_round and not is_short_enough else f"{count + 0.0:,.15g}"

    axes.xaxis.set_major_formatter(FuncFormatter(written))


def _add_legend(axes: Axes, series: Sequence[Series], is_shared: bool = False) -> None:
    """It lies outside the chart, to hide nothing. Of too many curves, it names an even spread."""
    if not any(one.label for one in series):
        return
    count = len(series)
    named = np.linspace(0, count - 1, min(count, MOST_IN_LEGEND)).round().astype(int).tolist()
    lines = [axes.lines[index] for index in named]
    labels = [escaped(shortened(series[index].label, LONGEST_LABEL)) for index in named]
    length = len("".join(labels))

    options: dict[str, Any] = {"handlelength": 2.6, "borderaxespad": 0.2, "columnspacing": 1.5}
    if count > MOST_ABOVE_CHART or length > LONGEST_LEGEND_ABOVE:
        if max(map(len, labels)) > LONGEST_UNBROKEN_LABEL and 2 * count <= MOST_IN_LEGEND:
            labels = [label.replace(", ", ",\n", 1) for label in labels]
        longest = max(len(line) for label in labels for line in label.split("\n"))
        options["fontsize"] = TEXT_SIZE if longest <= LONGEST_UNBROKEN_LABEL else SMALLEST_TEXT
        options["title"] = f"{len(named)} of {count} curves" if len(named) < count else None
        legend = axes.legend(
            lines, labels, loc="upper left", bbox_to_anchor=(1, 1), labelspacing=0.4, **options
        )
    else:
        options |= {"ncols": count, "fontsize": 15 if length < 48 else SMALLEST_TEXT}
        if is_shared:
            assert isinstance(axes.figure, Figure)
            legend = add_legend_under_heading(axes.figure, lines, labels, **options)
        else:
            legend = axes.legend(
                lines, labels, loc="lower center", bbox_to_anchor=(0.5, 1), **options
            )
    for sample in legend.get_lines():
        sample.set_linewidth(2.8)  # the colour of a thin line is hard to tell


def _colours_and_dashes(count: int, group_size: int) -> list[tuple[Any, str]]:
    """At least `count` looks. A group shares a colour, if the dashes can tell its lines apart."""
    if 1 < group_size <= len(DASHES) and count <= group_size * len(LINE_COLOURS):
        return list(product(LINE_COLOURS, DASHES[:group_size]))
    if count <= len(LINE_COLOURS):
        return list(zip(LINE_COLOURS, cycle(DASHES)))
    many_colours = colormaps["turbo"](np.linspace(0.03, 0.97, count))
    many_colours[:, :3] *= 0.85  # its yellows are too pale for a white page
    return list(zip(many_colours, cycle(DASHES)))


def _line_options(series: Series, dash: str) -> dict[str, Any]:
    if len(series.mean) > MANY_POINTS and series.band is not None:
        return {"linewidth": 1.2}
    has_gaps = np.isnan(series.mean).any()  # a point between two gaps has no line
    if series.is_sparse or has_gaps or len(series.mean) < FEW_POINTS:
        return {"linestyle": dash, "marker": MARKERS[dash], "markersize": 5, "linewidth": 2}
    return {"linestyle": dash}


def draw_run(axes: Axes, curve: RunCurve) -> None:
    """One run's curve: a moving mean, over a dot for each episode if there is room."""
    y_label, points, episodes_per_point = curve
    count = len(points)
    episodes = np.arange(1.0, count + 1) * episodes_per_point
    window = 1 if count <= MOST_UNSMOOTHED else _round_number_near(max(5, count / 15))
    totals = np.concatenate([[0], np.cumsum(points)])
    ends = np.unique(np.linspace(window, count, min(count, MOST_MEANS)).astype(int))
    means = (totals[ends] - totals[ends - window]) / window

    if window * episodes_per_point > 1:
        y_label += f"\n(mean of the last {window * episodes_per_point:,})"
    draw_chart(axes, [Series("", episodes[ends - 1], means)], "episode", y_label)
    count_along_x(axes)
    if window > 1 and count <= MOST_DOTS and episodes_per_point == 1:
        low, high = axes.get_ylim()
        usual_low, usual_high = np.quantile(points, (0.02, 0.98))
        margin = 0.05 * (usual_high - usual_low)
        axes.plot(episodes, points, ".", color="#9aa3b2", markersize=4, zorder=1.8)
        # A few dreadful episodes would otherwise flatten the curve.
        axes.set_ylim(min(low, usual_low - margin), max(high, usual_high + margin))
        assert isinstance(axes.figure, Figure)
        add_key(axes.figure, "dots: single episodes")
    if not count:
        axes.set(xticks=[], yticks=[])
        axes.text(0.5, 0.5, "no episode has ended", transform=axes.transAxes, ha="center")


def _round_number_near(number: float) -> int:
    """The largest of 1, 2, 5, 10, 20, 50 and so on that is not above it."""
    power: int = 10 ** math.floor(math.log10(number))
    return max(digit * power for digit in (1, 2, 5) if digit * power <= number)


def run_figure(title: str, how: str, curve: RunCurve) -> Figure:
    """One run's curve, alone."""
    with slide(title, how) as figure:
        draw_run(figure.subplots(), curve)
    return figure
