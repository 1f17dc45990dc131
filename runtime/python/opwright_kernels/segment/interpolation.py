"""Values between two neighbours in sorted order, for medians and quantiles. Results are float64."""

from typing import Any

import numpy as np

from opwright_kernels.segment.queries import is_inexact
from opwright_runtime import Array, array_module

# Integers up to this size are exact in float64, and so are their differences.
_EXACT = 2.0**52
_DIGIT = 2**32
# A multiple of this that has 64 bits is exact in float64.
_COARSE = 2**11


def halfway(low: Array, high: Array) -> Any:
    """The mean of the two, rounded once, as `numpy.median` has it."""
    xp = array_module(low)
    if not is_inexact(low.dtype):
        return between(low, high, xp.full(low.shape, 0.5))
    start, stop = low.astype(np.float64), high.astype(np.float64)
    sums = start + stop
    return xp.where(xp.isinf(sums), start / 2 + stop / 2, sums / 2)


def between(low: Array, high: Array, shares: Array) -> Any:
    """`low + (high - low) * shares`, for shares from 0 to below 1.

    As in `numpy.quantile`, it is measured from the nearer end, so that each end is met exactly.
    """
    xp = array_module(low)
    start, stop = low.astype(np.float64), high.astype(np.float64)
    gaps = stop - start
    values = xp.where(shares < 0.5, start + gaps * shares, stop - gaps * (1 - shares))
    if is_inexact(low.dtype):
        values = xp.where(xp.isinf(gaps), start * (1 - shares) + stop * shares, values)
        return xp.where(low == high, start, values)
    is_large = (start < -_EXACT) | (stop > _EXACT)
    if is_large.any():
        return xp.where(is_large, _between_large_integers(low, high, shares), values)
    return values


def _between_large_integers(low: Array, high: Array, shares: Array) -> Any:
    """Go from `low` by a whole number, in integers, and only then by the fraction that is left."""
    xp = array_module(low)
    gaps = (high - low).view(np.uint64)
    # A share's first 32 bits multiply each half of a gap exactly. Its other bits add very little.
    leading = (shares * _DIGIT).astype(np.uint64)
    trailing = shares - leading / _DIGIT
    lower_product = gaps % _DIGIT * leading
    whole = gaps // _DIGIT * leading + lower_product // _DIGIT
    fraction = lower_product % _DIGIT / _DIGIT + gaps * trailing

    reached = low + whole.view(low.dtype)
    fine = xp.fmod(reached, _COARSE)
    return (reached - fine).astype(np.float64) + (fine + fraction)
