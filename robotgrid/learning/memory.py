"""What algorithms remember besides their tables: steps, traces, a model, and a queue.

Each is a few flat arrays, so that it can be compiled, copied and saved. They cannot grow while the
driver runs, so room is made between batches.
"""

from array import array
from collections.abc import Iterator
from typing import Any

NONE = -1  # the end of a linked list, or no place in a queue
SUPPOSED = -1  # in a model's `ended`: this step was only imagined
SPARE = 2048  # a memory grows once it has less room than this
FAINT = 1e-8  # a smaller trace is dropped, so that a step costs what the live ones cost


def whole(size: int = 0, value: int = 0) -> "array[int]":
    """An array of whole numbers."""
    return array("q", [value]) * size


def real(size: int = 0) -> "array[float]":
    """An array of floats."""
    return array("d", [0.0]) * size


class Memory:
    size = 0

    def columns(self) -> tuple["array[Any]", ...]:
        """The arrays that hold one number for each item."""
        raise NotImplementedError

    def make_room(self) -> int:
        """Grow if nearly full. Return how many steps are sure to fit."""
        for column in self.columns():
            if len(column) - self.size < SPARE:
                more = max(2 * SPARE, len(column) // 2)
                column.frombytes(bytes(more * column.itemsize))
        return len(self.columns()[0]) - self.size


class Steps(Memory):
    """Steps of this episode that are still to be learned from, oldest first."""

    def __init__(self) -> None:
        self.state = whole()
        self.action = whole()
        self.reward = real()
        self.first = self.size = 0

    def columns(self) -> tuple["array[Any]", ...]:
        return self.state, self.action, self.reward

    def make_room(self) -> int:
        for column in self.columns():
            del column[: self.first]
        self.size -= self.first
        self.first = 0
        return super().make_room()

    def add(self, state: int, action: int, reward: float) -> None:
        at = self.size
        self.state[at] = state
        self.action[at] = action
        self.reward[at] = reward
        self.size = at + 1

    def count(self) -> int:
        return self.size - self.first

    def visits_to(self, state: int, action: int) -> int:
        """How many of these steps took this action in this state."""
        visits = 0
        for at in range(self.first, self.size):
            if self.state[at] == state and self.action[at] == action:
                visits += 1
        return visits

    def newest_first(self) -> Iterator[tuple[int, int, float]]:
        """The state, action and reward of each step."""
        states = self.state[self.first : self.size][::-1]
        actions = self.action[self.first : self.size][::-1]
        rewards = self.reward[self.first : self.size][::-1]
        return zip(states, actions, rewards)  # noqa: B905 (numba)

    def rewards_newest_first(self) -> Iterator[float]:
        return iter(self.reward[self.first : self.size][::-1])

    def take_oldest(self) -> tuple[int, int]:
        at = self.first
        self.first = at + 1
        return self.state[at], self.action[at]

    def clear(self) -> None:
        self.size = self.first


class Traces(Memory):
    """The eligibility trace of each entry visited lately. All others are 0."""

    def __init__(self) -> None:
        self.state = whole()
        self.action = whole()
        self.trace = real()
        self.size = 0

    def columns(self) -> tuple["array[Any]", ...]:
        return self.state, self.action, self.trace

    def replace(self, state: int, action: int) -> None:
        """Set an entry's trace to 1."""
        at = 0
        while at < self.size and (self.state[at] != state or self.action[at] != action):
            at += 1
        self.state[at] = state
        self.action[at] = action
        self.trace[at] = 1.0
        self.size = max(self.size, at + 1)

    def live(self) -> Iterator[tuple[int, int, float]]:
        size = self.size
        return zip(self.state[:size], self.action[:size], self.trace[:size])  # noqa: B905 (numba)

    def decay(self, factor: float) -> None:
        states = self.state
        actions = self.action
        traces = self.trace
        kept = 0
        for at in range(self.size):
            trace = traces[at] * factor
            if trace >= FAINT:
                states[kept] = states[at]
                actions[kept] = actions[at]
                traces[kept] = trace
                kept += 1
        self.size = kept

    def clear(self) -> None:
        self.size = 0


class Model(Memory):
    """What has followed each entry that was tried, and how often (Sutton and Barto, section 8.2).

    Each different thing that has followed is an *outcome*, with a number that indexes the arrays
    below. In a world with no chance, only an entry's latest outcome counts, as in the book.
    Where rewards are noisy, no two are alike, so an outcome's reward is the mean of those seen.

    Outcomes are linked into lists. `first_from[entry]` is an entry's first, and
    `also_from[outcome]` the next of the same entry. Likewise `first_into[state]` and
    `also_into[outcome]` list those that lead to a state.
    """

    def __init__(self, states: int, actions: int, is_random: bool) -> None:
        self.actions = actions
        self.is_random = is_random
        self.is_noisy = False  # whoever makes the learner sets this, from the world
        self.size = 0  # how many outcomes are known
        self.entries = 0  # how many entries have been tried

        # Per outcome:
        self.state = whole()
        self.action = whole()
        self.next_state = whole()
        self.ended = whole()
        self.reward = real()
        self.times = whole()
        self.also_from = whole()
        self.also_into = whole()

        self.tried = whole()  # each entry's first outcome, in the order first tried
        self.first_from = whole(states * actions, NONE)
        self.tries = whole(states * actions)
        self.first_into = whole(states, NONE)

    def columns(self) -> tuple["array[Any]", ...]:
        facts = self.state, self.action, self.next_state, self.ended, self.reward
        return *facts, self.times, self.also_from, self.also_into, self.tried

    def make_room(self) -> int:
        return super().make_room() // self.actions  # a step may suppose all the other actions

    def outcomes(self, state: int, action: int) -> int:
        """The first of an entry's outcomes, or NONE."""
        return self.first_from[state * self.actions + action]

    def chance(self, outcome: int) -> float:
        """The share of its entry's tries that had this outcome."""
        entry = self.state[outcome] * self.actions + self.action[outcome]
        return self.times[outcome] / self.tries[entry]

    def add(self, state: int, action: int, reward: float, next_state: int, ended: bool) -> int:
        """Note a real step, and return the number of its outcome."""
        entry = state * self.actions + action
        found = self.first_from[entry]
        while found != NONE and not (
            self.next_state[found] == next_state
            and (self.is_noisy or self.reward[found] == reward)
            and self.ended[found] == ended
        ):
            found = self.also_from[found]

        is_news = found == NONE or self.times[found] == 0
        if is_news:
            self.forget_if_overruled(entry)
        elif not (self.is_random or self.is_noisy):
            return found  # with no chance, there is nothing to count
        if found == NONE:
            found = self.add_outcome(state, action, reward, next_state, ended)
        self.times[found] += 1
        self.tries[entry] += 1
        if self.is_noisy:
            self.reward[found] += (reward - self.reward[found]) / self.times[found]
        return found

    def add_outcome(
        self, state: int, action: int, reward: float, next_state: int, ended: bool
    ) -> int:
        """Give a new outcome its number, and link it into its two lists."""
        outcome = self.size
        self.size += 1
        self.state[outcome] = state
        self.action[outcome] = action
        self.reward[outcome] = reward
        self.next_state[outcome] = next_state
        self.ended[outcome] = ended

        self.also_into[outcome] = self.first_into[next_state]
        self.first_into[next_state] = outcome

        entry = state * self.actions + action
        first = self.first_from[entry]
        if first == NONE:
            self.first_from[entry] = outcome
            self.also_from[outcome] = NONE
            self.tried[self.entries] = outcome
            self.entries += 1
        else:  # it goes second, as `tried` holds on to the first
            self.also_from[outcome] = self.also_from[first]
            self.also_from[first] = outcome
        return outcome

    def forget_if_overruled(self, entry: int) -> None:
        """Something new has followed an entry. In a world with no chance, the old is false."""
        outcome = self.first_from[entry]
        while outcome != NONE:
            if not self.is_random or self.ended[outcome] == SUPPOSED:
                self.tries[entry] -= self.times[outcome]
                self.times[outcome] = 0
            outcome = self.also_from[outcome]

    def suppose(self, state: int, action: int, reward: float, next_state: int) -> None:
        """Note a step that was never taken. The first real one takes its place."""
        outcome = self.add(state, action, reward, next_state, False)
        self.ended[outcome] = SUPPOSED

    def sample(self, luck: float) -> tuple[int, int, float, int, bool]:
        """A remembered step: any entry evenly, then an outcome as often as it was seen.

        One random number does for both. Scaled by the number of entries, its whole part picks the
        entry, and its fraction, which is still random, picks one of that entry's tries.
        """
        scaled = luck * self.entries
        outcome = self.tried[int(scaled)]
        if self.also_from[outcome] != NONE:
            entry = self.state[outcome] * self.actions + self.action[outcome]
            picked_try = int(scaled % 1 * self.tries[entry])
            while picked_try >= self.times[outcome]:
                picked_try -= self.times[outcome]
                outcome = self.also_from[outcome]
        return (
            self.state[outcome],
            self.action[outcome],
            self.reward[outcome],
            self.next_state[outcome],
            self.ended[outcome] > 0,
        )


class Queue(Memory):
    """Entries by priority, each in it at most once.

    It is a binary heap: the item at place p has no lower priority than those at 2p + 1 and 2p + 2,
    so the highest is at place 0. Python's own `heapq` cannot raise a waiting item's priority.
    """

    def __init__(self, states: int, actions: int) -> None:
        self.actions = actions
        self.size = 0
        self.entry = whole(states * actions)  # per place
        self.priority = real(states * actions)  # per place
        self.place = whole(states * actions, NONE)  # per entry

    def make_room(self) -> int:
        return 2**62  # it has a place for every entry

    def put(self, place: int, entry: int, priority: float) -> None:
        self.entry[place] = entry
        self.priority[place] = priority
        self.place[entry] = place

    def push(self, state: int, action: int, priority: float) -> None:
        """An entry that is already waiting keeps the higher of its two priorities."""
        entry = state * self.actions + action
        place = self.place[entry]
        if place == NONE:
            place = self.size
            self.size += 1
        elif self.priority[place] >= priority:
            return
        while place > 0:  # move it up, past every lower priority
            parent = (place - 1) // 2
            if self.priority[parent] >= priority:
                break
            self.put(place, self.entry[parent], self.priority[parent])
            place = parent
        self.put(place, entry, priority)

    def pop(self) -> tuple[int, int]:
        """Take out the entry with the highest priority, and return its state and action."""
        top = self.entry[0]
        self.size -= 1
        # The last item fills the gap at the top, and moves down past every higher priority.
        last = self.entry[self.size]
        priority = self.priority[self.size]
        place = 0
        while 2 * place + 1 < self.size:
            child = 2 * place + 1
            if child + 1 < self.size and self.priority[child + 1] > self.priority[child]:
                child += 1
            if self.priority[child] <= priority:
                break
            self.put(place, self.entry[child], self.priority[child])
            place = child
        self.put(place, last, priority)
        self.place[top] = NONE
        return top // self.actions, top % self.actions
