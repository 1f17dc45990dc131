"""The gradients of the ops that look up rows of a table, and of their gradient ops."""

from collections.abc import Callable, Set
from typing import TypeAlias

import torch

from opwright_kernels.gradient_rows import (
    Gradients,
    Tensor,
    as_matrix,
    count_by,
    inverse,
    is_traced,
    ops,
    per_row,
    row_dots,
    share_among_ties,
    sum_by,
    take,
    widened,
)

_Shape: TypeAlias = tuple[int, ...]


def _sparse(rows: Tensor, used: Tensor, shape: _Shape) -> Tensor:
    return torch.sparse_coo_tensor(
        used.long()[None], rows, shape, check_invariants=False, is_coalesced=True
    )


class _Lookups:
    """The gradients for one way of scaling a segment's sum."""

    def __init__(self, name: str, power: float) -> None:
        self._dense = getattr(ops, f"SparseSegment{name}Grad")
        self._sparse = getattr(ops, f"SparseSegment{name}GradV2")
        self._power = power  # of the number of lookups, by which the sum is divided

    def of_forward(
        self,
        grad: Tensor,
        *,
        indices: Tensor,
        segment_ids: Tensor,
        data_shape: _Shape,
        sparse_gradient: bool,
    ) -> Gradients:
        lookups = {"grad": grad, "indices": indices, "segment_ids": segment_ids}
        # A compiled graph cannot hold a sparse tensor.
        if sparse_gradient and not is_traced(grad):
            rows, used = self._sparse(**lookups, dense_output_dim0=data_shape[0])
            return {"data": _sparse(rows, used, data_shape)}
        return {"data": self._dense(**lookups, output_dim0=data_shape[0])}

    def of_dense_gradient(
        self, upstream: Tensor, *, indices: Tensor, segment_ids: Tensor, grad_shape: _Shape
    ) -> Gradients:
        # With their roles swapped, the ids need not be sorted.
        sums = ops.SparseSegmentSumGrad(
            grad=widened(upstream),
            indices=segment_ids,
            segment_ids=indices,
            output_dim0=grad_shape[0],
        )
        counts = count_by(segment_ids, grad_shape[0]).clamp(min=1).to(sums.dtype)
        return {"grad": sums / per_row(counts**self._power, sums)}

    def of_sparse_gradient(
        self,
        upstream: Tensor,
        *,
        indices: Tensor,
        segment_ids: Tensor,
        grad_shape: _Shape,
        sorted_unique_indices: Tensor,
    ) -> Gradients:
        places = torch.searchsorted(sorted_unique_indices.long(), indices.long().contiguous())
        return self.of_dense_gradient(
            upstream, indices=places, segment_ids=segment_ids, grad_shape=grad_shape
        )


lookups_sum = _Lookups("Sum", 0)
lookups_mean = _Lookups("Mean", 1)
lookups_sqrtn = _Lookups("SqrtN", 0.5)
_UNWEIGHTED = {"sum": lookups_sum, "mean": lookups_mean, "sqrtn": lookups_sqrtn}


def of_embedding_bag(
    grad: Tensor,
    *,
    data: Tensor,
    indices: Tensor,
    offsets: Tensor,
    weights: Tensor | None,
    mode: str,
    wanted: Set[str],
    sparse_gradient: bool,
) -> Gradients:
    indices, count = indices.long(), grad.shape[0]
    ids = torch.repeat_interleave(offsets.long().diff(), output_size=indices.shape[0])

    def to_table(scatter: Callable[[Tensor, int], Tensor]) -> Tensor:
        if not sparse_gradient or is_traced(grad):
            return scatter(indices, data.shape[0])
        used, places = indices.unique(return_inverse=True)
        return _sparse(scatter(places, used.shape[0]).to(data.dtype), used, data.shape)

    if mode == "max":
        rows = take(data.detach(), indices)
        peaks = ops.SegmentMaxV2(data=rows, segment_ids=ids, num_segments=count)
        shares = share_among_ties(grad, rows, ids, peaks)
        return {"data": to_table(lambda places, size: sum_by(shares, places, size))}
    if weights is None:
        return _UNWEIGHTED[mode].of_forward(
            grad,
            indices=indices,
            segment_ids=ids,
            data_shape=data.shape,
            sparse_gradient=sparse_gradient,
        )

    weights = widened(weights)
    scales = _scales(weights, ids, count, mode)

    def weigh(places: Tensor, size: int) -> Tensor:
        product = ops.SparseTensorDenseMatMul(
            a_indices=torch.stack([places, ids], 1),
            a_values=weights * scales,
            a_shape=[size, count],
            b=as_matrix(widened(grad)),
        )
        return product.reshape(size, *grad.shape[1:])

    gradients = {"data": to_table(weigh)} if "data" in wanted else {}
    if "weights" in wanted:
        direct = row_dots(data, indices, grad, ids) * scales
        if mode != "sum":
            # A weight also moves its bag's divisor.
            slopes = scales if mode == "mean" else weights * scales.square()
            direct = direct - slopes * take(sum_by(direct * weights, ids, count), ids)
        gradients["weights"] = direct
    return gradients


def _scales(weights: Tensor, ids: Tensor, count: int, mode: str) -> Tensor:
    """For each lookup, one over its bag's divisor."""
    if mode == "sum":
        return torch.ones_like(weights)
    if mode == "mean":
        return take(inverse(sum_by(weights, ids, count)), ids)
    squares = sum_by(weights.square(), ids, count)
    return take(torch.where(squares == 0, 0, torch.where(squares == 0, 1, squares).rsqrt()), ids)
