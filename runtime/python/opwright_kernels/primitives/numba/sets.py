"""Combines batches of sets of integers. See the NumPy namesake for the meaning.

Sets whose members lie close together become bitmaps. Others are sorted and merged.
"""

import numpy as np
from numba.cpython.unsafe.numbers import trailing_zeros

from opwright_kernels.primitives.numba.jit import jit
from opwright_kernels.primitives.numba.radix import sort_segments
from opwright_kernels.primitives.numba.threads import balanced_cuts, for_parts, for_ranges
from opwright_kernels.primitives.numpy.entries import FROM_A, FROM_B, offsets_from_counts
from opwright_kernels.primitives.numpy.sets import Keep, Sets
from opwright_runtime import Array

# Sets are combined in blocks of about this many members, which bounds the scratch space.
_BLOCK_MEMBERS = 1 << 16


def combine_sets(a: Sets, b: Sets, keep: Keep) -> Sets:
    filled = [members for members in (a.members, b.members) if len(members)]
    if not filled:
        return a
    a, b = (Sets(np.ascontiguousarray(members), offsets) for members, offsets in (a, b))
    lowest, highest = _extremes(filled)
    words = (highest - lowest) // 64 + 1
    # Bit `source` says whether to keep a member that comes from there.
    kept = keep.only_a << FROM_A | keep.only_b << FROM_B | keep.both << (FROM_A | FROM_B)
    room = a.offsets + b.offsets
    counts = np.empty(len(room) - 1, np.int64)
    use_bitmaps = words * len(counts) <= room[-1]

    def combine_block(start: int, stop: int) -> Array:
        x, y = (_block(sets, start, stop, sort=not use_bitmaps) for sets in (a, b))
        # One more, since a member is written before it is known whether to keep it.
        members = np.empty(len(x.members) + keep.only_b * len(y.members) + 1, np.int64)
        arguments = *x, *y, kept, members, counts[start:stop]
        if use_bitmaps:
            count = _combine_bitmaps(*arguments, lowest, np.zeros((2, words), np.int64))
        else:
            count = _combine_sorted(*arguments)
        members.resize(count, refcheck=False)
        return members

    blocks = for_parts(combine_block, balanced_cuts(room, max(int(room[-1]) // _BLOCK_MEMBERS, 1)))
    return Sets(np.concatenate(blocks), offsets_from_counts(counts))


def _extremes(vectors: list[Array]) -> tuple[int, int]:
    def ends(start: int, stop: int) -> list[int]:
        return [int(end) for each in vectors[start:stop] for end in (each.min(), each.max())]

    parts = for_ranges(ends, len(vectors), sum(map(len, vectors)))
    return min(map(min, parts)), max(map(max, parts))


def _block(sets: Sets, start: int, stop: int, sort: bool) -> Sets:
    offsets = sets.offsets[start : stop + 1]
    members, offsets = sets.members[offsets[0] : offsets[-1]], offsets - offsets[0]
    if sort:
        members = members.copy()
        sort_segments(members, offsets)
    return Sets(members, offsets)


@jit
def _combine_bitmaps(
    a_members: Array,
    a_offsets: Array,
    b_members: Array,
    b_offsets: Array,
    kept: int,
    members: Array,
    counts: Array,
    lowest: int,
    bitmaps: Array,
) -> int:
    in_a, in_b = bitmaps[0], bitmaps[1]
    only_a, only_b = -(kept >> FROM_A & 1), -(kept >> FROM_B & 1)
    both = -(kept >> (FROM_A | FROM_B) & 1)
    count = 0
    for s in range(len(counts)):
        for i in range(a_offsets[s], a_offsets[s + 1]):
            bit = a_members[np.uint64(i)] - lowest
            in_a[np.uint64(bit >> 6)] |= 1 << (bit & 63)
        for i in range(b_offsets[s], b_offsets[s + 1]):
            bit = b_members[np.uint64(i)] - lowest
            in_b[np.uint64(bit >> 6)] |= 1 << (bit & 63)
        first = count
        for word in range(len(in_a)):
            x, y = in_a[word], in_b[word]
            in_a[word] = in_b[word] = 0
            bits = (x & ~y & only_a) | (~x & y & only_b) | (x & y & both)
            while bits:
                members[np.uint64(count)] = lowest + 64 * word + trailing_zeros(bits)
                bits &= bits - 1
                count += 1
        counts[s] = count - first
    return count


@jit
def _combine_sorted(
    a_members: Array,
    a_offsets: Array,
    b_members: Array,
    b_offsets: Array,
    kept: int,
    members: Array,
    counts: Array,
) -> int:
    """Writes every member, and moves on only past those that it keeps: there is no branch."""
    count = 0
    for s in range(len(counts)):
        i, a_stop, j, b_stop = a_offsets[s], a_offsets[s + 1], b_offsets[s], b_offsets[s + 1]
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
