"""The Predict dialog, in which the user works out the run's next update before it happens."""

from textual.app import ComposeResult
from textual.containers import Vertical
from textual.widgets import Input

from robotgrid.errors import InputError
from robotgrid.formatting import short_number, signed
from robotgrid.game.prediction_quiz import EXPLANATIONS, RIGHT, PredictionQuestion
from robotgrid.learning.algorithm import FORBIDDEN
from robotgrid.setting_values import read_number
from robotgrid.training.step_record import Update
from robotgrid.ui.dialogs.prompts_and_menus import Dialog
from robotgrid.ui.playback import Playback
from robotgrid.ui.run_session import RunSession
from robotgrid.ui.widgets.q_update_panel import (
    choice_in_words,
    entry_in_words,
    result_in_words,
    update_in_one_line,
)
from robotgrid.ui.widgets.text_panel import Note, Paragraph

# Columns in which to write an update's target
QUESTION_TARGET_WIDTH = 45
ANSWER_TARGET_WIDTH = 40


class PredictScreen(Dialog):
    """Enter goes back and forth between a question and its answer. Answering takes the step."""

    def __init__(self, session: RunSession, playback: Playback) -> None:
        super().__init__()
        self.session = session
        self.playback = playback
        self.question: PredictionQuestion | None = None  # None while an answer is on show
        self.answered_count = 0
        self.right_count = 0

    def compose(self) -> ComposeResult:
        with Vertical():
            yield Note()
            yield Input(compact=True)

    def on_mount(self) -> None:
        self._ask()

    def on_unmount(self) -> None:
        self.session.pending_move = None
        self.playback.host.sync()

    def on_input_submitted(self, event: Input.Submitted) -> None:
        event.input.value = ""
        question = self.question
        if question is None:
            self._ask()
        elif question.step.update is None:  # so there is nothing to predict
            self._take_step()
            self._ask()
        else:
            self._mark_answer(question, question.step.update, event.value)

    def _ask(self) -> None:
        trainer = self.session.timeline("Predicting").trainer
        question = PredictionQuestion.about_next_step(trainer)
        self.question = question
        self.session.pending_move = question.step.move
        self.playback.host.sync()
        self._show(*self._question_in_words(question))
        prompt = "What is the new value?" if question.step.update else "enter takes the step"
        self.query_one(Input).placeholder = prompt

    def _mark_answer(self, question: PredictionQuestion, update: Update, answer: str) -> None:
        """Show the working and take the step. If the answer is no number, ask again instead."""
        try:
            mark = question.mark(read_number(answer))
        except InputError as error:
            self._show(*self._question_in_words(question), Paragraph(str(error), "bad"))
            return
        self.question = None
        self.answered_count += 1
        if mark == RIGHT:
            self.right_count += 1
        explanation = Paragraph(EXPLANATIONS[mark], "good" if mark == RIGHT else "bad", True)
        working = f"{update_in_one_line(update, ANSWER_TARGET_WIDTH)} = {short_number(update.new)}"
        self._show(explanation, f"{working}; you said {answer.strip()}.")
        self.query_one(Input).placeholder = "enter asks the next one"
        self._take_step()

    def _take_step(self) -> None:
        self.session.pending_move = None
        self.playback.step()

    def _show(self, *paragraphs: Paragraph | str) -> None:
        aside = "esc closes"
        if self.answered_count:
            aside = f"{self.right_count} of {self.answered_count} right · {aside}"
        self.query_one(Note).show("Predict", *paragraphs, aside=aside)

    def _question_in_words(self, question: PredictionQuestion) -> list[str]:
        """The move that is about to be made, and every number that its update needs."""
        level = self.session.level
        move = question.step.move
        update = question.step.update
        what_happens = (
            f"At {level.world.states[move.state]} it {choice_in_words(move, level.world)} "
            f"{result_in_words(move, level)}. Reward {signed(move.reward)}."
        )
        if update is None:
            return [what_happens, "This algorithm changes no number on this step."]
        numbers = (
            f"Old value {short_number(update.old)}, α {short_number(update.alpha)}, "
            f"γ {short_number(question.gamma)}."
        )
        return [what_happens, self._target_in_words(question, update), numbers]

    def _target_in_words(self, question: PredictionQuestion, update: Update) -> str:
        """For a one-step target, the next state's values. Any other target is written out."""
        world = self.session.level.world
        if not question.is_one_step and update.sum is not None:
            target = update.sum.written(QUESTION_TARGET_WIDTH)
            return f"It updates {entry_in_words(update, world)} with {target}."
        if question.step.move.ended:
            return "The episode ends."
        next_values = []
        for action, value in zip(world.actions, question.next_values, strict=True):
            if value > FORBIDDEN:
                next_values.append(f"{action} {short_number(value)}")
        return f"Next state: {', '.join(next_values)}."
