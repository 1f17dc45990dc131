"""The gradients of the ops on sparse tensors in coordinate form.

Where an op only moves values, running it on their numbers shows where each one went.
"""

import itertools
import math
from collections.abc import Sequence, Set

from array_api_compat import array_namespace

from opwright_kernels.gradient_rows import (
    Gradients,
    Shape,
    Tensor,
    as_ids,
    concat,
    conj,
    count_by,
    count_up,
    flat,
    ignoring,
    max_by,
    multiplies,
    ops,
    precise,
    row_dots,
    row_ranks,
    share_among_ties,
    sum_by,
    take,
    take_or_zero,
    values_at,
    zeros,
)
from opwright_runtime import stop_gradient


def _cells(indices: Tensor, shape: Sequence[int | Tensor]) -> Tensor:
    """Where each entry lies in a flattened array that is broadcast to the sparse tensor."""
    indices = as_ids(indices)
    cells, first = zeros(indices.shape[:1], indices), indices.shape[1] - len(shape)
    for axis, size in enumerate(shape, first):
        cells = cells * size + indices[:, axis] % size
    return cells


@multiplies("a_values", "b")
def of_dense_matmul(
    grad: Tensor,
    *,
    a_indices: Tensor,
    a_values: Tensor,
    b: Tensor,
    b_shape: Shape,
    adjoint_a: bool,
    adjoint_b: bool,
    wanted: Set[str],
) -> Gradients:
    gradients = {}
    if "b" in wanted:
        shape = [grad.shape[0], b_shape[adjoint_b]]
        product = ops.SparseTensorDenseMatMul(
            a_indices=a_indices,
            a_values=a_values,
            a_shape=shape[::-1] if adjoint_a else shape,
            b=grad,
            adjoint_a=not adjoint_a,
        )
        gradients["b"] = conj(product.mT) if adjoint_b else product
    if "a_values" in wanted:
        rows, columns = a_indices[:, int(adjoint_a)], a_indices[:, int(not adjoint_a)]
        dots = row_dots(grad, rows, b.mT if adjoint_b else conj(b), columns)
        gradients["a_values"] = conj(dots, adjoint_a)
    return gradients


def of_softmax(grad: Tensor, *, sp_indices: Tensor, output: Tensor) -> Gradients:
    rows = row_ranks(sp_indices[:, :-1])
    return {"sp_values": ops.SegmentSoftmaxGrad(softmax=output, grad=grad, segment_ids=rows)}


def of_add_gradient(
    a_upstream: Tensor,
    b_upstream: Tensor,
    *,
    a_indices: Tensor,
    b_indices: Tensor,
    sum_indices: Tensor,
) -> Gradients:
    indices, count = concat([as_ids(a_indices), as_ids(b_indices)]), sum_indices.shape[0]
    places = values_at(indices, sum_indices, count_up(count, indices) + 1) - 1
    return {"backprop_val_grad": sum_by(concat([a_upstream, b_upstream]), places, count)}


def of_dense_add(grad: Tensor, *, a_indices: Tensor) -> Gradients:
    return {"a_values": take(flat(grad), _cells(a_indices, grad.shape)), "b": grad}


def of_cwise_add(grad: Tensor, *, sp_indices: Tensor, dense_shape: Shape) -> Gradients:
    return {
        "sp_values": grad,
        "dense": _by_cell(grad, _cells(sp_indices, dense_shape), dense_shape),
    }


@multiplies("sp_values", "dense")
def of_cwise_mul(
    grad: Tensor,
    *,
    sp_indices: Tensor,
    sp_values: Tensor,
    dense: Tensor,
    dense_shape: Shape,
    wanted: Set[str],
) -> Gradients:
    grad, cells, gradients = precise(grad), _cells(sp_indices, dense_shape), {}
    if "sp_values" in wanted:
        gradients["sp_values"] = grad * conj(take(flat(dense), cells))
    if "dense" in wanted:
        gradients["dense"] = _by_cell(grad * conj(sp_values), cells, dense_shape)
    return gradients


@ignoring(lambda wanted: [] if "dense" in wanted else ["sp_values"])
def of_cwise_div(
    grad: Tensor, *, sp_indices: Tensor, sp_values: Tensor, dense: Tensor, wanted: Set[str]
) -> Gradients:
    cells = _cells(sp_indices, dense.shape)
    divisors = conj(precise(take(flat(dense), cells)))
    gradients = {"sp_values": grad / divisors}
    if "dense" in wanted:
        terms = -gradients["sp_values"] * (conj(sp_values) / divisors)
        gradients["dense"] = _by_cell(terms, cells, dense.shape)
    return gradients


def _by_cell(terms: Tensor, cells: Tensor, shape: Shape) -> Tensor:
    return sum_by(terms, cells, math.prod(shape)).reshape(tuple(shape))


def of_extreme(
    grad: Tensor,
    *,
    a_indices: Tensor,
    a_values: Tensor,
    b_indices: Tensor,
    b_values: Tensor,
    output_indices: Tensor,
    output_values: Tensor,
) -> Gradients:
    """Of the maximum or the minimum of two tensors. A tie with a missing entry is a tie too."""
    xp, sides = array_namespace(grad), {"a": (a_indices, a_values), "b": (b_indices, b_values)}
    wins = {}
    for name, (indices, values) in sides.items():
        aligned = values_at(output_indices, indices, stop_gradient(values))
        wins[name] = (aligned == output_values) | xp.isnan(aligned)
    shares = xp.where(wins["a"] & wins["b"], grad / 2, grad)
    return {
        f"{name}_values": values_at(indices, output_indices, xp.where(wins[name], shares, 0))
        for name, (indices, _) in sides.items()
    }


def _is_reduced(indices: Tensor, axes: Tensor) -> Tensor:
    """For each axis."""
    rank = indices.shape[1]
    return count_by(as_ids(flat(axes)) % max(rank, 1), rank) > 0


def _dense_groups(indices: Tensor, shape: Sequence[int], axes: Tensor) -> Tensor:
    xp, is_reduced = array_namespace(indices), _is_reduced(indices, axes)
    ones = xp.ones_like(as_ids(is_reduced))
    sizes = [xp.where(is_reduced[k], 1, ones[k] * shape[k]) for k in range(indices.shape[1])]
    return _cells(indices, sizes)


def _sparse_groups(indices: Tensor, shape: Sequence[int], axes: Tensor) -> Tensor:
    xp = array_namespace(indices)
    keys = row_ranks(xp.where(_is_reduced(indices, axes), 0, indices))
    return take(xp.cumulative_sum(as_ids(count_by(keys, keys.shape[0]) > 0)), keys) - 1


class _Reductions:
    """The gradients of the reductions with one kind of output."""

    def __init__(self, is_sparse: bool) -> None:
        self._groups = _sparse_groups if is_sparse else _dense_groups

    def of_sum(
        self, grad: Tensor, *, input_indices: Tensor, input_shape: list[int], reduction_axes: Tensor
    ) -> Gradients:
        groups = self._groups(input_indices, input_shape, reduction_axes)
        return {"input_values": take(flat(grad), groups)}

    def of_max(
        self,
        grad: Tensor,
        *,
        input_indices: Tensor,
        input_values: Tensor,
        input_shape: list[int],
        reduction_axes: Tensor,
    ) -> Gradients:
        grad, groups = flat(grad), self._groups(input_indices, input_shape, reduction_axes)
        peaks = max_by(input_values, groups, grad.shape[0])
        return {"input_values": share_among_ties(grad, input_values, groups, peaks)}


to_dense, to_sparse = _Reductions(is_sparse=False), _Reductions(is_sparse=True)


def of_reorder(grad: Tensor, *, input_indices: Tensor, input_shape: list[int]) -> Gradients:
    count = input_indices.shape[0]
    sources = ops.SparseReorder(
        input_indices=input_indices, input_values=count_up(count, grad), input_shape=input_shape
    ).output_values
    return {"input_values": sum_by(grad, sources, count)}


def of_concat(
    grad: Tensor, *, indices: list[Tensor], shapes: list[Tensor], concat_dim: int
) -> Gradients:
    counts = [part.shape[0] for part in indices]
    starts = list(itertools.accumulate(counts, initial=0))
    numbers = [count_up(n, grad) + start for n, start in zip(counts, starts, strict=False)]
    sources = ops.SparseConcat(
        indices=indices, values=numbers, shapes=shapes, concat_dim=concat_dim
    ).output_values
    joined = sum_by(grad, sources, starts[-1])
    return {"values": [take(joined, part) for part in numbers]}


def of_split(
    grads: list[Tensor], *, split_dim: int, indices: Tensor, shape: list[int], num_split: int
) -> Gradients:
    xp, along = array_namespace(indices), as_ids(indices[:, split_dim])
    length, longer = shape[split_dim] // num_split, shape[split_dim] % num_split
    parts = xp.maximum((along - longer) // length, along // (length + 1))
    sources = xp.argsort(parts, stable=True)
    return {"values": sum_by(concat(grads), sources, indices.shape[0])}


def of_slice(grad: Tensor, *, indices: Tensor, start: Tensor, output_indices: Tensor) -> Gradients:
    values = ops.SparseSliceGrad(
        backprop_val_grad=grad,
        input_indices=indices,
        input_start=start,
        output_indices=output_indices,
    )
    return {"values": values}


def of_slice_gradient(
    upstream: Tensor, *, input_indices: Tensor, input_start: Tensor, output_indices: Tensor
) -> Gradients:
    count = output_indices.shape[0]
    numbers = count_up(count, upstream) + 1
    moved = of_slice(
        numbers, indices=input_indices, start=input_start, output_indices=output_indices
    )
    return {"backprop_val_grad": sum_by(upstream, moved["values"] - 1, count)}


def of_fill_gradient(
    of_values: Tensor, of_default: Tensor, *, reverse_index_map: Tensor, grad_values_shape: Shape
) -> Gradients:
    xp, (count,) = array_namespace(of_values), grad_values_shape
    is_added = count_by(reverse_index_map, count) == 0
    return {
        "grad_values": xp.where(is_added, of_default, sum_by(of_values, reverse_index_map, count))
    }


def of_to_dense(
    grad: Tensor, *, sparse_indices: Tensor, sparse_values_shape: Shape, wanted: Set[str]
) -> Gradients:
    xp = array_namespace(grad)
    sources = ops.SparseToDense(
        sparse_indices=sparse_indices,
        output_shape=list(grad.shape),
        sparse_values=count_up(math.prod(sparse_values_shape), grad).reshape(sparse_values_shape),
        default_value=-1,
        validate_indices=False,
    )
    by_values = sum_by(flat(grad), flat(sources), math.prod(sparse_values_shape))
    gradients = {"sparse_values": by_values.reshape(sparse_values_shape)}
    if "default_value" in wanted:
        gradients["default_value"] = xp.sum(precise(xp.where(sources < 0, grad, 0)))
    return gradients


def of_dense_bincount(
    grad: Tensor, *, input: Tensor, weights_shape: Shape, binary_output: bool
) -> Gradients:
    rows = count_up(input.shape[0], grad)[:, None] if input.ndim == 2 else 0
    return _of_bincount(grad, rows, input, weights_shape, binary_output)


def of_sparse_bincount(
    grad: Tensor, *, indices: Tensor, values: Tensor, weights_shape: Shape, binary_output: bool
) -> Gradients:
    rows = as_ids(indices[:, 0]) if grad.ndim == 2 else 0
    return _of_bincount(grad, rows, values, weights_shape, binary_output)


def _of_bincount(
    grad: Tensor, rows: Tensor, values: Tensor, shape: Shape, binary: bool
) -> Gradients:
    if binary or math.prod(shape) == 0:
        return {"weights": zeros(shape, grad)}
    xp, values, size = array_namespace(grad), as_ids(values), grad.shape[-1]
    bins = xp.where((values >= 0) & (values < size), rows * size + values, -1)
    return {"weights": take_or_zero(flat(grad), flat(bins)).reshape(shape)}
