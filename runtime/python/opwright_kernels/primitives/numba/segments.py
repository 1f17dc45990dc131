"""Reductions over segments. See the NumPy namesake for what each function means."""

import functools
import math
from collections.abc import Callable
from typing import Any

import numpy as np

from opwright_kernels.primitives.numba import checks
from opwright_kernels.primitives.numba.copying import copy_into, put_rows
from opwright_kernels.primitives.numba.gather import (
    SortedIds,
    gather_reduce,
    small_sorted_reducer,
)
from opwright_kernels.primitives.numba.grouping import (
    count_ids,
    group_by_distinct_id,
    group_by_id,
    ids_from_offsets,
    offsets_from_ids,
    sort_ids,
)
from opwright_kernels.primitives.numba.matches import find_first_matches
from opwright_kernels.primitives.numba.reductions import as_matrix, is_compiled
from opwright_kernels.primitives.numba.scatter import scatter_reduce, suits_scatter
from opwright_kernels.primitives.numba.softmax import softmax_vector
from opwright_kernels.primitives.numba.threads import parallel_map
from opwright_kernels.primitives.numpy import segments as reference
from opwright_kernels.primitives.numpy.segments import Mode
from opwright_runtime._core.devices import Array

__all__ = [
    "copy_into",
    "count_ids",
    "first_matches",
    "for_row_blocks",
    "group_by_distinct_id",
    "group_by_id",
    "ids_from_offsets",
    "offsets_from_ids",
    "reduce_by_id",
    "reduce_segments",
    "reduce_sorted",
    "softmax_segments",
]

# Ids that are not sorted nearly always show it this early.
_SORTED_SAMPLE = 64
_FEW_SEGMENTS = 4096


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
    if is_compiled(data.dtype):
        return gather_reduce(data, offsets, mode, indices, weights, empty, dtype or data.dtype)
    if _splits_into_reals(data, mode, weights, empty, dtype):
        return _by_real_parts(reduce_segments, data, (offsets, mode), indices, weights)
    return reference.reduce_segments(
        data, offsets, mode, indices=indices, weights=weights, empty=empty, dtype=dtype
    )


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
    if num_segments > 2 * len(ids) + _FEW_SEGMENTS or not len(ids):
        # Most segments are empty, so visit only the others.
        options = {"indices": indices, "weights": weights, "empty": empty, "dtype": dtype}
        return reference.reduce_by_id(
            data,
            ids,
            num_segments,
            mode,
            **options,
            is_sorted=is_sorted,
            sort=sort_ids,
            reduce_runs=reduce_segments,
            put=put_rows,
        )
    if _splits_into_reals(data, mode, weights, empty, dtype):
        reduce = functools.partial(reduce_by_id, is_sorted=is_sorted)
        return _by_real_parts(reduce, data, (ids, num_segments, mode), indices, weights)
    dtype, width = dtype or data.dtype, math.prod(data.shape[1:])
    if not is_sorted:
        is_sorted = checks.ordered(ids[:_SORTED_SAMPLE], False) and checks.ordered(ids, False)
    if (
        is_compiled(data.dtype)
        and (weights is None or mode == "sum")
        and suits_scatter(len(ids), num_segments, width, dtype, is_sorted)
        and not (is_sorted and ids[-1] >= num_segments)
    ):
        return scatter_reduce(data, ids, num_segments, mode, indices, weights, empty, dtype)
    if is_sorted and is_compiled(data.dtype):
        segments = SortedIds(ids, num_segments)
        return gather_reduce(data, segments, mode, indices, weights, empty, dtype)
    if is_sorted:
        offsets = offsets_from_ids(ids, num_segments)
    elif weights is None:
        indices, offsets = group_by_id(ids, num_segments, indices)
    else:
        order, offsets = group_by_id(ids, num_segments)
        indices, weights = order if indices is None else indices.take(order), weights.take(order)
    return reduce_segments(
        data, offsets, mode, indices=indices, weights=weights, empty=empty, dtype=dtype
    )


def reduce_sorted(
    data: Array, ids: Array, num_segments: int, mode: Mode, indices: Array | None, empty: Any
) -> Array:
    reduce = small_sorted_reducer(mode, data.dtype, data.shape, len(ids), num_segments)
    if reduce and data.flags.c_contiguous:
        return reduce(data, ids, indices, empty)
    return reduce_by_id(data, ids, num_segments, mode, indices=indices, empty=empty, is_sorted=True)


def softmax_segments(values: Array, offsets: Array) -> Array:
    if values.ndim == 1:
        return softmax_vector(values, offsets)
    return reference.softmax_segments(values, offsets)


def first_matches(data: Array, ids: Array, wanted: Array) -> Array:
    if is_compiled(data.dtype):
        return find_first_matches(data, ids, wanted)
    return reference.first_matches(data, ids, wanted)


def for_row_blocks(function: Callable[[slice], object], rows: Array) -> None:
    parallel_map(function, reference.row_blocks(rows))


def _splits_into_reals(
    data: Array, mode: Mode, weights: Array | None, empty: Any, dtype: np.dtype[Any] | None
) -> bool:
    is_linear = mode == "sum" or (mode in ("mean", "sqrtn") and weights is None)
    return data.dtype.kind == "c" and is_linear and empty == 0 and dtype in (None, data.dtype)


def _by_real_parts(
    reduce: Callable[..., Array],
    data: Array,
    arguments: tuple[Any, ...],
    indices: Array | None,
    weights: Array | None,
) -> Array:
    """Sum complex rows as real ones of twice the width."""
    matrix, indices = as_matrix(data, indices)
    reals = matrix.view(data.real.dtype)

    def sum_with(part: Array | None) -> Array:
        return reduce(reals, *arguments, indices=indices, weights=part).view(data.dtype)

    if weights is None:
        result = sum_with(None)
    else:
        result, turned = sum_with(weights.real), sum_with(weights.imag)
        with np.errstate(all="ignore"):
            result.real -= turned.imag
            result.imag += turned.real
    return result.reshape(len(result), *data.shape[1:])
