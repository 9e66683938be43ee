"""`?`: every symbol, and every key of the screen underneath."""

from collections.abc import Sequence

from rich.segment import Segment
from textual.app import ComposeResult
from textual.binding import Binding
from textual.containers import VerticalScroll
from textual.geometry import Size

from robotgrid.ui.palette import style
from robotgrid.ui.screens.dialogs import Dialog
from robotgrid.ui.widgets import grid_painter as art
from robotgrid.ui.widgets.panel import Line, Panel, padded, wrapped

SYMBOLS = {
    "On the grid": [
        ("(o_o) ◉", "robot", "the robot; (x_x) crashed, (^_^) home, (>_<) fell, (>_o) bumped"),
        (f"{art.TRAIL}  S", "robot", "its trail; a start"),
        (f"{art.GOAL}  {art.LIGHTNING}", "gold", "the goal; lightning, which pays once an episode"),
        (f"{art.MINE}  {art.CLIFF}", "bad", "a mine ends the episode; a cliff sends you back"),
        (
            f"{art.WALL}  {art.PORTAL}  ⇑2",
            "violet",
            "a wall; a portal; wind, and how far it pushes",
        ),
        ("→  ►", "gold", "the best action so far; the same, on the greedy route"),
        (f"{art.TIE}  {art.UNTRIED}", "dim", "several actions tie; nothing tried yet"),
        ("70.6", "text", "a cell's best Q-value, or all four where there is room"),
        (
            f"{art.WRONG}  {art.LOOP}",
            "text",
            "the answer key calls this arrow wrong; a diagnosed loop",
        ),
        (f"[ ]  {art.GHOST}  ░", "text", "selected (arrows or a click); the ghost; fog"),
    ],
    "In the table and the panels": [
        ("heat", "text", "red is avoid and green is good, measured against the other values"),
        ("changed", "gold", "the entry just updated; • marks each row's best"),
        ("Q(s, a)", "text", "the reward to expect, in all, after action a in state s"),
        ("α  γ  ε", "violet", "learning rate; discount per step; chance of exploring"),
        ("TD error", "text", "the surprise: this step's target, less the old estimate"),
        (
            "greedy",
            "good",
            "the table's best actions, with no exploring: ✓ learned, ✗ fails, ~ not yet",
        ),
        ("value", "text", "the discounted total from the start; score is the plain total"),
        ("▲ ▼ ─  ┊■", "text", "in a market: buy, sell, hold; an episode's end"),
    ],
}


class HelpText(Panel):
    def __init__(self, keys: Sequence[tuple[str, Binding]]) -> None:
        super().__init__()
        self.keys = keys

    def _sample(self, text: str, pen: str) -> Line:
        colours = self.colours
        if text == "heat":
            return [Segment(" ", style(colours.paper, colours.heat[s])) for s in range(-8, 9, 2)]
        return [
            colours.gold.chip("-0.1") if text == "changed" else getattr(colours, pen)(text, True)
        ]

    def _item(self, sample: Line, meaning: str, width: int) -> list[Line]:
        pen = self.colours.text
        lines = wrapped(meaning, width - 11, pen)
        return [padded([] if row else sample, 11, pen) + line for row, line in enumerate(lines)]

    def draw(self, width: int, height: int) -> list[Line]:
        lines: list[Line] = []
        for title, symbols in SYMBOLS.items():
            lines.append(
                self.heading(title, width, "" if lines else "↓ more, and keys · esc closes")
            )
            for text, pen, meaning in symbols:
                lines += self._item(self._sample(text, pen), meaning, width)
            lines.append([])
        lines.append(self.heading("Keys", width))
        for name, binding in self.keys:
            title, tip = binding.description.rstrip("?"), binding.tooltip
            meaning = f"{title}: {tip[0].lower()}{tip[1:]}"
            lines += self._item([self.colours.robot(name, True)], meaning, width)
        return lines

    def get_content_height(self, container: Size, viewport: Size, width: int) -> int:
        return len(self.draw(width - 2 * self.MARGIN, 0))


class HelpScreen(Dialog):
    BINDINGS = [Binding("question_mark", "close", show=False), Binding("q", "app.quit", show=False)]

    def __init__(self, keys: Sequence[tuple[str, Binding]]) -> None:
        super().__init__()
        self.keys = keys

    def compose(self) -> ComposeResult:
        with VerticalScroll():
            yield HelpText(self.keys)
