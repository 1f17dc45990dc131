"""Merges two sparse tensors in one pass. See `align` in the NumPy `entries` for the meaning."""

import bisect
from collections.abc import Sequence
from typing import Any

import numpy as np
from numba.extending import intrinsic

from opwright_kernels.primitives.numba import checks
from opwright_kernels.primitives.numba.entries import CARRIERS
from opwright_kernels.primitives.numba.jit import inline, jit
from opwright_kernels.primitives.numba.keys import padded_shape
from opwright_kernels.primitives.numba.threads import parallel_map, part_count
from opwright_kernels.primitives.numpy import entries as reference
from opwright_kernels.primitives.numpy.entries import FROM_A, FROM_B, Aligned, Entries
from opwright_kernels.primitives.numpy.keys import keys_fit, row_major_strides
from opwright_runtime import Array

# Merging an entry takes about as long as reading this many elements.
_ENTRY_WORK = 8


def align(a: Entries, b: Entries, shape: Sequence[int], fill: Array) -> Aligned | None:
    padded = padded_shape(shape)
    if not shape or not keys_fit(padded):
        return reference.align(a, b, shape, fill)
    shifts = tuple(stride.bit_length() - 1 for stride in row_major_strides(padded))
    carrier, room = CARRIERS[fill.itemsize], len(a.values) + len(b.values)
    a, b = (
        Entries(np.ascontiguousarray(x.indices), x.values.ravel().view(carrier)) for x in (a, b)
    )
    union = Aligned(
        np.empty((room, len(shape)), np.int64),
        np.empty(room, carrier),
        np.empty(room, carrier),
        np.empty(room, np.uint8),
    )
    cuts = _cuts(a.indices, b.indices, part_count(_ENTRY_WORK * room, parts_per_thread=1))

    # Each part writes where it would start if no index were shared; the gaps are closed after.
    def merge_part(part: int) -> int | None:
        (i, j), (a_stop, b_stop) = cuts[part : part + 2]
        return _merge_part(
            Entries(*(array[i:a_stop] for array in a)),
            Entries(*(array[j:b_stop] for array in b)),
            shifts,
            fill.view(carrier)[()],
            Aligned(*(array[i + j : a_stop + b_stop] for array in union)),
        )

    end = 0
    for cut, count in zip(cuts, parallel_map(merge_part, range(len(cuts) - 1)), strict=False):
        if count is None:
            return None
        if end < sum(cut):
            for array in union:
                _move_down(array, sum(cut), count, end)
        if end and count and not checks.ordered(union.indices[end - 1 : end + 1], True):
            return None
        end += count
    indices, a_values, b_values, sources = (array[:end] for array in union)
    return Aligned(indices, a_values.view(fill.dtype), b_values.view(fill.dtype), sources)


def _cuts(a: Array, b: Array, parts: int) -> list[tuple[int, int]]:
    """Cut both at the same indices. The parts cover them even if they are out of order."""
    if len(a) < len(b):
        return [(i, j) for j, i in _cuts(b, a, parts)]
    cuts = [(0, 0)]
    for part in range(1, parts):
        i = len(a) * part // parts
        cuts.append((i, bisect.bisect_left(b, a[i].tolist(), cuts[-1][1], key=np.ndarray.tolist)))
    return [*cuts, (len(a), len(b))]


def _move_down(array: Array, start: int, count: int, to: int) -> None:
    """Move rows towards the front. NumPy needs no copy for this if they are one vector."""
    cells, width = array.reshape(-1), array[0].size
    cells[to * width : (to + count) * width] = cells[start * width : (start + count) * width]


def _merge_part(
    a: Entries, b: Entries, shifts: tuple[int, ...], fill: object, union: Aligned
) -> int | None:
    """Return the size of the union, or None if its indices do not increase."""
    arrays = a.indices.ravel(), a.values, b.indices.ravel(), b.values
    i, j, start, increasing = _merge(*arrays, shifts, fill, union.indices.ravel(), *union[1:])
    end = start + len(a.values) - i + len(b.values) - j
    if start < end:
        rest, from_a = slice(start, end), i < len(a.values)
        union.indices[rest] = a.indices[i:] if from_a else b.indices[j:]
        union.a_values[rest] = a.values[i:] if from_a else fill
        union.b_values[rest] = fill if from_a else b.values[j:]
        union.sources[rest] = FROM_A if from_a else FROM_B
        increasing &= checks.ordered(union.indices[max(start - 1, 0) : end], True)
    return end if increasing else None


@jit
def _merge(
    a_cells: Array,
    a_items: Array,
    b_cells: Array,
    b_items: Array,
    shifts: tuple[int, ...],
    fill: object,
    cells: Array,
    a_values: Array,
    b_values: Array,
    sources: Array,
) -> tuple[int, int, int, bool]:
    """Merge until one side runs out. Return how far each of the three got, and if all is well."""
    rank = len(shifts)
    i = j = k = 0
    previous, increasing = -1, True
    while i < len(a_items) and j < len(b_items):
        a_key, b_key = _key(a_cells, i, shifts), _key(b_cells, j, shifts)
        from_a, from_b = a_key <= b_key, b_key <= a_key
        key = rest = _choose(from_a, a_key, b_key)
        for axis in range(rank - 1):
            cells[np.uint64(k * rank + axis)] = rest >> shifts[axis]
            rest &= (1 << shifts[axis]) - 1
        cells[np.uint64(k * rank + rank - 1)] = rest
        a_values[np.uint64(k)] = _choose(from_a, a_items[np.uint64(i)], fill)
        b_values[np.uint64(k)] = _choose(from_b, b_items[np.uint64(j)], fill)
        sources[np.uint64(k)] = FROM_A * from_a + FROM_B * from_b
        increasing &= key > previous
        i, j, k, previous = i + from_a, j + from_b, k + 1, key
    return i, j, k, increasing


@inline
def _key(cells: Array, entry: int, shifts: tuple[int, ...]) -> int:
    rank = len(shifts)
    key: int = cells[np.uint64(entry * rank + rank - 1)]
    for axis in range(rank - 1):
        key |= cells[np.uint64(entry * rank + axis)] << shifts[axis]
    return key


@intrinsic  # type: ignore[untyped-decorator]
def _choose(typing_context: Any, condition: Any, if_true: Any, if_false: Any) -> Any:
    """A conditional that LLVM keeps as one. A branch would be mispredicted half of the time."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        chosen = builder.select(*args)
        chosen.set_metadata("unpredictable", builder.module.add_metadata([]))
        return chosen

    return if_true(condition, if_true, if_true), emit
