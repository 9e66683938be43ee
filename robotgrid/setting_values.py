"""Values as people type them: reading one, checking it, and writing it back."""

import math
import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any

from robotgrid.errors import InputError
from robotgrid.formatting import UNPRINTABLE, quoted

LARGEST_REWARD = 1e12  # far from overflow, even summed over the longest run
YES_NO = {
    **dict.fromkeys(("yes", "y", "true", "on", "1"), True),
    **dict.fromkeys(("no", "n", "false", "off", "0"), False),
}
# 1,000 is a thousand in English, and one in German. 0,500 and 1,5 can only be decimals.
COMMA_AND_THREE_DIGITS = re.compile(r"[+-]?[1-9]\d{0,2}(,\d{3})+")
POINT_AND_THREE_ZEROS = re.compile(r"[1-9]\d{0,2}\.000")  # `episodes: 2.000` hardly means 2
LIST_ITEM = re.compile(r"[^\s,;|\[\]()]+")  # each number of `0 1 2` or of `[0, 1, 2]`


def read_number(text: str) -> float:
    """Read a number as people type one: 0.5, 0,5, 1/2, 50% or −1."""
    plain = text.strip().replace("−", "-").replace("–", "-")
    if COMMA_AND_THREE_DIGITS.fullmatch(plain):
        raise InputError(
            f"{quoted(text)} could be thousands or a decimal. "
            f"Write {plain.replace(',', '')}, or use a decimal point"
        )
    numerator, slash, denominator = plain.removesuffix("%").replace(",", ".").partition("/")
    try:
        value = float(numerator)
        if slash:
            value /= float(denominator)
    except (ValueError, ZeroDivisionError):
        raise InputError(f"{quoted(text)} is not a number. Write one such as 0.5 or 2/3") from None
    if plain.endswith("%"):
        value /= 100
    if not math.isfinite(value):
        raise InputError(f"{quoted(text)} is not a finite number")
    return value


def read_reward(text: str) -> float:
    value = read_number(text)
    if abs(value) > LARGEST_REWARD:
        raise InputError(f"{quoted(text)} is too large. Keep it within ±{LARGEST_REWARD:g}")
    return value


def read_yes_no(text: str) -> bool:
    if text.lower() not in YES_NO:
        raise InputError(f"{quoted(text)} is neither yes nor no")
    return YES_NO[text.lower()]


@lru_cache(maxsize=1024)  # every new learner asks for the same few
def dashed_name(name: str) -> str:
    """Return the one spelling of a setting or a choice: `Step_Reward` is `step-reward`."""
    return re.sub(r"[\s_-]+", "-", name.strip().lower())


@dataclass(frozen=True)
class SettingSpec:
    """What a setting accepts, and one line of help. Its type is that of its default."""

    default: Any
    help: str
    group: str
    low: float = -LARGEST_REWARD
    high: float = LARGEST_REWARD
    choices: Collection[str] = field(default=(), compare=False)
    name: str = ""
    advice: Mapping[str, str] = field(default_factory=dict, compare=False)  # by wrong choice

    @property
    def attribute(self) -> str:
        """Its name as an attribute of Settings."""
        return self.name.replace("-", "_")

    @property
    def is_prose(self) -> bool:
        """Does it take any text, as a title does?"""
        return isinstance(self.default, str) and not self.choices

    def read(self, given: object) -> Any:
        """Check a value, typed by a person or passed from Python, and return it in its type."""
        try:
            return self._read_text(format_value(given).strip())
        except InputError as error:
            raise InputError(f"{self.name}: {error}") from None

    def accepts(self, given: object) -> bool:
        try:
            self.read(given)
        except InputError:
            return False
        return True

    def _read_text(self, text: str) -> Any:
        if self.choices:
            return self._read_choice(text)
        if isinstance(self.default, str):
            if UNPRINTABLE.search(text):
                raise InputError("holds a control character. Remove it")
            return text
        if isinstance(self.default, bool):
            return read_yes_no(text)
        if isinstance(self.default, tuple):
            return tuple(self._read_number(item) for item in LIST_ITEM.findall(text))
        return self._read_number(text)

    def _read_choice(self, text: str) -> str:
        if dashed_name(text) not in self.choices:
            if dashed_name(text) in self.advice:
                raise InputError(self.advice[dashed_name(text)])
            raise InputError(f"{quoted(text)} is unknown. Use one of {', '.join(self.choices)}")
        return dashed_name(text)

    def _read_number(self, text: str) -> float:
        value = read_number(text)
        if not self.low <= value <= self.high:
            raise InputError(f"{text} is out of range. Use {self.low:g} to {self.high:g}")
        if isinstance(self.default, float):
            return value
        if not value.is_integer() or POINT_AND_THREE_ZEROS.fullmatch(text):
            raise InputError(f"{quoted(text)} is not a plain whole number. Write digits only")
        return int(value)


def format_value(value: object) -> str:
    """Write a value as a level's header would, so that reading it gives the same value."""
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, tuple | list):
        return " ".join(format_value(item) for item in value)
    if isinstance(value, Mapping):
        return " ".join(f"{name}={format_value(item)}" for name, item in value.items())
    if isinstance(value, float):
        return str(value).removesuffix(".0")
    return str(value)
