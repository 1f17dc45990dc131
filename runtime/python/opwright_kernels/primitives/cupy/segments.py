"""Reductions over segments on a GPU. The NumPy namesakes have the documentation."""

import math
from collections.abc import Callable
from functools import partial
from typing import Any

import cupy
import numpy as np

from opwright_kernels.primitives.cupy import sources
from opwright_kernels.primitives.cupy.folding import Folding
from opwright_kernels.primitives.cupy.launch import by_value
from opwright_kernels.primitives.numpy import grouping, segments
from opwright_kernels.primitives.numpy.segments import Mode
from opwright_runtime._core.devices import Array
from opwright_runtime._core.memory import require_room

_EXPONENTIALS = np.dtype(np.complex128)  # as large as the struct of that name, and as aligned

copy_into = segments.copy_into
ids_from_offsets = grouping.ids_from_offsets
offsets_from_ids = grouping.offsets_from_ids


def sort_keys(keys: Array) -> tuple[Array, Array]:
    order: Array = cupy.argsort(keys)  # CuPy's is always stable.
    return keys[order].astype(np.int64, copy=False), order


def count_ids(ids: Array, num_segments: int) -> Array:
    counts: Array = cupy.zeros(num_segments, np.int64)
    cupy.add.at(counts, ids, 1)  # `bincount` would wait for the device twice.
    return counts


group_by_distinct_id = partial(grouping.group_by_distinct_id, sort=sort_keys)


def reduce_segments(
    data: Array,
    offsets: Array,
    mode: Mode = "sum",
    *,
    indices: Array | None = None,
    weights: Array | None = None,
    empty: Any = 0,
    dtype: np.dtype[Any] | None = None,
) -> Array:
    dtype = data.dtype if dtype is None else dtype
    result: Array = cupy.empty((len(offsets) - 1, *data.shape[1:]), dtype)
    if not result.size:
        return result
    divisors = None
    if weights is not None and mode in ("mean", "sqrtn"):
        factors = weights if mode == "sqrtn" else None
        divisors = reduce_segments(weights, offsets, weights=factors, dtype=np.dtype(np.float64))
    folding = Folding(data, offsets, indices, weights)
    weight = None if weights is None else weights.dtype
    source = sources.reduction(mode, data.dtype, weight, dtype, folding.pack)
    _, wide = sources.accumulators(mode, data.dtype, dtype)
    neutral, blank = _neutral(mode, data.dtype), by_value(empty, dtype)
    folding.reduce(source, wide.itemsize, neutral, blank, result, divisors, root=mode == "sqrtn")
    return result


def _neutral(mode: Mode, dtype: np.dtype[Any]) -> Any:
    if mode == "prod":
        return 1
    if dtype.kind in "iu":
        return {"max": np.iinfo(dtype).min, "min": np.iinfo(dtype).max}.get(mode, 0)
    value = {"max": -math.inf, "min": math.inf}.get(mode, -0.0)
    return complex(value, value) if dtype.kind == "c" else value


def reduce_by_id(
    data: Array,
    ids: Array,
    num_segments: int,
    mode: Mode = "sum",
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
    offsets = offsets_from_ids(ids, num_segments)
    return reduce_segments(
        data, offsets, mode, indices=indices, weights=weights, empty=empty, dtype=dtype
    )


def reduce_sorted(
    data: Array, ids: Array, num_segments: int, mode: Mode, indices: Array | None, empty: Any
) -> Array:
    return reduce_by_id(data, ids, num_segments, mode, indices=indices, empty=empty, is_sorted=True)


def softmax_segments(values: Array, offsets: Array) -> Array:
    result: Array = cupy.empty(values.shape, values.dtype)
    if result.size:
        folding = Folding(values, offsets, None, None)
        source = sources.softmax(values.dtype, folding.pack)
        sums = cupy.empty((len(offsets) - 1, *values.shape[1:]), _EXPONENTIALS)
        folding.reduce(source, sums.itemsize, -math.inf, by_value(0, sums.dtype), sums)
        folding.normalise(source, sums, result)
    return result


first_matches = partial(segments.first_matches, reduce=reduce_by_id)


def for_row_blocks(function: Callable[[slice], object], rows: Array) -> None:
    function(slice(None))
