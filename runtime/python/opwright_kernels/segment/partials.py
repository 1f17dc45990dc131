"""How the segment reductions and the bags work chunk by chunk: the objects that `combine` names.

A partial result lists only the segments that its chunks touch, in a wide dtype.
"""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from types import SimpleNamespace
from typing import Any, TypeAlias

import numpy as np

import opwright
from opwright_kernels.primitives.numpy.accumulators import (
    accumulator_dtype,
    compute_dtype,
    finite_range,
    is_float,
)
from opwright_kernels.primitives.numpy.segments import blank_rows, divide_rows, per_row
from opwright_runtime._core.devices import Array

_Arguments: TypeAlias = Mapping[str, Any]

_ops: Any = opwright.raw_ops
_UFUNCS = {"prod": np.multiply, "min": np.minimum, "max": np.maximum, "log_sum_exp": np.logaddexp}


@dataclass(frozen=True)
class _Partial:
    mode: str
    dtype: np.dtype[Any]  # of the output
    ids: Array  # increasing
    # With a row for each id: how many values stand behind it, the result so far, and then the
    # squared deviations of a variance or the divisor of a bag.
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
    if left.mode in ("var", "std"):
        step, share = b[0] - a[0], n / (m + n)
        both = [a[0] + step * share, a[1] + b[1] + step**2 * m * share]
    else:
        both = [_UFUNCS.get(left.mode, np.add)(a[0], b[0]), *map(np.add, a[1:], b[1:])]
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

        rows, counts = data.astype(compute_dtype(data.dtype), copy=False), per_row(counts, data)
        if skip_nan:
            counts = reduce((rows == rows).astype(np.int32), "sum")
        if mode == "log_sum_exp":
            tables = [_widened(_ops.SegmentLogSumExp(data=rows, **segments))]
        elif mode in ("var", "std"):
            # The chunks' means are subtracted from each other, so they need every digit.
            rows = _widened(rows) if is_float(rows.dtype) else rows
            tables = [reduce(rows, "mean"), reduce(rows, "var") * counts]
        elif mode == "mean" and rows.dtype.kind in "iu":
            # Python's integers hold the exact sum, which no dtype does.
            rows = _widened(rows)
            high, low = (reduce(x, "sum").astype(object) for x in (rows >> 32, rows & 0xFFFFFFFF))
            tables = [(high << 32) + low]
        else:
            tables = [reduce(rows, "sum" if mode == "mean" else mode)]
        return _Partial(mode, data.dtype, used, (counts, *tables))

    def finish(self, partial: _Partial, arguments: _Arguments) -> Array:
        counts, rows, *others = partial.tables
        if partial.mode in ("var", "std"):
            freedom = counts - arguments["ddof"]
            rows = np.where(freedom > 0, others[0] / freedom, np.nan)
            rows = np.sqrt(rows) if partial.mode == "std" else rows
        elif partial.mode == "mean" and rows.dtype == object:
            quotients = abs(rows) // counts.astype(object)
            rows = np.where(rows < 0, -quotients, quotients)
        elif partial.mode == "mean":
            rows = rows / counts
        empty = self._empty(partial, arguments)
        if not counts.all():
            rows = np.where(counts == 0, empty, rows)
        result = _scatter(partial, rows, empty, arguments)
        return np.ascontiguousarray(np.moveaxis(result, 0, arguments.get("axis", 0)))

    def _empty(self, partial: _Partial, arguments: _Arguments) -> Any:
        if self._mode is None:
            return 0 if arguments.get("fill_value") is None else arguments["fill_value"].item()
        if self._is_neutral_if_empty and self._mode in ("min", "max"):
            return finite_range(partial.dtype)[self._mode == "min"]
        return {"prod": 1, "log_sum_exp": -np.inf}.get(self._mode, 0)


class _Bags(_Combiner):
    """For the ops that look up rows of a table. A chunk serves the lookups that fall in it."""

    def start(self, arguments: _Arguments, begin: tuple[int, ...]) -> _Partial:
        data, indices, mode = (
            arguments["data"],
            arguments["indices"],
            self._mode or arguments["mode"],
        )
        first = np.int64(begin[0] if begin else 0)
        lookups = np.flatnonzero((indices >= first) & (indices < first + len(data)))
        if "offsets" in arguments:
            ids = np.searchsorted(arguments["offsets"], lookups, side="right") - 1
        else:
            ids = arguments["segment_ids"][lookups]
        used, places, counts = _number(ids)
        table, local = data.astype(compute_dtype(data.dtype), copy=False), indices[lookups] - first
        weights, divisors = arguments.get("weights"), counts
        if weights is not None:
            weights = weights[lookups].astype(table.dtype)
            terms = _widened(weights) ** (2 if mode == "sqrtn" else 1)
            divisors = np.bincount(places, terms, len(used)).astype(np.float64)
        if is_float(data.dtype):
            rows = _ops.EmbeddingBag(
                data=table,
                indices=local,
                offsets=np.concatenate([[0], np.cumsum(counts)]),
                weights=weights,
                mode="max" if mode == "max" else "sum",
            )
        else:
            rows = _ops.SparseSegmentSum(data=table, indices=local, segment_ids=places)
        tables = (per_row(counts, rows), _widened(rows), per_row(divisors, rows))
        return _Partial(mode, data.dtype, used, tables)

    def finish(self, partial: _Partial, arguments: _Arguments) -> Array:
        _, rows, divisors = partial.tables
        if partial.mode in ("mean", "sqrtn"):
            divisors = divisors.ravel()
            rows = divide_rows(
                rows.copy(), np.sqrt(divisors) if partial.mode == "sqrtn" else divisors
            )
        if "offsets" in arguments:
            arguments = {"num_segments": len(arguments["offsets"]) - 1}
        return _scatter(partial, rows, 0, arguments)


_MODES = ("sum", "mean", "prod", "min", "max")
by_last_id = SimpleNamespace(**{mode: _Reduction(mode) for mode in _MODES})
counted = SimpleNamespace(**{mode: _Reduction(mode, is_neutral_if_empty=True) for mode in _MODES})
reduce = _Reduction()
log_sum_exp = _Reduction("log_sum_exp")
lookups = SimpleNamespace(**{mode: _Bags(mode) for mode in ("sum", "mean", "sqrtn")})
embedding_bag = _Bags()
