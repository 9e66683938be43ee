"""The trainer owns a run of the built-in learner and feeds the loop."""

import copy
from collections.abc import Callable, Collection, Mapping
from functools import cached_property
from typing import Any, TypeVar

import numpy as np

from robotgrid.learning import compiled, loop
from robotgrid.learning.run import Conduct, Run, row_best
from robotgrid.learning.steps import Step, read_step
from robotgrid.learning.tables import (
    COACHED,
    NOTHING,
    RECORD_ROWS,
    TRACE_COLUMNS,
    TRACE_ROWS,
    Brain,
    Knobs,
    Notes,
    Orders,
    Progress,
    Rules,
)
from robotgrid.settings import ALGORITHMS
from robotgrid.worlds.chance import roll_outcome
from robotgrid.worlds.level import Level
from robotgrid.worlds.world import Event, Floats, Ints

Arrays = TypeVar("Arrays", Rules, Brain, Notes)
DICE_BLOCK = 1 << 17
FEW_OUTCOMES = 4000  # up to here, copying the tables to lists and back is worth it


class Dice:
    """A seed's random stream, readable from any position: a number is all a checkpoint needs."""

    def __init__(self, seed: int) -> None:
        self.seed = seed
        self.block = np.zeros(0, np.uint32)
        self.stop = 0  # the position just after the block

    @cached_property
    def generator(self) -> "np.random.PCG64":
        return np.random.PCG64(self.seed)

    def read(self, position: int, least: int) -> Ints:
        """Return at least `least` rolls, beginning at a position in the stream."""
        if not self.stop - len(self.block) <= position <= self.stop - least:
            self.generator.advance((position // 2 - self.stop // 2) % 2**128)  # two rolls a draw
            self.block = self.generator.random_raw(DICE_BLOCK // 2).view(np.uint32)
            self.stop = position // 2 * 2 + DICE_BLOCK
        return self.block[position - self.stop :]


class Trainer(Run):
    def __init__(self, level: Level, seed: int, most_points: int | None = None) -> None:
        super().__init__(level, seed, most_points)
        self.rules = Rules.of(self.world)
        self.dice = Dice(seed)
        self.watched = NOTHING
        ring = TRACE_ROWS * TRACE_COLUMNS
        self.notes = Notes(
            np.zeros(3 * RECORD_ROWS), np.zeros(ring), np.zeros(ring), np.zeros(1, np.int64)
        )
        q = np.where(self.world.allowed, self.settings.initial_q, -np.inf)
        best, whole = row_best(q).copy(), np.zeros(0, np.int64)
        self.brain = Brain(
            q=q.ravel(),
            visits=np.zeros(q.size, np.int64),
            best_value=best,
            best_action=q.argmax(axis=1).astype(np.uint8),
            ties=self.rules.menu_size.copy(),
            halves=np.zeros(0),
            tried=whole,
            tried_times=whole,
            seen_times=whole,
            seen_reward=np.zeros(0),
            taken_in=np.full(len(self.world.bonus_reward), NOTHING, np.int64),
        )
        self._equip()

    @property
    def q(self) -> Floats:
        return np.reshape(self.brain.q, self.world.shape)

    @property
    def visits(self) -> Ints:
        return np.reshape(self.brain.visits, self.world.shape)

    def tune(self, changes: Mapping[str, Any]) -> None:
        """Change learning settings from the next step on. A new ε replaces the decayed one."""
        self.settings = self.settings.changed(changes)
        if "epsilon" in changes:
            self.at = self.at._replace(epsilon=self.settings.epsilon)
        self._equip()

    def _equip(self) -> None:
        """Give the brain the extra tables that the settings need, and no others."""
        brain, entries, outcomes = self.brain, len(self.brain.q), len(self.world.reward)
        if self.settings.algorithm != "double-q":
            brain = brain._replace(halves=np.zeros(0))
        elif not brain.halves.size:
            brain = brain._replace(halves=np.tile(brain.q, 2))
        if self.settings.planning and not brain.tried.size:
            brain = brain._replace(
                tried=np.zeros(entries, np.int64),
                tried_times=np.zeros(entries, np.int64),
                seen_times=np.zeros(outcomes, np.int64),
                seen_reward=np.zeros(outcomes),
            )
        self.brain = brain
        values = (getattr(self.settings, name) for name in Knobs._fields[1:])
        self.knobs = Knobs(ALGORITHMS.index(self.settings.algorithm), *values)

    @property
    def upcoming_state(self) -> int:
        if self.at.state != NOTHING:
            return self.at.state
        starts = self.world.starts
        roll = int(self.dice.read(self.at.rolls, 1)[0]) if len(starts) > 1 else 0
        return int(starts[roll_outcome(self.world.start_threshold, 0, len(starts), roll)])

    def conduct(self) -> Conduct:
        return Conduct(self.at.epsilon)

    def force(self, action: int) -> None:
        """Decide the next action for the robot. It still learns from what happens."""
        if not self.world.allowed[self.upcoming_state, action]:
            raise ValueError(f"{self.world.actions[action]} cannot be chosen here")
        self.at = self.at._replace(action=action, how=COACHED)

    def _work(self, steps: int, episodes: int, trace_from: int, stop_on: Collection[Event]) -> bool:
        before = self.at
        events = sum(1 << event for event in stop_on)
        episodes = min(episodes, before.episodes + RECORD_ROWS)
        tracing = before.steps >= trace_from or self.watched != NOTHING
        steps = steps if tracing else min(steps, trace_from)
        orders = Orders(steps, episodes, events, trace_from, self.watched, tracing)
        dice = self.dice.read(before.rolls, 64 + 4 * self.settings.planning)
        if fast := compiled.READY.get(len(self.world.actions)):
            self.at = fast(self.rules, self.brain, self.knobs, before, orders, dice, self.notes)
        else:
            self.at = self._interpret(orders, dice)
        if finished := self.at.episodes - before.episodes:
            self.history.extend(self.notes.records[: 3 * finished].reshape(-1, 3).T)
        return bool(stop_on) and self.recent(1)[0].move.event in stop_on

    def _interpret(self, orders: Orders, dice: Ints) -> Progress:
        """Python indexes an array slowly, a memoryview faster, and a list fastest."""
        is_small = len(self.world.reward) <= FEW_OUTCOMES
        arguments = self.knobs, self.at, orders, dice.data, _viewed(self.notes)
        if not is_small or orders.steps - self.at.steps < len(self.brain.q):
            return loop.learn(_viewed(self.rules), _viewed(self.brain), *arguments)
        brain = _listed(self.brain)
        at = loop.learn(self._listed_rules, brain, *arguments)
        for array, values in zip(self.brain, brain, strict=True):
            array[:] = values
        return at

    @cached_property
    def _listed_rules(self) -> Rules:
        return _listed(self.rules)

    def recent(self, most: int) -> list[Step]:
        ring, steps = self.notes.trace.reshape(TRACE_ROWS, -1), []
        for number in range(self.at.steps, max(0, self.at.steps - most), -1):
            row = ring[number % TRACE_ROWS].tolist()
            if row[0] != number:  # that step was not traced
                break
            steps.append(read_step(row, self.world))
        return steps[::-1]

    def watch(self, entry: int) -> None:
        """Trace every update of one entry from now on, forgetting those of any other."""
        self.watched, self.notes.watch_count[0] = entry, 0

    def watched_updates(self, most: int) -> list[Step]:
        ring, count = self.notes.watch.reshape(TRACE_ROWS, -1), int(self.notes.watch_count[0])
        numbers = range(max(0, count - min(most, TRACE_ROWS)), count)
        return [read_step(ring[number % TRACE_ROWS].tolist(), self.world) for number in numbers]

    def gone(self, episode: int) -> frozenset[int]:
        return frozenset(np.flatnonzero(self.brain.taken_in == episode).tolist())

    def frozen(self) -> "Trainer":
        return self.copy()

    def copy(self) -> "Trainer":
        """An independent trainer with the same past and the same future."""
        twin = copy.copy(self)
        twin.brain = Brain(*(array.copy() for array in self.brain))
        twin.notes = Notes(*(array.copy() for array in self.notes))
        twin.history, twin.snapshots = self.history.copy(), list(self.snapshots)
        twin.past_tables, twin.dice = dict(self.past_tables), Dice(self.seed)
        return twin


def _converted(arrays: Arrays, convert: Callable[[Any], Any]) -> Arrays:
    items: list[Any] = [convert(a) if isinstance(a, np.ndarray) else a for a in arrays]
    return type(arrays)(*items)


def _viewed(arrays: Arrays) -> Arrays:
    return _converted(arrays, memoryview)


def _listed(arrays: Arrays) -> Arrays:
    return _converted(arrays, np.ndarray.tolist)
