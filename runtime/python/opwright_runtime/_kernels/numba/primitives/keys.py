"""Integer keys for the indices of sparse entries. See the NumPy namesake for what each means."""

from collections.abc import Sequence

import numpy as np

from opwright_runtime._core.devices import Array
from opwright_runtime._kernels.numba.jit import jit
from opwright_runtime._kernels.numba.threads import for_ranges, parallel_map, part_count
from opwright_runtime._kernels.numpy.primitives import keys as reference

# Sorting a key takes about as long as reading this many elements.
SORT_WORK = 16


def strided_keys(indices: Array, strides: Sequence[int]) -> Array:
    return _keys(indices, strides, position_stride=0)


def linear_keys(indices: Array, shape: Sequence[int]) -> Array:
    return strided_keys(indices, reference.row_major_strides(shape))


def _keys(indices: Array, strides: Sequence[int], position_stride: int) -> Array:
    keys = np.empty(len(indices), np.int64)
    arguments = np.ascontiguousarray(indices).ravel(), np.array(strides, np.int64), position_stride
    for_ranges(_fill_keys, len(keys), indices.size + len(keys), *arguments, keys)
    return keys


@jit
def _fill_keys(
    start: int, stop: int, cells: Array, strides: Array, position_stride: int, keys: Array
) -> None:
    rank = len(strides)
    cells, keys = cells[start * rank :], keys[start:stop]
    if rank == 2:  # Matrices get vector code.
        row_stride, column_stride = strides[0], strides[1]
        for i in range(len(keys)):
            key = cells[np.uint64(2 * i)] * row_stride + cells[np.uint64(2 * i + 1)] * column_stride
            keys[i] = key + (start + i) * position_stride
        return
    for i in range(len(keys)):
        key = (start + i) * position_stride
        for axis in range(rank):
            key += cells[np.uint64(i * rank + axis)] * strides[axis]
        keys[i] = key


def unravel(keys: Array, shape: Sequence[int]) -> Array:
    indices = np.empty((len(keys), len(shape)), np.int64)
    if indices.size:
        keys, sizes = np.ascontiguousarray(keys, np.int64), np.array(shape, np.uint64)
        for_ranges(_unravel, len(keys), 2 * indices.size, keys, sizes, indices)
    return indices


@jit
def _unravel(start: int, stop: int, keys: Array, sizes: Array, indices: Array) -> None:
    keys, indices = keys[start:stop], indices[start:stop]
    for i in range(len(keys)):
        rest = np.uint64(keys[i])
        for back in range(1, len(sizes)):
            axis = np.uint64(len(sizes) - back)
            indices[i, axis] = rest % sizes[axis]
            rest //= sizes[axis]
        indices[i, 0] = rest


def sort_keys(keys: Array) -> tuple[Array, Array]:
    if len(keys) and keys.min() >= 0:
        found = sort_packed(keys[:, None], [int(keys.max()) + 1])
        if found is not None:
            return found[0].ravel(), found[1]
    return reference.sort_keys(keys)


def sort_packed(indices: Array, shape: Sequence[int]) -> tuple[Array, Array] | None:
    """Sort indices stably, and say where each came from; None if they are too wide for this.

    Each index and its position become the bit fields of one integer, for NumPy's vectorised sort.
    """
    widths = [max(size - 1, 0).bit_length() for size in (*shape, len(indices))]
    if sum(widths) > 62:
        return None
    shifts = [sum(widths[field + 1 :]) for field in range(len(shape))]
    packed = _keys(indices, [1 << shift for shift in shifts], position_stride=1)
    sort_in_place(packed)
    ordered = np.empty(indices.shape, np.int64)
    masks = np.array([(1 << width) - 1 for width in widths], np.int64)
    fields = np.array(shifts, np.int64), masks
    for_ranges(_unpack, len(packed), ordered.size + len(packed), packed, *fields, ordered.ravel())
    return ordered, packed


def sort_in_place(numbers: Array) -> None:
    """Sort a vector on all threads: halve it about its median until each has a piece."""
    pieces, wanted = [numbers], part_count(SORT_WORK * len(numbers), parts_per_thread=1)
    while len(pieces) < wanted:
        pieces = [half for halves in parallel_map(_halve, pieces) for half in halves]
    parallel_map(np.ndarray.sort, pieces)


def _halve(numbers: Array) -> tuple[Array, Array]:
    middle = len(numbers) // 2
    numbers.partition(middle)
    return numbers[:middle], numbers[middle:]


@jit
def _unpack(
    start: int, stop: int, packed: Array, shifts: Array, masks: Array, cells: Array
) -> None:
    """Write the indices to `cells`, and leave the positions in `packed`."""
    rank = len(shifts)
    packed, cells, position_mask = packed[start:stop], cells[start * rank :], masks[rank]
    if rank == 2:
        row_shift, column_shift, column_mask = shifts[0], shifts[1], masks[1]
        for i in range(len(packed)):
            cells[np.uint64(2 * i)] = packed[i] >> row_shift
            cells[np.uint64(2 * i + 1)] = (packed[i] >> column_shift) & column_mask
            packed[i] &= position_mask
        return
    for i in range(len(packed)):
        for axis in range(rank):
            cells[np.uint64(i * rank + axis)] = (packed[i] >> shifts[axis]) & masks[axis]
        packed[i] &= position_mask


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
