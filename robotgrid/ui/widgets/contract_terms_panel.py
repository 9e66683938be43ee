"""The panel under the rooms: the order, the fixed prices, and what the player can choose.

That is a dial for each clause of a contract, or the objects to plant in a loophole.
"""

from collections.abc import Sequence

from rich.cells import cell_len
from textual import events
from textual.geometry import Size
from textual.message import Message

from robotgrid.formatting import signed
from robotgrid.game.contracts.contract import DIAL, Contract, Prices
from robotgrid.game.contracts.loophole_puzzle import Loophole
from robotgrid.levels.events import EVENTS
from robotgrid.levels.tile_kinds import TileKind
from robotgrid.ui.colour_palette import Pen
from robotgrid.ui.widgets.panel import (
    Line,
    Panel,
    Pressed,
    clipped,
    left_and_right,
    padded,
    width_of,
    wrapped,
)
from robotgrid.ui.widgets.pixels_as_text import ICON_SIZE, icon

LABEL_WIDTH = 11  # of "The order" and the like, down the left
NOTCH_WIDTH = 5
NARROWEST_CLAUSE = 24
ROOMY_HEIGHT = 34  # a screen this tall has room for blank lines and icons


def clause_in_words(clause: str, price: int) -> str:
    """Such as "Fined 5 when it breaks a vase." """
    when = EVENTS[clause].when
    if price == 0:
        return f"No pay when {when}."
    return f"{'Paid' if price > 0 else 'Fined'} {abs(price)} when {when}."


def tile_in_words(kind: TileKind) -> str:
    """The game says "trip" for an episode, as its players may not know that word."""
    return (
        kind.spec.help.replace("an episode", "a trip").replace("episode", "trip").capitalize() + "."
    )


def _listed(items: Sequence[str], width: int) -> list[str]:
    """Lines of items with dots between them. No item is broken."""
    lines = [items[0]]
    for item in items[1:]:
        if len(f"{lines[-1]} · {item}") <= width:
            lines[-1] += f" · {item}"
        else:
            lines.append(item)
    return lines


class TermsPanel(Panel):
    """As tall as it needs to be. A subclass draws the choices, which come last."""

    ON_CARD = False
    contract: Contract | None = None
    is_brief = False  # only the choices are shown
    _first_choice_line = 0

    def _choice_lines(self, width: int) -> list[Line]:
        raise NotImplementedError

    def _show_terms(self, contract: Contract, is_brief: bool) -> None:
        may_change_height = (contract, is_brief) != (self.contract, self.is_brief)
        self.contract = contract
        self.is_brief = is_brief
        self.redraw()
        if may_change_height:
            self.refresh(layout=True)

    @property
    def _is_roomy(self) -> bool:
        return self.app.size.height >= ROOMY_HEIGHT

    def get_content_height(self, container: Size, viewport: Size, width: int) -> int:
        return len(self.draw(width - 2 * self.MARGIN, viewport.height))

    def draw(self, width: int, height: int) -> list[Line]:
        contract = self.contract
        if contract is None:
            return []
        lines: list[Line] = []
        if not self.is_brief:
            prices = [f"{EVENTS[name].deed} {signed(pay)}" for name, pay in contract.fixed.items()]
            colours = self.colours
            order = wrapped(contract.order_in_words, width - LABEL_WIDTH, colours.text, bold=True)
            lines += self._labelled("The order", order)
            listed = _listed(prices, width - LABEL_WIDTH)
            fixed_pay = self._labelled("Fixed pay", [[colours.text(one)] for one in listed])
            if self._is_roomy:
                lines += [*fixed_pay, []]
            elif sum(map(width_of, lines + fixed_pay)) + 2 <= width:  # they can share a line
                lines[-1] = left_and_right(lines[-1], fixed_pay[0], width, self.colours.text)
            else:
                lines += fixed_pay
        self._first_choice_line = len(lines)
        return lines + self._choice_lines(width)

    def _labelled(self, label: str, lines: list[Line]) -> list[Line]:
        colours = self.colours
        labels = [label] + [""] * (len(lines) - 1)
        return [
            [colours.robot(one.ljust(LABEL_WIDTH), bold=True), *line]
            for one, line in zip(labels, lines, strict=True)
        ]


class PricesClicked(Message):
    """These dials were set by a click. The first of them is the one to turn next."""

    def __init__(self, prices: Prices) -> None:
        super().__init__()
        self.prices = prices


class DialsPanel(TermsPanel):
    def show(self, contract: Contract, prices: Prices, turning: str, is_brief: bool) -> None:
        """`turning` is the clause whose dial the arrow keys turn."""
        self.prices = prices
        self.turning = turning
        self._show_terms(contract, is_brief)

    def _clause_width(self, width: int) -> int:
        longest = max(len(EVENTS[clause].deed) for clause in self.prices)
        wanted = max(NARROWEST_CLAUSE, longest + 4)
        return max(1, min(wanted, width - NOTCH_WIDTH * len(DIAL)))

    def _choice_lines(self, width: int) -> list[Line]:
        return [self._dial_line(clause, width) for clause in self.prices]

    def _dial_line(self, clause: str, width: int) -> Line:
        """The clause, its dial, and what that means in words if there is room."""
        colours = self.colours
        is_turning = clause == self.turning
        name = ("► " if is_turning else "  ") + EVENTS[clause].deed.capitalize()
        name_pen = colours.gold if is_turning else colours.text
        line = [name_pen(clipped(name, self._clause_width(width)), bold=is_turning)]
        for price in DIAL:
            text = signed(price).center(NOTCH_WIDTH - 2)
            if price == self.prices[clause]:
                chip = colours.by_sign(price).chip(text)
                line.append(chip._replace(text=f"[{text}]"))
            else:
                line.append(Pen(colours.dim.ink, colours.floor)(f" {text} "))
        words = {one: "  " + clause_in_words(one, price) for one, price in self.prices.items()}
        if max(map(len, words.values())) <= width - width_of(line):
            line.append(colours.dim(words[clause]))
        return line

    def on_click(self, event: events.Click) -> None:
        """A click on a number sets the dial, and one beside it only picks the clause."""
        index = event.y - self._first_choice_line
        if self.contract is None or not 0 <= index < len(self.prices):
            return
        clause = list(self.prices)[index]
        notch = (event.x - self.MARGIN - self._clause_width(self.inner_width)) // NOTCH_WIDTH
        price = DIAL[notch] if 0 <= notch < len(DIAL) else self.prices[clause]
        self.post_message(PricesClicked({clause: price}))


class ObjectsPanel(TermsPanel):
    """A click on an object presses its digit."""

    _right_edges: Sequence[int] = ()

    def show(self, loophole: Loophole, held: TileKind, is_brief: bool) -> None:
        self.objects = loophole.objects
        self.held = held
        self._show_terms(loophole.contract, is_brief and not self._is_roomy)

    def _choice_lines(self, width: int) -> list[Line]:
        """The objects in a row, with their pictures if there is room, and what the held one is."""
        colours = self.colours
        art = colours.art if self._is_roomy else None
        lines: list[Line] = [[colours.robot("Plant one".ljust(LABEL_WIDTH), bold=True)]]
        if art:
            lines += [[colours.text(" " * LABEL_WIDTH)] for _ in range(ICON_SIZE // 2)]
        self._right_edges = []
        for number, kind in enumerate(self.objects, 1):
            name = f"{number} {kind.spec.glyph} {kind.written}"
            button = Pen(colours.text.ink, colours.floor)(f" {name} ")
            if kind is self.held:
                button = colours.gold.chip(name)
            block = [[button], *(icon(kind.spec, art) if art else [])]
            block_width = max(cell_len(button.text), ICON_SIZE) + 2
            for line, part in zip(lines, block, strict=True):
                line += padded(part, block_width, colours.text)
            self._right_edges = [*self._right_edges, width_of(lines[0])]
        about = tile_in_words(self.held)
        return [*lines, [colours.dim(" " * LABEL_WIDTH + clipped(about, width - LABEL_WIDTH))]]

    def on_click(self, event: events.Click) -> None:
        x = event.x - self.MARGIN
        if event.y >= self._first_choice_line and x >= LABEL_WIDTH:
            for number, right_edge in enumerate(self._right_edges, 1):
                if x < right_edge:
                    self.post_message(Pressed(str(number)))
                    return
