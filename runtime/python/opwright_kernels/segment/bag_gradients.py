"""The gradients of the ops that look up rows of a table, and of their gradient ops."""

import sys
from collections.abc import Callable, Set

from array_api_compat import array_namespace, is_torch_array

from opwright_kernels.gradient_rows import (
    Gradients,
    Shape,
    Tensor,
    as_ids,
    cast,
    count_by,
    count_up,
    divided,
    ids_from_offsets,
    ignoring,
    ops,
    padded,
    per_row,
    precise,
    root,
    row_dots,
    share_among_ties,
    sum_by,
    take,
    weighted_sum,
    zeros,
)
from opwright_kernels.primitives.modes import MODES
from opwright_runtime import is_traced, is_transformed, stop_gradient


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
    return is_torch_array(grad) and not is_transformed(grad)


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


def _unread_by_bag(mode: str, wanted: Set[str]) -> list[str]:
    how = MODES[mode]
    is_read = {
        "data": how.fold.selects or "weights" in wanted,
        "weights": how.divides or "data" in wanted,
    }
    return [name for name in is_read if not is_read[name]]


@ignoring(_unread_by_bag)
def of_embedding_bag(
    grad: Tensor,
    *,
    data: Tensor | None,
    data_shape: Shape,
    indices: Tensor,
    offsets: Tensor,
    weights: Tensor | None,
    weights_shape: Shape | None,
    mode: str,
    wanted: Set[str],
    sparse_gradient: bool,
    padding_index: int | None,
    scale_gradient_by_frequency: bool,
    tie_gradient: str,
) -> Gradients:
    has_options = sparse_gradient or scale_gradient_by_frequency or padding_index is not None
    if mode in _UNWEIGHTED and weights_shape is None and not has_options:
        bags = {"indices": indices, "offsets": offsets, "mode": mode}
        return {"data": ops.EmbeddingBagGrad(grad=grad, rows=data_shape[0], **bags)}

    xp, indices, shape = array_namespace(grad), as_ids(indices), data_shape
    if weights is None and weights_shape is not None:  # They were not kept, and are not read.
        weights = zeros(weights_shape, grad)
    ids = ids_from_offsets(offsets, indices.shape[0])
    if padding_index is not None:  # Its lookups go to one more bag, which passes nothing back.
        is_padding = indices == padding_index
        ids, grad = xp.where(is_padding, grad.shape[0], ids), padded(grad)
        weights = None if weights is None else xp.where(per_row(is_padding, weights), 0, weights)

    gradients: Gradients = {}
    if MODES[mode].fold.selects:
        shares = _to_extremes(grad, take(stop_gradient(data), indices), ids, mode, tie_gradient)
        gradients["data"] = _to_table(
            lambda places, size: sum_by(shares, places, size), indices, shape, grad, sparse_gradient
        )
    elif weights is None:
        gradients = _UNWEIGHTED[mode].of_forward(
            grad,
            indices=indices,
            segment_ids=ids,
            data_shape=shape,
            sparse_gradient=sparse_gradient,
        )
    else:
        gradients = _of_weighted(
            grad, data, shape, indices, ids, weights, mode, wanted, sparse_gradient
        )

    if "data" in gradients and scale_gradient_by_frequency:
        gradients["data"] = _per_lookup(gradients["data"], indices)
    if "data" in gradients and padding_index is not None:
        gradients["data"] = _unlisted(gradients["data"], padding_index)
    if "weights" in gradients and padding_index is not None:
        gradients["weights"] = xp.where(per_row(is_padding, weights), 0, gradients["weights"])
    return gradients


def of_table_gradient(
    upstream: Tensor, *, indices: Tensor, offsets: Tensor, mode: str
) -> Gradients:
    return {"grad": ops.EmbeddingBag(data=upstream, indices=indices, offsets=offsets, mode=mode)}


def _to_extremes(grad: Tensor, rows: Tensor, ids: Tensor, mode: str, ties: str) -> Tensor:
    """What each lookup gets of its bag's gradient."""
    bags = {"data": rows, "segment_ids": ids, "num_segments": grad.shape[0]}
    if ties == "shared":
        extremes = getattr(ops, f"UnsortedSegment{mode.title()}")(**bags)
        return share_among_ties(grad, rows, ids, extremes)
    firsts = getattr(ops, f"SegmentArg{mode.title()}")(**bags)
    is_first = take(firsts, ids) == per_row(count_up(ids.shape[0], ids), rows)
    return array_namespace(grad).where(is_first, take(grad, ids), 0)


def _of_weighted(
    grad: Tensor,
    data: Tensor | None,
    shape: Shape,
    indices: Tensor,
    ids: Tensor,
    weights: Tensor,
    mode: str,
    wanted: Set[str],
    is_sparse: bool,
) -> Gradients:
    xp, how, count = array_namespace(grad), MODES[mode], grad.shape[0]
    shares = weights
    if how.divides:
        weights = precise(weights)
        divisors = take(_divisors(mode, sum_by(how.weight_terms(weights), ids, count)), ids)
        shares = divided(weights, divisors)

    def weigh(places: Tensor, size: int) -> Tensor:
        dtype = xp.result_type(grad.dtype, xp.float32)  # The result is as large as the table.
        return weighted_sum(cast(grad, dtype), ids, cast(shares, dtype), places, size)

    gradients: Gradients = {}
    if "data" in wanted:
        gradients["data"] = _to_table(weigh, indices, shape, grad, is_sparse)
    if "weights" in wanted and not how.divides:
        gradients["weights"] = row_dots(data, indices, grad, ids, weights.ndim)
    elif "weights" in wanted:  # A weight also moves its bag's divisor.
        dots = row_dots(data, indices, grad, ids, weights.ndim, widen=True)
        pulls = take(sum_by(dots * shares, ids, count), ids)
        gradients["weights"] = divided(
            dots - (shares * pulls if how.takes_root else pulls), divisors
        )
    return gradients


def _per_lookup(table: Tensor, indices: Tensor) -> Tensor:
    """Divide each row of a table's gradient by the number of its lookups."""
    xp = array_namespace(indices)
    counts = xp.clip(count_by(indices, table.shape[0]), min=1)

    def over(rows: Tensor, divisors: Tensor) -> Tensor:
        wide = xp.result_type(rows.dtype, xp.float32)  # Half precision holds few counts.
        return cast(rows / per_row(cast(divisors, wide), rows), rows.dtype)

    if not _is_sparse(table):
        return over(table, counts)
    used, rows = _entries(table)
    return _sparse(over(rows, take(counts, used)), used, tuple(table.shape))


def _unlisted(table: Tensor, row: int) -> Tensor:
    """A sparse gradient without this row of zeros, which an optimizer would take a step for."""
    if not _is_sparse(table) or is_traced(table):
        return table
    used, rows = _entries(table)
    return _sparse(rows[used != row], used[used != row], tuple(table.shape))


def _is_sparse(table: Tensor) -> bool:
    return getattr(table, "is_sparse", False)


def _entries(table: Tensor) -> tuple[Tensor, Tensor]:
    """Of a sparse gradient. Only a coalesced one's values can be differentiated."""
    return table._indices()[0], table.values() if table.is_coalesced() else table._values()
