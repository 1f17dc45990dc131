"""The form in which a group-by takes its data.

A table has three axes: `(outer, n, inner)`, with the ids along the middle one. Any tensor and axis
come to that without being transposed. A lane is one position of the other two axes, and a cell is
one segment of one lane.
"""

from collections.abc import Callable
from typing import Any, NamedTuple, NoReturn

import numpy as np

from opwright_kernels.primitives.modes import MODES, Term
from opwright_kernels.primitives.numpy import keys
from opwright_runtime import Array, ValueChecks, array_module, require_room


class Query(NamedTuple):
    """What is asked of each cell."""

    mode: str
    dtype: np.dtype[Any]  # of the result, which is computed in the widest of the data's kind
    empty: Any  # the result where there is no value
    skip_nan: bool = False
    ddof: int = 0

    @property
    def is_zero_if_empty(self) -> bool:
        """A float does not count, as it may be a zero with a sign."""
        return type(self.empty) is int and self.empty == 0

    def is_plain(self, dtype: np.dtype[Any]) -> bool:
        """Tell whether `reduce_by_id` and `reduce_segments` answer this, for data of that dtype."""
        how = MODES[self.mode]
        is_fold = how.term is Term.VALUE and not (how.is_spread or how.locates)
        if dtype.kind in "iu":
            return is_fold and self.dtype == dtype and not how.divides
        return is_fold and self.dtype == dtype and not self.skip_nan


def check_ids(checks: ValueChecks, ids: Array, num_segments: int, least: int = -(2**63)) -> None:
    """Raise if an id is too large, or below `least`. On a GPU, the runtime has seen to that."""
    if isinstance(ids, np.ndarray) and ids.size and not checks.within(ids, least, num_segments - 1):
        refuse_ids()


def refuse_ids() -> NoReturn:
    """The runtime then finds the value, and words the error."""
    raise ValueError("an id, an index or an offset is wrong")


def has_nan(values: Array) -> bool:
    with np.errstate(all="ignore"):
        return values.dtype.kind not in "iu" and bool(array_module(values).isnan(values).any())


def as_rows(table: Array) -> Array:
    """A row for each slice, or a single value if there is one lane."""
    outer, n, inner = table.shape
    return table.swapaxes(0, 1).reshape((n,) if outer * inner == 1 else (n, outer * inner))


def as_table(rows: Array, like: Array) -> Array:
    """Undo `as_rows`, for any number of rows."""
    outer, _, inner = like.shape
    table = rows.reshape(len(rows), outer, inner).swapaxes(0, 1)
    return array_module(rows).ascontiguousarray(table)  # type: ignore[no-any-return]


def cell_ids(ids: Array, shape: tuple[int, ...], num_segments: int) -> Array:
    """The cell of each value of a table of that shape, or -1. The ids broadcast to the shape."""
    xp, (outer, _, inner) = array_module(ids), shape
    firsts = (xp.arange(outer, dtype=np.int64) * num_segments).reshape(outer, 1, 1)
    cells: Array = xp.where(ids < 0, -1, (firsts + ids) * inner + xp.arange(inner))
    return cells.ravel()


def count_from_largest(ids: Array) -> int:
    return max(int(ids.max()) + 1, 0) if ids.size else 0


def compacted(ids: Array) -> tuple[Array, int]:
    """Ids that group alike, and how many segments they have, which is no more than their number."""
    if (count := count_from_largest(ids)) <= ids.size:
        return ids, count
    ranks, count = keys.ranks(ids.ravel())
    return array_module(ids).where(ids < 0, -1, ranks.reshape(ids.shape)), count


def with_spare_segment(ids: Array, count: int) -> tuple[Array, int]:
    """Put what is left out, if anything is, in one more segment at the end."""
    if int(ids.min()) >= 0:
        return ids, count
    return array_module(ids).where(ids < 0, count, ids), count + 1


def blank_table(
    table: Array, count: int, value: Any, dtype: np.dtype[Any], copies: int = 1
) -> Array:
    """A table with `count` slices. Zeros cost nothing until they are touched."""
    shape = (copies * table.shape[0], count, table.shape[2])
    require_room("the result", shape, dtype.itemsize)
    blank: Array = array_module(table).zeros(shape, dtype)
    if any(np.asarray(value, dtype).tobytes()):
        blank[...] = value
    return blank


def where_present(
    compute: Callable[[Array, int], Array],
    table: Array,
    ids: Array,
    count: int,
    empty: Any,
    dtype: np.dtype[Any],
    copies: int = 1,
) -> Array:
    """Return `compute(ids, count)`, without asking it for many empty segments, or for nothing.

    It gives `copies` tables of that dtype, one after the other.
    """
    xp = array_module(table)
    with np.errstate(all="ignore"):
        if table.size and copies and 0 < count <= len(ids):
            # CuPy's `where` turns bfloat16 into float32.
            return compute(ids, count).astype(dtype, copy=False)
        result = blank_table(table, count, empty, dtype, copies)
        if table.size and result.size and int(ids.max()) >= 0:
            present, ranks = xp.unique(xp.maximum(ids, -1), return_inverse=True)
            absent = int(present[0] < 0)
            result[:, present[absent:]] = compute(ranks - absent, len(present) - absent)
    return result
