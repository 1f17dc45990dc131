"""The parts of a group-by that follow the order within a segment: of positions, or of values."""

import numpy as np

from opwright_kernels.primitives.modes import MODES
from opwright_kernels.primitives.numpy.accumulators import accumulator_dtype, compute_dtype
from opwright_kernels.primitives.numpy.tables import Query, blank_table, cell_ids
from opwright_kernels.primitives.protocol import Primitives
from opwright_runtime import Array, array_module


def accumulate(
    using: Primitives, table: Array, ids: Array, num_segments: int, query: Query
) -> Array:
    """Fold each value with those before it in its cell. One that is left out gives `query.empty`.

    The table is not empty, and the ids are below `num_segments`.
    """
    xp, fold = array_module(table), MODES[query.mode].fold
    result = blank_table(table, len(ids), query.empty, query.dtype)
    order, offsets = using.group_by_id(ids, num_segments)
    if not len(order):
        return result
    with np.errstate(all="ignore"):
        totals = table[:, order].astype(accumulator_dtype(table.dtype))
        is_skipped = totals != totals if query.skip_nan else None
        if is_skipped is not None:
            totals = xp.where(
                is_skipped, xp.asarray(fold.identity(totals.dtype), totals.dtype), totals
            )
        # Each round doubles how far back a total reaches.
        ids, reach, longest = ids[order].reshape(-1, 1), 1, int(xp.diff(offsets).max())
        while reach < longest:
            longer = getattr(xp, fold.value)(totals[:, :-reach], totals[:, reach:])
            totals[:, reach:] = xp.where(ids[:-reach] == ids[reach:], longer, totals[:, reach:])
            reach *= 2
        totals = totals.astype(query.dtype, copy=False)
        if is_skipped is not None:
            totals = xp.where(is_skipped, xp.asarray(query.empty, query.dtype), totals)
    result[:, order] = totals
    return result


def order_statistics(using: Primitives, table: Array, ids: Array, ranks: Array) -> Array:
    """The values that would stand at these places of each cell if it were sorted, NaNs last.

    `ranks` is a stack of tables with a slice for each segment, and the data is real and not empty.
    A rank is below the length of its segment, unless that is empty; then the result is arbitrary.
    """
    xp, count = array_module(table), ranks.shape[2]
    values, cells = table.ravel(), cell_ids(ids.reshape(-1, 1), table.shape, count)
    by_value = xp.argsort(values.astype(compute_dtype(values.dtype), copy=False))
    order, offsets = using.group_by_id(cells[by_value], ranks[0].size, by_value)
    if not len(order):
        return xp.zeros(ranks.shape, table.dtype)  # type: ignore[no-any-return]
    places = xp.minimum(offsets[:-1].reshape(ranks.shape[1:]) + ranks, len(order) - 1)
    chosen: Array = values[order[places]]
    return chosen
