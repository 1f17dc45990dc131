"""The dtypes in which kernels compute."""

from typing import Any

import ml_dtypes
import numpy as np

_HALVES = (np.dtype(np.float16), np.dtype(ml_dtypes.bfloat16))


def is_float(dtype: np.dtype[Any]) -> bool:
    """Tell whether this is a real floating dtype; NumPy does not know that bfloat16 is."""
    return dtype.kind == "f" or dtype in _HALVES


def compute_dtype(dtype: np.dtype[Any]) -> np.dtype[Any]:
    """Return the dtype for a few operations on each element: float32 for halves."""
    return np.dtype(np.float32) if dtype in _HALVES else dtype


def accumulator_dtype(dtype: np.dtype[Any]) -> np.dtype[Any]:
    """Return the widest dtype of the same kind, in which a long sum does not drift."""
    widest = {"i": np.int64, "u": np.uint64, "c": np.complex128}
    return np.dtype(widest.get(dtype.kind, np.float64))


def finite_range(dtype: np.dtype[Any]) -> tuple[Any, Any]:
    """Return the lowest and the highest finite value of a real dtype."""
    limits: Any = ml_dtypes.finfo(dtype) if is_float(dtype) else np.iinfo(dtype)
    return limits.min, limits.max
