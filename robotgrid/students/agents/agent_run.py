"""Running a student's own agent, which keeps its table and its settings to itself.

The agent goes through the same driver as our algorithms, behind an AgentLearner. We cannot see
inside it, so we keep a copy of its Q-table by asking for rows: the visited one after each step, and
all of them whenever the table is drawn or judged.
"""

import copy
import operator
from collections import deque
from collections.abc import Callable
from contextlib import AbstractContextManager
from typing import Any, NamedTuple, Self

import numpy as np

from robotgrid.learning.algorithm import FORBIDDEN, Learner
from robotgrid.levels.level import Level
from robotgrid.mdp.world import Flags, Floats, World
from robotgrid.settings import Settings
from robotgrid.students.agents.adapter import AgentAdapter
from robotgrid.students.agents.random_state import own_random_state, seeded_random_state
from robotgrid.training.agent_errors import AgentError, as_agent_error, files_of
from robotgrid.training.greedy_policy import PolicySnapshot
from robotgrid.training.interpreted_driver import Engine, as_lazy_rows, interpreted_engine
from robotgrid.training.run import Batch, Run, RunBehaviour
from robotgrid.training.step_record import EXPLOITED, EXPLORED, Update

AgentClass = Callable[..., Any]

FEW_STATES = 2000  # with more, the whole table is asked for only when it is judged
REMEMBERED_CHOICES = 2000
NEVER_READ = -1
LONGEST_QUOTE = 60  # characters of a wrong answer, in a message
DICTIONARY_OVERHEAD = 20  # a guess at how much larger a dictionary of floats is than an array


def checked_row(answer: Any, allowed: Flags, source: str) -> Floats:
    """What an agent gave as a row of Q-values, as an array. `source` names it in an error."""
    try:
        row = np.array(answer, float)
    except (TypeError, ValueError):
        row = np.zeros(())  # which has the wrong shape, and is refused below
    if row.shape != allowed.shape:
        raise AgentError(
            f"{source} has the wrong shape: it is {repr(answer)[:LONGEST_QUOTE]}, "
            f"not {len(allowed)} numbers, one for each action"
        )
    if not np.isfinite(row[allowed]).all():
        what = "NaN" if np.isnan(row).any() else "infinity"
        raise AgentError(f"{source} holds {what}: {row}")
    return row


def checked_choice(adapter: AgentAdapter, state: int, allowed: list[int]) -> int:
    """Ask an agent for an action, and raise AgentError unless it is an allowed one."""
    answer = adapter.choose(state)
    if isinstance(answer, int | np.integer) and answer in allowed:
        return operator.index(answer)
    call = f"{adapter.name}.{adapter.names['choose']}({state})"
    message = f"{call} returned {repr(answer)[:LONGEST_QUOTE]}, not one of {allowed}"
    if len(allowed) < adapter.actions:
        message += ". Give __init__ a parameter `allowed` to know which"
    raise AgentError(message)


class Choice(NamedTuple):
    has_strayed: bool  # it took an action that its table does not rate best
    chance_of_straying: float  # for a robot that chooses at random


class KnownValues:
    """Our copy of an agent's Q-table, which is as fresh as the last time each row was read."""

    def __init__(self, values: Floats) -> None:
        self.values = values

    def read_row(self, adapter: AgentAdapter, state: int, allowed: Flags) -> None:
        call = f"{adapter.name}.{adapter.names['values']}({state})"
        row = checked_row(adapter.values(state), allowed, call)
        np.copyto(self.values[state], row, where=allowed)


class AgentLearner(Learner):
    """Stands between the driver and an agent, and notes what the agent does."""

    def __init__(self, adapter: AgentAdapter, world: World, settings: Settings, rolls: int) -> None:
        self.adapter = adapter
        self.world = world
        self.settings = settings
        self.rolls = rolls
        self.table = KnownValues(np.where(world.allowed, 0.0, FORBIDDEN))
        self.visits = np.zeros(world.shape, np.int64)
        self.length = 0  # of the episode so far
        self.latest_choices: deque[Choice] = deque(maxlen=REMEMBERED_CHOICES)
        self.epsilon_names = list(adapter.declared("epsilon"))
        self._read_epsilon()

    def read_row(self, state: int) -> None:
        self.table.read_row(self.adapter, state, self.world.allowed[state])

    def choose(self, state: int) -> int:
        allowed = self.world.choices(state)
        action = checked_choice(self.adapter, state, allowed)
        row = self.table.values[state].tolist()
        best = max(row)
        best_share = row.count(best) / len(allowed)
        self.latest_choices.append(Choice(row[action] != best, 1 - best_share))
        return action

    def learn(
        self, state: int, action: int, reward: float, next_state: int, ended: bool
    ) -> int | None:
        """Pass a step on. If the agent learns as SARSA does, its next action is chosen first."""
        q = self.table.values
        self.length += 1
        next_action = None
        if ended:
            next_value = 0.0
        elif self.adapter.takes("next_action"):
            next_action = self.choose(next_state)
            next_value = q.item(next_state, next_action)
        else:
            next_value = float(q[next_state].max())

        old = q.item(state, action)
        self.adapter.learn(
            state=state,
            action=action,
            reward=reward,
            next_state=next_state,
            ended=ended,
            truncated=self.length >= self.settings.max_steps and not ended,
            next_action=next_action or 0,
        )
        self.read_row(state)
        self._last_step = Update(state, action, old, q.item(state, action)), reward, next_value
        return next_action

    def last_update(self) -> Update:
        """The latest update, and the textbook's at the agent's own rates, or else the level's."""
        update, reward, next_value = self._last_step
        alpha = self._rate("alpha")
        gamma = self._rate("gamma")
        expected = update.old + alpha * (reward + gamma * next_value - update.old)
        return update._replace(expected=(expected, alpha, gamma))

    def _rate(self, name: str) -> float:
        declared = self.adapter.declared_anywhere(name)
        rate: float = declared[0] if declared else self.settings[name]
        return rate

    def finish_episode(self) -> None:
        self.length = 0
        self.adapter.finish()
        self._read_epsilon()

    def _read_epsilon(self) -> None:
        """Of several attributes that are named like ε, the smallest is the one that decays."""
        values = [getattr(self.adapter.agent, name) for name in self.epsilon_names]
        self.epsilon = min([float(value) for value in values if 0 <= value <= 1], default=0.0)

    def copy(self) -> "AgentLearner":
        twin = copy.copy(self)
        twin.adapter = copy.deepcopy(self.adapter)
        twin.table = KnownValues(self.table.values.copy())
        twin.visits = self.visits.copy()
        twin.latest_choices = self.latest_choices.copy()
        return twin


class AgentRun(Run):
    """A run of a student's agent. Every call of the agent is made with its own random state."""

    learner: AgentLearner
    agent_class: AgentClass

    def __init__(
        self, level: Level, seed: int, agent_class: AgentClass, most_points: int | None = None
    ) -> None:
        super().__init__(level, seed, most_points)
        self.agent_class = agent_class
        self._random_state = seeded_random_state(seed)
        self._table_read_at = NEVER_READ  # the count of steps when all the rows were last read
        self._is_in_agent = False
        self._episode_with_goals = {0: 0}  # a count of goals → an episode by which it stood
        self._call_learner(self._make_agent)
        self._read_table()
        self.first_q = self.q.copy()

    def _make_agent(self) -> None:
        adapter = AgentAdapter(self.agent_class, self.world.allowed, self.settings, self.seed)
        self.learner = AgentLearner(adapter, self.world, self.settings, self.first_roll)
        self.wiring = str(adapter)

    @property
    def learner_name(self) -> str:
        return getattr(self.agent_class, "__name__", "the agent")

    @property
    def learner_classes(self) -> list[Any]:
        return [self.agent_class]

    # Calling the agent

    @property
    def runs_user_code(self) -> bool:
        return True

    def _as_agent_error(self, error: BaseException) -> AgentError:
        return as_agent_error(error, *files_of(self.agent_class))

    def _call_learner(self, work: Callable[[], None]) -> None:
        """Do some work that calls the agent. It may come here again from inside that work."""
        if self._is_in_agent:  # the table is being read for a snapshot, in the middle of a batch
            work()
            return
        self._is_in_agent = True
        try:
            with own_random_state(self._random_state):
                super()._call_learner(work)
        finally:
            self._is_in_agent = False

    def _take_batch(self, batch: Batch) -> None:
        super()._take_batch(batch)
        if len(self.q) <= FEW_STATES:
            self._read_table()

    def _engine_for(self, steps: int) -> AbstractContextManager[Engine]:
        return interpreted_engine(self.driver_parts(), as_lazy_rows)

    def _take_explained_step(self) -> None:
        step = self._take_logged_step(self._engine_for(1))
        how = EXPLORED if self.learner.latest_choices[-1].has_strayed else EXPLOITED
        self.explained = step._replace(how=how, updates=(self.learner.last_update(),))

    def _fit_learner_to_world(self) -> None:
        self.learner.world = self.world
        self._table_read_at = NEVER_READ

    # Reading its table

    @property
    def q(self) -> Floats:
        return self.learner.table.values

    def _read_table(self) -> None:
        """Read every row, as one update may change any, with traces or a network."""

        def read_every_row() -> None:
            for state in np.flatnonzero(self.world.can_act).tolist():
                self.learner.read_row(state)

        if self._table_read_at != self.position.steps and not self.failure:
            self._call_learner(read_every_row)
            self._table_read_at = self.position.steps

    def _prepare_snapshot(self) -> None:
        self._read_table()
        self._episode_with_goals.setdefault(self.position.goals, self.position.episodes)

    def _copy_table(self, name: str, engine: Engine) -> Any:
        self._prepare_snapshot()
        return self.q.copy() if name == "q" else engine.copy_of(name)

    def snapshot(self) -> PolicySnapshot:
        self._prepare_snapshot()
        return super().snapshot()

    def behaviour(self) -> RunBehaviour:
        """How often it has lately strayed from its table, and how long since it reached a goal."""
        choices = list(self.learner.latest_choices)
        strays = sum(choice.has_strayed for choice in choices)
        strays_by_chance = sum(choice.chance_of_straying for choice in choices)
        now = self.position
        last_goal_episode = self._episode_with_goals.get(now.goals, now.episodes)
        misses = now.episodes - last_goal_episode
        return RunBehaviour.from_counts(len(choices), strays, strays_by_chance, misses)

    # Copies

    @property
    def can_copy(self) -> bool:
        """Not if it holds something like a file, or a table that a copy would share."""
        adapter = self.learner.adapter
        try:
            copied_tables = self.copy().learner.adapter.tables()
        except Exception:  # a student's object can refuse to be copied in any way at all
            return False
        if not copied_tables:  # then it must at least hold something that could be a table
            attributes = getattr(adapter.agent, "__dict__", {}).values()
            return any(not np.isscalar(value) for value in attributes)
        return all(fetch() is not copied_tables[name]() for name, fetch in adapter.tables().items())

    def copy(self) -> Self:
        twin = self._copy_without_learner()
        twin.learner = self.learner.copy()
        twin._random_state = list(self._random_state)
        twin._episode_with_goals = dict(self._episode_with_goals)
        return twin

    def frozen(self) -> "AgentRun":
        self._read_table()
        twin = copy.copy(self)
        twin.history = self.history.copy()
        twin.learner = copy.copy(self.learner)
        twin.learner.table = KnownValues(self.q.copy())
        return twin

    def restarted(self, level: Level, seed: int, most_points: int | None = None) -> "AgentRun":
        return AgentRun(level, seed, self.agent_class, most_points)

    @property
    def size(self) -> int:
        return DICTIONARY_OVERHEAD * self.q.nbytes
