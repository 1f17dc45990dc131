"""Counts integers."""

import numpy as np

from opwright_runtime._core.devices import Array, array_module


def count_bins(bins: Array, size: int) -> Array:
    """How often each of `range(size)` occurs, as int64. A negative bin is not counted."""
    xp = array_module(bins)
    counted = bins[bins >= 0]
    counts: Array = xp.bincount(counted, minlength=size) if len(counted) else xp.zeros(size, int)
    return counts.astype(np.int64, copy=False)
