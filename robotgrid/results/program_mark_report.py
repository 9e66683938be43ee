"""The mark of one program: what it is, how well it learned, and what is wrong with it."""

import textwrap
from importlib.util import find_spec
from typing import TYPE_CHECKING, Any

import numpy as np

from robotgrid.errors import InputError
from robotgrid.formatting import printable, with_count
from robotgrid.render.plottable import NOTEBOOK_DPI, Plottable
from robotgrid.render.values_to_plot import WorldValues
from robotgrid.results.program_training import MarkedTraining
from robotgrid.students.marking.findings import (
    FAIL,
    PASS,
    Examination,
    Finding,
)

if TYPE_CHECKING:
    from matplotlib.figure import Figure


LINE_WIDTH = 100
INDENT = "    "


class Mark(Plottable):
    """What `robotgrid.mark` returns. Print it for the report.

    Attributes:
        status: "pass", "fail" (a bug was demonstrated) or "unexamined".
        faults, notes, reasons: each a list with a `code`, a `message` and a `line`. The reasons say
            why something could not be examined.
    """

    def __init__(self, file: str, examination: Examination) -> None:
        self.file = file
        self.examination = examination
        self.status = examination.status
        self.passed = self.status == PASS
        self.faults = examination.faults
        self.notes = examination.notes
        self.reasons = examination.doubts
        self.trainings = [MarkedTraining(summary) for summary in examination.trainings]

    @property
    def summary(self) -> str:
        return " ".join(filter(None, [*self.examination.planners, *map(str, self.trainings)]))

    @property
    def rule(self) -> dict[str, Any] | None:
        """The `method`, `alpha` and `gamma` of its first training, if its update was understood."""
        known = [one for one in self.trainings if one.summary.alpha is not None]
        return dict(known[0].to_dict()["rule"]) if known else None

    def to_dict(self) -> dict[str, Any]:
        return {
            "file": self.file,
            "status": self.status,
            "passed": self.passed,
            "summary": self.summary,
            "rule": self.rule,
            "faults": [finding._asdict() for finding in self.faults],
            "notes": [finding._asdict() for finding in self.notes],
            "reasons": [finding._asdict() for finding in self.reasons],
            "checks": {
                check: self.examination.status_of(check) for check in self.examination.checks
            },
            "trainings": [training.to_dict() for training in self.trainings],
            "wiring": self.examination.wiring,
        }

    def lines(self, name_width: int = 0, is_whole: bool = True) -> list[str]:
        """The report. Unless `is_whole`, it leaves out the notes and how a class was connected."""
        word = "FAIL" if self.status == FAIL else self.status
        codes = " ".join(finding.code for finding in self.faults or self.reasons)
        lines = [printable(f"{self.file:{name_width}}  {word}  {codes}".rstrip())]
        for part in [*self.examination.planners, *self.trainings]:
            lines += _indented(str(part))
        if is_whole:
            lines += _indented(self.examination.wiring)
        for finding in self.faults + self.reasons:
            lines += _finding_lines(finding)
        for finding in self.notes if is_whole else []:
            lines += _finding_lines(finding, "Note: ")
        return lines

    def __repr__(self) -> str:
        return "\n".join(self.lines())

    # The picture

    def _drawable(self) -> MarkedTraining | None:
        return next((one for one in self.trainings if len(one.summary.scores) > 1), None)

    def plot(self) -> "Figure":
        """Its rewards by episode and, if its world has an answer key, its policy."""
        from robotgrid.render.figures.line_charts import RunCurve, run_figure
        from robotgrid.render.figures.value_figures import training_figure

        training = self._drawable()
        if training is None:
            raise InputError(f"{self.file} ran no episodes of its own, so there is nothing to draw")
        summary = training.summary
        curve = RunCurve("reward per episode", np.array(summary.scores))
        title = f"{self.file}: what it learned in {with_count(summary.episodes, 'episode')}"
        how = f"{training.what_it_is().removesuffix('.')} · one run".removeprefix(" · ")
        if training.level is None or training.verdict is None:
            return run_figure(title, how, curve)
        q = np.where(training.level.world.allowed, summary.q or 0, -np.inf)
        # We have no count of its visits, so an entry that is not 0 is taken to have been tried.
        visits = (np.array(summary.q) != 0).astype(np.int64)
        return training_figure(WorldValues.learned(training.level, q, visits), title, how, curve)

    def _repr_png_(self) -> bytes | None:
        return None  # a notebook would show this in place of the report

    def _repr_html_(self) -> str:
        """Jupyter calls this: the report, with the picture below it."""
        import base64
        import html

        text = f"<pre>{html.escape(repr(self))}</pre>"
        if self._drawable() is None or not (find_spec("matplotlib") and find_spec("PIL")):
            return text
        picture = base64.b64encode(self.picture(dpi=NOTEBOOK_DPI)).decode()
        return f'{text}<img alt="What it learned" src="data:image/png;base64,{picture}">'


def _indented(text: str) -> list[str]:
    return textwrap.wrap(
        printable(text), LINE_WIDTH, initial_indent=INDENT, subsequent_indent=INDENT
    )


def _finding_lines(finding: Finding, opening: str = "") -> list[str]:
    lines = _indented(opening + finding.message)
    if finding.line:
        lines.append(f"{INDENT}Look at {printable(finding.line)}")
    return lines
