"""Runs value rules on arrays.

All of it serves any array module. A backend may bring faster tests of its own, but the search for
the first bad value, which runs only after a failure, is always the one here.
"""

import math
import operator

import numpy as np

from opwright_runtime._core.arrays import position
from opwright_runtime._core.devices import Array, array_module, to_host
from opwright_runtime._core.errors import AxisError, InvalidArgumentError
from opwright_runtime._language.functions import MAX_RANK
from opwright_runtime._language.value_rules import HIGHEST, LOWEST, Interval, ValueCheck

_TESTS = Interval(operator.ge, operator.gt, operator.le, operator.lt)


def within(values: Array, low: int, high: int) -> bool:
    return bool(
        (low == LOWEST or int(values.min()) >= low)
        and (high == HIGHEST or int(values.max()) <= high)
    )


def ordered(values: Array, strict: bool) -> bool:
    return bool(_in_order(values, strict).all())


def _in_order(values: Array, strict: bool) -> Array:
    """For each entry or row but the first, whether it rightly follows the one before."""
    if values.ndim < 2:
        values = values.reshape(-1)
        return values[1:] > values[:-1] if strict else values[1:] >= values[:-1]
    rows = values.reshape(len(values), math.prod(values.shape[1:]))
    follows: Array = array_module(rows).full(max(len(rows) - 1, 0), not strict)
    for column in rows.T[::-1]:
        follows = (column[1:] > column[:-1]) | ((column[1:] == column[:-1]) & follows)
    return follows


def enforce(check: ValueCheck, values: Array) -> None:
    """Raise an error that names the first bad value, if there is one."""
    label = check.argument if check.item is None else f"{check.argument}[{check.item}]"
    meaning, interval = check.meaning, check.interval
    if meaning.spans:
        problem = _bad_span(label, values, interval)
    elif meaning.least_step is not None:
        problem = _disorder(label, values, strict=bool(meaning.least_step))
    elif meaning.distinct:
        problem = _repeat(label, values, interval, meaning.of_axes)
    else:
        problem = _out_of_range(label, values, interval)
    if problem:
        raise (AxisError if meaning.of_axes else InvalidArgumentError)(problem + check.reason)


def _first_false(good: Array) -> int | None:
    return None if good.all() else int(good.argmin())


def in_range(values: Array, interval: Interval) -> Array:
    good: Array = array_module(values).ones(values.shape, bool)
    for test, end in zip(_TESTS, interval, strict=True):
        if isinstance(end, tuple):
            for column, size in enumerate(end):
                good[..., column] &= test(values[..., column], size)
        elif end is not None:
            # A limit beyond a narrow float's range is rightly an infinity.
            with np.errstate(over="ignore", invalid="ignore"):
                good &= test(values, end)
    return good


def _out_of_range(label: str, values: Array, interval: Interval) -> str | None:
    if isinstance(sizes := interval.below, tuple) and values.shape[-1:] != (len(sizes),):
        return f"{label} has shape {values.shape}, but needs {len(sizes)} columns"
    if (at := _first_false(in_range(values, interval))) is None:
        return None
    wanted = [
        f"{words.replace('_', ' ')} {end[at % len(end)] if isinstance(end, tuple) else end}"
        for words, end in interval._asdict().items()
        if end is not None
    ]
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


def _bad_span(label: str, values: Array, interval: Interval) -> str | None:
    start, total = interval.at_least, interval.at_most
    if values.ndim != 1 or not values.size or values[0] != start:
        found = f"[0] is {values[0]}" if values.ndim == 1 and values.size else f" is {values}"
        return f"{label}{found}, but {label} must be a vector that starts at {start}"
    if (problem := _disorder(label, values, strict=False)) or (end := int(values[-1])) == total:
        return problem
    advice = f" (if they list only the starts, append {total})" if end < total else ""
    return f"{label}[{len(values) - 1}] is {end}, but {label} must end at {total}{advice}"


def _repeat(label: str, values: Array, interval: Interval, of_axes: bool) -> str | None:
    length = values.shape[-1] if values.ndim else 1
    count = length if interval.below is None else interval.below
    if (problem := _out_of_range(label, values, interval._replace(below=count))) or not values.size:
        return problem
    exact = values.astype(np.int64) if count <= HIGHEST else to_host(values).astype(object)
    xp, rows = array_module(exact), exact.reshape(-1, length) % count
    if count > max(length, MAX_RANK):  # The tally must not grow with a caller's bound.
        seen, places = xp.unique(rows, return_inverse=True)
        rows, count = places.reshape(rows.shape), len(seen)
    keys = (rows + xp.arange(len(rows))[:, None] * count).reshape(-1)
    if (at := _first_false(xp.bincount(keys)[keys] == 1)) is None:
        return None
    where = position(label, values.shape, at)
    wanted = "no axis may come twice" if of_axes else "must be a permutation"
    return f"{where} is {values.reshape(-1)[at]}, which comes again, but {wanted}"
