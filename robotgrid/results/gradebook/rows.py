"""One student's row, and the gradebook that holds them all."""

from dataclasses import dataclass, field
from typing import Any

from robotgrid.formatting import short_number
from robotgrid.results.gradebook.program_points import HIDDEN, Check
from robotgrid.results.program_mark_report import Mark
from robotgrid.students.marking.findings import FAIL, PASS, UNEXAMINED, Finding

MOST_FILES_LISTED = 50


@dataclass
class Row:
    """One student's result. With no score, it has been set aside for a person to mark."""

    name: str
    id: str = ""  # the course site's
    is_late: bool = False
    files: list[str] = field(default_factory=list)  # all that was handed in
    mark: Mark | None = None  # of the program that counts
    other_marks: list[Mark] = field(default_factory=list)  # of the student's other programs
    checks: list[Check] = field(default_factory=list)  # each part of the work that carries points
    why_unmarked: Finding | None = None  # if nothing at all was marked
    # A concern puts the row on the teacher's list to review, as when two programs disagree. A note
    # is only for information, as when a later upload replaced a file.
    concerns: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    @property
    def answers(self) -> list[Check]:
        """The checks that are of answer files, and not of a program."""
        return [check for check in self.checks if check.name.startswith("answer:")]

    @property
    def status(self) -> str:
        if self.score is None:
            return UNEXAMINED
        has_bug = self.mark is not None and self.mark.status == FAIL
        return FAIL if has_bug or any(one.outcome == FAIL for one in self.answers) else PASS

    @property
    def out_of(self) -> float:
        return round(sum(check.worth for check in self.checks), 2)

    @property
    def points(self) -> float | None:
        """What it earned, of `out_of`. None if any check could not be examined."""
        if not self.checks or any(check.outcome == UNEXAMINED for check in self.checks):
            return None
        return round(sum(check.points or 0 for check in self.checks), 2)

    @property
    def score(self) -> float | None:
        """The share of the points that it earned, from 0 to 1."""
        if self.points is None:
            return None
        earned = sum(check.points or 0 for check in self.checks)
        return round(earned / sum(check.worth for check in self.checks), 4)

    @property
    def faults(self) -> list[Finding]:
        return self.mark.faults if self.mark else []

    @property
    def reasons(self) -> list[Finding]:
        """Why something could not be examined."""
        reasons = [self.why_unmarked] if self.why_unmarked else []
        reasons += self.mark.reasons if self.mark else []
        remarks = [one.remark for one in self.answers if one.outcome == UNEXAMINED and one.remark]
        return reasons + [Finding("unknown-answer", remark) for remark in dict.fromkeys(remarks)]

    @property
    def for_a_person(self) -> list[str]:
        """Why a person should look at it. Empty if there is no need."""
        words = [reason.message for reason in self.reasons]
        if self.points is None and not words:
            words.append("None of the checks that carry points could be made.")
        hidden = [check for check in self.checks if check.outcome == HIDDEN]
        if hidden and self.points is not None:
            least = self.points - sum(check.points or 0 for check in hidden)
            most = least + sum(check.worth for check in hidden)
            words.append(
                f"A fault hid other checks ({', '.join(check.name for check in hidden)}), so it "
                f"deserves from {written_points(least)} to {written_points(most)} points."
            )
        return words + self.concerns

    def to_dict(self) -> dict[str, Any]:
        """The row as JSON. Its `concerns` are a part of "review", and `notes` are not."""
        return {
            "name": self.name,
            "id": self.id or None,
            "late": self.is_late,
            "status": self.status,
            "score": self.score,  # from 0 to 1
            "points": self.points,
            "out_of": self.out_of or None,
            "files": self.files[:MOST_FILES_LISTED],
            "file_count": len(self.files),
            "marked": self.mark.file if self.mark else None,  # the file that counts
            "checks": [_check_dict(check) for check in self.checks],
            "faults": [finding._asdict() for finding in self.faults],
            "reasons": [finding._asdict() for finding in self.reasons],
            "review": self.for_a_person,
            "notes": self.notes,
        }


def _check_dict(check: Check) -> dict[str, Any]:
    return {
        "name": check.name,
        "outcome": check.outcome,
        "points": None if check.points is None else round(check.points, 2),
        "out_of": round(check.worth, 2),
        "remark": check.remark,
    }


def written_points(points: float | None) -> str:
    return "" if points is None else short_number(round(points, 2), 9)


@dataclass
class Gradebook:
    rows: list[Row]
    shared: list[str]  # the files that were taken as helpers or data, and not as students

    @property
    def check_names(self) -> list[str]:
        """The checks that were made on anyone's work. Each can have a column in a table."""
        checks = [check for row in self.rows for check in row.checks]
        return list(dict.fromkeys(check.name for check in checks if check.outcome != UNEXAMINED))

    def to_dict(self) -> dict[str, Any]:
        marks = [mark for row in self.rows for mark in (row.mark, *row.other_marks) if mark]
        return {
            "students": [row.to_dict() for row in self.rows],
            "agents": [mark.to_dict() for mark in marks],
            "shared_files": self.shared[:MOST_FILES_LISTED],
        }
