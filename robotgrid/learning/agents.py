"""Running a student's own agent. Nothing else in robotgrid ever runs a user's code."""

import copy
import inspect
import operator
import random
import runpy
import sys
import traceback
from collections import deque
from collections.abc import Callable, Collection
from pathlib import Path
from typing import Any, Protocol, TypeVar

import numpy as np
from numpy.typing import ArrayLike

from robotgrid.errors import InputError, did_you_mean
from robotgrid.learning.run import Conduct, Run, Snapshot
from robotgrid.learning.steps import Step, Update
from robotgrid.learning.tables import EXPLOITED, EXPLORED, TRACE_ROWS
from robotgrid.worlds.episode import Episode
from robotgrid.worlds.level import Level
from robotgrid.worlds.world import Event, Floats, Ints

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


class AgentError(InputError):
    """The agent's own code failed, or answered with something unusable."""


def _blamed(error: BaseException, *files: str) -> AgentError:
    """Point at the deepest line of the student's file that the error passed through."""
    problem = f"{type(error).__name__}: {error}"
    if isinstance(error, SyntaxError):
        return AgentError(f"{error.filename}:{error.lineno}: SyntaxError: {error.msg}")
    own = [frame for frame in traceback.extract_tb(error.__traceback__) if frame.filename in files]
    if not own:
        return AgentError(f"{files[0]}: {problem}")
    last = own[-1]
    return AgentError(f"{last.filename}:{last.lineno}: in {last.name}: `{last.line}` {problem}")


def load_agent(name: str) -> AgentClass:
    """Run `my_agent.py:MyAgent`, and return the class."""
    file, _, class_name = name.rpartition(":")
    if not file or not class_name.isidentifier():
        raise InputError("name an agent as FILE:CLASS, such as my_agent.py:MyAgent")
    if not Path(file).is_file():
        raise InputError(f"there is no file {file}")
    sys.path.append(str(Path(file).resolve().parent))  # it may import its neighbours
    try:
        names = runpy.run_path(file, run_name="agent")
    except (Exception, SystemExit) as error:
        raise _blamed(error, file) from error
    if not inspect.isclass(names.get(class_name)):
        raise InputError(f"{file} has no class {class_name}.{did_you_mean(class_name, names)}")
    found: AgentClass = names[class_name]
    return found


class AgentRun(Run):
    def __init__(
        self, level: Level, seed: int, make: AgentClass, most_points: int | None = None
    ) -> None:
        super().__init__(level, seed, most_points)
        self.make, self.name = make, getattr(make, "__name__", "the agent")
        world_seed, agent_seed = np.random.SeedSequence(seed).spawn(2)
        self.rng = np.random.default_rng(world_seed)
        self.episode = self.last_episode = Episode(self.world, self.settings.max_steps, self.rng)
        self.steps: deque[Step] = deque(maxlen=TRACE_ROWS)
        self._q = np.where(self.world.allowed, 0.0, -np.inf)
        self._visits = np.zeros(self.world.shape, np.int64)
        self._read_at, self._last_goal = -1, 0
        # For its latest choices: did it stray from the table, and how often would chance have?
        self._strays: deque[tuple[bool, float]] = deque(maxlen=2000)
        self.failure: AgentError | None = None

        for method in ("choose", "learn", "q_values"):
            if not callable(getattr(make, method, None)):
                raise AgentError(f"{self.name} needs a method {method}. See docs/own-agent.md")
        methods = inspect.getmembers(make, inspect.isfunction)
        self.sources = [method.__code__.co_filename for _, method in methods] or [self.name]
        random.seed(seed)  # most students' agents draw from the global generators
        np.random.seed(seed % 2**32)
        offered = {
            "rng": np.random.default_rng(agent_seed),
            "settings": self.settings,
            "allowed": self.world.allowed.copy(),
        }
        extras = {
            name: offered[name] for name in inspect.signature(make).parameters & offered.keys()
        }
        self.agent: Agent[int] = self._call(lambda: make(*self.world.shape, **extras))
        self.at = self.at._replace(epsilon=self._epsilon())
        self._read_all()

    def _call(self, method: Callable[..., Any], *arguments: object) -> Any:
        try:
            return method(*arguments)
        except (Exception, SystemExit) as error:
            raise _blamed(error, *self.sources) from error

    def _epsilon(self) -> float:
        epsilon = getattr(self.agent, "epsilon", 0.0)
        return float(epsilon) if isinstance(epsilon, int | float) and 0 <= epsilon <= 1 else 0.0

    def _read_row(self, state: int) -> None:
        answer, allowed = self._call(self.agent.q_values, state), self.world.allowed[state]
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
        np.copyto(self._q[state], row, where=allowed)

    def _read_all(self) -> None:
        """One update may change any row, as it does with traces or a network."""
        if self._read_at != self.at.steps and not self.failure:
            for state in np.flatnonzero(self.world.can_act).tolist():
                self._read_row(state)
            self._read_at = self.at.steps

    def _choose(self, state: int) -> int:
        answer = self._call(self.agent.choose, state)
        allowed = self.world.choices(state)
        if not isinstance(answer, int | np.integer) or answer not in allowed:
            raise AgentError(
                f"{self.name}.choose({state}) returned {repr(answer)[:60]}, not one of {allowed}"
                + ". Give __init__ a parameter `allowed` to know which"
                * (len(allowed) < len(self._q[0]))
            )
        return operator.index(answer)

    def _step(self) -> Event:
        at, state = self.at, self.episode.state
        action = self._choose(state)
        row = self._q[state].tolist()
        old, best = row[action], max(row)
        how = EXPLOITED if old == best else EXPLORED
        self._strays.append((old != best, 1 - row.count(best) / (len(row) - row.count(-np.inf))))
        move = self.episode.step(action)
        self._call(self.agent.learn, state, action, move.reward, move.next_state, move.ended)
        self._read_row(state)
        self._visits[state, action] += 1
        update = Update("", 0, 0, 0, 0, old, 0, self._q.item(state, action))
        self.steps.append(Step(at.steps + 1, at.episodes, move, how, update))
        self.at = at._replace(steps=at.steps + 1, length=move.length, score=move.score)
        self.last_episode = self.episode
        if move.is_last:
            self.history.extend(np.array([[move.score], [move.length], [at.epsilon]]))
            self.episode = Episode(self.world, self.settings.max_steps, self.rng)
            goals = at.goals + (move.event == Event.GOAL)
            self._last_goal = at.episodes + 1 if goals > at.goals else self._last_goal
            self.at = self.at._replace(
                episodes=at.episodes + 1,
                length=0,
                score=0.0,
                goals=goals,
                cuts=at.cuts + move.cut_off,
                epsilon=self._epsilon(),
            )
        return move.event

    def _work(self, steps: int, episodes: int, trace_from: int, stop_on: Collection[Event]) -> bool:
        if self.failure:
            raise self.failure
        try:
            stopped = False
            while self.at.steps < steps and self.at.episodes < episodes and not stopped:
                stopped = self._step() in stop_on
            if len(self._q) <= FEW_STATES:
                self._read_all()
        except AgentError as error:
            self.failure = error  # half a step may have happened, so the run cannot go on
            raise
        return stopped

    def snapshot(self) -> Snapshot:
        self._read_all()
        return super().snapshot()

    @property
    def q(self) -> Floats:
        return self._q

    @property
    def visits(self) -> Ints:
        return self._visits

    @property
    def upcoming_state(self) -> int:
        return self.episode.state

    def conduct(self) -> Conduct:
        strays, by_chance = np.reshape(list(self._strays), (-1, 2)).sum(axis=0).tolist()
        randomness = strays / by_chance if by_chance >= 20 else 0
        misses = self.at.episodes - self._last_goal
        return Conduct(randomness, strays / max(1, len(self._strays)), misses)

    def frozen(self) -> "AgentRun":
        self._read_all()
        twin = copy.copy(self)
        twin._q, twin.history = self._q.copy(), self.history.copy()
        return twin

    def recent(self, most: int) -> list[Step]:
        return list(self.steps)[-most:]

    def gone(self, episode: int) -> frozenset[int]:
        return (self.episode if episode == self.at.episodes else self.last_episode).gone
