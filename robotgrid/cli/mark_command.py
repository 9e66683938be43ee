"""`robotgrid mark`: finding the bugs in students' programs, and making a class's gradebook."""

import tempfile
from argparse import Namespace
from collections import Counter
from collections.abc import Callable
from functools import partial
from pathlib import Path

from robotgrid.atomic_files import can_hold_files
from robotgrid.cli.arguments import SECONDS, STANDARD_OUTPUT
from robotgrid.cli.common_args import csv_file_of, workers_of
from robotgrid.cli.console import ProgressBar, print_error, print_json
from robotgrid.cli.export_origins import marks_origin
from robotgrid.cli.output_files import Exports, check_distinct
from robotgrid.errors import InputError
from robotgrid.results.gradebook.check_weights import Weights
from robotgrid.results.gradebook.class_marking import ClassMarker
from robotgrid.results.gradebook.csv_table import gradebook_csv
from robotgrid.results.gradebook.feedback_page import feedback_page, page_names
from robotgrid.results.gradebook.gradescope import gradescope_results
from robotgrid.results.gradebook.rows import Gradebook
from robotgrid.results.gradebook.terminal_table import gradebook_lines, row_lines
from robotgrid.results.program_mark_report import Mark
from robotgrid.students.marking.findings import FAIL, PASS, UNEXAMINED
from robotgrid.students.marking.marking_process import StoppedError
from robotgrid.students.submissions.downloads import find_submissions


def mark(args: Namespace) -> int:
    """The exit status is 0 only if every student passes."""
    csv_file = csv_file_of(args)
    check_distinct(csv_file, args.gradescope, args.feedback)
    weights = Weights.read(args.weights) if args.weights else None
    marker = ClassMarker(args.method, SECONDS.read(args.seconds), weights, args.connect, args.level)
    workers = workers_of(args)
    origin = marks_origin(args)
    own_files = [csv_file, args.gradescope, args.feedback, args.weights, args.connect, *args.level]

    with tempfile.TemporaryDirectory(prefix="robotgrid-", ignore_cleanup_errors=True) as scratch:
        ignored = [name for name in own_files if name]
        download = find_submissions(args.files, Path(scratch), ignored, bool(args.gradescope))
        pages = _feedback_files(args.feedback, [(one.name, one.id) for one in download.submissions])
        exports = Exports(args.overwrite, marks=csv_file, gradescope=args.gradescope, **pages)
        exports.check(origin.covers)
        with ProgressBar("Marking") as progress:
            try:
                gradebook = marker.mark(download, workers, progress.report)
            except StoppedError:
                print_error("Cancelled.")
                return progress.status

    makers: dict[str, Callable[[], str]] = {
        "marks": partial(gradebook_csv, gradebook),
        "gradescope": partial(gradescope_results, gradebook.rows[0]),
    }
    for page, row in zip(pages, gradebook.rows, strict=False):
        makers[page] = partial(feedback_page, row)
    exports.write(origin, origin.covers, **makers)

    if args.json:
        print_json(gradebook.to_dict())
    elif args.csv == STANDARD_OUTPUT:
        print(gradebook_csv(gradebook), end="")
    else:
        are_named = all(submission.named for submission in download.submissions)
        print("\n".join(_report(gradebook, are_named and not args.weights, args.feedback)))
    return 0 if all(row.status == PASS for row in gradebook.rows) else 1


def _feedback_files(folder: str | None, students: list[tuple[str, str]]) -> dict[str, str]:
    """Each student's page, by its name. This makes the folder."""
    if folder is None:
        return {}
    if not can_hold_files(Path(folder)):
        raise InputError(f"cannot write pages in {folder}: it is read-only, or is not a folder")
    Path(folder).mkdir(parents=True, exist_ok=True)
    return {name: str(Path(folder, name)) for name in page_names(students)}


def _report(gradebook: Gradebook, is_list_of_programs: bool, feedback: str | None) -> list[str]:
    """Programs that were named one by one get their faults in full, and a class gets a table."""
    rows = gradebook.rows
    if len(rows) == 1:
        if is_list_of_programs:
            return row_lines(rows[0])
        heading, points, *_ = gradebook_lines(gradebook)
        return [*row_lines(rows[0]), "", heading, points]
    marks = [row.mark for row in rows if row.mark]
    if is_list_of_programs and len(marks) == len(rows):
        return _program_lines(marks)
    lines = gradebook_lines(gradebook)
    if not feedback and any(row.status == FAIL for row in rows):
        lines.append("To explain each fault, add --feedback FOLDER, or --csv FILE.")
    return lines


def _program_lines(marks: list[Mark]) -> list[str]:
    width = max(len(one.file) for one in marks)
    counts = Counter(one.status for one in marks)
    return [
        *(line for one in marks for line in one.lines(width, is_whole=False)),
        "",
        f"Of {len(marks):,} programs, {counts[PASS]:,} passed, {counts[FAIL]:,} failed, and "
        f"{counts[UNEXAMINED]:,} could not be examined.",
    ]
