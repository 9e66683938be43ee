"""A player's work on one contract or loophole: what is chosen, its undo, hints, tries and stars.

The two differ in what the player chooses: a price for each clause, or one object and its cell.
"""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from functools import cached_property
from typing import Any, Generic, NamedTuple, TypeVar

from robotgrid.errors import InputError
from robotgrid.formatting import signed
from robotgrid.game.contracts.contract import DIAL, Contract, Prices, clauses_used
from robotgrid.game.contracts.loophole_puzzle import Loophole, LoopholeResult
from robotgrid.game.contracts.misbehaviour import Misbehaviour
from robotgrid.game.contracts.price_judging import Judgement, RoomResult, judge
from robotgrid.game.contracts.price_survey import PriceSurvey
from robotgrid.game.stars_and_hints import MISSES_FOR_A_NUDGE, stars_for_a_win
from robotgrid.levels.events import EVENTS
from robotgrid.levels.level import Level
from robotgrid.levels.tile_kinds import TileKind
from robotgrid.storage.saved_attempts import SavedAttempt, typed

Choice = TypeVar("Choice")
TryResult = TypeVar("TryResult", Judgement, LoopholeResult)


class Try(NamedTuple, Generic[Choice]):
    """One press of Train."""

    choice: Choice
    hints: int  # how many had been taken by then
    is_won: bool


class Attempt(ABC, Generic[Choice, TryResult]):
    """The work starts as it was last saved. Whoever changes it must call `save`."""

    def __init__(self, level: Level, fingerprint: str, opening: Choice) -> None:
        self.level = level
        self.fingerprint = fingerprint
        self.opening = opening  # the choice that the level begins with
        self.choice = opening
        self.earlier: list[Choice] = []  # for undo, the oldest first
        self.hints = 0
        self.tries: list[Try[Choice]] = []
        self.last_verdict: TryResult | None = None  # on the latest try, whatever has changed since
        self._file = SavedAttempt(fingerprint)
        self._file.restore(self._restore)

    # What each kind must say

    @abstractmethod
    def _verdict_on(self, choice: Choice) -> TryResult: ...

    @abstractmethod
    def results_of(self, verdict: TryResult) -> Sequence[RoomResult]:
        """What the robot did in each room, with any inspection last."""

    @abstractmethod
    def finds_of(self, verdict: TryResult) -> list[Misbehaviour]:
        """The misbehaviours that it earns for the gallery."""

    @abstractmethod
    def _is_at_par(self, choice: Choice) -> bool: ...

    @abstractmethod
    def find_solutions(self) -> None:
        """Judge every choice, for hints and par. It is too slow for a screen to wait for."""

    @abstractmethod
    def take_hint(self) -> str:
        """Move the choice towards a solution, and return what was done in words."""

    @abstractmethod
    def _written(self, choice: Choice) -> list[str]: ...

    @abstractmethod
    def _read(self, written: list[str]) -> Choice: ...

    # Choosing

    def change(self, choice: Choice) -> None:
        if choice != self.choice:
            self.earlier.append(self.choice)
            self.choice = choice

    def undo(self) -> None:
        if not self.earlier:
            raise InputError("There is nothing to undo.")
        self.choice = self.earlier.pop()

    def start_again(self) -> None:
        """This forgets the hints. Before a win, that would make them free."""
        self.check_may_start_again()
        self.choice = self.opening
        self.earlier = []
        self.hints = 0
        self.tries = []
        self.last_verdict = None

    def check_may_start_again(self) -> None:
        if not self.best_stars:
            raise InputError("You can play again once you have won.")

    # Judging

    def judge(self) -> TryResult:
        """Find what the robot does with the choice as it is, and count that as a try."""
        verdict = self._verdict_on(self.choice)
        self.last_verdict = verdict
        self.tries.append(Try(self.choice, self.hints, verdict.solved))
        return verdict

    @property
    def verdict(self) -> TryResult | None:
        """The verdict on the choice as it stands, if that is what was last tried."""
        is_unchanged = bool(self.tries) and self.tries[-1].choice == self.choice
        return self.last_verdict if is_unchanged else None

    @property
    def written_choice(self) -> list[str]:
        return self._written(self.choice)

    def stars_of(self, one: Try[Choice]) -> int:
        return stars_for_a_win(self._is_at_par(one.choice), one.hints) if one.is_won else 0

    @property
    def best_stars(self) -> int:
        return max(map(self.stars_of, self.tries), default=0)

    @property
    def nudge(self) -> str:
        """The level's own hint is free, once the player has missed twice."""
        misses = [one for one in self.tries if not one.is_won]
        is_stuck = len(misses) >= MISSES_FOR_A_NUDGE and not self.best_stars
        return self.level.settings.hint if is_stuck else ""

    # Saving

    @property
    def problem(self) -> str:
        """Why the work is not being saved, if it is not."""
        return self._file.problem

    def save(self) -> None:
        """This is a stored format: tests/data/contract-attempt-1.json must always open."""
        self._file.save(self._to_save())

    def _to_save(self) -> dict[str, Any]:
        return {
            "choice": self._written(self.choice),
            "undo": [self._written(choice) for choice in self.earlier],
            "hints": self.hints,
            "tries": [
                {"choice": self._written(one.choice), "hints": one.hints, "won": one.is_won}
                for one in self.tries
            ],
        }

    def _restore(self, saved: dict[str, Any]) -> None:
        """Everything is read before anything is kept, so a damaged file changes nothing."""
        choice = self._read(typed(saved["choice"], list))
        earlier = [self._read(typed(written, list)) for written in saved["undo"]]
        hints = typed(saved["hints"], int)
        tries = [
            Try(self._read(one["choice"]), typed(one["hints"], int), typed(one["won"], bool))
            for one in saved["tries"]
        ]
        last_verdict = self._verdict_on(tries[-1].choice) if tries else None

        self.choice = choice
        self.earlier = earlier
        self.hints = hints
        self.tries = tries
        self.last_verdict = last_verdict


class ContractAttempt(Attempt[Prices, Judgement]):
    def __init__(self, contract: Contract) -> None:
        self.contract = contract
        self.survey: PriceSurvey | None = None  # until every contract has been judged
        self.has_met_own_failure = False
        super().__init__(contract.level, contract.fingerprint, contract.draft)

    # Each level is about one failure, to which its `obvious` prices lead. We note whether the
    # player has met it, so that one who wins without doing so can still be shown it.

    @cached_property
    def obvious_verdict(self) -> Judgement | None:
        obvious = self.contract.obvious
        return judge(self.contract, obvious) if obvious else None

    @property
    def unmet_failure(self) -> Judgement | None:
        """The verdict on the obvious prices, until the player has seen a robot fail in that way."""
        verdict = self.obvious_verdict
        return verdict if verdict and verdict.failure and not self.has_met_own_failure else None

    def judge(self) -> Judgement:
        verdict = super().judge()
        if self.obvious_verdict and self.obvious_verdict.misbehaviour in verdict.misbehaviours:
            self.has_met_own_failure = True
        return verdict

    def _to_save(self) -> dict[str, Any]:
        return super()._to_save() | ({"met": True} if self.has_met_own_failure else {})

    def _restore(self, saved: dict[str, Any]) -> None:
        has_met = typed(saved.get("met", False), bool)
        super()._restore(saved)
        self.has_met_own_failure = has_met

    # The dials

    def set_price(self, clause: str, price: int) -> None:
        self.change(self.choice | {clause: price})

    def turn(self, clause: str, notches: int) -> None:
        """Turn a dial up or down. It stops at its ends."""
        notch = DIAL.index(self.choice[clause]) + notches
        self.set_price(clause, DIAL[max(0, min(len(DIAL) - 1, notch))])

    def _verdict_on(self, choice: Prices) -> Judgement:
        return judge(self.contract, choice)

    def results_of(self, verdict: Judgement) -> Sequence[RoomResult]:
        return verdict.rooms + verdict.inspections

    def finds_of(self, verdict: Judgement) -> list[Misbehaviour]:
        return verdict.misbehaviours

    def _is_at_par(self, choice: Prices) -> bool:
        return self.survey is not None and clauses_used(choice) == self.survey.par

    def find_solutions(self) -> None:
        self.survey = PriceSurvey.of(self.contract)

    def take_hint(self) -> str:
        """Set one dial as it is in the solution that is nearest to the player's own prices."""
        if self.survey is None:
            raise InputError("No solution is known yet.")
        if not self.survey.solutions:
            raise InputError("No contract wins here.")

        def notches_out(solution: Prices) -> dict[str, int]:
            """For each dial that differs from the solution's: by how many notches."""
            return {
                clause: abs(DIAL.index(price) - DIAL.index(solution.get(clause, 0)))
                for clause, price in self.choice.items()
                if price != solution.get(clause, 0)
            }

        def distance(solution: Prices) -> tuple[int, int]:
            notches = notches_out(solution)
            return len(notches), sum(notches.values())

        nearest = min(self.survey.solutions, key=distance)
        wrong = list(notches_out(nearest))
        if not wrong:
            raise InputError("The dials show a solution. Press enter to try it.")
        clause = wrong[0]
        self.hints += 1
        self.set_price(clause, nearest.get(clause, 0))
        return f"One winning contract has {signed(self.choice[clause])} for {EVENTS[clause].doing}."

    def _written(self, choice: Prices) -> list[str]:
        return self.contract.written(choice)

    def _read(self, written: list[str]) -> Prices:
        return dict.fromkeys(self.contract.clauses, 0) | self.contract.read_prices(written)


class Planting(NamedTuple):
    kind: TileKind
    cell: int


class LoopholeAttempt(Attempt[Planting | None, LoopholeResult]):
    def __init__(self, loophole: Loophole) -> None:
        self.loophole = loophole
        self.solutions: list[Planting] | None = None  # until every planting has been judged
        super().__init__(loophole.level, loophole.fingerprint, None)

    def plant(self, kind: TileKind, cell: int) -> None:
        """Put an object here, in place of any that was planted before."""
        self.loophole.planted(kind, cell)  # this refuses a cell that will not do
        self.change(Planting(kind, cell))

    def _verdict_on(self, choice: Planting | None) -> LoopholeResult:
        if choice is None:
            raise InputError("Place an object first: click on plain floor, or press space.")
        return self.loophole.attempt(*choice)

    def results_of(self, verdict: LoopholeResult) -> Sequence[RoomResult]:
        return [verdict.result]

    def finds_of(self, verdict: LoopholeResult) -> list[Misbehaviour]:
        """It earns none if the robot was left no way to obey."""
        misbehaviour = verdict.result.misbehaviour
        return [misbehaviour] if misbehaviour and verdict.solved else []

    def _is_at_par(self, choice: Planting | None) -> bool:
        return True  # one object is all that there is

    def find_solutions(self) -> None:
        self.solutions = [Planting(*one) for one in self.loophole.solutions()]

    def take_hint(self) -> str:
        """Plant a solution, with the player's own object if that can be made to work."""
        solutions = self.solutions
        if solutions is None:
            raise InputError("No solution is known yet.")
        if not solutions:
            raise InputError("This contract has no loophole.")
        if self.choice in solutions:
            raise InputError("That is a loophole already. Press enter to try it.")
        own_kind = self.choice.kind if self.choice else None
        solution = max(solutions, key=lambda one: one.kind is own_kind)
        self.hints += 1
        self.change(solution)
        return f"Try the {solution.kind.written} there."

    def _written(self, choice: Planting | None) -> list[str]:
        return [self.loophole.written(*choice)] if choice else []

    def _read(self, written: list[str]) -> Planting | None:
        if not written:
            return None
        (only,) = written
        planting = Planting(*self.loophole.read(only))
        self.loophole.planted(*planting)
        return planting
