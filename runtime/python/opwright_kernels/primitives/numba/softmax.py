"""The softmax of each segment of a vector, in two passes around NumPy's `exp`, and its gradient."""

import math

import numpy as np

from opwright_kernels.primitives.numba import runs
from opwright_kernels.primitives.numba.copying import copy_into
from opwright_kernels.primitives.numba.jit import jit
from opwright_kernels.primitives.numba.rows import BLOCK, row_of
from opwright_kernels.primitives.numba.threads import for_ranges, for_segments
from opwright_kernels.primitives.numba.tiles import add, divide, maximum, new_tile
from opwright_kernels.primitives.numpy import aggregates
from opwright_kernels.primitives.numpy import segments as reference
from opwright_kernels.primitives.numpy.accumulators import compute_dtype
from opwright_kernels.primitives.protocol import Primitives
from opwright_runtime import Array

# Neighbouring entries take a lane each. The number is fixed, since it sets the order of the sum.
_LANES = 16
_WORK_PER_ENTRY = 6


def softmax_segments(values: Array, offsets: Array) -> Array:
    if values.ndim > 1:
        return reference.softmax_segments(values, offsets)
    result = np.empty(len(values), values.dtype)
    wide = compute_dtype(values.dtype)

    def run_part(start: int, stop: int) -> None:
        bounds = offsets[start : stop + 1]
        entries = slice(bounds[0], bounds[-1])
        if wide == values.dtype:
            logits, powers = np.ascontiguousarray(values[entries]), result[entries]
        else:
            logits = powers = np.empty(bounds[-1] - bounds[0], wide)
            copy_into(logits, values[entries])
        _subtract_peaks(bounds, logits, powers)
        with np.errstate(all="ignore"):
            np.exp(powers, out=powers)
        _divide_by_sums(bounds, powers)
        if wide != values.dtype:
            copy_into(result[entries], powers)

    for_segments(run_part, offsets, _WORK_PER_ENTRY * len(values) + len(offsets))
    return result


@jit
def _subtract_peaks(offsets: Array, logits: Array, shifted: Array) -> None:
    lowest = new_tile(logits, _LANES, -math.inf)
    for segment in range(len(offsets) - 1):
        begin = row_of(offsets, segment) - offsets[0]
        end = row_of(offsets, segment + 1) - offsets[0]
        peaks = lowest
        for i in range(begin, end, _LANES):
            peaks = maximum(peaks, runs.load_run(lowest, logits, i, end))
        peak = runs.greatest_lane(peaks)
        shift = new_tile(logits, _LANES, 0 if peak == -math.inf else -peak)
        for i in range(begin, end, _LANES):
            runs.store_run(add(runs.load_run(lowest, logits, i, end), shift), shifted, i, end)


@jit
def _divide_by_sums(offsets: Array, powers: Array) -> None:
    zeros = new_tile(powers, _LANES, 0)
    for segment in range(len(offsets) - 1):
        begin = row_of(offsets, segment) - offsets[0]
        end = row_of(offsets, segment + 1) - offsets[0]
        total = 0.0
        for block in range(begin, end, BLOCK * _LANES):
            sums = zeros
            for i in range(block, min(block + BLOCK * _LANES, end), _LANES):
                sums = add(sums, runs.load_run(zeros, powers, i, end))
            total += runs.sum_of_lanes(sums)
        for i in range(begin, end, _LANES):
            runs.store_run(divide(runs.load_run(zeros, powers, i, end), total), powers, i, end)


def through_softmax(
    using: Primitives, weights: Array, grad: Array, ids: Array, num_segments: int
) -> Array:
    # float64 needs the reference's sums, whose errors do not grow with a segment's length.
    if weights.dtype != np.float32:
        return aggregates.through_softmax(using, weights, grad, ids, num_segments)
    weights, grad, ids = map(np.ascontiguousarray, (weights, grad, ids))
    means, totals = np.zeros((2, num_segments, weights.shape[1]))
    _weighted_means(weights, grad, ids, means, totals)
    result = np.empty(weights.shape, weights.dtype)

    def run_part(start: int, stop: int) -> None:
        rows = slice(start, stop)
        _weigh_deviations(weights[rows], grad[rows], ids[rows], means, result[rows])

    for_ranges(run_part, len(ids), weights.size)
    return result


@jit
def _weighted_means(weights: Array, grad: Array, ids: Array, means: Array, totals: Array) -> None:
    for i in range(len(ids)):
        if ids[i] >= 0:
            segment = np.uintp(ids[i])
            for j in range(weights.shape[1]):
                weight = np.float64(weights[i, j])
                means[segment, j] += weight * grad[i, j]
                totals[segment, j] += weight
    for i in range(len(means)):
        for j in range(means.shape[1]):
            means[i, j] = 0 if totals[i, j] == 0 else means[i, j] / totals[i, j]


@jit
def _weigh_deviations(weights: Array, grad: Array, ids: Array, means: Array, result: Array) -> None:
    for i in range(len(ids)):
        segment, is_kept = np.uintp(ids[i]), ids[i] >= 0
        for j in range(weights.shape[1]):
            result[i, j] = weights[i, j] * (grad[i, j] - means[segment, j]) if is_kept else 0
