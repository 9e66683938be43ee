"""A program's process: `python -m robotgrid.students.live JOB FILE SCRATCH SEED`.

`program_process.py` starts it. It never ends by itself, but waits for the app to end it.
"""

import sys
from pathlib import Path

from robotgrid.errors import InputError
from robotgrid.students.live.channel import Channel
from robotgrid.students.live.messages import MARKING, Failure, NoTraining
from robotgrid.students.live.preview_run import Previewer
from robotgrid.students.live.stepper import ProgramStepper
from robotgrid.students.marking.examine_program import ProgramExaminer
from robotgrid.students.marking.findings import Examination
from robotgrid.students.marking.marking_process import Request
from robotgrid.students.programs.running import Program
from robotgrid.students.programs.source import read_cells


def main() -> None:
    job, file, folder, seed = sys.argv[1:]
    path = Path(file)
    scratch = Path(folder)
    channel = Channel(path, scratch)
    try:
        _do_job(job, path, scratch, int(seed), channel)
    except Exception as error:
        channel.end_with(Failure.of(error))


def _do_job(job: str, path: Path, scratch: Path, seed: int, channel: Channel) -> None:
    seconds = Request(str(path)).seconds
    try:
        program = Program(path, read_cells(path), scratch)
    except InputError as error:
        words = str(error)  # such as "it is over 50 MB"
        reason = Examination.impossible("unreadable", f"{words[0].upper()}{words[1:]}.")
        channel.end_with(reason if job == MARKING else NoTraining())
    if job == MARKING:
        channel.end_with(ProgramExaminer(program, None, seconds).examine())

    preview = Previewer(program, None, seconds).preview()
    if isinstance(preview, NoTraining):
        channel.end_with(preview)
    ProgramStepper(program, preview, channel).run(seed)


if __name__ == "__main__":
    main()
