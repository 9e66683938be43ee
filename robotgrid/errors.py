"""The error that users are meant to see."""

from collections.abc import Iterable
from difflib import get_close_matches

from robotgrid.text import printable


class InputError(ValueError):
    """Something the user gave us is wrong. The message says where, what, and how to mend it."""

    def __init__(self, message: str) -> None:
        super().__init__(printable(message))


def did_you_mean(word: str, known: Iterable[str]) -> str:
    """Return a sentence suggesting the nearest known word, or nothing if none is near."""
    nearest = get_close_matches(word[:80], list(known), n=1, cutoff=0.7)
    return f' Did you mean "{nearest[0]}"?' if nearest else ""
