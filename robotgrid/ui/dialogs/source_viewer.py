"""The source of whatever is learning, read from the file that it runs from."""

import inspect
import linecache
from pathlib import Path

from rich.syntax import Syntax
from textual.app import ComposeResult
from textual.binding import Binding
from textual.containers import VerticalScroll
from textual.widgets import Static

from robotgrid.formatting import printable
from robotgrid.training.run import Run
from robotgrid.ui.dialogs.prompts_and_menus import Dialog

MOST_LINES = 2000  # of each file


def source_files(run: Run) -> list[str]:
    """The update rule first, and then Dyna's file if that is wrapped round it."""
    files = []
    for learner_class in run.learner_classes:
        learn = getattr(learner_class, "learn", None)
        if inspect.isfunction(learn) and learn.__code__.co_filename not in files:
            files.append(learn.__code__.co_filename)
    return files


class SourceScreen(Dialog):
    BINDINGS = [Binding("C", "close", show=False), Binding("q", "app.quit", show=False)]

    def __init__(self, run: Run) -> None:
        super().__init__()
        self.files = source_files(run)

    def compose(self) -> ComposeResult:
        tip = "Copy it from robotgrid/learning/algorithms/, edit it, and run it with --agent."
        with VerticalScroll():
            for file in self.files:
                yield Static(printable(Path(file).name), markup=False, classes="file")
                yield Static(self._highlighted(file))
            yield Static(f"{tip} esc closes.", markup=False, classes="tip")

    def _highlighted(self, file: str) -> Syntax:
        lines = linecache.getlines(file)[:MOST_LINES]
        code = "\n".join(printable(line.rstrip().expandtabs(4)) for line in lines)
        theme = self.app.current_theme
        return Syntax(
            code or "# Its source is not in a file.",
            "python",
            theme="github-dark" if theme.dark else "default",
            word_wrap=True,
            line_numbers=True,  # or a line that has wrapped would look like two statements
            background_color=theme.surface,
        )
