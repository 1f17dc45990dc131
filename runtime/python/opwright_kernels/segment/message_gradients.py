"""The gradients of the ops that pass messages. The first two are each other's."""

import math
from collections.abc import Set

from array_api_compat import is_torch_array

from opwright_kernels.gradient_rows import (
    Gradients,
    Shape,
    Tensor,
    cast,
    conj,
    count_up,
    flat,
    multiplies,
    per_member,
    row_dots,
    sum_by,
    take,
    weighted_sum,
)


@multiplies("data", "weights")
def of_aggregate(
    grad: Tensor,
    *,
    data: Tensor | None,
    data_shape: Shape,
    targets: Tensor,
    sources: Tensor | None,
    weights: Tensor | None,
    weights_shape: Shape,
    mode: str,
    wanted: Set[str],
) -> Gradients:
    if mode == "mean":
        grad = per_member(grad, targets)
    if sources is None:
        return {"data": take(grad, targets)}
    gradients = {}
    if "data" in wanted:
        factors = None if weights is None else conj(weights)
        gradients["data"] = weighted_sum(grad, targets, factors, sources, data_shape[0])
    if "weights" in wanted:
        gradients["weights"] = row_dots(grad, targets, conj(data), sources, len(weights_shape))
    return gradients


@multiplies("a", "b")
def of_paired_dots(
    grad: Tensor,
    *,
    a: Tensor,
    a_shape: Shape,
    a_indices: Tensor,
    b: Tensor,
    b_shape: Shape,
    b_indices: Tensor,
    wanted: Set[str],
) -> Gradients:
    gradients = {}
    if "a" in wanted:
        rows = conj(cast(b, grad.dtype))
        gradients["a"] = weighted_sum(rows, b_indices, grad, a_indices, a_shape[0])
    if "b" in wanted:
        rows = conj(cast(a, grad.dtype))
        gradients["b"] = weighted_sum(rows, a_indices, grad, b_indices, b_shape[0])
    return gradients


def of_extremes(grad: Tensor, *, positions: Tensor, data_shape: Shape) -> Gradients:
    # One more row takes what belongs to the segments in which nothing won.
    rows, rest = data_shape[0], data_shape[1:]
    if is_torch_array(grad):
        blank = grad.new_zeros(()).expand(rows + 1, *rest)
        return {"data": blank.scatter(0, positions, grad)[:rows]}
    width = math.prod(rest)
    cells = positions * width + count_up(width, positions).reshape(rest)
    spread = sum_by(flat(grad), flat(cells), (rows + 1) * width)
    return {"data": spread[: rows * width].reshape(data_shape)}
