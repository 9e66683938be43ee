"""Holding a program inside its world's `step`, so that it takes only the steps asked for.

A step is not over when `step` returns, as the program has yet to learn from it. It is over when
the program calls `step` again. So that call is where we look at the table, answer the app, and
wait for its next request.
"""

import time
from collections.abc import Hashable
from dataclasses import dataclass
from typing import NoReturn

from robotgrid.students.live.channel import Channel
from robotgrid.students.live.code_quotes import code_at
from robotgrid.students.live.messages import Ending, Failure, NoTraining, StepRequest, Until
from robotgrid.students.live.preview_run import Preview
from robotgrid.students.live.training_loop_tracker import FollowedLoop
from robotgrid.students.observing.line_tracer import LineTracer
from robotgrid.students.observing.observer import MOST_SKIPPED_STEPS
from robotgrid.students.observing.records import LoopId
from robotgrid.students.observing.variables import loop_of, outermost_loop
from robotgrid.students.own_code import Line, own_frames
from robotgrid.students.programs.program_error import ProgramError
from robotgrid.students.programs.running import Program
from robotgrid.students.programs.world_calls import ProgramWorld, StepOutcome

FRAME_SECONDS = 1 / 30  # a request is answered after so long, even if it has steps left


@dataclass
class _Episode:
    state: Hashable
    has_begun: bool = False  # its first step has shown which loop it is in
    loop: FollowedLoop | None = None  # None if that loop trains nothing


class ProgramStepper:
    """A WorldListener. As the Observer does, it skips any loop that trains nothing."""

    def __init__(self, program: Program, preview: Preview, channel: Channel) -> None:
        self.program = program
        self.preview = preview
        self.channel = channel
        self._loops: dict[LoopId, FollowedLoop] = {}
        self._episodes: dict[ProgramWorld, _Episode] = {}
        self._latest: FollowedLoop | None = None
        self._open: _Episode | None = None  # the one whose last step is being watched closely
        self._tracer = LineTracer(self._after_line)
        self._trainings = 0
        self._skipped_in_a_row = 0
        self._has_skipped = False
        self._ending = Ending()

        self._request = StepRequest(0)
        self._taken = 0  # of its steps
        self._due = 0.0  # when it must be answered
        self._is_answer_due = False
        self._has_arrived = False  # at what it was to run until

    def run(self, seed: int) -> NoReturn:
        self.program.connect(self, self.preview.form, seed)
        try:
            self.preview.work(self._on_error)
        except (Exception, SystemExit) as error:
            self._on_error(ProgramError.of(error))
        self._end()

    def _on_error(self, error: ProgramError) -> bool:
        """An error in a training loop is the end. After any other, more training may yet come."""
        passed = {outermost_loop(*line) for line in error.lines}
        in_common = [line for loop in self.preview.loops for line in loop if line in passed]
        is_in_training = any(line.text.startswith(("for", "while")) for line in in_common)
        if is_in_training or (self._latest and not self._ending.problem):
            may_be_ours = not is_in_training and (self._has_skipped or not error.is_mistake)
            code = code_at(error.line, self.program.path)
            self._ending = Ending(error.problem, code, may_be_ours)
        if is_in_training:
            self._end()
        return self._latest is not None

    def _end(self) -> NoReturn:
        self._close_step(None)
        if self._latest is None:
            self.channel.end_with(NoTraining())
        self._latest.end_episode()
        self.channel.end_with(self._latest.frame()._replace(taken=self._taken, ending=self._ending))

    # What the world tells us

    def on_reset(self, world: ProgramWorld, state: Hashable) -> None:
        self._episodes[world] = _Episode(state)

    def on_step(self, world: ProgramWorld, action: Hashable, outcome: StepOutcome) -> StepOutcome:
        try:
            return self._on_step(world, action, outcome)
        except Exception as error:  # it must not reach the program, and be taken for its own
            self.channel.end_with(Failure.of(error))

    def _on_step(self, world: ProgramWorld, action: Hashable, outcome: StepOutcome) -> StepOutcome:
        if world not in self._episodes:  # it steps without a reset
            self._episodes[world] = _Episode(None)
        episode = self._episodes[world]
        if self._open:
            self._close_step(action if episode is self._open else None)
        if not episode.has_begun:
            self._begin(world, episode)
        elif episode.loop and self._is_answer_due:
            self._answer(episode.loop)
        loop = episode.loop
        if loop is None:
            return self._skip(outcome)

        self._latest = loop
        self._skipped_in_a_row = 0
        self._taken += 1
        loop.count_step(episode.state, action, outcome)
        self._is_answer_due = self._taken >= self._request.steps or time.monotonic() > self._due
        if self._is_answer_due or self._request.until:
            frames = own_frames()
            loop.open_step(episode.state, action, outcome, frames)
            self._open = episode
            self._tracer.turn_on(frames)
        episode.state = outcome.next_state
        return outcome

    def _begin(self, world: ProgramWorld, episode: _Episode) -> None:
        """The last episode stays on show until this one's first step is requested."""
        episode.has_begun = True
        frames = own_frames()
        loop_id = loop_of(frames)
        known = self.preview.loops.get(loop_id)
        if known is None:
            return
        if self._latest:
            self._latest.end_episode()
            if self._request.until is Until.EPISODE_END and self._taken > 0:
                self._has_arrived = True
            if self._is_answer_due or self._has_arrived:
                self._answer(self._latest)

        loop = self._loops.get(loop_id)
        if loop is None or loop.has_other_table(frames):
            self._trainings += 1
            intent = self.preview.intent
            loop = FollowedLoop(known, world, intent, self.program.path, self._trainings)
        self._loops[loop_id] = loop
        episode.loop = loop
        loop.begin_episode(episode.state, frames)
        if self._latest is None:
            self._answer(loop)

    def _skip(self, outcome: StepOutcome) -> StepOutcome:
        """End an episode of a loop that trains nothing, such as one that shows the policy off."""
        self._has_skipped = True
        self._skipped_in_a_row += 1
        if self._skipped_in_a_row > MOST_SKIPPED_STEPS:  # it may never stop showing off its policy
            self._end()
        return outcome._replace(terminated=True)

    # Watching closely, and answering

    def _after_line(self, line: Line) -> None:
        if self._open and self._open.loop:
            self._open.loop.after_line(line)

    def _close_step(self, next_action: Hashable) -> None:
        """The program has now learned from the step that was being watched."""
        self._tracer.turn_off()
        if self._open and self._open.loop:
            differs = self._open.loop.close_step(next_action)
            if differs and self._request.until is Until.DIFFERENCE:
                self._has_arrived = True
                self._is_answer_due = True
        self._open = None

    def _answer(self, loop: FollowedLoop) -> None:
        """Send a frame, and wait here for as long as the app is paused."""
        frame = loop.frame()._replace(taken=self._taken, has_arrived=self._has_arrived)
        self._request = self.channel.answer(frame)
        self._taken = 0
        self._due = time.monotonic() + FRAME_SECONDS
        self._has_arrived = False
        self._is_answer_due = False
