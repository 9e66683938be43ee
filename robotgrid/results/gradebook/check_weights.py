"""What each check is worth, which a teacher may set in a small TOML file."""

import tomllib
from pathlib import Path
from typing import NamedTuple

from robotgrid.errors import InputError, did_you_mean
from robotgrid.formatting import join_words, quoted

LARGEST_FILE = 100_000  # bytes
MOST_POINTS = 1_000_000


class Weights(NamedTuple):
    """The first five are the points for each check of a program."""

    update: float = 40
    ending: float = 15
    exploring: float = 15
    loop: float = 15
    learned: float = 15
    answer: float = 100  # for each level that is answered in an answer file
    hidden: float = 0.5  # the share that a check earns for now, when a fault elsewhere hides it

    @property
    def of_program(self) -> dict[str, float]:
        points = self._asdict()
        del points["answer"], points["hidden"]
        return points

    @classmethod
    def read(cls, name: str) -> "Weights":
        """Whatever the file leaves out keeps its usual weight."""
        try:
            with Path(name).open("rb") as file:
                content = file.read(LARGEST_FILE + 1)
            if len(content) > LARGEST_FILE:
                raise ValueError("It is too large")
            values = tomllib.loads(content.decode("utf-8-sig"))
        except OSError as error:
            raise InputError(f"cannot read {name}: {error.strerror}") from None
        except UnicodeError:
            raise InputError(f"{name} is not UTF-8 text. Save it as UTF-8") from None
        except (ValueError, RecursionError) as error:
            raise InputError(f"{name}: {error}. Write lines such as: update = 40") from None

        for key, value in values.items():
            if key not in cls._fields:
                hint = did_you_mean(key.lower(), cls._fields) or f" Use {join_words(cls._fields)}"
                raise InputError(f"{name}: there is no weight {quoted(key)}.{hint}")
            most = 1 if key == "hidden" else MOST_POINTS
            if type(value) not in (int, float) or not 0 <= value <= most:
                raise InputError(f"{name}: {key} must be a number from 0 to {most:,}")
        weights = cls(**values)
        if not sum(weights.of_program.values()) or not weights.answer:
            raise InputError(f"{name}: a program, and an answer, must each be worth more than 0")
        return weights
