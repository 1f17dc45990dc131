"""Operations on batches of sets."""

import itertools
import math
import operator
import struct
from collections import defaultdict
from collections.abc import Callable, Sequence

import numpy as np

from opwright_kernels.coo import steps
from opwright_kernels.coo.steps import int64s
from opwright_kernels.primitives.numpy.entries import Entries, offsets_from_counts
from opwright_kernels.primitives.numpy.sets import Keep, Sets
from opwright_kernels.primitives.protocol import Primitives
from opwright_runtime import Array, array_module

_KEEP = {
    "a-b": Keep(only_a=True, only_b=False, both=False),
    "b-a": Keep(only_a=False, only_b=True, both=False),
    "intersection": Keep(only_a=False, only_b=False, both=True),
    "union": Keep(only_a=True, only_b=True, both=True),
}
_STRINGS_AT_ONCE = 1 << 14


def dense_with_dense(
    using: Primitives, set1: Array, set2: Array, *, set_operation: str, validate_indices: bool
) -> tuple[Array, Array, Array]:
    batch = set1.shape[:-1]
    rows = _all_rows(using, batch) if set1.size or set2.size else _no_entries(set1).indices[:, :-1]
    a, b = _dense_sets(set1, len(rows)), _dense_sets(set2, len(rows))
    return _combine(using, a, b, set_operation, rows, batch)


def dense_with_sparse(
    using: Primitives,
    set1: Array,
    set2_indices: Array,
    set2_values: Array,
    set2_shape: Array,
    *,
    set_operation: str,
    validate_indices: bool,
) -> tuple[Array, Array, Array]:
    batch, sparse = set1.shape[:-1], Entries(set2_indices, set2_values)
    if not set1.size:  # The batch may be far larger than the data.
        return _combine_sparse(using, _no_entries(set1), sparse, set_operation, batch)
    rows = _all_rows(using, batch)
    members, firsts, counts = _sparse_sets(using, sparse, batch)
    b = _place(members, counts, steps.positions_in(using, firsts, batch), len(rows))
    return _combine(using, _dense_sets(set1, len(rows)), b, set_operation, rows, batch)


def sparse_with_sparse(
    using: Primitives,
    set1_indices: Array,
    set1_values: Array,
    set1_shape: Array,
    set2_indices: Array,
    set2_values: Array,
    set2_shape: Array,
    *,
    set_operation: str,
    validate_indices: bool,
) -> tuple[Array, Array, Array]:
    a, b = Entries(set1_indices, set1_values), Entries(set2_indices, set2_values)
    return _combine_sparse(using, a, b, set_operation, set1_shape.tolist()[:-1])


def set_size(
    using: Primitives,
    set_indices: Array,
    set_values: Array,
    set_shape: Array,
    *,
    validate_indices: bool,
) -> Array:
    xp = array_module(set_indices)
    batch = set_shape.tolist()[:-1]
    sizes: Array = xp.zeros(math.prod(batch), np.int32)
    members, rows, counts = _sparse_sets(using, Entries(set_indices, set_values), batch)
    (codes,), _ = _encode(members)
    a = Sets(codes, offsets_from_counts(counts))
    nothing = Sets(codes[:0], xp.zeros_like(a.offsets))
    distinct = using.combine_sets(a, nothing, _KEEP["union"])
    sizes[steps.positions_in(using, rows, batch)] = xp.diff(distinct.offsets)
    return sizes.reshape(batch)


def _all_rows(using: Primitives, batch: Sequence[int]) -> Array:
    return using.unravel(using.xp.arange(math.prod(batch)), batch)


def _no_entries(dense: Array) -> Entries:
    xp = array_module(dense)
    return Entries(xp.empty((0, dense.ndim), np.int64), xp.empty(0, dense.dtype))


def _dense_sets(dense: Array, count: int) -> Sets:
    offsets = array_module(dense).arange(count + 1, dtype=np.int64) * dense.shape[-1]
    return Sets(dense.ravel(), offsets)


def _sparse_sets(
    using: Primitives, tensor: Entries, batch: Sequence[int]
) -> tuple[Array, Array, Array]:
    """The members set by set, and the index and length of each set that has any."""
    groups = steps.group(
        using, steps.keys_on_axes(using, tensor.indices, [*batch, 0], range(len(batch)))
    )
    rows = using.take(tensor.indices, groups.firsts())[:, :-1]
    return (
        steps.arrange(using, tensor.values, groups),
        rows,
        array_module(rows).diff(groups.offsets),
    )


def _place(members: Array, counts: Array, slots: Array, count: int) -> Sets:
    """Put sets at ascending slots of a batch whose other sets are empty."""
    lengths = array_module(counts).zeros(count, np.int64)
    lengths[slots] = counts
    return Sets(members, offsets_from_counts(lengths))


def _combine_sparse(
    using: Primitives, a: Entries, b: Entries, operation: str, batch: Sequence[int]
) -> tuple[Array, Array, Array]:
    a_members, a_rows, a_counts = _sparse_sets(using, a, batch)
    b_members, b_rows, b_counts = _sparse_sets(using, b, batch)
    nothing = array_module(a_rows).zeros((), np.int64)
    both = using.align(Entries(a_rows, a_counts), Entries(b_rows, b_counts), batch, nothing)
    assert both is not None
    a_sets = Sets(a_members, offsets_from_counts(both.a_values))
    b_sets = Sets(b_members, offsets_from_counts(both.b_values))
    return _combine(using, a_sets, b_sets, operation, both.indices, batch)


def _combine(
    using: Primitives, a: Sets, b: Sets, operation: str, rows: Array, batch: Sequence[int]
) -> tuple[Array, Array, Array]:
    """Combine sets of any dtype, which stand at `rows` of the batch, into a sparse tensor."""
    (a_codes, b_codes), decode = _encode(a.members, b.members)
    members, offsets = using.combine_sets(
        Sets(a_codes, a.offsets), Sets(b_codes, b.offsets), _KEEP[operation]
    )
    largest = int(array_module(offsets).diff(offsets).max()) if len(rows) else 0
    return using.ragged_indices(rows, offsets), decode(members), int64s([*batch, largest], rows)


def _encode(*vectors: Array) -> tuple[list[Array], Callable[[Array], Array]]:
    """int64 codes that compare as the members do, and the function that turns them back."""
    dtype = vectors[0].dtype
    if dtype.kind != "O":
        codes = [vector.astype(np.int64, copy=False) for vector in vectors]
        return codes, lambda kept: kept.astype(dtype, copy=False)
    # Hashing numbers the distinct strings many times as fast as sorting them all would.
    numbers: dict[bytes, int] = defaultdict(itertools.count().__next__)
    codes = [_look_up(numbers, each) for each in vectors]
    vocabulary = sorted(numbers)
    ranks = np.empty(len(numbers), np.int64)
    ranks[list(map(numbers.__getitem__, vocabulary))] = np.arange(len(numbers))
    for each in codes:
        ranks.take(each, out=each, mode="clip")  # The default mode would make a copy.
    return codes, np.array(vocabulary, object).take


def _look_up(numbers: dict[bytes, int], strings: Array) -> Array:
    """`itemgetter` and `pack` loop with no call for each item, at twice the speed of `map`."""
    codes = np.empty(len(strings), np.int64)
    for start in range(0, len(strings), _STRINGS_AT_ONCE):
        words = strings[start : start + _STRINGS_AT_ONCE].tolist()
        found = operator.itemgetter(*words)(numbers) if len(words) > 1 else [numbers[words[0]]]
        struct.pack_into(f"{len(words)}q", codes.data, start * codes.itemsize, *found)
    return codes
