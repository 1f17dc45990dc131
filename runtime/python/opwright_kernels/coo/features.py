"""Kernels that count and cross categorical features."""

import math
from collections.abc import Sequence
from functools import reduce
from typing import NamedTuple

import numpy as np

from opwright_kernels.coo import steps
from opwright_kernels.primitives.numpy.entries import Entries, offsets_from_counts
from opwright_kernels.primitives.numpy.tables import Query
from opwright_kernels.primitives.protocol import Primitives
from opwright_runtime import Array, array_module, require_room

# The least that a combination costs: its index, its string, and the scratch space to make it.
_BYTES_PER_COMBINATION = 128
# With more bins than this for each value, sorting the values beats a pass over the bins.
_BINS_PER_VALUE = 64
# With no more than this, ordered entries are counted a block of rows at a time, in the cache.
_BINS_PER_BLOCKED_VALUE = 4


def dense_bincount(
    using: Primitives, input: Array, size: Array, weights: Array, *, binary_output: bool
) -> Array:
    xp, length = array_module(input), int(size)
    if input.ndim < 2 or not input.size:
        return _bincount(using, input, input, (*input.shape[:-1], length), weights, binary_output)

    def count(block: slice) -> Array:
        rows, own_weights = input[block], weights[block] if weights.size else weights
        bins = xp.arange(len(rows))[:, None] * length + rows
        return _bincount(using, rows, bins, (len(rows), length), own_weights, binary_output)

    if length > input.shape[1]:  # Most of the result may be zeros, which need no copying.
        return count(slice(None))
    result: Array = xp.empty((len(input), length), weights.dtype)
    using.for_row_blocks(lambda block: using.copy_into(result[block], count(block)), input)
    return result


def sparse_bincount(
    using: Primitives,
    indices: Array,
    values: Array,
    dense_shape: Array,
    size: Array,
    weights: Array,
    *,
    binary_output: bool,
) -> Array:
    length = int(size)
    if len(dense_shape) == 1:
        return _bincount(using, values, values, (length,), weights, binary_output)
    shape = (int(dense_shape[0]), length)

    def count(first: int, stop: int, entries: slice) -> Array:
        """Count rows that hold just these entries."""
        bins = using.strided_keys(indices[entries], [length, 0])
        bins += values[entries]
        if first:
            bins -= first * length
        own = weights[entries]
        return _bincount(using, values[entries], bins, (stop - first, length), own, binary_output)

    is_full = 0 < math.prod(shape) <= _BINS_PER_BLOCKED_VALUE * len(values)
    if not (is_full and steps.in_order(using, indices, strict=False)):
        return count(0, shape[0], slice(None))
    result: Array = array_module(values).empty(shape, weights.dtype)
    offsets = using.offsets_from_ids(indices[:, 0], shape[0])

    def fill(block: slice) -> None:
        first, stop, _ = block.indices(shape[0])
        entries = slice(int(offsets[first]), int(offsets[stop]))
        using.copy_into(result[block], count(first, stop, entries))

    using.for_row_blocks(fill, result)
    return result


def _bincount(
    using: Primitives,
    values: Array,
    bins: Array,
    shape: tuple[int, ...],
    weights: Array,
    binary: bool,
) -> Array:
    """Count the `bins`, which are positions in the result, of the values that are in range."""
    xp, size, cells = array_module(values), shape[-1], math.prod(shape)
    if values.size and not using.checks.within(values, 0, size - 1):
        # What is ignored goes to one more bin, past the end.
        bins = xp.where((values >= 0) & (values < size), bins, np.int64(cells))
    if weights.size and not binary and cells <= bins.size:
        query = Query("sum", weights.dtype, 0)
        totals = using.aggregate(weights.reshape(1, -1, 1), bins.ravel(), cells + 1, query).ravel()
    elif weights.size and not binary:
        totals = steps.reduce_to_dense(using, weights.ravel(), bins.ravel(), cells + 1)
    elif cells > _BINS_PER_VALUE * bins.size:
        totals = xp.zeros(cells + 1, weights.dtype)
        if bins.size:
            used, counts = xp.unique(bins, return_counts=True)
            totals[used] = 1 if binary else counts
    else:
        counts = using.count_ids(bins.ravel(), cells + 1)
        totals = (counts > 0 if binary else counts).astype(weights.dtype, copy=False)
    return totals[:cells].reshape(shape)


class _Feature(NamedTuple):
    """The values of a feature row by row, the rows that have any, and the offsets of those."""

    values: Array
    rows: Array
    offsets: Array


def cross(
    using: Primitives,
    indices: Sequence[Array],
    values: Sequence[Array],
    shapes: Sequence[Array],
    dense_inputs: Sequence[Array],
    sep: Array,
) -> tuple[Array, Array, Array]:
    batch = _batch_size(shapes, dense_inputs)
    features = [
        _sparse_feature(using, Entries(*tensor), shape.tolist())
        for *tensor, shape in zip(indices, values, shapes, strict=True)
    ] + [_dense_feature(dense) for dense in dense_inputs]
    if not features:
        return np.empty((0, 2), np.int64), np.empty(0, object), np.zeros(2, np.int64)

    rows = reduce(lambda a, b: a[using.find(b, a) >= 0], [feature.rows for feature in features])
    slots = [using.find(feature.rows, rows) for feature in features]
    lengths = [np.diff(feature.offsets)[at] for feature, at in zip(features, slots, strict=True)]
    with np.errstate(over="ignore"):
        total = min(np.prod(lengths, axis=0, dtype=np.float64).sum(), 2.0**64)
    require_room("output_values", (int(total),), _BYTES_PER_COMBINATION)

    # Each feature in turn extends every combination of those before it.
    combinations: Array | None = None
    owners, counts = np.arange(len(rows)), np.ones(len(rows), np.int64)
    for feature, at, length in zip(features, slots, lengths, strict=True):
        extended = np.stack([np.arange(len(owners)), feature.offsets[at][owners]], axis=1)
        parent, start, step = using.ragged_indices(extended, offsets_from_counts(length[owners])).T
        words = _as_text(feature.values)
        if combinations is None:
            combinations = words[start + step]
        else:
            combinations = (combinations + sep)[parent] + words[start + step]
        owners, counts = owners[parent], counts * length
    assert combinations is not None
    positions = using.ragged_indices(rows[:, None], offsets_from_counts(counts))
    return positions, combinations, np.array([batch, counts.max(initial=0)], np.int64)


def _batch_size(shapes: Sequence[Array], dense_inputs: Sequence[Array]) -> int:
    sizes = [(f"shapes[{item}]", int(shape[0])) for item, shape in enumerate(shapes)]
    sizes += [(f"dense_inputs[{item}]", len(dense)) for item, dense in enumerate(dense_inputs)]
    for name, size in sizes:
        if size != sizes[0][1]:
            raise ValueError(
                f"{name} has {size} rows, but {sizes[0][0]} has {sizes[0][1]}; "
                "every feature needs one row for each example"
            )
    return sizes[0][1] if sizes else 0


def _sparse_feature(using: Primitives, tensor: Entries, shape: Sequence[int]) -> _Feature:
    tensor, _ = steps.sort(using, tensor, shape)
    rows = steps.keys_on_axes(using, tensor.indices, shape, [0])
    offsets = steps.group(using, rows).offsets
    return _Feature(tensor.values, rows[offsets[:-1]], offsets)


def _dense_feature(dense: Array) -> _Feature:
    steps = np.arange(len(dense) + 1 if dense.size else 1)
    return _Feature(dense.ravel(), steps[:-1], steps * dense.shape[1])


def _as_text(values: Array) -> Array:
    if values.dtype.kind == "O":
        return values
    return np.fromiter(map(b"%d".__mod__, values.tolist()), object, len(values))
