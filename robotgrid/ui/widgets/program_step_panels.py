"""A program's last step: its update beside the textbook's, and the line of code that made it."""

from rich.segment import Segment

from robotgrid.formatting import printable, short_number, signed
from robotgrid.mdp.world import World
from robotgrid.students.live.messages import EntryChange, Frame, Quote, ShownStep, TextbookUpdate
from robotgrid.ui.widgets.panel import Line, Panel, clipped, padded, width_of, wrapped
from robotgrid.ui.widgets.q_update_panel import FEWEST_DIGITS, LABEL_WIDTH, MOST_DIGITS

BEFORE_ANY_STEP = "Each step's update will appear here, beside the textbook's."
AFTER_THE_END = "There are no more. Press r to run it again, and n to see each one."
MOST_DIGITS_TO_DIFFER = 7


class ProgramUpdatePanel(Panel):
    step: ShownStep | None = None
    world: World | None = None
    is_at_fault = False
    words = ""  # for when there is no step to show

    def show(self, frame: Frame, world: World, is_at_fault: bool) -> None:
        """A difference gets ✗ only if `is_at_fault`. A right program can have its reasons."""
        self.step = frame.last
        self.words = AFTER_THE_END if frame.ending else BEFORE_ANY_STEP
        self.world = world
        self.is_at_fault = is_at_fault
        self.redraw()

    def draw(self, width: int, height: int) -> list[Line]:
        colours = self.colours
        step = self.step
        if step is None:
            return [
                self.heading("Last update", width),
                *wrapped(self.words, width, colours.dim),
            ]
        note = self._entry_name(step.entry) if step.entry else ""
        if step.other_count and note and not step.is_misplaced:
            note += f" and {step.other_count:,} more"

        for digits in range(_digits_wanted(step), FEWEST_DIGITS - 1, -1):
            rows = self._working(step, digits)
            if all(LABEL_WIDTH + width_of(figures) <= width for _, figures in rows):
                break
        lines = [self.heading("Last update", width, note)]
        for label, figures in [("step", self._move(step, width - LABEL_WIDTH)), *rows]:
            lines.append(padded([colours.dim(label)], LABEL_WIDTH, colours.text) + figures)
        return lines

    def _entry_name(self, entry: EntryChange) -> str:
        """With our names for its actions, such as "left", where we have them."""
        if entry.place is None or self.world is None:
            return entry.name
        state, action = entry.place
        if not self.world.has_choices:  # its table has one value for each state
            return f"V({self.world.states[state]})"
        return f"Q({self.world.states[state]}, {self.world.actions[action]})"

    def _move(self, step: ShownStep, room: int) -> Line:
        """Such as "right → 15, pays +1, the end". With too little room, "pays" is left out."""
        colours = self.colours
        action = f"action {step.action_name}"
        if self.world and step.action is not None and self.world.has_choices:
            name = self.world.actions[step.action]
            action = name if name[:1].isalpha() else action
        ending = ""
        if step.terminated:
            ending = ", the end"
        elif step.truncated:
            ending = ", cut off"
        move = [colours.text(action), colours.dim(f" → {step.next_state_name}, ")]
        reward = colours.by_sign(step.reward)(signed(step.reward, 3), bold=True)
        in_full = [*move, colours.dim("pays "), reward, colours.dim(ending)]
        return in_full if width_of(in_full) <= room else [*move, reward, colours.dim(ending)]

    def _working(self, step: ShownStep, digits: int) -> list[tuple[str, Line]]:
        colours = self.colours
        rows: list[tuple[str, Line]] = []
        entry = step.entry
        if entry and step.textbook:
            rows += self._textbook_rows(entry.old, step.textbook, digits)
        else:
            reason = "learns from it later on" if step.learns_later else "cannot be worked out here"
            rows.append(("textbook", [colours.dim(reason)]))

        if entry and entry.old == entry.new and (step.differs or step.others or step.learns_later):
            rows.append(("yours", [colours.gold("no change", bold=True), self._mark(step)]))
        elif entry:
            rows.append(("yours", [*self._change(entry, digits), self._mark(step)]))
        if step.others:
            other = step.others[0]
            figures = [
                colours.text(f"{self._entry_name(other)} "),
                *self._change(other, min(digits, 3)),
            ]
            rows.append((_label_for_other(step), figures))
        elif entry is None:
            rows.append(("yours", [colours.gold("no change", bold=True)]))
        return rows

    def _textbook_rows(
        self, old: float, textbook: TextbookUpdate, digits: int
    ) -> list[tuple[str, Line]]:
        colours = self.colours
        reward = short_number(textbook.reward, digits)
        if textbook.future is None:
            target = [colours.text(reward, bold=True), colours.dim(" (nothing follows)")]
        else:
            total = short_number(textbook.reward + textbook.gamma * textbook.future, digits)
            gamma = short_number(textbook.gamma, MOST_DIGITS)
            future = short_number(textbook.future, digits)
            target = [
                colours.text(f"{reward} + {gamma}×{future}"),
                colours.dim(" = "),
                colours.text(total, bold=True),
            ]
        result = [
            colours.dim(f"{short_number(old, digits)} → "),
            colours.text(short_number(textbook.value, digits), bold=True),
            colours.dim(f" at α {short_number(textbook.alpha, min(digits, 3))}"),
        ]
        return [("target", target), ("textbook", result)]

    def _change(self, entry: EntryChange, digits: int) -> Line:
        return [
            self.colours.dim(f"{short_number(entry.old, digits)} → "),
            self.colours.gold(short_number(entry.new, digits), bold=True),
        ]

    def _mark(self, step: ShownStep) -> Segment:
        colours = self.colours
        if step.textbook is None:
            return colours.text("")
        if not step.differs:  # an update that never ran earns no tick for leaving a 0 at 0
            return colours.good(" ✓" if step.has_code_run else "", bold=True)
        return colours.bad(" ✗", bold=True) if self.is_at_fault else colours.gold(" ≠", bold=True)


def _label_for_other(step: ShownStep) -> str:
    """For the row about an entry that is not known to be the step's own."""
    if step.entry is None:
        return "yours"
    if step.learns_later:
        return "earlier"
    return "instead" if step.is_misplaced else "also"


def _digits_wanted(step: ShownStep) -> int:
    """Enough that two numbers which differ do not look alike."""
    if step.entry and step.textbook and step.differs:
        for digits in range(MOST_DIGITS, MOST_DIGITS_TO_DIFFER + 1):
            if short_number(step.entry.new, digits) != short_number(step.textbook.value, digits):
                return digits
    return MOST_DIGITS


class CodePanel(Panel):
    """One statement of the user's, after its place."""

    code: Quote | None = None
    remark = ""

    def show(self, code: Quote | None, remark: str = "") -> None:
        if (code, remark) != (self.code, self.remark):
            self.code = code
            self.remark = remark
            self.redraw()

    def draw(self, width: int, height: int) -> list[Line]:
        colours = self.colours
        if self.code is None:
            return [[colours.dim(self.remark)]]
        label = [colours.robot(printable(self.code.place), bold=True), colours.text("  ")]
        if self.remark:
            label.append(colours.gold(f"{self.remark}  ", bold=True))
        indent = width_of(label)
        pen = colours.dim if self.remark else colours.text
        texts = [line[0].text for line in wrapped(printable(self.code.text), width - indent, pen)]
        if len(texts) > height:
            texts[height - 1 :] = [clipped(" ".join(texts[height - 1 :]), width - indent)]
        starts = [label] + [[pen(" " * indent)]] * (height - 1)
        return [[*start, pen(text)] for start, text in zip(starts, texts or [""], strict=False)]
