"""The gradebook as it is printed in the terminal: a table, who needs a look, and totals."""

import math
import textwrap
from collections import Counter

from rich.cells import cell_len, set_cell_size

from robotgrid.formatting import with_count
from robotgrid.results.gradebook.program_points import HIDDEN, LEFT_OUT, Check
from robotgrid.results.gradebook.rows import Gradebook, Row, written_points
from robotgrid.students.marking.findings import FAIL, PASS, UNEXAMINED
from robotgrid.students.submissions.file_listing import readable

LINE_WIDTH = 100
WIDEST_NAME = 28
MOST_CHECK_COLUMNS = 8
MOST_LISTED = 5


def gradebook_lines(gradebook: Gradebook) -> list[str]:
    """A line for each student, then those that a person should look at, and then the totals."""
    lines = _table(gradebook)
    shown = {check.outcome for row in gradebook.rows for check in row.checks}
    legend = {
        LEFT_OUT: "- left out: the other checks share its points",
        HIDDEN: "? hidden by a fault",
    }
    if shown & set(legend):
        used = [words for outcome, words in legend.items() if outcome in shown]
        lines += ["", "; ".join(used) + "."]

    for_a_person = [row for row in gradebook.rows if row.for_a_person]
    if for_a_person:
        lines += ["", "For a person to look at:"]
    for row in for_a_person:
        lines += _wrapped(f"{row.name}: {' '.join(row.for_a_person)}", "  ")
    if gradebook.shared:
        more = len(gradebook.shared) - MOST_LISTED
        listed = ", ".join(gradebook.shared[:MOST_LISTED])
        if more > 0:
            listed += f" and {more:,} more"
        lines += ["", *_wrapped(f"Taken as helpers or data, and not as students: {listed}.")]
    return [*lines, "", *_totals(gradebook)]


def _table(gradebook: Gradebook) -> list[str]:
    names = gradebook.check_names
    if len(names) > MOST_CHECK_COLUMNS:
        names = []
    times_named = Counter(row.name for row in gradebook.rows)
    table = [["student", "status", "points", *(name.removeprefix("answer:") for name in names), ""]]
    for row in gradebook.rows:
        name = readable(row.name, WIDEST_NAME)
        if times_named[row.name] > 1 and row.id:
            name += f" ({readable(row.id, WIDEST_NAME)})"
        points = _in_tenths([check.points or 0 for check in row.checks])
        total = f"{written_points(sum(points))}/{written_points(round(row.out_of, 1))}"
        cell_of = {
            check.name: _cell(check, shown) for check, shown in zip(row.checks, points, strict=True)
        }
        remarks = list(dict.fromkeys(finding.code for finding in row.faults or row.reasons))
        if row.is_late:
            remarks.append("(late)")
        table.append(
            [
                name,
                "FAIL" if row.status == FAIL else row.status,
                "" if row.points is None else total,
                *(cell_of.get(check_name, "") for check_name in names),
                " ".join(remarks),
            ]
        )
    return _aligned(table)


def _aligned(table: list[list[str]]) -> list[str]:
    """The name and the status go to the left of their columns, and the numbers to the right."""
    widths = [max(map(cell_len, column)) for column in zip(*table, strict=True)]
    lines = []
    for name, status, *numbers, remark in table:
        cells = [set_cell_size(name, widths[0]), status.ljust(widths[1])]
        cells += [text.rjust(width) for text, width in zip(numbers, widths[2:], strict=False)]
        lines.append("  ".join([*cells, remark]).rstrip())
    return lines


def _in_tenths(points: list[float]) -> list[float]:
    """Round these to one decimal place, so that they still add up to their total.

    Each is rounded down. The tenths that are then missing go to those that lost the most.
    """
    exact = [round(10 * one, 6) for one in points]  # so that 149.99999 tenths count as 150
    tenths = [math.floor(one) for one in exact]
    missing = round(sum(exact)) - sum(tenths)
    by_loss = sorted(range(len(points)), key=lambda index: tenths[index] - exact[index])
    for index in by_loss[:missing]:
        tenths[index] += 1
    return [one / 10 for one in tenths]


def _cell(check: Check, shown_points: float) -> str:
    if check.points is None:
        return "-" if check.outcome == LEFT_OUT else ""
    return written_points(shown_points) + ("?" if check.outcome == HIDDEN else "")


def _totals(gradebook: Gradebook) -> list[str]:
    rows = gradebook.rows
    counts = Counter(row.status for row in rows)
    lines = [
        f"Of {with_count(len(rows), 'student')}, {counts[PASS]:,} passed, {counts[FAIL]:,} failed, "
        f"and {counts[UNEXAMINED]:,} could not be examined."
    ]
    faults = Counter(fault.code for row in rows for fault in row.faults)
    common = [f"{code} ({count})" for code, count in faults.most_common(MOST_LISTED) if count > 1]
    if common:
        lines += _wrapped(f"The commonest faults: {', '.join(common)}.")
    return lines


def row_lines(row: Row) -> list[str]:
    """All about one student, for when there is no other."""
    lines = row.mark.lines() if row.mark else [f"{row.name}  {row.status}"]
    own_reasons = row.mark.reasons if row.mark else []
    texts = [reason.message for reason in row.reasons if reason not in own_reasons]
    texts += [f"{one.title}: {one.remark}" for one in row.answers if one.outcome != UNEXAMINED]
    for text in texts + row.concerns + row.notes:
        lines += _wrapped(text, "    ", "    ")
    return lines


def _wrapped(text: str, indent: str = "", later_indent: str = "    ") -> list[str]:
    return textwrap.wrap(text, LINE_WIDTH, initial_indent=indent, subsequent_indent=later_indent)
