"""How the segment reductions work chunk by chunk: the objects that their `combine` names."""

import math
from dataclasses import replace
from types import SimpleNamespace
from typing import Any

import numpy as np

import opwright
from opwright_kernels.primitives.modes import MODES, Fold, Term
from opwright_kernels.primitives.numpy.accumulators import accumulator_dtype
from opwright_kernels.primitives.numpy.segments import per_row
from opwright_kernels.primitives.numpy.tables import Query, as_rows
from opwright_kernels.segment.groups import table_of
from opwright_kernels.segment.partials import Arguments, Combiner, Partial, number, scatter, widened
from opwright_kernels.segment.queries import narrowed, operand, query_for, safe_dtype
from opwright_runtime import Array

_ops: Any = opwright.raw_ops
_OPTIONS = ("fill_value", "skip_nan", "ddof", "dtype")


class _GroupBy(Combiner):
    """For the ops whose ids, or offsets, label the slices of their data."""

    def _query(self, dtype: np.dtype[Any], arguments: Arguments) -> Query:
        options = {name: arguments[name] for name in _OPTIONS if name in arguments}
        return query_for(dtype, self._mode or arguments["mode"], **options)

    def sizes(self, arguments: Arguments) -> dict[str, int]:
        if arguments.get("mode") == "median":
            raise ValueError(
                "a median cannot be merged from chunks, so it takes no Dask array. Call .compute() "
                "on the input if it fits in memory, or rechunk it so that the grouped axis is "
                "whole, and use map_blocks"
            )
        if arguments.get("along_axis") and arguments.get("num_segments", 0) is None:
            raise ValueError("with along_axis, chunks cannot agree on num_segments, so give it")
        return super().sizes(arguments)

    def start(self, arguments: Arguments, begin: tuple[int, ...] | None) -> Partial:
        data, ids, axis = arguments["data"], arguments.get("segment_ids"), arguments.get("axis", 0)
        query, along_axis = self._query(data.dtype, arguments), arguments.get("along_axis", False)
        if ids is None:
            positions = np.arange(data.shape[axis]) + (begin[0] if begin else 0)
            ids = np.searchsorted(arguments["offsets"], positions, side="right") - 1
        elif not ids.ndim:
            data, ids = data[None], ids[None]
        table, before, after = table_of(data, axis, 1 if along_axis else ids.ndim)
        rows, lanes = as_rows(operand(table, query)), (*before, *after)
        is_kept, width = ids >= 0, math.prod(lanes)
        if arguments.get("num_segments") is not None:
            is_kept &= ids < arguments["num_segments"]
        if along_axis:  # Each lane has segments of its own, and they take turns.
            ids, is_kept = (as_rows(x.reshape(table.shape)) for x in (ids, is_kept))
            rows, ids = rows.ravel(), ids.astype(np.int64) * width + np.arange(width)
        ids, kept = ids.ravel(), None if is_kept.all() else np.flatnonzero(is_kept)
        if kept is not None:
            rows, ids = rows[kept], ids[kept]
        how, (used, places, counts) = MODES[query.mode], number(ids)
        tables = _tables(rows, places, counts, query)
        if how.locates:
            found = tables[-1] if kept is None else kept[tables[-1]]
            tables[-1] = found // max(width, 1) if along_axis else found
        return Partial(how, data.dtype, used, tuple(tables), table.shape[1], lanes, len(before))

    def finish(self, partial: Partial, arguments: Arguments) -> Array:
        query = self._query(partial.dtype, arguments)
        how, (counts, *_, rows) = partial.mode, partial.tables
        if how.is_spread:
            freedom = counts - query.ddof
            rows = np.where(freedom > 0, rows / freedom, np.nan)
            rows = np.sqrt(rows) if how.takes_root else rows
        elif how.divides and query.dtype.kind in "iu":
            quotients = abs(rows) // counts.astype(object)
            rows = np.where(rows < 0, -quotients, quotients)
            rows = rows.astype(np.uint64 if partial.dtype.kind == "u" else np.int64)
        elif how.divides:
            rows = rows / counts.astype(object if rows.dtype == object else np.float64)
        asked = arguments.get("dtype")
        if asked is not None and safe_dtype(partial.dtype, query.mode, query.dtype) is not None:
            values = rows.astype(np.float64) if rows.dtype == object else rows
            narrowed(np.where(counts == 0, 0, values), query.dtype, query.mode)
        rows = np.where(counts == 0, np.asarray(query.empty, query.dtype), rows.astype(query.dtype))
        turns = math.prod(partial.lanes) if arguments.get("along_axis") else 1
        count = arguments.get("num_segments")
        if "offsets" in arguments:
            count = len(arguments["offsets"]) - 1
        elif count is None:
            count = partial.ids[-1] // turns + 1 if len(partial.ids) else 0
        output = replace(partial, dtype=query.dtype)
        result = scatter(output, rows, query.empty, {"num_segments": int(count) * turns})
        result = result.reshape(int(count), *partial.lanes)
        return np.ascontiguousarray(np.moveaxis(result, 0, partial.axis))


def _tables(rows: Array, places: Array, counts: Array, query: Query) -> list[Array]:
    """What a `Partial` holds, for rows of which none is left out."""
    how, wide = MODES[query.mode], accumulator_dtype(rows.dtype)
    segments = {"segment_ids": places, "num_segments": len(counts), "skip_nan": query.skip_nan}

    def reduce(rows: Array, mode: str, dtype: np.dtype[Any] | None = None) -> Any:
        return _ops.SegmentReduce(data=rows, mode=mode, dtype=dtype, **segments)

    counts = reduce(rows, "count") if query.skip_nan else per_row(counts, rows)
    if how.term is Term.ONE:
        return [counts, counts + np.zeros((len(counts), *rows.shape[1:]), np.int64)]
    if how.locates:
        locate = _ops.SegmentArgMax if how.fold is Fold.MAXIMUM else _ops.SegmentArgMin
        positions = locate(data=rows, **segments)
        return [counts, widened(np.take_along_axis(rows, positions, 0)), positions]
    if how.fold is Fold.LOGADDEXP:
        return [counts, _ops.SegmentLogSumExp(data=widened(rows), **segments)]
    if how.is_spread:
        # Far from zero, a rounded mean has lost the digits in which the chunks differ.
        if wide.kind in "iu":
            least = reduce(rows, "min")
            origins, rows = least.astype(object), (rows - least[places]).view(f"u{rows.itemsize}")
        else:
            ends = ("first", "first") if wide.kind == "c" else ("min", "max")
            origins = np.clip(0, reduce(rows, ends[0], wide), reduce(rows, ends[1], wide))
            origins[~np.isfinite(origins)] = 0
            rows = rows - origins[places]
        return [counts, origins, reduce(rows, "mean"), reduce(rows, "var") * counts]
    if how.divides and wide.kind in "iu":
        # Python's integers hold the exact sum, which no dtype does.
        rows = widened(rows)
        high, low = (reduce(x, "sum").astype(object) for x in (rows >> 32, rows & 0xFFFFFFFF))
        return [counts, (high << 32) + low]
    dtype = None if how.term is Term.TRUTH else wide
    return [counts, reduce(rows, "sum" if how.divides else query.mode, dtype)]


class _InOwnDtype(_GroupBy):
    """For the ops with TensorFlow's names, which keep the dtype of their data."""

    def __init__(self, mode: str, *, is_neutral_if_empty: bool = False) -> None:
        super().__init__(mode)
        self._name, self._is_neutral_if_empty = mode, is_neutral_if_empty

    def _query(self, dtype: np.dtype[Any], arguments: Arguments) -> Query:
        fold = MODES[self._name].fold
        is_zero = fold.selects and not self._is_neutral_if_empty
        return Query(self._name, dtype, 0 if is_zero else fold.finite_identity(dtype))


_NAMES = ("sum", "mean", "prod", "min", "max")
by_last_id = SimpleNamespace(**{mode: _InOwnDtype(mode) for mode in _NAMES})
counted = SimpleNamespace(**{mode: _InOwnDtype(mode, is_neutral_if_empty=True) for mode in _NAMES})
reduce, log_sum_exp = _GroupBy(), _GroupBy("log_sum_exp")
arg_max, arg_min = _GroupBy("arg_max"), _GroupBy("arg_min")
