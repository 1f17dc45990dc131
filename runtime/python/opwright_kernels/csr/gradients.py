"""The gradients of the CSR ops. That of a matrix is a matrix with the same positions."""

from collections.abc import Set

import torch

from opwright_kernels.gradient_rows import (
    Gradients,
    Tensor,
    ops,
    row_ranks,
    sum_by,
    take,
)
from opwright_runtime._adapters.torch.csr import TensorCSR


def _conjugate(matrix: TensorCSR, flag: bool = True) -> TensorCSR:
    return matrix.with_values(matrix.values.conj()) if flag else matrix


def of_matmul(
    grad: Tensor,
    *,
    a: TensorCSR,
    b: Tensor,
    transpose_a: bool,
    transpose_b: bool,
    adjoint_a: bool,
    adjoint_b: bool,
    transpose_output: bool,
    conjugate_output: bool,
    wanted: Set[str],
) -> Gradients:
    grad = grad.mT if transpose_output else grad
    grad = grad.conj() if conjugate_output else grad
    flips_a, flips_b = transpose_a or adjoint_a, transpose_b or adjoint_b
    gradients: Gradients = {}
    if "b" in wanted:
        gradients["b"] = ops.SparseMatrixMatMul(
            a=_conjugate(a, not adjoint_a),
            b=grad,
            transpose_a=not flips_a,
            transpose_output=flips_b,
            conjugate_output=adjoint_b,
        )
    if "a" in wanted:
        right = b if flips_b else b.mT
        right = right if adjoint_b else right.conj()
        left, right = (right.mT, grad.mT) if flips_a else (grad, right)
        pattern = a.with_values(a.values.detach())
        sampled = ops.SparseMatrixSampledMatMul(pattern=pattern, a=left, b=right)
        gradients["a"] = _conjugate(sampled, adjoint_a)
    return gradients


def of_sampled_matmul(
    grad: TensorCSR, *, pattern: TensorCSR, a: Tensor, b: Tensor, wanted: Set[str]
) -> Gradients:
    gradients: Gradients = {}
    if "pattern" in wanted:
        gradients["pattern"] = pattern.with_values(torch.zeros_like(pattern.values))
    if "a" in wanted:
        gradients["a"] = ops.SparseMatrixMatMul(a=grad, b=b, adjoint_b=True)
    if "b" in wanted:
        gradients["b"] = ops.SparseMatrixMatMul(a=grad, b=a.conj(), transpose_a=True).mT
    return gradients


def _values_at(source: TensorCSR, values: Tensor, target: TensorCSR) -> Tensor:
    """Move values from one matrix's positions to another's. Those that it lacks are zero."""
    keys = row_ranks(torch.cat([torch.stack(x._coordinates(), 1) for x in (source, target)]))
    return take(sum_by(values, keys[: source.nnz], keys.shape[0]), keys[source.nnz :])


def of_softmax_gradient(
    upstream: TensorCSR, *, softmax: TensorCSR, grad_softmax: TensorCSR
) -> Gradients:
    p, u = softmax.values, upstream.values
    g = _values_at(grad_softmax, grad_softmax.values, softmax)
    rows = torch.repeat_interleave(softmax.indptr.diff(), output_size=softmax.nnz)

    def expected(x: Tensor) -> Tensor:
        return take(sum_by(p * x, rows, softmax.indptr.shape[0] - 1), rows)

    by_grad = _values_at(softmax, p * (u - expected(u)), grad_softmax)
    return {
        "softmax": softmax.with_values(u * (g - expected(g)) - g * expected(u)),
        "grad_softmax": grad_softmax.with_values(by_grad),
    }


def of_from_coo(grad: TensorCSR, *, indices: Tensor) -> Gradients:
    places = row_ranks(indices)  # No position repeats, so each rank is a place.
    return {"values": take(grad.values, places)}


def of_to_coo(grad: Tensor, *, sparse_matrix: TensorCSR) -> Gradients:
    return {"sparse_matrix": sparse_matrix.with_values(grad)}


def of_from_dense(grad: TensorCSR) -> Gradients:
    return {"dense_input": ops.CSRSparseMatrixToDense(sparse_input=grad)}


def of_to_dense(grad: Tensor, *, sparse_input: TensorCSR) -> Gradients:
    return {"sparse_input": sparse_input.with_values(grad[tuple(sparse_input._coordinates())])}
