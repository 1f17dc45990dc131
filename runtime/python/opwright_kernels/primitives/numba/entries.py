"""Sorts and moves sparse entries. See the NumPy namesake for what each function means."""

from collections.abc import Sequence

import numpy as np

from opwright_kernels.primitives.numba import checks
from opwright_kernels.primitives.numba.copying import put_rows
from opwright_kernels.primitives.numba.elements import prefetch, storage, store, widen
from opwright_kernels.primitives.numba.jit import inline, jit
from opwright_kernels.primitives.numba.keys import linear_keys, padded_shape, unravel
from opwright_kernels.primitives.numba.radix import sort_keys
from opwright_kernels.primitives.numba.threads import for_ranges, for_segments
from opwright_kernels.primitives.numpy import entries as reference
from opwright_kernels.primitives.numpy import keys
from opwright_runtime import Array

# Values that are only moved share one compiled form per size.
CARRIERS = {1: np.uint8, 2: np.uint16, 4: np.uint32, 8: np.uint64, 16: np.complex128}
# Moving one item to or from anywhere takes about as long as reading this many in order.
_MOVE_WORK = 4
_LOOKAHEAD = 32


def _carried(array: Array) -> Array | None:
    """The items along the first axis as single numbers, if they can be viewed so."""
    carrier = CARRIERS.get(array[:1].nbytes)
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
        prefetch(source, positions[np.uint64(min(i + _LOOKAHEAD, len(taken) - 1))])
        taken[i] = source[np.uint64(positions[i])]


def put(target: Array, positions: Array, source: Array) -> None:
    if not _put_compiled(target, positions, source, _MOVE_WORK * len(positions)):
        put_rows(target, positions, source)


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


def add_at(target: Array, positions: Array, terms: Array) -> None:
    arrays = storage(target), np.ascontiguousarray(positions), storage(np.ascontiguousarray(terms))
    for_ranges(_add_at, len(terms), _MOVE_WORK * len(terms), *arrays)


@jit
def _add_at(start: int, stop: int, target: Array, positions: Array, terms: Array) -> None:
    positions, terms = positions[start:stop], terms[start:stop]
    for i in range(len(terms)):
        prefetch(target, positions[np.uint64(min(i + _LOOKAHEAD, len(terms) - 1))])
        place = np.uint64(positions[i])
        store(target, place, widen(target[place]) + widen(terms[i]))


def sort_indices(indices: Array, shape: Sequence[int]) -> tuple[Array, Array]:
    padded = padded_shape(shape)
    if keys.keys_fit(padded):
        ordered, order = sort_keys(linear_keys(indices, padded))
        return unravel(ordered, padded), order
    _, order = sort_keys(*keys.comparable_keys([indices], shape))
    return take(indices, order), order


def locate(stored: Array, wanted: Array, shift: Array) -> Array:
    if stored.size and checks.ordered(stored, True):
        places = np.empty(len(wanted), np.int64)
        arguments = stored.ravel(), wanted.ravel(), tuple(shift.tolist()), places
        if all(for_ranges(_follow, len(places), stored.size + wanted.size, *arguments)):
            return places
    return reference.locate(stored, wanted, shift)


@inline
def _compare(stored: Array, i: int, wanted: Array, j: int, shift: tuple[int, ...]) -> int:
    """-1, 0 or 1 as the stored index `i` is before, at or after the wanted index `j`."""
    rank, sign = len(shift), 0
    for axis in range(rank):
        have = stored[np.uint64(i * rank + axis)] - shift[axis]
        want = wanted[np.uint64(j * rank + axis)]
        sign = sign or int(have > want) - int(have < want)
    return sign


@jit
def _follow(
    start: int, stop: int, stored: Array, wanted: Array, shift: tuple[int, ...], places: Array
) -> bool:
    """Find the wanted indices, and tell whether they all came in the stored order."""
    rank, found = len(shift), start
    if start == stop:
        return True
    low, high = 0, len(stored) // rank
    while low < high:
        middle = (low + high) >> 1
        if _compare(stored, middle, wanted, start, shift) < 0:
            low = middle + 1
        else:
            high = middle
    # A part that repeats an index of the part before would find the same entry again.
    if start and _compare(stored, min(low, len(stored) // rank - 1), wanted, start - 1, shift) <= 0:
        return False
    for i in range(low, len(stored) // rank):
        same = True
        for axis in range(rank):
            cell = stored[np.uint64(i * rank + axis)] - shift[axis]
            same &= cell == wanted[np.uint64(found * rank + axis)]
        if same:  # A slice keeps runs of entries, so this branch is well predicted.
            places[np.uint64(found)] = i
            found += 1
            if found == stop:
                return True
    return False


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
