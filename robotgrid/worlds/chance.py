"""How a roll of the die becomes a choice. The learning loop and manual play share these."""

from typing import Any

# The loop is handed memoryviews when interpreted and NumPy arrays when compiled.
Array = Any


def roll_outcome(threshold: Array, first: int, stop: int, roll: int) -> int:
    """Pick among outcomes `first` up to `stop`, each with its own probability."""
    passed = 0
    if stop - first > 1:
        for outcome in range(first, stop - 1):
            passed += roll >= threshold[outcome]  # counting is faster than guessing a branch
    return first + passed
