"""Turns the indices of sparse entries into integer keys, and sorts, groups and finds keys.

Indices are `(entries, rank)` integer arrays that lie within their shape. Keys are int64 vectors.
"""

import math
from collections.abc import Sequence

from opwright_runtime import Array, array_module

KEY_LIMIT = 2**63


def keys_fit(shape: Sequence[int]) -> bool:
    """Whether every cell of the shape has a row-major position that is an int64."""
    return math.prod(max(size, 1) for size in shape) < KEY_LIMIT


def row_major_strides(shape: Sequence[int]) -> list[int]:
    """How many cells a step along each axis passes."""
    return [math.prod(shape[axis + 1 :]) for axis in range(len(shape))]


def strided_keys(indices: Array, strides: Sequence[int]) -> Array:
    """`indices @ strides`. A stride of 0 leaves an axis out."""
    xp = array_module(indices)
    keys: Array = xp.zeros(len(indices), xp.int64)
    for column, stride in zip(indices.T, strides, strict=True):
        if stride:
            keys += column if stride == 1 else column * xp.int64(stride)
    return keys


def linear_keys(indices: Array, shape: Sequence[int]) -> Array:
    """The row-major position of each index, for a shape whose keys fit."""
    return strided_keys(indices, row_major_strides(shape))


def unravel(keys: Array, shape: Sequence[int]) -> Array:
    """The inverse of `linear_keys`."""
    xp = array_module(keys)
    indices: Array = xp.empty((len(keys), len(shape)), xp.int64)
    for axis in range(len(shape) - 1, 0, -1):
        outer = keys // max(shape[axis], 1)
        indices[:, axis] = keys - outer * shape[axis]
        keys = outer
    indices[:, :1] = keys[:, None]
    return indices


def enclosing_shape(patterns: Sequence[Array]) -> list[int]:
    """A shape that holds all these indices: a cube, which is quick to find, if its keys fit."""
    filled, rank = [indices for indices in patterns if indices.size], patterns[0].shape[1]
    cube = [max((int(indices.max()) for indices in filled), default=0) + 1] * rank
    if keys_fit(cube):
        return cube
    return [max(int(indices[:, axis].max()) for indices in filled) + 1 for axis in range(rank)]


def comparable_keys(patterns: Sequence[Array], shape: Sequence[int]) -> list[Array]:
    """Keys for each array of indices, which compare as the indices do, whatever the shape.

    Where positions do not fit, ranks among all the given indices stand in for them.
    """
    if keys_fit(shape):
        return [linear_keys(indices, shape) for indices in patterns]
    xp = array_module(*patterns)
    joined = xp.concatenate(patterns)
    keys, bound = xp.zeros(len(joined), xp.int64), 1
    for column, size in zip(joined.T, shape, strict=True):
        if bound * size >= KEY_LIMIT:
            keys, bound = ranks(keys)
        if bound * size >= KEY_LIMIT:
            column, size = ranks(column)
        keys, bound = keys * size + column, bound * size
    parts = []
    for indices in patterns:
        parts.append(keys[: len(indices)])
        keys = keys[len(indices) :]
    return parts


def is_increasing(keys: Array) -> bool:
    """Whether the keys are in order, with no repeats."""
    return bool((keys[1:] > keys[:-1]).all())


def is_sorted(keys: Array) -> bool:
    """Whether the keys are in order."""
    return bool((keys[1:] >= keys[:-1]).all())


def sort_keys(keys: Array) -> tuple[Array, Array]:
    """Sort integers stably. Return them as int64, and the position that each came from.

    Sorting numbers is several times as fast as `argsort`, so each key carries its position in its
    low bits. Keys too wide for that are sorted a digit at a time, the lowest first.
    """
    xp = array_module(keys)
    keys = keys.astype(xp.int64, copy=False)
    positions = xp.arange(len(keys), dtype=xp.int64)
    if is_sorted(keys):
        return keys, positions
    lowest = int(keys.min())
    key_bits = (int(keys.max()) - lowest).bit_length()
    position_bits = (len(keys) - 1).bit_length()
    digit_bits = 63 - position_bits

    def sort_by(digits: Array) -> tuple[Array, Array]:
        digits <<= position_bits
        digits |= positions
        digits.sort()
        order = digits & (2**position_bits - 1)
        digits >>= position_bits
        return digits, order

    offsets = keys - lowest
    if key_bits <= digit_bits:
        offsets, order = sort_by(offsets)
        offsets += lowest
        return offsets, order
    order = positions
    for shift in range(0, key_bits, digit_bits):
        digits = (offsets.view(xp.uint64)[order] >> shift) & (2**digit_bits - 1)
        order = order[sort_by(digits.view(xp.int64))[1]]
    return keys[order], order


def run_starts(keys: Array) -> Array:
    """A mask of the keys that differ from the one before."""
    starts: Array = array_module(keys).ones(len(keys), bool)
    starts[1:] = keys[1:] != keys[:-1]
    return starts


def run_offsets(keys: Array) -> Array:
    """Where each run of equal keys starts, followed by the number of keys."""
    xp = array_module(keys)
    offsets: Array = xp.flatnonzero(xp.concatenate([run_starts(keys), xp.ones(1, bool)]))
    return offsets


def ranks(keys: Array) -> tuple[Array, int]:
    """How many distinct keys are below each key, and how many there are in all."""
    xp = array_module(keys)
    ordered, order = sort_keys(keys)
    counts = xp.cumsum(run_starts(ordered))
    result = xp.empty(len(keys), xp.int64)
    result[order] = counts - 1
    return result, int(counts[-1]) if len(keys) else 0


def merge(a_keys: Array, b_keys: Array) -> tuple[Array, Array, Array]:
    """Merge two increasing vectors of keys.

    Return their union, and the position in it of each of `a_keys` and of each of `b_keys`.
    """
    xp = array_module(a_keys, b_keys)
    joined = xp.concatenate([a_keys, b_keys])
    slots, count = ranks(joined)
    union = xp.empty(count, xp.int64)
    union[slots] = joined
    return union, slots[: len(a_keys)], slots[len(a_keys) :]


def find(increasing: Array, keys: Array) -> Array:
    """The position of each of `keys` in `increasing`, or -1 where it is absent."""
    xp = array_module(increasing, keys)
    found: Array = xp.full(len(keys), -1, xp.int64)
    if len(increasing):
        nearest = xp.minimum(xp.searchsorted(increasing, keys), len(increasing) - 1)
        found = xp.where(increasing[nearest] == keys, nearest, found)
    return found
