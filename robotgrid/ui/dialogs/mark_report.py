"""The report of `robotgrid mark`, on the program that the app is showing."""

import os
from pathlib import Path

from textual.app import ComposeResult
from textual.binding import Binding
from textual.containers import VerticalScroll

from robotgrid.formatting import printable
from robotgrid.results.program_mark_report import Mark
from robotgrid.students.marking.findings import FAIL, PASS, Finding
from robotgrid.ui.dialogs.prompts_and_menus import Dialog
from robotgrid.ui.widgets.text_panel import Note, Paragraph

MOST_LINES = 1000
STATUS_PENS = {PASS: "good", FAIL: "bad"}


def status_in_words(mark: Mark) -> str:
    """As in "FAIL no-discount"."""
    codes = [finding.code for finding in mark.faults or mark.reasons]
    return " ".join(["FAIL" if mark.status == FAIL else mark.status, *codes])


def finding_paragraphs(
    findings: list[Finding], path: Path, pen: str, opening: str = ""
) -> list[Paragraph]:
    """Each has a blank line before it, and its line of code after it."""
    paragraphs = []
    folder = f"{path.absolute().parent}{os.sep}"
    for finding in findings:
        paragraphs += [Paragraph(""), Paragraph(printable(opening + finding.message), pen)]
        if finding.line:
            paragraphs.append(Paragraph(printable(finding.line.removeprefix(folder)), "gold"))
    return paragraphs


class MarkReport(Dialog):
    DEFAULT_CSS = "MarkReport > VerticalScroll { scrollbar-size-vertical: 1; }"
    BINDINGS = [Binding("x", "close", show=False), Binding("q", "app.quit", show=False)]

    def __init__(self, path: Path) -> None:
        super().__init__()
        self.path = path
        self.note = Note()
        self.note.styles.max_height = MOST_LINES  # it scrolls, where other dialogs' notes are cut

    def compose(self) -> ComposeResult:
        with VerticalScroll():
            yield self.note

    def show(self, mark: Mark | None) -> None:
        """None while it is still being marked."""
        paragraphs = [Paragraph("Marking it…", "dim")]
        if mark:
            paragraphs = [
                Paragraph(status_in_words(mark), STATUS_PENS.get(mark.status, "gold"), True)
            ]
            words = [mark.summary, mark.examination.wiring]
            paragraphs += [Paragraph(printable(text)) for text in words if text]
            paragraphs += finding_paragraphs(mark.faults + mark.reasons, self.path, "text")
            paragraphs += finding_paragraphs(mark.notes, self.path, "dim", "Note: ")
        self.note.show(
            f"robotgrid mark {printable(self.path.name)}", *paragraphs, aside="esc closes"
        )
