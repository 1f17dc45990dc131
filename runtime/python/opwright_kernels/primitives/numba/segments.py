"""Reductions over segments. See the NumPy namesake for what each function means."""

import functools
from collections.abc import Callable
from typing import Any

import numpy as np

from opwright_kernels.primitives.modes import MODES, Fold
from opwright_kernels.primitives.numba import checks, overflow
from opwright_kernels.primitives.numba.bounds import OFFSETS, SORTED_IDS
from opwright_kernels.primitives.numba.copying import copy_into, put_rows
from opwright_kernels.primitives.numba.gather import gather_reduce
from opwright_kernels.primitives.numba.grouping import (
    group_by_id,
    offsets_from_ids,
    sort_ids,
)
from opwright_kernels.primitives.numba.matches import find_first_matches
from opwright_kernels.primitives.numba.reductions import SORTED_SAMPLE, as_matrix, is_compiled
from opwright_kernels.primitives.numba.scatter import Scatter, scatter_for
from opwright_kernels.primitives.numba.softmax import softmax_vector
from opwright_kernels.primitives.numba.threads import parallel_map
from opwright_kernels.primitives.numpy import segments as reference
from opwright_kernels.primitives.numpy.accumulators import accumulator_dtype, is_narrow
from opwright_kernels.primitives.numpy.tables import check_ids
from opwright_runtime import Array

_FEW_SEGMENTS, _SHORT_RUN = 4096, 4
# This many float64 totals stay in a core's own cache, and so cost no more than float32 ones.
_CACHED_TOTALS = 1 << 14
_FLOAT64 = np.dtype(np.float64)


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
    if is_compiled(data.dtype):
        segments = (offsets, OFFSETS, len(offsets) - 1)
        return _gather(data, *segments, mode, indices, weights, empty, dtype or data.dtype)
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
    if num_segments > 2 * len(ids) + _FEW_SEGMENTS or not len(ids):
        # Most segments are empty, so visit only the others.
        if not is_sorted:
            check_ids(checks.CHECKS, ids, num_segments)
        job = (data, ids, num_segments, mode, indices, weights, empty, dtype, is_sorted)
        return reference.reduce_present(sort_ids, reduce_segments, put_rows, *job)
    if data.dtype.kind == "c" and _splits_into_reals(data, mode, weights, empty, dtype):
        reduce = functools.partial(reduce_by_id, is_sorted=is_sorted)
        return _by_real_parts(reduce, data, (ids, num_segments, mode), indices, weights)
    dtype, compiled = dtype or data.dtype, is_compiled(data.dtype)
    if not is_sorted and checks.ordered(ids[:SORTED_SAMPLE], False) and checks.ordered(ids, False):
        check_ids(checks.CHECKS, ids[-1:], num_segments)
        is_sorted = True
    if (
        compiled
        and (weights is None or not MODES[mode].divides)
        and not (is_sorted and ids[-1] >= num_segments)
        and (scatter := scatter_for(mode, dtype, data.shape[1:], len(ids), num_segments, is_sorted))
    ):
        return _scatter(scatter, data, ids, num_segments, mode, indices, weights, empty, dtype)
    if is_sorted and compiled and ids.flags.c_contiguous and _has_long_runs(ids, num_segments):
        return _gather(data, ids, SORTED_IDS, num_segments, mode, indices, weights, empty, dtype)
    if is_sorted:
        offsets = offsets_from_ids(ids, num_segments)
    else:
        check_ids(checks.CHECKS, ids, num_segments)
        order, offsets = group_by_id(ids, num_segments, indices if weights is None else None)
        if weights is not None:
            order, weights = order if indices is None else indices.take(order), weights.take(order)
        indices = order
    return reduce_segments(
        data, offsets, mode, indices=indices, weights=weights, empty=empty, dtype=dtype
    )


def reduce_sorted(
    data: Array, ids: Array, num_segments: int, mode: str, indices: Array | None, empty: Any
) -> Array:
    dtype = data.dtype
    if (
        _has_long_runs(ids, num_segments)
        and data.size
        and data.flags.c_contiguous
        and _is_gathered(dtype, mode)
    ):
        return gather_reduce(
            data, ids, SORTED_IDS, num_segments, mode, indices, None, empty, dtype, True
        )
    reference.check_sorted(checks.CHECKS, ids, num_segments, indices, len(data))
    return reduce_by_id(data, ids, num_segments, mode, indices=indices, empty=empty, is_sorted=True)


def reduce_bags(
    data: Array, offsets: Array, mode: str, indices: Array, weights: Array | None
) -> Array:
    count, dtype = len(offsets) - 1, data.dtype
    if count and data.size and data.flags.c_contiguous and _is_gathered(dtype, mode):
        return gather_reduce(data, offsets, OFFSETS, count, mode, indices, weights, 0, dtype, True)
    reference.check_bags(checks.CHECKS, offsets, indices, len(data))
    return reduce_segments(data, offsets, mode, indices=indices, weights=weights)


def _has_long_runs(sorted_ids: Array, num_segments: int) -> bool:
    """A kernel finds each run's end only after the last one's, which short runs cannot hide."""
    return 0 < num_segments <= len(sorted_ids) // _SHORT_RUN + _FEW_SEGMENTS


@functools.cache
def _is_gathered(dtype: np.dtype[Any], mode: str) -> bool:
    return is_compiled(dtype) and not (MODES[mode].fold is Fold.MULTIPLY and is_narrow(dtype))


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


def _gather(
    data: Array,
    bounds: Array,
    step: int,
    count: int,
    mode: str,
    indices: Array | None,
    weights: Array | None,
    empty: Any,
    dtype: np.dtype[Any],
) -> Array:
    job = (data, bounds, step, count, mode, indices, weights, empty)
    if _is_gathered(dtype, mode):
        return gather_reduce(*job, dtype)
    return _rounded(gather_reduce(*job, _FLOAT64), dtype)


def _scatter(
    scatter: Scatter,
    data: Array,
    ids: Array,
    num_segments: int,
    mode: str,
    indices: Array | None,
    weights: Array | None,
    empty: Any,
    dtype: np.dtype[Any],
) -> Array:
    fold = MODES[mode].fold

    def in_float64() -> Array:
        options = {"indices": indices, "weights": weights, "empty": empty}
        return reduce_by_id(data, ids, num_segments, mode, dtype=_FLOAT64, **options)

    is_free_to_widen = data.size == len(data) and num_segments <= _CACHED_TOTALS
    if (fold is Fold.MULTIPLY or (is_free_to_widen and fold is Fold.ADD)) and is_narrow(dtype):
        return _rounded(in_float64(), dtype)
    result, is_suspect = scatter(data, ids, indices, weights, empty)
    if is_suspect and (mask := overflow.overflows(result)) is not None:
        overflow.replace(result, mask, in_float64())
    return result


def _rounded(wide: Array, dtype: np.dtype[Any]) -> Array:
    result = np.empty(wide.shape, dtype)
    copy_into(result, wide)
    return result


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
