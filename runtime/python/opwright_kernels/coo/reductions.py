"""Reductions along the axes of sparse tensors in coordinate form."""

import math
from collections.abc import Callable

import numpy as np

from opwright_kernels.coo import steps
from opwright_kernels.coo.steps import int64s
from opwright_kernels.primitives.modes import MODES
from opwright_kernels.primitives.numpy.entries import Entries
from opwright_kernels.primitives.protocol import Primitives
from opwright_runtime import Array, array_module, require_room


def _prepare(
    using: Primitives,
    mode: str,
    tensor: Entries,
    shape: list[int],
    reduction_axes: Array,
    keep_dims: bool,
) -> tuple[list[int], list[int]]:
    """Return the axes that stay and the result's shape."""
    if MODES[
        mode
    ].fold.selects:  # Whether a repeat is a term of a sum or a rival is anyone's guess.
        steps.sort_distinct(using, "input_indices", tensor, shape)
    reduced = {axis % len(shape) for axis in reduction_axes.ravel().tolist()}
    kept = [axis for axis in range(len(shape)) if axis not in reduced]
    if keep_dims:
        return kept, [1 if axis in reduced else size for axis, size in enumerate(shape)]
    return kept, [shape[axis] for axis in kept]


def _reduce(mode: str) -> Callable[..., Array]:
    def kernel(
        using: Primitives,
        input_indices: Array,
        input_values: Array,
        input_shape: Array,
        reduction_axes: Array,
        *,
        keep_dims: bool,
    ) -> Array:
        tensor, shape = Entries(input_indices, input_values), input_shape.tolist()
        kept, result_shape = _prepare(using, mode, tensor, shape, reduction_axes, keep_dims)
        require_room("output", tuple(result_shape), input_values.itemsize)
        ids = steps.keys_on_axes(using, input_indices, shape, kept)
        cells = steps.reduce_to_dense(using, input_values, ids, math.prod(result_shape), mode)
        return cells.reshape(result_shape)

    return kernel


def _reduce_sparse(mode: str) -> Callable[..., tuple[Array, Array, Array]]:
    def kernel(
        using: Primitives,
        input_indices: Array,
        input_values: Array,
        input_shape: Array,
        reduction_axes: Array,
        *,
        keep_dims: bool,
    ) -> tuple[Array, Array, Array]:
        tensor, shape = Entries(input_indices, input_values), input_shape.tolist()
        kept, result_shape = _prepare(using, mode, tensor, shape, reduction_axes, keep_dims)
        groups = steps.group(using, steps.keys_on_axes(using, input_indices, shape, kept))
        values = using.reduce_segments(
            steps.arrange(using, input_values, groups), groups.offsets, mode
        )
        firsts = using.take(input_indices, groups.firsts())
        indices = array_module(firsts).zeros((len(firsts), len(result_shape)), np.int64)
        for place, axis in enumerate(kept):
            indices[:, axis if keep_dims else place] = firsts[:, axis]
        return indices, values, int64s(result_shape, indices)

    return kernel


reduce_sum = _reduce("sum")
reduce_max = _reduce("max")
reduce_sum_sparse = _reduce_sparse("sum")
reduce_max_sparse = _reduce_sparse("max")


def softmax(using: Primitives, sp_indices: Array, sp_values: Array, sp_shape: Array) -> Array:
    shape = sp_shape.tolist()
    tensor, order = steps.sort_distinct(using, "sp_indices", Entries(sp_indices, sp_values), shape)
    rows = steps.group(
        using, steps.keys_on_axes(using, tensor.indices, shape, range(len(shape) - 1))
    )
    shares = using.softmax_segments(tensor.values, rows.offsets)
    if order is None:
        return shares
    result: Array = array_module(shares).empty_like(shares)
    using.put(result, order, shares)
    return result
