"""The trainer owns a run of the built-in learner and feeds the loop."""

import copy
from collections.abc import Collection, Mapping
from typing import Any, TypeVar

import numpy as np

from robotgrid.learning import compiled, loop
from robotgrid.learning.run import Run, row_best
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
    Rules,
)
from robotgrid.settings import ALGORITHMS
from robotgrid.worlds.chance import roll_outcome
from robotgrid.worlds.level import Level
from robotgrid.worlds.world import Event, Floats, Ints

Arrays = TypeVar("Arrays", Rules, Brain, Notes)
DICE_BLOCK = 1 << 16


class Dice:
    """A seed's random stream, readable from any position: a number is all a checkpoint needs."""

    def __init__(self, seed: int) -> None:
        self.generator = np.random.PCG64(seed)
        self.block = np.zeros(0, np.uint32)
        self.stop = 0  # the position just after the block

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
            best_action=q.argmax(axis=1).astype(np.int8),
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
        roll, starts = int(self.dice.read(self.at.rolls, 1)[0]), self.world.starts
        return int(starts[roll_outcome(self.world.start_threshold, 0, len(starts), roll)])

    def force(self, action: int) -> None:
        """Decide the next action for the robot. It still learns from what happens."""
        if not self.world.allowed[self.upcoming_state, action]:
            raise ValueError(f"{self.world.actions[action]} cannot be chosen here")
        self.at = self.at._replace(action=action, how=COACHED)

    def _work(self, steps: int, episodes: int, trace_from: int, stop_on: Collection[Event]) -> bool:
        before = self.at
        events = sum(1 << event for event in stop_on)
        episodes = min(episodes, before.episodes + RECORD_ROWS)
        orders = Orders(steps, episodes, events, trace_from, self.watched)
        dice = self.dice.read(before.rolls, 64 + 4 * self.settings.planning)
        if fast := compiled.READY.get(len(self.world.actions)):
            self.at = fast(self.rules, self.brain, self.knobs, before, orders, dice, self.notes)
        else:
            rules, brain, notes = _viewed(self.rules), _viewed(self.brain), _viewed(self.notes)
            self.at = loop.learn(rules, brain, self.knobs, before, orders, dice.data, notes)
        if finished := self.at.episodes - before.episodes:
            self.history.extend(self.notes.records[: 3 * finished].reshape(-1, 3).T)
        return bool(stop_on) and self.recent(1)[0].move.event in stop_on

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

    def copy(self) -> "Trainer":
        """An independent trainer with the same past and the same future."""
        twin = copy.copy(self)
        twin.brain = Brain(*(array.copy() for array in self.brain))
        twin.notes = Notes(*(array.copy() for array in self.notes))
        twin.history, twin.snapshots = self.history.copy(), list(self.snapshots)
        twin.dice = Dice(self.seed)
        return twin


def _viewed(arrays: Arrays) -> Arrays:
    """Python reads single items twice as fast through a memoryview as from an array."""
    return type(arrays)(*(item if isinstance(item, tuple) else item.data for item in arrays))
