"""Kernels that move the entries of sparse tensors in coordinate form."""

import itertools
import math
from collections.abc import Sequence

import numpy as np

from opwright_kernels.coo import steps
from opwright_kernels.coo.steps import int64s
from opwright_kernels.primitives.numpy import keys
from opwright_kernels.primitives.numpy.entries import Entries
from opwright_kernels.primitives.protocol import Primitives
from opwright_runtime import Array, array_module, require_room

# What filling an empty row costs beside its index, scratch space included.
_BYTES_PER_ROW = 40


def reorder(
    using: Primitives, input_indices: Array, input_values: Array, input_shape: Array
) -> tuple[Array, Array]:
    tensor, order = steps.sort(using, Entries(input_indices, input_values), input_shape.tolist())
    return (
        (steps.copy(using, tensor.indices), steps.copy(using, tensor.values))
        if order is None
        else tensor
    )


def reshape(
    using: Primitives, input_indices: Array, input_shape: Array, new_shape: Array
) -> tuple[Array, Array]:
    old = input_shape.tolist()
    new = _resolve_shape(new_shape.tolist(), old)
    if not len(input_indices):
        indices = input_indices.reshape(0, len(new))
    elif keys.keys_fit(old):
        indices = using.unravel(steps.positions_in(using, input_indices, old), new)
    else:
        indices = _reshape_exactly(input_indices, old, new)
    return indices, int64s(new, indices)


def _resolve_shape(new: list[int], old: list[int]) -> list[int]:
    cells, known = math.prod(old), math.prod(size for size in new if size != -1)
    if new.count(-1) > 1:
        raise ValueError(f"new_shape = {new} may have only one -1")
    if -1 in new and known == 0:
        raise ValueError(f"new_shape = {new} has a 0, so its -1 could be any size")
    resolved = [cells // known if size == -1 else size for size in new]
    if math.prod(resolved) != cells:
        raise ValueError(f"new_shape = {new} cannot hold the {cells} cells of input_shape = {old}")
    return _checked_sizes(resolved)


def _checked_sizes(shape: list[int]) -> list[int]:
    if any(size >= keys.KEY_LIMIT for size in shape):
        raise ValueError(f"output_shape would be {shape}, which does not fit in int64")
    return shape


def _reshape_exactly(indices: Array, old: Sequence[int], new: Sequence[int]) -> Array:
    """Reshape through positions that are Python integers, which have no limit."""
    if array_module(indices) is not np:
        raise ValueError(f"input_shape = {old} has 2**63 cells or more, which only the CPU handles")
    strides = np.array(keys.row_major_strides(old), object)
    positions = indices.astype(object) @ strides
    result = np.empty((len(indices), len(new)), np.int64)
    for axis in reversed(range(len(new))):
        positions, result[:, axis] = positions // new[axis], positions % new[axis]
    return result


def concat(
    using: Primitives,
    indices: Sequence[Array],
    values: Sequence[Array],
    shapes: Sequence[Array],
    *,
    concat_dim: int,
) -> tuple[Array, Array, Array]:
    xp, sizes = array_module(*indices), [shape.tolist() for shape in shapes]
    lengths = [shape.pop(concat_dim) for shape in sizes]
    for item, others in enumerate(sizes):
        if others != sizes[0]:
            raise ValueError(
                f"shapes[{item}] = {shapes[item].tolist()} may differ from shapes[0] = "
                f"{shapes[0].tolist()} only along concat_dim = {concat_dim}"
            )
    shape = shapes[0].tolist()
    shape[concat_dim] = sum(lengths)
    _checked_sizes(shape)
    joined = xp.concatenate(indices)
    rest = joined[:, concat_dim]
    for part, start in zip(indices, itertools.accumulate(lengths, initial=0), strict=False):
        if start:
            rest[: len(part)] += start
        rest = rest[len(part) :]
    tensor, _ = steps.sort(using, Entries(joined, xp.concatenate(values)), shape)
    return *tensor, int64s(shape, joined)


def split(
    using: Primitives,
    split_dim: Array,
    indices: Array,
    values: Array,
    shape: Array,
    *,
    num_split: int,
) -> tuple[list[Array], list[Array], list[Array]]:
    xp, axis = array_module(indices), int(split_dim)
    length, longer = divmod(int(shape[axis]), num_split)
    along = indices[:, axis]
    parts = (along - longer) // length
    if longer:  # Each estimate is too low outside its own range of parts.
        parts = xp.maximum(parts, along // (length + 1))
    order, offsets = using.group_by_id(parts, num_split)
    order = order.astype(np.int64, copy=False)
    shapes = xp.tile(int64s(shape.tolist(), indices), (num_split, 1))
    shapes[:, axis] = length + (xp.arange(num_split) < longer)
    index_parts, value_parts = [], []
    for part, (start, stop) in enumerate(itertools.pairwise(offsets.tolist())):
        index_parts.append(using.take(indices, order[start:stop]))
        index_parts[-1][:, axis] -= part * length + min(part, longer)
        value_parts.append(using.take(values, order[start:stop]))
    return index_parts, value_parts, list(shapes)


def slice_(
    using: Primitives, indices: Array, values: Array, shape: Array, start: Array, size: Array
) -> tuple[Array, Array, Array]:
    xp = array_module(indices)
    inside, clipped = xp.ones(len(indices), bool), []
    for column, whole, first, wanted in zip(
        indices.T, shape.tolist(), start.tolist(), size.tolist(), strict=True
    ):
        clipped.append(max(0, min(wanted, whole - first)))
        if first:
            inside &= column >= first
        if first + wanted < whole:
            inside &= column < first + wanted
    kept = xp.flatnonzero(inside)
    moved = using.take(indices, kept)
    for column, first in zip(moved.T, start.tolist(), strict=True):
        column -= first  # Faster than broadcasting over short rows.
    return moved, using.take(values, kept), int64s(clipped, indices)


def slice_grad(
    using: Primitives,
    backprop_val_grad: Array,
    input_indices: Array,
    input_start: Array,
    output_indices: Array,
) -> Array:
    xp = array_module(backprop_val_grad)
    sources = using.locate(input_indices, output_indices, input_start)
    if len(sources) and sources.min() < 0:
        entry = int((sources < 0).argmax())
        raise ValueError(
            f"output_indices[{entry}] = {output_indices[entry].tolist()} comes from no entry of "
            "input_indices; give the indices and the start of one call of SparseSlice"
        )
    result: Array = xp.zeros(len(input_indices), backprop_val_grad.dtype)
    using.put(result, sources, backprop_val_grad)
    return result


def fill_empty_rows(
    using: Primitives, indices: Array, values: Array, dense_shape: Array, default_value: Array
) -> tuple[Array, Array, Array, Array]:
    xp, shape = array_module(indices), dense_shape.tolist()
    if shape[0] and 0 in shape:
        raise ValueError(f"dense_shape = {shape} leaves its rows no room for an entry")
    require_room("the outputs", (shape[0],), indices.itemsize * len(shape) + _BYTES_PER_ROW)
    tensor, order = steps.sort(using, Entries(indices, values), shape)
    rows = steps.keys_on_axes(using, tensor.indices, shape, [0])
    offsets = using.offsets_from_ids(rows, shape[0])
    is_empty = offsets[1:] == offsets[:-1]
    empty_rows = xp.flatnonzero(is_empty)
    # Every entry moves down by the number of empty rows before its own.
    old_places = using.take(xp.cumsum(is_empty, dtype=np.int64), rows)
    old_places += xp.arange(len(rows))
    new_places = offsets[empty_rows] + xp.arange(len(empty_rows))

    count = len(rows) + len(empty_rows)
    filled = Entries(xp.zeros((count, len(shape)), np.int64), xp.empty(count, values.dtype))
    using.put(filled.indices, old_places, tensor.indices)
    using.put(filled.values, old_places, tensor.values)
    filled.indices[new_places, 0] = empty_rows
    filled.values[new_places] = default_value
    if order is None:
        return *filled, is_empty, old_places
    reverse_index_map = xp.empty_like(old_places)
    using.put(reverse_index_map, order, old_places)
    return *filled, is_empty, reverse_index_map


def fill_empty_rows_grad(
    using: Primitives, reverse_index_map: Array, grad_values: Array
) -> tuple[Array, Array]:
    xp = array_module(grad_values)
    added = using.take(
        grad_values, xp.flatnonzero(~steps.marks(using, reverse_index_map, len(grad_values)))
    )
    total = using.reduce_segments(added, int64s([0, len(added)], added))
    return using.take(grad_values, reverse_index_map), total.reshape(())


def to_dense(
    using: Primitives,
    sparse_indices: Array,
    output_shape: Array,
    sparse_values: Array,
    default_value: Array,
    *,
    validate_indices: bool,
) -> Array:
    xp, shape = array_module(sparse_indices), output_shape.tolist()
    cells: Array = xp.empty(math.prod(shape), default_value.dtype)
    using.copy_into(cells, default_value)
    indices = sparse_indices if sparse_indices.ndim == 2 else sparse_indices.reshape(-1, 1)
    positions = steps.positions_in(using, indices, shape)
    if not sparse_values.ndim:
        cells[positions] = sparse_values
    elif validate_indices:
        using.put(cells, positions, sparse_values)
    else:
        using.put_in_order(cells, positions, sparse_values)
    return cells.reshape(shape)
