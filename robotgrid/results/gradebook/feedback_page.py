"""A page for each student: their points, and what to mend first. It needs no other file."""

import re
import unicodedata
from collections.abc import Sequence
from html import escape

from robotgrid.results.gradebook.program_points import HIDDEN, LEFT_OUT, PARTLY, Check
from robotgrid.results.gradebook.rows import Row, written_points
from robotgrid.students.marking.findings import FAIL, PASS, UNEXAMINED, Finding

LONGEST_STEM = 50  # characters, which are at most 200 bytes
WINDOWS_DEVICES = re.compile(r"con|prn|aux|nul|(com|lpt)\d", re.IGNORECASE)
OUTCOME_WORDS = {
    PASS: "Right",
    PARTLY: "Partly",
    FAIL: "To mend",
    HIDDEN: "Not checked yet",
    LEFT_OUT: "Not counted",
    UNEXAMINED: "Not checked",
}
SET_ASIDE = "This could not be marked automatically. That is not a zero: a person will look at it."
NOT_FINAL = "A fault hid some checks, so these points are not final."

STYLE = """
:root { color-scheme: light dark; --good: #1a7f37; --bad: #cf222e; --open: #9a6700; }
@media (prefers-color-scheme: dark) { :root { --good: #56d364; --bad: #ff7b72; --open: #e3b341; } }
body { font: 17px/1.5 system-ui, sans-serif; max-width: 46rem; margin: 2rem auto; padding: 0 1rem;
  overflow-wrap: anywhere; }
h1 { margin-bottom: 0; }
h2 { font-size: 1.15rem; margin-top: 2rem; }
.points { font-size: 1.6rem; margin: 0; }
table { border-collapse: collapse; width: 100%; }
th, td { text-align: left; vertical-align: top; padding: .5rem .9rem .5rem 0;
  border-top: 1px solid #8884; }
th, td.short { white-space: nowrap; }
pre { background: #8882; padding: .6rem .8rem; border-radius: 6px; white-space: pre-wrap; }
.pass { color: var(--good); }
.fail { color: var(--bad); }
.partly, .hidden { color: var(--open); }
.left-out, .unexamined, footer { opacity: .7; }
footer { margin-top: 2rem; font-size: .9rem; }
"""


def page_names(students: Sequence[tuple[str, str]]) -> list[str]:
    """A file name for each name and id that any system allows, with no two the same in any case."""
    names: dict[str, str] = {}
    for student in students:
        words = unicodedata.normalize("NFKC", " ".join(student))
        stem = "-".join(re.findall(r"\w+", words))[:LONGEST_STEM] or "student"
        if WINDOWS_DEVICES.fullmatch(stem):
            stem += "-student"
        name = stem
        number = 1
        while name.casefold() in names:
            number += 1
            name = f"{stem}-{number}"
        names[name.casefold()] = f"{name}.html"
    return list(names.values())


def feedback_page(row: Row) -> str:
    body = [f"<h1>{escape(row.name)}</h1>"]
    if row.points is None:
        body.append(_paragraph(SET_ASIDE))
    else:
        points = f"{written_points(row.points)} of {written_points(row.out_of)} points"
        body.append(f'<p class="points">{points}</p>')
        if any(check.outcome == HIDDEN for check in row.checks):
            body.append(_paragraph(NOT_FINAL))
    if row.mark and row.mark.summary:
        body.append(_paragraph(row.mark.summary))

    body += _section("What to mend", row.faults)
    body += _section("What stopped us", row.reasons)
    made = [check for check in row.checks if check.outcome != UNEXAMINED]
    if made:
        body += ["<h2>The checks</h2>", "<table>", *map(_check_row, made), "</table>"]
    body += _section("Worth knowing, at no cost in points", row.mark.notes if row.mark else [])
    body += ["<footer>", *map(_paragraph, _closing_words(row)), "</footer>"]
    head = [
        "<!DOCTYPE html>",
        '<html lang="en">',
        '<meta charset="utf-8">',
        '<meta name="viewport" content="width=device-width, initial-scale=1">',
        f"<title>Feedback for {escape(row.name)}</title>",
        f"<style>{STYLE}</style>",
    ]
    return "\n".join([*head, *body, "</html>", ""])


def _paragraph(text: str) -> str:
    return f"<p>{escape(text)}</p>"


def _section(title: str, findings: Sequence[Finding]) -> list[str]:
    parts = [f"<h2>{title}</h2>"] if findings else []
    for finding in findings:
        parts.append(_paragraph(finding.message))
        if finding.line:
            parts.append(f"<pre>{escape(finding.line)}</pre>")
    return parts


def _check_row(check: Check) -> str:
    points = ""
    if check.points is not None:
        points = f"{written_points(check.points)} of {written_points(check.worth)}"
    remark = check.remark or "See above for what to mend."
    return (
        f'<tr><th scope="row">{escape(check.title)}</th>'
        f'<td class="short {check.outcome}">{OUTCOME_WORDS[check.outcome]}</td>'
        f'<td class="short">{points}</td><td>{escape(remark)}</td></tr>'
    )


def _closing_words(row: Row) -> list[str]:
    words = list(row.notes)
    if row.mark:
        file = re.split(r"[/\\]", row.mark.file)[-1]
        words.append(f"We marked {file}. {row.mark.examination.wiring}".strip())
        if row.status != PASS:
            words.append("To check your next try yourself, run: robotgrid mark YOUR_FILE")
    return words
