"""Taking one step in a World. Learners, students' agents and players all move by this rule.

A simulator holds no randomness of its own. Its caller hands it `luck`, a number from 0 up to 1,
and the same luck always gives the same outcome. That is what makes a run repeatable.
"""

from array import array
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np

from robotgrid.mdp.reward_noise import normal_quantiles, quantile_picked_by
from robotgrid.mdp.world import NO_BONUS, Floats, Ints, MoveKind, World

# What a step gives: the outcome's number, the next state, the reward, the kind of move, and
# whether that ended the episode.
StepResult = tuple[int, int, float, int, bool]

NEVER = -1  # the episode in which a bonus was last taken, until it has been
LIGHTNING = int(MoveKind.LIGHTNING)  # a plain number, as numba compiles this file
MOST_LISTED = 50_000  # outcomes; for more, Python lists would take too long to make


class StepResults:
    """Looks like a list with a StepResult for each outcome, but keeps the World's flat arrays."""

    def __init__(self, world: World, as_sequence: Any) -> None:
        self.next_state = as_sequence(world.next_state.astype(np.uint32))
        self.reward = as_sequence(world.reward)
        self.kind = as_sequence(world.move_kind.astype(np.uint8))
        self.ends = as_sequence(world.ends)

    def __getitem__(self, outcome: int) -> StepResult:
        return (
            outcome,
            self.next_state[outcome],
            self.reward[outcome],
            self.kind[outcome],
            self.ends[outcome],
        )


class StepTables:
    """A World's arrays, in the form that is quickest to read. All its simulators share them.

    Compiled code reads NumPy arrays. Python reads those slowly, a memoryview faster, and a list
    fastest.
    """

    def __init__(self, world: World, is_compiled: bool) -> None:
        is_listed = not is_compiled and len(world.reward) <= MOST_LISTED
        as_sequence: Any = memoryview
        if is_compiled:
            as_sequence = np.ascontiguousarray
        elif is_listed:
            as_sequence = np.ndarray.tolist

        # Two more at the end, so that looking one outcome ahead never runs off the array.
        limit = np.append(_luck_limits(world.probability, world.first_outcome), [2.0, 2.0])
        self.limit = as_sequence(limit)
        self.first_outcome = as_sequence(world.first_outcome.astype(np.uint32))
        self.results: Any = StepResults(world, as_sequence)
        if is_listed:
            self.results = [self.results[outcome] for outcome in range(len(world.reward))]

        self.skips_ahead = is_compiled and world.is_random
        self.chances_vary = self.skips_ahead and _chances_vary(world)
        # Per entry, or once for them all: the limits of the first two outcomes.
        firsts = world.first_outcome[:-1] if self.chances_vary else np.zeros(1, int)
        self.first_limit = limit[firsts]
        self.second_limit = np.maximum(limit[firsts], limit[firsts + 1])

        one_set = np.array([0, len(world.starts)])
        self.start_limit = as_sequence(_luck_limits(world.start_probability, one_set))
        self.starts = as_sequence(world.starts.astype(np.uint32))
        self.bonus = as_sequence(world.bonus)
        self.bonus_reward = as_sequence(world.bonus_reward)
        if world.reward_noise:
            self.normal = normal_quantiles() if is_compiled else normal_quantiles().data


class Simulator:
    """Draws starts and steps from a World's tables."""

    def __init__(self, world: World, tables: StepTables) -> None:
        # Each table is an attribute of its own, which saves a look-up in every step.
        self.actions = len(world.actions)
        self.is_random = world.is_random
        self.start_count = len(world.starts)
        self.starts = tables.starts
        self.start_limit = tables.start_limit
        self.first_outcome = tables.first_outcome
        self.limit = tables.limit
        self.results = tables.results
        self.skips_ahead = tables.skips_ahead
        self.chances_vary = tables.chances_vary
        self.first_limit = tables.first_limit
        self.second_limit = tables.second_limit
        self.episode = 0

    def start(self, luck: float, episode: int) -> int:
        """Begin this episode, and return its first state, found by a binary search."""
        self.episode = episode
        low = 0
        high = self.start_count - 1
        while low < high:
            middle = (low + high) // 2
            if luck >= self.start_limit[middle]:
                low = middle + 1
            else:
                high = middle
        state: int = self.starts[low]
        return state

    def step(self, state: int, action: int, luck: float) -> StepResult:
        """Go through the action's outcomes, and return the first whose limit is above the luck."""
        entry = state * self.actions + action
        outcome = self.first_outcome[entry]
        if self.skips_ahead:
            # Most actions have up to three outcomes. Compiled code is faster if it counts those
            # that the luck passes, as the processor cannot guess a branch that luck decides.
            # Where all actions slip alike, it can count before the action is even chosen.
            row = entry if self.chances_vary else 0
            outcome += (luck >= self.first_limit[row]) + (luck >= self.second_limit[row])
        while luck >= self.limit[outcome]:
            outcome += 1
        result: StepResult = self.results[outcome]
        return result

    def take_back(self, outcome: int, kind: int) -> None:
        """Undo the step just taken, so that it can be taken again."""


class BonusSimulator(Simulator):
    """For a World with bonuses, which pay once an episode although no state says so."""

    step_without_bonus = Simulator.step

    def __init__(
        self, world: World, tables: StepTables, taken_in: "array[int]", episode: int
    ) -> None:
        """`taken_in` holds the last episode in which each bonus was taken, and is kept so."""
        super().__init__(world, tables)
        self.bonus = tables.bonus
        self.bonus_reward = tables.bonus_reward
        self.taken_in = taken_in
        self.episode = episode

    def step(self, state: int, action: int, luck: float) -> StepResult:
        outcome, next_state, reward, kind, ended = self.step_without_bonus(state, action, luck)
        bonus = self.bonus[outcome]
        if bonus != NO_BONUS and self.taken_in[bonus] != self.episode:
            self.taken_in[bonus] = self.episode
            reward = self.bonus_reward[bonus]
            kind = LIGHTNING
        return outcome, next_state, reward, kind, ended

    def take_back(self, outcome: int, kind: int) -> None:
        if kind == LIGHTNING and self.bonus[outcome] != NO_BONUS:
            self.taken_in[self.bonus[outcome]] = NEVER


class NoisySimulator(BonusSimulator):
    """For a World with noise on its rewards. It is a class apart, so that no other is slowed."""

    step_without_noise = BonusSimulator.step

    def __init__(
        self, world: World, tables: StepTables, taken_in: "array[int]", episode: int
    ) -> None:
        super().__init__(world, tables, taken_in, episode)
        self.is_random = True
        self.normal = tables.normal
        self.reward_noise = world.reward_noise

    def step(self, state: int, action: int, luck: float) -> StepResult:
        outcome, next_state, reward, kind, ended = self.step_without_noise(state, action, luck)
        reward += self.reward_noise * self.normal[quantile_picked_by(luck)]
        return outcome, next_state, reward, kind, ended


def no_bonus_taken(world: World) -> "array[int]":
    return array("q", [NEVER]) * len(world.bonus_reward)


_tables: WeakKeyDictionary[World, dict[bool, StepTables]] = WeakKeyDictionary()


def simulator_for(
    world: World,
    taken_in: "array[int] | None" = None,
    episode: int = 0,
    is_compiled: bool = False,
    with_noise: bool = True,
) -> Simulator:
    """Make a simulator. To go on with a run, pass its `taken_in` and the episode under way.

    Unless it is `with_noise`, each step pays its mean reward.
    """
    is_noisy = with_noise and world.reward_noise > 0
    live: Simulator | None = world.live_simulator(is_noisy)
    if live is not None:
        return live
    known = _tables.setdefault(world, {})
    if is_compiled not in known:
        known[is_compiled] = StepTables(world, is_compiled)
    if not (world.has_bonuses or is_noisy):
        return Simulator(world, known[is_compiled])
    if taken_in is None:
        taken_in = no_bonus_taken(world)
    simulator_class = NoisySimulator if is_noisy else BonusSimulator
    return simulator_class(world, known[is_compiled], taken_in, episode)


def outcomes_picked(world: World, state: int, actions: Ints, luck: Floats) -> Ints:
    """The outcomes that `Simulator.step` would pick, for arrays of actions and of luck."""
    outcomes: Ints = world.first_outcome[state * len(world.actions) + actions].astype(np.intp)
    if world.is_random:
        limit = _luck_limits(world.probability, world.first_outcome)
        while (is_past := luck >= limit[outcomes]).any():
            outcomes += is_past
    return outcomes


def _chances_vary(world: World) -> bool:
    """Do some entries' outcomes have other chances than the rest's?"""
    counts = np.diff(world.first_outcome)
    counts = counts[counts > 0]
    if (counts != counts[0]).any():
        return True
    chances = world.probability.reshape(len(counts), -1)
    return bool((chances != chances[0]).any())


def _luck_limits(probability: Floats, first_outcome: Ints) -> Floats:
    """Per outcome: its chance plus those of the outcomes before it in its set.

    Chances of 0.8, 0.1 and 0.1 give limits of 0.8, 0.9 and 2. The last of each set is 2, so that
    no luck can pass it, whatever the rounding.
    """
    counts = np.diff(first_outcome)
    # Whole numbers add up without rounding, however many outcomes the world has.
    running = np.cumsum(np.rint(probability * 2**32).astype(np.int64))
    running -= np.repeat(np.append(0, running)[first_outcome[:-1]], counts)
    limits: Floats = running / 2**32
    limits[first_outcome[1:][counts > 0] - 1] = 2.0
    return limits
