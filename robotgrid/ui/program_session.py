"""One run of a user's program, as the app knows it. It knows nothing of Textual.

Two processes run the program. One takes the steps that are shown. The other marks it meanwhile,
just as `robotgrid mark` would.
"""

import asyncio
import json
import time
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from robotgrid.errors import InputError
from robotgrid.levels.level import Level
from robotgrid.render.program_scene import level_of_shown_world
from robotgrid.results.program_mark_report import Mark
from robotgrid.results.program_training import level_of_recipe
from robotgrid.students.live.messages import (
    MARKING,
    STEPPING,
    Busy,
    Ending,
    Failure,
    Frame,
    NoTraining,
    ShownWorld,
    StepRequest,
    Until,
)
from robotgrid.students.live.program_process import ProgramProcess
from robotgrid.students.marking.findings import CHECK_OF_CODE, Examination
from robotgrid.training.greedy_policy import PolicySnapshot, greedy_in
from robotgrid.training.run import FOREVER
from robotgrid.ui.background_judge import (
    LONGEST_REST,
    REST_FACTOR,
    SHORTEST_REST,
    solve_in_background,
)
from robotgrid.ui.background_work import in_background

if TYPE_CHECKING:
    from robotgrid.evaluation.verdict import Verdict

FRAME_SECONDS = 1 / 30
PROCESS_ENDED = "Its process ended without a word, as it does on a call of os._exit."


class ProgramSession:
    """Three tasks keep it up to date: `follow`, `judge` and `examine`. Each calls `changed`.

    Attributes:
        frame, level: the latest from the program, and its world. None until it has started.
        no_training: set in their place, if it turns out to train nothing.
        failure: why it can be followed no further, if its process has died or our code has failed.
        busy: set while it keeps us waiting for a step.
    """

    def __init__(self, path: Path, seed: int, changed: Callable[[], None]) -> None:
        self.path = path
        self.seed = seed
        self.changed = changed
        self.frame: Frame | None = None
        self.level: Level | None = None
        self.no_training: NoTraining | None = None
        self.failure = ""
        self.busy: Busy | None = None
        self.verdict: Verdict | None = None
        self.mark: Mark | None = None

        self.steps_by_hand = 0  # owed for presses of the step key, each of which counts
        self.steps_by_pace = 0  # owed for the time that has passed, and dropped by a pause
        self.until: Until | None = None
        self._processes: list[ProgramProcess] = []
        self._has_started = asyncio.Event()
        self._wants_steps = asyncio.Event()
        self._wants_verdict = asyncio.Event()
        self._has_arrived = asyncio.Event()

    def close(self) -> None:
        while self._processes:
            self._processes.pop().close()

    def _start_process(self, job: str) -> ProgramProcess:
        self._processes.append(ProgramProcess(self.path, job, self.seed))
        return self._processes[-1]

    @property
    def ending(self) -> Ending | None:
        return self.frame.ending if self.frame else None

    @property
    def is_over(self) -> bool:
        return self.ending is not None or self.no_training is not None or bool(self.failure)

    @property
    def has_answer_key(self) -> bool:
        return bool(self.level and self.level.text)

    @property
    def is_update_at_fault(self) -> bool:
        """Whether marking has shown a bug that can make an update differ from the textbook's."""
        if self.frame and self.frame.has_wrong_update:
            return True
        faults = self.mark.faults if self.mark else []
        return any(CHECK_OF_CODE[fault.code] != "exploring" for fault in faults)

    # Requesting steps

    def add_steps(self, by_hand: int = 0, by_pace: int = 0, most_by_pace: int = FOREVER) -> None:
        self.steps_by_hand += by_hand
        self.steps_by_pace = min(self.steps_by_pace + by_pace, most_by_pace)
        self._wants_steps.set()

    async def run_until(self, until: Until) -> None:
        """Run at full speed until then, or until the program ends, or this is cancelled."""
        self._has_arrived.clear()
        self.until = until
        self._wants_steps.set()
        try:
            await self._has_arrived.wait()
        finally:
            if self.until is until:
                self.until = None

    def _next_request(self) -> StepRequest | None:
        if self.until:
            return StepRequest(FOREVER, self.until)
        steps = self.steps_by_hand + self.steps_by_pace
        return StepRequest(steps) if steps else None

    async def follow(self) -> None:
        """Start the program, and pass it the steps that are owed, until it is over."""
        process = self._start_process(STEPPING)
        await self._receive(process)
        self.steps_by_pace = 0
        self._has_started.set()
        while not self.is_over:
            while (request := self._next_request()) is None:
                self._wants_steps.clear()
                await self._wants_steps.wait()
            next_frame = time.perf_counter() + FRAME_SECONDS
            process.send(request)
            await self._receive(process)
            if not self.steps_by_hand:
                await asyncio.sleep(next_frame - time.perf_counter())
        self._has_arrived.set()
        process.close()

    async def _receive(self, process: ProgramProcess) -> None:
        while isinstance(message := await in_background(process.receive), Busy):
            self.busy = message
            self.changed()
        self.busy = None
        if isinstance(message, Frame):
            await self._take_frame(message)
        elif isinstance(message, NoTraining) and not self.frame:
            self.no_training = message
        else:
            self.failure = _problem_in(message)
        self.changed()

    async def _take_frame(self, frame: Frame) -> None:
        if self.frame is None or frame.shown_world != self.frame.shown_world:
            self.level = await in_background(_level_for, frame.shown_world)
            self.verdict = None
        self.frame = frame
        by_hand = min(self.steps_by_hand, frame.taken)
        self.steps_by_hand -= by_hand
        self.steps_by_pace = max(0, self.steps_by_pace - (frame.taken - by_hand))
        if frame.has_arrived:
            self.until = None
            self._has_arrived.set()
        self._wants_verdict.set()

    # Judging and marking

    async def judge(self) -> None:
        """Judge its table whenever that has changed, if its world has an answer key."""
        while True:
            await self._wants_verdict.wait()
            self._wants_verdict.clear()
            level = self.level
            if level is None or not self.has_answer_key:
                continue
            judge = await solve_in_background(level.world, level.settings)
            while self.frame and self.level is level:
                self._wants_verdict.clear()
                began = time.perf_counter()
                verdict = None
                if np.isfinite(self.frame.q).all():
                    q = np.where(level.world.allowed, self.frame.q, -np.inf)
                    bits = np.packbits(greedy_in(q, level.world.allowed)).tobytes()
                    verdict = await in_background(judge.verdict_on, [PolicySnapshot(0, bits)])
                    verdict = replace(verdict, optimal_by=None)  # we keep no earlier policies
                if self.level is level:
                    self.verdict = verdict
                    self.changed()
                rest = REST_FACTOR * (time.perf_counter() - began)
                await asyncio.sleep(min(LONGEST_REST, max(SHORTEST_REST, rest)))
                await self._wants_verdict.wait()

    async def examine(self) -> None:
        """Mark it. This waits for the first frame, so as not to delay that."""
        await self._has_started.wait()
        process = self._start_process(MARKING)
        examination = await in_background(process.receive)
        process.close()
        if not isinstance(examination, Examination):
            examination = Examination.impossible("cannot-run", _problem_in(examination))
        mark = Mark(self.path.name, examination)
        await in_background(str, mark)  # this works out its verdicts, which it then keeps
        self.mark = mark
        self.changed()


def _problem_in(message: object) -> str:
    """`message` is a Failure, or else None, as the process has ended without a word."""
    return message.problem if isinstance(message, Failure) else PROCESS_ENDED


def _level_for(shown_world: ShownWorld) -> Level:
    if shown_world.recipe:
        try:
            level = level_of_recipe(json.dumps(shown_world.recipe))
        except InputError:
            return level_of_shown_world(shown_world)
        if (
            level.world.shape == (len(shown_world.states), len(shown_world.actions))
            and not level.world.why_no_table
        ):
            return level
    return level_of_shown_world(shown_world)
