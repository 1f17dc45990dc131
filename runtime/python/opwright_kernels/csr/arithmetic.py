"""Kernels that work on a CSR matrix's values, entry by entry or row by row.

Another backend reuses a kernel by passing its own modules of primitives.
"""

from typing import Any

import numpy as np

from opwright_kernels.primitives.numpy import csr, segments
from opwright_runtime._core.devices import Array
from opwright_runtime._csr import CSRMatrix


def add(a: CSRMatrix, b: CSRMatrix, alpha: Array, beta: Array, *, using: Any = csr) -> CSRMatrix:
    if not a.same_pattern(b):
        total: CSRMatrix = using.weighted_sum(a, b, alpha, beta)
        return total
    with np.errstate(all="ignore"):
        return a.adopt_values(alpha * a.values + beta * b.values)


def scale(a: CSRMatrix, b: Array) -> CSRMatrix:
    factors = csr.spread(b.ravel(), csr.batch_offsets(a)) if b.ndim else b
    with np.errstate(all="ignore"):
        return a.adopt_values(a.values * factors)


def softmax(logits: CSRMatrix, *, reducing: Any = segments) -> CSRMatrix:
    return logits.adopt_values(reducing.softmax_segments(logits.values, logits.indptr))


def softmax_grad(
    softmax: CSRMatrix,
    grad_softmax: CSRMatrix,
    *,
    using: Any = csr,
    reducing: Any = segments,
) -> CSRMatrix:
    aligned = softmax.same_pattern(grad_softmax)
    grads = grad_softmax.values if aligned else using.values_at(grad_softmax, softmax)
    means = reducing.reduce_segments(grads, softmax.indptr, weights=softmax.values)
    values = csr.spread(-means, softmax.indptr)
    with np.errstate(all="ignore"):
        values += grads
        values *= softmax.values
    return softmax.adopt_values(values)
