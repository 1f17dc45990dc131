"""The dtypes in which kernels compute."""

import functools
from typing import Any

import numpy as np


@functools.cache
def is_half(dtype: np.dtype[Any]) -> bool:
    """Tell whether this is float16 or bfloat16."""
    return dtype.type.__name__ in ("float16", "bfloat16")


@functools.cache
def is_float(dtype: np.dtype[Any]) -> bool:
    """Tell whether this is a real floating dtype; NumPy does not know that bfloat16 is."""
    return dtype.kind == "f" or is_half(dtype)


def compute_dtype(dtype: np.dtype[Any]) -> np.dtype[Any]:
    """Return the dtype for a few operations on each element: float32 for halves."""
    return np.dtype(np.float32) if is_half(dtype) else dtype


@functools.cache
def accumulator_dtype(dtype: np.dtype[Any]) -> np.dtype[Any]:
    """Return the widest dtype of the same kind, in which a long sum does not drift."""
    widest = {"i": np.int64, "u": np.uint64, "c": np.complex128}
    return np.dtype(widest.get(dtype.kind, np.float64))


@functools.cache
def is_narrow(dtype: np.dtype[Any]) -> bool:
    """Tell whether this dtype is inexact, and has less than double precision."""
    return dtype.kind not in "iub" and dtype != accumulator_dtype(dtype)


def double_precision(dtype: np.dtype[Any]) -> np.dtype[Any]:
    """Return float64 or complex128 for a narrow dtype, and any other as it is."""
    return accumulator_dtype(dtype) if is_narrow(dtype) else dtype


@functools.cache
def finite_range(dtype: np.dtype[Any]) -> tuple[Any, Any]:
    """Return the lowest and the highest finite value of a real dtype."""
    limits: Any
    if dtype.kind in "iu":
        limits = np.iinfo(dtype)
    elif dtype.kind == "f":
        limits = np.finfo(dtype)
    else:
        import ml_dtypes  # It is slow to import, and only bfloat16 needs it.

        limits = ml_dtypes.finfo(dtype)  # type: ignore[no-untyped-call]
    return limits.min, limits.max
