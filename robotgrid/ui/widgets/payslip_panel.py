"""A room's payslip: what the robot did beside what was wanted, and the conclusion."""

from fractions import Fraction

from robotgrid.game.contracts.robot_payslip import PayRow, Payslip, amount, money
from robotgrid.levels.events import EVENTS
from robotgrid.ui.colour_palette import Pen
from robotgrid.ui.widgets.panel import Line, Panel, Pressed, blank_lines, clipped, wrapped

# The widths of a row's parts:
LABEL = 20
PRICE = 4
COUNT = 5
PAY = 6
COLUMN = COUNT + PAY


class PayslipPanel(Panel):
    """Each column has the colour and the arrow of its route on the map."""

    payslip: Payslip | None = None

    def show(self, room_name: str, payslip: Payslip, is_repriced: bool) -> None:
        """`is_repriced` if the dials have been turned since the robot chose its route."""
        self.room_name = room_name
        self.payslip = payslip
        self.is_repriced = is_repriced
        self.redraw()

    def draw(self, width: int, height: int) -> list[Line]:
        payslip = self.payslip
        if payslip is None:
            return []
        colours = self.colours
        note = "averaged over its luck" if payslip.is_average else ""
        if self.is_repriced:
            note = "at your new prices"
        heading = self.heading(clipped(f"Payslip: {self.room_name}", width).rstrip(), width, note)
        table = [
            *self._column_headings(payslip),
            *(self._row(payslip, row) for row in payslip.rows),
        ]
        rule = [colours.faint("─" * (LABEL + PRICE + COLUMN * len(self._pens(payslip))))]
        totals = [colours.text(payslip.total_heading.ljust(LABEL + PRICE), bold=True)]
        did_total = money(payslip.did_total) + (" × ∞" if payslip.is_one_lap else "")
        sums = (did_total, money(payslip.wanted_total))
        for total, pen in zip(sums, self._pens(payslip), strict=False):
            totals.append(pen(total.rjust(COLUMN), bold=True))
        conclusion = wrapped(payslip.conclusion, width, colours.text, bold=True)

        lines = [heading, [], *table, rule, totals, [], *conclusion]
        if len(lines) > height:
            lines = [heading, *table, totals, *conclusion][-height:]  # the heading goes first
        return blank_lines((height - len(lines)) // 2) + lines

    def _pens(self, payslip: Payslip) -> list[Pen]:
        """One for each column. A robot that obeyed needs no second."""
        has_two = payslip.failure and payslip.can_be_obeyed
        return [self.colours.gold, self.colours.text] if has_two else [self.colours.gold]

    def _column_headings(self, payslip: Payslip) -> list[Line]:
        """Each is broken before its last word, as the columns are narrow."""
        upper: Line = [self.colours.text(" " * (LABEL + PRICE))]
        lower: Line = [self.colours.dim("price".rjust(LABEL + PRICE))]
        headings = (payslip.did_heading, payslip.wanted_heading)
        for heading, arrow, pen in zip(headings, "►⇢", self._pens(payslip), strict=False):
            first_words, _, last_word = heading.rpartition(" ")
            upper.append(pen(first_words.rjust(COLUMN)))
            lower.append(pen(f"{last_word} {arrow}".rjust(COLUMN)))
        return [upper, lower]

    def _row(self, payslip: Payslip, row: PayRow) -> Line:
        colours = self.colours
        is_the_failure = row.event == payslip.failure
        deed = EVENTS[row.event].deed  # as on its dial
        label = deed if len(deed) <= LABEL else row.label
        line = [
            (colours.bad if is_the_failure else colours.text)(label.ljust(LABEL)),
            colours.dim(money(row.price).rjust(PRICE)),
        ]
        columns: list[tuple[Fraction, Fraction]] = [
            (row.did, row.did_pay),
            (row.wanted, row.wanted_pay),
        ]
        for (count, pay), pen in zip(columns, self._pens(payslip), strict=False):
            line += [
                colours.dim(f" {amount(count)}".rjust(COUNT)),
                pen(f" {money(pay)}".rjust(PAY)),
            ]
        return line

    def on_click(self) -> None:
        self.post_message(Pressed("y"))
