"""What a program says that its α, γ and ε are, by the names that it gives its variables."""

from functools import cache

from robotgrid.students.name_roles import role_of
from robotgrid.students.observing.records import Numbers

RATE_TOLERANCE = 0.004  # two rates that differ by less are the same

_role_of = cache(role_of)


def named(rate: str, numbers: Numbers, most: float = 1) -> Numbers:
    """The variables that are named like "alpha", "gamma" or "epsilon", and hold 0 to `most`.

    A whole number called y or e is more likely a coordinate or a count than γ or ε.
    """
    return {
        name: float(value)
        for name, value in numbers.items()
        if _role_of(name[1]) == rate and 0 <= value <= most and (len(name[1]) > 1 or value % 1)
    }


def is_close(rate: float, other: float) -> bool:
    return abs(rate - other) < RATE_TOLERANCE


def is_among(rate: float, others: Numbers) -> bool:
    return any(is_close(rate, other) for other in others.values())
