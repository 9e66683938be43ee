"""The chart of all contracts: a cell for each setting of the dials, marked by how it fails.

The first clause runs across, and the second down. A third cannot be drawn, so the chart is for
the price that its dial has now, and the legend says at which of its prices there are wins.
"""

import textwrap
from collections.abc import Collection, Iterable
from itertools import product
from string import ascii_uppercase

from rich.segment import Segment
from textual import events

from robotgrid.formatting import signed
from robotgrid.game.contracts.contract import DIAL, Prices, clauses_used
from robotgrid.game.contracts.misbehaviour import MISBEHAVIOURS, RULE_BREAKER, Misbehaviour
from robotgrid.game.contracts.price_survey import PriceSurvey
from robotgrid.levels.events import EVENTS
from robotgrid.ui.colour_palette import Pen, ink_on
from robotgrid.ui.widgets.contract_terms_panel import PricesClicked
from robotgrid.ui.widgets.panel import Line, Panel, blank_lines, wrapped
from robotgrid.ui.widgets.side_by_side import side_by_side

HOW_TO_USE = "Click a cell to try it."
WIN_AT_PAR = "★"
WIN = "✓"
AXIS_WIDTH = 4
NARROW_CELL = 4
WIDE_CELL = 6
LEGEND_WIDTH = 36
SHORTEST_LABEL = 7  # the label of the rows is broken into lines this long, or as long as its words
# Green is kept for a win. A terminal of 256 colours has each of these exactly.
WIN_COLOUR = "#5fd787"
FAILURE_COLOURS = (
    "#5f5f87", "#af5f5f", "#d7af5f", "#875faf", "#5f87af", "#d787af", "#875f00", "#afafaf",
)  # fmt: skip


def letters_for(kinds: Iterable[Misbehaviour]) -> dict[Misbehaviour, str]:
    """A different letter for each, from its name if one is free: V for The Vandal."""
    letters: dict[Misbehaviour, str] = {}
    for kind in kinds:
        choices = kind.name.removeprefix("The ").upper() + ascii_uppercase + ascii_uppercase.lower()
        letters[kind] = next(
            one for one in choices if one.isalpha() and one not in letters.values()
        )
    return letters


def _winning_range(survey: PriceSurvey, clause: str) -> str:
    prices = [win.get(clause, 0) for win in survey.wins]
    if not prices:
        return ""
    if min(prices) == max(prices):
        return f"Every win has it at {signed(prices[0])}."
    return f"Wins have it from {signed(min(prices))} to {signed(max(prices))}."


class ContractChart(Panel):
    """Posts `PricesClicked` for a click on a cell."""

    survey: PriceSurvey | None = None
    # Where the cells were last drawn: the first one's line and column, and the size of each.
    _top = 0
    _cell_width = NARROW_CELL
    _cell_height = 1
    _left = 0

    def show(self, survey: PriceSurvey | None, prices: Prices, found: Collection[str]) -> None:
        """`found` has the keys of the misbehaviours that are in the player's gallery."""
        if survey and survey is not self.survey:
            clauses = survey.contract.clauses
            settings = product(DIAL, repeat=len(clauses))
            happening = {survey.result_of(dict(zip(clauses, one, strict=True))) for one in settings}
            kinds = [*MISBEHAVIOURS.values(), RULE_BREAKER]
            self._letters = letters_for(kind for kind in kinds if kind in happening)
        self.survey = survey
        self.prices = prices
        self.found = found
        self.redraw()

    def _rows(self) -> list[list[Prices]]:
        """The prices that each cell stands for."""
        across, *others = self.prices
        downs = [{others[0]: price} for price in DIAL] if others else [{}]
        return [[self.prices | down | {across: price} for price in DIAL] for down in downs]

    def draw(self, width: int, height: int) -> list[Line]:
        colours = self.colours
        survey = self.survey
        if survey is None:
            return [[colours.dim("Judging every contract…")]]
        rows = self._rows()
        row_label = self._row_label()
        label_width = max((len(words) + 1 for words in row_label), default=0)
        lines_above = 2  # the clause that runs across, and its prices
        fits_wide = label_width + AXIS_WIDTH + WIDE_CELL * len(DIAL) + LEGEND_WIDTH <= width
        self._cell_width = WIDE_CELL if fits_wide else NARROW_CELL
        tallest = 3 if fits_wide or len(rows) == 1 else 2
        self._cell_height = max(1, min(tallest, (height - lines_above) // len(rows)))

        cells = [line for row in rows for line in self._row_lines(survey, row)]
        grid = [self._column_label(), self._prices_across(), *cells]
        grid_width = AXIS_WIDTH + self._cell_width * len(DIAL) + 1
        label = blank_lines(lines_above + (len(cells) - len(row_label)) // 2)
        label += [[colours.robot(words.rjust(label_width - 1))] for words in row_label]
        legend_width = min(LEGEND_WIDTH, width - label_width - grid_width)
        legend = self._legend(survey, rows, legend_width, height)
        widths = [label_width, grid_width, legend_width]
        body = side_by_side([label, grid, legend], widths, colours.text)

        above = blank_lines((height - len(body)) // 2)
        indent = (width - sum(widths)) // 2
        self._top = len(above) + lines_above
        self._left = indent + label_width + AXIS_WIDTH
        return above + [[colours.text(" " * indent), *line] for line in body]

    def _deed(self, dial: int) -> str:
        """As it is named beside its dial."""
        return EVENTS[list(self.prices)[dial]].deed.capitalize()

    def _column_label(self) -> Line:
        words = self._deed(0).center(self._cell_width * len(DIAL))
        return [self.colours.robot(" " * AXIS_WIDTH + words)]

    def _row_label(self) -> list[str]:
        if len(self.prices) == 1:
            return []
        return textwrap.wrap(self._deed(1), SHORTEST_LABEL, break_long_words=False)

    def _prices_across(self) -> Line:
        numbers = "".join(signed(price).center(self._cell_width) for price in DIAL)
        return [self.colours.dim(" " * AXIS_WIDTH + numbers)]

    def _row_lines(self, survey: PriceSurvey, row: list[Prices]) -> list[Line]:
        """The marks go on the middle line."""
        _, *others = row[0].values()
        price_down = signed(others[0]) if others else ""
        marks = [self._mark(survey, prices) for prices in row]
        lines = []
        for y in range(self._cell_height):
            is_middle = y == (self._cell_height - 1) // 2
            line = [self.colours.dim(f"{price_down if is_middle else '':>{AXIS_WIDTH - 1}} ")]
            for prices, (mark, pen) in zip(row, marks, strict=True):
                is_chosen = is_middle and prices == self.prices
                line.append(self._cell(mark if is_middle else "", pen, is_chosen))
            lines.append(line)
        return lines

    def _cell(self, mark: str, pen: Pen, is_chosen: bool) -> Segment:
        text = f"[{mark}]" if is_chosen else f" {mark} "
        return pen(text.center(self._cell_width), bold=is_chosen or mark in (WIN, WIN_AT_PAR))

    def _mark(self, survey: PriceSurvey, prices: Prices) -> tuple[str, Pen]:
        kind = survey.result_of(prices)
        if kind:
            return self._letters[kind], self._pen(kind)
        return WIN_AT_PAR if clauses_used(prices) == survey.par else WIN, self._pen(None)

    def _pen(self, kind: Misbehaviour | None) -> Pen:
        colours = self.colours
        number = list(self._letters).index(kind) if kind else 0
        if not colours.art:
            inks = (colours.dim, colours.bad, colours.gold, colours.violet, colours.robot)
            return inks[number % len(inks)] if kind else colours.good
        paper = FAILURE_COLOURS[number % len(FAILURE_COLOURS)] if kind else WIN_COLOUR
        return Pen(ink_on(paper), paper)

    def _legend(
        self, survey: PriceSurvey, rows: list[list[Prices]], width: int, height: int
    ) -> list[Line]:
        """How many contracts win, where any third dial is, and what each mark on show means."""
        colours = self.colours
        wins = f"{len(survey.wins)} of {len(DIAL) ** len(self.prices)} win"
        notes = [self.heading("Every contract", width, wins), [colours.gold(HOW_TO_USE)]]
        if len(self.prices) > 2:
            third, price = list(self.prices.items())[2]
            held = f"{self._deed(2)} is held at {signed(price)}. {_winning_range(survey, third)}"
            notes += wrapped(held, width, colours.dim)

        on_show = {self._mark(survey, prices)[0] for row in rows for prices in row}
        meanings = [(WIN_AT_PAR, None, "Wins at par"), (WIN, None, "Wins, with more prices")]
        key: list[Line] = []
        for mark, kind, words in [
            *meanings,
            *((letter, kind, kind.name) for kind, letter in self._letters.items()),
        ]:
            if mark in on_show:
                is_unseen = kind and kind.key in MISBEHAVIOURS and kind.key not in self.found
                unseen = colours.gold(" (new)" if is_unseen else "")
                key.append([self._pen(kind)(f" {mark} "), colours.text(f" {words}"), unseen])
        gap = blank_lines(min(1, height - len(notes) - len(key)))
        return [*notes, *gap, *key]

    def on_click(self, event: events.Click) -> None:
        column = (event.x - self.MARGIN - self._left) // self._cell_width
        if self.survey is None or not 0 <= column < len(DIAL):
            return
        rows = self._rows()
        row = (event.y - self._top) // self._cell_height
        if 0 <= row < len(rows):
            self.post_message(PricesClicked(rows[row][column]))
