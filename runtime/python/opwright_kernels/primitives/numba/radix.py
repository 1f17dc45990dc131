"""A stable radix sort of int64 keys, from the highest digit down.

Each digit is taken from the range that its keys span, so the cost depends little on their width.
NumPy's sort is no substitute: on CPUs without a fast compressing store it is ten times as slow.
"""

import numpy as np
from numba.cpython.unsafe.numbers import leading_zeros

from opwright_kernels.primitives.numba.jit import inline, jit
from opwright_kernels.primitives.numba.threads import (
    even_cuts,
    for_segments,
    parallel_map,
    part_count,
)
from opwright_runtime import Array

# Sorting a key takes about as long as reading this many elements.
_KEY_WORK = 16
# Keys are first dealt into buckets of about 2**_CACHED_BITS, which then sort within the cache.
_CACHED_BITS = 12
# A digit has at most this many bits. Dealing across memory suits fewer.
_DIGIT_BITS, _DEAL_BITS = 13, 10
# Insertion beats another digit for this many keys.
_FEW = 16


def sort_keys(keys: Array) -> tuple[Array, Array]:
    """See the NumPy namesake in `keys`."""
    keys = np.ascontiguousarray(keys, np.int64)
    bits = min(len(keys).bit_length() - _CACHED_BITS, _DEAL_BITS)
    if bits > 0:
        lowest = int(keys.min())
        shift = max((int(keys.max()) - lowest).bit_length() - bits, 0)
        ordered, order, offsets = deal(keys, lowest, shift, 1 << bits)
    else:
        ordered, order, offsets = keys.copy(), np.arange(len(keys)), np.array([0, len(keys)])
    sort_segments(ordered, offsets, order)
    return ordered, order


def deal(keys: Array, lowest: int, shift: int, buckets: int) -> tuple[Array, Array, Array]:
    """Sort by `(key - lowest) >> shift`. Give the keys, their old places, and the offsets."""
    parts = part_count(_KEY_WORK * len(keys), parts_per_thread=2)
    cuts = even_cuts(len(keys), parts)
    counts = np.zeros((parts, buckets), np.int64)
    parallel_map(
        lambda p: _count(keys[cuts[p] : cuts[p + 1]], lowest, shift, counts[p]), range(parts)
    )
    # Within a bucket, each part writes after the parts before it.
    ends = counts.T.cumsum().reshape(-1, parts).T
    cursors = np.ascontiguousarray(ends - counts)
    dealt, order = np.empty_like(keys), np.empty_like(keys)
    parallel_map(
        lambda p: _deal(cuts[p], cuts[p + 1], keys, lowest, shift, cursors[p], dealt, order),
        range(parts),
    )
    return dealt, order, np.concatenate([[0], ends[-1]])


@inline
def _digit(key: int, lowest: int, shift: int | np.int64) -> np.uint64:
    return (np.uint64(key) - np.uint64(lowest)) >> np.uint64(shift)


@jit
def _count(keys: Array, lowest: int, shift: int, counts: Array) -> None:
    for i in range(len(keys)):
        counts[_digit(keys[i], lowest, shift)] += 1


@jit
def _deal(
    start: int,
    stop: int,
    keys: Array,
    lowest: int,
    shift: int,
    cursors: Array,
    dealt: Array,
    order: Array,
) -> None:
    for i in range(start, stop):
        key = keys[np.uint64(i)]
        digit = _digit(key, lowest, shift)
        place = cursors[digit]
        cursors[digit] = place + 1
        dealt[np.uint64(place)], order[np.uint64(place)] = key, i


def sort_segments(keys: Array, offsets: Array, tags: Array | None = None) -> None:
    """Sort each segment of `keys` in place, and move the int64 `tags` along with them."""

    def sort_part(start: int, stop: int) -> None:
        longest = int(np.diff(offsets[start : stop + 1]).max(initial=0))
        spare = np.empty((1 if tags is None else 2, longest), np.int64)
        counts = np.empty(1 << _DIGIT_BITS, np.int64)
        pending = np.empty((longest // _FEW + 1, 2), np.int64)
        _sort_segments(start, stop, offsets, keys, tags, spare, counts, pending)

    for_segments(sort_part, offsets, _KEY_WORK * len(keys))


@jit
def _sort_segments(
    start: int,
    stop: int,
    offsets: Array,
    keys: Array,
    tags: Array | None,
    spare: Array,
    counts: Array,
    pending: Array,
) -> None:
    """Split each stretch by a digit until all are short, and finish with one insertion sort."""
    for segment in range(start, stop):
        first, last = offsets[segment], offsets[segment + 1]
        pending[0, 0], pending[0, 1] = first, last
        depth = int(last - first > _FEW)
        while depth:
            depth -= 1
            begin, end = pending[depth, 0], pending[depth, 1]
            lowest = highest = keys[begin]
            for i in range(end - begin):
                key = spare[0, i] = keys[np.uint64(begin + i)]
                lowest, highest = min(lowest, key), max(highest, key)
                if tags is not None:
                    spare[1, i] = tags[np.uint64(begin + i)]
            if lowest == highest:
                continue
            bits = min(65 - leading_zeros(end - begin), _DIGIT_BITS)
            shift = max(64 - np.int64(leading_zeros(_digit(highest, lowest, 0))) - bits, 0)
            digits = np.int64(_digit(highest, lowest, shift)) + 1
            for digit in range(digits):
                counts[digit] = 0
            for i in range(end - begin):
                counts[_digit(spare[0, i], lowest, shift)] += 1
            place = begin
            for digit in range(digits):
                count, counts[digit] = counts[digit], place
                if count > _FEW and shift:
                    pending[depth, 0], pending[depth, 1] = place, place + count
                    depth += 1
                place += count
            for i in range(end - begin):
                key = spare[0, i]
                place = counts[_digit(key, lowest, shift)]
                counts[_digit(key, lowest, shift)] = place + 1
                keys[np.uint64(place)] = key
                if tags is not None:
                    tags[np.uint64(place)] = spare[1, i]
        _insertion_sort(first, last, keys, tags)


@inline
def _insertion_sort(first: int, last: int, keys: Array, tags: Array | None) -> None:
    for i in range(first + 1, last):
        key, place = keys[np.uint64(i)], i
        if keys[np.uint64(i - 1)] <= key:
            continue
        tag = 0 if tags is None else tags[np.uint64(i)]
        while place > first and keys[np.uint64(place - 1)] > key:
            keys[np.uint64(place)] = keys[np.uint64(place - 1)]
            if tags is not None:
                tags[np.uint64(place)] = tags[np.uint64(place - 1)]
            place -= 1
        keys[np.uint64(place)] = key
        if tags is not None:
            tags[np.uint64(place)] = tag
