"""Counts integers. See the NumPy namesake."""

import numpy as np

from opwright_runtime._core.devices import Array
from opwright_runtime._kernels.numba.jit import jit


def count_bins(bins: Array, size: int) -> Array:
    counts = np.zeros(size, np.int64)
    _count(np.ascontiguousarray(bins), counts)
    return counts


@jit
def _count(bins: Array, counts: Array) -> None:
    for i in range(len(bins)):
        if bins[i] >= 0:
            counts[np.uint64(bins[i])] += 1
