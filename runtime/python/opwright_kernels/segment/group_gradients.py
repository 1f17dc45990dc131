"""The gradients of a group-by. Each serves an op with ids, and its twin with offsets."""

import math
from collections.abc import Sequence, Set

from array_api_compat import array_namespace

from opwright_kernels.gradient_rows import (
    Gradients,
    Shape,
    Tensor,
    as_ids,
    broadcast,
    cast,
    conj,
    count_by,
    count_true,
    count_up,
    divided,
    flat,
    ids_from_offsets,
    ignoring,
    is_complex,
    max_by,
    move_axis,
    ops,
    padded,
    per_row,
    precise,
    ranks,
    root,
    share_among_ties,
    sum_by,
    take,
    zeros,
)
from opwright_kernels.primitives.modes import MODES, Fold, Term
from opwright_kernels.segment.gradients import of_mean, of_sum, times_the_others
from opwright_runtime import is_traced, stop_gradient

_WITH_FIXED_SLOPES = frozenset(["sum", "mean", "first", "last", "count", "any", "all"])


class _Rows:
    """The values as rows with an id each. What is left out gets a last segment of its own."""

    def __init__(
        self,
        shape: Shape,
        segment_ids: Tensor | None,
        offsets: Tensor | None,
        axis: int,
        along_axis: bool,
        output_shape: Shape | None = None,
    ) -> None:
        """`output_shape` is for the ops that give a slice for each segment."""
        self._axis = axis = axis % len(shape)
        self._axes = 1 if along_axis or segment_ids is None else segment_ids.ndim
        self._shape, self._along_axis = shape, along_axis
        self._lanes = (*shape[:axis], *shape[axis + self._axes :])
        self._is_kept: Tensor | None = None
        self._is_counted: Tensor | None = None
        if segment_ids is None:
            self.ids, self.count = ids_from_offsets(offsets, shape[axis]), offsets.shape[0] - 1  # type: ignore[union-attr]
            return
        xp, ids = array_namespace(segment_ids), as_ids(segment_ids)
        ids = self._as_rows(ids) if along_axis else flat(ids)
        if is_traced(ids) or (ids.shape[0] and int(xp.min(ids)) < 0):
            self._is_kept = ids >= 0
        ids, count = _compacted(ids) if output_shape is None else (ids, output_shape[axis])
        if along_axis:
            lanes = math.prod(self._lanes)
            cells = ids.reshape((shape[axis], lanes)) * lanes + count_up(lanes, ids)
            ids, count = (flat(cells), count * lanes) if output_shape else _compacted(flat(cells))
        if self._is_kept is not None:
            ids, count = xp.where(self._is_kept, ids, count), count + 1
        self.ids, self.count = ids, count

    def _as_rows(self, values: Tensor) -> Tensor:
        axis, shape = self._axis, self._shape
        n = math.prod(shape[axis : axis + self._axes])
        return self._front(values.reshape((*shape[:axis], n, *shape[axis + self._axes :])))

    def _front(self, tensor: Tensor) -> Tensor:
        rows = move_axis(tensor, self._axis, 0) if self._axis else tensor
        return flat(rows) if self._along_axis else rows

    def of_data(self, data: Tensor, skip_nan: bool = False) -> Tensor:
        """Note which values count, for `counted`, `counts` and `gradient`."""
        rows = self._as_rows(data)
        if self._is_kept is not None:
            self._is_counted = per_row(self._is_kept, rows)
        if skip_nan:
            is_number = rows == rows
            self._is_counted = is_number if self._is_kept is None else is_number & self._is_counted
        return rows

    def of_values(self, values: Tensor) -> Tensor:
        """For a tensor of the data's shape, with zeros for what does not count."""
        return self.counted(self._as_rows(values))

    def of_segments(self, slices: Tensor) -> Tensor:
        """For a tensor with a slice for each segment."""
        rows = self._front(slices)
        return rows if self._is_kept is None else padded(rows)

    def counted(self, rows: Tensor, otherwise: float = 0) -> Tensor:
        if self._is_counted is None:
            return rows
        return array_namespace(rows).where(self._is_counted, rows, otherwise)

    def counts(self, rows: Tensor) -> Tensor:
        if self._is_counted is None or self._is_counted.shape != rows.shape:
            return per_row(count_by(self.ids, self.count), rows)
        return count_true(self._is_counted, self.ids, self.count)

    def total_left_out(self, values: Tensor) -> Tensor:
        xp, rows = array_namespace(values), precise(self._as_rows(values))
        is_counted = (
            xp.ones_like(rows, dtype=xp.bool) if self._is_counted is None else self._is_counted
        )
        return xp.sum(xp.where(is_counted, 0, rows))

    def gradient(self, rows: Tensor) -> Tensor:
        rows = self.counted(rows)
        if self._along_axis:
            rows = rows.reshape((self._shape[self._axis], *self._lanes))
        return (move_axis(rows, 0, self._axis) if self._axis else rows).reshape(self._shape)


def _compacted(ids: Tensor) -> tuple[Tensor, int]:
    """Ids that group alike, and a bound on them that is no more than their number."""
    count = ids.shape[0]
    if (
        not is_traced(ids)
        and count
        and 0 <= (largest := int(array_namespace(ids).max(ids))) < count
    ):
        return ids, largest + 1
    return ranks(ids), count


def _real(tensor: Tensor) -> Tensor:
    return array_namespace(tensor).real(tensor) if is_complex(tensor) else tensor


def _or_blank(data: Tensor | None, shape: Shape, grad: Tensor) -> Tensor:
    """Data that was not kept is needed only for its shape."""
    return broadcast(zeros((), grad), shape) if data is None else data


def _unread(wanted: Set[str], skip_nan: bool, mode: str) -> list[str]:
    """Whether the data is read: to find its NaNs, or because the slopes depend on it."""
    is_read = skip_nan or ("data" in wanted and mode not in _WITH_FIXED_SLOPES)
    return [] if is_read else ["data"]


@ignoring(_unread)
def of_reduce(
    grad: Tensor,
    *,
    data: Tensor | None,
    data_shape: Shape,
    mode: str,
    axis: int,
    skip_nan: bool,
    ddof: int,
    dtype: str | None,
    wanted: Set[str],
    segment_ids: Tensor | None = None,
    offsets: Tensor | None = None,
    along_axis: bool = False,
) -> Gradients:
    is_by_rows = axis == 0 and not along_axis and "fill_value" not in wanted
    if is_by_rows and mode in ("sum", "mean") and not skip_nan and dtype is None:
        ids = ids_from_offsets(offsets, data_shape[0]) if segment_ids is None else segment_ids
        return (of_sum if mode == "sum" else of_mean)(grad, segment_ids=ids)

    by = _Rows(data_shape, segment_ids, offsets, axis, along_axis, tuple(grad.shape))
    rows = by.of_data(_or_blank(data, data_shape, grad), skip_nan)
    grad, gradients = by.of_segments(grad), {}
    if "data" in wanted and mode == "median":
        gradients["data"] = by.gradient(_through_quantile(by, grad, rows, 0.5, "linear", skip_nan))
    elif "data" in wanted:
        grad_of_rows = grad if dtype is None else precise(grad)
        gradients["data"] = by.gradient(_through_mode(by, grad_of_rows, rows, mode, skip_nan, ddof))
    if "fill_value" in wanted:
        gradients["fill_value"] = _total_where_empty(by, grad, rows)
    return gradients


def _total_where_empty(by: _Rows, grad: Tensor, rows: Tensor) -> Tensor:
    xp = array_namespace(grad)
    return xp.sum(xp.where(by.counts(rows) == 0, precise(grad), 0))


def _through_mode(
    by: _Rows, grad: Tensor, rows: Tensor, mode: str, skip_nan: bool, ddof: int
) -> Tensor:
    xp, how, ids, count = array_namespace(grad), MODES[mode], by.ids, by.count
    if how.term is Term.POSITION:
        places = per_row(count_up(rows.shape[0], rows), rows) + xp.zeros_like(rows, dtype=xp.int64)
        places = by.counted(places + 1 if how.fold is Fold.MAXIMUM else rows.shape[0] - places)
        return xp.where(places == take(max_by(places, ids, count), ids), take(grad, ids), 0)
    if how.term is not Term.VALUE:
        return xp.zeros_like(rows)
    if how.is_spread:
        counts = by.counts(rows)
        freedom = xp.where(counts > ddof, counts - ddof, 0)
        return _through_spread(by, _real(grad), rows, counts, freedom, how.takes_root)
    if how.fold is Fold.MULTIPLY:
        return times_the_others(grad, by.counted(rows, 1), ids)
    if how.fold.selects:
        extremes = ops.SegmentReduce(
            data=stop_gradient(rows),
            segment_ids=ids,
            num_segments=count,
            mode=mode,
            skip_nan=skip_nan,
        )
        return share_among_ties(grad, rows, ids, extremes, skip_nan)
    if how.divides:
        grad = cast(divided(grad, by.counts(rows)), grad.dtype)
    return take(grad, ids)


def _shifted_halves(by: _Rows, rows: Tensor) -> Tensor:
    """Half of each value's distance from one of its segment's own.

    That cannot overflow, and is exactly zero for equal values.
    """
    xp, ids, count = array_namespace(rows), by.ids, by.count
    origins = max_by(by.counted(_real(rows), -xp.inf), ids, count)
    if is_complex(rows):
        origins = origins + 1j * max_by(by.counted(xp.imag(rows), -xp.inf), ids, count)
    return by.counted(by.counted(rows) / 2 - take(origins / 2, ids))


def _through_spread(
    by: _Rows, grad: Tensor, rows: Tensor, counts: Tensor, freedom: Tensor, takes_root: bool
) -> Tensor:
    """Where the spread is zero or undefined, so that it has no slope, the gradient is zero."""
    xp, ids, count = array_namespace(grad), by.ids, by.count
    # In float64, narrower values can neither overflow nor lose a digit. Its own need more care.
    is_wide = rows.dtype in (xp.float64, xp.complex128)
    rows = _shifted_halves(by, rows) if is_wide else by.counted(precise(rows))
    deviations = by.counted(rows - take(divided(sum_by(rows, ids, count), counts), ids))
    if not takes_root:
        return deviations * take(divided(grad, freedom) * (4 if is_wide else 2), ids)
    if is_wide:  # The slope does not depend on the scale, so the squares can stay in range.
        deviations = divided(deviations, take(max_by(xp.abs(deviations), ids, count), ids))
    squares = _real(sum_by(deviations * conj(deviations), ids, count))
    return deviations * take(divided(grad, root(squares * freedom)), ids)


@ignoring(lambda wanted, skip_nan: _unread(wanted, skip_nan, "median"))
def of_quantile(
    grad: Tensor,
    *,
    data: Tensor | None,
    data_shape: Shape,
    q: float | Sequence[float],
    method: str,
    axis: int,
    skip_nan: bool,
    wanted: Set[str],
    segment_ids: Tensor | None = None,
    offsets: Tensor | None = None,
    along_axis: bool = False,
) -> Gradients:
    xp = array_namespace(grad)
    fractions, grads = (q, grad) if isinstance(q, Sequence) else ([q], grad[None])
    by = _Rows(data_shape, segment_ids, offsets, axis, along_axis, tuple(grads.shape[1:]))
    rows, gradients = by.of_data(_or_blank(data, data_shape, grad), skip_nan), {}
    if "data" in wanted:
        total = precise(xp.zeros_like(rows))
        for i, fraction in enumerate(fractions):
            total = total + _through_quantile(
                by, by.of_segments(grads[i]), rows, fraction, method, skip_nan
            )
        gradients["data"] = by.gradient(total)
    if "fill_value" in wanted:
        gradients["fill_value"] = _total_where_empty(
            by, by.of_segments(xp.sum(precise(grads), axis=0)), rows
        )
    return gradients


def _through_quantile(
    by: _Rows, grad: Tensor, rows: Tensor, fraction: float, method: str, skip_nan: bool
) -> Tensor:
    """Equal values share what goes to one of them."""

    def through(grad: Tensor, method: str) -> Tensor:
        segments = {"segment_ids": by.ids, "num_segments": by.count, "skip_nan": skip_nan}
        chosen = ops.SegmentQuantile(
            data=stop_gradient(rows), q=fraction, method=method, **segments
        )
        return share_among_ties(grad, rows, by.ids, chosen, skip_nan)

    if method not in ("linear", "midpoint"):
        return through(grad, method)
    grad, places = precise(grad), fraction * precise(by.counts(rows) - 1)
    upper = places - array_namespace(grad).floor(places) if method == "linear" else 0.5
    return through(grad * (1 - upper), "lower") + through(grad * upper, "higher")


@ignoring(_unread)
def of_cumulative(
    grad: Tensor,
    *,
    data: Tensor | None,
    data_shape: Shape,
    mode: str,
    axis: int,
    skip_nan: bool,
    wanted: Set[str],
    segment_ids: Tensor | None = None,
    offsets: Tensor | None = None,
    along_axis: bool = False,
) -> Gradients:
    by = _Rows(data_shape, segment_ids, offsets, axis, along_axis)
    rows, gradients = by.of_data(_or_blank(data, data_shape, grad), skip_nan), {}
    if "data" in wanted:
        result = _through_running(by, precise(by.of_values(grad)), rows, mode, skip_nan)
        gradients["data"] = by.gradient(result)
    if "fill_value" in wanted:
        gradients["fill_value"] = by.total_left_out(grad)
    return gradients


def _through_running(by: _Rows, grad: Tensor, rows: Tensor, mode: str, skip_nan: bool) -> Tensor:
    xp, fold = array_namespace(grad), MODES[mode].fold

    def running(values: Tensor, mode: str, skip_nan: bool = False) -> Tensor:
        return ops.SegmentCumulative(data=values, segment_ids=by.ids, mode=mode, skip_nan=skip_nan)

    def from_here_on(values: Tensor) -> Tensor:
        backwards = {"data": xp.flip(values, axis=0), "segment_ids": xp.flip(by.ids, axis=0)}
        return xp.flip(ops.SegmentCumulative(**backwards), axis=0)

    if fold is Fold.ADD:
        return from_here_on(grad)
    if fold.selects:
        # Each extreme is that of the latest value that reached it.
        is_record = rows == running(stop_gradient(rows), mode, skip_nan)
        is_record = is_record if skip_nan else is_record | xp.isnan(rows)
        places = xp.where(is_record, per_row(count_up(rows.shape[0], rows), rows), -1)
        sources = {"segment_ids": running(places, "max"), "num_segments": rows.shape[0]}
        return ops.SegmentReduce(data=grad, mode="sum", along_axis=True, **sources)
    factors = by.counted(precise(rows), 1)
    is_zero = factors == 0
    result = from_here_on(grad * conj(running(factors, "prod"))) / conj(
        xp.where(is_zero, 1, factors)
    )
    # A zero cannot be divided out. After two of them, nothing is left of a second derivative.
    zeros_so_far = running(is_zero, "sum")
    for nth in (1, 2):
        is_nth = is_zero & (zeros_so_far == nth)
        others = running(xp.where(is_nth, 1, factors), "prod")
        result = xp.where(is_nth, from_here_on(grad * conj(others)), result)
    return result


def of_softmax(
    grad: Tensor,
    *,
    output: Tensor,
    axis: int,
    segment_ids: Tensor | None = None,
    offsets: Tensor | None = None,
    along_axis: bool = False,
) -> Gradients:
    if axis == 0 and segment_ids is not None and segment_ids.ndim == 1:
        return {"data": ops.SegmentSoftmaxGrad(softmax=output, grad=grad, segment_ids=segment_ids)}
    by = _Rows(tuple(output.shape), segment_ids, offsets, axis, along_axis)
    weights = by.of_data(output)
    rows = ops.SegmentSoftmaxGrad(softmax=weights, grad=by.of_values(grad), segment_ids=by.ids)
    return {"data": by.gradient(rows)}


@ignoring(lambda wanted: [] if "softmax" in wanted else ["grad"])
def of_softmax_gradient(
    upstream: Tensor, *, softmax: Tensor, grad: Tensor, segment_ids: Tensor, wanted: Set[str]
) -> Gradients:
    gradients = {}
    if "grad" in wanted:
        gradients["grad"] = ops.SegmentSoftmaxGrad(
            softmax=softmax, grad=upstream, segment_ids=segment_ids
        )
    if "softmax" in wanted:
        by = _Rows(tuple(softmax.shape), segment_ids, None, 0, False)
        weights = precise(by.of_data(softmax))
        totals = sum_by(weights, by.ids, by.count)

        def deviations(values: Tensor) -> Tensor:
            values = precise(by.of_values(values))
            means = divided(sum_by(values * weights, by.ids, by.count), totals)
            return values - take(means, by.ids)

        gradients["softmax"] = by.gradient(deviations(upstream) * deviations(grad))
    return gradients


def _weights(by: _Rows, data: Tensor, skip_nan: bool) -> Tensor:
    scores = by.counted(precise(by.of_data(data, skip_nan)), -math.inf)
    return ops.SegmentSoftmax(data=scores, segment_ids=by.ids)


def of_log_softmax(
    grad: Tensor,
    *,
    data: Tensor,
    axis: int,
    skip_nan: bool,
    segment_ids: Tensor | None = None,
    offsets: Tensor | None = None,
    along_axis: bool = False,
) -> Gradients:
    by = _Rows(tuple(data.shape), segment_ids, offsets, axis, along_axis)
    weights, grad = _weights(by, data, skip_nan), precise(by.of_values(grad))
    rows = grad - weights * take(sum_by(grad, by.ids, by.count), by.ids)
    return {"data": by.gradient(rows)}


def of_log_sum_exp(
    grad: Tensor,
    *,
    data: Tensor,
    axis: int,
    skip_nan: bool,
    segment_ids: Tensor | None = None,
    offsets: Tensor | None = None,
    along_axis: bool = False,
) -> Gradients:
    by = _Rows(tuple(data.shape), segment_ids, offsets, axis, along_axis, tuple(grad.shape))
    rows = _weights(by, data, skip_nan) * take(by.of_segments(grad), by.ids)
    return {"data": by.gradient(rows)}
