"""The tests of integers that value rules are made of, which a backend may do faster."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias

Array: TypeAlias = Any  # NumPy's or CuPy's. Neither is imported here.

LOWEST, HIGHEST = -(2**63), 2**63 - 1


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
        return (low == LOWEST or int(values.min()) >= low) and (
            high == HIGHEST or int(values.max()) <= high
        )

    def rows_within(self, rows: Array, sizes: tuple[int, ...]) -> bool:
        """Tell whether `0 <= rows[i, j] < sizes[j]` throughout a matrix."""
        return all(self.within(rows[:, i], 0, size - 1) for i, size in enumerate(sizes))

    def ordered(self, values: Array, strict: bool) -> bool:
        """Tell whether a vector's values, or a matrix's rows, never descend, or strictly ascend."""
        return bool(in_order(values, strict).all())

    def hold(self, limits: Sequence[Limits]) -> bool:
        """Tell whether all of a call's arrays on a GPU keep their limits, with a single wait."""
        return False


def in_order(values: Array, strict: bool) -> Array:
    """For each entry or row but the first, whether it rightly follows the one before."""
    if values.ndim < 2:
        values = values.reshape(-1)
        return values[1:] > values[:-1] if strict else values[1:] >= values[:-1]
    rows = values.reshape(len(values), math.prod(values.shape[1:]))
    if not rows.shape[1]:
        return in_order(rows.sum(axis=1), strict)  # Rows with no values are all equal.
    follows = in_order(rows[:, -1], strict)
    for column in rows.T[-2::-1]:
        follows = (column[1:] > column[:-1]) | ((column[1:] == column[:-1]) & follows)
    return follows
