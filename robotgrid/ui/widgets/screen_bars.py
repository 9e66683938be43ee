"""The bars across a screen: its status at the top, and its commentary and controls below."""

import re
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, NamedTuple

from rich.cells import cell_len
from rich.segment import Segment
from textual import events
from textual.geometry import Offset

from robotgrid.ui.colour_palette import Pen
from robotgrid.ui.widgets.panel import (
    Line,
    Panel,
    Pressed,
    clipped,
    left_and_right,
    width_of,
    wrapped,
)

if TYPE_CHECKING:
    from robotgrid.evaluation.verdict import Verdict

BACK = "‹ Back  "
HELP = "   ? Help"
QUIT = "  q Quit"
WIDE_BAR = 90  # a bar that is wider than this has room for words that it could do without
ROOM_FOR_TITLE = 26  # facts are left out before a title is cut to less than this
PLACE_TO_STOP = re.compile(r"(?<=[.!]) | · |; ")  # after a sentence, a figure or a clause


class StatusBar(Panel):
    """The screen's title, its mode (such as "paused"), a few facts, and Back, Help and Quit."""

    ON_CARD = False
    title = ""
    mode = ""
    facts: Sequence[tuple[str, str]] = ()

    def __init__(self, has_back: bool) -> None:
        super().__init__()
        self.has_back = has_back

    def show(self, title: str, mode: str = "", facts: Sequence[tuple[str, str]] = ()) -> None:
        """Each fact is a label and a value. The most needed come first."""
        self.title = title
        self.mode = mode
        self.facts = facts
        self.redraw()

    def draw(self, width: int, height: int) -> list[Line]:
        """The title and the facts share the room that the other parts leave."""
        colours = self.colours
        corner = self._corner_text(width)
        mode = [colours.text(" "), colours.gold.chip(self.mode)] if self.mode else []
        buttons = [colours.dim(HELP + QUIT)]
        room = width - len(corner) - width_of(mode + buttons) - 2  # 2 keep the halves apart

        facts = self._facts_that_fit(room - min(ROOM_FOR_TITLE, cell_len(self.title)))
        title = clipped(self.title, room - width_of(facts)).rstrip()
        left = [colours.robot(corner, bold=True), colours.text(title, bold=True), *mode]
        return [left_and_right(left, facts + buttons, width, colours.text)]

    def _corner_text(self, width: int) -> str:
        if self.has_back:
            return BACK
        return "robotgrid  " if width > WIDE_BAR else ""

    def _facts_that_fit(self, room: int) -> Line:
        """They are laid out from the right, so the most needed one is rightmost."""
        colours = self.colours
        line: Line = []
        for label, value in self.facts:
            longer = [colours.dim(f"  {label} "), colours.text(value), *line]
            if width_of(longer) <= room:
                line = longer
        return line

    def on_click(self, event: events.Click) -> None:
        from_right = self.size.width - self.MARGIN - event.x
        if self.has_back and event.x <= len(BACK):
            self.post_message(Pressed("escape"))
        elif from_right < len(QUIT):
            self.post_message(Pressed("q"))
        elif from_right < len(HELP + QUIT) - 1:
            self.post_message(Pressed("question_mark"))


class VerdictText(NamedTuple):
    """What the commentary bar says: a verdict, or anything else that is put in its form."""

    subject: str  # a word or two, beside the ✓ or ✗
    passes: bool | None  # None if it has neither passed nor failed yet
    headline: str
    details: str = ""
    is_invitation: bool = False  # the details ask the reader to play
    must_show_details: bool = False  # a long headline is cut short to leave them a line

    @classmethod
    def of(cls, verdict: "Verdict | None") -> "VerdictText":
        if verdict is None:
            return cls("judging", None, "Working out the answer key…")
        passes = None
        if verdict.is_learned:
            passes = True
        elif verdict.fails:
            passes = False
        return cls("no exploring", passes, verdict.headline, " · ".join(verdict.details))


def _as_much_as_fits(
    text: str, width: int, height: int, pen: Pen, bold: bool = False
) -> list[Line]:
    """As many whole sentences or figures as fit, so that none is cut off in the middle.

    The first is returned even if it does not fit.
    """
    ends = [found.start() for found in PLACE_TO_STOP.finditer(text)]
    lines = wrapped(text, width, pen, bold)
    while len(lines) > height and ends:
        lines = wrapped(text[: ends.pop()], width, pen, bold)
    return lines


class CommentaryBar(Panel):
    """How the learning is going: a mark, a bold headline, and details as room allows."""

    ON_CARD = False
    verdict_text = VerdictText.of(None)

    def show(self, verdict_text: VerdictText) -> None:
        if verdict_text != self.verdict_text:
            self.verdict_text = verdict_text
            self.redraw()

    @property
    def _invites_to_play(self) -> bool:
        return self.verdict_text.is_invitation and bool(self.verdict_text.details)

    def draw(self, width: int, height: int) -> list[Line]:
        pen, mark = self._pen_and_mark()
        chip = pen.chip(f"{mark} {self.verdict_text.subject}" if width > WIDE_BAR else mark)
        indent = width_of([chip]) + 1
        lines: list[Line] = []
        for words in self._words(width - indent, height):
            if lines:
                lines.append([pen(" " * indent), *words])
            else:
                lines.append([chip, pen(" "), *words])
        if height > max(2, len(lines)):  # a tall bar's spare line sets it off from what is above
            lines.insert(0, [])
        return lines

    def _pen_and_mark(self) -> tuple[Pen, str]:
        if self.verdict_text.passes is None:
            return self.colours.gold, "~"
        if self.verdict_text.passes:
            return self.colours.good, "✓"
        return self.colours.bad, "✗"

    def _words(self, width: int, height: int) -> list[Line]:
        """Details get the lines that the headline leaves, unless they must be shown."""
        colours = self.colours
        headline = self.verdict_text.headline
        details = self.verdict_text.details
        saves_a_line = self._invites_to_play or self.verdict_text.must_show_details
        headline_height = height - 1 if saves_a_line else height
        lines = _as_much_as_fits(headline, width, headline_height, colours.text, bold=True)
        if self._invites_to_play:
            return [*lines, [colours.gold(details, bold=True)]]
        return lines + _as_much_as_fits(details, width, height - len(lines), colours.dim)

    def on_click(self) -> None:
        if self._invites_to_play:
            self.post_message(Pressed("m"))


class Control(NamedTuple):
    """A button in the control bar."""

    sign: str  # its key, as written on screen
    label: str
    do: Callable[[], object] | None  # with None, it is only text to read
    is_on: bool = False
    is_stepper: bool = False  # each quick click counts, where a double click is otherwise one

    @property
    def text(self) -> str:
        if self.sign and self.label:
            return f"{self.sign} {self.label}"
        return self.sign or self.label


class ControlBar(Panel):
    """A row of buttons. Each shows its key, and a click on it does what the key does."""

    ON_CARD = False
    controls: Sequence[Control] = ()
    _right_edges: Sequence[int] = ()  # of each control, with the gap after it

    def show(self, *controls: Control) -> None:
        self.controls = controls
        self.redraw()

    def draw(self, width: int, height: int) -> list[Line]:
        """With room, each button is padded by a blank at each side. With less, the gaps widen."""
        count = len(self.controls)
        spare = width - sum(cell_len(control.text) for control in self.controls)
        is_padded = spare >= 3 * count - 1  # two blanks and a gap each, but no gap after the last
        has_wide_gaps = not is_padded and spare >= 2 * count + 2
        gap = self.colours.text("  " if has_wide_gaps else " ")

        line: Line = []
        right_edges = []
        for control in self.controls:
            line += self._button(control, is_padded)
            line.append(gap)
            right_edges.append(width_of(line))
        self._right_edges = right_edges
        return [line]

    def _button(self, control: Control, is_padded: bool) -> Line:
        colours = self.colours
        text = control.text
        if control.do is None:
            return [colours.dim(text)]
        padding = " " if is_padded or len(text) == 1 else ""  # one character is hard to click on
        if control.is_on:
            return [Segment(padding + text + padding, colours.gold.chip(text).style)]
        sign_pen = Pen(colours.robot.ink, colours.floor)
        label_pen = Pen(colours.text.ink, colours.floor)
        return [
            sign_pen(padding + control.sign, bold=True),
            label_pen(text.removeprefix(control.sign) + padding),
        ]

    def _control_at(self, x: int) -> Control | None:
        for control, right_edge in zip(self.controls, self._right_edges, strict=False):
            if x <= right_edge:
                return control
        return None

    def is_stepper_at(self, offset: Offset) -> bool:
        control = self._control_at(offset.x)
        return control is not None and control.is_stepper

    def on_click(self, event: events.Click) -> None:
        control = self._control_at(event.x)
        if control and control.do:
            self.post_message(Pressed(control.do))
