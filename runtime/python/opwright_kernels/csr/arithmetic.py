"""Kernels that work on a CSR matrix's values, entry by entry or row by row."""

from collections.abc import Callable

import numpy as np

from opwright_kernels.primitives.numpy import csr
from opwright_kernels.primitives.numpy.accumulators import double_precision
from opwright_kernels.primitives.protocol import Primitives
from opwright_runtime import Array, CSRMatrix


def add(using: Primitives, a: CSRMatrix, b: CSRMatrix, alpha: Array, beta: Array) -> CSRMatrix:
    if not a.same_pattern(b):
        return using.weighted_sum(a, b, alpha, beta)
    alpha, beta = (x.astype(double_precision(a.dtype)) for x in (alpha, beta))
    return _with_values(using, a, lambda part: alpha * a.values[part] + beta * b.values[part])


def scale(using: Primitives, a: CSRMatrix, b: Array) -> CSRMatrix:
    if b.dtype == np.complex64:  # Its product takes several steps, of which one may overflow.
        b = b.astype(np.complex128)
    factors = csr.spread(b.ravel(), csr.batch_offsets(a)) if b.ndim else b
    with np.errstate(all="ignore"):
        return a.adopt_values((a.values * factors).astype(a.dtype, copy=False))


def softmax(using: Primitives, logits: CSRMatrix) -> CSRMatrix:
    return logits.adopt_values(using.softmax_segments(logits.values, logits.indptr))


def softmax_grad(using: Primitives, softmax: CSRMatrix, grad_softmax: CSRMatrix) -> CSRMatrix:
    aligned = softmax.same_pattern(grad_softmax)
    grads = grad_softmax.values if aligned else using.values_at(grad_softmax, softmax)
    shares, wide = softmax.values, double_precision(softmax.dtype)
    means = using.reduce_segments(grads, softmax.indptr, weights=shares, dtype=wide)
    means = csr.spread(means, softmax.indptr)
    return _with_values(using, softmax, lambda part: (grads[part] - means[part]) * shares[part])


def _with_values(
    using: Primitives, matrix: CSRMatrix, compute: Callable[[slice], Array]
) -> CSRMatrix:
    """Compute new values a part at a time, so that wider ones never leave the cache."""
    values = using.xp.empty(matrix.nnz, matrix.dtype)

    def fill(part: slice) -> None:
        with np.errstate(all="ignore"):  # Each thread has a state of its own.
            values[part] = compute(part)

    using.for_row_blocks(fill, values)
    return matrix.adopt_values(values)
