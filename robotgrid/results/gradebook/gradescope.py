"""One student's row as Gradescope's results.json.

The format is in docs/specs.md at https://github.com/gradescope/autograder_samples.
"""

import json
from collections.abc import Iterable
from typing import Any

from robotgrid.results.gradebook.feedback_page import NOT_FINAL, SET_ASIDE
from robotgrid.results.gradebook.program_points import HIDDEN, Check
from robotgrid.results.gradebook.rows import Row
from robotgrid.students.marking.findings import FAIL, PASS, Finding


def gradescope_results(row: Row) -> str:
    """Every test must have a score. So a row that is set aside has no tests, and no score."""
    words = [row.mark.summary] if row.mark else []
    if row.points is None:
        words.insert(0, SET_ASIDE)
    elif any(check.outcome == HIDDEN for check in row.checks):
        words.insert(0, NOT_FINAL)
    words += _paragraphs_of(row.reasons)
    words += _paragraphs_of(row.mark.notes if row.mark else [])
    results: dict[str, Any] = {
        "output": "\n\n".join(filter(None, words + row.notes)),
        "output_format": "text",  # so that no student's words are taken for HTML
        "test_output_format": "text",
        "test_name_format": "text",
        "extra_data": {"status": row.status, "review": row.for_a_person},
        "tests": [],
    }
    if row.points is not None:
        results["score"] = row.points
        results["tests"] = [_test(check) for check in row.checks]
    return f"{json.dumps(results, indent=2)}\n"


def _test(check: Check) -> dict[str, Any]:
    test = {
        "name": check.title,
        "score": round(check.points or 0, 2),
        "max_score": round(check.worth, 2),
        "output": "\n\n".join(filter(None, [check.remark, *_paragraphs_of(check.faults)])),
    }
    if check.outcome in (PASS, FAIL):
        test["status"] = "passed" if check.outcome == PASS else "failed"
    return test


def _paragraphs_of(findings: Iterable[Finding]) -> list[str]:
    return [one.message + (f"\nLook at {one.line}" if one.line else "") for one in findings]
