"""The few functions of PyTorch that a Q-table needs, done with NumPy.

PyTorch takes seconds to load, and some tutorials use it only to hold a table.
"""

from typing import Any

import numpy as np


def _shape(sizes: tuple[Any, ...]) -> list[int]:
    """PyTorch takes both `zeros(16, 4)` and `zeros([16, 4])`."""
    return [int(size) for size in np.ravel(sizes)]


def _max(values: Any, dim: int | None = None) -> Any:
    """Along a dimension, PyTorch gives the values and their indices."""
    return np.max(values) if dim is None else (np.max(values, dim), np.argmax(values, dim))


TORCH_FUNCTIONS = {
    "zeros": lambda *sizes: np.zeros(_shape(sizes)),
    "ones": lambda *sizes: np.ones(_shape(sizes)),
    "rand": lambda *sizes: np.random.rand(*_shape(sizes)),
    "randn": lambda *sizes: np.random.randn(*_shape(sizes)),
    "max": _max,
    "argmax": lambda values, dim=None: np.argmax(values, dim),
}
