"""Listening to a program's world, and writing down its training.

A program is run twice. In the *rigged* run, every reward is replaced by a random number. Each step
then moves the table, which shows the update rule even if the real world would never pay. The *real*
run shows what the program does and learns in its own world.

Watching a step *closely* means tracing its lines and comparing its tables, which is slow. So a real
run is watched closely at first, at its endings, and now and then after that.

Once we have seen enough of one loop, we *skip* the rest of it, by ending each episode at its first
step. That gets us past a long demonstration, or on to a second training.
"""

import random
from collections import Counter, deque
from collections.abc import Callable, Collection, Hashable, Mapping
from dataclasses import dataclass
from types import FrameType
from typing import NoReturn

from robotgrid.students.observing.line_tracer import LineTracer
from robotgrid.students.observing.records import (
    DRAW_SCOPE,
    EPISODES_IN_BLOCK,
    LoopId,
    Numbers,
    Step,
    Training,
)
from robotgrid.students.observing.table_recorder import TableRecorder
from robotgrid.students.observing.variables import Variables, loop_of, numbers_in, scopes_of
from robotgrid.students.own_code import Line, own_frames
from robotgrid.students.programs.world_calls import Draw, ProgramWorld, StepOutcome

RIGGED_STEPS = 900
FIRST_CLOSE_STEPS = 400  # of a real run
CLOSE_STEPS_IN_PERIOD = 60
FIRST_PERIOD = 1000  # steps; a rate changes fastest at first
LATER_PERIOD = 5000
MOST_CLOSE_ENDINGS = 40  # after the first steps; rewards and steps past the end count apart
SLOW_TABLE_SHARE = 4  # a slow table is given this many times fewer steps
SLOW_TABLE_REAL_STEPS = 600

# A loop that changes no table within this much is taken to be a demonstration or a test.
IDLE_STEPS = 300
IDLE_EPISODES = 3
LONGEST_IDLE_EPISODE = 50  # steps. We then end it, as Monte Carlo learns only at an end.
MOST_IDLE_STEPS = 1200
MOST_SKIPPED_STEPS = 12_000
MOST_SKIPPED_STEPS_BEFORE_TRAINING = 40_000
MOST_SKIPPED_STEPS_TO_COUNT = 60_000  # to learn how many episodes an unrewarded loop would run
MOST_EMPTY_EPISODES = 200
MOST_TRAININGS = 3


@dataclass
class Plan:
    """What to watch in one run."""

    seed: int = 0
    reward_scale: float | None = None  # of the random rewards; None leaves the real ones
    has_only_signs: bool = False  # the random rewards are all 1 or -1
    steps: int = RIGGED_STEPS  # the most for each loop
    tables: Mapping[LoopId, Collection[str]] | None = None  # if known, the loops that learn
    counts_episodes: bool = False  # go on to find the length of a loop that was never rewarded


@dataclass
class _Episode:
    state: Hashable
    recorder: TableRecorder | None = None  # None until the first step shows which loop it is in
    length: int = 0
    has_ended: bool = False
    steps_without_write: int = 0
    last_step: Step | None = None  # if that was watched closely


class Observer:
    """A WorldListener that fills `trainings`. It calls `stop` once it has seen enough.

    `scopes` are variables to look in besides those of the running functions. `outermost` is the
    frame of whoever runs the user's code: anything outside it is none of our business. `draws` is
    where the program's random draws are put.
    """

    def __init__(
        self,
        plan: Plan,
        stop: Callable[[], NoReturn],
        scopes: Mapping[str, Variables] | None = None,
        outermost: FrameType | None = None,
        draws: deque[Draw] | None = None,
    ) -> None:
        self.plan = plan
        self._stop = stop
        self.scopes = scopes or {}
        self.outermost = outermost
        self._draws = deque() if draws is None else draws
        self._draws.clear()
        self.is_out_of_time = False  # set by whoever keeps the time
        self.step_count = 0
        self.recorders: dict[LoopId, TableRecorder] = {}
        self._skipped_loops: set[LoopId] = set()
        self._skipped_steps = 0
        self._has_trained = False
        self._needs_last_rewards = False
        self._episodes: dict[ProgramWorld, _Episode] = {}
        self._rewards = random.Random(f"rewards {plan.seed}")
        self._tracer = LineTracer(self._after_line)
        self._open: tuple[TableRecorder, Step] | None = None  # the step whose writes are being seen
        self._latest: TableRecorder | None = None
        self._special_steps = Counter[tuple[LoopId, str]]()

    @property
    def trainings(self) -> list[Training]:
        """The loops in which some table changed, or was expected to."""
        return [
            recorder.training
            for loop, recorder in self.recorders.items()
            if recorder.changed or loop in (self.plan.tables or ())
        ]

    # What the world tells us

    def on_reset(self, world: ProgramWorld, state: Hashable) -> None:
        ended = self._episodes.get(world)
        if ended and ended.last_step:
            ended.last_step.is_last = True
        if ended and ended.recorder is None and self._latest:
            self._latest.training.empty_episodes += 1
            if self._latest.training.empty_episodes > MOST_EMPTY_EPISODES:
                self._finish_and_stop()
        self._episodes[world] = _Episode(state)
        self._draws.clear()  # SARSA may have drawn for a next action that it will never take

    def on_step(self, world: ProgramWorld, action: Hashable, outcome: StepOutcome) -> StepOutcome:
        self._tracer.pause()
        try:
            return self._on_step(world, action, outcome)
        finally:
            self._tracer.resume()

    def _on_step(self, world: ProgramWorld, action: Hashable, outcome: StepOutcome) -> StepOutcome:
        self.step_count += 1
        draws = tuple(self._draws)
        self._draws.clear()
        if self._open:
            self._close_step()
        if self.is_out_of_time:
            self._finish_and_stop()
        episode = self._episodes.get(world) or self._episodes.setdefault(world, _Episode(None))
        if episode.last_step:
            episode.last_step.next_action = action
            episode.steps_without_write = (
                0 if episode.last_step.writes else episode.steps_without_write + 1
            )
        recorder = episode.recorder or self._begin_episode(world, episode)
        training = recorder.training

        if training.loop not in self._skipped_loops and self._has_seen_enough_of(recorder):
            training.was_cut = True
            self._skip(recorder)
        if training.loop in self._skipped_loops:
            return self._skipped_step(training, outcome)

        # A program may reset only on a certain last reward, so it must then be told the real one.
        self._needs_last_rewards |= episode.has_ended
        if self.plan.reward_scale and not (outcome.terminated and self._needs_last_rewards):
            outcome = outcome._replace(reward=self._random_reward(self.plan.reward_scale))
        is_overlong = training.is_rigged and episode.steps_without_write >= LONGEST_IDLE_EPISODE
        outcome = outcome._replace(truncated=True) if is_overlong else outcome
        episode.length += 1
        if outcome.terminated:
            training.ending_lengths[episode.length] += 1
        self._count(training, episode.state, action, outcome)
        episode.last_step = None
        if self._is_worth_watching(training, episode, outcome):
            episode.last_step = self._open_step(recorder, episode, action, outcome)
            _add_draws(episode.last_step, draws)
        elif self._tracer.is_on:
            self._tracer.turn_off()
        episode.state = outcome.next_state
        episode.has_ended = episode.has_ended or outcome.terminated
        return outcome._replace(terminated=True) if is_overlong else outcome

    def finish(self) -> None:
        """Call this when the program has ended. It may be called more than once."""
        self._tracer.turn_off()
        if self._open:
            self._close_step()
        for recorder in self.recorders.values():
            recorder.finish()

    def _finish_and_stop(self) -> NoReturn:
        self._tracer.turn_off()
        if self._open:
            self._close_step()
        self.abandon()
        self._stop()

    def abandon(self) -> None:
        """Keep what has been seen of a program that is left unfinished."""
        self._open = None
        if self._latest:
            self._latest.training.was_counted = False
            self._latest.training.was_cut |= self.is_out_of_time and bool(self._latest.watches)
        for recorder in self.recorders.values():
            recorder.finish()

    # Loops and episodes

    def _begin_episode(self, world: ProgramWorld, episode: _Episode) -> TableRecorder:
        frames = own_frames(self.outermost)
        loop = loop_of(frames)
        if loop not in self.recorders:
            tables = self.plan.tables
            training = Training(loop, world, is_rigged=bool(self.plan.reward_scale))
            self.recorders[loop] = TableRecorder(training, (tables or {}).get(loop))
            is_unplanned = tables is not None and loop not in tables
            if is_unplanned or len(self.trainings) > MOST_TRAININGS:
                self._skipped_loops.add(loop)
        recorder = episode.recorder = self._latest = self.recorders[loop]
        training = recorder.training
        training.empty_episodes = 0
        if not self._has_trained and self.trainings:
            self._has_trained = True
            self._skipped_steps = 0

        if loop not in self._skipped_loops and self._has_started_again(recorder, frames):
            self._skip(recorder)
        if loop in self._skipped_loops:
            training.skipped_episodes += 1
        else:
            if training.episodes % EPISODES_IN_BLOCK == 0:
                training.action_counts.append(Counter())
            training.scores.append(0)
        return recorder

    def _has_started_again(self, recorder: TableRecorder, frames: list[FrameType]) -> bool:
        """Whether its table is gone, as when a loop trains again with other settings."""
        training = recorder.training
        if not training.steps or not frames:  # with no frames, the loop is ours
            return False
        recorder.catch_up()
        recorder.drop_finished_tables(frames)
        return bool(recorder.changed) and recorder.changed.isdisjoint(recorder.watches)

    def _has_seen_enough_of(self, recorder: TableRecorder) -> bool:
        training = recorder.training
        steps = training.step_count
        if recorder.is_slow:
            most = (
                self.plan.steps // SLOW_TABLE_SHARE if training.is_rigged else SLOW_TABLE_REAL_STEPS
            )
            return steps >= most
        if recorder.changed or self.plan.tables is not None:
            return steps >= self.plan.steps
        return steps >= MOST_IDLE_STEPS or (
            steps >= IDLE_STEPS and training.episodes > IDLE_EPISODES
        )

    def _skip(self, recorder: TableRecorder) -> None:
        recorder.finish()
        self._has_trained |= bool(recorder.changed)
        self._tracer.turn_off()
        self._skipped_loops.add(recorder.training.loop)

    def _skipped_step(self, training: Training, outcome: StepOutcome) -> StepOutcome:
        self._skipped_steps += 1
        most = MOST_SKIPPED_STEPS if self._has_trained else MOST_SKIPPED_STEPS_BEFORE_TRAINING
        if self.plan.tables is not None and self._skipped_loops.issuperset(self.plan.tables):
            is_unrewarded = training.was_cut and training.first_rewarded_episode is None
            most = MOST_SKIPPED_STEPS_TO_COUNT if is_unrewarded and self.plan.counts_episodes else 0
        if self._skipped_steps > most:
            self._finish_and_stop()
        return outcome._replace(terminated=True)

    # Single steps

    def _random_reward(self, scale: float) -> float:
        """Never 0 or 1, as programs treat those specially, and short enough to check by hand."""
        if self.plan.has_only_signs:
            return self._rewards.choice([-1, 1])
        tenths = self._rewards.choice([-1, 1]) * self._rewards.randint(11, 99)
        return tenths / 10 * scale

    def _count(
        self, training: Training, state: Hashable, action: Hashable, outcome: StepOutcome
    ) -> None:
        training.step_count += 1
        training.action_counts[-1][action] += 1
        if outcome.reward:
            training.scores[-1] += outcome.reward
            training.largest_reward = max(training.largest_reward, abs(outcome.reward))
            if training.first_rewarded_episode is None:
                training.first_rewarded_episode = training.episodes
        result = (outcome.next_state, outcome.terminated, training.is_rigged or outcome.reward)
        if training.outcomes.setdefault((state, action), result) != result:
            training.random_entries.add((state, action))

    def _is_worth_watching(
        self, training: Training, episode: _Episode, outcome: StepOutcome
    ) -> bool:
        steps = training.step_count
        period = FIRST_PERIOD if steps < LATER_PERIOD else LATER_PERIOD
        if (
            training.is_rigged
            or steps <= FIRST_CLOSE_STEPS
            or steps % period < CLOSE_STEPS_IN_PERIOD
        ):
            return True
        if episode.has_ended:
            kind = "after the end"
        elif outcome.terminated:
            kind = "rewarded end" if outcome.reward > 0 else "end"
        else:
            return False
        self._special_steps[training.loop, kind] += 1
        return self._special_steps[training.loop, kind] <= MOST_CLOSE_ENDINGS

    def _open_step(
        self, recorder: TableRecorder, episode: _Episode, action: Hashable, outcome: StepOutcome
    ) -> Step:
        training = recorder.training
        frames = own_frames(self.outermost)
        scopes = {**self.scopes, **scopes_of(frames)}
        step = Step(
            number=training.step_count,
            episode=training.episodes,
            state=episode.state,
            action=action,
            reward=float(outcome.reward),
            next_state=outcome.next_state,
            terminated=bool(outcome.terminated),
            truncated=bool(outcome.truncated),
            line=Line.of(frames[-1]) if frames else None,
            numbers=numbers_in(scopes),
            length=episode.length,
            is_after_end=episode.has_ended,
        )
        if training.steps and training.steps[-1].number != step.number - 1:
            recorder.catch_up()
        step.earlier_writes = recorder.unseen_writes
        recorder.unseen_writes = []
        if step.number.bit_count() == 1:  # at steps 1, 2, 4, 8 and so on, for a table made late
            recorder.find(scopes, frames)
        recorder.begin_step()
        training.steps.append(step)
        self._open = (recorder, step)
        self._tracer.turn_on(frames)
        return step

    def _close_step(self) -> None:
        assert self._open
        recorder, step = self._open
        self._open = None
        step.writes += recorder.look(step, None, self._numbers)

    def _after_line(self, line: Line) -> None:
        if self._open:
            recorder, step = self._open
            recorder.after_line(step, line, self._numbers)

    def _numbers(self) -> Numbers:
        return numbers_in({**self.scopes, **scopes_of(own_frames(self.outermost))})


def _add_draws(step: Step, draws: tuple[Draw, ...]) -> None:
    """A limit counts as a variable too, as it may be local to a function that has returned."""
    step.draws = draws
    for draw in draws:
        name = draw.limit_text.rpartition(".")[2]
        if name.isidentifier():
            step.numbers[DRAW_SCOPE, name] = draw.limit
