"""Conversion between dtypes, with one answer on every backend."""

from typing import Any

import numpy as np

from opwright_kernels.primitives.numpy.accumulators import compute_dtype, is_float
from opwright_kernels.primitives.protocol import Primitives
from opwright_runtime import Array

_FRACTION_BITS = {"float64": 52, "float32": 23, "float16": 10, "bfloat16": 7}
_FRACTION_BITS |= {"complex128": 52, "complex64": 23}


def cast(using: Primitives, x: Array, *, DstT: np.dtype[Any], Truncate: bool) -> Array:
    with np.errstate(all="ignore"):
        if DstT.kind == "b":
            is_set: Array = x != 0
            return is_set
        if x.dtype.kind == "c" and DstT.kind != "c":
            x = x.real
        if is_float(x.dtype) and DstT.kind in "iu":
            return _saturated(using, x.astype(np.float64), DstT)
        dropped = _FRACTION_BITS.get(x.dtype.name, 0) - _FRACTION_BITS.get(DstT.name, 64)
        if Truncate and dropped > 0:
            x = _truncated(using, x, dropped)
        return x.astype(compute_dtype(x.dtype), copy=False).astype(DstT)


def _saturated(using: Primitives, x: Array, dtype: np.dtype[Any]) -> Array:
    """What C leaves undefined takes the nearest integer that there is, and NaN takes zero."""
    xp, ends = using.xp, np.iinfo(dtype)
    too_high, too_low = x >= float(ends.max + 1), x <= float(ends.min)
    inside = xp.where(too_high | too_low | xp.isnan(x), 0.0, x).astype(dtype)
    raised = xp.where(too_low, dtype.type(ends.min), inside)
    result: Array = xp.where(too_high, dtype.type(ends.max), raised)
    return result


def _truncated(using: Primitives, x: Array, dropped: int) -> Array:
    """Clear the last bits of each fraction, so that the cast has nothing to round."""
    xp, width = using.xp, x.itemsize // (2 if x.dtype.kind == "c" else 1)
    flat = xp.ascontiguousarray(x).reshape(-1)
    bits = flat.view(f"u{width}") >> dropped << dropped
    cleared: Array = xp.where(xp.isnan(flat), flat, bits.view(x.dtype)).reshape(x.shape)
    return cleared
