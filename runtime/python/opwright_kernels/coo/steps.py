"""Steps that the kernels of sparse tensors in coordinate (COO) form, and of sets, share."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from opwright_kernels.primitives.numpy import keys
from opwright_kernels.primitives.numpy.entries import Entries
from opwright_kernels.primitives.protocol import Primitives
from opwright_runtime import Array, array_module

# With more than this many cells for each entry, sorting the entries beats a pass over the cells.
_CELLS_PER_ENTRY = 16


class Groups(NamedTuple):
    """Entries by group: `order[offsets[g]:offsets[g + 1]]`. No order means the given one."""

    order: Array | None
    offsets: Array

    def firsts(self) -> Array:
        """The first entry of each group."""
        return self.offsets[:-1] if self.order is None else self.order[self.offsets[:-1]]


def copy(using: Primitives, array: Array) -> Array:
    """A copy in C order."""
    result: Array = array_module(array).empty(array.shape, array.dtype)
    using.copy_into(result, array)
    return result


def marks(using: Primitives, positions: Array, size: int) -> Array:
    """A mask that is true at these positions, which may repeat."""
    xp = array_module(positions)
    mask: Array = xp.zeros(size, bool)
    using.put(mask, positions, xp.ones(len(positions), bool))
    return mask


def keys_on_axes(
    using: Primitives, indices: Array, shape: Sequence[int], axes: Sequence[int]
) -> Array:
    """Keys that compare as the indices do on some axes: positions, if those fit."""
    sizes = [shape[axis] for axis in axes]
    if not keys.keys_fit(sizes):
        return keys.comparable_keys([indices[:, list(axes)]], sizes)[0]
    strides = dict(zip(axes, keys.row_major_strides(sizes), strict=True))
    return using.strided_keys(indices, [strides.get(axis, 0) for axis in range(len(shape))])


def positions_in(using: Primitives, indices: Array, shape: Sequence[int]) -> Array:
    """The row-major position of each index, in a shape whose keys fit."""
    # Beside a size of 0 the others may be too large for strides, but then there is no index.
    strides = [0] * len(shape) if 0 in shape else keys.row_major_strides(shape)
    return using.strided_keys(indices, strides)


def comparable_keys(using: Primitives, *patterns: Array) -> list[Array]:
    """Keys that compare as these indices do, for indices whose shape is not known."""
    shape = keys.enclosing_shape(patterns)
    if keys.keys_fit(shape):
        return [positions_in(using, indices, shape) for indices in patterns]
    return keys.comparable_keys(patterns, shape)


def in_order(using: Primitives, indices: Array, *, strict: bool) -> bool:
    """Whether indices or keys are in row-major order, and if `strict` without repeats."""
    if not indices.size:
        return not strict or len(indices) < 2
    # Disorder nearly always shows early. On a GPU, that look would cost one more wait.
    if using.xp is np and not using.checks.ordered(indices[:64], strict):
        return False
    return using.checks.ordered(indices, strict)


def sort(using: Primitives, tensor: Entries, shape: Sequence[int]) -> tuple[Entries, Array | None]:
    """The entries in row-major order, and where each came from unless none has moved."""
    if in_order(using, tensor.indices, strict=False):
        return tensor, None
    indices, order = using.sort_indices(tensor.indices, shape)
    return Entries(indices, using.take(tensor.values, order)), order


def group(using: Primitives, entry_keys: Array) -> Groups:
    """Group entries by key, with the keys ascending and each group in its given order."""
    if in_order(using, entry_keys, strict=False):
        return Groups(None, keys.run_offsets(entry_keys))
    ordered, order = using.sort_keys(entry_keys)
    return Groups(order, keys.run_offsets(ordered))


def arrange(using: Primitives, values: Array, groups: Groups) -> Array:
    """The values of one group after another."""
    return values if groups.order is None else using.take(values, groups.order)


def sort_distinct(
    using: Primitives, name: str, tensor: Entries, shape: Sequence[int]
) -> tuple[Entries, Array | None]:
    """Like `sort`, but refuse a repeated index in the argument `name`."""
    if in_order(using, tensor.indices, strict=True):
        return tensor, None
    tensor, order = sort(using, tensor, shape)
    if not in_order(using, tensor.indices, strict=True):
        raise repeat_error(name, tensor.indices, order)
    return tensor, order


def reduce_to_dense(
    using: Primitives,
    data: Array,
    ids: Array,
    size: int,
    mode: str = "sum",
    *,
    indices: Array | None = None,
    weights: Array | None = None,
) -> Array:
    """`reduce_by_id`, in scratch space that follows the entries however large `size` is."""
    if size <= _CELLS_PER_ENTRY * len(ids):
        return using.reduce_by_id(data, ids, size, mode, indices=indices, weights=weights)
    xp = array_module(data)
    result: Array = xp.zeros((size, *data.shape[1:]), data.dtype)
    groups = group(using, ids)
    reduced = using.reduce_segments(
        data,
        groups.offsets,
        mode,
        indices=groups.order if indices is None else arrange(using, indices, groups),
        weights=None if weights is None else arrange(using, weights, groups),
    )
    using.put(result, ids[groups.firsts()].astype(np.int64, copy=False), reduced)
    return result


def repeat_error(name: str, ordered: Array, order: Array | None) -> ValueError:
    """The refusal of sorted indices of which some repeat."""
    at = int((ordered[1:] == ordered[:-1]).all(axis=1).argmax())
    first, second = (at, at + 1) if order is None else order[at : at + 2].tolist()
    return ValueError(
        f"{name}[{second}] = {ordered[at].tolist()} repeats {name}[{first}]; give each index once "
        "(SparseReduceSumSparse with empty reduction_axes adds up repeats)"
    )


def int64s(numbers: Sequence[Any], like: Array) -> Array:
    """Small host values, such as a shape, on the device of `like`."""
    array: Array = array_module(like).asarray(numbers, np.int64)
    return array
