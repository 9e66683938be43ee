"""A world with no map, in a figure: as a grid of states, a Q-table, bars or a line of values."""

import re
from collections.abc import Sequence

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.collections import PolyCollection
from matplotlib.figure import Figure
from matplotlib.patches import Patch, Rectangle
from matplotlib.ticker import MaxNLocator

from robotgrid.levels.level import Level
from robotgrid.mdp.world import Floats, Ints
from robotgrid.render.figures.axis_names import LONGEST_NAME, name_columns, name_rows, short_labels
from robotgrid.render.figures.heat_maps import (
    UNKNOWN,
    draw_heat_map,
    part_cells,
    size_to_fit,
    written_alike,
)
from robotgrid.render.figures.line_charts import LINE_COLOURS, Series, count_along_x, draw_chart
from robotgrid.render.figures.slide import (
    INK,
    add_key,
    escaped,
    size_of,
)
from robotgrid.render.figures.state_grid import StateGrid, state_grid
from robotgrid.render.state_layout import NO_STATE
from robotgrid.render.values_to_plot import WorldValues

MOST_Q_ROWS = 16
MOST_BARS = 200
MOST_NAMED_ACTIONS = 12
MOST_VECTOR_MARKS = 5000  # more are stored as pixels, to keep an SVG or a PDF small

BAR = "#6fb1dc"

NUMBER = re.compile(r"-?\d{1,15}(\.\d+)?")


def draw_table_world(figure: Figure, place: Axes, shown: WorldValues, is_alone: bool) -> None:
    """Choose the picture that says the most, and draw it in `place`.

    Call this after the rest of the figure is drawn, as some pictures are fitted to the room left.
    """
    world = shown.level.world
    states = np.flatnonzero(world.can_act[: len(shown.values)])
    has_few_actions = len(world.actions) <= MOST_NAMED_ACTIONS
    grid = state_grid(shown.level, shown.values)
    if grid and (has_few_actions or not shown.has_policy):
        _draw_state_grid(figure, place, shown, grid, is_alone)
    elif not shown.has_policy:
        _draw_value_line(place, shown, states)
        _mark_states(place, shown.level, states)
    elif shown.q is not None and len(states) == 1 and len(world.actions) <= MOST_BARS:
        _draw_action_bars(figure, place, shown, states.item())
    elif shown.q is not None and len(states) <= MOST_Q_ROWS and has_few_actions:
        _draw_q_table(figure, place, shown, states)
    else:
        value_axes, policy_axes = _split(figure, place, rows=2, columns=1)
        policy_axes.sharex(value_axes)
        _draw_value_line(value_axes, shown, states)
        value_axes.set_xlabel("")
        value_axes.tick_params(labelbottom=False)
        _draw_policy_dots(figure, policy_axes, shown, states)
        _mark_states(policy_axes, shown.level, states)


def _split(figure: Figure, place: Axes, rows: int, columns: int) -> list[Axes]:
    """Several axes in the place of one."""
    spec = place.get_subplotspec()
    assert spec
    place.remove()
    parts = spec.subgridspec(rows, columns)
    return [figure.add_subplot(parts[index]) for index in range(rows * columns)]


# Names of states and actions


def _as_numbers(names: Sequence[str]) -> Floats | None:
    """The numbers that the names are, if they all are."""
    if all(NUMBER.fullmatch(name) for name in names):
        return np.array(names, float)
    return None


def _state_names(level: Level, states: Ints) -> list[str]:
    return [level.world.states[state] for state in states.tolist()]


# States along a line


def _positions(names: Sequence[str]) -> Floats:
    """Where each goes on an axis: at its own number, or else at its place in the list."""
    numbers = _as_numbers(names)
    return np.arange(len(names), dtype=float) if numbers is None else numbers


def _mark_states(axes: Axes, level: Level, states: Ints) -> None:
    names = _state_names(level, states)
    numbers = _as_numbers(names)
    axes.set_xlabel(escaped(level.settings.state_label))
    if numbers is None:
        name_columns(axes, names)
    elif (numbers % 1 == 0).all():
        count_along_x(axes)


def _draw_value_line(axes: Axes, shown: WorldValues, states: Ints) -> None:
    x = _positions(_state_names(shown.level, states))
    order = np.argsort(x)
    lines = {"": shown.values}
    if shown.true_values is not None:
        lines = {"estimated": shown.values, "true": shown.true_values}
    series = [Series(label, x[order], values[states[order]]) for label, values in lines.items()]
    draw_chart(axes, series, "", "value")


def _draw_policy_dots(figure: Figure, axes: Axes, shown: WorldValues, states: Ints) -> None:
    """A dot for every best action, above its state."""
    assert shown.best is not None
    actions = shown.level.world.actions
    rows, best_actions = np.nonzero(shown.best[states])
    x = _positions(_state_names(shown.level, states))[rows]
    y = _positions(actions)[best_actions]
    is_many = len(x) > MOST_VECTOR_MARKS
    axes.plot(x, y, "o", color=LINE_COLOURS[1], markersize=4.5, rasterized=is_many, gid="policy")
    axes.set_ylabel(escaped(f"best {shown.level.settings.action_label}"))
    axes.grid()
    if len(set(rows.tolist())) < len(rows):
        add_key(figure, "dots above one another tie")
    numbers = _as_numbers(actions)
    if numbers is None:
        axes.set_ylim(-0.5, len(actions) - 0.5)
        name_rows(axes, actions)
    else:
        axes.yaxis.set_major_locator(
            MaxNLocator(5, steps=[1, 2, 5, 10], integer=bool((numbers % 1 == 0).all()))
        )


# A Q-table


def _draw_action_bars(figure: Figure, axes: Axes, shown: WorldValues, state: int) -> None:
    """The one row of a bandit's Q-table, with a bar for each action."""
    assert shown.q is not None and shown.best is not None
    level = shown.level
    actions = np.flatnonzero(level.world.allowed[state])
    x = np.arange(len(actions))
    heights = np.nan_to_num(shown.q[state, actions], posinf=0, neginf=0)
    colours = [LINE_COLOURS[1] if is_best else BAR for is_best in shown.best[state, actions]]
    axes.bar(x, heights, color=colours)
    axes.axhline(0, color=INK, lw=1)
    add_key(figure, "orange: the best" if shown.true_q is None else "orange: the best estimate")
    if shown.true_q is not None:
        axes.hlines(shown.true_q[state, actions], x - 0.45, x + 0.45, INK, lw=3, gid="true")
        add_key(figure, "black lines: true values")
    axes.set(xlabel=escaped(level.settings.action_label), ylabel="Q-value")
    name_columns(axes, [level.world.actions[action] for action in actions.tolist()])


def _draw_q_table(figure: Figure, axes: Axes, shown: WorldValues, states: Ints) -> None:
    """A small Q-table, whole, with a frame round each state's best actions."""
    assert shown.q is not None and shown.best is not None
    level = shown.level
    is_known = level.world.allowed[states] & ~np.isnan(shown.values[states, None])
    q = np.where(is_known, shown.q[states], np.nan)
    draw_heat_map(axes, q, "Q-value")
    part_cells(axes, *q.shape)
    axes.set(
        xlabel=escaped(level.settings.action_label), ylabel=escaped(level.settings.state_label)
    )
    for y, x in np.argwhere(shown.best[states]).tolist():
        axes.add_patch(Rectangle((x - 0.46, y - 0.44), 0.92, 0.88, fill=False, ec=INK, lw=2.5))
    add_key(figure, "framed: a state's best", "" if is_known.all() else "grey: no value")
    name_rows(axes, _state_names(level, states))
    name_columns(axes, level.world.actions)

    width, height = size_of(axes)
    texts = written_alike(q[is_known])
    size = size_to_fit(texts, 0.8 * width / q.shape[1], 0.7 * height / q.shape[0])
    if size:
        for (y, x), text in zip(np.argwhere(is_known).tolist(), texts, strict=True):
            axes.text(x, y, text, ha="center", va="center_baseline", size=size)


# States in rows and columns


def _draw_state_grid(
    figure: Figure, place: Axes, shown: WorldValues, grid: StateGrid, is_alone: bool
) -> None:
    """The policy and the values, side by side. With room for only one, it is the policy."""
    panels = _split(figure, place, 1, 2) if shown.has_policy and is_alone else [place]
    if shown.has_policy:
        _draw_policy_cells(figure, panels[0], shown, grid)
    if is_alone or not shown.has_policy:
        values = np.where(grid.states == NO_STATE, np.nan, shown.values[grid.states])
        draw_heat_map(panels[-1], values, "value")

    for axes in panels:
        part_cells(axes, *grid.states.shape)
        axes.set(xlabel=escaped(grid.column_label), yticks=[])
    panels[0].set_ylabel(escaped(grid.row_label))
    name_rows(panels[0], grid.rows)
    if len(panels) > 1:
        panels[1].sharey(panels[0])
        panels[1].tick_params(labelleft=False)
    for axes in panels:
        name_columns(axes, grid.columns)


def _draw_policy_cells(figure: Figure, axes: Axes, shown: WorldValues, grid: StateGrid) -> None:
    """Each cell in the colour of its best action, or in a stripe for each of those that tie."""
    assert shown.best is not None
    states = grid.states
    best = shown.best[states] & (states != NO_STATE)[..., None]
    used = np.flatnonzero(best.any(axis=(0, 1))).tolist()
    palette = LINE_COLOURS if len(used) <= len(LINE_COLOURS) else colormaps["Paired"](range(12))
    colours = dict(zip(used, palette, strict=False))

    y, x, actions = np.nonzero(best)
    width = 1 / best.sum(axis=2)[y, x]
    left = x - 0.5 + (best.cumsum(axis=2)[y, x, actions] - 1) * width
    corners = [(left, y - 0.5), (left + width, y - 0.5), (left + width, y + 0.5), (left, y + 0.5)]
    stripes = PolyCollection(
        list(np.transpose(corners, (2, 0, 1))),
        facecolors=[colours[action] for action in actions.tolist()],
        lw=0,
        zorder=0.5,
        rasterized=len(actions) > MOST_VECTOR_MARKS,
        gid="policy",
    )
    axes.add_collection(stripes)
    rows, columns = states.shape
    axes.set(xlim=(-0.5, columns - 0.5), ylim=(rows - 0.5, -0.5), facecolor=UNKNOWN)
    axes.spines[:].set_visible(False)
    axes.tick_params(length=0)

    names = [grid.actions[action] for action in used]
    if names:
        axes.legend(
            [Patch(color=colour) for colour in colours.values()],
            short_labels(names),
            loc="lower center",
            bbox_to_anchor=(0.5, 1),
            ncols=max(1, 34 // (min(LONGEST_NAME, max(map(len, names))) + 3)),
            handlelength=1,
            handletextpad=0.4,
            columnspacing=1,
            borderaxespad=0,
            borderpad=0.2,
        )
    add_key(
        figure,
        "stripes: actions that tie" if (width < 1).any() else "",
        "" if best.any(axis=2).all() else "grey: no such state, or not visited",
    )
