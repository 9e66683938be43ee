"""A bandit drawn as a row of slot machines, for playing it and for watching a robot learn it."""

import math
from collections import Counter
from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

import numpy as np
from rich.segment import Segment

from robotgrid.evaluation.bandit_judge import best_arms, mean_per_arm
from robotgrid.formatting import abbreviated, fitted
from robotgrid.levels.level import Level
from robotgrid.render.scene import Scene
from robotgrid.ui.colour_palette import Palette, Pen
from robotgrid.ui.widgets.panel import Line, clipped_in_middle, padded, scroll_to_follow

AXIS_WIDTH = 7
NARROWEST_MACHINE = 7
WIDEST_MACHINE = 15
TALL_PANEL = 22  # lines; from here up, the machines are drawn larger
SHORT_PANEL = 11  # from here down, they are drawn smaller, to leave room for the chart
FEWEST_CHART_ROWS = 2
# The chart reaches this many standard deviations of noise and spread beyond the level's rewards.
DEVIATIONS_SHOWN = 2
LINES = "▔━▁"  # at the top, middle and bottom of a row, which makes a low chart three times finer


class Machine(NamedTuple):
    """What is shown of one arm."""

    name: str
    paid: Sequence[float]  # a dot for each, with the latest last
    pulls: int | None  # None if nobody has counted
    estimate: float | None
    was_just_pulled: bool = False
    is_selected: bool = False
    plate: str = ""  # the words on its front
    true_value: float | None = None  # None while it is a secret
    is_best: bool = False  # and known to be so
    robot_pulls: int | None = None  # by a player's opponent


def usual_range(level: Level) -> tuple[float, float]:
    """The rewards to be expected of any pull. It must not give this problem's true values away."""
    rewards = (level.written_world or level.world).reward
    settings = level.settings
    margin = DEVIATIONS_SHOWN * math.hypot(settings.reward_noise, settings.reward_spread)
    low = float(rewards.min()) - margin
    high = float(rewards.max()) + margin
    return (low, high) if high > low else (low - 1, high + 1)


def amount(value: float, width: int, decimals: int = 1) -> str:
    """With its sign, in at most this many characters."""
    if value > 0:
        return "+" + fitted(value, width - 1, decimals).strip()
    return fitted(value, width, decimals).strip()


def learners_machines(scene: Scene) -> list[Machine]:
    """The arms as a learner has found them, with a dot for each of the scene's moves.

    True values are kept back until it has begun, as the same problem can be played by hand.
    """
    world = scene.level.world
    state = int(world.starts[0])
    table = scene.value_table
    visits = None if table is None or table.visits is None else table.visits[state]
    has_begun = visits is not None and bool(visits.any())
    true_values = mean_per_arm(world, world.reward[np.newaxis])
    is_best = best_arms(world, true_values)[0]

    machines = []
    for action in world.choices(state):
        machine = Machine(
            world.actions[action],
            paid=[move.reward for move in scene.moves if move.action == action],
            pulls=None if visits is None else int(visits[action]),
            estimate=float(table.q[state, action]) if table else None,
            was_just_pulled=scene.last is not None and scene.last.action == action,
            is_selected=action == scene.selected_action,
        )
        if has_begun:
            machine = machine._replace(
                true_value=float(true_values[0, action]),
                is_best=bool(is_best[action]),
                name=f"★{machine.name}" if is_best[action] else machine.name,
            )
        machines.append(machine)
    return machines


class MachineRow:
    """A column for each arm: its machine, a chart of what it paid, and its figures."""

    def __init__(self, estimate_label: str, needs_plates: bool) -> None:
        """Unless it `needs_plates`, a short panel has each name in the place of the plate."""
        self.needs_plates = needs_plates
        self.estimate_label = estimate_label
        self.arms_shown = range(0)
        self.left = 0  # the column at which the first machine begins
        self._width = NARROWEST_MACHINE  # of each, with its lever

    def arm_at(self, x: int) -> int | None:
        index = (x - self.left) // self._width
        return self.arms_shown[index] if 0 <= index < len(self.arms_shown) else None

    def lines(
        self,
        level: Level,
        machines: Sequence[Machine],
        followed: int,
        colours: Palette,
        width: int,
        height: int,
    ) -> list[Line]:
        """Where they do not all fit, the `followed` arm is kept in view."""
        self._lay_out(len(machines), followed, width)
        labels = list(self._figures(machines[0], colours))
        cabinet_height = len(self._cabinet(machines[0], colours, height))
        rows = height - cabinet_height - len(labels)
        if rows < FEWEST_CHART_ROWS:
            rows = 0
        low, high = _range_shown(level, machines, rows)

        axis = [""] * (cabinet_height + rows) + labels
        if rows:
            axis[cabinet_height] = amount(high, AXIS_WIDTH - 2)
            axis[cabinet_height + rows - 1] = amount(low, AXIS_WIDTH - 2)
        if rows and low < 0 < high:
            axis[cabinet_height + _step_of(0, low, high, rows)[0]] = "0 _"
        if len(self.arms_shown) < len(machines):
            axis[1] = "← →"
        lines = [[colours.dim(f"{label} ".rjust(self.left))] for label in axis]
        for arm in self.arms_shown:
            machine = machines[arm]
            column = self._cabinet(machine, colours, height)
            column += self._chart(machine, colours, low, high, rows)
            for pen, text in self._figures(machine, colours).values():
                column.append([pen(text.center(self._width - 1))])
            for line, part in zip(lines, column, strict=True):
                line += padded(part, self._width, colours.dim)
        return lines

    def _lay_out(self, arms: int, followed: int, width: int) -> None:
        room = width - AXIS_WIDTH
        self._width = min(WIDEST_MACHINE, max(NARROWEST_MACHINE, room // arms))
        visible = min(arms, max(1, room // self._width))
        first = scroll_to_follow(self.arms_shown.start, followed, visible, arms)
        self.arms_shown = range(first, first + visible)
        self.left = AXIS_WIDTH + max(0, room - visible * self._width) // 2

    def _cabinet(self, machine: Machine, colours: Palette, panel_height: int) -> list[Line]:
        """Its window shows what it last paid, and its lever is down if it was the last pulled."""
        body = _pen_of(machine, colours)
        inside = self._width - 3
        window_pen = colours.by_sign(machine.paid[-1]) if machine.was_just_pulled else colours.dim
        if machine.paid:
            window = amount(machine.paid[-1], inside)
        else:
            window = "" if machine.pulls else "?" * (2 + inside % 2)

        side = body("█")
        lines: list[Line] = [
            [body("▗" + "▄" * (inside // 2)), colours.gold("▄")],
            [side, window_pen(window.center(inside), bold=machine.was_just_pulled), side],
            [body.chip(machine.plate.center(inside))],
        ]
        lines[0].append(body("▄" * (inside - inside // 2 - 1) + "▖"))
        if panel_height >= TALL_PANEL:
            lines.insert(1, [side, body("▀" * inside), side])
            lines.insert(3, [side, body("▄" * inside), side])
        name = clipped_in_middle(machine.name, self._width - 1).strip()
        under = [[colours.dim(name.center(self._width - 1))]]
        if panel_height <= SHORT_PANEL and not self.needs_plates:
            label = name.center(self._width - 1)
            lines = [lines[1], [Segment(label, body.chip("").style)]]
            under = []
        lever = ["●"] + ["│"] * (len(lines) - 2) + ["╯"]
        if machine.was_just_pulled:
            lever = [" "] * (len(lines) - 2) + ["╮", "●"]
        for line, part in zip(lines, lever, strict=True):
            line.append(colours.gold(part) if part == "●" else colours.faint(part))
        return lines + under

    def _chart(
        self, machine: Machine, colours: Palette, low: float, high: float, rows: int
    ) -> list[Line]:
        """A dot for each payment, a green line at the estimate, and a gold one at the true value.

        The two lines take a side each, so that one never hides the other.
        """
        width = self._width - 1
        step_of = partial(_step_of, low=low, high=high, rows=rows)
        counts = Counter(step_of(paid)[0] for paid in machine.paid)

        def side(row: int, value: float | None, pen: Pen, length: int) -> Segment:
            if value is not None and step_of(value)[0] == row:
                return Pen(pen.ink, colours.floor)(LINES[step_of(value)[1]] * length)
            is_on_zero = low < 0 < high and row == step_of(0)[0]
            return Pen(colours.faint.ink, colours.floor)(("_" if is_on_zero else " ") * length)

        estimate = machine.estimate, colours.good
        truth = estimate if machine.true_value is None else (machine.true_value, colours.gold)
        lines = []
        for row in range(rows):
            dots = "•" * counts[row] if counts[row] <= width - 2 else f"•×{counts[row]}"
            before = (width - len(dots)) // 2
            after = width - len(dots) - before
            is_latest = machine.was_just_pulled and row == step_of(machine.paid[-1])[0]
            dot_pen = Pen((colours.gold if is_latest else colours.text).ink, colours.floor)
            lines.append(
                [side(row, *estimate, before), dot_pen(dots, bold=True), side(row, *truth, after)]
            )
        return lines

    def _figures(self, machine: Machine, colours: Palette) -> dict[str, tuple[Pen, str]]:
        """The numbers under a machine, by their labels."""
        width = self._width - 1
        figures = dict.fromkeys(["pulls", self.estimate_label], (colours.faint, "·"))
        if machine.pulls:
            figures["pulls"] = colours.text, abbreviated(machine.pulls)
        if machine.estimate is not None:
            pen = colours.by_sign(machine.estimate)
            figures[self.estimate_label] = pen, amount(machine.estimate, width, 2)
        if machine.true_value is not None:
            figures["true"] = colours.gold, amount(machine.true_value, width, 2)
        if machine.robot_pulls is not None:
            figures["robot"] = colours.robot, str(machine.robot_pulls or "·")
        return figures


def _pen_of(machine: Machine, colours: Palette) -> Pen:
    """An arm is grey until it is tried, and gold once it is known to be the best."""
    if machine.is_best:
        return colours.gold
    if machine.pulls == 0:
        return colours.faint
    return colours.for_bars(colours.robot if machine.is_selected else colours.violet)


def _range_shown(level: Level, machines: Sequence[Machine], rows: int) -> tuple[float, float]:
    """Zero falls between two rows, so that no row holds both gains and losses."""
    values = list(usual_range(level))
    for machine in machines:
        values += machine.paid
        if machine.true_value is not None:
            values.append(machine.true_value)
    low = min(values)
    high = max(values)
    if not (rows and low < 0 < high):
        return low, high
    above = min(rows - 1, max(1, round(rows * high / (high - low))))
    below = rows - above
    per_row = max(high / above, -low / below)
    return -per_row * below, per_row * above


def _step_of(value: float, low: float, high: float, rows: int) -> tuple[int, int]:
    """Its row, and which of the LINES in that row, both from the top.

    A value on the edge between two rows is in the upper one. One beyond the range is at its end.
    """
    steps = rows * len(LINES)
    share = min(1.0, max(0.0, (high - value) / (high - low)))
    step = math.ceil(round(share * steps, 6)) - 1
    return divmod(max(0, step), len(LINES))
