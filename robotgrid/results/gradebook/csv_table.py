"""The gradebook as CSV."""

from robotgrid.results.gradebook.rows import Gradebook, written_points
from robotgrid.storage.csv_export import as_csv
from robotgrid.students.marking.findings import PASS


def gradebook_csv(gradebook: Gradebook) -> str:
    """A row for each student. Where there are several faults, each column holds them all."""
    names = gradebook.check_names
    heading = ["name", "id", "late", "status", "score", "points", "out_of", *names, "review"]
    lines: list[list[object]] = [
        [*heading, "file", "passed", "codes", "messages", "lines", "summary", "notes"]
    ]
    for row in gradebook.rows:
        points = {check.name: written_points(check.points) for check in row.checks}
        findings = row.faults or row.reasons
        lines.append(
            [
                row.name,
                row.id,
                _yes_or_no(row.is_late),
                row.status,
                row.score,
                written_points(row.points),
                written_points(row.out_of or None),
                *(points.get(name, "") for name in names),
                " ".join(row.for_a_person),
                row.mark.file if row.mark else next(iter(row.files), ""),
                _yes_or_no(row.status == PASS),
                " ".join(finding.code for finding in findings),
                " ".join(finding.message for finding in findings),
                " ".join(finding.line for finding in findings if finding.line),
                row.mark.summary if row.mark else "",
                " ".join(row.notes),
            ]
        )
    return as_csv(lines)


def _yes_or_no(is_so: bool) -> str:
    return "yes" if is_so else "no"
