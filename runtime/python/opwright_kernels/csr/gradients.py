"""The gradients of the CSR ops. That of a matrix is a matrix with the same positions."""

import math
from collections.abc import Set
from typing import Any, TypeAlias

from array_api_compat import array_namespace

from opwright_kernels.gradient_rows import (
    Gradients,
    Shape,
    Tensor,
    as_ids,
    conj,
    count_up,
    flat,
    ids_from_offsets,
    ignoring,
    is_complex,
    multiplies,
    normalized,
    ops,
    precise,
    row_ranks,
    sum_by,
    take,
    take_or_zero,
    values_at,
)
from opwright_runtime import stop_gradient

Matrix: TypeAlias = Any  # a `CSRMatrix` of PyTorch's or JAX's arrays


def _conjugate(matrix: Matrix, flag: bool = True) -> Matrix:
    return matrix.with_values(conj(matrix.values)) if flag and is_complex(matrix.values) else matrix


def _precise(matrix: Matrix) -> Matrix:
    return matrix.with_values(precise(matrix.values))


def _rows(matrix: Matrix) -> Tensor:
    """Of each entry, counting through a whole batch."""
    return ids_from_offsets(matrix.indptr, matrix.nnz)


def _positions(matrix: Matrix) -> Tensor:
    return array_namespace(matrix.values).stack([_rows(matrix), as_ids(matrix.indices)], axis=1)


def _sampled(source: Matrix, target: Matrix) -> Tensor:
    """The values of one matrix at another's positions. Those that it lacks are zero."""
    return values_at(_positions(target), _positions(source), source.values)


@multiplies("a", "b")
def of_matmul(
    grad: Tensor,
    *,
    a: Matrix,
    b: Tensor,
    transpose_a: bool,
    adjoint_a: bool,
    wanted: Set[str],
    transpose_b: bool = False,
    adjoint_b: bool = False,
    transpose_output: bool = False,
    conjugate_output: bool = False,
) -> Gradients:
    flips_a, flips_b = transpose_a or adjoint_a, transpose_b or adjoint_b
    grad = conj(grad.mT if transpose_output else grad, conjugate_output)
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
        right = conj(b if flips_b else b.mT, not adjoint_b)
        left, right = (right.mT, grad.mT) if flips_a else (grad, right)
        pattern = a.with_values(stop_gradient(a.values))
        sampled = ops.SparseMatrixSampledMatMul(pattern=pattern, a=left, b=right)
        gradients["a"] = _conjugate(sampled, adjoint_a)
    return gradients


@multiplies("a", "b")
def of_matvec(
    grad: Tensor, *, a: Matrix, b: Tensor, transpose_a: bool, adjoint_a: bool, wanted: Set[str]
) -> Gradients:
    grad, b = grad[..., None], None if b is None else b[..., None]
    found = of_matmul(grad, a=a, b=b, transpose_a=transpose_a, adjoint_a=adjoint_a, wanted=wanted)
    return {name: x[..., 0] if name == "b" else x for name, x in found.items()}


def _unread_by_sampled_matmul(wanted: Set[str]) -> list[str]:
    return ["pattern", *(name for name, other in [("a", "b"), ("b", "a")] if other not in wanted)]


@ignoring(_unread_by_sampled_matmul)
def of_sampled_matmul(
    grad: Matrix, *, pattern: Matrix, a: Tensor, b: Tensor, wanted: Set[str]
) -> Gradients:
    gradients: Gradients = {}
    if "pattern" in wanted:
        gradients["pattern"] = pattern  # Its values were not kept, so they are zeros.
    if "a" in wanted:
        gradients["a"] = ops.SparseMatrixMatMul(a=grad, b=b, adjoint_b=True)
    if "b" in wanted:
        gradients["b"] = ops.SparseMatrixMatMul(a=grad, b=conj(a), transpose_a=True).mT
    return gradients


@multiplies("a", "b")
def of_sparse_matmul(
    grad: Matrix,
    *,
    a: Matrix,
    b: Matrix,
    transpose_a: bool,
    transpose_b: bool,
    adjoint_a: bool,
    adjoint_b: bool,
    wanted: Set[str],
) -> Gradients:
    """The sizes of its products depend on data."""
    flips_a, flips_b = transpose_a or adjoint_a, transpose_b or adjoint_b

    def product(left: Matrix, flips_left: bool, right: Matrix, flips_right: bool) -> Matrix:
        return ops.SparseMatrixSparseMatMul(
            a=left, b=right, transpose_a=flips_left, transpose_b=flips_right
        )

    gradients: Gradients = {}
    if "a" in wanted:
        other = _conjugate(b, not adjoint_b)
        full = (
            product(other, flips_b, grad, True)
            if flips_a
            else product(grad, False, other, not flips_b)
        )
        gradients["a"] = a.with_values(conj(_sampled(full, a), adjoint_a))
    if "b" in wanted:
        other = _conjugate(a, not adjoint_a)
        full = (
            product(grad, True, other, flips_a)
            if flips_b
            else product(other, not flips_a, grad, False)
        )
        gradients["b"] = b.with_values(conj(_sampled(full, b), adjoint_b))
    return gradients


_FACTORS = {"a": "alpha", "alpha": "a", "b": "beta", "beta": "b"}


@ignoring(lambda wanted: [name for name, other in _FACTORS.items() if other not in wanted])
def of_add(
    grad: Matrix, *, a: Matrix, b: Matrix, alpha: Tensor, beta: Tensor, wanted: Set[str]
) -> Gradients:
    xp, gradients = array_namespace(grad.values), {}
    for name, matrix, factor in ("a", a, alpha), ("b", b, beta):
        own = precise(_sampled(grad, matrix))
        if name in wanted:
            gradients[name] = matrix.with_values(own * conj(factor))
        if _FACTORS[name] in wanted:
            gradients[_FACTORS[name]] = xp.sum(own * conj(matrix.values))
    return gradients


@multiplies("a", "b")
def of_scale(grad: Matrix, *, a: Matrix, b: Tensor, b_shape: Shape, wanted: Set[str]) -> Gradients:
    gradients: Gradients = {}
    members = _rows(a) // a.shape[-2] if b_shape else None
    if "a" in wanted:
        factors = b if members is None else take(flat(b), members)
        gradients["a"] = a.with_values(grad.values * conj(factors))
    if "b" in wanted:
        terms = precise(grad.values) * conj(a.values)
        if members is None:
            gradients["b"] = array_namespace(terms).sum(terms)
        else:
            gradients["b"] = sum_by(terms, members, math.prod(b_shape)).reshape(b_shape)
    return gradients


def of_transpose(grad: Matrix, *, conjugate: bool) -> Gradients:
    return {"input": ops.SparseMatrixTranspose(input=grad, conjugate=conjugate)}


def of_softmax(grad: Matrix, *, softmax: Matrix) -> Gradients:
    weights = normalized(softmax.values, _rows(softmax), softmax.indptr.shape[0] - 1)
    return {
        "logits": ops.SparseMatrixSoftmaxGrad(
            softmax=softmax.with_values(weights), grad_softmax=_precise(grad)
        )
    }


@ignoring(lambda wanted: [] if "softmax" in wanted else ["grad_softmax"])
def of_softmax_gradient(upstream: Matrix, *, softmax: Matrix, grad_softmax: Matrix) -> Gradients:
    p, u, g = map(precise, (softmax.values, upstream.values, _sampled(grad_softmax, softmax)))
    rows = _rows(softmax)

    def expected(x: Tensor) -> Tensor:
        return take(sum_by(p * x, rows, softmax.indptr.shape[0] - 1), rows)

    by_grad = _sampled(softmax.with_values(p * (u - expected(u))), grad_softmax)
    return {
        "softmax": softmax.with_values(u * (g - expected(g)) - g * expected(u)),
        "grad_softmax": grad_softmax.with_values(by_grad),
    }


def of_from_coo(grad: Matrix, *, indices: Tensor) -> Gradients:
    places = row_ranks(indices)  # No position repeats, so each rank is a place.
    return {"values": take(grad.values, places)}


def of_from_components(grad: Matrix, *, indices: Tensor) -> Gradients:
    positions = array_namespace(indices).stack([_rows(grad), as_ids(indices)], axis=1)
    return of_from_coo(grad, indices=positions)


@ignoring(lambda: ["sparse_matrix"])
def of_to_coo(grad: Tensor, *, sparse_matrix: Matrix) -> Gradients:
    return {"sparse_matrix": sparse_matrix.with_values(grad)}


def of_from_dense(grad: Matrix) -> Gradients:
    return {"dense_input": ops.CSRSparseMatrixToDense(sparse_input=grad)}


@ignoring(lambda: ["sparse_input"])
def of_to_dense(grad: Tensor, *, sparse_input: Matrix) -> Gradients:
    cells = _rows(sparse_input) * grad.shape[-1] + sparse_input.indices
    return {"sparse_input": sparse_input.with_values(take(flat(grad), cells))}


@ignoring(lambda: ["csr_sparse_matrix"])
def of_components(grad: Tensor, *, csr_sparse_matrix: Matrix, index: Tensor) -> Gradients:
    matrix = csr_sparse_matrix
    first = take(matrix.indptr, flat(as_ids(index)) * matrix.shape[-2])
    values = take_or_zero(grad, count_up(matrix.nnz, grad) - first)
    return {"csr_sparse_matrix": matrix.with_values(values)}
