"""The kernels of a group-by: reductions, positions of extremes, quantiles and running totals."""

from collections.abc import Callable
from functools import lru_cache, partial
from typing import Any

import numpy as np

from opwright_kernels.primitives.numpy.tables import Query, check_ids, has_nan, where_present
from opwright_kernels.primitives.protocol import Primitives, VectorAggregator
from opwright_kernels.segment.groups import Groups, Kernels
from opwright_kernels.segment.interpolation import between, halfway
from opwright_kernels.segment.queries import (
    float_of,
    narrowed,
    operand,
    query_for,
    require_kind,
    safe_dtype,
    undefined,
)
from opwright_runtime import Array, array_module

_INT64 = np.dtype(np.int64)
_INTERPOLATING = ("linear", "midpoint", "median")


def reduce_by_ids(
    using: Primitives,
    data: Array,
    ids: Array,
    num_segments: Array | None,
    fill_value: Array | None,
    *,
    axis: int,
    along_axis: bool,
    mode: str,
    skip_nan: bool,
    ddof: int,
    dtype: np.dtype[Any] | None,
) -> Array:
    if data.ndim == 1 and num_segments is not None and fill_value is None and dtype is None:
        aggregate = _vector_aggregator(using, data.dtype, mode, skip_nan, ddof)
        if aggregate is not None:
            return aggregate(data, ids, num_segments.item())
    groups = reduce.groups_by_ids(using, data, ids, num_segments, axis, along_axis)
    return _reduce(groups, fill_value, mode=mode, skip_nan=skip_nan, ddof=ddof, dtype=dtype)


reduce_by_ids.checks_values_of = ("segment_ids",)  # type: ignore[attr-defined]


@lru_cache(maxsize=256)
def _vector_aggregator(
    using: Primitives, dtype: np.dtype[Any], mode: str, skip_nan: bool, ddof: int
) -> VectorAggregator | None:
    """A short vector is reduced in less time than it takes to make a table and a query of it."""
    if mode == "median" or dtype.kind == "b":
        return None
    return using.vector_aggregator(dtype, query_for(dtype, mode, skip_nan=skip_nan, ddof=ddof))


def _reduce(
    groups: Groups,
    fill_value: Array | None,
    *,
    mode: str,
    skip_nan: bool,
    ddof: int,
    dtype: np.dtype[Any] | None,
) -> Array:
    if mode == "median":
        return _median(groups, fill_value, skip_nan, dtype)
    query = query_for(groups.dtype, mode, fill_value, skip_nan=skip_nan, ddof=ddof, dtype=dtype)
    if dtype is None:
        return _aggregate(groups, query)
    return _if_it_fits(_aggregate, groups, query)


def _aggregate(groups: Groups, query: Query) -> Array:
    using, table = groups.using, operand(groups.table, query)
    if groups.offsets is not None and len(table) == 1 and query.is_plain(table.dtype):
        result = using.reduce_segments(table[0], groups.offsets, query.mode, empty=query.empty)
    else:
        result = using.aggregate(table, groups.ids, groups.count, query)
    return result.reshape(groups.shape)


def _if_it_fits(compute: Callable[[Groups, Query], Array], groups: Groups, query: Query) -> Array:
    """Return `compute(groups, query)`, unless the query's dtype cannot hold one of the results."""
    safe = safe_dtype(groups.dtype, query.mode, query.dtype)
    if safe is None:
        return compute(groups, query)
    results = compute(groups, query._replace(dtype=safe, empty=0))
    converted = narrowed(results, query.dtype, query.mode)
    # The safe dtype may not hold the value that marks an empty segment, so that takes another pass.
    return converted if query.is_zero_if_empty else compute(groups, query)


def _locate(mode: str, groups: Groups, *, skip_nan: bool) -> Array:
    query = query_for(groups.dtype, mode, skip_nan=skip_nan)
    positions = groups.using.aggregate(groups.table, groups.ids, groups.count, query)
    if groups.unflattened and groups.table.size:
        _, n, inner = groups.unflattened
        positions = array_module(positions).where(positions < 0, -1, positions // inner % n)
    return positions.reshape(groups.shape)


def _cumulate(
    groups: Groups,
    fill_value: Array | None,
    *,
    mode: str,
    skip_nan: bool,
    dtype: np.dtype[Any] | None,
) -> Array:
    query = query_for(groups.dtype, mode, skip_nan=skip_nan, dtype=dtype)
    query = query._replace(empty=undefined(query.dtype, fill_value, as_nan=True))
    if not groups.table.size:
        return groups.using.xp.empty(groups.shape, query.dtype)  # type: ignore[no-any-return]
    return _if_it_fits(_accumulate, groups, query)


def _accumulate(groups: Groups, query: Query) -> Array:
    totals = groups.using.accumulate(operand(groups.table, query), groups.ids, groups.count, query)
    return totals.reshape(groups.shape)


def _median(
    groups: Groups, fill_value: Array | None, skip_nan: bool, dtype: np.dtype[Any] | None
) -> Array:
    if groups.dtype.kind == "c":
        raise ValueError(f"mode 'median' needs real data, not {groups.dtype}")
    dtype = float_of(groups.dtype) if dtype is None else dtype
    require_kind(dtype, float_of(groups.dtype), "median", groups.dtype)
    query = Query("median", dtype, undefined(dtype, fill_value, as_nan=skip_nan), skip_nan)
    return _if_it_fits(_middle_values, groups, query)


def _middle_values(groups: Groups, query: Query) -> Array:
    return _quantiles(groups, [0.5], "median", query).reshape(groups.shape)


def _quantile(
    groups: Groups,
    fill_value: Array | None,
    *,
    q: float | tuple[float, ...],
    method: str,
    skip_nan: bool,
) -> Array:
    dtype = float_of(groups.dtype) if method in _INTERPOLATING else groups.dtype
    query = Query("quantile", dtype, undefined(dtype, fill_value, as_nan=skip_nan), skip_nan)
    result = _quantiles(groups, np.ravel(q).tolist(), method, query)
    return result.reshape((*np.shape(q), *groups.shape))


def _quantiles(groups: Groups, fractions: list[float], method: str, query: Query) -> Array:
    """A table for each fraction, one after the other."""
    using, table, xp = groups.using, groups.table, groups.using.xp
    ids, dtype, empty, skip_nan = groups.ids, query.dtype, query.empty, query.skip_nan
    check_ids(using.checks, ids, groups.count)

    def compute(ids: Array, count: int) -> Any:
        sizes = using.aggregate(table, ids, count, Query("count", _INT64, 0, skip_nan))
        places = xp.asarray(fractions).reshape(-1, 1, 1, 1) * xp.maximum(sizes - 1, 0)
        below = places.astype(np.int64)
        rest = places - below
        if method in _INTERPOLATING:
            ends = using.order_statistics(table, ids, xp.concatenate([below, below + (rest > 0)]))
            low, high = ends[: len(below)], ends[len(below) :]
            if method == "median":
                values = halfway(low, high)
            else:
                shares = rest if method == "linear" else xp.where(rest > 0, 0.5, 0.0)
                values = between(low, high, shares)
        else:
            if method == "higher":
                below += rest > 0
            elif method == "nearest":
                below += (rest > 0.5) | ((rest == 0.5) & (below % 2 == 1))
            values = using.order_statistics(table, ids, below)
        values = values.astype(dtype, copy=False)
        if not skip_nan and has_nan(table):
            numbers = using.aggregate(table, ids, count, Query("count", _INT64, 0, True))
            values = xp.where(numbers < sizes, xp.asarray(np.nan, dtype), values)
        values = xp.where(sizes == 0, xp.asarray(empty, dtype), values)
        return values.reshape(-1, count, table.shape[2])

    return where_present(compute, table, ids, groups.count, empty, dtype, len(fractions))


reduce = Kernels(_reduce, reduces=True)
arg_max = Kernels(partial(_locate, "arg_max"), reduces=True)
arg_min = Kernels(partial(_locate, "arg_min"), reduces=True)
quantile = Kernels(_quantile, reduces=True)
cumulative = Kernels(_cumulate, reduces=False)
