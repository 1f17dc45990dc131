"""Sorts, merges and moves the entries of sparse tensors, whose indices are int64 matrices."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from opwright_kernels.primitives.numpy import keys
from opwright_kernels.primitives.numpy.grouping import ids_from_offsets
from opwright_runtime import Array, array_module

# The bits of `Aligned.sources`.
FROM_A, FROM_B = 1, 2


class Entries(NamedTuple):
    """The stored part of a sparse tensor."""

    indices: Array
    values: Array


class Aligned(NamedTuple):
    """Two sparse tensors on the union of their indices, and which of them stores each."""

    indices: Array
    a_values: Array
    b_values: Array
    sources: Array


def take(array: Array, positions: Array) -> Array:
    """`array[positions]`, for int64 positions that are in range and not negative."""
    return array.take(positions, axis=0)


def put(target: Array, positions: Array, source: Array) -> None:
    """`target[positions] = source`, for such positions. One repeats only with equal values."""
    target[positions] = source


def put_in_order(target: Array, positions: Array, source: Array) -> None:
    """Like `put`, for positions that may repeat. The last value for each wins."""
    ordered, order = keys.sort_keys(positions)
    lasts = keys.run_offsets(ordered)[1:] - 1
    target[ordered[lasts]] = source[order[lasts]]


def add_at(target: Array, positions: Array, terms: Array) -> None:
    """`target[positions] += terms`, for vectors and distinct positions. Terms may be wider."""
    with np.errstate(all="ignore"):
        sums = target[positions].astype(terms.dtype, copy=False) + terms
        target[positions] = sums.astype(target.dtype, copy=False)


def sort_indices(indices: Array, shape: Sequence[int]) -> tuple[Array, Array]:
    """Sort indices stably into row-major order. Return them, and where each came from."""
    _, order = keys.sort_keys(*keys.comparable_keys([indices], shape))
    return take(indices, order), order


def align(a: Entries, b: Entries, shape: Sequence[int], fill: Array) -> Aligned | None:
    """Merge two tensors, with `fill` for what one lacks. None unless the indices increase."""
    xp = array_module(a.indices)
    a_keys, b_keys = keys.comparable_keys([a.indices, b.indices], shape)
    if not (keys.is_increasing(a_keys) and keys.is_increasing(b_keys)):
        return None
    union, a_slots, b_slots = keys.merge(a_keys, b_keys)
    indices = xp.empty((len(union), len(shape)), xp.int64)
    sources = xp.zeros(len(union), xp.uint8)

    def spread(operand: Entries, slots: Array, source: int) -> Array:
        indices[slots] = operand.indices
        sources[slots] |= source
        values: Array = xp.full(len(union), fill, fill.dtype)
        values[slots] = operand.values
        return values

    return Aligned(indices, spread(a, a_slots, FROM_A), spread(b, b_slots, FROM_B), sources)


def locate(stored: Array, wanted: Array, shift: Array) -> Array:
    """The position in `stored` of each of `wanted + shift`, or -1. Nothing given is negative.

    Where an index repeats, its nth copy in `wanted` is at its nth copy in `stored`.
    """
    xp = array_module(stored)
    places: Array = xp.full(len(wanted), -1, xp.int64)
    candidates = xp.flatnonzero((stored >= shift).all(axis=1))
    if len(candidates):
        patterns = [take(stored, candidates) - shift, wanted]
        (have, have_order), (want, want_order) = map(
            keys.sort_keys, keys.comparable_keys(patterns, keys.enclosing_shape(patterns))
        )
        copies_before = xp.arange(len(want)) - xp.searchsorted(want, want)
        at = xp.searchsorted(have, want) + copies_before
        found = (at < len(have)) & (have[xp.minimum(at, len(have) - 1)] == want)
        places[want_order[found]] = candidates[have_order[at[found]]]
    return places


def ragged_indices(rows: Array, offsets: Array) -> Array:
    """The indices of a tensor whose row `rows[r]` holds segment `r`, from position 0 on."""
    xp = array_module(rows)
    ids = ids_from_offsets(offsets)
    indices: Array = xp.empty((len(ids), rows.shape[1] + 1), xp.int64)
    indices[:, :-1] = take(rows, ids)
    indices[:, -1] = xp.arange(len(ids)) - offsets[ids]
    return indices


def offsets_from_counts(counts: Array) -> Array:
    """The offsets of segments that have these lengths."""
    xp = array_module(counts)
    offsets: Array = xp.zeros(len(counts) + 1, xp.int64)
    xp.cumsum(counts, out=offsets[1:])
    return offsets
