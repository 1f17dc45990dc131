"""Runs value rules on arrays.

The three predicates serve any array module. A backend may bring faster ones of its own; the
search for the first bad value, which runs only after a failure, is always the one here.
"""

import functools
from collections.abc import Callable
from typing import Any, Protocol

import numpy as np

from opwright_runtime._core.arrays import position
from opwright_runtime._core.devices import Array, array_module, to_host
from opwright_runtime._core.errors import InvalidArgumentError
from opwright_runtime._language.rules import ValueCheck

LOWEST, HIGHEST = -(2**63), 2**63 - 1


class Predicates(Protocol):
    """Each takes a non-empty array of signed integers."""

    def within(self, values: Array, low: int, high: int) -> bool: ...
    def rows_within(self, rows: Array, sizes: tuple[int, ...]) -> bool: ...
    def ordered(self, values: Array, strict: bool) -> bool: ...


def within(values: Array, low: int, high: int) -> bool:
    return bool(
        (low == LOWEST or int(values.min()) >= low)
        and (high == HIGHEST or int(values.max()) <= high)
    )


def rows_within(rows: Array, sizes: tuple[int, ...]) -> bool:
    return all(within(rows[:, column], 0, size - 1) for column, size in enumerate(sizes))


def ordered(values: Array, strict: bool) -> bool:
    return bool(_in_order(values, strict).all())


def _in_order(values: Array, strict: bool) -> Array:
    """For each entry or row but the first, whether it rightly follows the one before."""
    if values.ndim < 2:
        values = values.reshape(-1)
        return values[1:] > values[:-1] if strict else values[1:] >= values[:-1]
    rows = values.reshape(len(values), -1) if values.size else values
    follows: Array = array_module(rows).full(max(len(rows) - 1, 0), not strict)
    for column in rows.T[::-1]:
        follows = (column[1:] > column[:-1]) | ((column[1:] == column[:-1]) & follows)
    return follows


def _limits(check: ValueCheck) -> tuple[Any, Any]:
    """The lowest value allowed and the first that is too high; None where there is no limit."""
    bound = check.bound
    if check.rule == "axis":
        return -bound, bound
    return {"index": 0, "nonnegative": 0, "at_least": bound}.get(check.rule), (
        bound if check.rule in ("index", "below") else None
    )


def closed_range(check: ValueCheck) -> tuple[int, int] | None:
    """The lowest and the highest value allowed, if the rule sets limits that int64 can hold."""
    low, stop = _limits(check)
    if (low, stop) == (None, None):
        return None
    ends = LOWEST if low is None else low, HIGHEST if stop is None else stop - 1
    return ends if all(type(end) is int and LOWEST <= end <= HIGHEST for end in ends) else None


def prepare(
    check: ValueCheck,
    shape: tuple[int, ...],
    dtype: np.dtype[Any],
    predicates: Predicates,
    is_sorted: bool,
) -> Callable[[Array], bool] | None:
    """Make a quick test for arrays of this shape and dtype, if there is one."""
    if dtype.kind != "i" or 0 in shape:
        return None
    if check.rule in ("sorted", "increasing") and len(shape) in (1, 2):
        strict, is_ordered = check.rule == "increasing", predicates.ordered
        return lambda values: is_ordered(values, strict)
    if check.rule == "offsets" and len(shape) == 1:
        return lambda x: x[0] == 0 and int(x[-1]) == check.bound and predicates.ordered(x, False)
    if isinstance(check.bound, tuple):
        fits = shape[1:] == (len(check.bound),) and all(0 < n <= HIGHEST for n in check.bound)
        return functools.partial(_rows_test, predicates, check.bound) if fits else None
    if (ends := closed_range(check)) is None:
        return None
    low, high = ends
    if is_sorted and len(shape) == 1:
        return lambda values: low <= values.item(0) and values.item(-1) <= high
    is_within = predicates.within
    return lambda values: is_within(values, low, high)


def _rows_test(predicates: Predicates, sizes: tuple[int, ...], rows: Array) -> bool:
    return predicates.rows_within(rows, sizes)


def enforce(check: ValueCheck, values: Array) -> None:
    """Raise an error that names the first bad value, if there is one."""
    label = check.argument if check.item is None else f"{check.argument}[{check.item}]"
    if check.rule in ("sorted", "increasing"):
        problem = _disorder(label, values, strict=check.rule == "increasing")
    elif check.rule == "offsets":
        problem = _bad_offsets(label, values, check.bound)
    elif check.rule == "permutation":
        problem = _bad_permutation(label, values)
    else:
        problem = _out_of_range(label, values, *_limits(check))
    if problem:
        raise InvalidArgumentError(problem + check.reason)


def _first_false(good: Array) -> int | None:
    return None if good.all() else int(good.argmin())


def _lacks_columns(values: Array, stop: Any) -> bool:
    return isinstance(stop, tuple) and values.shape[-1:] != (len(stop),)


def _in_range(values: Array, low: Any, stop: Any) -> Array:
    good: Array = array_module(values).ones(values.shape, bool) if low is None else values >= low
    if isinstance(stop, tuple):
        for column, size in enumerate(stop):
            good[..., column] &= values[..., column] < size
    elif stop is not None:
        good &= values < stop
    return good


def _out_of_range(label: str, values: Array, low: Any, stop: Any) -> str | None:
    if _lacks_columns(values, stop):
        return f"{label} has shape {values.shape}, but needs {len(stop)} columns"
    if (at := _first_false(_in_range(values, low, stop))) is None:
        return None
    stop = stop[at % len(stop)] if isinstance(stop, tuple) else stop
    wanted = [f"at least {low}"] * (low is not None) + [f"below {stop}"] * (stop is not None)
    where = position(label, values.shape, at)
    return f"{where} is {to_host(values.reshape(-1)[at])[()]}, but must be {' and '.join(wanted)}"


def _disorder(label: str, values: Array, strict: bool) -> str | None:
    if (at := _first_false(_in_order(values, strict))) is None:
        return None
    before, after = values[at].tolist(), values[at + 1].tolist()
    order = "sorted" if values.ndim == 1 else "sorted in row-major order"
    return (
        f"{label}[{at + 1}] is {after}, after {before}, "
        f"but {label} must be {order}{' with no repeats' if strict else ''}"
    )


def _bad_offsets(label: str, values: Array, total: int) -> str | None:
    if values.ndim != 1 or not values.size or values[0] != 0:
        found = f"[0] is {values[0]}" if values.ndim == 1 and values.size else f" is {values}"
        return f"{label}{found}, but {label} must be a vector that starts at 0"
    if (problem := _disorder(label, values, strict=False)) or (end := int(values[-1])) == total:
        return problem
    advice = f" (if they list only the starts, append {total})" if end < total else ""
    return f"{label}[{len(values) - 1}] is {end}, but {label} must end at {total}{advice}"


def _bad_permutation(label: str, values: Array) -> str | None:
    length = values.shape[-1] if values.ndim else 1
    if (problem := _out_of_range(label, values, 0, length)) or not values.size:
        return problem
    xp = array_module(values)
    rows = values.reshape(-1, length).astype(np.int64)
    keys = (rows + xp.arange(len(rows))[:, None] * length).reshape(-1)
    if (at := _first_false(xp.bincount(keys)[keys] == 1)) is None:
        return None
    where = position(label, values.shape, at)
    return f"{where} is {values.reshape(-1)[at]}, which comes again, but must be a permutation"
