"""Finds the results that float32 sums could not reach, so that they are redone in float64."""

import math

import numpy as np

from opwright_kernels.primitives.numba.elements import storage, widen
from opwright_kernels.primitives.numba.jit import jit
from opwright_kernels.primitives.numba.threads import for_ranges
from opwright_kernels.primitives.numpy.accumulators import is_narrow
from opwright_runtime import Array


def overflows(result: Array) -> Array | None:
    """Return a mask of what is not finite in a contiguous, narrow result, if anything is."""
    if not is_narrow(result.dtype):
        return None
    reals = storage(result.reshape(-1).view(result.real.dtype))
    if all(for_ranges(_are_finite, len(reals), len(reals) // 2, reals)):
        return None
    with np.errstate(all="ignore"):
        mask: Array = ~np.isfinite(result)
    return mask


def replace(result: Array, mask: Array, redone: Array) -> None:
    with np.errstate(all="ignore"):
        np.copyto(result, redone.astype(result.dtype, copy=False), where=mask)


@jit
def _are_finite(start: int, stop: int, values: Array) -> bool:
    good = True
    for i in range(np.uintp(start), np.uintp(stop)):  # With no early exit, it is vector code.
        good &= abs(widen(values[i])) < np.float32(math.inf)
    return good
