"""A run of one of the algorithms: it can be tuned, coached, copied, explained and compiled."""

from collections.abc import Mapping
from contextlib import AbstractContextManager
from typing import Any, Self

import numpy as np

from robotgrid.learning.algorithm import FORBIDDEN, Algorithm
from robotgrid.learning.exploring import EpsilonGreedy
from robotgrid.levels.level import Level
from robotgrid.mdp.world import Floats
from robotgrid.training import quick_max
from robotgrid.training.agent_errors import AgentError, as_agent_error, files_of
from robotgrid.training.interpreted_driver import (
    Engine,
    as_lazy_rows,
    as_lists,
    interpreted_engine,
    tables_of,
)
from robotgrid.training.jit import compiled_driver
from robotgrid.training.learner_factory import (
    CARRIED_OVER,
    copy_of,
    make_learner,
    memories_of,
    size_of,
)
from robotgrid.training.plain_sum import summing_plainly
from robotgrid.training.run import FOREVER, Batch, Run, RunBehaviour
from robotgrid.training.step_record import BROKE_TIE, COACHED, EXPLOITED, EXPLORED, Update
from robotgrid.training.update_tracing import tracing_updates

CHECKED_STEPS = 3000  # for checking a user's compiled algorithm against the interpreted one
OBSERVED_STEPS = 300  # for seeing how often a robot strays, where no ε says so
QUICK_STEPS = 2000  # of plain Q-learning: they take about a millisecond
MEMORY_COST = 20  # a step that keeps traces or a model costs about this many plain ones


class Trainer(Run):
    may_compile = True

    def __init__(self, level: Level, seed: int, most_points: int | None = None) -> None:
        super().__init__(level, seed, most_points)
        beginning = {
            "q": np.where(self.world.allowed, self.settings.initial_q, FORBIDDEN),
            "visits": np.zeros(self.world.shape, np.int64),
            "rolls": self.first_roll,
            "epsilon": self.settings.epsilon,
        }
        self._use_learner(make_learner(self.world, self.settings, beginning))

    def _use_learner(self, learner: Any) -> None:
        self.learner = learner
        self._memories = memories_of(learner)
        if learner.is_ours:
            step_cost = 1 + MEMORY_COST * len(self._memories) + learner.planning
            self.safe_batch_steps = 1 + QUICK_STEPS // step_cost

    # What is learning

    @property
    def algorithm(self) -> type[Algorithm]:
        algorithm: type[Algorithm] = self.learner.algorithm
        return algorithm

    @property
    def learner_name(self) -> str:
        return self.settings.algorithm

    @property
    def learner_classes(self) -> list[Any]:
        return [self.algorithm, type(self.learner)]

    @property
    def uses_epsilon(self) -> bool:
        return isinstance(self.learner, EpsilonGreedy)

    @property
    def q(self) -> Floats:
        q: Floats = self.learner.q
        return q

    def behaviour(self) -> RunBehaviour:
        """ε says it all for our own ε-greedy robots. Any other is watched, on a copy."""
        if self.uses_epsilon and self.learner.is_ours:
            return RunBehaviour(self.epsilon)
        twin = self.copy()
        strays = 0
        strays_by_chance = 0.0
        for _ in range(OBSERVED_STEPS):
            state = twin.position.state
            row = twin.q[state]
            best_share = (row == row.max()).sum() / self.world.allowed[state].sum()
            strays_by_chance += 1 - best_share
            twin.advance(1, trace=1)
            if twin.recent(1)[0].how == EXPLORED:
                strays += 1
        return RunBehaviour.from_counts(OBSERVED_STEPS, strays, strays_by_chance)

    # Changes in mid-run

    def tune(self, changes: Mapping[str, Any]) -> None:
        """Change learning settings from the next step on. A new ε replaces the decayed one."""
        self.settings = self.settings.changed(changes)
        carried = {name: getattr(self.learner, name) for name in CARRIED_OVER}
        if "epsilon" in changes:
            carried["epsilon"] = self.settings.epsilon
        self._use_learner(make_learner(self.world, self.settings, carried, self.learner))

    def keep_a_model(self) -> None:
        """Give the learner Dyna's model although it does no planning now, as if it once had."""
        if self.learner.plans == "replays" and not self.settings.planning:
            self.tune({"planning": 1})
            self.tune({"planning": 0})

    def force(self, action: int) -> None:
        if not self.world.allowed[self.position.state, action]:
            raise ValueError(f"{self.world.actions[action]} cannot be chosen here")
        self.position = self.position._replace(action=action)
        self.is_coached = True

    def _fit_learner_to_world(self) -> None:
        """Rows that are now walls keep their values, as a model may still lead there."""
        is_opened = self.world.allowed & (self.q == FORBIDDEN)
        for table in tables_of(self.learner).values():
            if table.dtype == float and table.shape == is_opened.shape:
                table[is_opened & (table == FORBIDDEN)] = self.settings.initial_q
        self.tune({})  # which tells the learner what can now be chosen where

    # Compiling

    def compile(self) -> None:
        if self.world.why_no_table:  # each step calls a live environment, which numba cannot do
            return
        parts = self.driver_parts(is_compiled=True)
        is_new = compiled_driver.compile_driver(parts)
        if is_new and self.runs_user_code and not self._compiles_faithfully():
            compiled_driver.give_up(parts, "its numbers would differ")

    def _compiles_faithfully(self) -> bool:
        """Try a user's algorithm both ways, as numba works some things out unlike Python."""
        compiled = self.copy()
        plain = self.copy()
        plain.may_compile = False
        for twin in (compiled, plain):
            twin.advance(CHECKED_STEPS)
        return compiled.position == plain.position and np.array_equal(compiled.q, plain.q)

    @property
    def is_compiled(self) -> bool:
        if self.world.why_no_table or not self.may_compile or not compiled_driver.READY:
            return False
        return compiled_driver.is_ready(self.driver_parts(is_compiled=True))

    # Taking steps

    @property
    def runs_user_code(self) -> bool:
        return not self.learner.is_ours

    def _as_agent_error(self, error: BaseException) -> AgentError:
        return as_agent_error(error, *files_of(self.algorithm))

    def _make_room(self) -> int:
        room = FOREVER
        for memory in self._memories:
            room = min(room, memory.make_room())
        return room

    def _take_batch(self, batch: Batch) -> None:
        if self.runs_user_code:
            with summing_plainly(self.algorithm):
                super()._take_batch(batch)
            if not np.isfinite(self.q[self.world.allowed]).all():
                raise ArithmeticError("the Q-table holds NaN or infinity")
        else:
            super()._take_batch(batch)

    def _engine_for(self, steps: int) -> AbstractContextManager[Engine]:
        if self.is_compiled:
            return compiled_driver.compiled_engine(self.driver_parts(is_compiled=True))
        visits_few_rows = steps < self.q.size // 8
        make_rows = as_lazy_rows if visits_few_rows else as_lists
        learner_class: type = type(self.learner)
        if quick_max.IS_WORTH_IT and self.learner.is_ours and len(self.world.actions) == 4:
            learner_class = quick_max.with_quick_max(learner_class)
        return interpreted_engine(self.driver_parts(), make_rows, learner_class)

    def _take_explained_step(self) -> None:
        row = self.q[self.position.state]
        is_best = row == row.max()
        is_coached = self.is_coached
        updates: list[Update] = []
        step = self._take_logged_step(tracing_updates(self.world, self.driver_parts(), updates))
        if is_coached:
            how = COACHED
        elif not is_best[step.move.action]:
            how = EXPLORED
        elif is_best.sum() > 1:
            how = BROKE_TIE
        else:
            how = EXPLOITED
        self.explained = step._replace(how=how, updates=tuple(updates))

    # Copies

    def copy(self) -> Self:
        twin = self._copy_without_learner()
        twin._use_learner(copy_of(self.learner))
        return twin

    def frozen(self) -> "Trainer":
        return self.copy()

    def restarted(self, level: Level, seed: int, most_points: int | None = None) -> "Trainer":
        return Trainer(level, seed, most_points)

    @property
    def size(self) -> int:
        return size_of(self.learner)
