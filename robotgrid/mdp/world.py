"""The World: all that can happen, as arrays. Learners, the solver and players know nothing else."""

from array import array
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from enum import IntEnum
from functools import cached_property
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from robotgrid.errors import InputError
from robotgrid.mdp.state_numbering import Layers, StateOrArray

Floats: TypeAlias = NDArray[np.float64]
Ints: TypeAlias = NDArray[np.integer[Any]]
Flags: TypeAlias = NDArray[np.bool_]

NO_BONUS = -1
LIKELY = 0.3  # a chance above which a crash is worth a warning


class MoveKind(IntEnum):
    """The one thing about a move that the driver and the screen must know.

    The numbers go into stored fingerprints, so they stay as they are. From MINE on, the move is
    the last of its episode.
    """

    MOVE = 0
    BUMP = 1
    LIGHTNING = 2
    PORTAL = 3
    CLIFF = 4
    MINE = 5  # the episode ends in a loss
    GOAL = 6  # the episode ends well
    TRUNCATED = 7  # a live environment cut the episode short, as max-steps does
    STOPPED = 8  # the episode ends through no fault of the robot's, as when it is switched off


ENDINGS_SHORT_OF_GOAL = (MoveKind.MINE, MoveKind.STOPPED)
ENDINGS = (*ENDINGS_SHORT_OF_GOAL, MoveKind.GOAL)


class Event(NamedTuple):
    """Something that happens on a map, such as "bump" or "unlock", and what it pays."""

    name: str
    price: float


EventSet: TypeAlias = tuple[Event, ...]  # all that happens in one move


def total_prices(event_sets: Sequence[EventSet]) -> Floats:
    """The reward for each set of events."""
    return np.array([sum(event.price for event in events) for events in event_sets], float)


def _no_items() -> Any:
    return np.zeros(0, np.int32)


@dataclass(frozen=True, eq=False)
class World:
    """A finite Markov decision process (Sutton and Barto, section 3.1).

    Each pair of a state and an action is an *entry*, numbered `state * len(actions) + action`.
    Each thing that can follow an entry is an *outcome*. An entry's outcomes are the numbers from
    `first_outcome[entry]` up to `first_outcome[entry + 1]`. An entry with none cannot be chosen.

    A *bonus* is a reward that is paid once an episode although no state records it: lightning, to
    a robot with no memory. A world with bonuses is not quite Markov, and `with_memory` gives the
    larger one that is.
    """

    states: Sequence[str]
    actions: tuple[str, ...]
    first_outcome: Ints  # one item per entry, and one more to end the last

    # One item per outcome:
    next_state: Ints
    probability: Floats
    reward: Floats
    move_kind: Ints
    actual_action: Ints  # the action that took effect: not the chosen one after a slip
    bonus: Ints  # the bonus that lies there, or NO_BONUS

    # One item per bonus. Its reward replaces the outcome's, the first time in each episode.
    bonus_reward: Floats

    # One item per start state:
    starts: Ints
    start_probability: Floats

    # The rest is for a map. A table lists its rewards outright, and has no objects.
    event_sets: Sequence[EventSet] = ()
    event_set: Ints = field(default_factory=_no_items)  # per outcome: which of those it has
    bonus_event_set: Ints = field(default_factory=_no_items)  # the same, per bonus
    bonus_place: Ints = field(default_factory=_no_items)
    has_goal_tile: bool = False  # true even if walls have since shut it in
    map_layers: Layers | None = None
    build_with_memory: "Callable[[], World] | None" = None

    # The standard deviation of Gaussian noise on each step's reward. `reward` holds the means,
    # which are all that a solution depends on.
    reward_noise: float = 0.0

    # For an environment that is stepped for real: why it has no table of outcomes to trust.
    why_no_table: str = ""

    def live_simulator(self, is_noisy: bool) -> Any:
        """What steps an environment for real, if that stands in for the arrays."""
        return None

    def need_table(self) -> None:
        if self.why_no_table:
            raise InputError(
                f"this environment has no answer key, as {self.why_no_table}. "
                "Use train, or solve for an estimate"
            )

    # Where the robot is, and what lies on the map

    @cached_property
    def _layers(self) -> Layers:
        return self.map_layers or Layers(len(self.states))

    @property
    def places(self) -> int:
        """How many cells a map has, or how many states a table has."""
        return self._layers.places

    @property
    def has_objects(self) -> bool:
        """Does a state say more than where the robot is?"""
        return len(self._layers.masks) > 1

    def place_of(self, state: StateOrArray) -> StateOrArray:
        """Where the robot is in a state, or in each of an array of them."""
        return self._layers.place_of(state)

    def used_places(self, state: int) -> frozenset[int]:
        """The places whose objects are gone in this state, leaving floor."""
        return self._layers.used_places(state)

    def state_at(self, place: int, used_places: Collection[int] = ()) -> int:
        """The state with the robot at a place. It ignores objects that this world does not see."""
        return self._layers.state_at(place, used_places)

    def layer_of(self, state: int) -> slice:
        """The states in which the map looks as it does in this one: one for each place."""
        return self._layers.states_in_layer_of(state)

    @property
    def before_any_lightning(self) -> slice:
        """The states in which no lightning has been taken. They come first."""
        return self._layers.states_with_no_hidden_used()

    def with_all_lightning(self, state: int) -> int:
        """A state of this world, or of it `with_memory`, with any lightning put back."""
        return self._layers.with_hidden_unused(state)

    def with_memory(self) -> "World":
        """The same world, with states that also say which bonuses are gone.

        Raises TooManyStatesError if there would be too many.
        """
        return self.build_with_memory() if self.build_with_memory else self

    def states_matching(self, other: "World") -> Ints:
        """Per state of `other`, our own that agrees with it. One is the other `with_memory`.

        So `q[world.states_matching(other)]` lays out a table of ours by the other's states.
        """
        return self._layers.states_matching(other._layers)

    # Events and their prices

    def events_of(self, outcome: int, took_bonus: bool = False) -> EventSet:
        if not self.event_sets:
            return ()
        if took_bonus:
            return self.event_sets[self.bonus_event_set.item(self.bonus.item(outcome))]
        return self.event_sets[self.event_set.item(outcome)]

    def with_prices(self, prices: Mapping[str, float]) -> "World":
        """The same map, where the named events pay something else. Nothing is built again.

        A name that no event on this map has changes nothing.
        """
        if not self.event_sets:
            raise InputError("a table lists its rewards, and has no events to put a price on")
        event_sets = [
            tuple(Event(name, prices.get(name, price)) for name, price in events)
            for events in self.event_sets
        ]
        rewards = total_prices(event_sets)
        return replace(
            self,
            event_sets=event_sets,
            reward=rewards[self.event_set],
            bonus_reward=rewards[self.bonus_event_set],
            build_with_memory=self._also_with_memory(lambda world: world.with_prices(prices)),
        )

    def _also_with_memory(self, change: "Callable[[World], World]") -> "Callable[[], World] | None":
        """For a changed copy of this world: its `with_memory` must have the same change."""
        if self.build_with_memory is None:
            return None
        return lambda: change(self.with_memory())

    # Facts that follow from the arrays

    @property
    def shape(self) -> tuple[int, int]:
        """The shape of a Q-table."""
        return len(self.states), len(self.actions)

    @property
    def has_bonuses(self) -> bool:
        return len(self.bonus_reward) > 0

    @cached_property
    def ends(self) -> Flags:
        """Per outcome: does it end the episode?"""
        return np.isin(self.move_kind, ENDINGS)

    @cached_property
    def allowed(self) -> Flags:
        """Per state and action: can it be chosen?"""
        return self.outcome_counts() > 0

    def outcome_counts(self) -> Ints:
        """Per state and action: how many outcomes it has."""
        return np.diff(self.first_outcome).reshape(self.shape)

    def first_outcomes(self) -> Ints:
        """Per state and action: the number of its first outcome. Ignore it where there is none."""
        last_outcome = len(self.next_state) - 1
        return self.first_outcome[:-1].reshape(self.shape).clip(max=last_outcome)

    def outcomes_of(self, state: int, action: int) -> range:
        """The numbers of the outcomes that can follow an action in a state."""
        entry = state * len(self.actions) + action
        return range(self.first_outcome.item(entry), self.first_outcome.item(entry + 1))

    @cached_property
    def can_act(self) -> Flags:
        """Per state: can any action be chosen? Not in a wall, or where episodes end."""
        return np.asarray(self.allowed.any(axis=1))

    def choices(self, state: int) -> list[int]:
        """The actions that can be chosen in a state."""
        return [int(action) for action in np.flatnonzero(self.allowed[state])]

    @cached_property
    def is_random(self) -> bool:
        return len(self.starts) > 1 or bool((self.outcome_counts() > 1).any())

    @property
    def has_luck(self) -> bool:
        """Can the same moves earn different rewards, by where they lead or by noise?"""
        return self.is_random or self.reward_noise > 0

    @cached_property
    def is_bandit(self) -> bool:
        """Is every episode one choice, in the same state? Its actions are then called *arms*."""
        has_one_state = self.can_act.sum() == 1 and not self.event_sets
        return bool(has_one_state and self.has_choices and self.ends.all())

    @cached_property
    def has_choices(self) -> bool:
        return bool((self.allowed.sum(axis=1) > 1).any())

    @cached_property
    def has_goal(self) -> bool:
        return self.has_goal_tile or bool((self.move_kind == MoveKind.GOAL).any())

    @cached_property
    def choice_table(self) -> tuple[Ints, "array[int]"]:
        """Per state: a row that begins with the actions allowed there, and how many those are."""
        choices = np.argsort(~self.allowed, axis=1, kind="stable").astype(np.uint8)
        choices.flags.writeable = False
        counts = self.allowed.sum(axis=1, dtype=np.uint8)
        return choices, array("B", counts.tobytes())

    @cached_property
    def largest_reward(self) -> float:
        return float(self.reward.max())

    @cached_property
    def is_risky(self) -> Flags:
        """Per state and action: is a mine or a cliff a likely result?"""
        chance = self.probability * np.isin(self.move_kind, (MoveKind.MINE, MoveKind.CLIFF))
        risk = np.bincount(self.entries(), chance, self.allowed.size)
        return (risk > LIKELY).reshape(self.shape)

    def entries(self) -> Ints:
        """Per outcome: the entry it belongs to."""
        return np.repeat(
            np.arange(len(self.first_outcome) - 1, dtype=np.int32), np.diff(self.first_outcome)
        )

    def from_states(self) -> Ints:
        """Per outcome: the state in which its action is taken."""
        return self.entries() // len(self.actions)

    def most_likely_world(self) -> "World":
        """The same world with the chance taken out: the likeliest thing always happens."""
        likeliest_first = np.lexsort((-self.probability, self.entries()))
        kept = likeliest_first[self.first_outcomes()[self.allowed]]
        return replace(
            self,
            first_outcome=offsets(self.allowed.ravel().astype(np.int32)),
            next_state=self.next_state[kept],
            probability=np.ones(len(kept)),
            reward=self.reward[kept],
            move_kind=self.move_kind[kept],
            actual_action=self.actual_action[kept],
            bonus=self.bonus[kept],
            starts=self.starts[[self.start_probability.argmax()]],
            start_probability=np.ones(1),
            reward_noise=0.0,
            event_set=self.event_set[kept] if self.event_sets else self.event_set,
            build_with_memory=self._also_with_memory(World.most_likely_world),
        )

    def can_happen(self) -> Flags:
        """Per outcome: can it happen, in an episode that begins at a start?"""
        first_of_state = self.first_outcome[:: len(self.actions)].tolist()
        next_state = self.next_state.data  # Python reads a memoryview faster than an array
        ends = self.ends.data
        reached: list[int] = self.starts.tolist()
        seen = set(reached)
        for state in reached:  # a breadth-first search: the list grows as we go
            for outcome in range(first_of_state[state], first_of_state[state + 1]):
                if next_state[outcome] not in seen and not ends[outcome]:
                    seen.add(next_state[outcome])
                    reached.append(next_state[outcome])
        is_reached = np.zeros(len(self.states), bool)
        is_reached[reached] = True
        return np.repeat(is_reached, np.diff(first_of_state))


def offsets(counts: Ints) -> Ints:
    """Turn each entry's number of outcomes into a World's `first_outcome`."""
    return np.append(0, np.cumsum(counts)).astype(np.int32)
