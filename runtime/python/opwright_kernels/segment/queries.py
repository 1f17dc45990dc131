"""Settles the dtype of a group-by's output, and what it holds where there is no value."""

import functools
import math
from typing import Any

import numpy as np

from opwright_kernels.primitives.modes import MODES, Term
from opwright_kernels.primitives.numpy.accumulators import accumulator_dtype, finite_range, is_float
from opwright_kernels.primitives.numpy.tables import Query
from opwright_runtime import Array, array_module

_BOOL, _INT64, _FLOAT64 = np.dtype(bool), np.dtype(np.int64), np.dtype(np.float64)
_UINT8 = np.dtype(np.uint8)
_INTEGER, _FLOAT = 1, 2


def kind_of(dtype: np.dtype[Any]) -> int:
    """Rank bools, integers, floats and complex numbers in that order."""
    return _FLOAT if is_float(dtype) else {"b": 0, "i": _INTEGER, "u": _INTEGER, "c": 3}[dtype.kind]


def is_inexact(dtype: np.dtype[Any]) -> bool:
    return kind_of(dtype) >= _FLOAT


def float_of(dtype: np.dtype[Any]) -> np.dtype[Any]:
    return dtype if is_inexact(dtype) else _FLOAT64


def query_for(
    data: np.dtype[Any],
    mode: str,
    fill_value: Array | None = None,
    *,
    skip_nan: bool,
    ddof: int = 0,
    dtype: np.dtype[Any] | None = None,
) -> Query:
    """What a reduction with these arguments asks, of data that has this dtype."""
    query = _plain_query(data, mode, skip_nan, ddof, dtype)
    if fill_value is None:
        return query
    return query._replace(empty=undefined(query.dtype, fill_value, as_nan=skip_nan))


@functools.lru_cache(maxsize=1024)
def _plain_query(
    data: np.dtype[Any], mode: str, skip_nan: bool, ddof: int, dtype: np.dtype[Any] | None
) -> Query:
    how, natural = MODES[mode], _numpy_dtype(data, mode)
    if dtype is None:
        dtype = natural
    elif mode == "mean" and not is_inexact(data):
        require_kind(dtype, _INT64, mode, data)
    else:
        require_kind(dtype, natural, mode, data)
    empty = undefined(dtype, None, as_nan=skip_nan) if how.of_nothing is None else how.of_nothing
    return Query(mode, dtype, empty, skip_nan and is_inexact(data), ddof)


def require_kind(
    dtype: np.dtype[Any], needed: np.dtype[Any], mode: str, data: np.dtype[Any]
) -> None:
    if kind_of(dtype) < kind_of(needed):
        raise ValueError(
            f"dtype is {dtype}, which cannot hold the {mode} of {data} data; "
            "leave it out, and convert the result yourself"
        )


@functools.cache
def safe_dtype(data: np.dtype[Any], mode: str, asked: np.dtype[Any]) -> np.dtype[Any] | None:
    """A dtype that holds every result of this mode, if the one that was asked for may not.

    There is none for a sum or a product, which is computed in the dtype asked for, as NumPy's is.
    """
    if mode in ("sum", "prod"):
        return None
    if mode == "median":
        safe = float_of(data)
    elif mode == "mean" and not is_inexact(asked):
        safe = _UINT8 if data.kind == "b" else data
    else:
        safe = _numpy_dtype(data, mode)
    (low, high), (lowest, highest) = _limits(safe), _limits(asked)
    return None if lowest <= low and high <= highest else safe


def _limits(dtype: np.dtype[Any]) -> tuple[Any, Any]:
    """The range of a dtype, in Python's numbers, which compare exactly."""
    if dtype.kind == "b":
        return 0, 1
    low, high = finite_range(dtype)
    return (float(low), float(high)) if is_inexact(dtype) else (low, high)


def narrowed(results: Array, dtype: np.dtype[Any], mode: str) -> Array:
    """Convert results to the dtype that was asked for. Refuse one that would wrap or overflow."""
    xp = array_module(results)
    with np.errstate(all="ignore"):
        converted = results.astype(dtype)
        if is_inexact(dtype):
            is_lost = xp.isinf(converted) & xp.isfinite(results)
        else:
            is_lost = (converted.astype(results.dtype) != results) | (
                (converted < 0) != (results < 0)
            )
    if is_lost.any():
        raise ValueError(
            f"dtype is {dtype}, which cannot hold a {mode} of {results[is_lost][0]}; "
            "leave it out, or choose a wider one"
        )
    return converted


def _numpy_dtype(data: np.dtype[Any], mode: str) -> np.dtype[Any]:
    how = MODES[mode]
    if how.term is Term.ONE or how.locates:
        return _INT64
    if how.term is Term.TRUTH:
        return _BOOL
    if how.is_spread and data.kind == "c":
        return np.finfo(data).dtype
    if how.divides:
        return float_of(data)
    if how.fold.selects or is_inexact(data):
        return data
    return _INT64 if data.kind == "b" else accumulator_dtype(data)


def operand(table: Array, query: Query) -> Array:
    """Integers become floats first if their sum or product is to be one, so that it cannot wrap."""
    if table.dtype.kind not in "iu" or not is_inexact(query.dtype):
        return table
    how = MODES[query.mode]
    may_wrap = how.term is Term.VALUE and not (how.divides or how.fold.selects)
    return table.astype(_FLOAT64) if may_wrap else table


def undefined(dtype: np.dtype[Any], fill_value: Array | None, *, as_nan: bool) -> Any:
    """What stands for no result, as a Python number. A float may be rounded, but nothing wraps."""
    if fill_value is None:
        return math.nan if as_nan and is_inexact(dtype) else 0
    value = fill_value.item()
    if dtype.kind == "c":
        return complex(value)
    if value.imag == 0:
        if is_float(dtype):
            return float(value.real)
        low, high = (0, 1) if dtype.kind == "b" else (np.iinfo(dtype).min, np.iinfo(dtype).max)
        if low <= value.real <= high and value.real == int(value.real):
            return int(value.real)
    raise ValueError(
        f"fill_value is {value}, which the output's dtype, {dtype}, cannot hold; "
        "choose another value, or a dtype that holds this one"
    )
