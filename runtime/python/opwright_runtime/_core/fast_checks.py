"""Quick tests of values, which a backend may make quicker. `value_checks` words the errors."""

import functools
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from opwright_runtime._core import value_checks
from opwright_runtime._core.devices import Array
from opwright_runtime._language.value_rules import HIGHEST, LOWEST, Interval, ValueCheck


@dataclass
class Limits:
    """All that the rules ask of one non-empty array of signed integers, taken as rows."""

    values: Array
    highs: list[int]  # the highest value allowed in each column
    low: int = LOWEST
    least_step: int = -1  # 0 if the rows must be sorted, and 1 if none may repeat either
    is_offsets: bool = False  # whether it must start at `low` and end at `highs[0]`


class ValueChecks:
    """Tests of non-empty arrays of signed integers. A backend overrides those it does faster.

    When one says no, the runtime looks for the bad value itself, so a doubt only costs time.
    """

    def within(self, values: Array, low: int, high: int) -> bool:
        """Tell whether `low <= value <= high` for every value."""
        return value_checks.within(values, low, high)

    def rows_within(self, rows: Array, sizes: tuple[int, ...]) -> bool:
        """Tell whether `0 <= rows[i, j] < sizes[j]` throughout a matrix."""
        return all(self.within(rows[:, i], 0, size - 1) for i, size in enumerate(sizes))

    def ordered(self, values: Array, strict: bool) -> bool:
        """Tell whether a vector's values, or a matrix's rows, never descend, or strictly ascend."""
        return value_checks.ordered(values, strict)

    def hold(self, limits: Sequence[Limits]) -> bool:
        """Tell whether all of a call's arrays on a GPU keep their limits, with a single wait."""
        return False


def quick_test(
    check: ValueCheck,
    shape: tuple[int, ...],
    dtype: np.dtype[Any],
    predicates: ValueChecks,
    is_sorted: bool,
) -> Callable[[Array], bool] | None:
    """Make a quick test for arrays of this shape and dtype, if there is one."""
    meaning, interval = check.meaning, check.interval
    if 0 in shape or meaning.distinct:
        return None
    if meaning.least_step is not None:
        strict, is_ordered = bool(meaning.least_step), predicates.ordered
        if dtype.kind != "i" or len(shape) not in ((1,) if meaning.spans else (1, 2)):
            return None
        if meaning.spans:
            ends = interval.at_least, interval.at_most
            return lambda x: (x.item(0), x.item(-1)) == ends and is_ordered(x, strict)
        return lambda values: is_ordered(values, strict)
    if isinstance(sizes := interval.below, tuple):
        fits = shape[1:] == (len(sizes),) and all(0 < n <= HIGHEST for n in sizes)
        fits &= dtype.kind == "i"
        return (lambda rows: predicates.rows_within(rows, sizes)) if fits else None
    if dtype.kind != "i" or (closed := check.closed_range()) is None:
        return functools.partial(_extremes_test, interval)
    low, high = closed
    if is_sorted and len(shape) == 1:
        return lambda values: low <= values.item(0) and values.item(-1) <= high
    is_within = predicates.within
    return lambda values: is_within(values, low, high)


def _extremes_test(interval: Interval, values: Array) -> bool:
    """A NaN among the values is both extremes, and breaks every limit."""
    return bool(value_checks.in_range(np.array([values.min(), values.max()]), interval).all())


def hold_on_device(checks: Sequence[tuple[ValueCheck, Array]], tests: ValueChecks) -> bool:
    """Tell whether all the rules are known to hold. If not, `enforce` has the last word."""
    by_array: dict[int, Limits] = {}
    for check, values in checks:
        reads_rows = check.meaning.least_step is not None or isinstance(check.interval.below, tuple)
        if not (values.size or reads_rows):
            continue
        if values.dtype.kind != "i" or not values.size or (reads_rows and values.ndim > 2):
            return False
        columns = values.shape[1] if reads_rows and values.ndim == 2 else 1
        limits = by_array.setdefault(id(values), Limits(values, [HIGHEST] * columns))
        if not (columns == len(limits.highs) and _tighten(limits, check)):
            return False
    return not by_array or tests.hold(list(by_array.values()))


def _tighten(limits: Limits, check: ValueCheck) -> bool:
    """Take on one more rule, if limits can express it."""
    meaning, interval = check.meaning, check.interval
    if meaning.least_step is not None:
        limits.least_step = max(limits.least_step, meaning.least_step)
        if not meaning.spans:
            return True
    if limits.is_offsets or meaning.distinct:
        return False
    if meaning.spans:
        is_free = (limits.low, *limits.highs) == (LOWEST, HIGHEST)
        limits.is_offsets = is_free and limits.values.ndim == 1
        limits.low, limits.highs = interval.at_least, [interval.at_most]
        return limits.is_offsets and interval.at_most in range(HIGHEST)
    if isinstance(interval.below, tuple):
        low, highs = interval.at_least, [min(size - 1, HIGHEST) for size in interval.below]
        if limits.values.shape[1:] != (len(highs),) or min(highs) < 0:
            return False
    elif ends := check.closed_range():
        low, highs = ends[0], [ends[1]] * len(limits.highs)
    else:
        return False
    limits.low, limits.highs = max(limits.low, low), list(map(min, limits.highs, highs))
    return True
