"""The gradients of the segment reductions and of the segment softmax."""

from collections.abc import Set

import torch

from opwright_kernels.gradient_rows import (
    Gradients,
    Tensor,
    count_by,
    inverse,
    is_traced,
    ops,
    per_row,
    ranks,
    share_among_ties,
    sum_by,
    take,
    through_softmax,
    widened,
)


class _Slices:
    """The slices that ids label, as rows. Those that are left out get a segment of their own."""

    def __init__(self, segment_ids: Tensor, grad: Tensor) -> None:
        self._labelled, count = segment_ids.shape, grad.shape[0]
        ids = segment_ids.reshape(-1).long()
        self._is_kept = (ids >= 0) & (ids < count)
        self.ids = torch.where(self._is_kept, ids, count)
        self.grad = self.padded(grad)

    @staticmethod
    def padded(segments: Tensor) -> Tensor:
        return torch.cat([segments, segments.new_zeros(1, *segments.shape[1:])])

    def rows(self, data: Tensor) -> Tensor:
        """What is left out becomes zero, so that a NaN there goes nowhere."""
        rows = data.reshape(self.ids.shape[0], *self.grad.shape[1:])
        return torch.where(per_row(self._is_kept, rows), rows, 0)

    def gradients(self, rows: Tensor) -> Gradients:
        return {"data": rows.reshape((*self._labelled, *rows.shape[1:]))}


def of_sum(grad: Tensor, *, segment_ids: Tensor) -> Gradients:
    slices = _Slices(segment_ids, grad)
    return slices.gradients(take(slices.grad, slices.ids))


def of_mean(grad: Tensor, *, segment_ids: Tensor) -> Gradients:
    counts = count_by(segment_ids, grad.shape[0]).clamp(min=1)
    return {"data": take(widened(grad) / per_row(counts, grad), segment_ids.long())}


def of_prod(grad: Tensor, *, data: Tensor, segment_ids: Tensor) -> Gradients:
    slices = _Slices(segment_ids, grad)
    return slices.gradients(_times_the_others(slices.grad, slices.rows(data), slices.ids))


def of_max(grad: Tensor, *, data: Tensor, segment_ids: Tensor, output: Tensor) -> Gradients:
    slices = _Slices(segment_ids, grad)
    rows, extremes = slices.rows(data), slices.padded(output)
    return slices.gradients(share_among_ties(slices.grad, rows, slices.ids, extremes))


of_min = of_max


def _times_the_others(grad: Tensor, rows: Tensor, ids: Tensor) -> Tensor:
    """Multiply each row's gradient by the rest of its segment, without dividing by a zero."""
    count, rows = grad.shape[0], widened(rows)
    is_zero = rows == 0
    factors = torch.where(is_zero, 1, rows)
    products = ops.UnsortedSegmentProd(data=factors, segment_ids=ids, num_segments=count)
    other_zeros = take(sum_by(is_zero.int(), ids, count), ids) - is_zero.int()
    # One other zero makes the result zero, but not its derivative by that zero.
    zeros = torch.where(is_zero, rows, 0)
    lone_zero = take(sum_by(zeros, ids, count), ids) - zeros
    rest = torch.where(other_zeros == 0, 1, torch.where(other_zeros == 1, lone_zero, 0))
    return take(grad, ids) * (take(products, ids) / factors * rest).conj()


def of_reduce(
    grad: Tensor,
    *,
    data: Tensor,
    segment_ids: Tensor,
    mode: str,
    axis: int,
    skip_nan: bool,
    ddof: int,
    wanted: Set[str],
) -> Gradients:
    grad, rows, ids = grad.movedim(axis, 0), data.movedim(axis, 0), segment_ids.long()
    count = grad.shape[0]
    if skip_nan:
        is_number = ~rows.isnan()
        counts = sum_by(is_number.long(), ids, count)
    else:
        counts = per_row(count_by(ids, count), grad)
    if mode == "sum":
        result = take(grad, ids)
    elif mode == "mean":
        result = take(widened(grad) / counts.clamp(min=1), ids)
    elif mode in ("min", "max"):
        extremes = ops.SegmentReduce(
            data=rows.detach(), segment_ids=ids, num_segments=count, mode=mode, skip_nan=skip_nan
        )
        result = share_among_ties(grad, rows, ids, extremes, skip_nan)
    elif mode == "prod":
        result = _times_the_others(grad, torch.where(is_number, rows, 1) if skip_nan else rows, ids)
    else:
        numbers = widened(torch.where(is_number, rows, 0) if skip_nan else rows)
        deviations = numbers - take(sum_by(numbers, ids, count) / counts.clamp(min=1), ids)
        deviations = torch.where(is_number, deviations, 0) if skip_nan else deviations
        result = _through_spread(widened(grad), deviations, ids, counts - ddof, mode)
    gradients = {
        "data": (torch.where(is_number, result, 0) if skip_nan else result).movedim(0, axis)
    }
    if "fill_value" in wanted:
        gradients["fill_value"] = torch.where(counts == 0, grad, 0).sum()
    return gradients


def _through_spread(
    grad: Tensor, deviations: Tensor, ids: Tensor, freedom: Tensor, mode: str
) -> Tensor:
    """Where the spread is zero or undefined, so that it has no slope, the gradient is zero."""
    scale = inverse(freedom.clamp(min=0).to(grad.dtype))
    if mode == "var":
        return deviations * take(2 * grad * scale, ids)
    variances = sum_by(deviations.square(), ids, grad.shape[0]) * scale
    is_flat = variances == 0
    slopes = torch.where(is_flat, 0, torch.where(is_flat, 1, variances).rsqrt())
    return deviations * take(grad * scale * slopes, ids)


def of_softmax(grad: Tensor, *, output: Tensor, segment_ids: Tensor) -> Gradients:
    ids, count = segment_ids.long(), segment_ids.shape[0]
    if not is_traced(ids) and count and (largest := int(ids.max())) < count:
        count = largest + 1
    else:
        ids = ranks(ids)
    return {"data": through_softmax(grad, output, ids, count)}


def of_log_sum_exp(grad: Tensor, *, data: Tensor, segment_ids: Tensor) -> Gradients:
    weights = ops.SegmentSoftmax(data=data, segment_ids=segment_ids)
    return {"data": weights * take(grad, segment_ids.long())}
