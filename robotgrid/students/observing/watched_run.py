"""One run of a program, from its first line, under an Observer and a time limit."""

import time
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from robotgrid.students.observing.observer import Observer, Plan
from robotgrid.students.observing.records import LoopId, Training
from robotgrid.students.own_code import Line
from robotgrid.students.programs.program_error import ProgramError
from robotgrid.students.programs.running import OnError, Program
from robotgrid.students.programs.time_limit import ProgramThread
from robotgrid.students.programs.world_calls import StepForm

Work = Callable[[OnError], None]  # runs the program

FEWEST_STEPS = 24  # that can show a rule
SECONDS_TO_NEXT_STEP = 0.4  # once it is out of time, before it is taken to be stuck


@dataclass
class WatchedRun:
    form: StepForm
    trainings: list[Training] = field(default_factory=list)
    idle_loops: list[Training] = field(default_factory=list)  # those that changed no table
    errors: list[ProgramError] = field(default_factory=list)
    stuck_at: Line | None = None  # where it was, if we gave up on it
    ran_out_of_time: bool = False
    has_finished: bool = False  # it came to its own end
    step_count: int = 0
    has_skipped: bool = False  # we ended some of its episodes early, which it may not survive
    variables: dict[str, Any] = field(default_factory=dict)

    @property
    def has_trained(self) -> bool:
        return bool(self.trainings)

    def training_of(self, loop: LoopId) -> Training | None:
        return next((one for one in self.trainings if one.loop == loop), None)


def watch(
    program: Program, work: Work, plan: Plan, form: StepForm, seconds: float, deadline: float
) -> WatchedRun:
    """It is stopped `seconds` after its first step, or at `deadline`. Both are in CPU time.

    Those are a last resort. A run is nearly always stopped by the plan's count of steps, and so
    sees the same on every machine.
    """
    run = WatchedRun(form)
    thread = ProgramThread()
    observer = Observer(plan, thread.leave, draws=program.connection.draws)
    program.connect(observer, form, plan.seed, is_rigged=bool(plan.reward_scale))
    last_idle = time.process_time()

    def on_error(error: ProgramError) -> bool:
        """A plot may fail for want of a real library, and another training may come after it."""
        run.errors.append(error)
        return bool(observer.trainings)

    def run_to_end() -> None:
        try:
            work(on_error)
        except (Exception, SystemExit) as error:
            run.errors.append(ProgramError.of(error))
        observer.finish()
        run.has_finished = True

    def may_go_on() -> bool:
        nonlocal last_idle
        now = time.process_time()
        if not observer.step_count:
            last_idle = now
            return now < deadline
        limit = min(last_idle + seconds, max(deadline, last_idle + SECONDS_TO_NEXT_STEP))
        observer.is_out_of_time = now > limit
        return now < limit + SECONDS_TO_NEXT_STEP

    run.stuck_at = thread.run(run_to_end, may_go_on)
    program.connection.reports_updates = False  # we may yet call its code for other reasons
    if run.stuck_at:
        observer.abandon()
    least_steps = FEWEST_STEPS if plan.reward_scale else 1
    run.trainings = [
        one
        for one in observer.trainings
        if one.step_count >= least_steps or one.skipped_episodes + one.empty_episodes > FEWEST_STEPS
    ]
    loops = [recorder.training for recorder in observer.recorders.values()]
    run.idle_loops = [one for one in loops if all(one is not other for other in observer.trainings)]
    run.ran_out_of_time = observer.is_out_of_time or bool(run.stuck_at)
    run.step_count = observer.step_count
    run.has_skipped = any(one.skipped_episodes or one.was_cut for one in loops)
    run.variables = program.variables
    return run
