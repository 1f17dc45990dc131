"""Compiled value checks. Each takes non-empty integer arrays, and tells whether a rule holds.

The loops have no early exit, so that they compile to vector code: input is nearly always good.
"""

import numpy as np

from opwright_runtime._core.devices import Array
from opwright_runtime._kernels.numba.jit import jit


def within(values: Array, low: int, high: int) -> bool:
    """Tell whether `low <= value <= high` for every value."""
    return _vector_within(values if values.ndim == 1 else values.ravel("K"), low, high)


def rows_within(rows: Array, sizes: tuple[int, ...]) -> bool:
    """Tell whether `0 <= rows[i, j] < sizes[j]` throughout a matrix."""
    if min(sizes) <= 0:
        return False
    return _rows_within(rows.ravel(), sizes)


def ordered(values: Array, strict: bool) -> bool:
    """Tell whether a vector's values, or a matrix's rows, never descend, or strictly ascend."""
    if values.ndim == 1:
        return _vector_ordered(values, strict)
    return _rows_ordered(values.ravel(), (0,) * values.shape[1], strict)


@jit
def _vector_within(values: Array, low: int, high: int) -> bool:
    least = greatest = values[0]
    for i in range(len(values)):
        least = values[i] if values[i] < least else least
        greatest = values[i] if values[i] > greatest else greatest
    return low <= least and greatest <= high  # type: ignore[no-any-return]


@jit
def _rows_within(cells: Array, sizes: tuple[int, ...]) -> bool:
    bad = 0
    for i in range(len(cells) // len(sizes)):
        for j in range(len(sizes)):
            value = cells[np.uintp(i * len(sizes) + j)]
            bad |= value | (sizes[j] - 1 - value)
    return bad >= 0


@jit
def _vector_ordered(values: Array, strict: bool) -> bool:
    descends = repeats = False
    for i in range(len(values) - 1):
        descends |= values[i + 1] < values[i]
        repeats |= values[i + 1] == values[i]
    return not (descends or (strict and repeats))


@jit
def _rows_ordered(cells: Array, columns: tuple[int, ...], strict: bool) -> bool:
    rank = len(columns)  # A tuple's length is known to the compiler, which unrolls the inner loop.
    good = True
    for i in range(len(cells) // rank - 1):
        ascends = not strict
        for back in range(rank):  # From the last column, so that earlier ones overrule.
            j = i * rank + rank - 1 - back
            before, after = cells[np.uintp(j)], cells[np.uintp(j + rank)]
            ascends = (before < after) | ((before == after) & ascends)
        good &= ascends
    return good
