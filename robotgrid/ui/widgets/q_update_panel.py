"""The last step and its update to the Q-table, written out with their real numbers.

Most updates have the form new = old + α × (target − old) (Sutton and Barto, section 2.4). On
screen, the part in brackets, the TD error of section 6.1, is called the surprise.
"""

import math
import re
from typing import NamedTuple

from rich.cells import cell_len
from rich.segment import Segment

from robotgrid.formatting import short_number, signed
from robotgrid.levels.events import EVENTS
from robotgrid.levels.level import Level
from robotgrid.mdp.episode import Move
from robotgrid.mdp.world import MoveKind, World
from robotgrid.training.run import Run
from robotgrid.training.step_record import (
    BROKE_TIE,
    COACHED,
    EXPLOITED,
    EXPLORED,
    StepRecord,
    Update,
)
from robotgrid.ui.widgets.panel import Line, Panel, padded, width_of, wrapped

HOW_CHOSEN_IN_WORDS = {
    EXPLOITED: "by table",
    BROKE_TIE: "by table",
    EXPLORED: "explored",
    COACHED: "coached",
    None: "moved",
}
MOVE_KIND_IN_WORDS = {
    MoveKind.BUMP: "bumped",
    MoveKind.LIGHTNING: "lightning",
    MoveKind.PORTAL: "through a portal",
    MoveKind.CLIFF: "fell off the cliff",
    MoveKind.MINE: "crashed",
    MoveKind.GOAL: "arrived",
}
EVENT_IN_WORDS = {name: event.told_as for name, event in EVENTS.items() if event.told_as}
BEFORE_ANY_STEP = "Each step changes the table a little. Its arithmetic will appear here."
IN_A_TIE = " in a tie"

LABEL_WIDTH = 10
FORMULA_COLUMN = 47  # where the formulas begin, in a panel that is wide enough for them
TALL_PANEL = 7  # a taller one has a blank line under its heading
AMPLE_ROOM = 99  # columns in which a target can be written out in full
WIDTH_AROUND_TARGET = 16  # roughly what "old + α×(… − old)" adds to a target
MOST_DIGITS = 4
FEWEST_DIGITS = 2
ROUNDING_ERROR = 1e-9  # as a share of a value


def choice_in_words(move: Move, world: World) -> str:
    """For example, "chose up, slipped left"."""
    words = f"chose {world.actions[move.action]}"
    if move.actual_action != move.action:
        words += f", slipped {world.actions[move.actual_action]}"
    return words


def result_in_words(move: Move, level: Level, room: float = math.inf) -> str:
    """Where a move led and what happened there, as in "→ 2,3, crashed".

    If both do not fit in `room` columns, the place is left out.
    """
    if level.grid:
        happened = MOVE_KIND_IN_WORDS.get(move.kind, "")
    else:
        happened = "the end" if move.ended else ""
    for event in move.events:  # an object's own words say more
        happened = EVENT_IN_WORDS.get(event.name, happened)

    world = level.world
    parts = [f"→ {world.states[world.place_of(move.next_state)]}"]
    if happened:
        parts.append(happened)
    if move.cut_off:
        parts.append("out of steps")
    if len(parts) > 1 and cell_len(", ".join(parts)) > room:
        del parts[0]
    return ", ".join(parts)


def entry_in_words(update: Update, world: World) -> str:
    """For example, "Q(2,3, up)"."""
    return f"{update.table.upper()}({world.states[update.state]}, {world.actions[update.action]})"


def update_in_one_line(update: Update, room: int) -> str:
    """The working of an update, as in "2 + 0.5×(10 − 2)", with `room` columns for its target."""
    table = "" if update.table == "q" else f"{update.table}: "
    old = short_number(update.old, 3)
    if update.sum is None:
        return f"{table}{old} →"
    if update.target is None:  # it has some other form, and `sum` is the whole of it
        return table + update.sum.written(room + WIDTH_AROUND_TARGET, 3)
    alpha = short_number(update.alpha, 2)
    target = update.sum.written(room, 3).replace(" × ", "×")
    estimate = short_number(update.estimate, 3)
    trace = "" if update.trace is None else f"×{short_number(update.trace, 2)}"
    return f"{table}{old} + {alpha}×({target} − {estimate}){trace}"


class Row(NamedTuple):
    label: str
    figures: Line
    formula: str = ""  # the general rule that the figures follow


class UpdatePanel(Panel):
    """Two rows about the move, and then up to three of *working*: the update's arithmetic."""

    step: StepRecord | None = None
    run: Run | None = None

    def show(self, step: StepRecord | None, run: Run) -> None:
        if step != self.step or run is not self.run:
            self.step = step
            self.run = run
            self.redraw()

    def draw(self, width: int, height: int) -> list[Line]:
        """The first row's label says how the action was chosen, so it stands out."""
        colours = self.colours
        step = self.step
        if step is None or self.run is None:
            words = wrapped(BEFORE_ANY_STEP, width, colours.dim)
            return [self.heading("Last update", width), *words]
        level = self.run.level
        lines = [self.heading("Last update", width, _entries_updated(step, level.world))]
        if height > TALL_PANEL:
            lines.append([])

        choice = self._choice_row(step, level.world, width)
        pen = colours.violet if step.how in (EXPLORED, COACHED) else colours.robot
        lines.append(self._line(pen(choice.label, bold=True), choice, width))
        for row in [self._reward_row(step.move, level, width), *self._fitted_working(step, width)]:
            lines.append(self._line(colours.dim(row.label), row, width))
        return lines

    def _line(self, label: Segment, row: Row, width: int) -> Line:
        line = padded([label], LABEL_WIDTH, self.colours.text) + row.figures
        gap = FORMULA_COLUMN - width_of(line)
        if row.formula and gap > 0 and FORMULA_COLUMN + len(row.formula) <= width:
            line.append(self.colours.faint(" " * gap + row.formula))
        return line

    def _choice_row(self, step: StepRecord, world: World, width: int) -> Row:
        choice = choice_in_words(step.move, world)
        has_room_for_tie = LABEL_WIDTH + len(choice + IN_A_TIE) <= width
        tie = IN_A_TIE if step.how == BROKE_TIE and has_room_for_tie else ""
        figures = [self.colours.text(choice), self.colours.dim(tie)]
        return Row(HOW_CHOSEN_IN_WORDS[step.how], figures)

    def _reward_row(self, move: Move, level: Level, width: int) -> Row:
        reward = self.colours.by_sign(move.reward)(signed(move.reward), bold=True)
        room = width - LABEL_WIDTH - len(reward.text) - 1
        return Row("reward", [reward, self.colours.dim(f" {result_in_words(move, level, room)}")])

    def _fitted_working(self, step: StepRecord, width: int) -> list[Row]:
        """The working, with as many digits as fit.

        A line's result is at its end, so that must not be cut off. Digits go first, and then the
        blanks round the signs. The last digit also goes if it would leave part of a sum unwritten.
        """
        room = min(width, FORMULA_COLUMN) - LABEL_WIDTH
        for digits in range(MOST_DIGITS, FEWEST_DIGITS - 1, -1):
            rows = self._working(step, room, digits)
            if digits == MOST_DIGITS and rows != self._working(step, AMPLE_ROOM, digits):
                continue
            if all(LABEL_WIDTH + width_of(row.figures) <= width for row in rows):
                return rows
        return [row._replace(figures=_without_blanks_round_signs(row.figures)) for row in rows]

    def _working(self, step: StepRecord, room: int, digits: int) -> list[Row]:
        """As much as is known of how the new value came about, given `room` for a sum."""
        colours = self.colours
        update = step.update
        if update is None:
            was_explained = step.how is not None
            return [Row("update", [colours.dim("none on this step")])] if was_explained else []

        old_row = Row("old value", [colours.text(short_number(update.old, digits))])
        new = colours.gold(short_number(update.new, digits), bold=True)
        if update.expected:
            return [old_row, *self._beside_textbook(update, new, digits)]
        if update.sum is None:
            working = colours.dim("not written out")
        elif update.target is None:  # it has some other form, and `sum` is the whole of it
            working = colours.text(update.sum.written(room))
        else:
            return self._usual_working(update, new, step.move.ended, room, digits)
        return [old_row, Row("working", [working]), Row("new value", [new])]

    def _beside_textbook(self, update: Update, new: Segment, digits: int) -> list[Row]:
        """An agent's own arithmetic cannot be seen, so its result is compared with the book's."""
        assert update.expected
        colours = self.colours
        textbook, alpha, gamma = update.expected
        rates = f" at α {short_number(alpha, 2)}, γ {short_number(gamma, 3)}"
        agrees = math.isclose(textbook, update.new, rel_tol=1e-5, abs_tol=1e-9)
        return [
            Row("textbook", [colours.text(short_number(textbook, digits)), colours.dim(rates)]),
            Row("yours", [new, colours.good(" ✓") if agrees else colours.dim(" ≠")]),
        ]

    def _usual_working(
        self, update: Update, new: Segment, ended: bool, room: int, digits: int
    ) -> list[Row]:
        """The target, the surprise, and the new value, each worked out from the one before."""
        assert self.run and update.sum is not None and update.target is not None
        colours = self.colours
        equals = colours.dim(" = ")

        target = short_number(update.target, digits)
        bold_target = colours.text(target, bold=True)
        if update.sum.sign:  # it is a sum, and not just one number
            written_sum = update.sum.written(room - len(f" = {target}"), digits)
            target_figures = [colours.text(written_sum), equals, bold_target]
        else:
            target_figures = [bold_target, colours.dim(" (nothing follows)" if ended else "")]

        is_only_rounding = abs(update.td_error) < ROUNDING_ERROR * abs(update.estimate)
        surprise = short_number(0 if is_only_rounding else update.td_error, digits)
        bold_surprise = colours.by_sign(update.td_error)(surprise, bold=True)
        subtraction = f"{target} − old {short_number(update.estimate, digits)}"

        alpha = short_number(update.alpha, max(FEWEST_DIGITS, digits - 1))
        addition = f"{short_number(update.old, digits)} + {alpha} × {surprise}"
        formula = "Q(s, a) + α·surprise"
        if update.trace is not None:
            addition += f" × {short_number(update.trace, 2)}"
            formula += "·trace"
        return [
            Row("target", target_figures, self.run.learner.formula),
            Row("surprise", [colours.text(subtraction), equals, bold_surprise], "the TD error"),
            Row("new value", [colours.text(addition), equals, new], formula),
        ]


def _entries_updated(step: StepRecord, world: World) -> str:
    """The entry whose update is shown, and how many others the step changed."""
    if step.update is None:
        return ""
    words = entry_in_words(step.update, world)
    others = len({(update.state, update.action) for update in step.updates}) - 1
    if others:
        words += f" and {others:,} more"
    return words


def _without_blanks_round_signs(figures: Line) -> Line:
    return [part._replace(text=re.sub(" ([+×−]) ", r"\1", part.text)) for part in figures]
