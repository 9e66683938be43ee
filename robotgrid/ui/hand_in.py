"""The key that saves a winning answer as a file to hand in, on each screen that can be won."""

from collections.abc import Callable
from pathlib import Path

from robotgrid.errors import InputError
from robotgrid.formatting import printable
from robotgrid.game.handed_in_answers import Answer
from robotgrid.ui.app_context import AppContext
from robotgrid.ui.key_bindings import Key

HAND_IN_KEY = "A"
HAND_IN_LABEL = "Hand in"
NOTICE_SECONDS = 12


def hand_in_key(app_context: AppContext, winning_answer: Callable[[], Answer | None]) -> Key:
    """`winning_answer` gives None unless the level stands won."""

    def save() -> None:
        answer = winning_answer()
        if answer is None:
            raise InputError("Win first. Then this saves your answer as a file to hand in.")
        path = answer.save(Path.cwd())
        words = printable(f"Saved {path.name} in {path.parent}. Hand that file in.")
        app_context.app.clear_notifications()
        app_context.app.notify(words, timeout=NOTICE_SECONDS, markup=False)

    return Key(HAND_IN_KEY, save, HAND_IN_LABEL, "After a win, save your answer as a file")
