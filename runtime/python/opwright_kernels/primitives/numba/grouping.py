"""Goes between ids and offsets. See the NumPy namesake for what each function means."""

import math
from typing import Any

import numpy as np

from opwright_kernels.primitives.numba import radix
from opwright_kernels.primitives.numba.copying import as_bits
from opwright_kernels.primitives.numba.jit import inline, jit
from opwright_kernels.primitives.numba.rows import first_at_least, is_outside
from opwright_kernels.primitives.numba.threads import for_ranges, for_segments
from opwright_kernels.primitives.numpy import grouping as reference
from opwright_kernels.primitives.numpy import keys
from opwright_kernels.primitives.numpy.tables import refuse_ids
from opwright_runtime import Array

# Counting beats comparing while there are no more possible ids than this for each entry.
_IDS_PER_ENTRY = 4
_FEW_IDS = 4096
# Where segments are long, one id per stride is looked at before a search near each boundary.
_STRIDE = 16
# Where they are this long, a binary search for each reads less.
_SEARCHED_LENGTH = 1024


def offsets_from_ids(ids: Array, num_segments: int) -> Array:
    offsets = np.empty(num_segments + 1, np.int64)
    for_ranges(
        lambda start, stop: find_offsets(start, ids, offsets[start:stop]),
        num_segments + 1,
        len(ids) // 8 + 4 * num_segments,
    )
    return offsets


def ids_from_offsets(offsets: Array) -> Array:
    ids = np.empty(int(offsets[-1]), np.int64)
    for_segments(_fill_ids, offsets, len(ids) + len(offsets), offsets, ids)
    return ids


def count_ids(ids: Array, num_segments: int) -> Array:
    counts = np.zeros(num_segments, np.int64)
    _count(ids, counts)
    return counts


def group_by_id(ids: Array, num_segments: int, items: Array | None = None) -> tuple[Array, Array]:
    offsets = np.zeros(num_segments + 2, np.int64)
    return _counting_sort(ids, offsets, items), offsets[:-1]


def group_entries(
    ids: Array, num_segments: int, indices: Array | None, weights: Array | None
) -> tuple[Array, Array, Array | None]:
    """Return offsets, indices and weights for `reduce_segments`. Too large an id raises."""
    offsets = np.zeros(num_segments + 2, np.int64)
    if weights is None:
        return offsets[:-1], _counting_sort(ids, offsets, indices), None
    moved = np.empty(weights.shape, weights.dtype)
    return offsets[:-1], _counting_sort(ids, offsets, indices, weights, moved), moved


def group_by_distinct_id(ids: Array, bound: int, items: Array) -> tuple[Array, Array, Array]:
    if bound > _IDS_PER_ENTRY * len(ids) + _FEW_IDS or len(ids) >= 2**31:
        return reference.group_sorted(ids, items, *sort_ids(ids))
    every_offset = np.zeros(bound + 2, np.int32)
    grouped = _counting_sort(ids, every_offset, items)
    most = min(bound, len(ids)) + 1
    offsets, distinct = np.empty(most, np.int64), np.empty(most, ids.dtype)
    count = _drop_empty(every_offset[:-1], offsets, distinct)
    return grouped, offsets[: count + 1], distinct[:count].copy()


def sort_ids(ids: Array) -> tuple[Array, Array]:
    """Do `sort_keys`, without compiling a sort for a few ids."""
    return radix.sort_keys(ids) if len(ids) > _FEW_IDS else keys.sort_keys(ids)


def _counting_sort(
    ids: Array,
    offsets: Array,
    items: Array | None,
    weights: Array | None = None,
    moved: Array | None = None,
) -> Array:
    """Group the items, or else the positions, and put each one's weights in its place in `moved`.

    `offsets` is zeros, with one to spare at the end.
    """
    position_dtype = np.int32 if len(ids) < 2**31 else np.int64
    grouped = np.empty(len(ids), position_dtype if items is None else items.dtype)
    if weights is not None and moved is not None:
        weights, moved = _as_bit_rows(weights), _as_bit_rows(moved)
    kept = _count_and_place(ids, offsets, items, grouped, weights, moved)
    if kept < 0:
        refuse_ids()
    return grouped if kept == len(grouped) else grouped[:kept]


def _as_bit_rows(weights: Array) -> Array:
    return as_bits(weights).reshape(len(weights), math.prod(weights.shape[1:]))


@inline
def _step_back(ids: Array, offset: int, step: int, bound: int) -> int:
    """Go up to three steps back, over ids of at least `bound`. Counting needs no branch."""
    steps = 0
    for k in range(1, 4):
        steps += ids[np.uintp(offset - k * step)] >= bound
    return offset - steps * step


@jit
def find_offsets(first: int, ids: Array, offsets: Array) -> None:
    """Fill in where the segments from `first` on begin among sorted ids."""
    count = len(offsets)
    begin, end = first_at_least(ids, first), first_at_least(ids, first + count)
    if end - begin >= _SEARCHED_LENGTH * count:
        for at in range(count):
            offsets[at] = first_at_least(ids, first + at)
        return
    step = _STRIDE if end - begin >= 4 * count else 1
    for at in range(count):
        offsets[at] = end
    # Backwards, the last write to a segment is its first entry. No branch depends on the data.
    for back in range((end - begin) // step):
        i = end - step * (back + 1)
        offsets[np.uintp(ids[np.uintp(i)] - first)] = i
    for back in range(count):
        place = np.uintp(count - 1 - back)
        end = offsets[place] = min(offsets[place], end)
    if step == 1:
        return
    for at in range(count):
        offset, segment = offsets[at], first + at
        if offset < _STRIDE:
            offset = first_at_least(ids[:_STRIDE], segment)
        else:
            offset = _step_back(ids, _step_back(ids, offset, 4, segment), 1, segment)
        offsets[at] = offset


@jit
def _fill_ids(start: int, stop: int, offsets: Array, ids: Array) -> None:
    for segment in range(start, stop):
        for i in range(offsets[segment], offsets[segment + 1]):
            ids[np.uintp(i)] = segment


@jit
def _count(ids: Array, counts: Array) -> None:
    for i in range(len(ids)):
        counts[np.uintp(ids[i])] += 1


@jit
def _count_and_place(
    ids: Array,
    offsets: Array,
    items: Array | None,
    grouped: Array,
    weights: Array | None,
    moved: Any,
) -> int:
    """Return how many ids are not negative, or -1 if one is too large."""
    # Counts go two places up, so that after the placing each offset is where it belongs.
    for i in range(len(ids)):
        if not is_outside(ids[i], len(offsets) - 2):
            offsets[np.uintp(ids[i] + 2)] += 1
        elif ids[i] >= 0:
            return -1
    total = 0
    for segment in range(len(offsets)):
        total += offsets[segment]
        offsets[segment] = total
    for i in range(len(ids)):
        if ids[i] >= 0:
            cursor = np.uintp(ids[i] + 1)
            place = offsets[cursor]
            offsets[cursor] = place + 1
            grouped[np.uintp(place)] = i if items is None else items[i]
            if weights is not None:
                if weights.shape[1] == 1:
                    moved[np.uintp(place), 0] = weights[i, 0]
                else:
                    for head in range(weights.shape[1]):
                        moved[np.uintp(place), head] = weights[i, head]
    return total


@jit
def _drop_empty(every_offset: Array, offsets: Array, distinct: Array) -> int:
    count = 0
    for segment in range(len(every_offset) - 1):
        offsets[np.uintp(count)] = every_offset[segment]
        distinct[np.uintp(count)] = segment
        count += every_offset[segment + 1] > every_offset[segment]
    offsets[count] = every_offset[len(every_offset) - 1]
    return count
