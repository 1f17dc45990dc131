"""Integer keys for the indices of sparse entries. See the NumPy namesake for what each means."""

from collections.abc import Sequence

import numpy as np
from numba.cpython.unsafe.numbers import trailing_zeros

from opwright_kernels.primitives.numba.jit import jit
from opwright_kernels.primitives.numba.threads import for_ranges
from opwright_kernels.primitives.numpy import keys as reference
from opwright_runtime import Array

_GLANCE = 4


def linear_keys(indices: Array, shape: Sequence[int]) -> Array:
    return strided_keys(indices, reference.row_major_strides(shape))


def strided_keys(indices: Array, strides: Sequence[int]) -> Array:
    keys = np.empty(len(indices), np.int64)
    cells, steps = indices.ravel(), np.array(strides, np.int64)
    for_ranges(_fill_keys, len(keys), len(cells) + len(keys), cells, steps, keys)
    return keys


@jit
def _fill_keys(start: int, stop: int, cells: Array, strides: Array, keys: Array) -> None:
    rank = len(strides)
    cells, keys = cells[start * rank :], keys[start:stop]
    if rank == 2:  # Matrices get vector code.
        row_stride, column_stride = strides[0], strides[1]
        for i in range(len(keys)):
            row, column = cells[np.uint64(2 * i)], cells[np.uint64(2 * i + 1)]
            keys[i] = row * row_stride + column * column_stride
        return
    for i in range(len(keys)):
        key = 0
        for axis in range(rank):
            key += cells[np.uint64(i * rank + axis)] * strides[axis]
        keys[i] = key


def padded_shape(shape: Sequence[int]) -> list[int]:
    """Round sizes up to powers of two. Keys then keep their order, and need no division."""
    return [1 << max(size - 1, 0).bit_length() for size in shape]


def unravel(keys: Array, shape: Sequence[int]) -> Array:
    indices = np.empty((len(keys), len(shape)), np.int64)
    if indices.size:
        keys, sizes = np.ascontiguousarray(keys, np.int64), np.array(shape, np.int64)
        for_ranges(_unravel, len(keys), 2 * indices.size, keys, sizes, indices)
    return indices


@jit
def _unravel(start: int, stop: int, keys: Array, sizes: Array, indices: Array) -> None:
    keys, indices = keys[start:stop], indices[start:stop]
    if len(sizes) == 2 and sizes[1] & (sizes[1] - 1) == 0:  # Vector code, as in `_fill_keys`.
        shift, mask = trailing_zeros(sizes[1]), sizes[1] - 1
        for i in range(len(keys)):
            indices[i, 0], indices[i, 1] = keys[i] >> shift, keys[i] & mask
        return
    for i in range(len(keys)):
        rest = keys[i]
        for back in range(1, len(sizes)):
            axis = np.uint64(len(sizes) - back)
            size = sizes[axis]
            if size & (size - 1):
                outer = np.int64(np.uint64(rest) // np.uint64(size))
            else:
                outer = rest >> trailing_zeros(size)
            indices[i, axis], rest = rest - outer * size, outer
        indices[i, 0] = rest


def find(increasing: Array, keys: Array) -> Array:
    found = np.empty(len(keys), np.int64)
    arrays = np.ascontiguousarray(increasing, np.int64), np.ascontiguousarray(keys, np.int64)
    for_ranges(_find, len(keys), 8 * len(keys), *arrays, found)
    return found


@jit
def _find(start: int, stop: int, increasing: Array, keys: Array, found: Array) -> None:
    """Each search gallops on from the last, so keys in order cost no more than a merge."""
    count, low = len(increasing), 0
    for i in range(start, stop):
        key = keys[i]
        if low > 0 and key <= increasing[low - 1]:
            low = 0
        if low + _GLANCE <= count:  # Most keys are this near, and cost no mispredicted branch.
            passed = 0
            for ahead in range(_GLANCE):
                passed += increasing[np.uint64(low + ahead)] < key
            low += passed
        high, step = low, 1
        while high < count and increasing[high] < key:
            low, high, step = high + 1, min(high + step, count), 2 * step
        while low < high:
            middle = (low + high) >> 1
            if increasing[middle] < key:
                low = middle + 1
            else:
                high = middle
        found[i] = low if low < count and increasing[low] == key else -1
