"""The marking server, `python -m robotgrid.students.marking`, and what each of its processes does.

A process reads its request from its folder, and writes its Examination there as JSON, for
`marking_process.py` to read. Printing it would mix it with whatever the student's code prints.
"""

import json
import os
import sys
from pathlib import Path

from robotgrid.errors import InputError
from robotgrid.processes import limit_cpu_time, serve_jobs
from robotgrid.students.marking.connector import ConnectedProgram
from robotgrid.students.marking.examine_program import ProgramExaminer
from robotgrid.students.marking.findings import Examination
from robotgrid.students.marking.marking_process import (
    REQUEST_FILE,
    RESULT_FILE,
    SENT_FILE,
    Request,
)
from robotgrid.students.programs.running import Program
from robotgrid.students.programs.sent_objects import SentObject
from robotgrid.students.programs.source import read_cells

SECONDS_TO_START = 5  # of CPU time, with room for a first run that must compile every library


def mark(scratch: Path) -> None:
    request = Request(*json.loads((scratch / REQUEST_FILE).read_text("utf-8")))
    limit_cpu_time(SECONDS_TO_START + 2 * request.seconds)
    sys.path += request.folders
    try:
        examination = _examine(request, scratch)
    except InputError as error:
        examination = Examination.impossible(
            "unreadable", f"{str(error).capitalize()[0]}{str(error)[1:]}."
        )
    except Exception as error:  # the program's own exceptions never get this far
        message = f"robotgrid failed while examining it, with {error!r:.200}. That is our fault."
        examination = Examination.impossible("not-understood", message)
    (scratch / RESULT_FILE).write_text(json.dumps(examination.to_json()), "utf-8")
    os._exit(0)  # without waiting for the program's threads, or running its exit handlers


def _examine(request: Request, scratch: Path) -> Examination:
    path = Path(request.file)
    if (scratch / SENT_FILE).exists():
        program: Program = SentObject(scratch / SENT_FILE, path, scratch)
    elif request.connector:
        program = ConnectedProgram(path, Path(request.connector), scratch)
    else:
        program = Program(path, read_cells(path), scratch)
    return ProgramExaminer(program, request.method, request.seconds).examine(request.class_name)


if __name__ == "__main__":
    serve_jobs(mark)
