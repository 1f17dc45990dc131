"""Compiled value checks. Each takes non-empty integer arrays, and tells whether a rule holds.

The loops have no early exit, so that they compile to vector code: input is nearly always good.
"""

from collections.abc import Callable

import numpy as np

from opwright_kernels.primitives.numba.jit import jit
from opwright_kernels.primitives.numba.threads import MIN_WORK_PER_PART, for_ranges
from opwright_runtime import Array, ValueChecks

# Vector code tests this many bytes in the time that a kernel takes over an element.
_BYTES_PER_WORK = 8
_ONE_PART = 2 * MIN_WORK_PER_PART * _BYTES_PER_WORK


def within(values: Array, low: int, high: int) -> bool:
    """Tell whether `low <= value <= high` for every value."""
    vector = values if values.ndim == 1 else values.ravel("K")
    if vector.nbytes < _ONE_PART:
        return _vector_within(vector, low, high)
    return _in_parts(lambda part: _vector_within(part, low, high), vector)


def rows_within(rows: Array, sizes: tuple[int, ...]) -> bool:
    """Tell whether `0 <= rows[i, j] < sizes[j]` throughout a matrix."""
    if min(sizes) <= 0:
        return False
    if rows.strides[0] == rows.itemsize:  # The columns are contiguous, as after `edges.T`.
        return all(within(rows[:, j], 0, size - 1) for j, size in enumerate(sizes))
    return _in_parts(lambda part: _rows_within(part.ravel(), sizes), rows)


def ordered(values: Array, strict: bool) -> bool:
    """Tell whether a vector's values, or a matrix's rows, never descend, or strictly ascend."""
    if values.ndim > 1:
        columns = (0,) * values.shape[1]
        return _in_parts(lambda part: _rows_ordered(part.ravel(), columns, strict), values)
    if values.nbytes < _ONE_PART:
        return _vector_ordered(values, strict)
    return _in_parts(lambda part: _vector_ordered(part, strict), values)


class _Compiled(ValueChecks):
    within = staticmethod(within)
    rows_within = staticmethod(rows_within)
    ordered = staticmethod(ordered)


CHECKS = _Compiled()


def _in_parts(test: Callable[[Array], bool], values: Array) -> bool:
    """Each part has the first row of the next too, so that every two neighbours are compared."""
    if values.nbytes < _ONE_PART:
        return test(values)
    work = values.nbytes // _BYTES_PER_WORK
    return all(for_ranges(lambda start, stop: test(values[start : stop + 1]), len(values), work))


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
