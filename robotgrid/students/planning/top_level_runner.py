"""Running a program one top-level statement at a time, to get its functions and see its worlds.

Any statement may crash or take too long, and the rest are still run.
"""

import dis
import sys
import time
from collections import Counter
from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from types import CodeType, FrameType
from typing import Any

from robotgrid.students.own_code import Line, is_own_file
from robotgrid.students.planning.world_forms import Stepped
from robotgrid.students.programs.gym_imports import has_gymnasium
from robotgrid.students.programs.program_error import ProgramError
from robotgrid.students.programs.running import Program
from robotgrid.students.programs.time_limit import ProgramThread
from robotgrid.students.programs.world_calls import ProgramWorld, StepForm, StepOutcome

SECONDS_WHEN_LATE = 0.02  # for each statement, once the top level has had its share of the time


@dataclass
class Seen:
    """What the top level showed.

    Attributes:
        calls: the arguments of its first call of each function. `counts` says how many it made.
        envs: those that it made with `gym.make`.
    """

    calls: dict[CodeType, dict[str, Any]] = field(default_factory=dict)
    counts: Counter[CodeType] = field(default_factory=Counter)
    envs: list[Any] = field(default_factory=list)
    errors: list[ProgramError] = field(default_factory=list)
    is_cut: bool = False  # we did not wait for some statement to finish

    def on_call(self, frame: FrameType, event: str, argument: Any) -> None:
        """For `sys.settrace`. It skips code with no name, such as <lambda> and <module>."""
        code = frame.f_code
        if not code.co_name.startswith("<") and is_own_file(code.co_filename):
            self.counts[code] += 1
            if code not in self.calls:
                self.calls[code] = dict(frame.f_locals)


class _NoSteps:
    """A WorldListener that ends a statement at its first step in one of Gymnasium's worlds."""

    def on_reset(self, world: ProgramWorld, state: Hashable) -> None:
        pass

    def on_step(self, world: ProgramWorld, action: Hashable, outcome: StepOutcome) -> StepOutcome:
        """A planner may call the `step` of a world of its own, to look ahead."""
        if world.recipe:
            raise Stepped
        return outcome


def run_within(seconds: float, work: Callable[[], None]) -> Line | None:
    """Returns the line where the work was stopped, if it used up these seconds of CPU time."""
    deadline = time.process_time() + seconds
    return ProgramThread().run(work, lambda: time.process_time() < deadline)


class TopLevel:
    """A program's top-level statements, compiled one by one."""

    def __init__(self, program: Program) -> None:
        self.program = program
        self.step_form = StepForm(
            resets_with_info=program.says(r",\s*\w+\s*=\s*[\w.]+\.reset\(|\.reset\(.*\)\[0\]"),
            steps_with_five=program.says(r"(\w+\s*,\s*){4}\w+\s*=\s*[\w.]+\.step\("),
        )
        self.uses_gym = program.says(r"\bgym") and has_gymnasium()
        self.syntax_errors: list[ProgramError] = []
        self.statements: list[CodeType] = []
        for cell in program.cells:
            if cell.saved_as:
                continue
            try:
                self.statements += cell.compiled()
            except (SyntaxError, ValueError, RecursionError) as error:
                self.syntax_errors.append(ProgramError.of(error))

    def _begin(self) -> None:
        """Start a run, and write a notebook's helper files. No statement is run yet."""
        self.program.connect(_NoSteps(), self.step_form, seed=0)
        self.program.begin_run()
        for cell in self.program.cells:
            if cell.saved_as:
                cell.save()

    def _execute(self, code: CodeType, errors: list[ProgramError]) -> None:
        try:
            exec(code, self.program.variables)
        except (Stepped, SystemExit):
            pass
        except Exception as error:
            errors.append(ProgramError.of(error))

    def load(self, seconds: float, import_seconds: float) -> Seen:
        """Run it on its own worlds. No one statement may use more than half of `seconds`.

        Once `seconds` are used up, each statement gets only a moment. After twice that time, only
        definitions are run. An import or a class has `import_seconds`, which are counted apart.
        """
        seen = Seen(errors=list(self.syntax_errors))

        def record(make: Callable[[], Any]) -> Any:
            seen.envs.append(make())
            return seen.envs[-1]

        with self.making(record):
            self._begin()
            left = seconds
            for code in self.statements:

                def work(code: CodeType = code) -> None:
                    sys.settrace(seen.on_call)
                    self._execute(code, seen.errors)

                does = {instruction.opname for instruction in dis.get_instructions(code)}
                if does & {"IMPORT_NAME", "LOAD_BUILD_CLASS"}:
                    seen.is_cut |= bool(run_within(import_seconds, work))
                elif left > -seconds or "MAKE_FUNCTION" in does:
                    start = time.process_time()
                    limit = max(min(left, seconds / 2), SECONDS_WHEN_LATE)
                    seen.is_cut |= bool(run_within(limit, work))
                    left -= time.process_time() - start
        return seen

    def run_again(self, extra: dict[str, Any], errors: list[ProgramError]) -> dict[str, Any]:
        """Run it all in this thread, with some globals of ours, and return its globals."""
        self._begin()
        self.program.variables.update(extra)
        for code in self.statements:
            self._execute(code, errors)
        return self.program.variables

    @contextmanager
    def making(self, make: Callable[[Callable[[], Any]], Any]) -> Iterator[None]:
        """Inside this, `gym.make` returns `make(real)`, where `real()` makes the real world."""
        if not self.uses_gym:
            yield
            return
        self.program.prepare_gym()
        import gymnasium

        real = gymnasium.make
        vars(gymnasium)["make"] = lambda *given, **named: make(lambda: real(*given, **named))
        try:
            yield
        finally:
            vars(gymnasium)["make"] = real
