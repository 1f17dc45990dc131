"""Steps that several gradients share. Under `torch.compile`, each keeps its shapes static."""

import math
from typing import Any, TypeAlias

import torch

import opwright

Tensor: TypeAlias = torch.Tensor
Gradients: TypeAlias = dict[str, Any]

ops: Any = opwright.raw_ops  # Its annotations speak of NumPy.

_BLOCK_ELEMENTS = 1 << 20


def is_traced(tensor: Tensor) -> bool:
    return bool(torch._subclasses.fake_tensor.is_fake(tensor))


def widened(tensor: Tensor) -> Tensor:
    """In at least single precision, which can count past 256."""
    return tensor.to(torch.promote_types(tensor.dtype, torch.float32))


def sum_by(rows: Tensor, ids: Tensor, count: int) -> Tensor:
    return ops.UnsortedSegmentSum(data=rows, segment_ids=ids, num_segments=count)


def count_by(ids: Tensor, count: int) -> Tensor:
    return sum_by(torch.ones_like(ids, dtype=torch.int64), ids, count)


def per_row(vector: Tensor, rows: Tensor) -> Tensor:
    return vector.reshape(vector.shape[0], *[1] * (rows.dim() - 1))


def as_matrix(rows: Tensor) -> Tensor:
    return rows.reshape(rows.shape[0], math.prod(rows.shape[1:]))


def take(rows: Tensor, ids: Tensor) -> Tensor:
    return rows.index_select(0, ids)


def inverse(divisors: Tensor) -> Tensor:
    """One over each, and zero for zero."""
    is_zero = divisors == 0
    return torch.where(is_zero, 0, 1 / torch.where(is_zero, 1, divisors))


def ranks(keys: Tensor) -> Tensor:
    """Ids that are below their own number, and equal and ordered as the keys are."""
    keys = keys.contiguous()
    return torch.searchsorted(keys.sort().values, keys)


def row_ranks(positions: Tensor) -> Tensor:
    """The same for the rows of a matrix, in row-major order."""
    keys, *others = map(ranks, positions.long().unbind(1))
    for column in others:
        keys = ranks(keys * positions.shape[0] + column)
    return keys


def row_dots(left: Tensor, left_ids: Tensor, right: Tensor, right_ids: Tensor) -> Tensor:
    """The dot product of each chosen pair of rows, without holding them all at once."""
    left, right = as_matrix(left), as_matrix(right)

    def dots(i: Tensor, j: Tensor) -> Tensor:
        return (widened(take(left, i)) * take(right, j)).sum(1)

    if is_traced(left):
        return dots(left_ids, right_ids)
    step = max(1, _BLOCK_ELEMENTS // max(left.shape[1], 1))
    return torch.cat(list(map(dots, left_ids.split(step), right_ids.split(step))))


def share_among_ties(
    grad: Tensor, data: Tensor, ids: Tensor, extremes: Tensor, skip_nan: bool = False
) -> Tensor:
    """Divide each segment's gradient equally among the rows that hold its extreme."""
    is_extreme = data == take(extremes, ids)
    if not skip_nan:
        is_extreme = is_extreme | data.isnan()
    ties = sum_by(is_extreme.int(), ids, grad.shape[0])
    return torch.where(is_extreme, take(widened(grad) / ties.clamp(min=1), ids), 0)


def through_softmax(grad: Tensor, weights: Tensor, ids: Tensor, count: int) -> Tensor:
    grad, weights = widened(grad), widened(weights)
    return weights * (grad - take(sum_by(grad * weights, ids, count), ids))
