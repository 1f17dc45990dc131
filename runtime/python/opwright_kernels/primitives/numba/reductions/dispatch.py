"""Hands each reduction to an engine. The reference in `numpy/` says what each function means."""

import functools
import math
from collections.abc import Callable
from typing import Any

import numpy as np

from opwright_kernels.primitives.modes import MODES, Fold
from opwright_kernels.primitives.numba import checks, overflow
from opwright_kernels.primitives.numba.copying import put_rows
from opwright_kernels.primitives.numba.grouping import group_entries, offsets_from_ids, sort_ids
from opwright_kernels.primitives.numba.reductions.bounds import OFFSETS, SORTED_IDS
from opwright_kernels.primitives.numba.reductions.engines import FEW_SEGMENTS, choose_engine
from opwright_kernels.primitives.numba.reductions.extremes import locate_extremes
from opwright_kernels.primitives.numba.reductions.folds import row_fold
from opwright_kernels.primitives.numba.reductions.gather import gather_reduce
from opwright_kernels.primitives.numba.reductions.scatter import scatter_reduce
from opwright_kernels.primitives.numba.reductions.stream import (
    short_vector_streamer,
    stream_plan,
    stream_reduce,
)
from opwright_kernels.primitives.numba.rows import as_matrix
from opwright_kernels.primitives.numpy import aggregates as reference_aggregates
from opwright_kernels.primitives.numpy import segments as reference
from opwright_kernels.primitives.numpy.accumulators import accumulator_dtype
from opwright_kernels.primitives.numpy.tables import Query, check_ids, refuse_ids, where_present
from opwright_kernels.primitives.protocol import Primitives, VectorAggregator
from opwright_runtime import Array

# A kernel finds each run's end only after the last one's, which runs this short cannot hide.
_SHORT_RUN = 4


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
    if fold := row_fold(mode, dtype or data.dtype):
        count = len(offsets) - 1
        return gather_reduce(fold, data, offsets, OFFSETS, count, indices, weights, empty)
    if _splits_into_reals(data, mode, weights, empty, dtype):
        return _by_real_parts(reduce_segments, data, (offsets, mode), indices, weights)
    return reference.reduce_segments(
        data, offsets, mode, indices=indices, weights=weights, empty=empty, dtype=dtype
    )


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
    fold = row_fold(mode, dtype or data.dtype)
    if fold is None and _splits_into_reals(data, mode, weights, empty, dtype):
        reduce = functools.partial(reduce_by_id, is_sorted=is_sorted)
        return _by_real_parts(reduce, data, (ids, num_segments, mode), indices, weights)

    width = data.shape[1] if data.ndim == 2 else math.prod(data.shape[1:])
    # Only gathering can drop the ids that are too large, as `is_sorted` asks.
    drops_ids = is_sorted and len(ids) > 0 and ids[-1] >= num_segments
    can_scatter = not drops_ids and (weights is None or (mode == "sum" and weights.ndim == 1))
    plan = None
    if fold and width == 1 and indices is None and weights is None and not drops_ids:
        plan = stream_plan(mode, data.dtype, fold.dtype, False, type(empty) is int and empty == 0)
    engine = choose_engine(ids, num_segments, width, fold, plan, can_scatter, False, is_sorted)

    if engine == "stream":
        assert plan is not None
        result = stream_reduce(plan, data.ravel(), ids, num_segments, empty, 0)
        assert result is not None
        return result if data.ndim == 1 else result.reshape(num_segments, *data.shape[1:])
    if engine in ("compact", "compose"):
        if not is_sorted:
            check_ids(checks.CHECKS, ids, num_segments)
        job = (data, ids, num_segments, mode, indices, weights, empty, dtype, is_sorted)
        return reference.reduce_present(sort_ids, reduce_segments, put_rows, *job)
    assert fold is not None
    if engine == "scatter":
        return scatter_reduce(fold, data, ids, num_segments, indices, weights, empty)
    if engine == "sort":
        offsets, indices, weights = group_entries(ids, num_segments, indices, weights)
    elif ids[-1] >= num_segments and not is_sorted:
        refuse_ids()
    elif ids.flags.c_contiguous and _has_long_runs(ids, num_segments):
        return gather_reduce(fold, data, ids, SORTED_IDS, num_segments, indices, weights, empty)
    else:
        offsets = offsets_from_ids(ids, num_segments)
    return gather_reduce(fold, data, offsets, OFFSETS, num_segments, indices, weights, empty)


def aggregate(
    using: Primitives, table: Array, ids: Array, num_segments: int, query: Query
) -> Array:
    mode, dtype, empty, skip_nan, ddof = query
    outer, _, inner = table.shape
    is_matrix = outer == 1 and table.flags.c_contiguous
    if is_matrix and query.is_plain(table.dtype):
        return reduce_by_id(table[0], ids, num_segments, mode, empty=empty)[None]
    plan = None
    if table.size:
        plan = stream_plan(mode, table.dtype, dtype, skip_nan, query.is_zero_if_empty)
    can_locate = plan is not None and is_matrix and inner > 1 and MODES[mode].locates
    engine = choose_engine(ids, num_segments, inner, None, plan, False, can_locate)

    if engine == "stream":
        assert plan is not None
        result = stream_reduce(plan, table, ids, num_segments, empty, ddof)
        if result is not None:
            return result
    elif engine == "locate":
        return locate_extremes(table[0], ids, num_segments, mode, skip_nan)[None]
    elif engine == "compact":
        check_ids(checks.CHECKS, ids, num_segments)
        compute = functools.partial(aggregate, using, table, query=query)
        return where_present(compute, table, ids, num_segments, empty, dtype)
    return reference_aggregates.aggregate(using, table, ids, num_segments, query)


def vector_aggregator(using: Primitives, dtype: np.dtype[Any], query: Query) -> VectorAggregator:
    general = reference_aggregates.vector_aggregator(using, dtype, query)
    plan = stream_plan(query.mode, dtype, query.dtype, query.skip_nan, query.is_zero_if_empty)
    if plan is None or plan.has_halves or plan.may_round:
        return general
    return short_vector_streamer(plan, query, general)


def reduce_sorted(
    data: Array, ids: Array, num_segments: int, mode: str, indices: Array | None, empty: Any
) -> Array:
    fold = row_fold(mode, data.dtype)
    if fold and _has_long_runs(ids, num_segments) and data.size and data.flags.c_contiguous:
        return gather_reduce(fold, data, ids, SORTED_IDS, num_segments, indices, None, empty, True)
    reference.check_sorted(checks.CHECKS, ids, num_segments, indices, len(data))
    return reduce_by_id(data, ids, num_segments, mode, indices=indices, empty=empty, is_sorted=True)


def reduce_bags(
    data: Array, offsets: Array, mode: str, indices: Array, weights: Array | None
) -> Array:
    count, fold = len(offsets) - 1, row_fold(mode, data.dtype)
    if fold and count and data.size and data.flags.c_contiguous:
        return gather_reduce(fold, data, offsets, OFFSETS, count, indices, weights, 0, True)
    reference.check_bags(checks.CHECKS, offsets, indices, len(data))
    return reduce_segments(data, offsets, mode, indices=indices, weights=weights)


def _has_long_runs(sorted_ids: Array, num_segments: int) -> bool:
    return 0 < num_segments <= len(sorted_ids) // _SHORT_RUN + FEW_SEGMENTS


def _splits_into_reals(
    data: Array, mode: str, weights: Array | None, empty: Any, dtype: np.dtype[Any] | None
) -> bool:
    how = MODES[mode]
    is_linear = how.fold is Fold.ADD and (weights is None or not how.divides)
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

    def sum_with(part: Array | None, dtype: np.dtype[Any]) -> Array:
        real = np.finfo(dtype).dtype
        return reduce(reals, *arguments, indices=indices, weights=part, dtype=real).view(dtype)

    def weighted_sum(weights: Array, dtype: np.dtype[Any]) -> Array:
        result, turned = sum_with(weights.real, dtype), sum_with(weights.imag, dtype)
        with np.errstate(all="ignore"):
            result.real -= turned.imag
            result.imag += turned.real
        return result

    if weights is None:
        result = sum_with(None, data.dtype)
    else:
        result = weighted_sum(weights, data.dtype)
        if (mask := overflow.overflows(result)) is not None:
            overflow.replace(result, mask, weighted_sum(weights, accumulator_dtype(data.dtype)))
    return result.reshape(len(result), *data.shape[1:])
