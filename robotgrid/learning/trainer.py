"""A run of one of the algorithms: it can be tuned, coached, copied, explained and compiled."""

from collections.abc import Mapping
from typing import Any, Self

import numpy as np

from robotgrid.learning import accelerate
from robotgrid.learning.blame import AgentError, blamed, files_of
from robotgrid.learning.driver import NOTHING, Until
from robotgrid.learning.engines import interpreted, tables_of
from robotgrid.learning.explaining import explained
from robotgrid.learning.exploring import EpsilonGreedy
from robotgrid.learning.learners import SHARED, copy_of, make_learner, memories, size_of
from robotgrid.learning.run import FOREVER, Conduct, Run
from robotgrid.learning.steps import BROKE_TIE, COACHED, EXPLOITED, EXPLORED, Update
from robotgrid.worlds.level import Level
from robotgrid.worlds.world import Floats, Ints


class Trainer(Run):
    def __init__(self, level: Level, seed: int, most_points: int | None = None) -> None:
        super().__init__(level, seed, most_points)
        self.is_coached, self.watched = False, NOTHING
        shared = {
            "q": np.where(self.world.allowed, self.settings.initial_q, -np.inf),
            "visits": np.zeros(self.world.shape, np.int64),
            "rolls": self.first_roll,
            "epsilon": self.settings.epsilon,
        }
        self.take_on(make_learner(self.world, self.settings, shared))

    def take_on(self, learner: Any) -> None:
        self.learner, self._q, self._visits = learner, learner.q, learner.visits
        self._memories, self.is_theirs = memories(learner), not learner.is_ours
        if learner.is_ours:
            self.safe_stride = 1 + 2000 // (1 + 20 * len(self._memories) + learner.planning)

    @property
    def q(self) -> Floats:
        q: Floats = self._q  # while it is interpreted, the learner itself holds lists
        return q

    @property
    def visits(self) -> Ints:
        visits: Ints = self._visits
        return visits

    @property
    def uses_epsilon(self) -> bool:
        return isinstance(self.learner, EpsilonGreedy)

    def tune(self, changes: Mapping[str, Any]) -> None:
        """Change learning settings from the next step on. A new ε replaces the decayed one."""
        self.settings = self.settings.changed(changes)
        shared = {name: getattr(self.learner, name) for name in SHARED}
        if "epsilon" in changes:
            shared["epsilon"] = self.settings.epsilon
        self.take_on(make_learner(self.world, self.settings, shared, self.learner))

    def _meet_world(self) -> None:
        """Rows that are now walls keep their values, as a model may still lead there."""
        opened = self.world.allowed & (self.q == -np.inf)
        for table in tables_of(self.learner).values():
            if table.dtype == float and table.shape == opened.shape:
                table[opened & (table == -np.inf)] = self.settings.initial_q
        self.tune({})

    def keep_a_model(self) -> None:
        """Dyna's model outlives a change back to no planning."""
        if self.learner.plans == "replays" and not self.settings.planning:
            self.tune({"planning": 1})
            self.tune({"planning": 0})

    def force(self, action: int) -> None:
        """Decide the next action for the robot. It still learns from what happens."""
        if not self.world.allowed[self.at.state, action]:
            raise ValueError(f"{self.world.actions[action]} cannot be chosen here")
        self.at, self.is_coached = self.at._replace(action=action), True

    def conduct(self) -> Conduct:
        if self.uses_epsilon and self.learner.is_ours:
            return Conduct(self.epsilon)
        twin, strays, by_chance = self.copy(), 0, 0.0
        for _ in range(300):
            row, state = twin.q[twin.at.state].copy(), twin.at.state
            twin.advance(1, trace=1)
            strays += twin.recent(1)[0].how == EXPLORED
            by_chance += 1 - (row == row.max()).sum() / self.world.allowed[state].sum()
        return Conduct(strays / by_chance if by_chance >= 20 else 0, strays / 300)

    def compile(self) -> None:
        if not self.world.doubt:
            accelerate.compile_driver(self.world, self.learner, self.books)

    @property
    def is_compiled(self) -> bool:
        return not self.world.doubt and accelerate.is_ready(self.world, self.learner, self.books)

    def _room(self) -> int:
        room = FOREVER
        for memory in self._memories:
            room = min(room, memory.make_room())
        return room

    def _blame(self, error: BaseException) -> AgentError | None:
        return None if self.learner.is_ours else blamed(error, *files_of(self.learner.algorithm))

    def _work(self, until: Until) -> None:
        if self.watched != NOTHING:
            until = until._replace(log_from=0, watched=self.watched)
        self._take_steps(until)
        if not (self.learner.is_ours or np.isfinite(self.q[self.world.allowed]).all()):
            raise ArithmeticError("the Q-table holds NaN or infinity")

    def _take_steps(self, until: Until) -> None:
        world, learner, books, before = self.world, self.learner, self.books, self.at.steps
        is_logged = until.log_from < until.steps and until.watched == NOTHING
        if until.steps > before + 1 or not is_logged:
            if self.is_compiled:
                engine = accelerate.compiled(world, learner, books)
            else:
                engine = interpreted(world, learner, books, until.steps - before < self.q.size // 8)
            self._drive(engine, until._replace(pauses=is_logged))
            self.is_coached = self.is_coached and self.at.steps == before
            if not books.has_paused:
                return
            learner.rolls -= world.is_random  # the world's roll is made again
        updates: list[Update] = []
        row = self.q[self.at.state].copy()
        self._drive(
            explained(world, learner, books, updates), until._replace(steps=self.at.steps + 1)
        )
        (step,) = self.recent(1)
        is_best = row == row.max()
        how = (
            EXPLORED
            if not is_best[step.move.action]
            else BROKE_TIE
            if is_best.sum() > 1
            else EXPLOITED
        )
        self.explained = step._replace(
            how=COACHED if self.is_coached else how, updates=tuple(updates)
        )
        self.is_coached = False

    def frozen(self) -> "Trainer":
        return self.copy()

    def copy(self) -> Self:
        twin = self._copied()
        twin.take_on(copy_of(self.learner))
        return twin

    @property
    def size(self) -> int:
        return size_of(self.learner)
