"""Finding the formula that a program's updates follow, from the numbers alone.

The textbook's update changes an entry by

    α × (reward + γ × future − old)

Multiplied out, that is a weighted sum of three numbers, and so are most mistaken updates:

    change = α × reward + α × γ × future − α × subtracts × old        (subtracts should be 1)

Guess what the future is, say the next state's best value. Each watched step is then an equation
whose only unknowns are the three weights, and least squares solves them. There are hundreds of
equations, so a wrong guess leaves errors, while the right one reproduces every change.

For example, if change = 0.1 × reward + 0.095 × best value − 0.1 × old every time, then α is 0.1, γ
is 0.095 / 0.1 = 0.95, and this is Q-learning. Had the last weight been 0, we would know that it
forgets to subtract the old value.

Real programs add three complications, which `find_rule` tries in turn: a reward of the program's
own making, an α that changes, and a future that differs from step to step.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import pairwise, product

import numpy as np

from robotgrid.mdp.world import Flags, Floats
from robotgrid.students.marking.futures import (
    BEST,
    DISCOUNTED_AGAIN,
    ELSEWHERE,
    EXPECTED,
    FUTURES,
    NEXT_ACTION,
    SAMPLED,
    STRAY_TERMS,
    Rows,
)
from robotgrid.students.marking.moves import Move
from robotgrid.students.marking.rates import named

Variable = tuple[str, str]  # a key of Numbers

ENOUGH_MOVES = 12
SMALLEST_ALPHA = 1e-9
MOST_DECIMALS = 6  # some programs round their values
MOST_VARIABLES = 4  # that are tried for α, for ε, or for the reward
REWARD_NAME = re.compile(r"r|r_?\w?\d?|\w*(rew|recomp|belohn)\w*", re.IGNORECASE)
TRIPLES_TRIED = 300
MOSTLY = 0.5
SAME_VALUE = 1e-9


@dataclass(frozen=True)
class AlphaSchedule:
    """What α is a multiple of: 1, a variable of the program's, or 1 / (visits + offset)."""

    variable: Variable | None = None
    visits_offset: int | None = None

    def at(self, move: Move) -> float:
        """NaN if it is unknown."""
        if self.variable:
            return float(move.numbers.get(self.variable, np.nan))
        if self.visits_offset is None:
            return 1.0
        return 1 / (move.visits + self.visits_offset) if move.visits else np.nan


CONSTANT = AlphaSchedule()


@dataclass(frozen=True)
class Rule:
    """change = α × (reward + gamma × future − subtracts × old), with α = weight × schedule."""

    weight: float
    gamma: float
    subtracts: float
    future: str
    schedule: AlphaSchedule | None = CONSTANT  # None if α falls in a way that we cannot predict
    reward: Variable | None = None  # the program's own, if it does not learn from the world's
    epsilon: float | Variable = 0.0  # in Expected SARSA, the mean's share of the future
    own_rewards: bool = False  # on some steps it uses another reward, which is in no variable
    masks_actions: bool = False  # it leaves out of the future actions that it never takes there
    stray_term: str = ""  # some other value that it mixes in, as by subtracting the wrong entry
    rounding: float = 0.0  # the error that its rounding of values can make

    def alpha_at(self, move: Move) -> float:
        return self.weight * self.schedule.at(move) if self.schedule else np.nan

    def reward_at(self, move: Move) -> float:
        return reward_of(move, self.reward)

    def future_at(self, move: Move) -> float:
        return float(_futures([move], Rows.of([move]), self.future, self.epsilon)[0])

    def new_value(self, move: Move, reward: float, future: float) -> float:
        error = reward + self.gamma * future - self.subtracts * move.old
        return move.old + self.alpha_at(move) * error

    def fits(self, move: Move) -> bool:
        return self.matches(move, self.new_value(move, self.reward_at(move), self.future_at(move)))

    def matches(self, move: Move, value: float) -> bool:
        size = abs(move.old) + abs(value)
        return abs(move.new - value) <= self.rounding + 1e-6 * size + 1e-3 * abs(value - move.old)


def reward_of(move: Move, variable: Variable | None) -> float:
    return float(move.numbers.get(variable, np.nan)) if variable else move.step.reward


def reward_variables(moves: list[Move]) -> list[Variable]:
    """Variables that are named like a reward, and that sometimes differ from the world's."""
    names = dict.fromkeys(name for move in moves for name in move.numbers)
    named = [name for name in reversed(names) if REWARD_NAME.fullmatch(name[1])]
    return [name for name in named if any(reward_of(m, name) != m.step.reward for m in moves)]


def _futures(moves: list[Move], rows: Rows, future: str, epsilon: float | Variable) -> Floats:
    if future != EXPECTED:
        return FUTURES.get(future, FUTURES[BEST])(rows)
    share = epsilon
    if isinstance(epsilon, tuple):
        share = np.array([move.numbers.get(epsilon, np.nan) for move in moves])  # type: ignore[assignment]
    best = rows.next_values.max(axis=1)
    return np.asarray(best + share * (rows.next_values.mean(axis=1) - best))


class RuleFit:
    """The equations of some moves, and the ways of solving them."""

    def __init__(self, moves: list[Move]) -> None:
        self.moves = moves
        self.rows = Rows.of(moves)
        self.old = np.array([move.old for move in moves])
        new = np.array([move.new for move in moves])
        self.change = new - self.old
        self.rounding = _rounding_of(new)
        # There is room for 32-bit numbers, and for a small slip in fitting.
        size = abs(self.old) + abs(new)
        self.tolerance = self.rounding + 1e-6 * size + 2e-4 * np.median(abs(self.change))

        variables = [None, *reward_variables(moves)[:MOST_VARIABLES]]
        self.rewards = {name: np.array([reward_of(m, name) for m in moves]) for name in variables}
        self.changing = _changing_fractions(moves)[:MOST_VARIABLES]
        schedules = [CONSTANT, *map(AlphaSchedule, self.changing)]
        schedules += [AlphaSchedule(visits_offset=offset) for offset in (0, 1)]
        self.schedules = {one: np.array([one.at(move) for move in moves]) for one in schedules}

    def find_rule(self, likeliest: tuple[str, ...] = ()) -> Rule | None:
        """`likeliest` futures are tried first, since without exploring, all methods agree."""
        futures = [future for future in dict.fromkeys([*likeliest, *FUTURES]) if future in FUTURES]
        for schedule, reward in product(self.schedules, self.rewards):
            for rule in self._exact_rules(futures, schedule, reward):
                return self._with_named_alpha(self._with_fixed_reward(rule))
        for reward in self.rewards:
            found = self._falling_alpha_rule(futures, reward) or self._uneven_rule(reward)
            if found:
                return found
        return (
            self._rule_with_stray_term()
            or self._rule_with_growing_discount()
            or self._rule_with_future_elsewhere()
        )

    def _with_fixed_reward(self, rule: Rule) -> Rule:
        """It may seem to use no reward, because its own is the same on every step but the last."""
        if rule.weight:
            return rule
        text = " ".join(line.text for line in self.moves[0].step.lines_run)
        futures = _futures(self.moves, self.rows, rule.future, rule.epsilon)
        for reward, rewards in self.rewards.items():
            errors = (rewards + rule.gamma * futures - self.old) * self.schedules[
                rule.schedule or CONSTANT
            ]
            largest = int(np.nan_to_num(abs(errors)).argmax())
            if reward and re.search(rf"\b{reward[1]}\b", text) and errors[largest]:
                weight = float(self.change[largest] / errors[largest])
                own = replace(rule, weight=weight, reward=reward, own_rewards=False)
                if all(map(own.fits, self.moves)):
                    return own
        return rule

    def _with_named_alpha(self, rule: Rule) -> Rule:
        """An α that is constant here may change later in a real run, so follow its variable."""
        if rule.schedule == CONSTANT:
            for name in reversed(named("alpha", self.moves[0].numbers)):
                values = [move.numbers.get(name, np.nan) for move in self.moves]
                if np.allclose(values, rule.weight, rtol=1e-3):
                    return replace(rule, weight=1.0, schedule=AlphaSchedule(name))
        return rule

    # One formula for every step

    def _exact_rules(
        self, futures: list[str], schedule: AlphaSchedule, reward: Variable | None
    ) -> Iterator[Rule]:
        guesses: list[tuple[str, float | Variable]] = [(future, 0.0) for future in futures]
        guesses += [(EXPECTED, variable) for variable in self.changing]
        for future, epsilon in guesses:
            values = _futures(self.moves, self.rows, future, epsilon)
            weights = self._weights(schedule, reward, [values])
            if weights is not None:
                yield replace(self._rule(weights, future, schedule, reward), epsilon=epsilon)

        # An ε-greedy policy expects (1 − ε) × best + ε × mean. Giving both lets any fixed ε fit.
        best = self.rows.next_values.max(axis=1)
        weights = self._weights(schedule, reward, [best, self.rows.next_values.mean(axis=1) - best])
        if weights is not None and weights[2] and 0 < weights[3] / weights[2] < 1:
            rule = self._rule(weights, EXPECTED, schedule, reward)
            yield replace(rule, epsilon=float(weights[3] / weights[2]))

    def _weights(
        self, schedule: AlphaSchedule, reward: Variable | None, futures: list[Floats]
    ) -> Floats | None:
        """Of the old value, the reward, the futures and a constant, if they fit every change."""
        columns = [self.old, self.rewards[reward], *futures, np.ones(len(self.old))]
        inputs = np.column_stack(columns) * self.schedules[schedule][:, None]
        known = np.isfinite(inputs).all(axis=1)
        if known.sum() < max(ENOUGH_MOVES, len(known) / 4):
            return None
        # Dividing by the tolerance stops the largest values from deciding the fit.
        inputs = inputs[known] / self.tolerance[known, None]
        outputs = self.change[known] / self.tolerance[known]
        weights, _, rank, _ = np.linalg.lstsq(inputs, outputs, rcond=1e-9)
        is_determined = rank == len(columns)
        is_exact = abs(inputs @ weights - outputs).max() < 1
        return weights if is_determined and is_exact else None

    def _rule(
        self, weights: Floats, future: str, schedule: AlphaSchedule, reward: Variable | None
    ) -> Rule:
        of_old, of_reward, of_future = weights[:3].tolist()
        alpha = of_reward if abs(of_reward) > 1e-3 * abs(of_old) + SMALLEST_ALPHA else 0.0
        unit = alpha or -of_old or 1.0
        rule = Rule(alpha, of_future / unit, -of_old / unit, future, schedule, reward)
        has_bonus = len(weights) > 3 and abs(weights[-1]) > np.median(self.tolerance)
        return replace(rule, rounding=self.rounding, own_rewards=bool(has_bonus))

    # An α that falls by a schedule of the program's own

    def _falling_alpha_rule(self, futures: list[str], reward: Variable | None) -> Rule | None:
        """Given γ, each step's α is its change divided by its error. With the right γ and future,
        and with no other, those are all between 0 and 1 and never rise for the same entry.
        """
        seen = {value for value in self.moves[0].numbers.values() if 0 < value <= 1}
        gammas = np.array(sorted(seen) + [n / 100 for n in range(101)] + [0.995, 0.999])
        earlier, later = self._visits_in_order()
        for future in futures:
            values = FUTURES[future](self.rows)
            errors = self.rewards[reward] - self.old + gammas[:, None] * values
            with np.errstate(all="ignore"):
                alphas = self.change / errors
                slack = self.tolerance / abs(errors)
                is_wrong = (alphas < -slack) | (alphas > 1 + slack)
                rises = alphas[:, later] - slack[:, later] > alphas[:, earlier] + slack[:, earlier]
            fits = np.flatnonzero(~is_wrong.any(axis=1) & ~rises.any(axis=1))
            comparisons = np.count_nonzero(np.nan_to_num(values[later]))
            if len(fits) and comparisons >= 5 * ENOUGH_MOVES:
                first_alpha = float(np.nanmax(alphas[fits[0], :ENOUGH_MOVES]))
                gamma = float(gammas[fits[0]])
                return Rule(first_alpha, gamma, 1.0, future, None, reward, rounding=self.rounding)
        return None

    def _visits_in_order(self) -> tuple[list[int], list[int]]:
        """Pairs of indices: each move that returns to an entry, and the last before it that did."""
        latest: dict[object, int] = {}
        earlier = []
        later = []
        for index, move in enumerate(self.moves):
            assert move.update
            if move.update.path in latest:
                earlier.append(latest[move.update.path])
                later.append(index)
            latest[move.update.path] = index
        return earlier, later

    # A value that is taken from the wrong place

    def _rule_with_stray_term(self) -> Rule | None:
        for future, (term, words) in product((BEST, NEXT_ACTION), STRAY_TERMS.items()):
            weights = self._weights(
                CONSTANT, None, [FUTURES[one](self.rows) for one in (future, term)]
            )
            if weights is not None:
                return replace(self._rule(weights, future, CONSTANT, None), stray_term=words)
        return None

    def _rule_with_growing_discount(self) -> Rule | None:
        """`gamma ** t` belongs in a return, and is sometimes copied into a one-step update."""
        lengths = np.array([move.step.length for move in self.moves])
        gammas = named("gamma", self.moves[0].numbers).values()
        for schedule, gamma in product(self.schedules, gammas):
            weights = self._weights(schedule, None, [FUTURES[BEST](self.rows) * gamma**lengths])
            if weights is not None:
                return replace(self._rule(weights, DISCOUNTED_AGAIN, schedule, None), gamma=gamma)
        return None

    def _rule_with_future_elsewhere(self) -> Rule | None:
        """With its own α and γ, work backwards to each future. Is it always some entry's value?

        `max(Q[s2:])`, with its missing comma, is found in this way.
        """
        updated = np.sort([0, *self.old, *(self.old + self.change), *self.rows.next_values.ravel()])
        is_next_row_sure = [
            later.step.number == move.step.number + 1 and later.row == move.next_row
            for move, later in pairwise(self.moves)
        ]
        numbers = self.moves[0].numbers
        for alpha, gamma in product(
            named("alpha", numbers).values(), named("gamma", numbers).values()
        ):
            if not alpha or not gamma:
                continue
            futures = (self.change / alpha + self.old - self.rewards[None]) / gamma
            nearest = updated[
                np.searchsorted(updated, futures - SAME_VALUE).clip(max=len(updated) - 1)
            ]
            is_in_table = abs(nearest - futures) < SAME_VALUE
            is_in_next_row = (abs(self.rows.next_values - futures[:, None]) < SAME_VALUE).any(
                axis=1
            )
            is_elsewhere = is_in_table & ~is_in_next_row & (abs(futures) > SAME_VALUE)
            if (
                is_in_table.mean() > MOSTLY
                and (is_elsewhere[:-1] & is_next_row_sure).sum() > ENOUGH_MOVES
            ):
                return Rule(alpha, gamma, 1.0, ELSEWHERE)
        return None

    # A formula that holds for most steps, with a reason for each of the others

    def _uneven_rule(self, reward: Variable | None) -> Rule | None:
        """Three steps give three weights. Try many triples, and keep what fits most steps."""
        for future in (BEST, *list(FUTURES)[1:3]):
            inputs = np.column_stack([self.old, self.rewards[reward], FUTURES[future](self.rows)])
            weights = self._most_shared_weights(np.nan_to_num(inputs))
            if weights is None:
                continue
            rule = self._rule(weights, future, CONSTANT, reward)
            misses = ~(abs(inputs @ weights - self.change) < self.tolerance)
            misses &= np.isfinite(inputs).all(axis=1)
            explained = self._explained(rule, inputs, weights, misses)
            if explained:
                return explained
        return None

    def _most_shared_weights(self, inputs: Floats) -> Floats | None:
        triples = np.random.default_rng(0).integers(len(inputs), size=(TRIPLES_TRIED, 3))
        is_solvable = abs(np.linalg.det(inputs[triples])) > 1e-9
        triples = triples[is_solvable]
        if not len(triples):
            return None
        weights = np.linalg.solve(inputs[triples], self.change[triples, None])[:, :, 0]
        fits = (abs(weights @ inputs.T - self.change) < self.tolerance) & (inputs[:, 2] != 0)
        best = fits.sum(axis=1).argmax()
        if fits[best].sum() < ENOUGH_MOVES:
            return None
        return np.asarray(np.linalg.lstsq(inputs[fits[best]], self.change[fits[best]])[0])

    def _explained(self, rule: Rule, inputs: Floats, weights: Floats, misses: Flags) -> Rule | None:
        if not rule.weight:
            return None
        # A trace that has built up gives a larger step to an entry that is visited again.
        has_traces = np.mean([move.other_updates > 0 for move in self.moves]) > MOSTLY
        if has_traces and all(self.moves[index].is_revisit for index in np.flatnonzero(misses)):
            return rule

        without_future = self.change - inputs[:, :2] @ weights[:2]
        errors = without_future[:, None] - weights[2] * self.rows.next_values
        is_used = abs(errors) < self.tolerance[:, None]
        if rule.future == BEST and is_used.any(axis=1).all():
            if self._uses_best_of_those_taken(is_used):
                return replace(rule, masks_actions=True)
            return replace(rule, future=SAMPLED)

        rewards_used = (self.change - inputs @ weights) / rule.weight + inputs[:, 1]
        if self._has_own_rewards(rewards_used, misses) or self._has_own_rewards(
            rewards_used - inputs[:, 1], misses
        ):
            return replace(rule, own_rewards=True)
        return None

    def _uses_best_of_those_taken(self, is_used: Flags) -> bool:
        """A program may know that some actions are not allowed in a state."""
        taken = {(move.row, move.action) for move in self.moves}
        for move, used in zip(self.moves, is_used, strict=True):
            assert move.next_values is not None
            value = move.next_values[used].max()
            better = np.flatnonzero(move.next_values > value).tolist()
            if any((move.next_row, action) in taken for action in better):
                return False
        return True

    def _has_own_rewards(self, amounts: Floats, misses: Flags) -> bool:
        """Whether the same step always misses by the same amount, as a fine for bumping would."""
        first: dict[object, float] = {}
        repeats = 0
        for index in np.flatnonzero(misses).tolist():
            step = self.moves[index].step
            key = (step.state, step.action, step.next_state, step.reward > 0)
            repeats += key in first
            if abs(first.setdefault(key, amounts[index]) - amounts[index]) > 0.01:
                return False
        return bool(repeats >= max(3, misses.sum() * MOSTLY / 2))


def _rounding_of(values: Floats) -> float:
    """0.01 if every value has two decimals at most, and so on. Otherwise, next to nothing."""
    for decimals in range(1, MOST_DECIMALS + 1):
        if np.allclose(values, values.round(decimals), rtol=1e-12, atol=0):
            return float(10.0**-decimals)
    return 1e-12


def _changing_fractions(moves: list[Move]) -> list[Variable]:
    """The variables that could be a changing α or ε: they change, and stay from 0 to 1."""
    found = []
    for name in moves[-1].numbers:
        values = {move.numbers.get(name, -1) for move in moves}
        if len(values) > 1 and min(values) > 0 and max(values) <= 1:
            found.append(name)
    return found[::-1]  # the innermost function's come first
