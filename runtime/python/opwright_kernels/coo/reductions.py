"""Reductions along the axes of sparse tensors in coordinate form."""

import math
from functools import partial
from typing import Literal

import numpy as np

from opwright_kernels.coo.common import REFERENCE, Primitives, int64s
from opwright_kernels.primitives.numpy.entries import Entries
from opwright_runtime._core.devices import Array, array_module
from opwright_runtime._core.memory import require_room


def _prepare(
    mode: Literal["sum", "max"],
    tensor: Entries,
    shape: list[int],
    reduction_axes: Array,
    keep_dims: bool,
    using: Primitives,
) -> tuple[list[int], list[int]]:
    """Return the axes that stay and the result's shape."""
    if mode == "max":  # Whether a repeat is a term of a sum or a rival is anyone's guess.
        using.sort_distinct("input_indices", tensor, shape)
    reduced = {axis % len(shape) for axis in reduction_axes.ravel().tolist()}
    kept = [axis for axis in range(len(shape)) if axis not in reduced]
    if keep_dims:
        return kept, [1 if axis in reduced else size for axis, size in enumerate(shape)]
    return kept, [shape[axis] for axis in kept]


def _reduce(
    mode: Literal["sum", "max"],
    input_indices: Array,
    input_values: Array,
    input_shape: Array,
    reduction_axes: Array,
    *,
    keep_dims: bool,
    using: Primitives = REFERENCE,
) -> Array:
    tensor, shape = Entries(input_indices, input_values), input_shape.tolist()
    kept, result_shape = _prepare(mode, tensor, shape, reduction_axes, keep_dims, using)
    require_room("output", tuple(result_shape), input_values.itemsize)
    ids = using.keys(input_indices, shape, kept)
    cells = using.reduce_to_dense(input_values, ids, math.prod(result_shape), mode)
    return cells.reshape(result_shape)


def _reduce_sparse(
    mode: Literal["sum", "max"],
    input_indices: Array,
    input_values: Array,
    input_shape: Array,
    reduction_axes: Array,
    *,
    keep_dims: bool,
    using: Primitives = REFERENCE,
) -> tuple[Array, Array, Array]:
    tensor, shape = Entries(input_indices, input_values), input_shape.tolist()
    kept, result_shape = _prepare(mode, tensor, shape, reduction_axes, keep_dims, using)
    groups = using.group(using.keys(input_indices, shape, kept))
    values = using.reduce_segments(using.arrange(input_values, groups), groups.offsets, mode)
    firsts = using.take(input_indices, groups.firsts())
    indices = array_module(firsts).zeros((len(firsts), len(result_shape)), np.int64)
    for place, axis in enumerate(kept):
        indices[:, axis if keep_dims else place] = firsts[:, axis]
    return indices, values, int64s(result_shape, indices)


reduce_sum = partial(_reduce, "sum")
reduce_max = partial(_reduce, "max")
reduce_sum_sparse = partial(_reduce_sparse, "sum")
reduce_max_sparse = partial(_reduce_sparse, "max")


def softmax(
    sp_indices: Array, sp_values: Array, sp_shape: Array, *, using: Primitives = REFERENCE
) -> Array:
    shape = sp_shape.tolist()
    tensor, order = using.sort_distinct("sp_indices", Entries(sp_indices, sp_values), shape)
    rows = using.group(using.keys(tensor.indices, shape, range(len(shape) - 1)))
    shares = using.softmax_segments(tensor.values, rows.offsets)
    if order is None:
        return shares
    result: Array = array_module(shares).empty_like(shares)
    using.put(result, order, shares)
    return result
