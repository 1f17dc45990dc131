"""The gradients of the ops that look up rows of a table, and of their gradient ops."""

import sys
from collections.abc import Callable, Set

from array_api_compat import array_namespace, is_torch_array

from opwright_kernels.gradient_rows import (
    Gradients,
    Shape,
    Tensor,
    as_ids,
    as_matrix,
    cast,
    constant,
    count_by,
    count_up,
    divided,
    ids_from_offsets,
    is_traced,
    ops,
    per_row,
    precise,
    root,
    row_dots,
    share_among_ties,
    sum_by,
    take,
)
from opwright_kernels.primitives.modes import MODES


def _to_table(
    scatter: Callable[[Tensor, int], Tensor],
    indices: Tensor,
    shape: Shape,
    grad: Tensor,
    is_sparse: bool,
) -> Tensor:
    """`scatter(places, count)` adds each lookup's gradient to its place among so many rows."""
    if not (is_sparse and _may_be_sparse(grad)):
        return scatter(indices, shape[0])
    if is_traced(grad):  # How many rows are used is not known yet, so each lookup gets its own.
        used, places = indices, count_up(indices.shape[0], indices)
    else:
        used, places = indices.unique(return_inverse=True)
    return _sparse(cast(scatter(places, used.shape[0]), grad.dtype), used, shape)


def _may_be_sparse(grad: Tensor) -> bool:
    """JAX has no sparse gradients, and nor have the transforms of `torch.func`."""
    return is_torch_array(grad) and not sys.modules["torch"]._C._are_functorch_transforms_active()


def _sparse(rows: Tensor, used: Tensor, shape: Shape) -> Tensor:
    return sys.modules["torch"].sparse_coo_tensor(
        used.long()[None], rows, shape, check_invariants=False, is_coalesced=not is_traced(rows)
    )


def _divisors(mode: str, terms: Tensor) -> Tensor:
    return root(precise(terms)) if MODES[mode].takes_root else terms


class _Lookups:
    """The gradients for one way of scaling a segment's sum."""

    def __init__(self, name: str) -> None:
        self._dense = getattr(ops, f"SparseSegment{name}Grad")
        self._sparse = getattr(ops, f"SparseSegment{name}GradV2")
        self._mode = name.lower()

    def of_forward(
        self,
        grad: Tensor,
        *,
        indices: Tensor,
        segment_ids: Tensor,
        data_shape: Shape,
        sparse_gradient: bool,
    ) -> Gradients:
        given = {"grad": grad, "segment_ids": segment_ids}
        if sparse_gradient and _may_be_sparse(grad) and not is_traced(grad):
            rows, used = self._sparse(**given, indices=indices, dense_output_dim0=data_shape[0])
            return {"data": _sparse(rows, used, data_shape)}

        def scatter(places: Tensor, count: int) -> Tensor:
            return self._dense(**given, indices=places, output_dim0=count)

        return {"data": _to_table(scatter, indices, data_shape, grad, sparse_gradient)}

    def of_dense_gradient(
        self, upstream: Tensor, *, indices: Tensor, segment_ids: Tensor, grad_shape: Shape
    ) -> Gradients:
        divides, count = MODES[self._mode].divides, grad_shape[0]
        # With their roles swapped, the ids need not be sorted.
        sums = ops.SparseSegmentSumGrad(
            grad=precise(upstream) if divides else upstream,
            indices=segment_ids,
            segment_ids=indices,
            output_dim0=count,
        )
        if not divides:
            return {"grad": sums}
        divisors = _divisors(self._mode, count_by(segment_ids, count))
        return {"grad": divided(sums, per_row(divisors, sums))}

    def of_sparse_gradient(
        self,
        upstream: Tensor,
        *,
        indices: Tensor,
        segment_ids: Tensor,
        grad_shape: Shape,
        sorted_unique_indices: Tensor,
    ) -> Gradients:
        xp = array_namespace(upstream)
        places = xp.searchsorted(as_ids(sorted_unique_indices), as_ids(indices) + 0)
        return self.of_dense_gradient(
            upstream, indices=places, segment_ids=segment_ids, grad_shape=grad_shape
        )


lookups_sum, lookups_mean, lookups_sqrtn = map(_Lookups, ["Sum", "Mean", "SqrtN"])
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
    xp, how, indices, count = array_namespace(grad), MODES[mode], as_ids(indices), grad.shape[0]
    ids, shape = ids_from_offsets(offsets, indices.shape[0]), tuple(data.shape)

    def to_table(scatter: Callable[[Tensor, int], Tensor]) -> Tensor:
        return _to_table(scatter, indices, shape, grad, sparse_gradient)

    if how.fold.selects:
        rows = take(constant(data), indices)
        peaks = ops.SegmentMaxV2(data=rows, segment_ids=ids, num_segments=count)
        shares = share_among_ties(grad, rows, ids, peaks)
        return {"data": to_table(lambda places, size: sum_by(shares, places, size))}
    if weights is None:
        return _UNWEIGHTED[mode].of_forward(
            grad,
            indices=indices,
            segment_ids=ids,
            data_shape=shape,
            sparse_gradient=sparse_gradient,
        )

    shares = weights = precise(weights)
    if how.divides:
        divisors = take(_divisors(mode, sum_by(how.weight_terms(weights), ids, count)), ids)
        shares = divided(weights, divisors)

    def weigh(places: Tensor, size: int) -> Tensor:
        dtype = xp.result_type(grad.dtype, xp.float32)  # The result is as large as the table.
        product = ops.SparseTensorDenseMatMul(
            a_indices=xp.stack([places, ids], axis=1),
            a_values=cast(shares, dtype),
            a_shape=[size, count],
            b=as_matrix(cast(grad, dtype)),
        )
        return product.reshape((size, *grad.shape[1:]))

    gradients = {"data": to_table(weigh)} if "data" in wanted else {}
    if "weights" in wanted:
        dots = row_dots(data, indices, grad, ids)
        if how.divides:  # A weight also moves its bag's divisor.
            pulls = take(sum_by(dots * shares, ids, count), ids)
            dots = divided(dots - (shares * pulls if how.takes_root else pulls), divisors)
        gradients["weights"] = dots
    return gradients
