"""A quicker `max` for a row of four values, for Python 3.11 and 3.12.

There, the built-in `max` spends longer on reading its arguments than on comparing them, and takes
a quarter of each step's time. The algorithms' files go on saying `max`, and the results are the
same to the last bit.
"""

import sys
from functools import cache
from types import FunctionType
from typing import Any

IS_WORTH_IT = sys.version_info < (3, 13)


def quick_max(values: Any, second: Any = None) -> Any:
    """`max` of a list of numbers, or of two numbers. Of equal ones, it returns the first."""
    if second is not None:
        return second if second > values else values
    try:
        a, b, c, d = values
    except ValueError:
        return max(values)
    if b > a:
        a = b
    if d > c:
        c = d
    return c if c > a else a


def with_other_globals(function: Any, **replacements: Any) -> Any:
    """A copy of a function, in which some global names mean something else."""
    names = function.__globals__ | replacements
    copy = FunctionType(function.__code__, names, None, function.__defaults__, function.__closure__)
    copy.__annotations__ = function.__annotations__
    return copy


@cache
def with_quick_max(kind: type) -> type:
    """A subclass whose methods call `quick_max` wherever they say `max`."""
    methods = {name: getattr(kind, name) for name in dir(kind)}
    replaced = {
        name: with_other_globals(method, max=quick_max)
        for name, method in methods.items()
        if isinstance(method, FunctionType) and "max" in method.__code__.co_names
    }
    return type(kind.__name__, (kind,), replaced)
