"""Predict: work out the next real update before it happens."""

from textual.app import ComposeResult
from textual.containers import Vertical
from textual.widgets import Input

from robotgrid.errors import InputError
from robotgrid.game.predict import EXPLANATIONS, RIGHT, Question
from robotgrid.text import short, signed
from robotgrid.ui.dialogs.asking import Dialog
from robotgrid.ui.session import Session
from robotgrid.ui.transport import Transport
from robotgrid.ui.widgets.note import Note, Paragraph
from robotgrid.ui.widgets.update_panel import (
    choice_in_words,
    entry_in_words,
    in_one_line,
    result_in_words,
)
from robotgrid.values import read_number


class PredictScreen(Dialog):
    def __init__(self, session: Session, transport: Transport) -> None:
        super().__init__()
        self.session, self.transport = session, transport
        self.question: Question | None = None
        self.right = self.asked = 0

    def compose(self) -> ComposeResult:
        with Vertical():
            yield Note()
            yield Input(compact=True)

    def on_mount(self) -> None:
        self._ask()

    def on_unmount(self) -> None:
        self.session.coming = None
        self.transport.host.sync()

    def step(self) -> None:
        self.session.coming = None
        self.transport.step()

    def _say(self, *paragraphs: Paragraph | str) -> None:
        tally = f"{self.right} of {self.asked} right · " * bool(self.asked)
        self.query_one(Note).show("Predict", *paragraphs, aside=f"{tally}esc closes")

    def _facts(self, question: Question) -> list[str]:
        level, step = self.session.level, question.step
        world, move, update = level.world, step.move, step.update
        story = (
            f"At {world.states[move.state]} it {choice_in_words(move, world)} "
            f"{result_in_words(move, level)}. Reward {signed(move.reward)}."
        )
        if update is None:
            return [story, "This algorithm changes no number on this step."]
        values = zip(world.actions, question.next_values, strict=True)
        ahead = ", ".join(f"{name} {short(value)}" for name, value in values if value > -1e300)
        facts = "The episode ends." if move.ended else f"Next state: {ahead}."
        if not question.is_one_step and update.sum is not None:
            entry = entry_in_words(update, world)
            facts = f"It updates {entry} with {update.sum.written(45)}."
        return [
            story,
            facts,
            f"Old value {short(update.old)}, α {short(update.alpha)}, γ {short(question.gamma)}.",
        ]

    def _ask(self) -> None:
        self.question = Question.about_next_step(self.session.timeline("Predicting").trainer)
        self.session.coming = self.question.step.move
        self.transport.host.sync()
        self._say(*self._facts(self.question))
        self.query_one(Input).placeholder = (
            "What is the new value?" if self.question.step.update else "enter takes the step"
        )

    def on_input_submitted(self, event: Input.Submitted) -> None:
        question, event.input.value = self.question, ""
        if question is None:
            return self._ask()
        if (update := question.step.update) is None:
            self.step()
            return self._ask()
        try:
            mark = question.mark(read_number(event.value))
        except InputError as error:
            return self._say(*self._facts(question), Paragraph(str(error), "bad"))
        self.question, self.asked, self.right = None, self.asked + 1, self.right + (mark == RIGHT)
        working = in_one_line(update, 40)
        verdict = Paragraph(EXPLANATIONS[mark], "good" if mark == RIGHT else "bad", True)
        self._say(verdict, f"{working} = {short(update.new)}; you said {event.value.strip()}.")
        event.input.placeholder = "enter asks the next one"
        self.step()
