"""Marking every submission of a download, and making each student's row."""

import hashlib
import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from robotgrid.formatting import digest, join_words, with_count
from robotgrid.results.gradebook.check_weights import Weights
from robotgrid.results.gradebook.program_points import checks_of, has_worked
from robotgrid.results.gradebook.rows import Gradebook, Row
from robotgrid.results.mark_entry_point import load_judge, mark_of
from robotgrid.results.program_mark_report import Mark
from robotgrid.students.agents.loading import split_name
from robotgrid.students.marking.connector import names_wanted_by
from robotgrid.students.marking.findings import PASS, UNEXAMINED, Finding
from robotgrid.students.marking.marking_process import Examiner, Request, StoppedError
from robotgrid.students.submissions.file_listing import LARGEST_SUBMISSION, is_answer, readable
from robotgrid.students.submissions.programs_and_helpers import mains_and_helpers
from robotgrid.students.submissions.submission import Download, Submission

if TYPE_CHECKING:
    from robotgrid.results.gradebook.answer_file_points import AnswerGrader

MOST_PROGRAMS = 6  # of one student's that are examined, and as many helpers
MOST_ANSWERS = 200
FILES_IN_A_MESSAGE = 3
LONGEST_FILE_NAME = 60
OTHER_ARCHIVES = (".rar", ".7z", ".tar", ".gz", ".tgz", ".bz2", ".xz")

# It is given the share that is done, and says whether to go on.
ReportProgress = Callable[[float], bool]


@dataclass
class _StudentWork:
    """One student's programs, and their marks so far."""

    submission: Submission
    mains: list[Path]  # these are examined first
    helpers: list[Path]  # and these only if none of those was seen to work
    marks: list[Mark] = field(default_factory=list)

    @cached_property
    def contents(self) -> str:
        """The same for two students who handed in the same files."""
        folder = self.submission.folder
        files = {
            os.path.relpath(path, folder): _digest_of(path) for path in self.submission.sources
        }
        return digest([files, str(self.submission.shared_folder or folder)])


class ClassMarker:
    """Marks a class. Making one checks the teacher's own files, so a mistake is told at once.

    `connector` is a teacher's training loop, which imports each student's code. `levels` are those
    to which the students were to hand in answer files.
    """

    def __init__(
        self,
        method: str | None = None,
        seconds: float = 5,
        weights: Weights | None = None,
        connector: str | None = None,
        levels: Sequence[str] = (),
    ) -> None:
        self.method = method
        self.seconds = seconds
        self.weights = weights or Weights()
        self.connector = Path(connector) if connector else None
        self.wanted_names = names_wanted_by(self.connector) if self.connector else []
        self.levels = levels
        self._answer_grader = self._new_answer_grader() if levels else None

    def _new_answer_grader(self) -> "AnswerGrader":
        # This loads the whole game, so it waits until there is an answer to grade.
        from robotgrid.results.gradebook.answer_file_points import AnswerGrader

        return AnswerGrader(self.levels, self.weights.answer)

    def mark(
        self,
        download: Download,
        workers: int | None = None,
        report: ReportProgress = lambda done: True,
    ) -> Gradebook:
        """Raises StoppedError if `report` says to stop."""
        works = [self._work_for(submission) for submission in download.submissions]
        shown = 0.0

        def report_forwards(done: float) -> bool:
            """Each stage counts from 0, and the progress bar must never go back."""
            nonlocal shown
            shown = max(shown, done)
            return report(shown)

        mains = [(work, path) for work in works for path in work.mains[:MOST_PROGRAMS]]
        self._examine(mains, workers, report_forwards)
        # A main file that only draws, say, may have its agent in a helper.
        stuck = [work for work in works if not any(map(has_worked, work.marks))]
        helpers = [(work, path) for work in stuck for path in work.helpers[:MOST_PROGRAMS]]
        self._examine(helpers, workers, report_forwards)

        rows: list[Row] = []
        for work in works:
            if not report_forwards(len(rows) / len(works)):
                raise StoppedError
            rows.append(self._row_of(work))
        return Gradebook(rows, download.shared)

    def _work_for(self, submission: Submission) -> _StudentWork:
        if submission.named:  # the user named this very file, so there is nothing to choose
            programs = [path for path in submission.sources if not is_answer(path)]
            return _StudentWork(submission, mains=programs, helpers=[])
        mains, helpers = mains_and_helpers(submission.programs, self.wanted_names)
        return _StudentWork(submission, [one.path for one in mains], [one.path for one in helpers])

    # Examining

    def _examine(
        self, tasks: list[tuple[_StudentWork, Path]], workers: int | None, report: ReportProgress
    ) -> None:
        """The same program among the same files is examined only once."""
        keys = [_key_of(work, path) for work, path in tasks]
        distinct = dict(zip(keys, tasks, strict=True))
        if not distinct:
            return
        requests = [
            (self._request_for(work.submission, path), None) for work, path in distinct.values()
        ]
        results = Examiner().examine_all(requests, workers, report, load_judge)
        examinations = dict(zip(distinct, results, strict=True))
        for key, (work, path) in zip(keys, tasks, strict=True):
            examined_work, _ = distinct[key]  # perhaps another student's, with the same files
            examined = examined_work.submission
            name = work.submission.sources[path]
            work.marks.append(mark_of(name, examinations[key], self._short_folders(examined)))

    def _request_for(self, submission: Submission, path: Path) -> Request:
        folders = [submission.folder, submission.shared_folder]
        folders.append(self.connector.parent if self.connector else None)
        return Request(
            file=str(path.absolute()),
            class_name=split_name(submission.named)[1],
            method=self.method,
            seconds=self.seconds,
            connector=str(self.connector.absolute()) if self.connector else "",
            folders=[str(folder.absolute()) for folder in folders if folder],
        )

    def _short_folders(self, submission: Submission) -> dict[Path, Path]:
        """A student's feedback names files as they did, and tells nothing of the teacher's disk."""
        folders = {self.connector.parent: Path()} if self.connector else {}
        if submission.shared_folder:
            folders[submission.shared_folder] = Path()
        folders[submission.folder] = submission.folder if submission.named else Path()
        return folders

    # A row

    def _row_of(self, work: _StudentWork) -> Row:
        submission = work.submission
        row = Row(submission.name, submission.id, submission.is_late, submission.files)
        if work.marks:
            self._add_programs(row, work)
        answers = [path for path in submission.sources if is_answer(path)]
        if answers or self.levels:
            self._answer_grader = self._answer_grader or self._new_answer_grader()
            checks, notes = self._answer_grader.checks_of(answers[:MOST_ANSWERS])
            row.checks += checks
            row.notes += notes
        if submission.refusal:
            row.why_unmarked = Finding("refused", f"We did not open it, as {submission.refusal}.")
        elif not answers and (self.levels or not work.marks):
            row.why_unmarked = Finding("nothing-to-mark", self._why_nothing(submission))
        if submission.replaced:
            row.notes.append(f"A later upload replaced {_file_names(submission.replaced)}.")
        return row

    def _add_programs(self, row: Row, work: _StudentWork) -> None:
        """The best one counts, so that nobody loses by also handing in a draft or the starter."""
        best = max(work.marks, key=self._rank)
        row.mark = best
        row.checks = checks_of(best, self.weights)
        row.other_marks = [one for one in work.marks if one is not best and has_worked(one)]
        for other in row.other_marks:
            verdict = " ".join([other.status, *(fault.code for fault in other.faults)])
            file = _file_names([other.file])
            row.notes.append(f"{file} was examined too, and did not count: {verdict}.")
        if any(other.status != best.status for other in row.other_marks):
            row.concerns.append(
                f"Its programs differ. The best counted: {_file_names([best.file])}."
            )
        if len(work.mains) > MOST_PROGRAMS:
            count = with_count(len(work.mains), "program")
            row.concerns.append(f"It has {count}, and we examined the likeliest {MOST_PROGRAMS}.")
        if best.examination.ran_out_of_time and best.status != UNEXAMINED:
            row.notes.append("It was stopped by the time limit, so a faster machine may see more.")

    def _rank(self, mark: Mark) -> tuple[bool, bool, bool, bool, float]:
        """Which of a student's programs counts: the highest, going by each item in turn.

        Of those that never worked, one that we could not run outranks one that crashed. Otherwise
        a stray file could turn "we could not tell" into a zero.
        """
        worked = has_worked(mark)
        is_in_doubt = not worked and any(reason.code != "no-training" for reason in mark.reasons)
        points = sum(check.points or 0 for check in checks_of(mark, self.weights))
        return mark.status == PASS, worked, is_in_doubt, mark.status != UNEXAMINED, points

    def _why_nothing(self, submission: Submission) -> str:
        if not submission.files:
            return "There is nothing to mark: no file was handed in."
        wanted = "answer file" if self.levels else ".py file, notebook or answer file"
        words = f"There is nothing to mark: no {wanted}, only {_file_names(submission.files)}."
        if any(name.lower().endswith(OTHER_ARCHIVES) for name in submission.files):
            words += " The only archives that we open are zips."
        return words


def _key_of(work: _StudentWork, path: Path) -> tuple[str, ...]:
    """The same for two programs whose examinations must come out the same."""
    submission = work.submission
    return (submission.named, work.contents, str(path.relative_to(submission.folder)))


def _digest_of(path: Path) -> str:
    """A file that is too large to read quickly, or cannot be read, is taken to be like no other."""
    try:
        if os.path.isfile(path) and path.stat().st_size <= LARGEST_SUBMISSION:
            with path.open("rb") as file:
                return hashlib.file_digest(file, "sha256").hexdigest()
    except OSError:
        pass
    return str(path)


def _file_names(files: Sequence[str]) -> str:
    """The first few, without their folders, and how many more there are."""
    names = [readable(Path(file).name, LONGEST_FILE_NAME) for file in files[:FILES_IN_A_MESSAGE]]
    if len(files) > len(names):
        names.append(f"{len(files) - len(names):,} more")
    return join_words(names)
