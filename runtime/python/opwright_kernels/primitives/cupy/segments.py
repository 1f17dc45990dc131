"""Reductions over segments on a GPU. The NumPy namesakes have the documentation."""

import math
from collections.abc import Callable
from typing import Any

import cupy
import numpy as np

from opwright_kernels.primitives.cupy import sources
from opwright_kernels.primitives.cupy.folding import Folding
from opwright_kernels.primitives.cupy.launch import by_value
from opwright_kernels.primitives.modes import MODES, Fold
from opwright_kernels.primitives.numpy import grouping, segments
from opwright_runtime import Array, require_room

_EXPONENTIALS = np.dtype(np.complex128)  # as large as the struct of that name, and as aligned


def sort_keys(keys: Array) -> tuple[Array, Array]:
    order: Array = cupy.argsort(keys)  # CuPy's is always stable.
    return keys[order].astype(np.int64, copy=False), order


def count_ids(ids: Array, num_segments: int) -> Array:
    counts: Array = cupy.zeros(num_segments, np.int64)
    cupy.add.at(counts, ids, 1)  # `bincount` would wait for the device twice.
    return counts


def group_by_distinct_id(ids: Array, bound: int, items: Array) -> tuple[Array, Array, Array]:
    return grouping.group_sorted(ids, items, *sort_keys(ids))


def reduce_segments(
    data: Array,
    offsets: Array,
    mode: str = "sum",
    *,
    indices: Array | None = None,
    weights: Array | None = None,
    empty: Any = 0,
    dtype: np.dtype[Any] | None = None,
) -> Array:
    if weights is not None and weights.ndim > 1:
        job = (data, offsets, mode, indices, weights, empty, dtype)
        return segments.reduce_by_heads(reduce_segments, *job)
    dtype = data.dtype if dtype is None else dtype
    result: Array = cupy.empty((len(offsets) - 1, *data.shape[1:]), dtype)
    if not result.size:
        return result
    how, divisors = MODES[mode], None
    if weights is not None and how.divides:
        factors = weights if how.takes_root else None
        divisors = reduce_segments(weights, offsets, weights=factors, dtype=np.dtype(np.float64))
    folding = Folding(data, offsets, indices, weights)
    weight = None if weights is None else weights.dtype
    source = sources.reduction(mode, data.dtype, weight, dtype, folding.pack)
    _, wide = sources.accumulators(mode, data.dtype, dtype, weights is not None)
    neutral, blank = how.fold.identity(data.dtype), by_value(empty, dtype)
    if how.fold is Fold.ADD and data.dtype.kind not in "iu":  # A sum of -0.0 keeps its sign.
        neutral = complex(-0.0, -0.0) if data.dtype.kind == "c" else -0.0
    folding.reduce(source, wide.itemsize, neutral, blank, result, divisors, how.takes_root)
    return result


def reduce_by_id(
    data: Array,
    ids: Array,
    num_segments: int,
    mode: str = "sum",
    *,
    indices: Array | None = None,
    weights: Array | None = None,
    empty: Any = 0,
    dtype: np.dtype[Any] | None = None,
    is_sorted: bool = False,
) -> Array:
    if not (len(ids) and num_segments and math.prod(data.shape[1:])):
        return segments.blank_rows(data, num_segments, empty, dtype)
    require_room("the result", (num_segments, *data.shape[1:]), data.itemsize)
    if not is_sorted:
        narrowest = np.min_scalar_type(-num_segments)
        if ids.dtype.kind == "i" and narrowest.itemsize < ids.itemsize:
            ids = cupy.maximum(ids, -1).astype(narrowest)  # A radix sort's time follows the bytes.
        order = cupy.argsort(ids)
        ids, indices = ids[order], order if indices is None else indices[order]
        weights = None if weights is None else weights[order]
    offsets = grouping.offsets_from_ids(ids, num_segments)
    return reduce_segments(
        data, offsets, mode, indices=indices, weights=weights, empty=empty, dtype=dtype
    )


def reduce_sorted(
    data: Array, ids: Array, num_segments: int, mode: str, indices: Array | None, empty: Any
) -> Array:
    return reduce_by_id(data, ids, num_segments, mode, indices=indices, empty=empty, is_sorted=True)


def reduce_bags(
    data: Array, offsets: Array, mode: str, indices: Array, weights: Array | None
) -> Array:
    return reduce_segments(data, offsets, mode, indices=indices, weights=weights)


def softmax_segments(values: Array, offsets: Array) -> Array:
    result: Array = cupy.empty(values.shape, values.dtype)
    if result.size:
        folding = Folding(values, offsets, None, None)
        source = sources.softmax(values.dtype, folding.pack)
        sums = cupy.empty((len(offsets) - 1, *values.shape[1:]), _EXPONENTIALS)
        folding.reduce(source, sums.itemsize, -math.inf, by_value(0, sums.dtype), sums)
        folding.normalise(source, sums, result)
    return result


def for_row_blocks(function: Callable[[slice], object], rows: Array) -> None:
    function(slice(None))
