"""The gradients of the ops that pass messages. The first two are each other's."""

import math
from collections.abc import Set

from opwright_kernels.gradient_rows import (
    Gradients,
    Shape,
    Tensor,
    cast,
    conj,
    count_up,
    flat,
    multiplies,
    row_dots,
    sum_by,
    weighted_sum,
)


@multiplies("data", "weights")
def of_weighted_sum(
    grad: Tensor,
    *,
    data: Tensor,
    data_shape: Shape,
    indices: Tensor,
    weights: Tensor,
    weights_shape: Shape,
    segment_ids: Tensor,
    wanted: Set[str],
) -> Gradients:
    gradients = {}
    if "data" in wanted:
        gradients["data"] = weighted_sum(grad, segment_ids, conj(weights), indices, data_shape[0])
    if "weights" in wanted:
        gradients["weights"] = row_dots(grad, segment_ids, conj(data), indices, len(weights_shape))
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
    rows, width = data_shape[0], math.prod(data_shape[1:])
    cells = positions * width + count_up(width, positions).reshape(data_shape[1:])
    # One more row takes what belongs to the segments in which nothing won.
    spread = sum_by(flat(grad), flat(cells), (rows + 1) * width)
    return {"data": spread[: rows * width].reshape(data_shape)}
