"""What a backend may bring to check values faster. The messages are always the runtime's."""

from collections.abc import Sequence
from dataclasses import dataclass

from opwright_runtime._core import value_checks
from opwright_runtime._core.devices import Array
from opwright_runtime._language.value_rules import HIGHEST, LOWEST, ValueCheck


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
        return value_checks.rows_within(rows, sizes)

    def ordered(self, values: Array, strict: bool) -> bool:
        """Tell whether a vector's values, or a matrix's rows, never descend, or strictly ascend."""
        return value_checks.ordered(values, strict)

    def hold(self, limits: Sequence[Limits]) -> bool:
        """Tell whether all of a call's arrays on a GPU keep their limits, with a single wait."""
        return False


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
