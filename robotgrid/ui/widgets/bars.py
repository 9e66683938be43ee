"""The strips across a screen: status, verdict and clickable controls."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

from rich.cells import cell_len
from textual import events

from robotgrid.ui.palette import Pen
from robotgrid.ui.widgets.panel import Line, Panel, clipped, spread, width_of, wrapped

if TYPE_CHECKING:
    from robotgrid.analysis.verdict import Verdict


class StatusBar(Panel):
    ON_CARD = False
    title = mode = ""
    facts: Sequence[tuple[str, str]] = ()

    def show(self, title: str, mode: str = "", facts: Sequence[tuple[str, str]] = ()) -> None:
        """Facts are label and value, the most needed first."""
        self.title, self.mode, self.facts = title, mode, facts
        self.redraw()

    def draw(self, width: int, height: int) -> list[Line]:
        colours = self.colours
        brand = [colours.robot("◉ robotgrid  " if width > 90 else "◉ ", True)]
        mode = [colours.text(" "), colours.gold.chip(self.mode)] if self.mode else []
        room, right = width - width_of(brand + mode) - 1, Line()
        for label, value in self.facts:
            fact = [colours.dim(f"  {label} "), colours.text(value)]
            if width_of(fact + right) <= room - min(16, cell_len(self.title)):
                right = fact + right
        title = colours.text(clipped(self.title, room - width_of(right)).rstrip(), True)
        return [spread([*brand, title, *mode], right, width, colours.text)]


class Ruling(NamedTuple):
    """A judgment, ready to show."""

    subject: str
    passes: bool | None  # None: not yet
    headline: str
    details: str

    @classmethod
    def of(cls, verdict: "Verdict | None") -> "Ruling | None":
        if verdict is None:
            return None
        passes = True if verdict.is_learned else False if verdict.fails else None
        return cls("greedy policy", passes, verdict.headline, " · ".join(verdict.details))


class VerdictBar(Panel):
    ON_CARD = False
    ruling: Ruling | None = None
    note = ""

    def show(self, ruling: Ruling | None, note: str = "") -> None:
        if (ruling, note) != (self.ruling, self.note):
            self.ruling, self.note = ruling, note
            self.redraw()

    def draw(self, width: int, height: int) -> list[Line]:
        colours, ruling = self.colours, self.ruling
        if ruling is None:
            head = [colours.dim.chip("…"), colours.dim(" working out the answer key")]
            return [*[[]] * (height > 2 and width > 60), head]
        label = ruling.subject if width > 60 else ruling.subject.split()[0]
        marks = {True: (colours.good, "✓"), False: (colours.bad, "✗"), None: (colours.gold, "~")}
        pen, mark = marks[ruling.passes]
        head = [pen.chip(f"{mark} {label}"), pen(f" {ruling.headline}", True)]
        details = self.note or ruling.details
        if height > 2 and width_of(head) + len(details) + 3 < width:
            return [[], spread(head, [colours.dim(details)], width, pen)]
        if width_of(head) > width:
            return wrapped(f"{mark} {label}: {ruling.headline}", width, pen, bold=True)
        return [head, *wrapped(details, width, colours.dim)]


class Control(NamedTuple):
    key: str
    label: str
    action: str
    is_on: bool = False


class ControlBar(Panel):
    """Each control shows its key, and does the same when clicked."""

    ON_CARD = False
    controls: Sequence[Control] = ()
    _edges: Sequence[int] = ()

    def show(self, controls: Sequence[Control]) -> None:
        if controls != self.controls:
            self.controls = controls
            self.redraw()

    def draw(self, width: int, height: int) -> list[Line]:
        colours, line, edges = self.colours, Line(), []
        texts = [" ".join(filter(None, control[:2])) for control in self.controls]
        pad = " " * (sum(map(cell_len, texts)) + 3 * len(texts) <= width + 1)
        key, label = Pen(colours.robot.ink, colours.floor), Pen(colours.text.ink, colours.floor)
        for control, text in zip(self.controls, texts, strict=True):
            if control.is_on:
                line.append(colours.gold.chip(text)._replace(text=pad + text + pad))
            else:
                line += [key(pad + control.key, True), label(text.removeprefix(control.key) + pad)]
            line.append(colours.text(" "))
            edges.append(width_of(line))
        self._edges = edges
        return [line]

    async def on_click(self, event: events.Click) -> None:
        for control, edge in zip(self.controls, self._edges, strict=False):
            if event.x - self.MARGIN < edge:
                await self.app.run_action(control.action, self.screen)
                return
