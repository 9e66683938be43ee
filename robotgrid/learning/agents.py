"""Running a student's own agent, which keeps its table and its settings to itself."""

import copy
import inspect
import operator
import random
from collections import deque
from collections.abc import Callable
from typing import Protocol, TypeVar

import numpy as np
from numpy.typing import ArrayLike

from robotgrid.learning.algorithm import Learner
from robotgrid.learning.blame import AgentError, blamed, files_of
from robotgrid.learning.driver import Until
from robotgrid.learning.engines import interpreted
from robotgrid.learning.run import Conduct, Run, Snapshot
from robotgrid.learning.steps import EXPLOITED, EXPLORED, Update
from robotgrid.worlds.level import Level
from robotgrid.worlds.world import Floats, World

State = TypeVar("State", contravariant=True)
AgentClass = Callable[..., "Agent[int]"]
FEW_STATES = 2000  # with more, the whole table is asked for only when it is judged


class Agent(Protocol[State]):
    """All that robotgrid needs of a learner."""

    def choose(self, state: State) -> int: ...

    def learn(
        self, state: State, action: int, reward: float, next_state: State, ended: bool
    ) -> None: ...

    def q_values(self, state: State) -> ArrayLike: ...


class Table:
    """Our copy of an agent's Q-values, checked as it is read."""

    def __init__(self, agent: Agent[int], name: str, world: World) -> None:
        self.agent, self.name, self.world = agent, name, world
        self.q = np.where(world.allowed, 0.0, -np.inf)

    def read(self, state: int) -> None:
        answer, allowed = self.agent.q_values(state), self.world.allowed[state]
        try:
            row = np.asarray(answer, float)
        except (TypeError, ValueError):
            row = np.zeros(())
        if row.shape != allowed.shape:
            raise AgentError(
                f"{self.name}.q_values({state}) has the wrong shape: it returned "
                f"{repr(answer)[:60]}, not {len(allowed)} numbers, one for each action"
            )
        if not np.isfinite(row[allowed]).all():
            found = "NaN" if np.isnan(row).any() else "infinity"
            raise AgentError(f"{self.name}.q_values({state}) holds {found}: {row}")
        np.copyto(self.q[state], row, where=allowed)


class Guest(Learner):
    """Stands between the driver and an agent, and notes what the agent does."""

    def __init__(self, table: Table, rolls: int) -> None:
        self.table, self.agent, self.rolls = table, table.agent, rolls
        self.visits = np.zeros(table.world.shape, np.int64)
        # For its latest choices: did it stray from the table, and how often would chance have?
        self.strays: deque[tuple[bool, float]] = deque(maxlen=2000)
        self.finish_episode()

    def choose(self, state: int) -> int:
        answer, table = self.agent.choose(state), self.table
        allowed = table.world.choices(state)
        if not isinstance(answer, int | np.integer) or answer not in allowed:
            is_limited = len(allowed) < len(table.q[0])
            raise AgentError(
                f"{table.name}.choose({state}) returned {repr(answer)[:60]}, not one of {allowed}"
                + (". Give __init__ a parameter `allowed` to know which" if is_limited else "")
            )
        row = table.q[state].tolist()
        self.strays.append((row[answer] != max(row), 1 - row.count(max(row)) / len(allowed)))
        return operator.index(answer)

    def learn(self, state: int, action: int, reward: float, next_state: int, ended: bool) -> None:
        old = self.table.q.item(state, action)
        self.agent.learn(state, action, reward, next_state, ended)
        self.table.read(state)
        self.update = Update(state, action, old, self.table.q.item(state, action))

    def finish_episode(self) -> None:
        epsilon = getattr(self.agent, "epsilon", 0.0)
        self.epsilon = (
            float(epsilon) if isinstance(epsilon, int | float) and 0 <= epsilon <= 1 else 0
        )


class AgentRun(Run):
    def __init__(
        self, level: Level, seed: int, make: AgentClass, most_points: int | None = None
    ) -> None:
        super().__init__(level, seed, most_points)
        self.make, self.name = make, getattr(make, "__name__", "the agent")
        self._read_at, self._goals_by = (
            -1,
            {0: 0},
        )  # a count of goals → an episode by which it stood
        for method in ("choose", "learn", "q_values"):
            if not callable(getattr(make, method, None)):
                raise AgentError(f"{self.name} needs a method {method}. See docs/own-agent.md")
        random.seed(seed)  # most students' agents draw from the global generators
        np.random.seed(seed % 2**32)
        offered = {
            "rng": np.random.default_rng(seed),
            "settings": self.settings,
            "allowed": self.world.allowed.copy(),
        }
        extras = {n: offered[n] for n in inspect.signature(make).parameters & offered.keys()}
        with self._guarded():
            table = Table(make(*self.world.shape, **extras), self.name, self.world)
            self.learner, self._q = Guest(table, self.first_roll), table.q
        self._read_all()

    def _blame(self, error: BaseException) -> AgentError | None:
        return blamed(error, *files_of(self.make))

    def _read_all(self) -> None:
        """One update may change any row, as it does with traces or a network."""
        if self._read_at != self.at.steps and not self.failure:
            with self._guarded():
                for state in np.flatnonzero(self.world.can_act).tolist():
                    self.learner.table.read(state)
            self._read_at = self.at.steps

    def _work(self, until: Until) -> None:
        guest = self.learner
        self._drive(interpreted(self.world, guest, self.books, is_brief=True), until)
        for step in self.recent(1):
            how = EXPLORED if guest.strays[-1][0] else EXPLOITED
            self.explained = step._replace(how=how, updates=(guest.update,))
        if len(self._q) <= FEW_STATES:
            self._read_all()

    def snapshot(self) -> Snapshot:
        self._read_all()
        self._goals_by.setdefault(self.at.goals, self.at.episodes)
        return super().snapshot()

    @property
    def q(self) -> Floats:
        q: Floats = self._q
        return q

    def conduct(self) -> Conduct:
        latest = list(self.learner.strays)
        strays, by_chance = np.reshape(latest, (-1, 2)).sum(axis=0).tolist()
        misses = self.at.episodes - self._goals_by.get(self.at.goals, self.at.episodes)
        return Conduct(
            strays / by_chance if by_chance >= 20 else 0, strays / max(1, len(latest)), misses
        )

    def frozen(self) -> "AgentRun":
        self._read_all()
        twin = copy.copy(self)
        twin._q, twin.history = self._q.copy(), self.history.copy()
        return twin
