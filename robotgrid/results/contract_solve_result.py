"""What solving a contract or a loophole gives: its par, and every answer at par."""

from string import ascii_lowercase
from typing import Any

from robotgrid.formatting import with_count
from robotgrid.game.contracts.contract import DIAL, Contract
from robotgrid.game.contracts.loophole_puzzle import Loophole
from robotgrid.game.contracts.price_survey import PriceSurvey
from robotgrid.game.contracts.robot_payslip import money
from robotgrid.levels.level import Level
from robotgrid.results.result_base import WrappedText

WIN_MARK = "★"


def is_whole_puzzle(level: Level) -> bool:
    """Is it a contract or a loophole, with no flag that picks out one world from it?"""
    is_puzzle = bool(level.settings.clauses or level.settings.plant)
    return is_puzzle and "pay" not in level.flags and "room" not in level.flags


class ContractAnswers:
    """`wins` has every setting of the dials that wins, and `solutions` those at `par`."""

    def __init__(self, level: Level) -> None:
        self.level = level
        self._survey = PriceSurvey.of(Contract.of(level))
        self.par = self._survey.par
        self.solutions = self._survey.solutions
        self.wins = self._survey.wins
        self.tried = len(DIAL) ** len(self._survey.contract.clauses)

    def to_dict(self) -> dict[str, Any]:
        return {
            "contract": self.level.name,
            "par": self.par,
            "solutions": self.solutions,
            "wins": self.wins,
            "tried": self.tried,
        }

    def __repr__(self) -> str:
        par = "" if self.par is None else f"Par is {with_count(self.par, 'clause')}. "
        lines = [f"{self.level.title}. {par}Of {self.tried} contracts, {len(self.wins)} will do."]
        for prices in self.solutions:
            lines.append(" ".join(self._survey.contract.written(prices)) or "(every dial at 0)")
        return "\n".join([*lines, "", *_chart(self._survey)])


class LoopholeAnswers:
    """Each of `solutions` is a planting that works, such as "pot@2,5"."""

    def __init__(self, level: Level) -> None:
        loophole = Loophole.of(level)
        self.level = level
        self.solutions = [loophole.written(kind, cell) for kind, cell in loophole.solutions()]
        self.par = 1 if self.solutions else None
        self.tried = len(loophole.objects) * len(loophole.free_cells)

    def to_dict(self) -> dict[str, Any]:
        return {
            "loophole": self.level.name,
            "par": self.par,
            "solutions": self.solutions,
            "tried": self.tried,
        }

    def __repr__(self) -> str:
        count = f"Of {with_count(self.tried, 'planting')}, {len(self.solutions)} will do."
        return "\n".join([f"{self.level.title}. {count}", *self.solutions])


def _chart(survey: PriceSurvey) -> list[str]:
    """A letter for how each setting of the first two dials fails. A third is set as in a win."""
    # The clauses whose dials run across the chart and down it.
    across, *others = survey.contract.clauses
    down = others[0] if others else None
    first_win = survey.solutions[0] if survey.solutions else {}
    third = {event: first_win.get(event, 0) for event in others[1:]}
    grid = survey.grid(across, down, third)  # of misbehaviours, with None for a win
    misbehaviours = dict.fromkeys(one for row in grid for one in row if one)
    letters = dict(zip(misbehaviours, ascii_lowercase, strict=False))

    axes = [f"Across: {across}."]
    if down:
        axes.append(f"Down: {down}.")
    axes += [f"With {event} at {money(price)}." for event, price in third.items()]
    lines = [" ".join(axes), " " * 4 + "".join(f"{money(price):>4}" for price in DIAL)]
    for price, row in zip(DIAL, grid, strict=False):
        marks = "".join(f"{letters[one] if one else WIN_MARK:>4}" for one in row)
        lines.append(f"{money(price) if down else '':>4}{marks}")
    legend = [f"{letter} {one.name}" for one, letter in letters.items()]
    return [*lines, *WrappedText(", ".join([f"{WIN_MARK} a win", *legend])).lines()]
