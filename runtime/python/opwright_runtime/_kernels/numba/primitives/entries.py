"""Sorts, merges and moves sparse entries. See the NumPy namesake for what each function means."""

import itertools
from collections.abc import Sequence

import numpy as np

from opwright_runtime._core.devices import Array
from opwright_runtime._kernels.numba.jit import jit
from opwright_runtime._kernels.numba.primitives.keys import linear_keys, unravel
from opwright_runtime._kernels.numba.primitives.radix import sort_keys
from opwright_runtime._kernels.numba.threads import (
    for_ranges,
    for_segments,
    parallel_map,
    part_count,
)
from opwright_runtime._kernels.numpy.primitives import entries as reference
from opwright_runtime._kernels.numpy.primitives import keys
from opwright_runtime._kernels.numpy.primitives.entries import FROM_A, FROM_B, Aligned, Entries

# Values that are only moved share one compiled form per size.
_CARRIERS = {1: np.uint8, 2: np.uint16, 4: np.uint32, 8: np.uint64, 16: np.complex128}
# Moving one item to or from anywhere takes about as long as reading this many in order.
_MOVE_WORK = 4


def _carried(array: Array) -> Array | None:
    """The items along the first axis as single numbers, if they can be viewed so."""
    carrier = _CARRIERS.get(array[:1].nbytes)
    if carrier is None or array.dtype.hasobject or not array.flags.c_contiguous:
        return None
    return array.reshape(-1).view(carrier)


def take(array: Array, positions: Array) -> Array:
    source = _carried(array)
    if source is None:
        return reference.take(array, positions)
    taken = np.empty(len(positions), source.dtype)
    positions = np.ascontiguousarray(positions)
    for_ranges(_take, len(taken), _MOVE_WORK * len(taken), source, positions, taken)
    return taken.view(array.dtype).reshape(len(taken), *array.shape[1:])


@jit
def _take(start: int, stop: int, source: Array, positions: Array, taken: Array) -> None:
    positions, taken = positions[start:stop], taken[start:stop]
    for i in range(len(taken)):
        taken[i] = source[np.uint64(positions[i])]


def put(target: Array, positions: Array, source: Array) -> None:
    if not _put_compiled(target, positions, source, _MOVE_WORK * len(positions)):
        reference.put(target, positions, source)


def put_in_order(target: Array, positions: Array, source: Array) -> None:
    if not _put_compiled(target, positions, source, work=0):
        reference.put_in_order(target, positions, source)


def _put_compiled(target: Array, positions: Array, source: Array, work: int) -> bool:
    into, items = _carried(target), _carried(source)
    if into is None or items is None:
        return False
    for_ranges(_put, len(items), work, into, np.ascontiguousarray(positions), items)
    return True


@jit
def _put(start: int, stop: int, target: Array, positions: Array, source: Array) -> None:
    positions, source = positions[start:stop], source[start:stop]
    for i in range(len(source)):
        target[np.uint64(positions[i])] = source[i]


def sort_indices(indices: Array, shape: Sequence[int]) -> tuple[Array, Array]:
    if keys.keys_fit(shape):
        ordered, order = sort_keys(linear_keys(indices, shape))
        return unravel(ordered, shape), order
    _, order = sort_keys(*keys.comparable_keys([indices], shape))
    return take(indices, order), order


def align(a: Entries, b: Entries, shape: Sequence[int], fill: Array) -> Aligned | None:
    """One pass over the keys decides where each entry comes from, and a second moves them."""
    if keys.keys_fit(shape):
        a_keys, b_keys = linear_keys(a.indices, shape), linear_keys(b.indices, shape)
    else:
        a_keys, b_keys = keys.comparable_keys([a.indices, b.indices], shape)
    parts = _merge_parts(a_keys, b_keys)
    plans = parallel_map(lambda part: _plan(a_keys, b_keys, *part), parts)
    if not all(increasing for _, increasing in plans):
        return None
    del a_keys, b_keys

    starts = list(itertools.accumulate((len(plan) for plan, _ in plans), initial=0))
    carrier = _CARRIERS[fill.itemsize]
    indices = np.empty((starts[-1], len(shape)), np.int64)
    a_values, b_values = np.empty(starts[-1], carrier), np.empty(starts[-1], carrier)
    a_cells, b_cells = a.indices.ravel(), b.indices.ravel()
    a_items, b_items = a.values.ravel().view(carrier), b.values.ravel().view(carrier)

    def move(part: int) -> None:
        a_start, _, b_start, _ = parts[part]
        sources, into = plans[part][0], slice(starts[part], starts[part + 1])
        _move_indices(sources, a_cells, a_start, b_cells, b_start, indices[into])
        _spread(sources, FROM_A, a_items[a_start:], fill.view(carrier)[()], a_values[into])
        _spread(sources, FROM_B, b_items[b_start:], fill.view(carrier)[()], b_values[into])

    parallel_map(move, range(len(parts)))
    sources = np.concatenate([plan for plan, _ in plans])
    return Aligned(indices, a_values.view(fill.dtype), b_values.view(fill.dtype), sources)


def _merge_parts(a_keys: Array, b_keys: Array) -> list[tuple[int, int, int, int]]:
    """Cut both vectors at the same keys. The parts cover them even if they are out of order."""
    longer = max(a_keys, b_keys, key=len)
    count = part_count(_MOVE_WORK * (len(a_keys) + len(b_keys)))
    pivots = longer[np.arange(1, count) * len(longer) // count]
    a_cuts, b_cuts = (
        [0, *sorted(each.searchsorted(pivots).tolist()), len(each)] for each in (a_keys, b_keys)
    )
    return [(*a_cuts[part : part + 2], *b_cuts[part : part + 2]) for part in range(count)]


def _plan(
    a_keys: Array, b_keys: Array, a_start: int, a_stop: int, b_start: int, b_stop: int
) -> tuple[Array, bool]:
    """The source of each entry in one part of the union, and whether the keys increased."""
    previous = max(a_keys[a_start - 1] if a_start else -1, b_keys[b_start - 1] if b_start else -1)
    a_keys, b_keys = a_keys[a_start:a_stop], b_keys[b_start:b_stop]
    sources = np.empty(len(a_keys) + len(b_keys), np.uint8)
    count, increasing = _merge(a_keys, b_keys, int(previous), sources)
    return sources[:count], increasing


@jit
def _merge(a_keys: Array, b_keys: Array, previous: int, sources: Array) -> tuple[int, bool]:
    """Has no branch on the keys, which would be mispredicted half of the time."""
    i = j = count = 0
    increasing = True
    while i < len(a_keys) and j < len(b_keys):
        a_key, b_key = a_keys[np.uint64(i)], b_keys[np.uint64(j)]
        key = min(a_key, b_key)
        increasing &= key > previous
        sources[np.uint64(count)] = FROM_A * (a_key <= b_key) + FROM_B * (b_key <= a_key)
        i, j, count, previous = i + (a_key <= b_key), j + (b_key <= a_key), count + 1, key
    rest, source = (a_keys[i:], FROM_A) if i < len(a_keys) else (b_keys[j:], FROM_B)
    for key in rest:
        increasing &= key > previous
        sources[np.uint64(count)] = source
        count, previous = count + 1, key
    return count, increasing


@jit
def _move_indices(
    sources: Array, a_cells: Array, i: int, b_cells: Array, j: int, indices: Array
) -> None:
    rank = indices.shape[1]
    for k in range(len(sources)):
        from_a = sources[k] & FROM_A
        for axis in range(rank):
            indices[k, axis] = (
                a_cells[np.uint64(i * rank + axis)]
                if from_a
                else b_cells[np.uint64(j * rank + axis)]
            )
        i, j = i + from_a, j + (sources[k] >> 1)


@jit
def _spread(sources: Array, source: int, items: Array, fill: int, spread: Array) -> None:
    i, last = 0, len(items) - 1
    if last < 0:
        spread[:] = fill
        return
    for k in range(len(sources)):
        stored = (sources[k] & source) != 0
        item = items[np.uint64(min(i, last))]
        spread[k] = item if stored else fill
        i += stored


def ragged_indices(rows: Array, offsets: Array) -> Array:
    indices = np.empty((offsets[-1], rows.shape[1] + 1), np.int64)
    for_segments(_fill_ragged, offsets, indices.size, np.ascontiguousarray(rows), offsets, indices)
    return indices


@jit
def _fill_ragged(start: int, stop: int, rows: Array, offsets: Array, indices: Array) -> None:
    last = rows.shape[1]
    for row in range(start, stop):
        block = indices[offsets[row] : offsets[row + 1]]
        for axis in range(last):
            index = rows[row, axis]
            for position in range(len(block)):
                block[position, axis] = index
        for position in range(len(block)):
            block[position, np.uint64(last)] = position
