"""Small questions: type something, or pick from a list."""

from collections.abc import Callable, Mapping

from textual.app import ComposeResult
from textual.binding import Binding
from textual.containers import Vertical
from textual.content import Content
from textual.screen import ModalScreen
from textual.widgets import Input, OptionList

from robotgrid.errors import InputError
from robotgrid.ui.widgets.note import Note, Paragraph


class Dialog(ModalScreen[None]):
    BINDINGS = [Binding("escape", "close", "Cancel")]

    def action_close(self) -> None:
        if self.is_active:
            self.dismiss()


class Prompt(Dialog):
    """Stays open, showing the error, until `accept` takes the text without raising."""

    def __init__(self, title: str, hint: str, text: str, accept: Callable[[str], object]) -> None:
        super().__init__()
        self.heading, self.hint, self.text, self.accept = title, hint, text, accept

    def compose(self) -> ComposeResult:
        with Vertical():
            yield Note()
            yield Input(self.text, compact=True, select_on_focus=len(self.text) > 2)

    def on_mount(self) -> None:
        self._say(Paragraph(self.hint, "dim"))

    def _say(self, paragraph: Paragraph) -> None:
        self.query_one(Note).show(self.heading, paragraph, aside="enter accepts, esc cancels")

    def on_input_submitted(self, event: Input.Submitted) -> None:
        if self.is_active:
            try:
                self.accept(event.value.strip())
            except InputError as error:
                self._say(Paragraph(str(error), "bad"))
            else:
                self.action_close()


class Menu(Dialog):
    def __init__(self, title: str, choices: Mapping[str, Callable[[], object]]) -> None:
        super().__init__()
        self.heading, self.choices = title, choices

    def compose(self) -> ComposeResult:
        with Vertical():
            yield Note()
            yield OptionList(*map(Content, self.choices), compact=True)

    def on_mount(self) -> None:
        self.query_one(Note).show(self.heading, aside="enter picks, esc cancels")

    def on_option_list_option_selected(self, event: OptionList.OptionSelected) -> None:
        if self.is_active:
            self.dismiss()
            self.app.call_later(self.app.attempt, list(self.choices.values())[event.option_index])  # type: ignore[attr-defined]
