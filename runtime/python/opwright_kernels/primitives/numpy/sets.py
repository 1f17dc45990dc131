"""Combines batches of sets of integers."""

from typing import NamedTuple

from opwright_kernels.primitives.numpy import keys
from opwright_kernels.primitives.numpy.entries import FROM_A, FROM_B
from opwright_kernels.primitives.numpy.grouping import ids_from_offsets, offsets_from_ids
from opwright_runtime import Array, array_module


class Sets(NamedTuple):
    """Set `s` is `members[offsets[s]:offsets[s + 1]]`. Both are int64, and offsets start at 0."""

    members: Array
    offsets: Array


class Keep(NamedTuple):
    """Which members of two sets go into the result."""

    only_a: bool
    only_b: bool
    both: bool


def combine_sets(a: Sets, b: Sets, keep: Keep) -> Sets:
    """Combine two equally long batches, pair by pair.

    Members may come in any order and repeat. In the result they increase within each set.
    """
    xp = array_module(a.members)
    count = len(a.offsets) - 1
    ids = xp.concatenate([ids_from_offsets(a.offsets), ids_from_offsets(b.offsets)])
    members = xp.concatenate([a.members, b.members])
    if not len(members):
        return a
    order, starts = sort_members(ids, members, count)
    # The sort is stable, so a member's copies from `a` come before those from `b`.
    first, last = order[starts[:-1]], order[starts[1:] - 1]
    sources = FROM_A * (first < len(a.members)) + FROM_B * (last >= len(a.members))
    kept = first[xp.asarray([False, *keep])[sources]]
    return Sets(members[kept], offsets_from_ids(ids[kept], count))


def sort_members(ids: Array, members: Array, count: int) -> tuple[Array, Array]:
    """The stable order by set and then by member, and the offsets of the runs of repeats in it."""
    lowest = int(members.min())
    span = int(members.max()) - lowest + 1
    if keys.keys_fit((count, span)):
        codes = members - lowest
    else:
        codes, span = keys.ranks(members)
    ordered, order = keys.sort_keys(ids * span + codes)
    return order, keys.run_offsets(ordered)
