"""Rewinding a run: checkpoints, plus a list of what the user did, replayed exactly."""

import time
from collections.abc import Collection, Iterator, Mapping
from typing import Any, NamedTuple

from robotgrid.learning.run import FOREVER
from robotgrid.learning.steps import Step
from robotgrid.learning.tables import TRACE_ROWS
from robotgrid.learning.trainer import Trainer
from robotgrid.worlds.level import Level
from robotgrid.worlds.world import Event

MEMORY = 150_000_000  # bytes for checkpoints
MOST_CHECKPOINTS = 40
SPACING = 0.025  # seconds of learning between checkpoints, and so the most that `back` replays
SLICE = 0.005  # seconds of replay between two breaths


class Change(NamedTuple):
    """New settings, or an action forced on the robot, made after some step."""

    step: int
    what: Mapping[str, Any] | int


class Checkpoint(NamedTuple):
    trainer: Trainer
    applied: int  # how many of the changes it already includes


class Timeline:
    def __init__(self, trainer: Trainer) -> None:
        self.trainer = trainer
        self.changes: list[Change] = []
        self.applied = 0
        self.checkpoints: list[Checkpoint] = []
        self._keep()

    def change(self, what: Mapping[str, Any] | int) -> None:
        """Do something new now, which replaces any future that was rewound."""
        self._apply(what)
        self.changes[self.applied :] = [Change(self.trainer.at.steps, what)]
        self.applied += 1

    def _apply(self, what: Mapping[str, Any] | int) -> None:
        if isinstance(what, int):
            self.trainer.force(what)
        else:
            self.trainer.tune(what)

    def advance(
        self,
        steps: int = FOREVER,
        episodes: int = FOREVER,
        *,
        trace: int = 0,
        stop_on: Collection[Event] = (),
    ) -> bool:
        """Like `Run.advance`, but repeats the user's changes as their moments come round."""
        began, run = time.perf_counter(), self.trainer
        last_step, last_episode, stopped = run.at.steps + steps, run.at.episodes + episodes, False
        while True:
            while self._next_change() <= run.at.steps:
                self._apply(self.changes[self.applied].what)
                self.applied += 1
            if stopped or run.at.steps >= last_step or run.at.episodes >= last_episode:
                break
            stop = min(last_step, self._next_change())
            left = last_episode - run.at.episodes
            stopped = run.advance(stop - run.at.steps, left, trace=trace, stop_on=stop_on)
        self._patience -= time.perf_counter() - began
        if self._patience < 0:
            self._keep()
        return stopped

    def relabel(self, level: Level) -> None:
        for trainer in (self.trainer, *(checkpoint.trainer for checkpoint in self.checkpoints)):
            trainer.relabel(level)

    def _next_change(self) -> int:
        return self.changes[self.applied].step if self.applied < len(self.changes) else FOREVER * 2

    def _keep(self) -> None:
        """Take a checkpoint, and thin the old ones so that gaps grow with their age."""
        began = time.perf_counter()
        self.checkpoints.append(Checkpoint(self.trainer.copy(), self.applied))
        size = sum(array.nbytes for array in self.trainer.brain) + self.trainer.history.sums.nbytes
        if len(self.checkpoints) > min(MOST_CHECKPOINTS, max(4, MEMORY // size)):
            steps = [checkpoint.trainer.at.steps for checkpoint in self.checkpoints]
            gaps = [
                (after - before) / (steps[-1] - after + 1)
                for before, after in zip(steps, steps[2:], strict=False)
            ]
            del self.checkpoints[1 + gaps.index(min(gaps))]
        self._patience = max(SPACING, 12 * (time.perf_counter() - began))  # under a tenth's cost

    def _restore(self, index: int) -> None:
        del self.checkpoints[index + 1 :]
        watched, (trainer, self.applied) = self.trainer.watched, self.checkpoints[index]
        self.trainer, self._patience = trainer.copy(), SPACING
        if watched != trainer.watched:
            self.trainer.watch(watched)
        self.advance(0)

    def seek(self, step: int = FOREVER, episode: int = FOREVER) -> Iterator[float]:
        """Go to just after a step, or to the end of an episode, yielding the share done."""
        behind = [
            index
            for index, (trainer, _) in enumerate(self.checkpoints)
            if trainer.at.steps <= step and (trainer.at.episodes, trainer.at.length) <= (episode, 0)
        ]
        now = self.trainer.at
        if now.steps > step or (now.episodes, now.length) > (episode, 0):
            self._restore(behind[-1] if behind else 0)
        start, size = self.trainer.at, max(1, 500 // (1 + self.trainer.settings.planning))
        while (at := self.trainer.at).steps < step and at.episodes < episode:
            if at != start:
                yield max(
                    (at.steps - start.steps) / (step - start.steps),
                    (at.episodes - start.episodes) / (episode - start.episodes),
                )
            began, is_last = time.perf_counter(), at.episodes == episode - 1
            count = min(size, step - at.steps)
            trace = count if is_last else TRACE_ROWS // 2
            self.advance(count, max(1, episode - 1 - at.episodes), trace=trace)
            took = max(time.perf_counter() - began, 1e-6)
            size = max(1, min(4 * size, int(count * SLICE / took)))

    def past_updates(self, entry: int, most: int) -> Iterator[list[Step]]:
        """Find an entry's latest updates by replaying the past on a copy, newest stretch first.

        Yields what is found so far after every few milliseconds of work.
        """
        found: list[Step] = []
        stop, visits = self.trainer.at.steps, self.trainer.brain.visits[entry]
        changes = list(self.changes)
        for checkpoint in self.checkpoints[::-1]:
            before = checkpoint.trainer
            if before.brain.visits[entry] < visits:
                replay = Timeline(before)
                replay.changes, replay.applied = changes, checkpoint.applied
                replay.checkpoints, replay.trainer = [checkpoint], before.copy()
                replay.trainer.watch(entry)
                for _ in replay.seek(stop):
                    yield found
                found = replay.trainer.watched_updates(most - len(found)) + found
            if len(found) >= most:
                break
            stop, visits = before.at.steps, before.brain.visits[entry]
        yield found
