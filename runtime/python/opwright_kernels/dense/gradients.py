"""The gradients of the dense ops. The adapters sum an elementwise op's over broadcast axes."""

import itertools
import math
from collections.abc import Sequence, Set

from opwright_kernels.gradient_rows import (
    Gradients,
    Shape,
    Tensor,
    as_ids,
    broadcast,
    conj,
    count_up,
    flat,
    ignoring,
    multiplies,
    ops,
    precise,
    sum_by,
)


def of_cast(grad: Tensor) -> Gradients:
    return {"x": grad}


def of_add(grad: Tensor) -> Gradients:
    return {"x": grad, "y": grad}


def of_sub(grad: Tensor) -> Gradients:
    return {"x": grad, "y": -grad}


@multiplies("x", "y")
def of_mul(grad: Tensor, *, x: Tensor, y: Tensor, wanted: Set[str]) -> Gradients:
    others = {"x": y, "y": x}
    return {name: precise(grad) * conj(precise(others[name])) for name in wanted}


@ignoring(lambda wanted: [] if "y" in wanted else ["x"])
def of_div(grad: Tensor, *, x: Tensor, y: Tensor, wanted: Set[str]) -> Gradients:
    y = conj(precise(y))
    gradients = {"x": precise(grad) / y}
    if "y" in wanted:
        gradients["y"] = -gradients["x"] * (conj(precise(x)) / y)
    return gradients


def of_sum(grad: Tensor, *, input_shape: Shape, reduction_indices: Shape) -> Gradients:
    gone = {axis % len(input_shape) for axis in reduction_indices}
    kept = tuple(1 if i in gone else size for i, size in enumerate(input_shape))
    return {"input": broadcast(grad.reshape(kept), input_shape)}


@multiplies("a", "b")
def of_mat_mul(
    grad: Tensor, *, a: Tensor, b: Tensor, transpose_a: bool, transpose_b: bool, wanted: Set[str]
) -> Gradients:
    def times(left: Tensor, flip_left: bool, right: Tensor, flip_right: bool) -> Tensor:
        return ops.MatMul(a=left, b=right, transpose_a=flip_left, transpose_b=flip_right)

    gradients = {}
    if "a" in wanted:
        other = conj(b)
        gradients["a"] = (
            times(other, transpose_b, grad, True)
            if transpose_a
            else times(grad, False, other, not transpose_b)
        )
    if "b" in wanted:
        other = conj(a)
        gradients["b"] = (
            times(grad, True, other, transpose_a)
            if transpose_b
            else times(other, not transpose_a, grad, False)
        )
    return gradients


def of_reshape(grad: Tensor, *, tensor_shape: Shape) -> Gradients:
    return {"tensor": grad.reshape(tensor_shape)}


def of_concat(grad: Tensor, *, values_shape: Sequence[Shape], axis: int) -> Gradients:
    ends = itertools.accumulate((shape[axis] for shape in values_shape), initial=0)
    before = (slice(None),) * (axis % grad.ndim)
    return {"values": [grad[(*before, slice(*pair))] for pair in itertools.pairwise(ends)]}


def of_gather(
    grad: Tensor, *, params_shape: Shape, indices: Tensor, axis: int, batch_dims: int
) -> Gradients:
    place, batch = axis % len(params_shape), tuple(indices.shape[:batch_dims])
    count, between = math.prod(batch), math.prod(params_shape[len(batch) : place])
    size, width = params_shape[place], math.prod(params_shape[place + 1 :])
    chosen = math.prod(indices.shape[len(batch) :])
    slices = count_up(count * between, grad).reshape((count, between, 1))
    ids = flat(slices * size + as_ids(indices).reshape((count, 1, chosen)))
    rows = sum_by(grad.reshape((count * between * chosen, width)), ids, count * between * size)
    return {"params": rows.reshape(params_shape)}


def of_top_k(grad: Tensor, *, input_shape: Shape, indices: Tensor) -> Gradients:
    count, size = math.prod(input_shape[:-1]), input_shape[-1]
    starts = count_up(count, grad).reshape((*input_shape[:-1], 1)) * size
    spread = sum_by(flat(grad), flat(starts + as_ids(indices)), count * size)
    return {"input": spread.reshape(input_shape)}
