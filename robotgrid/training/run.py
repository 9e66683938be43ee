"""A run: one learner on one level with one seed. The screen and the reports see only this.

The driver only takes steps. A run does everything round it: it keeps the history and the snapshots
of the policy, changes the map on schedule, and has the last step explained for the screen.
"""

import copy
import random
import threading
from abc import ABC, abstractmethod
from array import array
from bisect import bisect
from collections.abc import Callable, Collection, Mapping
from contextlib import AbstractContextManager
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple, Self

import numpy as np

from robotgrid.errors import InputError
from robotgrid.learning.algorithm import Algorithm
from robotgrid.levels.cell_edits import MapEdit
from robotgrid.levels.level import Level
from robotgrid.levels.map_changes import apply_edits, edits_by_hand, latest
from robotgrid.mdp.episode import Move, took_bonus
from robotgrid.mdp.random_stream import RandomStream, first_position
from robotgrid.mdp.simulator import NEVER, no_bonus_taken, simulator_for
from robotgrid.mdp.world import ENDINGS, Flags, Floats, Ints, MoveKind
from robotgrid.settings import Settings
from robotgrid.training.agent_errors import AgentError, run_with_time_limit
from robotgrid.training.driver import MOST_RECORDS, EpisodeRecords, RunLimits, RunPosition
from robotgrid.training.episode_history import SERIES, History
from robotgrid.training.greedy_policy import PolicySnapshot, add_snapshots, due_after, greedy_in
from robotgrid.training.interpreted_driver import FEW_ENTRIES, DriverParts, Engine
from robotgrid.training.step_log import NOTHING, LoggedMove, StepLog, logged_actions, logged_move
from robotgrid.training.step_record import StepRecord

FOREVER = 2**62  # a count of steps or episodes that no run reaches
MOST_COPIED = 100_000  # entries, in copies of the table that wait to become snapshots
LEAST_CHANCE_STRAYS = 20  # if pure chance would stray less often than this, a run shows nothing

TableCopies = dict[str, list[Any]]  # by the table's name: its copies, in order


def fresh_seed() -> int:
    return random.SystemRandom().randrange(10_000)  # short enough to read, and type again


class RunBehaviour(NamedTuple):
    """How a robot has lately acted. To *stray* is to take an action that is not a best one."""

    randomness: float  # 0 if it never strays, and 1 if it strays as often as pure chance would
    strayed: float = 0  # the share of its latest steps that strayed
    misses: int = 0  # episodes since it last reached a goal, if its exploring may not explain that

    @classmethod
    def from_counts(
        cls, steps: int, strays: float, strays_by_chance: float, misses: int = 0
    ) -> "RunBehaviour":
        randomness = strays / strays_by_chance if strays_by_chance >= LEAST_CHANCE_STRAYS else 0
        return cls(randomness, strays / max(1, steps), misses)


class Batch(NamedTuple):
    """Some steps to take in one go, and which of them the screen wants to know about."""

    steps: int  # stop once the run has done this many
    episodes: int  # or this many of these
    log_from: int  # log each step after this many
    last_kinds: int = 0  # a bit for each kind of move after which to stop
    is_explained: bool = True  # if not, every step is logged, and none is slowed to be explained


class Run(ABC):
    """There are two kinds: a Trainer runs an algorithm, and an AgentRun runs a student's agent.

    Other code need not ask which it has:

    - `algorithm` is the algorithm's class. It is None for an agent, which keeps its settings and
      its workings to itself, and so cannot be tuned, coached, saved or compiled. `tune` and `force`
      then raise InputError, and `compile` does nothing.
    - `agent_class` is the student's class, and None for an algorithm.
    - `restarted`, `can_copy`, `learner_name`, `learner_classes` and `wiring` work for both.
    """

    learner: Any
    agent_class: Callable[..., Any] | None = None
    wiring = ""  # for an agent: which of its methods does which job, in words
    is_coached = False  # the next action was chosen by `force`
    safe_batch_steps = 1  # steps that are sure to take only a moment
    patience: float | None = None  # seconds to wait for a user's code; the app sets it

    def __init__(self, level: Level, seed: int, most_points: int | None = None) -> None:
        """With `most_points`, a long run's history is averaged down to that many points."""
        level = level.for_seed(seed)
        self.first_level = level
        self.edits: tuple[MapEdit, ...] = ()
        self.level = level  # with the edits made
        self.world = level.world
        self.settings: Settings = level.settings
        self.seed = seed

        simulator = simulator_for(self.world)
        start_roll = first_position(seed)
        luck = RandomStream(start_roll).random() if simulator.start_count > 1 else 0.0
        self.position = RunPosition(simulator.start(luck, 0))
        self.first_roll = start_roll + 1  # where the learner's random numbers begin
        self.taken_in = no_bonus_taken(self.world)  # per bonus: the last episode that took it
        self.planned_steps: int | None = None  # set by `train --steps`, so a resumed run finishes

        self.records = EpisodeRecords()
        self.history = History(most_points)
        self.log = StepLog()
        self.explained: StepRecord | None = None  # the latest step whose updates are known
        self.snapshots: list[PolicySnapshot] = []
        # Whole tables at each snapshot, by name and episode. A comparison may ask for others.
        is_small_table = not level.grid and self.world.allowed.size <= FEW_ENTRIES
        self.past: dict[str, dict[int, Any]] = {"q": {}} if is_small_table else {}

        self.files: dict[str, int] = {}  # what it was opened from or saved as: digest → steps
        self.failure: AgentError | None = None

    # What is learning

    @property
    def algorithm(self) -> type[Algorithm] | None:
        return None

    @property
    @abstractmethod
    def learner_name(self) -> str:
        """Such as "q-learning", or the name of a student's class."""

    @property
    @abstractmethod
    def learner_classes(self) -> list[Any]:
        """Those whose source code is what runs, the most telling first."""

    @property
    def uses_epsilon(self) -> bool:
        return True

    def tune(self, changes: Mapping[str, Any]) -> None:
        """Change learning settings from the next step on."""
        raise InputError("your own agent keeps its settings to itself, so they cannot be changed")

    def force(self, action: int) -> None:
        """Decide the next action for the robot. It still learns from what happens."""
        raise InputError("your own agent chooses for itself, so it cannot be coached")

    def compile(self) -> None:  # noqa: B027 (doing nothing is the right default)
        """Go faster from now on, if that can be done."""

    # What it has learned

    @property
    @abstractmethod
    def q(self) -> Floats:
        """States by actions, with minus infinity where an action is not allowed."""

    @property
    def visits(self) -> Ints:
        """States by actions: how often each was really tried."""
        visits: Ints = self.learner.visits
        return visits

    @property
    def epsilon(self) -> float:
        return float(self.learner.epsilon)

    @abstractmethod
    def behaviour(self) -> RunBehaviour:
        """How it has lately acted, whatever its table says."""

    def greedy(self) -> Flags:
        """Per state and action: does the table rate it best, alone or in a tie?"""
        return greedy_in(self.q, self.world.allowed)

    def snapshot(self) -> PolicySnapshot:
        """The greedy policy now. An episode that is under way counts as one more."""
        episode = self.position.episodes
        if self.position.length > 0:
            episode += 1
        return PolicySnapshot(episode, np.packbits(self.greedy()).tobytes())

    @property
    def next_snapshot(self) -> int:
        return due_after(self.position.episodes)

    # Copies

    @property
    def can_copy(self) -> bool:
        return True

    @abstractmethod
    def copy(self) -> Self:
        """An independent run with the same past and the same future."""

    @abstractmethod
    def frozen(self) -> "Run":
        """The table and the history as they are now, to be read. It works even if `copy` cannot."""

    @abstractmethod
    def restarted(self, level: Level, seed: int, most_points: int | None = None) -> "Run":
        """A new run of the same kind: the level's algorithm, or a new agent of the same class."""

    @property
    @abstractmethod
    def size(self) -> int:
        """About how many bytes a copy takes."""

    def _copy_without_learner(self) -> Self:
        twin = copy.copy(self)
        twin.records = EpisodeRecords()  # it is empty between batches
        twin.log = copy.deepcopy(self.log)
        twin.taken_in = copy.copy(self.taken_in)
        twin.history = self.history.copy()
        twin.snapshots = list(self.snapshots)
        twin.past = {name: dict(tables) for name, tables in self.past.items()}
        return twin

    # Running a user's code

    @property
    @abstractmethod
    def runs_user_code(self) -> bool: ...

    @abstractmethod
    def _as_agent_error(self, error: BaseException) -> AgentError:
        """An error that came from the user's code, with the line that caused it."""

    def _call_learner(self, work: Callable[[], None]) -> None:
        """Do work that calls the learner, which may be a user's code, and may fail or hang."""
        if not self.runs_user_code:
            work()
            return
        if self.failure:
            raise self.failure
        try:
            if self.patience and threading.current_thread() is threading.main_thread():
                run_with_time_limit(self.patience, work)
            else:
                work()
        except (Exception, SystemExit) as error:
            # Half a step may have happened, so this run cannot go on.
            self.failure = self._as_agent_error(error)
            raise self.failure from error

    # Taking steps

    def advance(
        self,
        steps: int = FOREVER,
        episodes: int = FOREVER,
        *,
        trace: int = 0,
        stop_on: Collection[MoveKind] = (),
    ) -> bool:
        """Learn for this many more steps or episodes, or until a move of a kind in `stop_on`.

        Returns whether such a move stopped it. The last `trace` moves are logged, for `recent`,
        and then the very last is explained.
        """
        last_step = min(self.position.steps + steps, FOREVER)
        last_episode = min(self.position.episodes + episodes, FOREVER)
        log_from = 0 if stop_on else last_step - trace
        last_kinds = sum(1 << kind for kind in stop_on)
        while self.position.steps < last_step and self.position.episodes < last_episode:
            change_step = self.next_change
            batch = Batch(min(last_step, change_step), last_episode, log_from, last_kinds)
            self._call_learner(partial(self._take_batch, batch))
            is_stopped = bool(stop_on) and any(step.move.kind in stop_on for step in self.recent(1))
            if self.position.steps == change_step:
                self._make_scheduled_change()
            if is_stopped:
                return True
        return False

    def take_actions(self, steps: int) -> list[int]:
        """Learn for up to LOG_ROWS more steps, with no change of map, and return the actions."""
        before = self.position.steps
        batch = Batch(before + steps, FOREVER, log_from=0, is_explained=False)
        self._call_learner(partial(self._take_batch, batch))
        return logged_actions(self.log, range(before + 1, before + steps + 1))

    @abstractmethod
    def _engine_for(self, steps: int) -> AbstractContextManager[Engine]:
        """The quickest way to take up to this many steps."""

    @abstractmethod
    def _take_explained_step(self) -> None:
        """Take one step with `_take_logged_step`, and put all that it did in `explained`."""

    def _make_room(self) -> int:
        """Let the learner's memories grow, and return how many more steps they are sure to hold."""
        return FOREVER

    def driver_parts(self, is_compiled: bool = False) -> DriverParts:
        simulator = simulator_for(self.world, self.taken_in, self.position.episodes, is_compiled)
        return DriverParts(simulator, self.learner, self.records, self.log)

    def _take_batch(self, batch: Batch) -> None:
        """Take a batch of steps quickly. If it is logged, take the last slowly, to explain it."""
        log = self.log
        steps = batch.steps - self.position.steps
        if log.watched_entry != NOTHING or not batch.is_explained:
            self._drive(self._engine_for(steps), batch._replace(log_from=0))
            return
        if batch.log_from >= batch.steps:
            self._drive(self._engine_for(steps), batch)
            return
        if steps > 1:
            log.last_step = batch.steps
            log.last_episode = batch.episodes
            log.last_kinds = batch.last_kinds
            self._drive(self._engine_for(steps), batch)
            log.last_step = log.last_episode = NOTHING
            log.last_kinds = 0
            if not log.has_paused:
                return
            if self.world.has_luck:  # the paused step's luck was drawn, and will be again
                self.learner.rolls -= 1
        self._take_explained_step()

    def _take_logged_step(self, engine: AbstractContextManager[Engine]) -> StepRecord:
        self._drive(engine, Batch(self.position.steps + 1, FOREVER, log_from=0))
        return self.recent(1)[0]

    def _drive(self, unopened_engine: AbstractContextManager[Engine], batch: Batch) -> None:
        """Call the driver until the batch is done, seeing to the run's upkeep between calls.

        The driver is stopped where logging begins, before a memory or the episode records could
        overflow, and whenever a snapshot of the table is due.
        """
        due = self.next_snapshot
        # Copies wait to become snapshots, as NumPy is quicker on many small tables at once.
        copied_after: list[int] = []
        copies: TableCopies = {name: [] for name in ("q", *self.past)}
        most_copies = MOST_COPIED // self.q.size
        self.log.has_paused = False
        is_done = False
        with unopened_engine as engine:
            while not is_done:
                now = self.position
                self.log.is_on = now.steps >= batch.log_from
                last_step = min(batch.steps, now.steps + self._make_room())
                if not self.log.is_on:
                    last_step = min(last_step, batch.log_from)
                free_records = MOST_RECORDS - self.records.count
                last_episode = min(batch.episodes, due, now.episodes + free_records)

                now = engine.drive(now, RunLimits(last_step, last_episode, self.settings.max_steps))
                if now.steps > self.position.steps:
                    self.is_coached = False
                self.position = now

                is_at_limit = now.steps >= batch.steps or now.episodes >= batch.episodes
                is_done = is_at_limit or self.log.has_paused
                if now.episodes == due:
                    copied_after.append(due)
                    for name, tables in copies.items():
                        tables.append(self._copy_table(name, engine))
                    due = due_after(due)
                if copied_after and (is_done or len(copied_after) > most_copies):
                    self._keep_snapshots(copied_after, copies)
                    copied_after = []
                    copies = {name: [] for name in copies}
                if is_done or self.records.count == MOST_RECORDS:
                    self._move_records_to_history()

    def _copy_table(self, name: str, engine: Engine) -> Any:
        return engine.copy_of(name)

    def _keep_snapshots(self, episodes: list[int], copies: TableCopies) -> None:
        for name, tables in copies.items():
            stack = np.array(tables).reshape(len(episodes), *self.world.shape)
            if name in self.past:
                self.past[name].update(zip(episodes, stack, strict=True))
            if name == "q":
                add_snapshots(self.snapshots, episodes, greedy_in(stack, self.world.allowed))

    def _move_records_to_history(self) -> None:
        if self.records.count:
            numbers = np.frombuffer(self.records.numbers, count=SERIES * self.records.count)
            self.history.extend(numbers.reshape(-1, SERIES).T)
            self.records.count = 0

    # What has just happened

    def recent(self, most: int) -> list[StepRecord]:
        """The latest logged steps, oldest first."""
        newest_first: list[StepRecord] = []
        later_episode = self.position.episodes  # that of the step after the one being read
        for number in range(self.position.steps, max(0, self.position.steps - most), -1):
            logged = logged_move(self.log, number)
            if logged is None:
                break
            if self.explained and self.explained.number == number:
                newest_first.append(self.explained)
            else:
                move = self._as_move(logged, is_last=later_episode > logged.episode)
                newest_first.append(StepRecord(number, logged.episode, move))
            later_episode = logged.episode
        return newest_first[::-1]

    def _as_move(self, logged: LoggedMove, is_last: bool) -> Move:
        world = self.world
        return Move(
            state=logged.state,
            action=logged.action,
            next_state=world.next_state.item(logged.outcome),
            reward=logged.reward,
            kind=MoveKind(logged.kind),
            actual_action=world.actual_action.item(logged.outcome),
            cut_off=is_last and logged.kind not in ENDINGS,
            length=logged.length,
            score=logged.score,
            events=world.events_of(logged.outcome, took_bonus(world, logged.outcome, logged.kind)),
        )

    def gone(self, episode: int) -> frozenset[int]:
        """The places of the bonuses taken in the episode under way, or in the one just ended."""
        return frozenset(self.world.bonus_place[np.asarray(self.taken_in) == episode].tolist())

    # A map that changes

    @property
    def next_change(self) -> int:
        """The step after which the level next changes its own map."""
        steps = self.first_level.change_steps
        passed = bisect(steps, self.position.steps)
        return steps[passed] if passed < len(steps) else FOREVER

    def _make_scheduled_change(self) -> None:
        path = self.level.path
        self.edit(*self.first_level.schedule[self.position.steps])
        self.level = replace(self.level, path=path)  # its file asked for this, and is still its own

    def edit(self, *edits: MapEdit) -> None:
        """Change the map. The learner keeps all it knows, and is not told."""
        taken_at = dict(zip(self.world.bonus_place.tolist(), self.taken_in, strict=True))
        self.level = apply_edits(self.first_level.steady, self.edits + edits)
        self.world = self.level.world
        self.edits = latest(self.edits + edits)

        places = self.world.bonus_place.tolist()
        self.taken_in = array("q", [taken_at.get(place, NEVER) for place in places])
        if not self.world.can_act[self.position.state]:  # a wall or a mine landed on the robot
            self.position = self.position._replace(state=int(self.world.starts[0]), action=NOTHING)
        self._fit_learner_to_world()

        # These told of the old map.
        self.log = StepLog()
        self.explained = None
        self.snapshots = [self.snapshot()]

    @abstractmethod
    def _fit_learner_to_world(self) -> None:
        """Give the learner values for any cells that have opened."""

    def replace_level(self, level: Level) -> None:
        """Go on in the same world, as another text describes it."""
        level = replace(level, reward_draw=self.first_level.reward_draw)
        self.first_level = level
        now = apply_edits(level.steady, self.edits) if self.edits else level
        self.level = replace(now, world=self.world, path=self.level.path)

    @property
    def tuned_level(self) -> Level:
        """What a new run starts from: the settings of now, and every change made by hand.

        The level's own `changes` are part of the level, so they start over.
        """
        by_hand = edits_by_hand(self.first_level, self.edits, self.position.steps)
        return self._with_present_settings(apply_edits(self.first_level, by_hand))

    @property
    def present_level(self) -> Level:
        """The settings of now, on the map as it is now, which changes no more."""
        return self._with_present_settings(self.level.steady)

    def _with_present_settings(self, level: Level) -> Level:
        now = self.settings.group("learning")
        before = level.settings.group("learning")
        changes = {name: value for name, value in now.items() if value != before[name]}
        if "alpha" in changes:  # a new alpha would otherwise switch its decay off
            changes["alpha-decay"] = now["alpha-decay"]
        return level.changed(changes)
