"""Combines batches of sets of integers. See the NumPy namesake for the meaning.

Sets whose members lie close together become bitmaps. Others are sorted and merged.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
from numba.cpython.unsafe.numbers import trailing_zeros

from opwright_runtime._core.devices import Array
from opwright_runtime._kernels.numba.jit import jit
from opwright_runtime._kernels.numba.primitives.keys import SORT_WORK, sort_in_place
from opwright_runtime._kernels.numba.threads import for_ranges, for_segments
from opwright_runtime._kernels.numpy.primitives.entries import FROM_A, FROM_B, offsets_from_counts
from opwright_runtime._kernels.numpy.primitives.sets import Keep, Sets

_PADDING = np.iinfo(np.int64).max
# Marking or merging a member takes about as long as reading this many elements.
_MEMBER_WORK = 4


def combine_sets(a: Sets, b: Sets, keep: Keep) -> Sets:
    filled = [members for members in (a.members, b.members) if len(members)]
    if not filled:
        return a
    a, b = (Sets(np.ascontiguousarray(members), offsets) for members, offsets in (a, b))
    lowest = min(int(members.min()) for members in filled)
    words = (max(int(members.max()) for members in filled) - lowest) // 64 + 1
    # Bit `source` says whether to keep a member that comes from there.
    kept = keep.only_a << FROM_A | keep.only_b << FROM_B | keep.both << (FROM_A | FROM_B)
    room = a.offsets + b.offsets
    if words * (len(room) - 1) <= room[-1]:
        return _run(_combine_bitmaps, room, *a, *b, lowest, words, kept)
    return _run(_combine_sorted, room, *_sort_sets(a), *_sort_sets(b), kept)


def _run(kernel: Callable[..., int], room: Array, *arguments: Any) -> Sets:
    """Run a kernel that writes its sets' members one after another, and returns their number."""
    counts = np.empty(len(room) - 1, np.int64)

    def run_part(start: int, stop: int) -> Array:
        members = np.empty(room[stop] - room[start], np.int64)
        return members[: kernel(start, stop, *arguments, members, counts)]

    parts = for_segments(run_part, room, _MEMBER_WORK * int(room[-1]))
    return Sets(np.concatenate(parts), offsets_from_counts(counts))


@jit
def _combine_bitmaps(
    start: int,
    stop: int,
    a_members: Array,
    a_offsets: Array,
    b_members: Array,
    b_offsets: Array,
    lowest: int,
    words: int,
    kept: int,
    members: Array,
    counts: Array,
) -> int:
    in_a, in_b = np.zeros(words, np.int64), np.zeros(words, np.int64)
    only_a, only_b = -(kept >> FROM_A & 1), -(kept >> FROM_B & 1)
    both = -(kept >> (FROM_A | FROM_B) & 1)
    count = 0
    for s in range(start, stop):
        for i in range(a_offsets[s], a_offsets[s + 1]):
            bit = a_members[np.uint64(i)] - lowest
            in_a[np.uint64(bit >> 6)] |= 1 << (bit & 63)
        for i in range(b_offsets[s], b_offsets[s + 1]):
            bit = b_members[np.uint64(i)] - lowest
            in_b[np.uint64(bit >> 6)] |= 1 << (bit & 63)
        first = count
        for word in range(words):
            x, y = in_a[word], in_b[word]
            in_a[word] = in_b[word] = 0
            bits = (x & ~y & only_a) | (~x & y & only_b) | (x & y & both)
            while bits:
                members[np.uint64(count)] = lowest + 64 * word + trailing_zeros(bits)
                bits &= bits - 1
                count += 1
        counts[s] = count - first
    return count


def _sort_sets(sets: Sets) -> tuple[Array, Array, Array]:
    """Sort each set. Return the members, and where each set now starts and stops.

    NumPy sorts the rows of a matrix with vector code, so sets of like lengths are padded to one.
    """
    lengths = np.diff(sets.offsets)
    if (lengths == lengths[0]).all():
        members = sets.members.copy()
        _sort_rows(members.reshape(len(lengths), lengths[0]))
        return members, sets.offsets[:-1], sets.offsets[1:]
    classes = np.frexp(lengths)[1].astype(np.uint8)
    widths = np.zeros(classes.max() + 1, np.int64)
    np.maximum.at(widths, classes, lengths)
    order = classes.argsort(kind="stable")
    bounds, starts = offsets_from_counts(widths[classes[order]]), np.empty_like(lengths)
    starts[order] = bounds[:-1]
    members = np.full(bounds[-1], _PADDING)
    for_segments(_copy_sets, sets.offsets, len(members), *sets, starts, members)
    rest = members
    for width, count in zip(widths.tolist(), np.bincount(classes).tolist(), strict=True):
        _sort_rows(rest[: count * width].reshape(count, width))
        rest = rest[count * width :]
    return members, starts, starts + lengths


def _sort_rows(rows: Array) -> None:
    if len(rows) == 1:
        sort_in_place(rows[0])
    elif rows.shape[1] > 1:
        for_ranges(lambda start, stop: rows[start:stop].sort(), len(rows), SORT_WORK * rows.size)


@jit
def _copy_sets(
    start: int, stop: int, members: Array, offsets: Array, starts: Array, copies: Array
) -> None:
    for s in range(start, stop):
        source, target = offsets[s], starts[s]
        for i in range(offsets[s + 1] - source):
            copies[np.uint64(target + i)] = members[np.uint64(source + i)]


@jit
def _combine_sorted(
    start: int,
    stop: int,
    a_members: Array,
    a_starts: Array,
    a_stops: Array,
    b_members: Array,
    b_starts: Array,
    b_stops: Array,
    kept: int,
    members: Array,
    counts: Array,
) -> int:
    """Writes every member, and moves on only past those that it keeps: there is no branch."""
    count = 0
    for s in range(start, stop):
        i, a_stop, j, b_stop = a_starts[s], a_stops[s], b_starts[s], b_stops[s]
        first, previous, is_first = count, 0, True
        while i < a_stop and j < b_stop:
            x, y = a_members[np.uint64(i)], b_members[np.uint64(j)]
            member, source = min(x, y), FROM_A * (x <= y) + FROM_B * (y <= x)
            members[np.uint64(count)] = member
            count += kept >> source & (is_first | (member != previous))
            i, j, previous, is_first = i + (x <= y), j + (y <= x), member, False
        rest, source = (
            (a_members[i:a_stop], FROM_A) if i < a_stop else (b_members[j:b_stop], FROM_B)
        )
        if kept >> source & 1:
            for member in rest:
                members[np.uint64(count)] = member
                count += is_first | (member != previous)
                previous, is_first = member, False
        counts[s] = count - first
    return count
