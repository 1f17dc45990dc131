"""Goes between ids and offsets. Segment `s` runs from `offsets[s]` up to `offsets[s + 1]`."""

from collections.abc import Callable
from typing import TypeAlias

import numpy as np

from opwright_kernels.primitives.numpy.keys import run_offsets, sort_keys
from opwright_runtime import Array, array_module

Sort: TypeAlias = Callable[[Array], tuple[Array, Array]]


def offsets_from_ids(ids: Array, num_segments: int) -> Array:
    """Return int64 offsets for sorted ids. An id outside `range(num_segments)` is in no segment."""
    xp = array_module(ids)
    offsets: Array = xp.searchsorted(ids, xp.arange(num_segments + 1)).astype(np.int64, copy=False)
    return offsets


def ids_from_offsets(offsets: Array) -> Array:
    """Return the int64 segment of each entry, for offsets that start at 0."""
    xp = array_module(offsets)
    entries = int(offsets[-1])
    ids: Array = xp.cumsum(xp.bincount(offsets, minlength=entries + 1)[:entries]) - 1
    return ids


def count_ids(ids: Array, num_segments: int) -> Array:
    """Return how often each of `range(num_segments)` occurs, for ids in that range."""
    xp = array_module(ids)
    counts: Array = (
        xp.bincount(ids, minlength=num_segments) if len(ids) else xp.zeros(num_segments, np.int64)
    )
    return counts


def group_by_id(ids: Array, num_segments: int, items: Array | None = None) -> tuple[Array, Array]:
    """Sort integer `items`, or else positions, stably by their ids. Return them and their offsets.

    Ids are below `num_segments`. An item whose id is negative is left out.
    """
    sorted_ids, order = sort_keys(ids)
    offsets = offsets_from_ids(sorted_ids, num_segments)
    dropped = int(offsets[0])
    return order[dropped:] if items is None else items[order[dropped:]], offsets - dropped


def group_by_distinct_id(ids: Array, bound: int, items: Array) -> tuple[Array, Array, Array]:
    """Like `group_by_id`, with a segment only for each id that occurs. Return those ids too.

    Ids lie in `range(bound)`, which may be vast.
    """
    return group_sorted(ids, items, *sort_keys(ids))


def group_sorted(
    ids: Array, items: Array, sorted_ids: Array, order: Array
) -> tuple[Array, Array, Array]:
    """Finish `group_by_distinct_id`, given what `sort_keys` makes of the ids."""
    offsets = run_offsets(sorted_ids)
    return items[order], offsets, sorted_ids[offsets[:-1]].astype(ids.dtype)
