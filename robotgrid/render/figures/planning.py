"""Figures of planning: how sweeps converge, and the work of planners and learners compared."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, LogLocator, MaxNLocator, NullLocator

from robotgrid.formatting import abbreviated, short_number
from robotgrid.levels.level import Level
from robotgrid.mdp.world import Flags, Floats, World
from robotgrid.render.figures.line_charts import LINE_COLOURS, Series, count_along_x, draw_chart
from robotgrid.render.figures.slide import INK, SMALLEST_TEXT, SOFT_INK, add_key, escaped, slide

MOST_ROUNDS_MARKED = 40


class Convergence(NamedTuple):
    residuals: Sequence[float]
    round_starts: Sequence[int]
    tolerance: float


def is_number_line(world: World) -> bool:
    """Are its states and actions all amounts, as the gambler's capital and stakes are?

    Gymnasium's worlds are numbered too, but there the numbers are only names. They are told apart
    by having the same actions in every state.
    """
    if not all(name.isdecimal() for names in (world.actions, world.states) for name in names):
        return False
    allowed = world.allowed[world.can_act]
    return bool((allowed != allowed[0]).any())


def convergence_figure(level: Level, how: str, work: Convergence) -> Figure:
    """The largest change in each sweep, on a log scale."""
    with slide(f"{level.title}: how the sweeps converge", how) as figure:
        _draw_convergence(figure, figure.subplots(), work, "largest change in a value")
    return figure


def number_line_figure(
    level: Level, how: str, curves: Mapping[str, Floats], is_best: Flags, work: Convergence
) -> Figure:
    """The book's Figure 4.3, above the convergence. The last curve is the final one."""
    world = level.world
    settings = level.settings
    amounts = np.array(list(world.states), float)
    states = np.flatnonzero(world.can_act)
    states = states[amounts[states].argsort()]
    with slide(f"{level.title}: values, greedy policy and convergence", how) as figure:
        panels = figure.subplot_mosaic(
            [["values", "policy"], ["work", "policy"]], height_ratios=(3, 1)
        )

        axes = panels["values"]
        last_first = list(curves.items())[::-1]  # so that the final curve has the solid line
        series = [Series(label, amounts[states], values[states]) for label, values in last_first]
        draw_chart(axes, series, settings.state_label, "value", has_legend=False)
        axes.lines[0].set_zorder(3)
        axes.legend(axes.lines[::-1], list(curves), fontsize=SMALLEST_TEXT, labelspacing=0.15)

        axes = panels["policy"]
        best_states, best_actions = np.nonzero(is_best)
        sizes = np.array(world.actions, float)[best_actions]
        axes.plot(amounts[best_states], sizes, "o", ms=4, color=LINE_COLOURS[0], gid="policy")
        axes.set_xlabel(escaped(settings.state_label))
        axes.set_ylabel(escaped(f"best {settings.action_label}"))
        axes.yaxis.set_major_locator(MaxNLocator(5, steps=[1, 2.5, 5, 10], integer=True))
        axes.grid()
        axes.sharex(panels["values"])
        axes.xaxis.set_major_locator(MaxNLocator(5, steps=[1, 2.5, 5, 10], integer=True))
        if is_best.sum(axis=1).max() > 1:
            add_key(figure, "dots above one another tie")

        _draw_convergence(figure, panels["work"], work, "largest\nchange")
    return figure


def _draw_convergence(figure: Figure, axes: Axes, work: Convergence, y_label: str) -> None:
    """A change of exactly 0 has no place on a log scale, and is marked under the tolerance."""
    residuals = np.array(work.residuals)
    sweeps = np.arange(1.0, len(residuals) + 1)
    is_zero = residuals == 0
    floor = min(work.tolerance, residuals[~is_zero].min(initial=np.inf)) / 10
    draw_chart(axes, [Series("", sweeps, residuals.clip(min=floor))], "sweep", y_label)
    count_along_x(axes)
    axes.set_yscale("log")
    axes.yaxis.set_minor_locator(NullLocator())
    axes.yaxis.set_major_formatter(FuncFormatter(lambda change, _: short_number(change)))

    axes.axhline(work.tolerance, color=INK, ls="--", lw=2)
    add_key(figure, f"dashed black: the tolerance, {short_number(work.tolerance)}")
    if 1 < len(work.round_starts) <= MOST_ROUNDS_MARKED:
        for start in work.round_starts[1:]:
            axes.axvline(start + 0.5, color=SOFT_INK, ls=":", lw=1.5)
        add_key(figure, "dotted: the policy is improved")
    if is_zero.any():
        axes.plot(sweeps[is_zero], np.full(is_zero.sum(), floor), "v", color=INK, ms=10)
        add_key(figure, "▼ no change at all")


def updates_figure(title: str, how: str, series: Sequence[Series], note: str) -> Figure:
    """Each method's error against its updates, which differ so much that they need a log scale."""
    with slide(title, how) as figure:
        axes = figure.subplots()
        draw_chart(axes, series, "updates (log scale)", "RMS error of the values")
        axes.set_xscale("log")
        axes.xaxis.set_major_locator(LogLocator())
        axes.xaxis.set_major_formatter(FuncFormatter(lambda count, _: abbreviated(count)))
        axes.set_ylim(bottom=0)
        add_key(figure, "an update is one target for one state and action", note)
    return figure
