"""How the segment reductions and the bags work chunk by chunk: the objects that `combine` names.

A partial result lists only the segments that its chunks touch, in a wide dtype.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from types import SimpleNamespace
from typing import Any, TypeAlias

import numpy as np

import opwright
from opwright_kernels.primitives.modes import MODES, Fold, Mode
from opwright_kernels.primitives.numpy.accumulators import (
    accumulator_dtype,
    compute_dtype,
    double_precision,
    is_float,
    is_narrow,
)
from opwright_kernels.primitives.numpy.segments import blank_rows, per_row, reduce_segments
from opwright_runtime import Array

_Arguments: TypeAlias = Mapping[str, Any]

_ops: Any = opwright.raw_ops


@dataclass(frozen=True)
class _Partial:
    mode: Mode
    dtype: np.dtype[Any]  # of the output
    ids: Array  # increasing
    # With a row for each id: how many values stand behind it, and the result so far. A bag adds its
    # divisor. A spread has an origin, the mean's distance from that, and the squared deviations.
    tables: tuple[Array, ...]


def _merge(left: _Partial, right: _Partial) -> _Partial:
    ids = np.union1d(left.ids, right.ids)
    here, there = np.searchsorted(ids, left.ids), np.searchsorted(ids, right.ids)

    def spread(table: Array, places: Array) -> Array:
        if len(places) == len(ids):
            return table
        rows = np.zeros((len(ids), *table.shape[1:]), table.dtype)
        rows[places] = table
        return rows

    m, *a = (spread(table, here) for table in left.tables)
    n, *b = (spread(table, there) for table in right.tables)
    if left.mode.is_spread:
        step, share = (b[0] - a[0]) + (b[1] - a[1]), n / (m + n)
        both = [a[0], a[1] + step * share, a[2] + b[2] + step**2 * m * share]
    else:
        both = [getattr(np, left.mode.fold.value)(a[0], b[0]), *map(np.add, a[1:], b[1:])]
    if not (m.all() and n.all()):
        both = [
            np.where(m == 0, y, np.where(n == 0, x, z)) for x, y, z in zip(a, b, both, strict=True)
        ]
    return replace(left, ids=ids, tables=(m + n, *both))


def _number(ids: Array) -> tuple[Array, Array, Array]:
    """The distinct ids, the place of each id among them, and how often each comes."""
    ids = ids.astype(np.int64, copy=False)
    if not len(ids) or int(ids.max()) - (low := int(ids.min())) > 2 * len(ids):
        return np.unique(ids, return_inverse=True, return_counts=True)
    shifted = ids - low
    counts = np.bincount(shifted)
    used = np.flatnonzero(counts)
    places = shifted if len(used) == len(counts) else (np.cumsum(counts > 0) - 1)[shifted]
    return used + low, places, counts[used]


def _widened(values: Array) -> Array:
    return values.astype(accumulator_dtype(values.dtype), copy=False)


def _summed(add_up: Callable[[Array], Array], values: Array) -> Array:
    """Wide sums. Narrow values are converted only if their own dtype cannot hold the sums."""
    sums = add_up(values.astype(compute_dtype(values.dtype), copy=False))
    if is_narrow(values.dtype) and not np.isfinite(sums).all():
        sums = add_up(_widened(values))
    return _widened(sums)


def _scatter(partial: _Partial, rows: Array, empty: Any, arguments: _Arguments) -> Array:
    count = arguments.get("num_segments")
    if count is None:
        count = partial.ids[-1] + 1 if len(partial.ids) else 0
    result = blank_rows(rows, int(count), empty, partial.dtype)
    result[partial.ids] = rows.astype(partial.dtype, copy=False)
    return result


class _Combiner:
    def __init__(self, mode: str | None = None) -> None:
        self._mode = mode  # None if an attr says

    merge = staticmethod(_merge)

    def sizes(self, arguments: _Arguments) -> dict[str, int]:
        if (ids := arguments.get("segment_ids")) is None:
            return {}
        return {"segments": int(ids.max()) + 1 if ids.size else 0}


class _Reduction(_Combiner):
    """For the ops whose ids label the slices of their data."""

    def __init__(self, mode: str | None = None, *, is_neutral_if_empty: bool = False) -> None:
        super().__init__(mode)
        self._is_neutral_if_empty = is_neutral_if_empty

    def start(self, arguments: _Arguments, begin: object) -> _Partial:
        data, ids = arguments["data"], arguments["segment_ids"]
        mode, skip_nan = self._mode or arguments["mode"], arguments.get("skip_nan", False)
        if ids.ndim == 1:
            data = np.moveaxis(data, arguments.get("axis", 0), 0)
        else:
            data, ids = data.reshape(ids.size, *data.shape[ids.ndim :]), ids.ravel()
        is_kept = ids >= 0
        if arguments.get("num_segments") is not None:
            is_kept &= ids < arguments["num_segments"]
        if not is_kept.all():
            data, ids = data[is_kept], ids[is_kept]
        used, places, counts = _number(ids)
        segments = {"segment_ids": places, "num_segments": len(used)}

        def reduce(rows: Array, mode: str) -> Array:
            return _widened(_ops.SegmentReduce(data=rows, mode=mode, skip_nan=skip_nan, **segments))

        how, counts = MODES[mode], per_row(counts, data)
        if skip_nan:
            counts = reduce((data == data).astype(np.int32), "sum")
        if how.fold is Fold.LOGADDEXP:
            tables = [_ops.SegmentLogSumExp(data=_widened(data), **segments)]
        elif how.is_spread:
            # Far from zero, a rounded mean has lost the digits in which the chunks differ.
            origins = np.clip(0, reduce(data, "min"), reduce(data, "max"))
            origins[~np.isfinite(origins)] = 0
            rows = data - origins[places] if is_float(data.dtype) else data
            tables = [origins, reduce(rows, "mean"), reduce(rows, "var") * counts]
        elif how.divides and data.dtype.kind in "iu":
            # Python's integers hold the exact sum, which no dtype does.
            rows = _widened(data)
            high, low = (reduce(x, "sum").astype(object) for x in (rows >> 32, rows & 0xFFFFFFFF))
            tables = [(high << 32) + low]
        elif how.fold is Fold.ADD:
            tables = [_summed(lambda rows: reduce(rows, "sum"), data)]
        else:
            dtype = data.dtype if how.fold.selects else double_precision(data.dtype)
            tables = [reduce(data.astype(dtype, copy=False), mode)]
        return _Partial(how, data.dtype, used, (counts, *tables))

    def finish(self, partial: _Partial, arguments: _Arguments) -> Array:
        how, (counts, *_, rows) = partial.mode, partial.tables
        if how.is_spread:
            freedom = counts - arguments["ddof"]
            rows = np.where(freedom > 0, rows / freedom, np.nan)
            rows = np.sqrt(rows) if how.takes_root else rows
        elif how.divides and rows.dtype == object:
            quotients = abs(rows) // counts.astype(object)
            rows = np.where(rows < 0, -quotients, quotients)
        elif how.divides:
            rows = rows / counts
        empty = self._empty(partial, arguments)
        if not counts.all():
            rows = np.where(counts == 0, empty, rows)
        result = _scatter(partial, rows, empty, arguments)
        return np.ascontiguousarray(np.moveaxis(result, 0, arguments.get("axis", 0)))

    def _empty(self, partial: _Partial, arguments: _Arguments) -> Any:
        if self._mode is None:
            return 0 if arguments.get("fill_value") is None else arguments["fill_value"].item()
        if partial.mode.fold.selects and not self._is_neutral_if_empty:
            return 0
        return partial.mode.fold.finite_identity(partial.dtype)


class _Bags(_Combiner):
    """For the ops that look up rows of a table. A chunk serves the lookups that fall in it."""

    def start(self, arguments: _Arguments, begin: tuple[int, ...]) -> _Partial:
        data, indices, mode = (
            arguments["data"],
            arguments["indices"],
            self._mode or arguments["mode"],
        )
        first = np.int64(begin[0] if begin else 0)
        is_served = (indices >= first) & (indices < first + len(data))
        if (padding := arguments.get("padding_index")) is not None:
            is_served &= indices != np.int64(padding)
        lookups = np.flatnonzero(is_served)
        if "offsets" in arguments:
            ids = np.searchsorted(arguments["offsets"], lookups, side="right") - 1
        else:
            ids = arguments["segment_ids"][lookups]
        used, places, counts = _number(ids)
        how, local = MODES[mode], indices[lookups] - first
        weights, divisors = arguments.get("weights"), counts
        offsets = np.concatenate([[0], np.cumsum(counts)])
        if weights is not None:
            weights = weights[lookups]
            divisors = reduce_segments(how.weight_terms(_widened(weights)), offsets)

        def fold(table: Array) -> Array:
            rows: Array = _ops.EmbeddingBag(
                data=table,
                indices=local,
                offsets=offsets,
                weights=None if weights is None else weights.astype(table.dtype),
                mode="sum" if how.divides else mode,
            )
            return rows

        if not is_float(data.dtype):
            rows = _ops.SparseSegmentSum(data=data, indices=local, segment_ids=places)
        elif how.fold.selects:
            rows = fold(data)
        elif how.divides and weights is not None:  # Terms that underflow in float32 may count.
            if len(local) < len(data):
                data, local = data[local], np.arange(len(local))
            rows = fold(_widened(data))
        else:
            rows = _summed(fold, data)
        divisors = divisors.reshape(*divisors.shape, *[1] * (rows.ndim - divisors.ndim))
        tables = (per_row(counts, rows), _widened(rows), divisors)
        return _Partial(how, data.dtype, used, tables)

    def finish(self, partial: _Partial, arguments: _Arguments) -> Array:
        _, rows, divisors = partial.tables
        if partial.mode.divides:
            by = partial.mode.divisor(np, divisors)
            rows = np.divide(rows, by, out=np.zeros_like(rows), where=by != 0)
        if "offsets" in arguments:
            arguments = {"num_segments": len(arguments["offsets"]) - 1}
        return _scatter(partial, rows, 0, arguments)


_NAMES = ("sum", "mean", "prod", "min", "max")
by_last_id = SimpleNamespace(**{mode: _Reduction(mode) for mode in _NAMES})
counted = SimpleNamespace(**{mode: _Reduction(mode, is_neutral_if_empty=True) for mode in _NAMES})
reduce = _Reduction()
log_sum_exp = _Reduction("log_sum_exp")
lookups = SimpleNamespace(**{mode: _Bags(mode) for mode in ("sum", "mean", "sqrtn")})
embedding_bag = _Bags()
