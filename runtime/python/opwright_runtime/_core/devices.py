"""Tells which library an array belongs to."""

import sys
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Array: TypeAlias = NDArray[Any]


def array_module(*arrays: object) -> Any:
    """Return `cupy` if one of the arrays is CuPy's, and otherwise `numpy`."""
    cupy = sys.modules.get("cupy")
    if cupy is not None and any(isinstance(array, cupy.ndarray) for array in arrays):
        return cupy
    return np
