"""Tells which library an array belongs to. CuPy counts only once someone else has imported it."""

import sys
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Array: TypeAlias = NDArray[Any]


def is_device_array(value: object) -> bool:
    cupy = sys.modules.get("cupy")
    return cupy is not None and isinstance(value, cupy.ndarray)


def array_module(*arrays: object) -> Any:
    """Return `cupy` if one of the arrays is CuPy's, and otherwise `numpy`."""
    cupy = sys.modules.get("cupy")
    if cupy is not None and any(isinstance(array, cupy.ndarray) for array in arrays):
        return cupy
    return np


def to_host(array: Any) -> Array:
    """The array as NumPy's. One on a device is copied, which waits for the current stream."""
    result: Array = array.get() if is_device_array(array) else array
    return result
