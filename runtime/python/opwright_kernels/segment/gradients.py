"""The gradients of the segment reductions that have TensorFlow's names."""

from array_api_compat import array_namespace

from opwright_kernels.gradient_rows import (
    Gradients,
    Tensor,
    as_ids,
    cast,
    conj,
    count_true,
    count_up,
    flat,
    is_complex,
    max_by,
    ops,
    padded,
    per_member,
    per_row,
    precise,
    share_among_ties,
    sum_by,
    take,
    take_or_zero,
)
from opwright_runtime import is_traced, stop_gradient

_LOG_RANGE = 700  # A product whose logarithm is beyond this is near the end of float64's range.


class _Slices:
    """The slices that ids label, as rows. Those that are left out get a segment of their own."""

    def __init__(self, segment_ids: Tensor, grad: Tensor) -> None:
        self._labelled, count = segment_ids.shape, grad.shape[0]
        self._xp, ids = array_namespace(grad), as_ids(flat(segment_ids))
        self._is_kept = (ids >= 0) & (ids < count)
        self.ids = self._xp.where(self._is_kept, ids, count)
        self.grad = padded(grad)

    def rows(self, data: Tensor) -> Tensor:
        """What is left out becomes one, so that a NaN there goes nowhere."""
        rows = data.reshape((self.ids.shape[0], *self.grad.shape[1:]))
        return self._xp.where(per_row(self._is_kept, rows), rows, 1)

    def gradients(self, rows: Tensor) -> Gradients:
        return {"data": rows.reshape((*self._labelled, *rows.shape[1:]))}


def of_sum(grad: Tensor, *, segment_ids: Tensor) -> Gradients:
    rows = take_or_zero(grad, flat(segment_ids))
    is_flat = segment_ids.ndim == 1
    return {"data": rows if is_flat else rows.reshape((*segment_ids.shape, *rows.shape[1:]))}


def of_mean(grad: Tensor, *, segment_ids: Tensor) -> Gradients:
    return of_sum(per_member(grad, flat(segment_ids)), segment_ids=segment_ids)


def of_prod(grad: Tensor, *, data: Tensor, segment_ids: Tensor) -> Gradients:
    slices = _Slices(segment_ids, grad)
    return slices.gradients(times_the_others(slices.grad, slices.rows(data), slices.ids))


def of_max(grad: Tensor, *, data: Tensor, segment_ids: Tensor, output: Tensor) -> Gradients:
    slices = _Slices(segment_ids, grad)
    rows, extremes = slices.rows(data), padded(output)
    return slices.gradients(share_among_ties(slices.grad, rows, slices.ids, extremes))


of_min = of_max


def times_the_others(grad: Tensor, rows: Tensor, ids: Tensor) -> Tensor:
    """Multiply each row's gradient by the rest of its segment."""
    xp, count, rows = array_namespace(grad), grad.shape[0], precise(rows)
    if not is_traced(rows):
        products = ops.UnsortedSegmentProd(data=rows, segment_ids=ids, num_segments=count)
        is_tame = xp.all(xp.abs(xp.log(xp.abs(stop_gradient(products)))) < _LOG_RANGE)
        if not is_traced(is_tame) and is_tame:
            return take(precise(grad), ids) * conj(take(products, ids) / rows)
    return take(precise(grad), ids) * conj(_product_of_any_others(rows, ids, count))


def _product_of_any_others(rows: Tensor, ids: Tensor, count: int) -> Tensor:
    """A zero, an infinity or a NaN cannot be divided out, so those are counted apart."""
    xp = array_namespace(rows)

    def among_others(flags: Tensor) -> Tensor:
        counts = take(count_true(flags, ids, count), ids)
        return counts - cast(flags, counts.dtype)

    is_zero, is_finite = rows == 0, xp.isfinite(rows)
    # A complex infinity has no one direction, so it counts as a NaN.
    is_infinite = xp.zeros_like(is_zero) if is_complex(rows) else xp.isinf(rows)
    factors = xp.where(is_finite & ~is_zero, rows, 1)
    if not is_complex(rows):
        factors = xp.where(is_infinite & (rows < 0), -1, factors)
    others = _product_of_others(factors, ids, count)

    zeros, infinities = among_others(is_zero), among_others(is_infinite) > 0
    # One other zero makes the result zero, but not its derivative by that zero.
    own_zero = xp.where(is_zero, rows, 0)
    lone_zero = take(sum_by(own_zero, ids, count), ids) - own_zero
    by_zero = xp.where((zeros == 1) & xp.isfinite(others), others, 0) * lone_zero
    result = xp.where(zeros > 0, by_zero, others)
    if not is_complex(rows):
        infinite = xp.copysign(xp.full_like(others, xp.inf), stop_gradient(others))
        result = xp.where(infinities, infinite, result)
    is_nan = (among_others(~is_finite & ~is_infinite) > 0) | (infinities & (zeros > 0))
    return xp.where(is_nan, xp.nan, result)


def _product_of_others(factors: Tensor, ids: Tensor, count: int) -> Tensor:
    """For finite factors, none of them zero.

    A segment's product may be out of range where that of all its factors but one is not. Then the
    factor that pulls hardest that way is kept out of it, as a pivot.
    """
    xp = array_namespace(factors)
    logs = xp.log(xp.abs(stop_gradient(factors)))
    totals = take(sum_by(logs, ids, count), ids)
    pulls = xp.where(totals < 0, -logs, logs)
    is_candidate = (xp.abs(totals) > _LOG_RANGE) & (pulls == take(max_by(pulls, ids, count), ids))
    places = per_row(count_up(factors.shape[0], factors), factors)
    is_pivot = places == take(max_by(xp.where(is_candidate, places, -1), ids, count), ids)

    def product(rows: Tensor) -> Tensor:
        return take(ops.UnsortedSegmentProd(data=rows, segment_ids=ids, num_segments=count), ids)

    rest = xp.where(is_pivot, 1, factors)
    pivots = xp.where(is_pivot, 1, product(xp.where(is_pivot, factors, 1)))
    has_pivot = xp.abs(totals) > _LOG_RANGE
    whole = product(rest)
    return xp.where(has_pivot, whole * (pivots / rest), whole / rest)
